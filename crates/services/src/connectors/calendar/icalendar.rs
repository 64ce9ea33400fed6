//! One event or series as iCalendar. A change leaves all that it does not name as it was.

use std::collections::HashSet;

use alcove_protocol::{Problem, Result};
use calcard::common::timezone::Tz;
use calcard::icalendar::dates::TimeOrDelta;
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarEntry, ICalendarParameterName,
    ICalendarProperty as Property, ICalendarValue,
};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::event::{Answer, Edit, Event, Span};

/// Of a series that the server has not expanded: fifty years of days.
const MOST_OCCURRENCES: usize = 20_000;
const UTC: &str = "%Y%m%dT%H%M%SZ";

pub(super) struct Resource {
    calendar: ICalendar,
}

/// Lines of Alcove's own making. Anybody's words go in as values instead.
fn entries(lines: &[String]) -> Vec<ICalendarEntry> {
    let text = format!(
        "BEGIN:VCALENDAR\r\nBEGIN:VEVENT\r\n{}\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n",
        lines.join("\r\n")
    );
    ICalendar::parse(text)
        .ok()
        .and_then(|mut calendar| calendar.components.pop())
        .map(|event| event.entries)
        .unwrap_or_default()
}

fn text_of(event: &ICalendarComponent, name: Property) -> String {
    event
        .property(&name)
        .and_then(|entry| entry.values.first()?.as_text())
        .unwrap_or_default()
        .to_owned()
}

fn address(entry: &ICalendarEntry) -> String {
    entry.calendar_address().unwrap_or_default().to_owned()
}

fn remove(event: &mut ICalendarComponent, names: &[Property]) {
    event.entries.retain(|entry| !names.contains(&entry.name));
}

/// `occurrence` is a day, or a time in UTC.
fn dated(name: &str, occurrence: &str) -> String {
    format!("{name}{}:{occurrence}", if occurrence.contains('T') { "" } else { ";VALUE=DATE" })
}

impl Resource {
    pub(super) fn parse(text: &str) -> Result<Self> {
        ICalendar::parse(text)
            .map(|calendar| Self { calendar })
            .map_err(|_| Problem::new("The server gave an event that cannot be read"))
    }

    pub(super) fn new(uid: &str) -> Result<Self> {
        Self::parse(&format!(
            "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Alcove//EN\r\nBEGIN:VEVENT\r\nUID:{uid}\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
        ))
    }

    pub(super) fn into_text(mut self) -> String {
        self.calendar.add_missing_timezones();
        self.calendar.to_string()
    }

    /// The occurrences that an entry names, as `dated` takes them.
    fn occurrences_in(&self, entry: &ICalendarEntry) -> Vec<String> {
        let zone = self
            .calendar
            .build_tz_resolver()
            .with_default(local_zone())
            .resolve_or_default(entry.tz_id());
        let name = |time: &calcard::common::PartialDateTime| match time.has_time() {
            true => Some(
                Timestamp::from_second(time.to_date_time_with_tz(zone)?.timestamp())
                    .ok()?
                    .strftime(UTC)
                    .to_string(),
            ),
            false => Some(format!("{:04}{:02}{:02}", time.year?, time.month?, time.day?)),
        };
        entry.values.iter().filter_map(|value| name(value.as_partial_date_time()?)).collect()
    }

    /// Which occurrence a component stands in for.
    fn occurrence_of(&self, event: &ICalendarComponent) -> Option<String> {
        self.occurrences_in(event.property(&Property::RecurrenceId)?).pop()
    }

