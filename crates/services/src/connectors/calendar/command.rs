use std::ops::Range;

use alcove_protocol::{Problem, Result};
use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::event::{Answer, Edit, Recurrence, Repeat, Span, is_weekend};
use crate::connectors::mail::address_list;
use crate::when::{self, Tense};

const LONGEST_WINDOW: i32 = 3 * 366;

#[derive(Clone, clap::Subcommand)]
pub enum Action {
    /// List events [default: the next 7 days]
    #[command(alias = "list")]
    Agenda(Period),
    /// List the events that have these words [default: from 30 days ago to 180 days on]
    Search {
        #[arg(required = true)]
        words: Vec<String>,
        #[arg(long, value_name = "DAYS")]
        during: Option<String>,
        #[arg(long, value_name = "N", default_value_t = 25)]
        limit: usize,
    },
    /// List free times on working days [default: the next 7 days]
    Free {
        #[command(flatten)]
        period: Period,
        /// Such as 30m or 1h
        #[arg(long, alias = "duration", default_value = "30m", value_parser = length)]
        length: SignedDuration,
        #[arg(long, value_name = "9-17", default_value = "9-17", value_parser = hours)]
        hours: Range<Time>,
        /// Somebody else who must be free
        #[arg(long, value_name = "ADDRESS")]
        with: Vec<String>,
        /// Saturdays and Sundays too
        #[arg(long)]
        weekends: bool,
    },
    /// Print an event with its guests and notes
    #[command(alias = "read")]
    Show { id: String },
    /// Add an event, and invite its guests
    Create {
        #[arg(id = "name", value_name = "TITLE", required_unless_present = "title")]
        title: Option<String>,
        #[command(flatten)]
        details: Details,
        #[arg(long, ignore_case = true)]
        repeat: Option<Repeat>,
        /// How many times
        #[arg(long, requires = "repeat", value_parser = clap::value_parser!(u16).range(1..))]
        count: Option<u16>,
        /// The last day of the series
        #[arg(long, value_name = "DAY", requires = "repeat", conflicts_with = "count")]
        until: Option<String>,
    },
    /// Change an event, and tell its guests
    Change {
        #[command(flatten)]
        target: Target,
        #[command(flatten)]
        details: Details,
    },
    /// Remove an event, and tell its guests
    Cancel(Target),
    /// Answer an invitation
    Respond {
        #[command(flatten)]
        target: Target,
        #[arg(ignore_case = true)]
        answer: Answer,
    },
}

#[derive(Clone, clap::Args)]
pub struct Period {
    /// Such as today, friday, "next week", 14d or 2027-03-01
    days: Vec<String>,
    /// The last day
    #[arg(long, alias = "until", value_name = "DAY")]
    to: Option<String>,
    #[arg(long, value_name = "N", default_value_t = 25)]
    pub(super) limit: usize,
}

#[derive(Clone, clap::Args)]
pub struct Target {
    pub(super) id: String,
    /// All of its series, and not this one alone
    #[arg(long)]
    pub(super) series: bool,
}

#[derive(Clone, clap::Args)]
pub struct Details {
    #[arg(long)]
    title: Option<String>,
    /// Such as "friday 15:00". A day alone means all day
    #[arg(long, alias = "at", value_name = "WHEN")]
    start: Option<String>,
    /// A time, or the last day
    #[arg(long, value_name = "WHEN")]
    end: Option<String>,
    /// Such as 30m [default: as it was, or 1h]
    #[arg(long, alias = "duration", conflicts_with = "end", value_parser = length)]
    length: Option<SignedDuration>,
    /// The zone of those times, such as Asia/Tokyo [default: this machine's]
    #[arg(long)]
    zone: Option<String>,
    #[arg(long, alias = "location")]
    place: Option<String>,
    #[arg(long)]
    notes: Option<String>,
    #[arg(long, value_name = "ADDRESS")]
    invite: Vec<String>,
}

fn length(text: &str) -> Result<SignedDuration, &'static str> {
    let length = text
        .parse::<u16>()
        .map(|minutes| SignedDuration::from_mins(minutes.into()))
        .or_else(|_| text.parse());
    length
        .ok()
        .filter(|length| (1..100_000).contains(&length.as_mins()))
        .ok_or("give a length such as 45m or 1h30m")
}

fn hours(text: &str) -> Result<Range<Time>, &'static str> {
    let time = |text: &str| {
        let (hour, minute) = text.trim().split_once(':').unwrap_or((text.trim(), "0"));
        if hour == "24" {
            Some(Time::MAX)
        } else {
            Time::new(hour.parse().ok()?, minute.parse().ok()?, 0, 0).ok()
        }
    };
    text.split_once('-')
        .and_then(|(start, end)| Some(time(start)?..time(end)?))
        .filter(|hours| !hours.is_empty())
        .ok_or("give hours such as 9-17 or 8:30-12")
}

