use std::process::ExitCode;

use alcove_protocol::Problem;

use crate::cli::TurnFlags;
use crate::{session, terminal};

#[derive(clap::Args)]
pub struct Run {
    /// What you want done. `-` reads it from standard input
    #[arg(required = true)]
    task: Vec<String>,
    /// Print one JSON event a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: TurnFlags,
}

impl Run {
    pub fn of_standard_input(flags: TurnFlags) -> Self {
        Self { task: vec!["-".to_owned()], json: false, flags }
    }

    pub fn run(self) -> ExitCode {
        session::attend(&self.flags, self.json, |app| {
            let task = if self.task == ["-"] {
                terminal::read_message(&app.cancel)?
            } else {
                self.task.join(" ")
            };
            if task.trim().is_empty() {
                return Err(Problem::new("The task is empty")
                    .hint("Say what you want done: alcove run \"Summarise notes.txt\""));
            }
            let conversation = session::begin(app, &self.flags, &app.flags.workspace()?)?;
            let id = conversation.id().to_owned();
            session::turn(app, &self.flags, conversation, Some(task), terminal::inbox(self.json))
                .inspect_err(|_| session::drop_if_empty(app, &id))
        })
    }
}
