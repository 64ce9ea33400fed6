//! Any calendar, by CalDAV. An event's id is its address, and for one of a series, which one.

use std::ops::Range;

use alcove_gate::Request;
use alcove_protocol::{Context, Problem, Result};
use jiff::Timestamp;
use roxmltree::{Document, Node};
use url::Url;

use super::event::{Answer, Calendar, Edit, Event, Span};
use super::icalendar::Resource;
use crate::connectors::api::{self, Api};

const NAMES: &str = r#"xmlns="DAV:" xmlns:c="urn:ietf:params:xml:ns:caldav""#;
const XML: &str = "application/xml; charset=utf-8";

pub(super) struct CalDav<'a> {
    pub api: Api,
    pub me: &'a str,
}

fn within<'a, 'b>(node: Node<'a, 'b>, name: &str) -> Option<Node<'a, 'b>> {
    node.descendants().find(|inner| inner.tag_name().name() == name)
}

fn is_calendar(response: Node<'_, '_>) -> bool {
    let kinds = within(response, "supported-calendar-component-set")
        .filter(|set| within(*set, "comp").is_some());
    within(response, "resourcetype").is_some_and(|kind| within(kind, "calendar").is_some())
        && kinds
            .is_none_or(|set| set.children().any(|kind| kind.attribute("name") == Some("VEVENT")))
}

impl CalDav<'_> {
    /// Gives `read` each response in the reply, with the address that it is about.
    fn ask<T>(
        &self,
        method: &'static str,
        url: Url,
        depth: &str,
        body: String,
        read: impl Fn(Url, Node<'_, '_>) -> Option<T>,
    ) -> Result<Vec<T>> {
        let reply =
            self.api.send(self.api.request(method, url).header("depth", depth).body(XML, body))?;
        let text = reply.text();
        let document = Document::parse(&text)
            .with_context(|| format!("{} is not a CalDAV server", reply.url))?;
        let responses =
            document.root_element().children().filter(|node| node.tag_name().name() == "response");
        Ok(responses
            .filter_map(|response| {
                read(reply.url.join(within(response, "href")?.text()?.trim()).ok()?, response)
            })
            .collect())
    }

    /// Follows the way from the server to the person, to their home, and to the calendars in it.
    pub(super) fn calendars(&self) -> Result<Vec<Url>> {
        let wanted = format!(
            "<propfind {NAMES}><prop><resourcetype/><current-user-principal/><c:calendar-home-set/><c:supported-calendar-component-set/></prop></propfind>"
        );
        let look = |url: Url, depth| {
            self.ask("PROPFIND", url, depth, wanted.clone(), |url, response| {
                let next = ["calendar-home-set", "current-user-principal"].map(|name| {
                    url.join(within(within(response, name)?, "href")?.text()?.trim()).ok()
                });
                Some((url, is_calendar(response), next))
            })
        };
        let start = self.api.url(&[], &[]);
        let mut found = look(start.clone(), "0").or_else(|problem| {
            self.api.own("/.well-known/caldav").and_then(|url| look(url, "0")).or(Err(problem))
        })?;
        // An address that is one calendar's means that one alone.
        for _ in 0..2 {
            found = match found.first() {
                Some((_, false, [Some(home), _])) => look(self.api.own(home.as_str())?, "1")
                    .map(|all| all.into_iter().filter(|one| one.1).collect())?,
                Some((_, false, [None, Some(person)])) => {
                    look(self.api.own(person.as_str())?, "0")?
                }
                _ => break,
            };
        }
        let calendars = found
            .into_iter()
            .filter(|one| one.1)
            .map(|one| self.api.own(one.0.as_str()))
            .collect::<Result<Vec<_>>>()?;
        Some(calendars).filter(|all| !all.is_empty()).ok_or_else(|| {
            Problem::new(format!("There is no calendar at {start}"))
                .hint("Check the address, or make a calendar there first.")
        })
    }

    /// The request is the one that would write it back, unless it has changed since.
    fn load(&self, id: &str) -> Result<Option<(Resource, Request)>> {
        let url = self.api.own(id.split(' ').next().unwrap_or_default())?;
        let reply = match self.api.exchange(self.api.request("GET", url.clone()))? {
            reply if matches!(reply.status, 404 | 410) => return Ok(None),
            reply => api::successful(reply)?,
        };
        // A server weakens the tag of what it compresses.
        let tag = reply.header("etag").map_or("*", |tag| tag.trim_start_matches("W/"));
        Ok(Some((
            Resource::parse(&reply.text())?,
            self.api.request("PUT", url).header("if-match", tag),
        )))
    }

    fn rewrite(
        &self,
        id: &str,
        change: impl FnOnce(&mut Resource, Option<(&str, &Span)>) -> Result<()>,
    ) -> Result<Request> {
        let ((mut resource, request), event) =
            self.load(id)?.zip(self.event(id)?).ok_or_else(super::gone)?;
        change(&mut resource, id.split_once(' ').map(|(_, which)| (which, &event.span)))?;
        Ok(with_event(request, resource))
    }
}

