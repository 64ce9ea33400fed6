use alcove_gate::{Failure, Permit, Request};
use alcove_protocol::{Problem, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::letter::Letter;
use super::mailbox::{Mailbox, Search, Summary};
use crate::connectors::api::{self, Api, items, text};

const FIELDS: &str =
    "id,receivedDateTime,from,toRecipients,subject,isRead,isDraft,hasAttachments,parentFolderId";
/// Graph takes no larger request.
const LARGEST_MESSAGE: usize = 4_000_000;

pub(super) struct Outlook(pub Api);

fn person(recipient: &Value) -> String {
    match [&recipient["emailAddress"]["name"], &recipient["emailAddress"]["address"]].map(text) {
        [name, address] if name.is_empty() || name == address => address,
        [name, address] => format!("{name} <{address}>"),
    }
}

fn summary(mail: &Value) -> Summary {
    Summary {
        id: text(&mail["id"]),
        time: text(&mail["receivedDateTime"]).parse().unwrap_or_default(),
        from: person(&mail["from"]),
        to: Vec::from_iter(items(&mail["toRecipients"]).iter().map(person)).join(", "),
        subject: text(&mail["subject"]),
        is_unread: mail["isRead"] == false,
        has_attachments: mail["hasAttachments"] == true,
    }
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

impl Outlook {
    fn field(&self, id: &str, name: &str) -> Result<Value> {
        Ok(self.0.get(&["messages", id], &[("$select", name)])?[name].take())
    }

    fn folder(&self, name: &str) -> Result<String> {
        let known = [
            ("inbox", "inbox"),
            ("sent", "sentitems"),
            ("drafts", "drafts"),
            ("archive", "archive"),
            ("spam", "junkemail"),
            ("trash", "deleteditems"),
        ];
        if let Some((_, own)) = known.iter().find(|known| known.0 == name) {
            return Ok((*own).to_owned());
        }
        let found = self
            .0
            .get(&["mailFolders"], &[("$filter", &format!("displayName eq {}", literal(name)))])?;
        items(&found["value"]).first().map(|folder| text(&folder["id"])).ok_or_else(|| {
            Problem::new(format!("There is no folder {name}"))
                .hint("Leave out --folder to search all.")
        })
    }

    fn with_mime(&self, path: &[&str], letter: &Letter) -> Result<Request> {
        let body = BASE64_STANDARD.encode(letter.mime(true)?);
        if body.len() > LARGEST_MESSAGE {
            return Err(Problem::new(
                "Through Outlook, a message can have about 2 MB of attachments",
            )
            .hint("The user can attach larger ones to the draft."));
        }
        Ok(Request {
            gist: letter.gist(),
            ..self.0.request("POST", self.0.url(path, &[])).body("text/plain", body)
        })
    }
}

impl Mailbox for Outlook {
    type Outgoing = Request;

    fn search(&self, search: &Search, count: usize) -> Result<Vec<Summary>> {
        let (mut terms, top) = (search.terms(), (count + 10).min(200).to_string());
        let (words, filter);
        // A search can be neither filtered nor sorted, and comes latest first. A sorted field must lead a filter.
        let query = if terms.is_empty() {
            let mut conditions =
                vec![format!("receivedDateTime ge {}", search.after.unwrap_or_default())];
            conditions.extend(search.before.map(|end| format!("receivedDateTime lt {end}")));
            conditions.extend(search.is_unread.then(|| "isRead eq false".into()));
            conditions.extend(search.has_attachments.then(|| "hasAttachments eq true".into()));
            conditions.extend(
                search
                    .label
                    .iter()
                    .map(|label| format!("categories/any(c:c eq {})", literal(label))),
            );
            filter = conditions.join(" and ");
            [("$filter", &*filter), ("$orderby", "receivedDateTime desc")]
        } else {
            let day = |time: Timestamp, days: i64| {
                (time + SignedDuration::from_hours(24 * days)).strftime("%Y-%m-%d")
            };
            terms.extend(search.after.map(|start| format!("received>={}", day(start, -1))));
            terms.extend(search.before.map(|end| format!("received<={}", day(end, 1))));
            terms.extend(
                search
                    .label
                    .iter()
                    .map(|label| format!("category:\"{}\"", label.replace(['"', '\\'], ""))),
            );
            words = format!("\"{}\"", terms.join(" AND ").replace('"', "\\\""));
            [("$search", &*words), ("$orderby", "")]
        };
        let folder = search.folder.as_deref().map(|name| self.folder(name)).transpose()?;
        let (path, binned) = match &folder {
            Some(folder) => (vec!["mailFolders", folder, "messages"], Vec::new()),
            None => {
                let id = |name| {
                    self.0
                        .get(&["mailFolders", name], &[("$select", "id")])
                        .map(|mut folder| folder["id"].take())
                };
                (vec!["messages"], vec![id("deleteditems")?, id("junkemail")?])
            }
        };
        let mut found = Vec::new();
        self.0.each(
            self.0.url(&path, &[&query[..], &[("$select", FIELDS), ("$top", &top)]].concat()),
            "value",
            |mail| {
                let is_wanted = |summary: &Summary| {
                    search.admits(summary) && (summary.has_attachments || !search.has_attachments)
                };
                let is_shown = folder.is_some()
                    || mail["isDraft"] != true && !binned.contains(&mail["parentFolderId"]);
                found.extend(Some(summary(mail)).filter(|summary| is_shown && is_wanted(summary)));
                found.len() < count
            },
        )?;
        Ok(found)
    }

    fn raw(&self, id: &str) -> Result<Vec<u8>> {
        Ok(self.0.send(self.0.request("GET", self.0.url(&["messages", id, "$value"], &[])))?.body)
    }

    fn is_draft(&self, id: &str) -> Result<bool> {
        Ok(self.field(id, "isDraft")? == true)
    }

    fn thread(&self, id: &str) -> Result<Vec<String>> {
        let (filter, mut all) = (
            format!("conversationId eq {}", literal(&text(&self.field(id, "conversationId")?))),
            Vec::new(),
        );
        self.0.each(
            self.0
                .url(&["messages"], &[("$filter", &filter), ("$select", FIELDS), ("$top", "100")]),
            "value",
            |mail| {
                all.extend((mail["isDraft"] != true || mail["id"] == id).then(|| summary(mail)));
                true
            },
        )?;
        all.sort_by_key(|summary| summary.time);
        Ok(all.into_iter().map(|summary| summary.id).collect())
    }

    fn save_draft(&self, letter: &Letter, parent: Option<&str>) -> Result<String> {
        let path =
            parent.map_or(vec!["messages"], |parent| vec!["messages", parent, "createReply"]);
        Ok(text(&self.0.send(self.with_mime(&path, letter)?)?.json::<Value>()?["id"]))
    }

    fn discard_draft(&self, id: &str) -> Result<()> {
        self.0.send(self.0.request("DELETE", self.0.url(&["messages", id], &[]))).map(drop)
    }

    /// A reply route would choose its own recipients, so the thread is left to the letter's headers.
    fn outgoing(&self, letter: &Letter, _: Option<&str>) -> Result<Request> {
        self.with_mime(&["sendMail"], letter)
    }

    fn deliver(&self, permit: Permit) -> Result<(), Failure> {
        api::deliver(permit).map(drop)
    }

    fn label(&self, id: &str, label: &str, is_on: bool) -> Result<()> {
        let mut categories = items(&self.field(id, "categories")?).to_vec();
        categories.retain(|category| !text(category).eq_ignore_ascii_case(label));
        categories.extend(is_on.then(|| json!(label)));
        self.0
            .send(
                self.0
                    .request("PATCH", self.0.url(&["messages", id], &[]))
                    .json(&json!({"categories": categories})),
            )
            .map(drop)
    }

    fn archive(&self, id: &str) -> Result<()> {
        self.0.post(&["messages", id, "move"], &json!({"destinationId": "archive"})).map(drop)
    }
}