    /// A copy that the library expands as calendars do.
    fn expandable(&self) -> ICalendar {
        let (mut calendar, zones) =
            (self.calendar.clone(), self.calendar.build_tz_resolver().with_default(local_zone()));
        for event in
            calendar.components.iter_mut().filter(|component| component.component_type.is_event())
        {
            // It would pair a changed occurrence with its series only at the same revision.
            remove(event, &[Property::Sequence]);
            let zone = zones.resolve_or_default(
                event.property(&Property::Dtstart).and_then(ICalendarEntry::tz_id),
            );
            let is_utc = event
                .property(&Property::Dtstart)
                .and_then(|start| start.values.first()?.as_partial_date_time())
                .is_some_and(|start| start.has_zone());
            // The start is an occurrence even if the rule passes over it.
            let start =
                event.property(&Property::Dtstart).filter(|_| event.has_property(&Property::Rrule));
            event.entries.extend(
                start.map(|start| ICalendarEntry { name: Property::Rdate, ..start.clone() }),
            );
            for value in event.entries.iter_mut().flat_map(|entry| &mut entry.values) {
                // It holds the end against the wall clock. A last day counts to its end.
                if let ICalendarValue::RecurrenceRule(rule) = value
                    && let Some(until) = &mut rule.until
                {
                    let local = until
                        .to_date_time_with_tz(zone)
                        .filter(|_| until.has_zone() && !is_utc)
                        .map(|time| time.with_timezone(&zone).naive_local());
                    match local {
                        Some(local) => {
                            *until = calcard::common::PartialDateTime::from_naive_timestamp(
                                local.and_utc().timestamp(),
                            )
                        }
                        None if until.hour.is_none() => {
                            (until.hour, until.minute, until.second) =
                                (Some(23), Some(59), Some(59))
                        }
                        None => {}
                    }
                }
            }
        }
        calendar
    }

    /// Each one's id is `address`, and for one of a series, a space and which one.
    pub(super) fn events(&self, address_of_it: &str, me: &str) -> Vec<Event> {
        let calendar = self.expandable();
        let (expanded, zones) =
            (calendar.expand_dates(local_zone(), MOST_OCCURRENCES), calendar.build_tz_resolver());
        let own_entries = calendar.components.iter().flat_map(|event| &event.entries);
        let replaced = own_entries
            .filter(|entry| matches!(entry.name, Property::Exdate | Property::RecurrenceId));
        let (mut events, mut taken) = (
            Vec::new(),
            HashSet::<String>::from_iter(replaced.flat_map(|entry| self.occurrences_in(entry))),
        );
        for dates in expanded.events {
            let event = &calendar.components[dates.comp_id as usize];
            let end = match dates.end {
                TimeOrDelta::Time(end) => end,
                TimeOrDelta::Delta(length) => dates.start + length,
            };
            let time = |seconds| Timestamp::from_second(seconds).unwrap_or_default();
            let is_timed = event
                .property(&Property::Dtstart)
                .and_then(|start| start.values.first()?.as_partial_date_time())
                .is_none_or(|start| start.has_time());
            let (span, start) = if is_timed {
                (
                    Span::Timed(time(dates.start.timestamp())..time(end.timestamp())),
                    time(dates.start.timestamp()).strftime(UTC).to_string(),
                )
            } else {
                // A day with a clock change is not 24 hours long.
                let (first, days) = (
                    dates.start.date_naive().to_string().parse().unwrap_or_default(),
                    ((end - dates.start).num_hours() + 12) / 24,
                );
                (
                    Span::Days(
                        first
                            ..jiff::civil::Date::saturating_add(
                                first,
                                jiff::Span::new().days(days.clamp(1, 36_500)),
                            ),
                    ),
                    first.strftime("%Y%m%d").to_string(),
                )
            };
            if !event.has_property(&Property::RecurrenceId) && !taken.insert(start.clone()) {
                continue;
            }
            let zone = event.property(&Property::Dtstart).and_then(ICalendarEntry::tz_id);
            let doubt = match expanded.errors.iter().any(|error| error.comp_id == dates.comp_id) {
                true => "[ITS REPEATS CANNOT BE READ] ",
                false if zone.is_some_and(|name| zones.resolve(name).is_none()) => {
                    "[ITS TIME ZONE IS UNKNOWN] "
                }
                false => "",
            };
            let occurrence = self.occurrence_of(event).or(event.is_recurrent().then_some(start));
            let answer = |guest: &ICalendarEntry| {
                Answer::of(guest.parameter(&ICalendarParameterName::Partstat)?.as_text()?)
            };
            let guests = Vec::from_iter(
                event.properties(&Property::Attendee).map(|guest| (address(guest), answer(guest))),
            );
            events.extend(
                (event.component_type.is_event()
                    && text_of(event, Property::Status) != "CANCELLED")
                    .then(|| Event {
                        series: occurrence.as_ref().map(|_| address_of_it.to_owned()),
                        title: doubt.to_owned() + &text_of(event, Property::Summary),
                        place: text_of(event, Property::Location),
                        notes: text_of(event, Property::Description),
                        organiser: event
                            .property(&Property::Organizer)
                            .map(address)
                            .unwrap_or_default(),
                        answer: guests
                            .iter()
                            .find(|guest| guest.0.eq_ignore_ascii_case(me))
                            .and_then(|guest| guest.1),
                        is_busy: text_of(event, Property::Transp) != "TRANSPARENT",
                        guests,
                        ..Event::new(
                            occurrence.map_or(address_of_it.to_owned(), |which| {
                                format!("{address_of_it} {which}")
                            }),
                            span,
                        )
                    }),
            );
        }
        events
    }

