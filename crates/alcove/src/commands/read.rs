use std::io::{self, Cursor, IsTerminal, Write};
use std::process::ExitCode;

use alcove_protocol::{Context, Problem, Result};
use alcove_sandbox::{Booth, Call, Exit, Stream};
use alcove_store::ModelChoice;
use bytesize::GIB;

use crate::app::{App, READERS_MEMORY};
use crate::broker::Desk;
use crate::cli::{CommonFlags, ModelFlags};
use crate::reading::{HELPER, LOCKED, Reading};
use crate::terminal;

const PASSWORD_TRIES: usize = 3;

#[derive(clap::Args)]
pub struct Read {
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    flags: CommonFlags,
    #[command(flatten)]
    model: ModelFlags,
}

impl Read {
    /// This process opens no byte of the file. It starts the reader confined, and serves its errands.
    pub fn run(mut self) -> Result<ExitCode> {
        let app = App::new(&self.flags)?;
        let folder = self.flags.workspace()?;
        let file = folder
            .join(&self.reading.file)
            .canonicalize()
            .with_context(|| format!("Cannot open {}", self.reading.file.display()));
        let booth =
            app.booth(&folder, vec![file.map_err(|problem| problem.hint("Check the path."))?])?;
        // The model is used only if the person asks for its vision.
        let desk = Desk::for_reading(
            &app,
            ModelChoice { vision: true, ..self.model.over(&app.settings.model)? },
        );
        let mut tries = if io::stdin().is_terminal() { PASSWORD_TRIES } else { 0 };
        loop {
            let (exit, said) = self.read_in(&booth, &desk, &app)?;
            match exit {
                Exit::Code(code) if code == i32::from(LOCKED) && tries > 0 => {
                    let again = if self.reading.password.is_some() {
                        "That password is wrong. "
                    } else {
                        ""
                    };
                    self.reading.password = Some(terminal::ask_secret(
                        &format!("{again}Password for {}: ", self.reading.file.display()),
                        &app.cancel,
                    )?);
                    tries -= 1;
                }
                Exit::Code(code) => {
                    terminal::print_aside(&terminal::harmless(&said));
                    return Ok(ExitCode::from(code as u8));
                }
                Exit::Cancelled => return Ok(ExitCode::from(130)),
                other => return Err(self.crash(&other, &said)),
            }
        }
    }

    /// Also gives what the reader wrote to standard error.
    fn read_in(&self, booth: &Booth, desk: &Desk, app: &App) -> Result<(Exit, String)> {
        let job = serde_json::to_vec(&self.reading).context("Cannot encode the request")?;
        let (mut said, mut line) = (Vec::new(), Vec::new());
        let (mut stdout, mut is_unwanted) = (io::stdout(), false);
        let is_terminal = stdout.is_terminal();
        let mut on_output = |stream, bytes: &[u8]| {
            let written = match stream {
                Stream::Stderr => said.write_all(bytes),
                // By whole lines, so that no character is cut in two.
                Stream::Stdout if is_terminal => {
                    line.extend_from_slice(bytes);
                    let whole = line.drain(
                        ..line.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1),
                    );
                    stdout.write_all(
                        terminal::harmless(&String::from_utf8_lossy(whole.as_slice())).as_bytes(),
                    )
                }
                Stream::Stdout => stdout.write_all(bytes),
            };
            if let Err(error) = written.and_then(|()| stdout.flush()) {
                is_unwanted = true;
                terminal::note_loss(&error);
                app.cancel.request();
            }
        };
        let exit = booth.run(Call {
            command: vec![app.program().into(), HELPER.into(), self.reading.file.clone().into()],
            input: Some(Box::new(Cursor::new(job))),
            merge_streams: false,
            on_output: &mut on_output,
            time: None,
            witnesses: &[],
            broker: desk,
            cancel: &app.cancel,
        })?;
        let said = String::from_utf8_lossy(&said).into_owned();
        Ok(if is_unwanted { (Exit::Code(0), String::new()) } else { (exit, said) })
    }

    fn crash(&self, exit: &Exit, said: &str) -> Problem {
        let why = match exit {
            Exit::OutOfMemory(_) => None,
            _ if said.contains("memory allocation") => None,
            _ => Some(terminal::one_line(
                said.lines()
                    .rfind(|line| !line.is_empty() && !line.starts_with("note:"))
                    .unwrap_or("no reason given"),
                160,
            )),
        };
        let cause = why
            .map_or(format!("it needs over {} GiB of memory", READERS_MEMORY / GIB), |why| {
                format!("it made the reader fail ({why})")
            });
        Problem::new(format!("Cannot read {}: {cause}", self.reading.file.display())).hint("It may be damaged. Save it again from the program that made it, or read a part with --pages.")
    }
}
