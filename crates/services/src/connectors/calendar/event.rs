//! An event, as all three calendars have it.

use std::ops::Range;

use alcove_gate::Request;
use alcove_protocol::Result;
use jiff::Timestamp;
use jiff::civil::{Date, Weekday};
use jiff::tz::{Offset, TimeZone};
use serde_json::{Value, json};

use crate::scope::brief;
use crate::when;

/// The end is the first moment or day that is not part of it.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Span {
    Timed(Range<Timestamp>),
    /// These are the same in every zone.
    Days(Range<Date>),
}

#[derive(Clone, Debug)]
pub(super) struct Event {
    pub id: String,
    /// The id of the series that it is one of.
    pub series: Option<String>,
    pub span: Span,
    pub title: String,
    pub place: String,
    pub notes: String,
    pub organiser: String,
    /// Each address, with its answer if there is one.
    pub guests: Vec<(String, Option<Answer>)>,
    /// The account's own answer.
    pub answer: Option<Answer>,
    pub is_busy: bool,
    /// Its times are then read as this machine's, which is a guess.
    pub is_zone_unknown: bool,
    /// It is the first of a series whose other dates cannot be worked out.
    pub has_unread_repeats: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Answer {
    #[value(aliases = ["accept", "accepted"])]
    Yes,
    #[value(aliases = ["decline", "declined"])]
    No,
    #[value(alias = "tentative")]
    Maybe,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Repeat {
    Daily,
    Weekdays,
    Weekly,
    Monthly,
    Yearly,
}

#[derive(Clone, Copy)]
pub(super) struct Recurrence {
    pub every: Repeat,
    pub count: Option<u16>,
    /// The last day on which it may be.
    pub until: Option<Date>,
}

/// What is to be set. All else stays as it is.
#[derive(Clone)]
pub(super) struct Edit {
    pub span: Option<Span>,
    pub title: Option<String>,
    pub place: Option<String>,
    pub notes: Option<String>,
    pub invited: Vec<String>,
    pub recurrence: Option<Recurrence>,
    /// In which a series keeps its time of day.
    pub zone: TimeZone,
}

/// Those that change anything give the request that would, to be approved.
pub(super) trait Calendar {
    /// Each occurrence of a series by itself. It may give more than lie in `window`.
    fn events(&self, window: &Range<Timestamp>) -> Result<Vec<Event>>;
    /// `None` if it is cancelled.
    fn event(&self, id: &str) -> Result<Option<Event>>;
    fn busy_times(
        &self,
        people: &[String],
        window: &Range<Timestamp>,
    ) -> Result<Vec<Range<Timestamp>>>;
    /// `key` is unique, and lets the service tell a repeat.
    fn create(&self, edit: &Edit, key: &str) -> Result<Request>;
    fn change(&self, id: &str, edit: &Edit) -> Result<Request>;
    fn cancel(&self, id: &str) -> Result<Request>;
    fn respond(&self, id: &str, answer: Answer) -> Result<Request>;
}

impl Answer {
    /// The services spell these alike, but for case and Outlook's `tentativelyAccepted`.
    pub(super) fn of(status: &str) -> Option<Self> {
        [Self::Yes, Self::No, Self::Maybe]
            .into_iter()
            .find(|answer| status.to_lowercase().starts_with(answer.status()))
    }

    pub(super) fn status(self) -> &'static str {
        match self {
            Self::Yes => "accepted",
            Self::No => "declined",
            Self::Maybe => "tentative",
        }
    }
}

impl Span {
    pub(super) fn times(&self, zone: &TimeZone) -> Range<Timestamp> {
        match self {
            Self::Timed(times) => times.clone(),
            Self::Days(days) => {
                when::start_of(days.start, zone).unwrap_or_default()
                    ..when::start_of(days.end, zone).unwrap_or_default()
            }
        }
    }

    pub(super) fn first_day(&self, zone: &TimeZone) -> Date {
        self.times(zone).start.to_zoned_datetime(zone.clone()).date()
    }

    pub(super) fn in_words(&self, zone: &TimeZone) -> String {
        const DAY: &str = "%a %Y-%m-%d";
        match self {
            Self::Days(days) => match days.end.yesterday().ok().filter(|last| *last > days.start) {
                Some(last) => {
                    format!("{} to {}, all day", days.start.strftime(DAY), last.strftime(DAY))
                }
                None => format!("{} all day", days.start.strftime(DAY)),
            },
            Self::Timed(times) => {
                let [start, end] =
                    [times.start, times.end].map(|time| time.to_zoned_datetime(zone.clone()));
                let until = end.strftime(if start.date() == end.date() {
                    "-%H:%M"
                } else {
                    " to %a %Y-%m-%d %H:%M"
                });
                format!("{} {}{until}", start.strftime(DAY), start.strftime("%H:%M"))
            }
        }
    }

