use alcove_gate::{Record, Sent};
use alcove_protocol::Result;
use alcove_runtime::size;
use alcove_services::advisor::in_dollars;
use serde_json::json;

use crate::app::App;
use crate::cli::CommonFlags;
use crate::terminal::{self, one_line, say};

#[derive(clap::Args)]
pub struct Ledger {
    /// Print each request as one JSON object, with what was sent
    #[arg(long)]
    json: bool,
    /// Print what was sent under each request
    #[arg(long, conflicts_with = "json")]
    full: bool,
    #[command(flatten)]
    flags: CommonFlags,
}

/// A run of like requests.
struct Row {
    first: Record,
    gist: String,
    requests: usize,
    bytes: usize,
    cost: Option<f64>,
}

impl Ledger {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        let mut rows = Vec::<Row>::new();
        let damaged = app.ledger().replay(|record, sent| {
            let row = Row::of(record, sent);
            if self.json {
                let mut line = json!(record);
                line["url"] = json!(sent.map(|sent| sent.url).filter(|url| !url.is_empty()));
                line["content"] =
                    json!(sent.map(|sent| if sent.body.is_empty() { sent.url } else { sent.body }));
                terminal::print(&format!("{line}\n"));
            } else if self.full {
                terminal::print(&terminal::table([row.cells()]));
                let lines = sent.iter().flat_map(|sent| sent.url.lines().chain(sent.body.lines()));
                lines.for_each(|line| say(&format!("│ {line}")));
            }
            match rows.last_mut().filter(|last| last.is_like(&row)) {
                Some(last) => {
                    (last.requests, last.bytes) = (last.requests + 1, last.bytes + row.bytes)
                }
                None => rows.push(row),
            }
            app.cancel.check()
        })?;
        if damaged > 0 {
            terminal::print_aside(&format!(
                "{damaged} damaged line(s) were passed over, so more may have been sent. They can be read as text in {}\n",
                app.home.join("ledger").display()
            ));
        }
        if self.json {
            return Ok(());
        }
        if rows.is_empty() && damaged == 0 {
            say("Nothing has left this machine.");
        } else if !self.full {
            terminal::print(&terminal::table(rows.iter().map(Row::cells)));
        }
        if let Some(total) = rows.iter().filter_map(|row| row.cost).reduce(|sum, cost| sum + cost) {
            say(&format!("In all, it cost {}.", in_dollars(total)));
        }
        Ok(())
    }
}

impl Row {
    fn of(record: &Record, sent: Option<Sent<'_>>) -> Self {
        let gist = sent.map(|sent| one_line(sent.gist, 60)).unwrap_or_default();
        Self { first: record.clone(), gist, requests: 1, bytes: record.bytes, cost: record.cost }
    }

    fn is_like(&self, next: &Self) -> bool {
        let key = |Self { first, gist, .. }: &Self| {
            (
                first.destination.clone(),
                first.purpose.clone(),
                first.conversation.clone(),
                gist.clone(),
            )
        };
        key(self) == key(next)
            && self.first.approval == next.first.approval
            && self.cost.or(next.cost).is_none()
    }

    fn cells(&self) -> Vec<String> {
        let mut what = self.first.purpose.clone();
        what.extend((!self.gist.is_empty()).then(|| format!(": {}", self.gist)));
        what.extend((self.requests > 1).then(|| format!(", {} requests", self.requests)));
        what.extend((self.bytes > 0).then(|| format!(", {} sent", size(self.bytes as u64))));
        what.extend(self.cost.map(|cost| format!(", {}", in_dollars(cost))));
        what.extend(self.first.conversation.iter().map(|id| format!(" ({id})")));
        let time = super::local_time(self.first.time, "%Y-%m-%d %H:%M:%S");
        vec![time, self.first.destination.clone(), self.first.approval.in_words().into(), what]
    }
}
