//! A pull request: its files before any diff, its reviews and its checks.

use alcove_protocol::{Problem, Result, tokens};
use serde_json::{Value, json};

use super::command::Item;
use super::{BODY, COMMENT, GitHub, author, day};
use crate::connectors::api::{items, text};
use crate::connectors::listing::{Listing, clip};
use crate::scope::brief;

const FILES_LISTED: usize = 30;
/// In tokens.
const DIFF: usize = 1800;

fn file_line(file: &Value) -> String {
    format!(
        "{} +{} -{} {}",
        text(&file["status"]),
        file["additions"],
        file["deletions"],
        brief(&text(&file["filename"]), 60)
    )
}

fn file_row(file: &Value) -> Value {
    json!({"path": file["filename"], "status": file["status"], "additions": file["additions"], "deletions": file["deletions"]})
}

impl GitHub {
    fn files(&self, item: &Item) -> Result<Vec<Value>> {
        self.everything(&item.repo.path(&["pulls", &item.number()?, "files"]), None)
    }

    pub(super) fn pull(&self, item: &Item, is_whole: bool) -> Result<Listing> {
        let (number, mut listing) = (item.number()?, Listing::default());
        let (pull, files) =
            (self.0.get(&item.repo.path(&["pulls", &number]), &[])?, self.files(item)?);
        let (line, mut row) = super::summary(&pull, &item.repo.to_string());
        let branches = ["head", "base"].map(|end| text(&pull[end]["ref"]));
        let shown = if is_whole { files.len() } else { FILES_LISTED };
        let lines = String::from_iter(files.iter().take(shown).map(|file| file_line(file) + "\n"));
        (row["body"], row["head"], row["base"], row["files"]) = (
            pull["body"].clone(),
            json!(branches[0]),
            json!(branches[1]),
            files.iter().map(file_row).collect(),
        );
        listing.item(
            &format!(
                "{line}\n{} into {}\n\n{}\n\n{} files:\n{lines}",
                branches[0],
                branches[1],
                clip(&text(&pull["body"]), BODY, is_whole),
                files.len()
            ),
            row,
        );
        if files.len() > shown {
            listing.note(&format!("{} more with --all", files.len() - shown));
        }
        listing.note(&format!("For changes: alcove github diff {}#{number} --file PATH. Also: reviews, checks, and issue for comments", item.repo));
        Ok(listing)
    }

    pub(super) fn diff(
        &self,
        item: &Item,
        wanted: Option<&str>,
        is_whole: bool,
    ) -> Result<Listing> {
        let (mut files, mut listing, mut room, mut left_out) =
            (self.files(item)?, Listing::default(), DIFF, Vec::new());
        if files.is_empty() {
            let mut listing = Listing::default();
            listing.line("It changes no file.", json!({}));
            return Ok(listing);
        }
        files.retain(|file| wanted.is_none_or(|part| text(&file["filename"]).contains(part)));
        if files.is_empty() {
            return Err(Problem::new("No changed file has that path").hint(format!(
                "To list them: alcove github pr {}#{}",
                item.repo,
                item.number()?
            )));
        }
        for file in &files {
            let (patch, mut row) = (
                file["patch"].as_str().unwrap_or("[Binary, or too large for GitHub to give.]"),
                file_row(file),
            );
            row["patch"] = file["patch"].clone();
            match room.checked_sub(tokens::estimate(patch) + 20) {
                Some(rest) => room = rest,
                None if is_whole || files.len() == 1 => {}
                None => {
                    left_out.push(text(&file["filename"]));
                    continue;
                }
            }
            listing.item(&format!("## {}\n{}", file_line(file), clip(patch, DIFF, is_whole)), row);
        }
        if !left_out.is_empty() {
            listing.note(&format!(
                "More with --file PATH or --all. These {} did not fit: {}",
                left_out.len(),
                brief(&left_out.join(", "), 150)
            ));
        }
        Ok(listing)
    }

    pub(super) fn reviews(&self, item: &Item) -> Result<Listing> {
        let (number, mut listing) = (item.number()?, Listing::default());
        for kind in ["reviews", "comments"] {
            for one in self.everything(&item.repo.path(&["pulls", &number, kind]), None)? {
                let line = if one["line"].is_null() { &one["original_line"] } else { &one["line"] };
                let place = one["path"]
                    .as_str()
                    .map_or(text(&one["state"]).to_lowercase(), |path| format!("on {path}:{line}"));
                let date =
                    day(if kind == "reviews" { &one["submitted_at"] } else { &one["created_at"] });
                let row = json!({"author": author(&one), "date": date, "state": one["state"], "path": one["path"], "line": line, "body": one["body"]});
                listing.item(
                    &format!(
                        "{} {date} {place}: {}",
                        author(&one),
                        brief(&text(&one["body"]), COMMENT)
                    ),
                    row,
                );
            }
        }
        listing.end();
        Ok(listing)
    }

    /// Older services report statuses, and newer ones check runs.
    pub(super) fn checks(&self, item: &Item) -> Result<Listing> {
        let commit =
            text(&self.0.get(&item.repo.path(&["pulls", &item.number()?]), &[])?["head"]["sha"]);
        let runs = self
            .everything(&item.repo.path(&["commits", &commit, "check-runs"]), Some("check_runs"))?;
        let run = |run: &Value| {
            [
                if run["conclusion"].is_null() { &run["status"] } else { &run["conclusion"] },
                &run["name"],
                &run["output"]["title"],
            ]
            .map(text)
        };
        let statuses = self.0.exchange(self.0.request(
            "GET",
            self.0.url(&item.repo.path(&["commits", &commit, "status"]), &[("per_page", "100")]),
        ))?;
        let statuses: Value = if statuses.status == 404 {
            Value::Null
        } else {
            crate::connectors::api::successful(statuses)?.json()?
        };
        let older = items(&statuses["statuses"])
            .iter()
            .map(|status| [&status["state"], &status["context"], &status["description"]].map(text));
        let (mut all, mut listing) =
            (Vec::from_iter(runs.iter().map(run).chain(older)), Listing::default());
        all.sort_by_key(|[state, ..]| ["success", "skipped", "neutral"].contains(&&**state));
        for [state, name, detail] in all {
            listing.item(
                &format!("{state} {} {}", brief(&name, 30), brief(&detail, 30)),
                json!({"state": state, "name": name, "detail": detail}),
            );
        }
        listing.end();
        Ok(listing)
    }
}
