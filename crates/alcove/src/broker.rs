//! `alcove` as a tool sees it. Each command is handed to the harness, which decides.

use std::ffi::OsString;
use std::process::ExitCode;

use alcove_protocol::{Broker, BrokerJob, BrokerReply, BrokerRequest, Result};
use alcove_sandbox::Policy;
use clap::Parser;

use crate::commands::doctor;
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
    /// Say what this sandbox allows
    Doctor,
}

/// The client: runs inside the sandbox.
pub fn forward(arguments: &[OsString]) -> Result<ExitCode> {
    let arguments =
        arguments.iter().map(|argument| argument.to_string_lossy().into_owned()).collect();
    let reply = alcove_sandbox::ask_broker(&BrokerRequest { arguments })?;
    terminal::print(&reply.stdout);
    terminal::print_aside(&reply.stderr);
    Ok(reply.status.into())
}

/// The server: runs in the harness.
pub struct Desk {
    allowances: String,
}

impl Desk {
    pub fn new(policy: &Policy) -> Self {
        Self { allowances: doctor::allowances(policy) }
    }
}

impl Broker for Desk {
    fn serve(&self, request: &BrokerRequest, _: &dyn BrokerJob) -> BrokerReply {
        match Inside::try_parse_from(&request.arguments) {
            Ok(Inside::Doctor) => BrokerReply::success(&self.allowances),
            Err(error) if error.kind() == clap::error::ErrorKind::InvalidSubcommand => {
                BrokerReply::refusal(
                    "That command is refused inside the sandbox: only the user can run it. `alcove --help` lists what you can run.",
                )
            }
            Err(error) if error.use_stderr() => BrokerReply::refusal(error.to_string().trim_end()),
            Err(help) => BrokerReply::success(help.to_string()),
        }
    }
}
