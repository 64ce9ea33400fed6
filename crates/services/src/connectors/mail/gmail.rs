use alcove_gate::{Failure, Permit, Request};
use alcove_protocol::{Context, Problem, Result, parallel};
use base64::prelude::{BASE64_URL_SAFE, BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};

use super::letter::Letter;
use super::mailbox::{Mailbox, Search, Summary};
use super::message;
use crate::connectors::api::{self, Api, items, text};

const AT_ONCE: usize = 8;

pub(super) struct Gmail(pub Api);

fn has_label(message: &Value, label: &str) -> bool {
    items(&message["labelIds"]).iter().any(|id| id == label)
}

impl Gmail {
    fn bare(&self, id: &str) -> Result<Value> {
        self.0.get(&["messages", id], &[("format", "minimal")])
    }

    fn summary(&self, id: &str) -> Result<Option<Summary>> {
        let headers =
            ["From", "To", "Subject", "Content-Type"].map(|name| ("metadataHeaders", name));
        let reply = self.0.exchange(self.0.request(
            "GET",
            self.0.url(&["messages", id], &[&[("format", "metadata")], &headers[..]].concat()),
        ))?;
        // It was deleted since it was listed.
        if reply.status == 404 {
            return Ok(None);
        }
        let mail: Value = api::successful(reply)?.json()?;
        let lines = items(&mail["payload"]["headers"]).iter().map(|header| {
            format!(
                "{}: {}\r\n",
                text(&header["name"]),
                text(&header["value"]).replace(['\r', '\n'], " ")
            )
        });
        let summary = message::summary((String::from_iter(lines) + "\r\n").as_bytes());
        let time = text(&mail["internalDate"])
            .parse()
            .ok()
            .and_then(|time| Timestamp::from_millisecond(time).ok())
            .unwrap_or_default();
        let has_attachments =
            summary.has_attachments || mail["payload"]["mimeType"] == "multipart/mixed";
        Ok(Some(Summary {
            id: id.to_owned(),
            time,
            is_unread: has_label(&mail, "UNREAD"),
            has_attachments,
            ..summary
        }))
    }

    fn message(&self, letter: &Letter, parent: Option<&str>) -> Result<Value> {
        let mut message = json!({"raw": BASE64_URL_SAFE.encode(letter.mime(true)?)});
        if let Some(parent) = parent {
            message["threadId"] = self.bare(parent)?["threadId"].take();
        }
        Ok(message)
    }

    fn label_id(&self, name: &str) -> Result<Option<String>> {
        let labels = self.0.get(&["labels"], &[])?;
        Ok(items(&labels["labels"])
            .iter()
            .find(|label| text(&label["name"]).to_lowercase() == name.to_lowercase())
            .map(|label| text(&label["id"])))
    }
}

impl Mailbox for Gmail {
    type Outgoing = Request;

    fn search(&self, search: &Search, count: usize) -> Result<Vec<Summary>> {
        let mut terms = search.terms();
        // A date there would mean midnight in California.
        terms.extend(search.after.map(|time| format!("after:{}", time.as_second() - 1)));
        terms.extend(search.before.map(|time| format!("before:{}", time.as_second())));
        terms.extend(search.is_unread.then(|| "is:unread".into()));
        terms.extend(search.has_attachments.then(|| "has:attachment".into()));
        terms.extend(search.label.iter().map(|label| format!("label:{}", label.replace(' ', "-"))));
        terms.push(match search.folder.as_deref() {
            None => "-label:draft".into(),
            Some("archive") => "-label:inbox -label:sent -label:draft".into(),
            Some("drafts") => "label:draft".into(),
            Some(name) => format!("label:{}", name.replace(' ', "-")),
        });
        let is_binned = matches!(search.folder.as_deref(), Some("spam" | "trash"));
        let query = [
            ("q", &*terms.join(" ")),
            ("maxResults", &count.min(500).to_string()),
            ("includeSpamTrash", if is_binned { "true" } else { "" }),
        ];
        let mut ids = Vec::new();
        self.0.each(self.0.url(&["messages"], &query), "messages", |message| {
            ids.push(text(&message["id"]));
            ids.len() < count
        })?;
        let summary = |(id, index): (String, usize)| {
            if index < search.passed_over {
                Ok(Some(Summary::default()))
            } else {
                self.summary(&id)
            }
        };
        parallel::each(ids.into_iter().zip(0..).collect(), AT_ONCE, summary)
            .into_iter()
            .filter_map(Result::transpose)
            .collect()
    }

    fn raw(&self, id: &str) -> Result<Vec<u8>> {
        let raw = text(&self.0.get(&["messages", id], &[("format", "raw")])?["raw"]);
        BASE64_URL_SAFE_NO_PAD
            .decode(raw.trim_end_matches('='))
            .context("The message cannot be read")
    }

    fn is_draft(&self, id: &str) -> Result<bool> {
        Ok(has_label(&self.bare(id)?, "DRAFT"))
    }

    fn thread(&self, id: &str) -> Result<Vec<String>> {
        let thread = self
            .0
            .get(&["threads", &text(&self.bare(id)?["threadId"])], &[("format", "minimal")])?;
        Ok(items(&thread["messages"])
            .iter()
            .filter(|message| !has_label(message, "DRAFT") || message["id"] == id)
            .map(|message| text(&message["id"]))
            .collect())
    }

    fn save_draft(&self, letter: &Letter, parent: Option<&str>) -> Result<String> {
        Ok(text(
            &self.0.post(&["drafts"], &json!({"message": self.message(letter, parent)?}))?["message"]
                ["id"],
        ))
    }

    fn discard_draft(&self, id: &str) -> Result<()> {
        let mut found = None;
        self.0.each(self.0.url(&["drafts"], &[]), "drafts", |draft| {
            found = (draft["message"]["id"] == id).then(|| text(&draft["id"]));
            found.is_none()
        })?;
        found.map_or(Ok(()), |draft| {
            self.0.send(self.0.request("DELETE", self.0.url(&["drafts", &draft], &[]))).map(drop)
        })
    }

    fn outgoing(&self, letter: &Letter, parent: Option<&str>) -> Result<Request> {
        let message = self.message(letter, parent)?;
        Ok(Request {
            gist: letter.gist(),
            ..self.0.request("POST", self.0.url(&["messages", "send"], &[])).json(&message)
        })
    }

    fn deliver(&self, permit: Permit) -> Result<(), Failure> {
        api::deliver(permit).map(drop)
    }

    fn label(&self, id: &str, label: &str, is_on: bool) -> Result<()> {
        let label = match self.label_id(label)? {
            Some(id) if id == "TRASH" || id == "SPAM" => {
                return Err(
                    Problem::new("That label would delete the message").hint("Archive it instead.")
                );
            }
            Some(id) => id,
            None if is_on => text(&self.0.post(&["labels"], &json!({"name": label}))?["id"]),
            None => return Ok(()),
        };
        self.0
            .post(
                &["messages", id, "modify"],
                &json!({if is_on { "addLabelIds" } else { "removeLabelIds" }: [label]}),
            )
            .map(drop)
    }

    fn archive(&self, id: &str) -> Result<()> {
        self.0.post(&["messages", id, "modify"], &json!({"removeLabelIds": ["INBOX"]})).map(drop)
    }
}
