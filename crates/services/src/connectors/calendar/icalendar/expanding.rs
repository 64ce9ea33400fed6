//! From a series to its occurrences.

use std::collections::HashSet;

use calcard::icalendar::dates::TimeOrDelta;
use calcard::icalendar::{
    ICalendar, ICalendarComponent, ICalendarEntry, ICalendarParameterName,
    ICalendarProperty as Property, ICalendarValue,
};
use jiff::Timestamp;

use super::{Resource, UTC, address, local_zone, remove};
use crate::connectors::calendar::event::{Answer, Event, Span};

/// Of a series that the server has not expanded: fifty years of days.
const MOST_OCCURRENCES: usize = 20_000;

fn text_of(event: &ICalendarComponent, name: Property) -> String {
    event
        .property(&name)
        .and_then(|entry| entry.values.first()?.as_text())
        .unwrap_or_default()
        .to_owned()
}

impl Resource {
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
    pub fn events(&self, address_of_it: &str, me: &str) -> Vec<Event> {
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
            let is_zone_unknown =
                is_timed && zone.is_some_and(|name| zones.resolve(name).is_none());
            let has_unread_repeats =
                expanded.errors.iter().any(|error| error.comp_id == dates.comp_id);
            let doubt = match has_unread_repeats {
                true => "[ITS REPEATS CANNOT BE READ] ",
                false if is_zone_unknown => "[ITS TIME ZONE IS UNKNOWN] ",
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
                        is_zone_unknown,
                        has_unread_repeats,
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
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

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

    #[test]
    fn a_series_that_cannot_be_read_may_lie_on_any_later_day() {
        let text = "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:1\nDTSTART:20270105T090000Z\nDURATION:PT1H\n\
            RRULE:FREQ=DAILY;UNTIL=20260101\nEND:VEVENT\nEND:VCALENDAR\n";
        let event = Resource::parse(text).unwrap().events("a", "me").remove(0);
        assert!(event.may_take(&TimeZone::UTC).contains(&"2030-01-01T00:00Z".parse().unwrap()));
    }

    #[test]
    fn a_zone_of_the_calendars_own_is_followed_and_is_written_back_as_it_was() {
        let part = |kind: &str, offset: &str, rule: &str| {
            format!(
                "BEGIN:{kind}\nDTSTART:16010101T020000\nTZOFFSETTO:{offset}\n{rule}END:{kind}\n"
            )
        };
        let resource = |parts: String| {
            let text = format!(
                "BEGIN:VCALENDAR\nBEGIN:VTIMEZONE\nTZID:Customized\n{parts}END:VTIMEZONE\n\
                BEGIN:VEVENT\nUID:1\nDTSTART;TZID=Customized:20270310T090000\nDURATION:PT1H\n\
                RRULE:FREQ=WEEKLY;COUNT=2\nEND:VEVENT\nEND:VCALENDAR\n"
            );
            Resource::parse(&text).unwrap()
        };
        let times = |resource: &Resource| {
            let events = resource.events("a", "me");
            let taken = events.iter().map(|event| event.may_take(&TimeZone::UTC).start);
            Vec::from_iter(taken.map(|start| start.strftime("%d %H:%M").to_string()))
        };
        let eastern = resource(
            part("STANDARD", "-0500", "RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11\n")
                + &part("DAYLIGHT", "-0400", "RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3\n"),
        );
        assert_eq!(times(&eastern), ["10 14:00", "17 13:00"]);
        assert!(!eastern.into_text().contains("X-LIC"));
        assert_eq!(times(&resource(part("STANDARD", "+0530", ""))), ["10 03:30", "17 03:30"]);
        assert!(times(&resource(String::new()))[0].starts_with("09 "));
    }
}
