//! Searches of issues, pull requests, code and repositories.

use alcove_gate::Request;
use alcove_protocol::Result;
use serde_json::{Value, json};

use super::command::Repo;
use super::{GitHub, summary};
use crate::connectors::Call;
use crate::connectors::api::{self, items, text};
use crate::connectors::listing::{Listing, Paging};
use crate::scope::{brief, errand_of};

/// `owner/name`, from an address within it.
fn repo_in(address: &Value) -> String {
    Vec::from_iter(
        address
            .as_str()
            .and_then(|address| address.split_once("/repos/"))
            .unwrap_or_default()
            .1
            .split('/')
            .take(2),
    )
    .join("/")
}

impl GitHub {
    /// GitHub can read a search, so it is screened as a query to the web is.
    pub(super) fn search(
        &self,
        call: &Call<'_>,
        words: &str,
        repo: Option<&Repo>,
        kind: &str,
        paging: &Paging,
    ) -> Result<Listing> {
        let is_typed = words.split(' ').any(|word| {
            ["is:issue", "is:pr", "is:pull-request", "type:issue", "type:pr"].contains(&word)
        });
        let (route, qualifier) = match kind {
            "code" => ("code", ""),
            "repos" => ("repositories", ""),
            _ if is_typed => ("issues", ""),
            "prs" => ("issues", " is:pull-request"),
            _ => ("issues", " is:issue"),
        };
        let (words, within) = (
            brief(words, usize::MAX),
            repo.map(|repo| format!(" repo:{repo}")).unwrap_or_default(),
        );
        let marks = call.all.scope.doubts(std::slice::from_ref(&words))?.concat();
        let permit = self.0.channel.clear_one(
            errand_of("search GitHub", &[(format!("{words}{within}{qualifier}"), marks)]),
            |query| {
                Ok(Request {
                    gist: query.trim().to_owned(),
                    ..self.page_request(
                        &["search", route],
                        &[("q", query.trim())],
                        (paging.limit, paging.page),
                    )
                })
            },
        )?;
        let (found, mut listing): (Value, _) =
            (api::successful(permit.send()?)?.json()?, Listing::default());
        for item in items(&found["items"]) {
            let (line, row) = match route {
                "issues" => summary(item, &repo_in(&item["repository_url"])),
                "code" => (
                    format!(
                        "{} {}",
                        text(&item["repository"]["full_name"]),
                        brief(&text(&item["path"]), 60)
                    ),
                    json!({"repo": item["repository"]["full_name"], "path": item["path"]}),
                ),
                _ => (
                    format!(
                        "{} {}",
                        text(&item["full_name"]),
                        brief(&text(&item["description"]), 30)
                    ),
                    json!({"repo": item["full_name"], "description": item["description"]}),
                ),
            };
            listing.item(&line, row);
        }
        if found["incomplete_results"] == true {
            listing.note("GitHub gave up early, so some are missing. Narrow the search.");
        }
        listing.end_page(
            paging,
            found["total_count"].as_u64().unwrap_or(0).min(1000)
                > u64::from(paging.limit) * u64::from(paging.page),
        );
        Ok(listing)
    }
}
