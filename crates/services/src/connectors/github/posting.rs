//! Comments, issues and pull requests, which others will see.

use std::cell::RefCell;

use alcove_gate::Request;
use alcove_protocol::Result;
use alcove_store::Dealing;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{GRANT, GitHub, author};
use crate::connectors::api::{self, items};
use crate::connectors::listing::Listing;
use crate::connectors::{Call, Done, outward};
use crate::scope::brief;

impl GitHub {
    /// `fields` makes the request's body from the text that was approved.
    pub(super) fn post(
        &self,
        call: &Call<'_>,
        purpose: &str,
        path: &[&str],
        text: String,
        fields: impl Fn(&str) -> Value,
    ) -> Result<Listing> {
        let (account, sent) = (call.only_account()?, RefCell::new(fields(&text)));
        let compose = |text: &str| {
            sent.replace(fields(text));
            Ok(Request {
                gist: brief(text, 20),
                ..self.0.request("POST", self.0.url(path, &[])).json(&sent.borrow())
            })
        };
        let is_there = |since: Timestamp| {
            let since = since.strftime("%Y-%m-%dT%H:%M:%SZ").to_string();
            let recent = self
                .page(
                    path,
                    &[("since", if path.last() == Some(&"pulls") { "" } else { &since })],
                    (100, 1),
                )?
                .0;
            let is_same = |item: &Value| {
                ["title", "body"]
                    .iter()
                    .all(|field| api::text(&item[field]).trim() == api::text(&sent.borrow()[field]))
            };
            Ok(items(&recent).iter().any(|item| {
                author(item) == account.user
                    && api::text(&item["created_at"]) >= since
                    && is_same(item)
            }))
        };
        let done = call.act(
            account,
            outward(purpose, GRANT, text, true),
            compose,
            api::deliver,
            is_there,
        )?;
        let made: Value = if let Done::Replied(reply) = &done {
            reply.json().unwrap_or_default()
        } else {
            Value::Null
        };
        Ok(done.report(
            Dealing::Done,
            format!("Done. {}", api::text(&made["html_url"])).trim_end(),
            json!({"done": true, "number": made["number"], "url": made["html_url"]}),
        ))
    }
}