    /// The series' own component, or the one for an `occurrence`.
    fn position(&self, occurrence: Option<&str>) -> Option<usize> {
        self.calendar.components.iter().position(|event| {
            event.component_type.is_event() && self.occurrence_of(event).as_deref() == occurrence
        })
    }

    /// An occurrence that has no component yet gets a copy of the series', at its `span`.
    fn component(&mut self, occurrence: Option<(&str, &Span)>) -> Result<&mut ICalendarComponent> {
        let found = self.position(occurrence.map(|(which, _)| which));
        let (Some((which, span)), None) = (occurrence, found) else {
            return Ok(&mut self.calendar.components[found.ok_or_else(super::gone)?]);
        };
        let mut event =
            self.calendar.components[self.position(None).ok_or_else(super::gone)?].clone();
        remove(
            &mut event,
            &[
                Property::Rrule,
                Property::Rdate,
                Property::Exdate,
                Property::Dtstart,
                Property::Dtend,
                Property::Duration,
            ],
        );
        let [start, end] = match span {
            Span::Timed(times) => {
                [times.start, times.end].map(|time| time.strftime(UTC).to_string())
            }
            Span::Days(days) => {
                [days.start, days.end].map(|day| day.strftime("%Y%m%d").to_string())
            }
        };
        event.entries.extend(entries(&[
            dated("RECURRENCE-ID", which),
            dated("DTSTART", &start),
            dated("DTEND", &end),
        ]));
        let position = self.calendar.components.len();
        self.calendar.components[0].component_ids.push(position as u32);
        Ok(self.calendar.components.push_mut(event))
    }

    pub(super) fn edit(
        &mut self,
        occurrence: Option<(&str, &Span)>,
        edit: &Edit,
        me: &str,
    ) -> Result<()> {
        let (event, mut lines) = (self.component(occurrence)?, Vec::new());
        for (name, value) in [
            (Property::Summary, &edit.title),
            (Property::Location, &edit.place),
            (Property::Description, &edit.notes),
        ] {
            if let Some(value) = value {
                remove(event, std::slice::from_ref(&name));
                event.add_property(name, ICalendarValue::Text(value.clone()));
            }
        }
        if let Some(span) = &edit.span {
            remove(event, &[Property::Dtstart, Property::Dtend, Property::Duration]);
            let [start, end] = match span {
                Span::Days(days) => {
                    [days.start, days.end].map(|day| day.strftime(";VALUE=DATE:%Y%m%d").to_string())
                }
                Span::Timed(times) => edit.wall_clock(times).map(|(time, zone)| match zone {
                    "UTC" => format!(":{}", time.strftime(UTC)),
                    _ => format!(";TZID={zone}:{}", time.strftime("%Y%m%dT%H%M%S")),
                }),
            };
            lines.extend([format!("DTSTART{start}"), format!("DTEND{end}")]);
            lines.extend(edit.recurrence.map(|recurrence| recurrence.rule(span, &edit.zone)));
        }
        if !edit.invited.is_empty() && !event.has_property(&Property::Organizer) {
            let organiser = crate::connectors::mail::address_list(me).map_err(|_| {
                Problem::new("The account has no mail address to invite from")
                    .hint("The user can connect it again with --address.")
            })?;
            lines.extend(organiser.iter().map(|organiser| format!("ORGANIZER:mailto:{organiser}")));
        }
        lines.extend(
            edit.invited
                .iter()
                .map(|guest| format!("ATTENDEE;PARTSTAT=NEEDS-ACTION;RSVP=TRUE:mailto:{guest}")),
        );
        revise(event, lines);
        Ok(())
    }

