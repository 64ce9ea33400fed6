use std::ops::Range;

use alcove_gate::Request;
use alcove_protocol::{Problem, Result};
use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::event::{Answer, Calendar, Edit, Event, Recurrence, Repeat, Span};
use crate::connectors::api::{self, Api, items, text};

pub(super) struct Outlook(pub Api);

/// UTC is asked for, but a zone of Windows may come.
fn moment(time: &Value) -> Option<Timestamp> {
    let zone = time["timeZone"].as_str().unwrap_or("UTC");
    let zone = TimeZone::get(zone).ok().or_else(|| {
        TimeZone::get(&zone.parse::<calcard::common::timezone::Tz>().ok()?.name()?).ok()
    })?;
    zone.to_timestamp(time["dateTime"].as_str()?.parse().ok()?).ok()
}

fn read(event: &Value) -> Result<Option<Event>> {
    // An all-day event is labelled UTC, and is in no zone.
    let day = |time: &Value| time["dateTime"].as_str()?.get(..10)?.parse().ok();
    let (start, end) = (&event["start"], &event["end"]);
    let span = match event["isAllDay"] == true {
        true => day(start).zip(day(end)).map(|(first, end)| Span::Days(first..end)),
        false => moment(start).zip(moment(end)).map(|(start, end)| Span::Timed(start..end)),
    };
    let span =
        span.ok_or_else(|| Problem::new(format!("An event's time cannot be read: {start}")))?;
    let guest = |guest: &Value| {
        (text(&guest["emailAddress"]["address"]), Answer::of(&text(&guest["status"]["response"])))
    };
    Ok((event["isCancelled"] != true).then(|| Event {
        series: event["seriesMasterId"].as_str().map(str::to_owned),
        title: text(&event["subject"]),
        place: text(&event["location"]["displayName"]),
        notes: text(&event["body"]["content"]).trim().to_owned(),
        organiser: text(&event["organizer"]["emailAddress"]["address"]),
        guests: items(&event["attendees"]).iter().map(guest).collect(),
        answer: Answer::of(&text(&event["responseStatus"]["response"])),
        is_busy: !matches!(event["showAs"].as_str(), Some("free" | "workingElsewhere")),
        ..Event::new(text(&event["id"]), span)
    }))
}

fn pattern(Recurrence { every, count, until }: Recurrence, first: Date) -> Value {
    let mut pattern = match every {
        Repeat::Daily => json!({"type": "daily"}),
        Repeat::Weekdays => {
            json!({"type": "weekly", "daysOfWeek": ["monday", "tuesday", "wednesday", "thursday", "friday"]})
        }
        Repeat::Weekly => {
            json!({"type": "weekly", "daysOfWeek": [first.strftime("%A").to_string().to_lowercase()]})
        }
        Repeat::Monthly => json!({"type": "absoluteMonthly", "dayOfMonth": first.day()}),
        Repeat::Yearly => {
            json!({"type": "absoluteYearly", "dayOfMonth": first.day(), "month": first.month()})
        }
    };
    pattern["interval"] = json!(1);
    let range = match (count, until) {
        (Some(count), _) => {
            json!({"type": "numbered", "startDate": first, "numberOfOccurrences": count})
        }
        (None, Some(last)) => json!({"type": "endDate", "startDate": first, "endDate": last}),
        (None, None) => json!({"type": "noEnd", "startDate": first}),
    };
    json!({"pattern": pattern, "range": range})
}

fn at((time, zone): (DateTime, &str)) -> Value {
    json!({"dateTime": time, "timeZone": zone})
}