fn with_event(request: Request, resource: Resource) -> Request {
    request.body("text/calendar; charset=utf-8", resource.into_text())
}

impl Calendar for CalDav<'_> {
    fn events(&self, window: &Range<Timestamp>) -> Result<Vec<Event>> {
        let [start, end] =
            [window.start, window.end].map(|time| time.strftime("%Y%m%dT%H%M%SZ").to_string());
        let filter = format!(
            r#"<c:comp-filter name="VCALENDAR"><c:comp-filter name="VEVENT"><c:time-range start="{start}" end="{end}"/></c:comp-filter></c:comp-filter>"#
        );
        let query = format!(
            "<c:calendar-query {NAMES}><prop><c:calendar-data/></prop><c:filter>{filter}</c:filter></c:calendar-query>"
        );
        let mut events = Vec::new();
        for calendar in self.calendars()? {
            for (url, text) in
                self.ask("REPORT", calendar, "1", query.clone(), |url, response| {
                    Some((url, within(response, "calendar-data")?.text()?.to_owned()))
                })?
            {
                let all = Resource::parse(&text)?.events(url.as_str(), self.me);
                events.extend(all.into_iter().filter(|event| {
                    super::overlaps(&event.may_take(&jiff::tz::TimeZone::UTC), window)
                }));
            }
        }
        Ok(events)
    }

    fn event(&self, id: &str) -> Result<Option<Event>> {
        let Some((resource, _)) = self.load(id)? else { return Ok(None) };
        let events = resource.events(id.split(' ').next().unwrap_or_default(), self.me);
        Ok(events.into_iter().find(|event| event.id == id || event.series.as_deref() == Some(id)))
    }

    fn busy_times(&self, _: &[String], _: &Range<Timestamp>) -> Result<Vec<Range<Timestamp>>> {
        Err(Problem::new("Other people's calendars cannot be seen over CalDAV")
            .hint("Leave out --with, and say so."))
    }

    fn create(&self, edit: &Edit, key: &str) -> Result<Request> {
        let (mut resource, calendar) = (Resource::new(key)?, self.calendars()?.remove(0));
        resource.edit(None, edit, self.me)?;
        let url =
            self.api.own(&format!("{}/{key}.ics", calendar.as_str().trim_end_matches('/')))?;
        Ok(with_event(self.api.request("PUT", url).header("if-none-match", "*"), resource))
    }

    fn change(&self, id: &str, edit: &Edit) -> Result<Request> {
        self.rewrite(id, |resource, occurrence| resource.edit(occurrence, edit, self.me))
    }

    fn cancel(&self, id: &str) -> Result<Request> {
        match id.split_once(' ') {
            Some((_, occurrence)) => {
                self.rewrite(id, |resource, _| resource.drop_occurrence(occurrence))
            }
            None => Ok(Request { method: "DELETE", ..self.load(id)?.ok_or_else(super::gone)?.1 }),
        }
    }

    fn respond(&self, id: &str, answer: Answer) -> Result<Request> {
        self.rewrite(id, |resource, occurrence| resource.respond(occurrence, answer, self.me))
    }
}