    pub(super) fn drop_occurrence(&mut self, occurrence: &str) -> Result<()> {
        if let Some(changed) = self.position(Some(occurrence)) {
            // Reminders may be shared with the series, so they stay.
            self.calendar.components[0].component_ids.retain(|&id| id as usize != changed);
        }
        revise(self.component(None)?, vec![dated("EXDATE", occurrence)]);
        Ok(())
    }

    pub(super) fn respond(
        &mut self,
        occurrence: Option<(&str, &Span)>,
        answer: Answer,
        me: &str,
    ) -> Result<()> {
        let mut guests = self
            .component(occurrence)?
            .entries
            .iter_mut()
            .filter(|entry| entry.name == Property::Attendee);
        let own = guests
            .find(|guest| address(guest).eq_ignore_ascii_case(me))
            .ok_or_else(super::not_invited)?;
        own.params.retain(|parameter| parameter.name != ICalendarParameterName::Partstat);
        own.params.extend(
            entries(&[format!("ATTENDEE;PARTSTAT={}:mailto:a@b", answer.status().to_uppercase())])
                .into_iter()
                .flat_map(|entry| entry.params),
        );
        Ok(())
    }
}

/// For a time that names no zone.
fn local_zone() -> Tz {
    TimeZone::system().iana_name().and_then(|name| name.parse().ok()).unwrap_or(Tz::Floating)
}

/// Guests' calendars take a change only with a higher revision.
fn revise(event: &mut ICalendarComponent, mut lines: Vec<String>) {
    let revision = event
        .property(&Property::Sequence)
        .and_then(|entry| entry.values.first()?.as_integer())
        .unwrap_or(0)
        .saturating_add(1);
    remove(event, &[Property::Sequence, Property::Dtstamp]);
    lines.extend([
        format!("SEQUENCE:{revision}"),
        format!("DTSTAMP:{}", Timestamp::now().strftime(UTC)),
    ]);
    event.entries.extend(entries(&lines));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn occurrences(lines: &str) -> Vec<String> {
        let text = format!(
            "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDURATION:PT1H\n{lines}\nEND:VEVENT\nEND:VCALENDAR\n"
        );
        let events = Resource::parse(&text).unwrap().events("a", "me");
        let mut all = Vec::from_iter(events.iter().map(|event| {
            format!("{}{}", event.title, event.span.times(&TimeZone::UTC).start.strftime("%d %H"))
        }));
        all.sort();
        all
    }

    #[test]
    fn a_series_has_its_first_and_last_days_and_what_is_doubtful_says_so() {
        let start = "DTSTART;TZID=Europe/Berlin:20270105T090000";
        assert_eq!(
            occurrences(&format!("{start}\nRRULE:FREQ=DAILY;UNTIL=20270107")),
            ["05 08", "06 08", "07 08"]
        );
        assert_eq!(
            occurrences(&format!(
                "{start}\nRRULE:FREQ=DAILY;UNTIL=20270107T080000Z\nEXDATE:20270105T080000Z"
            )),
            ["06 08", "07 08"]
        );
        assert_eq!(
            occurrences(&format!("{start}\nRRULE:FREQ=WEEKLY;BYDAY=TH;UNTIL=20270109")),
            ["05 08", "07 08"]
        );
        assert_eq!(
            occurrences(&format!("{start}\nRRULE:FREQ=DAILY;UNTIL=20260101")),
            ["[ITS REPEATS CANNOT BE READ] 05 08"]
        );
        assert!(
            occurrences("DTSTART;TZID=Customized:20270105T090000")[0].contains("ZONE IS UNKNOWN")
        );
    }
}
