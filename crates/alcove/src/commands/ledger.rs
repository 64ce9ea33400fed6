use alcove_gate::{Approval, Record};
use alcove_protocol::Result;
use alcove_runtime::size;
use serde_json::json;

use crate::app::App;
use crate::cli::CommonFlags;
use crate::terminal;

#[derive(clap::Args)]
pub struct Ledger {
    /// Print each request as one JSON object, with what was sent
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: CommonFlags,
}

impl Ledger {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        if self.json {
            return app.ledger().replay(|record, content| {
                let mut line = json!(record);
                line["content"] = json!(content);
                terminal::print(&format!("{line}\n"));
                app.cancel.check()
            });
        }
        let records = app.ledger().records()?;
        if records.is_empty() {
            terminal::say("Nothing has left this machine.");
        }
        let alike = |left: &Record, right: &Record| {
            (&left.destination, &left.purpose, &left.conversation)
                == (&right.destination, &right.purpose, &right.conversation)
        };
        terminal::print(&terminal::table(records.chunk_by(alike).map(row)));
        Ok(())
    }
}

/// One line for a run of like requests.
fn row(records: &[Record]) -> Vec<String> {
    let first = &records[0];
    let approval = match first.approval {
        Approval::Command => "needed by a command",
        Approval::Flag => "agreed by a flag",
        Approval::Prompt => "agreed at the prompt",
        Approval::TrustedHost => "trusted host",
    };
    let sent: usize = records.iter().map(|record| record.bytes).sum();
    let mut what = first.purpose.clone();
    what.extend((records.len() > 1).then(|| format!(", {} requests", records.len())));
    what.extend((sent > 0).then(|| format!(", {} sent", size(sent as u64))));
    what.extend(first.conversation.iter().map(|id| format!(" ({id})")));
    vec![
        super::local_time(first.time, "%Y-%m-%d %H:%M:%S"),
        first.destination.clone(),
        approval.into(),
        what,
    ]
}
