//! The sandbox and undo, joined: no command runs that could not be taken back.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use alcove_protocol::{Broker, Cancel, Context, Event, EventSink, Problem, Result};
use alcove_sandbox::{Call, Exit, Input, Policy, Sandbox, Stream};
use alcove_store::{Begun, Step, Tracker};

pub struct Workbench {
    pub sandbox: Sandbox,
    pub tracker: Tracker,
    pub broker: Arc<dyn Broker>,
    /// Takes the writes that were meant for a folder too large to protect.
    pub output_folder: PathBuf,
    pub events: EventSink,
    pub cancel: Cancel,
}

pub struct Command<'a> {
    pub arguments: Vec<OsString>,
    pub input: Input,
    pub merge_streams: bool,
    pub on_output: &'a mut dyn FnMut(Stream, &[u8]),
    pub time: Option<Duration>,
}

pub struct Ran {
    pub exit: Exit,
    /// Whether it changed any of the person's files.
    pub changed: bool,
    /// Whether protected files had to be put back.
    pub was_refused: bool,
    /// What the model must know of what Alcove did around the command.
    pub notes: Vec<String>,
}

impl Workbench {
    pub fn policy(&self) -> &Policy {
        self.sandbox.policy()
    }

    /// Runs any command, and records what it changes.
    pub fn run(&mut self, command: Command<'_>) -> Result<Ran> {
        let mut notes = Vec::new();
        let step = self.begin(&mut notes)?;
        let exit = self.launch(command, step.witnesses());
        let ended = self.tracker.end(step)?;
        let was_refused = !ended.refusals.is_empty();
        for refusal in ended.refusals {
            notes.push(format!(
                "Your changes to {} were undone: other programs run or obey such files, so only the user may change them. Tell the user what you wanted there.",
                refusal.listed()
            ));
        }
        Ok(Ran { exit: exit?, changed: ended.changed, was_refused, notes })
    }

    /// Runs a program of Alcove's own that changes nothing, and so needs no snapshot.
    pub(crate) fn look(&self, command: Command<'_>) -> Result<Ran> {
        Ok(Ran {
            exit: self.launch(command, &[])?,
            changed: false,
            was_refused: false,
            notes: Vec::new(),
        })
    }

    /// A new file that tools can read, and the name by which they know it.
    pub(crate) fn new_result(&self) -> (PathBuf, String) {
        // Letters alone, since each digit would cost a token.
        let name = std::iter::repeat_with(|| {
            String::from_iter(std::iter::repeat_with(fastrand::lowercase).take(5))
        });
        let mut paths =
            name.map(|name| (self.policy().results.join(&name), format!("$RESULTS/{name}")));
        paths.find(|(path, _)| !path.exists()).unwrap_or_default()
    }

    /// Keeps text that leaves the context where the model can still find it.
    pub(crate) fn save_result(&self, text: &str) -> Option<String> {
        let (path, name) = self.new_result();
        fs::write(path, text).ok().map(|()| name)
    }

    fn launch(&self, command: Command<'_>, witnesses: &[PathBuf]) -> Result<Exit> {
        let Command { arguments, input, merge_streams, on_output, time } = command;
        let (broker, cancel) = (&*self.broker, &self.cancel);
        self.sandbox.run(Call {
            command: arguments,
            input,
            merge_streams,
            on_output,
            time,
            witnesses,
            broker,
            cancel,
        })
    }

    fn begin(&mut self, notes: &mut Vec<String>) -> Result<Step> {
        loop {
            match self.tracker.begin(self.sandbox.policy().grants.writable())? {
                Begun::Ready(step) => return Ok(step),
                Begun::TooLarge { folder, reason } => {
                    notes.push(self.make_read_only(&folder, &reason)?)
                }
            }
        }
    }

    fn make_read_only(&mut self, folder: &Path, reason: &str) -> Result<String> {
        let (shown, output) = (folder.display(), self.output_folder.display());
        let hint = "Work in a smaller folder, or make room: on the disk, or in the limits under [undo] in the settings.";
        if folder == self.output_folder {
            return Err(Problem::new(format!("Changes to {shown} could not be undone: {reason}"))
                .hint(hint));
        }
        fs::create_dir_all(&self.output_folder)
            .with_context(|| format!("Cannot create {output}"))?;
        self.sandbox.redirect_writes(folder, &self.output_folder);
        // There the folder stays writable, as everything is.
        if self.policy().grants.is_whole_container() {
            let note = format!("Changes to {shown} cannot be undone: {reason}.");
            (self.events)(Event::notice(&note));
            return Ok(note);
        }
        (self.events)(Event::notice(format!(
            "{shown} is too large for undo to protect: {reason}. It is read-only, and new files go to {output}. {hint}"
        )));
        Ok(format!(
            "{shown} is read-only, as it is too large for undo. Put your files in {output}, and tell the user."
        ))
    }
}

impl Drop for Workbench {
    fn drop(&mut self) {
        // Goes only if it is empty.
        let _ = fs::remove_dir(&self.output_folder);
    }
}
