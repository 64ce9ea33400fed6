use alcove_protocol::{Outcome, Result};
use alcove_store::Summary;
use serde_json::json;

use crate::app::App;
use crate::cli::CommonFlags;
use crate::terminal::{self, one_line};

#[derive(clap::Args)]
pub struct History {
    /// Print one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: CommonFlags,
}

impl History {
    pub fn run(self) -> Result<()> {
        let mut summaries = App::new(&self.flags)?.conversations().list()?;
        if self.flags.folder.is_some() {
            let workspace = self.flags.workspace()?;
            summaries.retain(|summary| summary.workspace == workspace);
        }
        if self.json {
            for summary in &summaries {
                let Summary { id, workspace, updated, task, .. } = summary;
                let line = json!({"id": id, "updated": updated, "status": status(summary), "workspace": workspace.to_string_lossy(), "task": task});
                terminal::print(&format!("{line}\n"));
            }
        } else if summaries.is_empty() {
            terminal::say("No conversations yet.");
        } else {
            terminal::print(&terminal::table(summaries.iter().map(row)));
        }
        Ok(())
    }
}

fn row(summary: &Summary) -> Vec<String> {
    let in_home = dirs::home_dir().and_then(|home| {
        Some(format!("~/{}", summary.workspace.strip_prefix(home).ok()?.display()))
    });
    let folder = in_home.unwrap_or_else(|| summary.workspace.display().to_string());
    vec![
        summary.id.clone(),
        super::local_time(summary.updated, "%Y-%m-%d %H:%M"),
        status(summary).into(),
        folder,
        one_line(&summary.task, 60),
    ]
}

pub fn status(summary: &Summary) -> &'static str {
    match summary.outcome {
        _ if summary.running => "running",
        _ if summary.undone => "undone",
        Some(Outcome::Finished { .. }) => "finished",
        Some(Outcome::Failed { .. }) => "failed",
        Some(Outcome::Stopped { .. }) => "stopped",
        Some(Outcome::Interrupted) => "interrupted",
        None => "unfinished",
    }
}
