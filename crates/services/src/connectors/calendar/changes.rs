//! Creating, changing, cancelling and answering an event, each as the person is shown it.

use alcove_gate::Request;
use alcove_protocol::{Problem, Result};
use alcove_store::Dealing;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use serde_json::json;

use super::command::{Details, Target};
use super::event::{Answer, Calendar, Event, Recurrence};
use super::{GRANT, events_on, gone, open};
use crate::connectors::listing::Listing;
use crate::connectors::{Account, Call, api, outward};

/// `recurrence` is given the first day, and the event's zone.
pub(super) fn create(
    call: &Call<'_>,
    title: &Option<String>,
    details: &Details,
    recurrence: impl FnOnce(Date, &TimeZone) -> Result<Option<Recurrence>>,
) -> Result<Listing> {
    let zone = TimeZone::system();
    let (account, mut edit) = (call.only_account()?, details.edit(None)?);
    edit.title = edit.title.or(title.clone());
    let span = edit.span.clone().ok_or_else(gone)?;
    edit.recurrence = recurrence(span.first_day(&edit.zone), &edit.zone)?;
    let (calendar, event) = (open(call, account)?, Event::new(String::new(), span).edited(&edit));
    let repeats = edit
        .recurrence
        .map(|recurrence| format!("Repeats: {}\n", recurrence.in_words()))
        .unwrap_or_default();
    let is_there = || {
        let near = events_on(&*calendar, &event.span.times(&zone), &zone)?;
        Ok(near.iter().any(|other| {
            (&other.title, &other.span) == (&event.title, &event.span)
                && other.guests.len() >= event.guests.len()
        }))
    };
    let request = calendar.create(&edit, &format!("{:032x}", fastrand::u128(..)))?;
    write(call, account, ("add an event", "Added"), (&event, &repeats), request, is_there)
}

pub(super) fn change(call: &Call<'_>, target: &Target, details: &Details) -> Result<Listing> {
    let zone = TimeZone::system();
    with_event(call, target, |account, calendar, id, event| {
        let mut edit = details.edit(Some(&event.span))?;
        edit.invited
            .retain(|guest| !event.guests.iter().any(|known| known.0.eq_ignore_ascii_case(guest)));
        if edit.span.is_some() && id != event.id {
            return Err(Problem::new("A whole series cannot be moved")
                .hint("Move one occurrence, or cancel the series and create another."));
        }
        let (after, was) = (
            event.clone().edited(&edit),
            format!("Was: {}\n{}", event.line(&zone), extent(id, event)),
        );
        let same = |one: &Event, other: &Event| {
            (one.header(&zone), &one.notes) == (other.header(&zone), &other.notes)
        };
        if same(&after, event) {
            return Err(Problem::new("That would change nothing")
                .hint("Say what to change, such as --start \"friday 15:00\"."));
        }
        let is_changed = || Ok(calendar.event(&event.id)?.is_some_and(|now| same(&now, &after)));
        write(
            call,
            account,
            ("change an event", "Changed"),
            (&after, &was),
            calendar.change(id, &edit)?,
            is_changed,
        )
    })
}

pub(super) fn cancel(call: &Call<'_>, target: &Target) -> Result<Listing> {
    with_event(call, target, |account, calendar, id, event| {
        let is_gone = || Ok(calendar.event(&event.id)?.is_none());
        write(
            call,
            account,
            ("cancel an event", "Cancelled"),
            (event, extent(id, event)),
            calendar.cancel(id)?,
            is_gone,
        )
    })
}

pub(super) fn respond(call: &Call<'_>, target: &Target, answer: Answer) -> Result<Listing> {
    with_event(call, target, |account, calendar, id, event| {
        let is_answered =
            || Ok(calendar.event(&event.id)?.is_some_and(|now| now.answer == Some(answer)));
        let (after, more) = (
            Event { answer: Some(answer), ..event.clone() },
            format!("Your answer: {}\n{}", answer.status(), extent(id, event)),
        );
        write(
            call,
            account,
            ("answer an invitation", "Answered"),
            (&after, &more),
            calendar.respond(id, answer)?,
            is_answered,
        )
    })
}

fn extent(id: &str, event: &Event) -> &'static str {
    match &event.series {
        None => "",
        Some(series) if series == id => "This is for the WHOLE SERIES.\n",
        Some(_) => "This is for one occurrence of a series.\n",
    }
}

/// `work` also gets the id to act on, which may be the event's series'.
fn with_event(
    call: &Call<'_>,
    target: &Target,
    work: impl FnOnce(&Account, &dyn Calendar, &str, &Event) -> Result<Listing>,
) -> Result<Listing> {
    let (account, id) = call.resolve(&target.id)?;
    let calendar = open(call, account)?;
    let event = calendar.event(&id)?.ok_or_else(gone)?;
    work(
        account,
        &*calendar,
        event.series.as_ref().filter(|_| target.series).unwrap_or(&id),
        &event,
    )
}

/// The person is shown `event`, and `more` about it.
fn write(
    call: &Call<'_>,
    account: &Account,
    (purpose, verb): (&str, &str),
    (event, more): (&Event, &str),
    request: Request,
    has_happened: impl Fn() -> Result<bool>,
) -> Result<Listing> {
    let (zone, told) = (
        TimeZone::system(),
        if event.guests.is_empty() { "" } else { "The guests or the organiser will be told.\n" },
    );
    let text = format!(
        "Calendar: {}\n{}{more}{told}\n{}",
        account.name(),
        event.header(&zone),
        event.notes
    );
    let request = Request { gist: event.line(&zone), ..request };
    let done = call.act(
        account,
        outward(purpose, GRANT, text, false),
        |_| Ok(request.clone()),
        api::deliver,
        |_| has_happened(),
    )?;
    Ok(done.report(
        Dealing::Done,
        &format!("{verb}: {}.", event.line(&zone)),
        json!({"done": true, "title": event.title, "time": event.span.as_json(&zone)}),
    ))
}
