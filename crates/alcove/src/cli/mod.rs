//! The list of commands.

mod flags;

use std::ffi::OsString;
use std::process::ExitCode;

use alcove_protocol::Result;
use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use crate::commands::{
    connect, connectors, disable, doctor, enable, export, find, forget, history, inside, ledger,
    mcp, models, pii, read, resume, run, sandbox, setup, skills, trust, undo, uninstall, web,
};
pub use flags::{CommonFlags, GrantFlags, ModelFlags, TurnFlags};

/// A local-first agent for private knowledge work.
#[derive(Parser)]
#[command(
    name = "alcove",
    version,
    after_help = "Start in a folder with `alcove` for a chat, or with `alcove ui` for the same in a browser."
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Chat in the terminal (the default)
    Chat(crate::chat::Chat),
    /// Work in a browser
    Ui(crate::ui::Ui),
    /// Serve an editor, over the Agent Client Protocol
    Acp(crate::acp::Acp),
    /// Do one task in a folder, unattended
    Run(run::Run),
    /// Go on with a conversation
    Resume(resume::Resume),
    /// Print a document as Markdown
    Read(read::Read),
    /// Search the folder for passages
    Find(find::Find),
    /// Ask the same question of many files or rows, and get a table
    Map(inside::Map),
    /// Reopen deliverables, and report their faults
    Check(inside::Check),
    #[command(flatten)]
    Kit(crate::broker::Kit),
    /// Search and read the web
    Web(web::Web),
    #[command(flatten)]
    Connector(connectors::Connector),
    /// Add MCP servers, and call their tools
    Mcp(mcp::Mcp),
    /// Flag personal data in a text
    Pii(pii::Pii),
    /// List past conversations
    History(history::History),
    /// Take back the last turn's changes to files
    Undo(undo::Undo),
    /// Print a conversation as Markdown, or as an ATIF trajectory
    Export(export::Export),
    /// Remove a conversation and every copy made for it
    Forget(forget::Forget),
    /// Install all that work needs, so that it needs no network; or save a default model
    Setup(setup::Setup),
    /// List, stop or remove models
    Models(models::Models),
    /// List or show skills, or trust a folder's own
    Skills(skills::Skills),
    /// Check the sandbox, the hardware and the model
    Doctor(doctor::Doctor),
    /// Run a command exactly as a tool would run
    Sandbox(sandbox::Sandbox),
    /// Turn on a feature that sends data off this machine
    Enable(enable::Enable),
    /// Turn one off, and remove its key
    Disable(disable::Disable),
    /// Connect a mail, calendar or GitHub account, or list those that are
    Connect(connect::Connect),
    /// Disconnect one, and remove its key
    Disconnect(connect::Disconnect),
    /// Let a host run the model, or have its pages fetched though it is private
    Trust(trust::Trust),
    /// Show everything that left this machine
    Ledger(ledger::Ledger),
    /// List what Alcove has put on this machine, and remove it
    Uninstall(uninstall::Uninstall),
    /// Print a shell's completions
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    /// With no command, the flags are the chat's.
    pub fn of(arguments: Vec<OsString>) -> Self {
        let is_flag = |first: &OsString| {
            first.as_encoded_bytes().starts_with(b"-")
                && !["-h", "--help", "-V", "--version"].iter().any(|own| first == own)
        };
        let chat = arguments.first().is_none_or(is_flag).then(|| "chat".into());
        let is_command = |word: &OsString| Self::command().find_subcommand(word).is_some();
        let misplaced =
            chat.as_ref().and_then(|_| arguments.iter().find(|word| is_command(word)).cloned());
        Self::try_parse_from(["alcove".into()].into_iter().chain(chat).chain(arguments))
            .unwrap_or_else(|error| {
                match misplaced.filter(|_| error.kind() == ErrorKind::UnknownArgument) {
                    Some(command) => {
                        let advice = format!(
                            "flags go after the command: alcove {} FLAGS",
                            command.display()
                        );
                        Self::command().error(ErrorKind::UnknownArgument, advice).exit()
                    }
                    None => error.exit(),
                }
            })
    }
}

impl Command {
    pub fn run(self) -> Result<ExitCode> {
        let succeeded = |result: Result<()>| result.map(|()| ExitCode::SUCCESS);
        match self {
            Self::Chat(command) => command.run(),
            Self::Ui(command) => succeeded(command.run()),
            Self::Acp(command) => succeeded(command.run()),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "alcove", &mut script);
                crate::terminal::print(&String::from_utf8_lossy(&script));
                Ok(ExitCode::SUCCESS)
            }
            Self::Run(command) => Ok(command.run()),
            Self::Resume(command) => Ok(command.run()),
            Self::Read(command) => command.run(),
            Self::Find(command) => succeeded(command.run()),
            Self::Map(command) => command.run(),
            Self::Check(command) => command.run(),
            Self::Kit(_) => inside::kit(),
            Self::Web(command) => command.run(),
            Self::Connector(command) => command.run(),
            Self::Mcp(command) => command.run(),
            Self::Connect(command) => succeeded(command.run()),
            Self::Disconnect(command) => succeeded(command.run()),
            Self::Pii(command) => succeeded(command.run()),
            Self::History(command) => succeeded(command.run()),
            Self::Undo(command) => succeeded(command.run()),
            Self::Export(command) => succeeded(command.run()),
            Self::Skills(command) => succeeded(command.run()),
            Self::Forget(command) => succeeded(command.run()),
            Self::Setup(command) => succeeded(command.run()),
            Self::Models(command) => succeeded(command.run()),
            Self::Doctor(command) => command.run(),
            Self::Sandbox(command) => command.run(),
            Self::Enable(command) => succeeded(command.run()),
            Self::Disable(command) => succeeded(command.run()),
            Self::Trust(command) => succeeded(command.run()),
            Self::Uninstall(command) => succeeded(command.run()),
            Self::Ledger(command) => succeeded(command.run()),
        }
    }
}