fn today(zone: &TimeZone) -> Date {
    Timestamp::now().to_zoned_datetime(zone.clone()).date()
}

pub(super) fn days(text: &str, last: Option<&str>, zone: &TimeZone) -> Result<Range<Date>> {
    let mut days = when::days(text, today(zone), Tense::Future)?;
    if let Some(last) = last {
        // A weekday is then the first such from the start on.
        days.end = when::days(
            last,
            if when::weekday(&last.to_lowercase()).is_some() { days.start } else { today(zone) },
            Tense::Future,
        )?
        .end;
    }
    match (days.end - days.start).get_days() {
        ..=0 => Err(Problem::new("The last day comes before the first")),
        1..=LONGEST_WINDOW => Ok(days),
        _ => Err(Problem::new("That is over the limit of three years").hint("Ask for less.")),
    }
}

impl Period {
    pub(super) fn days(&self, zone: &TimeZone) -> Result<Range<Date>> {
        let typed = self.days.join(" ");
        let (first, last) = typed
            .split_once(" to ")
            .map_or((&*typed, self.to.as_deref()), |(first, last)| (first, Some(last)));
        days(if first.is_empty() { "7d" } else { first }, last, zone)
    }
}

impl Details {
    /// `before` is the time that the event has now, if it exists.
    pub(super) fn edit(&self, before: Option<&Span>) -> Result<Edit> {
        let unknown = |name: &str| {
            Problem::new(format!("{name} is no time zone")).hint("Name one like Europe/Berlin.")
        };
        let zone = self.zone.as_ref().map_or(Ok(TimeZone::system()), |name| {
            TimeZone::get(name).map_err(|_| unknown(name))
        })?;
        let [title, place, notes] = [&self.title, &self.place, &self.notes].map(Option::clone);
        Ok(Edit {
            span: self.span(before, &zone)?,
            title,
            place,
            notes,
            invited: address_list(&self.invite.join(","))?,
            recurrence: None,
            zone,
        })
    }

    fn span(&self, before: Option<&Span>, zone: &TimeZone) -> Result<Option<Span>> {
        let no_start = || {
            Problem::new("There is no time").hint("Give one: --start \"friday 15:00\" --length 30m")
        };
        let old = before.map(|span| span.times(zone));
        let start = match (&self.start, before) {
            (None, Some(_)) if self.end.is_none() && self.length.is_none() => return Ok(None),
            (None, None) => return Err(no_start()),
            (None, Some(Span::Timed(times))) => times.start,
            (None, Some(Span::Days(old))) => {
                return Ok(Some(Span::Days(days(
                    &old.start.to_string(),
                    self.end.as_deref(),
                    zone,
                )?)));
            }
            (Some(text), _) => match (
                when::moment(text, zone, before.map_or(today(zone), |span| span.first_day(zone)))?,
                before,
            ) {
                (Some(start), _) => start,
                // An event that is moved to a day keeps its time of day.
                (None, Some(Span::Timed(times))) => {
                    let moved =
                        format!("{text} {}", zone.to_datetime(times.start).strftime("%H:%M"));
                    when::moment(&moved, zone, today(zone))?.ok_or_else(no_start)?
                }
                (None, _) if self.length.is_some() => return Err(no_start()),
                (None, before) => {
                    let mut days = days(text, self.end.as_deref(), zone)?;
                    if let (Some(Span::Days(old)), None) = (before, &self.end) {
                        days.end = days.start.saturating_add(old.end - old.start);
                    }
                    return Ok(Some(Span::Days(days)));
                }
            },
        };
        let usual = old
            .filter(|_| matches!(before, Some(Span::Timed(_))))
            .map_or(SignedDuration::from_hours(1), |times| times.end - times.start);
        let end = match &self.end {
            Some(text) => when::moment(text, zone, zone.to_datetime(start).date())?
                .ok_or_else(|| Problem::new("The end has no time of day"))?,
            None => start.checked_add(self.length.unwrap_or(usual)).map_err(|_| no_start())?,
        };
        if end > start {
            Ok(Some(Span::Timed(start..end)))
        } else {
            Err(Problem::new("It would end before it starts"))
        }
    }
}

pub(super) fn recurrence(
    every: Repeat,
    count: Option<u16>,
    until: Option<&str>,
    first: Date,
    zone: &TimeZone,
) -> Result<Recurrence> {
    let until = until
        .map(|text| when::days(text, first, Tense::Future))
        .transpose()?
        .and_then(|days| days.end.yesterday().ok());
    match until {
        _ if zone.iana_name().is_none() => Err(Problem::new("A series needs a named time zone")
            .hint("Give one with --zone, such as Europe/Berlin.")),
        _ if every == Repeat::Weekdays && is_weekend(first) => {
            Err(Problem::new(format!("{first} is no weekday")).hint("Start it on one."))
        }
        Some(last) if last < first => Err(Problem::new("The series would end before it starts")),
        _ => Ok(Recurrence { every, count, until }),
    }
}
