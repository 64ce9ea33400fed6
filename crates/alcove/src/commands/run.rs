use std::process::ExitCode;

use alcove_protocol::Problem;

use crate::cli::TurnFlags;
use crate::{session, terminal};

#[derive(clap::Args)]
pub struct Run {
    /// What you want done. `-` reads it from standard input
    #[arg(required = true)]
    task: Vec<String>,
    #[command(flatten)]
    flags: TurnFlags,
}

impl Run {
    pub fn run(self) -> ExitCode {
        session::attend(&self.flags, |app| {
            let task = if self.task == ["-"] {
                terminal::read_message(&app.cancel)?
            } else {
                self.task.join(" ")
            };
            if task.trim().is_empty() {
                return Err(Problem::new("The task is empty")
                    .hint("Say what you want done: alcove run \"Summarise notes.txt\""));
            }
            let grants = app.grants(&app.flags.workspace()?, &self.flags.grants)?;
            let conversation = app.conversations().create(grants.workspace())?;
            let id = conversation.id().to_owned();
            let agent = session::agent(app, &self.flags, grants, conversation, &app.settings.model);
            // One that never began is not worth keeping.
            Ok(agent.inspect_err(|_| drop(session::forget(app, &id)))?.run_turn(Some(task)))
        })
    }
}
