//! `alcove` as a tool sees it. A document is read where the tool is. Each other command is handed
//! to the harness, which decides.

mod eyes;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;

use alcove_protocol::{Broker, BrokerJob, BrokerReply, BrokerRequest, Event, Problem, Result};
use alcove_sandbox::{Grants, Policy};
use alcove_store::ModelChoice;
use clap::Parser;

use crate::app::App;
use crate::commands::doctor;
use crate::reading::Reading;
use crate::terminal;

/// The commands that a tool may use. Any other is the person's alone.
#[derive(Parser)]
#[command(
    name = "alcove",
    version,
    no_binary_name = true,
    about = "Alcove, from inside its sandbox"
)]
enum Inside {
    /// Print a document as Markdown
    Read(Reading),
    /// Say what this sandbox allows
    Doctor,
}

/// The client: runs inside the sandbox.
pub fn forward(arguments: &[OsString]) -> Result<ExitCode> {
    if let Ok(Inside::Read(reading)) = Inside::try_parse_from(arguments) {
        return Ok(reading.run(Reading::TOKENS_IN_A_SHELL));
    }
    let arguments =
        arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect();
    let reply = alcove_sandbox::ask_broker(&BrokerRequest::Arguments(arguments))?;
    terminal::print(&reply.stdout);
    terminal::print_aside(&reply.stderr);
    Ok(reply.status.into())
}

/// The server: runs in the harness.
pub struct Desk {
    app: App,
    model: ModelChoice,
    /// These three are set where tools run, and not where the person has a file read.
    grants: Option<Grants>,
    conversation: Option<String>,
    allowances: String,
    /// A refusal stands, so that the person is asked once.
    tesseract: OnceLock<Result<PathBuf>>,
    eyes: eyes::Eyes,
}

impl Desk {
    pub fn for_reading(app: &App, model: ModelChoice) -> Self {
        Self {
            app: app.clone(),
            model,
            grants: None,
            conversation: None,
            allowances: String::new(),
            tesseract: OnceLock::new(),
            eyes: eyes::Eyes::default(),
        }
    }

    pub fn for_tools(app: &App, model: ModelChoice, policy: &Policy, conversation: &str) -> Self {
        Self {
            grants: Some(policy.grants.clone()),
            conversation: Some(conversation.to_owned()),
            allowances: doctor::allowances(policy),
            ..Self::for_reading(app, model)
        }
    }

    fn tesseract(&self) -> Result<PathBuf> {
        let install = || {
            let runtime = self.app.runtime_beside(&[]);
            let program = if self.app.can_consent() {
                runtime.tesseract().map(Some)
            } else {
                Ok(runtime.installed_tesseract())
            };
            let program = program.inspect_err(|problem| {
                (self.app.events)(Event::notice(format!("{}.", problem.cause)))
            });
            program.ok().flatten().ok_or_else(|| {
                Problem::new("it is a scan or a picture, and OCR is not installed")
                    .hint("The user can install it with `alcove setup --ocr`.")
            })
        };
        self.tesseract.get_or_init(install).clone()
    }

    fn command(&self, arguments: &[String]) -> BrokerReply {
        match Inside::try_parse_from(arguments) {
            Ok(Inside::Doctor) => BrokerReply::success(&self.allowances),
            Err(error) if error.kind() != clap::error::ErrorKind::InvalidSubcommand => {
                match error.use_stderr() {
                    true => BrokerReply::refusal(error.to_string().trim_end()),
                    false => BrokerReply::success(error.to_string()),
                }
            }
            // The harness opens no file for a tool.
            Ok(Inside::Read(_)) | Err(_) => BrokerReply::refusal(
                "That command is refused inside the sandbox: only the user can run it. `alcove --help` lists what you can run.",
            ),
        }
    }
}

impl Broker for Desk {
    fn serve(&self, request: &BrokerRequest, job: &dyn BrokerJob) -> BrokerReply {
        // A person, a download or a model can each take longer than a command is given.
        job.set_awaiting_approval(!matches!(request, BrokerRequest::Arguments(_)));
        match request {
            BrokerRequest::Arguments(arguments) => self.command(arguments),
            BrokerRequest::Ocr => BrokerReply::of(&self.tesseract()),
            BrokerRequest::Sight => BrokerReply::of(&self.sight()),
            BrokerRequest::Transcribe { label, image, layer } => {
                BrokerReply::of(&self.transcribe(label, image, layer, job))
            }
        }
    }
}
