//! `alcove calendar`: one command over Google Calendar, Outlook and CalDAV.

mod caldav;
mod changes;
mod command;
mod event;
mod free;
mod google;
mod icalendar;
mod outlook;

use std::ops::Range;

use alcove_protocol::{Problem, Result};
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::api::Api;
use super::listing::{Listing, clip};
use super::mail::address_list;
use super::{Account, Call, Service};
pub use command::Action;
use event::{Answer, Calendar, Event, Span, is_weekend};

pub(super) const GRANT: &str = "calendar:write";
const NOTES_TOKENS: usize = 600;

pub(super) fn check_login(api: Api, account: &Account) -> Result<()> {
    caldav::CalDav { api, me: account.address() }.calendars().map(drop)
}

fn gone() -> Problem {
    Problem::new("The event is cancelled or gone").hint("Look at the agenda again.")
}

fn not_invited() -> Problem {
    Problem::new("This account is not among the event's guests")
}

/// An event with no length counts where it starts.
fn overlaps(times: &Range<Timestamp>, window: &Range<Timestamp>) -> bool {
    times.start < window.end && (times.end > window.start || times.start == window.start)
}

fn open<'a>(call: &Call<'_>, account: &'a Account) -> Result<Box<dyn Calendar + 'a>> {
    let (api, me) = (call.api(account)?, account.address());
    Ok(match account.service {
        Service::Google => Box::new(google::Google { api, me }),
        Service::Outlook => Box::new(outlook::Outlook(api)),
        _ => Box::new(caldav::CalDav { api, me }),
    })
}

/// In order. A service places all-day events in a zone of its own, so it is asked for a day more on each side.
fn events_on(
    calendar: &dyn Calendar,
    window: &Range<Timestamp>,
    zone: &TimeZone,
) -> Result<Vec<Event>> {
    let mut events = calendar.events(
        &(window.start - SignedDuration::from_hours(26)
            ..window.end + SignedDuration::from_hours(26)),
    )?;
    events.retain(|event| overlaps(&event.may_take(zone), window));
    Ok(events)
}

fn all_events<'a>(
    call: &Call<'a>,
    days: &Range<Date>,
    zone: &TimeZone,
) -> Result<Vec<(&'a Account, Event)>> {
    let (window, mut all) = (Span::Days(days.clone()).times(zone), Vec::new());
    for &account in &call.accounts {
        all.extend(
            events_on(&*open(call, account)?, &window, zone)?
                .into_iter()
                .map(|event| (account, event)),
        );
    }
    all.sort_by_key(|(_, event)| event.span.times(zone).start);
    Ok(all)
}

fn close(
    listing: &mut Listing,
    (count, limit): (usize, usize),
    days: &Range<Date>,
    zone: &TimeZone,
) {
    let period =
        Span::Days(days.clone()).in_words(zone).replace(", all day", "").replace(" all day", "");
    listing.note(&format!(
        "{} {period}, in {}.",
        if count == 0 { "Nothing for" } else { "For" },
        zone.iana_name().unwrap_or("local time")
    ));
    if count > limit {
        listing.note(&format!("More with --limit {count}"));
    }
}

fn list(
    call: &Call<'_>,
    days: &Range<Date>,
    limit: usize,
    is_wanted: impl Fn(&Event) -> bool,
) -> Result<Listing> {
    let (zone, mut listing) = (TimeZone::system(), Listing::default());
    let events = Vec::from_iter(
        all_events(call, days, &zone)?.into_iter().filter(|(_, event)| is_wanted(event)),
    );
    let mut ids = call.ids()?;
    for (account, event) in events.iter().take(limit) {
        let id = ids.shorten(&account.name(), &event.id)?;
        listing.item(&format!("{id} {}", event.line(&zone)), event.as_json(&id, &zone));
    }
    close(&mut listing, (events.len(), limit), days, &zone);
    Ok(listing)
}

impl Action {
    pub(super) fn run(&self, call: &Call<'_>) -> Result<Listing> {
        let zone = TimeZone::system();
        match self {
            Self::Agenda(period) => list(call, &period.days(&zone)?, period.limit, |_| true),
            Self::Search { words, during, limit } => {
                let (today, words) =
                    (jiff::ZonedDateTime::now().date(), words.join(" ").to_lowercase());
                let days =
                    during.as_ref().map_or(Ok(today - 30.days()..today + 181.days()), |text| {
                        command::days(text, None, &zone)
                    })?;
                list(call, &days, *limit, |event| {
                    let text = (event.header(&zone) + &event.notes).to_lowercase();
                    words.split_whitespace().all(|word| text.contains(word))
                })
            }
            Self::Free { period, length, hours, with, weekends } => {
                let (days, people, mut listing) =
                    (period.days(&zone)?, address_list(&with.join(","))?, Listing::default());
                let mut taken = all_events(call, &days, &zone)?;
                taken.retain(|(_, event)| event.is_busy && event.answer != Some(Answer::No));
                if let Some((_, series)) = taken.iter().find(|(_, event)| event.has_unread_repeats)
                {
                    return Err(Problem::new(format!(
                        "No time is sure to be free, because of a series from {}",
                        zone.to_datetime(series.span.times(&zone).start).date()
                    ))
                    .hint("Its repeats cannot be read. `alcove calendar agenda` shows it among the rest."));
                }
                let mut busy = Vec::from_iter(taken.iter().map(|(_, event)| event.may_take(&zone)));
                if !people.is_empty() {
                    busy.extend(
                        open(call, call.only_account()?)?
                            .busy_times(&people, &Span::Days(days.clone()).times(&zone))?,
                    );
                }
                let is_one_day = days.start.tomorrow().ok() == Some(days.end);
                let working = days
                    .start
                    .series(1.day())
                    .take_while(|day| *day < days.end)
                    .filter(|day| *weekends || is_one_day || !is_weekend(*day));
                let next_quarter =
                    Timestamp::from_second((Timestamp::now().as_second() / 900 + 1) * 900)
                        .unwrap_or_default();
                let free = free::stretches(working, hours, &zone, (next_quarter, *length), busy);
                free.iter()
                    .take(period.limit)
                    .map(|times| Span::Timed(times.clone()))
                    .for_each(|span| listing.line(&span.in_words(&zone), span.as_json(&zone)));
                close(&mut listing, (free.len(), period.limit), &days, &zone);
                Ok(listing)
            }
            Self::Show { id: short } => {
                let ((account, id), mut listing) = (call.resolve(short)?, Listing::default());
                let event = open(call, account)?.event(&id)?.ok_or_else(gone)?;
                listing.item(
                    &format!(
                        "{}\n{}",
                        event.header(&zone),
                        clip(&event.notes, NOTES_TOKENS, false).replace("--all", "--json")
                    ),
                    event.as_json(short, &zone),
                );
                Ok(listing)
            }
            Self::Create { title, details, repeat, count, until } => {
                changes::create(call, title, details, |first, zone| {
                    let recurrence =
                        |every| command::recurrence(every, *count, until.as_deref(), first, zone);
                    repeat.map(recurrence).transpose()
                })
            }
            Self::Change { target, details } => changes::change(call, target, details),
            Self::Cancel(target) => changes::cancel(call, target),
            Self::Respond { target, answer } => changes::respond(call, target, *answer),
        }
    }
}