/// A list is replaced whole, so the `guests` that it has are given again.
fn body(edit: &Edit, guests: &[Value]) -> Value {
    let mut body = json!({});
    edit.title.iter().for_each(|title| body["subject"] = json!(title));
    edit.place.iter().for_each(|place| body["location"] = json!({"displayName": place}));
    edit.notes
        .iter()
        .for_each(|notes| body["body"] = json!({"contentType": "text", "content": notes}));
    if let Some(span) = &edit.span {
        body["isAllDay"] = json!(matches!(span, Span::Days(_)));
        [body["start"], body["end"]] = match span {
            Span::Days(days) => [days.start, days.end]
                .map(|day| at((day.to_datetime(Time::midnight()), edit.zone_name()))),
            Span::Timed(times) => edit.wall_clock(times).map(at),
        };
        edit.recurrence.iter().for_each(|recurrence| {
            body["recurrence"] = pattern(*recurrence, span.first_day(&edit.zone))
        });
    }
    if !edit.invited.is_empty() {
        let new = edit
            .invited
            .iter()
            .map(|guest| json!({"emailAddress": {"address": guest}, "type": "required"}));
        body["attendees"] = guests.iter().cloned().chain(new).collect();
    }
    body
}

impl Calendar for Outlook {
    fn events(&self, window: &Range<Timestamp>) -> Result<Vec<Event>> {
        let (start, end, mut events) =
            (window.start.to_string(), window.end.to_string(), Vec::new());
        self.0.each(
            self.0.url(
                &["calendarView"],
                &[("startDateTime", &start), ("endDateTime", &end), ("$top", "500")],
            ),
            "value",
            |event| {
                events.extend(read(event).transpose());
                true
            },
        )?;
        events.into_iter().collect()
    }

    fn event(&self, id: &str) -> Result<Option<Event>> {
        match self.0.exchange(self.0.request("GET", self.0.url(&["events", id], &[])))? {
            reply if reply.status == 404 => Ok(None),
            reply => read(&api::successful(reply)?.json()?),
        }
    }

    fn busy_times(
        &self,
        people: &[String],
        window: &Range<Timestamp>,
    ) -> Result<Vec<Range<Timestamp>>> {
        let [start, end] =
            [window.start, window.end].map(|time| at((TimeZone::UTC.to_datetime(time), "UTC")));
        let reply = self.0.post(
            &["calendar", "getSchedule"],
            &json!({"schedules": people, "startTime": start, "endTime": end}),
        )?;
        let mut all = Vec::new();
        for person in people {
            let schedule = items(&reply["value"]).iter().find(|schedule| {
                text(&schedule["scheduleId"]).eq_ignore_ascii_case(person)
                    && schedule["error"].is_null()
            });
            let schedule = schedule.ok_or_else(|| {
                Problem::new(format!("The calendar of {person} cannot be seen"))
                    .hint("Leave them out, and say so.")
            })?;
            let busy =
                items(&schedule["scheduleItems"]).iter().filter(|item| item["status"] != "free");
            all.extend(
                busy.filter_map(|item| Some(moment(&item["start"])?..moment(&item["end"])?)),
            );
        }
        Ok(all)
    }

    fn create(&self, edit: &Edit, key: &str) -> Result<Request> {
        let mut event = body(edit, &[]);
        event["transactionId"] = json!(key);
        Ok(self.0.request("POST", self.0.url(&["events"], &[])).json(&event))
    }

    fn change(&self, id: &str, edit: &Edit) -> Result<Request> {
        let current = self.0.get(&["events", id], &[("$select", "attendees")])?;
        Ok(self
            .0
            .request("PATCH", self.0.url(&["events", id], &[]))
            .json(&body(edit, items(&current["attendees"]))))
    }

    fn cancel(&self, id: &str) -> Result<Request> {
        Ok(self.0.request("DELETE", self.0.url(&["events", id], &[])))
    }

    fn respond(&self, id: &str, answer: Answer) -> Result<Request> {
        let route = match answer {
            Answer::Yes => "accept",
            Answer::No => "decline",
            Answer::Maybe => "tentativelyAccept",
        };
        Ok(self
            .0
            .request("POST", self.0.url(&["events", id, route], &[]))
            .json(&json!({"sendResponse": true})))
    }
}
