use alcove_protocol::{Problem, Result};
use alcove_store::UndoReport;

use crate::app::App;
use crate::cli::CommonFlags;
use crate::session;
use crate::terminal::{self, say};

#[derive(clap::Args)]
pub struct Undo {
    /// The conversation whose last change to take back [default: the last change in this folder]
    id: Option<String>,
    #[command(flatten)]
    flags: CommonFlags,
}

fn nothing(place: String) -> Problem {
    Problem::new(format!("There is nothing to undo in {place}")).hint("For a run that started in another folder, give its id from `alcove history`: alcove undo ID")
}

impl Undo {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        let id = match &self.id {
            Some(prefix) => app.conversations().resolve(prefix)?,
            None => {
                let workspace = self.flags.workspace()?;
                app.undo()
                    .last_conversation_in(&workspace)?
                    .ok_or_else(|| nothing(workspace.display().to_string()))?
            }
        };
        take_back(&app, &id)
    }
}

pub fn take_back(app: &App, id: &str) -> Result<()> {
    let report =
        session::undo(app, id, None)?.ok_or_else(|| nothing(format!("conversation {id}")))?;
    show(id, &report);
    if report.failed.is_empty() {
        return Ok(());
    }
    let failures: String =
        report.failed.iter().take(20).map(|(path, why)| format!("\n  {path}: {why}")).collect();
    Err(Problem::new(format!("{} file(s) could not be put back:{failures}", report.failed.len()))
        .hint("Remove the cause, and run `alcove undo` again."))
}

fn show(id: &str, report: &UndoReport) {
    if report.reverted.is_empty() {
        say(&format!("No change by conversation {id} was left to take back."));
    } else {
        terminal::print(&format!(
            "Took back these changes by conversation {id}:\n{}",
            terminal::change_lines(&report.reverted)
        ));
    }
    if !report.left_alone.is_empty() {
        let rows =
            report.left_alone.iter().map(|(path, why)| vec![format!("  {path}"), why.clone()]);
        terminal::print(&format!("Left alone:\n{}", terminal::table(rows)));
    }
    report
        .replaced
        .iter()
        .for_each(|folder| say(&format!("What undo replaced is kept in {}", folder.display())));
    report.earlier.iter().for_each(|folder| {
        say(&format!(
            "For files that you changed too, the version from before the turn is in {}",
            folder.display()
        ))
    });
}
