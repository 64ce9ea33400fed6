//! `alcove github`.

mod command;
mod posting;
mod pulls;
mod search;

use alcove_gate::Request;
use alcove_protocol::{Problem, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::Call;
use super::api::{Api, items, text};
use super::listing::{Listing, Paging, clip};
use crate::scope::brief;
pub use command::Action;
use command::{Item, Repo, Several};

pub(super) const GRANT: &str = "github:write";
/// In tokens.
const BODY: usize = 600;
const COMMENT: usize = 150;
const FILE: usize = 2000;
/// Of 100 each. A pull request lists no more files than that.
const MOST_PAGES: u8 = 30;

struct GitHub(Api);

fn author(item: &Value) -> &str {
    item["user"]["login"].as_str().unwrap_or("ghost")
}

fn day(time: &Value) -> String {
    text(time).chars().take(10).collect()
}

/// Of an issue or a pull request.
fn summary(item: &Value, repo: &str) -> (String, Value) {
    let is_merged = item["merged_at"].is_string() || item["pull_request"]["merged_at"].is_string();
    let state = if is_merged {
        "merged".to_owned()
    } else if item["draft"] == true && item["state"] == "open" {
        "draft".to_owned()
    } else {
        text(&item["state"])
    };
    let (id, labels) = (
        format!("{repo}#{}", item["number"]),
        Vec::from_iter(items(&item["labels"]).iter().map(|label| text(&label["name"]))),
    );
    let mut facts = vec![author(item).to_owned(), day(&item["updated_at"])];
    facts.extend(
        item["comments"]
            .as_u64()
            .filter(|&count| count > 0)
            .map(|count| format!("{count} comments"))
            .into_iter()
            .chain(labels.clone()),
    );
    let row = json!({"id": id, "number": item["number"], "state": state, "title": item["title"], "author": author(item), "updated": item["updated_at"], "labels": labels, "url": item["html_url"]});
    (
        format!(
            "{id} {state} {} ({})",
            brief(&text(&item["title"]), 30),
            brief(&facts.join(", "), 40)
        ),
        row,
    )
}

impl Action {
    pub(super) fn run(&self, call: &Call<'_>) -> Result<Listing> {
        let github = GitHub(call.api(call.only_account()?)?);
        match self {
            Self::Search { words, repo, kind, paging } => {
                github.search(call, &words.join(" "), repo.as_ref(), kind, paging)
            }
            Self::Issues(several) => github.list(several, "issues"),
            Self::Prs(several) => github.list(several, "pulls"),
            Self::Issue { item, all, paging } => github.issue(item, *all, paging),
            Self::Pr { item, all } => github.pull(item, *all),
            Self::Diff { item, file, all } => github.diff(item, file.as_deref(), *all),
            Self::Reviews(item) => github.reviews(item),
            Self::Checks(item) => github.checks(item),
            Self::File { repo, path, revision, all } => github.file(repo, path, revision, *all),
            Self::Notifications(paging) => github.notifications(paging),
            Self::Comment { item, body } => {
                let number = item.number()?;
                let (purpose, path) = (
                    format!("comment on {}#{number}", item.repo),
                    item.repo.path(&["issues", &number, "comments"]),
                );
                github.post(
                    call,
                    &purpose,
                    &path,
                    body.text(call.files)?,
                    |text| json!({"body": text.trim()}),
                )
            }
            Self::Create { repo, title, body, head, base } => {
                let (kind, purpose) = match head.as_ref().zip(base.as_ref()) {
                    Some((head, base)) => {
                        ("pulls", format!("open a pull request in {repo}, from {head} into {base}"))
                    }
                    None => ("issues", format!("open an issue in {repo}")),
                };
                let body = if body.is_given() { body.text(call.files)? } else { String::new() };
                github.post(
                    call,
                    &purpose,
                    &repo.path(&[kind]),
                    format!("{}\n\n{body}", brief(title, usize::MAX)),
                    |text| {
                        let (title, body) =
                            text.trim().split_once('\n').unwrap_or((text.trim(), ""));
                        let mut fields = json!({"title": title, "body": body.trim()});
                        head.iter().for_each(|head| {
                            (fields["head"], fields["base"]) = (json!(head), json!(base))
                        });
                        fields
                    },
                )
            }
        }
    }
}

impl GitHub {
    fn page_request(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
        (size, page): (u8, u8),
    ) -> Request {
        self.0.request(
            "GET",
            self.0.url(
                path,
                &[query, &[("per_page", &size.to_string()), ("page", &page.to_string())]].concat(),
            ),
        )
    }

    /// Also says whether another follows.
    fn page(
        &self,
        path: &[&str],
        query: &[(&str, &str)],
        which: (u8, u8),
    ) -> Result<(Value, bool)> {
        let reply = self.0.send(self.page_request(path, query, which))?;
        Ok((
            reply.json()?,
            reply.header("link").is_some_and(|links| links.contains("rel=\"next\"")),
        ))
    }

    /// The list may be a `field` of each page.
    fn everything(&self, path: &[&str], field: Option<&str>) -> Result<Vec<Value>> {
        let mut all = Vec::new();
        for page in 1..=MOST_PAGES {
            let (body, has_more) = self.page(path, &[], (100, page))?;
            all.extend_from_slice(items(field.map_or(&body, |field| &body[field])));
            if !has_more {
                break;
            }
        }
        Ok(all)
    }

    /// A list of issues has the pull requests in it too, so its pages are not ours.
    fn list(&self, Several { repo, state, paging }: &Several, kind: &str) -> Result<Listing> {
        let (end, mut found, mut listing) =
            (usize::from(paging.limit) * usize::from(paging.page), Vec::new(), Listing::default());
        for page in 1..=100 {
            let (body, has_more) = self.page(
                &repo.path(&[kind]),
                &[("state", state)],
                ((3 * end).min(100) as u8, page),
            )?;
            found.extend(
                items(&body)
                    .iter()
                    .filter(|item| item["pull_request"].is_null())
                    .map(|item| summary(item, &repo.to_string())),
            );
            if !has_more || found.len() > end {
                break;
            }
        }
        found
            .iter()
            .take(end)
            .skip(end - usize::from(paging.limit))
            .for_each(|(line, row)| listing.item(line, row.clone()));
        listing.end_page(paging, found.len() > end);
        Ok(listing)
    }

    fn issue(&self, item: &Item, is_whole: bool, paging: &Paging) -> Result<Listing> {
        let (number, mut listing) = (item.number()?, Listing::default());
        if paging.page == 1 {
            let issue = self.0.get(&item.repo.path(&["issues", &number]), &[])?;
            let (line, mut row) = summary(&issue, &item.repo.to_string());
            row["body"] = issue["body"].clone();
            listing.item(&format!("{line}\n{}", clip(&text(&issue["body"]), BODY, is_whole)), row);
        }
        let (comments, has_more) = self.page(
            &item.repo.path(&["issues", &number, "comments"]),
            &[],
            (paging.limit, paging.page),
        )?;
        for comment in items(&comments) {
            let row = json!({"author": author(comment), "created": comment["created_at"], "body": comment["body"]});
            listing.item(
                &format!(
                    "## {} {}\n{}",
                    author(comment),
                    day(&comment["created_at"]),
                    clip(&text(&comment["body"]), COMMENT, is_whole)
                ),
                row,
            );
        }
        listing.end_page(paging, has_more);
        Ok(listing)
    }

    fn file(&self, repo: &Repo, path: &str, revision: &str, is_whole: bool) -> Result<Listing> {
        let parts = Vec::from_iter(
            ["contents"]
                .into_iter()
                .chain(path.split('/').filter(|part| !["", ".", ".."].contains(part))),
        );
        let (request, mut listing) = (
            self.0.request("GET", self.0.url(&repo.path(&parts), &[("ref", revision)])),
            Listing::default(),
        );
        let found: Value = self.0.send(request.clone())?.json()?;
        for entry in items(&found) {
            listing.item(
                &(brief(&text(&entry["path"]), 60) + if entry["type"] == "dir" { "/" } else { "" }),
                json!({"path": entry["path"], "type": entry["type"], "size": entry["size"]}),
            );
        }
        if found.is_object() {
            // Over 1 MB, the content comes only by itself.
            let inline = BASE64_STANDARD
                .decode(text(&found["content"]).replace('\n', ""))
                .ok()
                .filter(|_| found["encoding"] == "base64");
            let alone = Request {
                headers: vec![("accept", "application/vnd.github.raw+json".into())],
                ..request
            };
            let content = alcove_documents::Text::decode(
                &inline.map_or_else(|| self.0.send(alone).map(|reply| reply.body), Ok)?,
            );
            if content.is_binary() {
                return Err(Problem::new(format!("{path} is not text")));
            }
            listing.item(
                &clip(&content.content, FILE, is_whole),
                json!({"path": path, "text": content.content}),
            );
        }
        Ok(listing)
    }

    fn notifications(&self, paging: &Paging) -> Result<Listing> {
        let ((all, has_more), mut listing) = (
            self.page(&["notifications"], &[], (paging.limit.min(50), paging.page))?,
            Listing::default(),
        );
        for one in items(&all) {
            let number = text(&one["subject"]["url"])
                .rsplit('/')
                .next()
                .and_then(|last| last.parse::<u64>().ok())
                .filter(|_| one["subject"]["type"] != "Release");
            let id = text(&one["repository"]["full_name"])
                + &number.map(|number| format!("#{number}")).unwrap_or_default();
            let row = json!({"id": id, "title": one["subject"]["title"], "reason": one["reason"], "updated": one["updated_at"]});
            listing.item(
                &format!(
                    "{id} {} ({}, {})",
                    brief(&text(&one["subject"]["title"]), 30),
                    text(&one["reason"]),
                    day(&one["updated_at"])
                ),
                row,
            );
        }
        listing.end_page(paging, has_more);
        Ok(listing)
    }
}
