use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc;
use std::time::Duration;

use alcove_agent::Command;
use alcove_protocol::{Event, Message, Outcome, Problem, Result, Said};
use alcove_sandbox::{Exit, Grants, Input, Stream};
use alcove_store::{Conversation, Entry};

use crate::app::App;
use crate::cli::{CommonFlags, GrantFlags, ModelFlags};
use crate::{session, terminal};

#[derive(clap::Args)]
pub struct Sandbox {
    /// The program and its arguments. For a shell line: bash -c '...'
    #[arg(required = true, trailing_var_arg = true)]
    pub command: Vec<OsString>,
    #[command(flatten)]
    pub flags: CommonFlags,
    #[command(flatten)]
    pub grants: GrantFlags,
    #[command(flatten)]
    pub model: ModelFlags,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// It alone is given standard input, and has the toolbox installed for it.
    PersonsOwn,
    Alcoves,
    /// One of Alcove's that leaves pictures in the scratch folder, for the person to open.
    Drawing,
}

impl Sandbox {
    pub fn run(self) -> Result<ExitCode> {
        let words =
            Vec::from_iter(self.command.iter().map(|word| word.to_string_lossy())).join(" ");
        self.run_as(&format!("alcove sandbox -- {words}"), Kind::PersonsOwn)
    }

    /// Its changes can be undone like any others, so it runs as a conversation called `typed`.
    pub fn run_as(&self, typed: &str, kind: Kind) -> Result<ExitCode> {
        let is_persons_own = kind == Kind::PersonsOwn;
        let app = App::new(&self.flags)?;
        let grants = app.grants(&self.flags.workspace()?, &self.grants)?;
        if is_persons_own && self.flags.yes && !self.flags.offline {
            app.runtime_beside(&[]).install_program(&app.toolbox())?;
        }
        let mut conversation = app.conversations().create(grants.workspace())?;
        let id = conversation.id().to_owned();
        let mut worth_keeping = false;
        conversation.append(Entry::Message(Message::User(Said::by_person(typed))))?;
        let input =
            (is_persons_own && !io::stdin().is_terminal()).then(|| Box::new(io::stdin()) as _);
        let exit = self.execute(&app, grants, input, &mut conversation, &mut worth_keeping);
        if kind == Kind::Drawing && exit.is_ok() {
            worth_keeping = true;
            let scratch = conversation.folder().join("scratch");
            (app.events)(Event::notice(format!(
                "$SCRATCH is {}, until `alcove forget {id}`.",
                scratch.display()
            )));
        }
        drop(conversation);
        if !worth_keeping && app.undo().release(&id)? {
            app.conversations().remove(&id, || Ok(()))?;
        }
        let exit = exit?;
        exit.explanation().filter(|_| exit != Exit::Cancelled).into_iter().for_each(|why| {
            terminal::show_problem(&Problem::new(format!("The command was {why}")))
        });
        Ok(ExitCode::from(match exit {
            Exit::Code(code) => code as u8,
            Exit::Signal(signal) => 128 + signal as u8,
            Exit::Cancelled => 130,
            Exit::OutOfTime(_) => 124,
            Exit::OutOfMemory(_) | Exit::TooManyProcesses(_) | Exit::TooMuchOutput(_) => 137,
        }))
    }

    fn execute(
        &self,
        app: &App,
        grants: Grants,
        input: Input,
        conversation: &mut Conversation,
        worth_keeping: &mut bool,
    ) -> Result<Exit> {
        let (skills, model) =
            (app.skills(conversation.workspace()), self.model.over(&app.settings.model)?);
        let (mut workbench, _) = session::workbench(
            app,
            grants,
            conversation,
            &skills,
            model,
            Some(app.commands_results()),
        )?;
        *worth_keeping = true;
        // Through a thread: a reader that is slow must hold up neither the limits nor the folder's lock.
        let (sender, receiver) = mpsc::channel::<(Stream, Vec<u8>)>();
        let cancel = app.cancel.clone();
        let writer = std::thread::spawn(move || {
            let written = receiver.iter().try_for_each(|(stream, bytes)| match stream {
                Stream::Stdout => pass_on(io::stdout(), &bytes),
                Stream::Stderr => pass_on(io::stderr(), &bytes),
            });
            // The reader has gone, as with `| head`.
            written.inspect_err(terminal::note_loss).unwrap_or_else(|_| cancel.request());
        });
        let mut relay = move |stream, bytes: &[u8]| drop(sender.send((stream, bytes.to_vec())));
        let ran = workbench.run(Command {
            arguments: self.command.clone(),
            input,
            merge_streams: false,
            on_output: &mut relay,
            time: None,
        })?;
        drop(relay);
        while !writer.is_finished() && app.cancel.sleep(Duration::from_millis(1)).is_ok() {}
        let changes = workbench.tracker.changes()?;
        if !changes.is_empty() {
            terminal::show_changes(&changes);
        }
        *worth_keeping = !changes.is_empty() || ran.was_refused;
        let outcome = if ran.exit == Exit::Cancelled {
            Outcome::Interrupted
        } else {
            Outcome::Finished { answer: String::new() }
        };
        conversation.append(Entry::TurnEnded { outcome, changes })?;
        Ok(ran.exit)
    }
}

/// A pipe or a file gets the very bytes.
fn pass_on(mut output: impl Write + IsTerminal, bytes: &[u8]) -> io::Result<()> {
    if output.is_terminal() {
        output.write_all(terminal::harmless(&String::from_utf8_lossy(bytes)).as_bytes())?;
    } else {
        output.write_all(bytes)?;
    }
    output.flush()
}
