//! One event or series as iCalendar. A change leaves all that it does not name as it was.

mod expanding;
mod zones;

use alcove_protocol::{Problem, Result};
use calcard::common::timezone::Tz;
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarEntry, ICalendarParameterName,
    ICalendarProperty as Property, ICalendarValue,
};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::event::{Answer, Edit, Span};

const UTC: &str = "%Y%m%dT%H%M%SZ";

pub(super) struct Resource {
    calendar: ICalendar,
    /// The zones that were given an alias, which is not written back.
    aliased: Vec<usize>,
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
            .map(|mut calendar| Self { aliased: zones::add_aliases(&mut calendar), calendar })
            .map_err(|_| Problem::new("The server gave an event that cannot be read"))
    }

    pub(super) fn new(uid: &str) -> Result<Self> {
        Self::parse(&format!(
            "BEGIN:VCALENDAR\r\nVERSION:2.0\r\nPRODID:-//Alcove//EN\r\nBEGIN:VEVENT\r\nUID:{uid}\r\nEND:VEVENT\r\nEND:VCALENDAR\r\n"
        ))
    }

    pub(super) fn into_text(mut self) -> String {
        for zone in self.aliased {
            self.calendar.components[zone].entries.pop();
        }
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