    pub(super) fn as_json(&self, zone: &TimeZone) -> Value {
        let local = |time: Timestamp| {
            time.to_zoned_datetime(zone.clone()).strftime("%Y-%m-%dT%H:%M:%S%:z").to_string()
        };
        match self {
            Self::Timed(times) => {
                json!({"start": local(times.start), "end": local(times.end), "all_day": false})
            }
            Self::Days(days) => json!({"start": days.start, "end": days.end, "all_day": true}),
        }
    }
}

impl Recurrence {
    pub(super) fn rule(self, span: &Span, zone: &TimeZone) -> String {
        let every = if self.every == Repeat::Weekdays {
            "WEEKLY;BYDAY=MO,TU,WE,TH,FR".to_owned()
        } else {
            format!("{:?}", self.every).to_uppercase()
        };
        let until = self.until.map(|last| match span {
            Span::Days(_) => last.strftime("%Y%m%d").to_string(),
            Span::Timed(_) => (Span::Days(last..last.tomorrow().unwrap_or(last)).times(zone).end
                - jiff::SignedDuration::from_secs(1))
            .strftime("%Y%m%dT%H%M%SZ")
            .to_string(),
        });
        let end = self
            .count
            .map(|count| format!(";COUNT={count}"))
            .or(until.map(|until| format!(";UNTIL={until}")));
        format!("RRULE:FREQ={every}{}", end.unwrap_or_default())
    }

    pub(super) fn in_words(self) -> String {
        let end = self
            .count
            .map(|count| format!("{count} times"))
            .or(self.until.map(|last| format!("until {last}")));
        format!("{:?}, {}", self.every, end.unwrap_or("without end".into())).to_lowercase()
    }
}

pub(super) fn is_weekend(day: Date) -> bool {
    matches!(day.weekday(), Weekday::Saturday | Weekday::Sunday)
}

impl Edit {
    pub(super) fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("UTC")
    }

    /// The start and the end on the wall clock, with its zone. An hour that comes twice is given in UTC.
    pub(super) fn wall_clock(
        &self,
        times: &Range<Timestamp>,
    ) -> [(jiff::civil::DateTime, &str); 2] {
        [times.start, times.end].map(|time| match self.zone.to_datetime(time) {
            local
                if self.zone.iana_name().is_some()
                    && !self.zone.to_ambiguous_timestamp(local).is_ambiguous() =>
            {
                (local, self.zone_name())
            }
            _ => (TimeZone::UTC.to_datetime(time), "UTC"),
        })
    }
}

impl Event {
    pub(super) fn new(id: String, span: Span) -> Self {
        let [title, place, notes, organiser] = Default::default();
        Self {
            id,
            series: None,
            span,
            title,
            place,
            notes,
            organiser,
            guests: Vec::new(),
            answer: None,
            is_busy: true,
            is_zone_unknown: false,
            has_unread_repeats: false,
        }
    }

    /// All the time that it can lie in.
    pub(super) fn may_take(&self, zone: &TimeZone) -> Range<Timestamp> {
        let times = self.span.times(zone);
        if self.has_unread_repeats {
            return times.start..Timestamp::MAX;
        }
        if !self.is_zone_unknown {
            return times;
        }
        let in_zone = |time: Timestamp, hours: i8| {
            Offset::constant(hours).to_timestamp(zone.to_datetime(time)).unwrap_or(time)
        };
        in_zone(times.start, 14)..in_zone(times.end, -12)
    }

    pub(super) fn edited(mut self, edit: &Edit) -> Self {
        self.span = edit.span.clone().unwrap_or(self.span);
        for (field, new) in [
            (&mut self.title, &edit.title),
            (&mut self.place, &edit.place),
            (&mut self.notes, &edit.notes),
        ] {
            new.iter().for_each(|new| field.clone_from(new));
        }
        self.guests.extend(edit.invited.iter().map(|guest| (guest.clone(), None)));
        self
    }

    pub(super) fn line(&self, zone: &TimeZone) -> String {
        let mut marks = Vec::from_iter((!self.place.is_empty()).then(|| brief(&self.place, 12)));
        marks.extend((!self.guests.is_empty()).then(|| format!("{} guests", self.guests.len())));
        marks.extend(self.series.iter().map(|_| "repeats".to_owned()));
        marks.extend(
            self.answer
                .filter(|answer| *answer != Answer::Yes)
                .map(|answer| answer.status().to_owned()),
        );
        format!(
            "{} {}{}",
            self.span.in_words(zone),
            brief(&self.title, 25),
            if marks.is_empty() { String::new() } else { format!(" ({})", marks.join(", ")) }
        )
    }

    /// All of it but the notes.
    pub(super) fn header(&self, zone: &TimeZone) -> String {
        let guest = |(address, answer): &(String, Option<Answer>)| {
            address.clone()
                + &answer.map(|answer| format!(" ({})", answer.status())).unwrap_or_default()
        };
        let when =
            format!("{} ({})", self.span.in_words(zone), zone.iana_name().unwrap_or("local time"));
        let guests = Vec::from_iter(self.guests.iter().map(guest)).join(", ");
        let fields = [
            ("Title", &self.title),
            ("When", &when),
            ("Where", &self.place),
            ("Organiser", &self.organiser),
            ("Guests", &guests),
        ];
        fields
            .iter()
            .filter(|field| !field.1.is_empty())
            .map(|(name, value)| format!("{name}: {}\n", brief(value, usize::MAX)))
            .collect()
    }

    pub(super) fn as_json(&self, short: &str, zone: &TimeZone) -> Value {
        let mut row = json!({"id": short, "title": self.title, "place": self.place, "notes": self.notes, "organiser": self.organiser, "repeats": self.series.is_some(),
            "busy": self.is_busy, "answer": self.answer, "guests": Vec::from_iter(self.guests.iter().map(|(address, answer)| json!({"address": address, "answer": answer})))});
        self.span
            .as_json(zone)
            .as_object()
            .into_iter()
            .flatten()
            .for_each(|(name, value)| row[name] = value.clone());
        row
    }
}
