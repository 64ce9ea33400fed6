use std::ops::Range;

use alcove_gate::Request;
use alcove_protocol::{Problem, Result};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::event::{Answer, Calendar, Edit, Event, Span};
use crate::connectors::api::{self, Api, items, text};

const EVENTS: [&str; 3] = ["calendars", "primary", "events"];

pub(super) struct Google<'a> {
    pub api: Api,
    pub me: &'a str,
}

impl Google<'_> {
    fn is_me(&self, guest: &Value) -> bool {
        guest["self"] == true || text(&guest["email"]).eq_ignore_ascii_case(self.me)
    }

    fn read(&self, event: &Value) -> Option<Event> {
        let (start, end) = (&event["start"], &event["end"]);
        let span = match start["date"].as_str() {
            Some(first) => Span::Days(first.parse().ok()?..end["date"].as_str()?.parse().ok()?),
            None => Span::Timed(
                start["dateTime"].as_str()?.parse().ok()?
                    ..end["dateTime"].as_str()?.parse().ok()?,
            ),
        };
        let (guests, answer) = (items(&event["attendees"]), |guest: &Value| {
            Answer::of(&text(&guest["responseStatus"]))
        });
        (event["status"] != "cancelled").then(|| Event {
            series: event["recurringEventId"].as_str().map(str::to_owned),
            title: text(&event["summary"]),
            place: text(&event["location"]),
            notes: text(&event["description"]),
            organiser: text(&event["organizer"]["email"]),
            guests: guests.iter().map(|guest| (text(&guest["email"]), answer(guest))).collect(),
            answer: guests.iter().find(|guest| self.is_me(guest)).and_then(answer),
            is_busy: event["transparency"] != "transparent",
            ..Event::new(text(&event["id"]), span)
        })
    }

    fn raw(&self, id: &str) -> Result<Value> {
        self.api.get(&[&EVENTS[..], &[id]].concat(), &[])
    }

    /// Guests are told, as the approval says.
    fn write(&self, method: &'static str, current: Option<&Value>) -> Request {
        let id = current.map(|event| text(&event["id"]));
        let request = self.api.request(
            method,
            self.api
                .url(&[&EVENTS[..], id.as_deref().as_slice()].concat(), &[("sendUpdates", "all")]),
        );
        current
            .and_then(|event| event["etag"].as_str())
            .into_iter()
            .fold(request, |request, etag| request.header("if-match", etag))
    }
}

/// A list is replaced whole, so the `guests` that it has are given again.
fn body(edit: &Edit, guests: &[Value]) -> Value {
    let mut body = json!({});
    for (name, value) in
        [("summary", &edit.title), ("location", &edit.place), ("description", &edit.notes)]
    {
        value.iter().for_each(|value| body[name] = json!(value));
    }
    if let Some(span) = &edit.span {
        // The other kind of time must be cleared, or an event would have both.
        [body["start"], body["end"]] = match span {
            Span::Days(days) => {
                [days.start, days.end].map(|day| json!({"date": day, "dateTime": null}))
            }
            Span::Timed(times) => [times.start, times.end]
                .map(|time| json!({"dateTime": time, "timeZone": edit.zone_name(), "date": null})),
        };
        edit.recurrence
            .iter()
            .for_each(|recurrence| body["recurrence"] = json!([recurrence.rule(span, &edit.zone)]));
    }
    if !edit.invited.is_empty() {
        body["attendees"] = guests
            .iter()
            .cloned()
            .chain(edit.invited.iter().map(|guest| json!({"email": guest})))
            .collect();
    }
    body
}

impl Calendar for Google<'_> {
    fn events(&self, window: &Range<Timestamp>) -> Result<Vec<Event>> {
        let (start, end, mut events) =
            (window.start.to_string(), window.end.to_string(), Vec::new());
        let query = [
            ("singleEvents", "true"),
            ("orderBy", "startTime"),
            ("timeMin", &start),
            ("timeMax", &end),
            ("maxResults", "2500"),
        ];
        self.api.each(self.api.url(&EVENTS, &query), "items", |event| {
            events.extend(self.read(event));
            true
        })?;
        Ok(events)
    }

    fn event(&self, id: &str) -> Result<Option<Event>> {
        match self
            .api
            .exchange(self.api.request("GET", self.api.url(&[&EVENTS[..], &[id]].concat(), &[])))?
        {
            reply if matches!(reply.status, 404 | 410) => Ok(None),
            reply => Ok(self.read(&api::successful(reply)?.json()?)),
        }
    }

    fn busy_times(
        &self,
        people: &[String],
        window: &Range<Timestamp>,
    ) -> Result<Vec<Range<Timestamp>>> {
        let body = json!({"timeMin": window.start, "timeMax": window.end, "items": Vec::from_iter(people.iter().map(|person| json!({"id": person})))});
        let (reply, mut all) = (self.api.post(&["freeBusy"], &body)?, Vec::new());
        for (person, calendar) in people.iter().map(|person| (person, &reply["calendars"][person]))
        {
            // A calendar that could not be read is not a free one.
            if calendar.is_null() || !items(&calendar["errors"]).is_empty() {
                return Err(Problem::new(format!("The calendar of {person} cannot be seen"))
                    .hint("Leave them out, and say so."));
            }
            all.extend(items(&calendar["busy"]).iter().filter_map(|busy| {
                Some(busy["start"].as_str()?.parse().ok()?..busy["end"].as_str()?.parse().ok()?)
            }));
        }
        Ok(all)
    }

    fn create(&self, edit: &Edit, key: &str) -> Result<Request> {
        let mut event = body(edit, &[]);
        event["id"] = json!(key);
        Ok(self.write("POST", None).json(&event))
    }

    fn change(&self, id: &str, edit: &Edit) -> Result<Request> {
        let current = self.raw(id)?;
        Ok(self.write("PATCH", Some(&current)).json(&body(edit, items(&current["attendees"]))))
    }

    fn cancel(&self, id: &str) -> Result<Request> {
        Ok(self.write("DELETE", Some(&self.raw(id)?)))
    }

    fn respond(&self, id: &str, answer: Answer) -> Result<Request> {
        let current = self.raw(id)?;
        let mut guests = items(&current["attendees"]).to_vec();
        guests.iter_mut().find(|guest| self.is_me(guest)).ok_or_else(super::not_invited)?["responseStatus"] =
            json!(answer.status());
        Ok(self.write("PATCH", Some(&current)).json(&json!({"attendees": guests})))
    }
}
