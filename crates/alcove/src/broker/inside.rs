//! `alcove` as a tool sees it. What opens a file is done here, where the tool is. The rest is handed
//! to the harness, which decides.

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alcove_protocol::{BrokerRequest, Problem, Result};
use alcove_services::{connectors, web};
use clap::Parser;

use crate::checking::Checking;
use crate::finding::Finding;
use crate::mapping::Mapping;
use crate::outside::files;
use crate::reading::Reading;

/// The `bash` tool would cut more than this.
pub(super) const TOKENS_IN_A_SHELL: usize = 1400;

/// The commands that a tool may use. Any other is the person's alone.
#[derive(Parser)]
#[command(
    name = "alcove",
    version,
    no_binary_name = true,
    about = "Alcove, from inside its sandbox"
)]
pub(super) enum Inside {
    /// Print a document as Markdown
    Read {
        #[command(flatten)]
        reading: Reading,
        #[arg(value_name = "FILE")]
        more: Vec<PathBuf>,
    },
    /// Search the folder for passages
    Find(Finding),
    /// Ask the same question of many files or rows, and get a table
    Map(Mapping),
    /// Have a task done in a fresh context, with read-only tools
    Task {
        #[arg(required = true)]
        task: Vec<String>,
    },
    /// Reopen deliverables, and report their faults
    Check(Checking),
    #[command(flatten)]
    Kit(Kit),
    /// Search and read the web, if the user has enabled it
    Web(web::Command),
    #[command(flatten)]
    Connector(connectors::Command),
    /// Call a tool of an MCP server that the user has added: NAME TOOL --flag value
    Mcp {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        words: Vec<String>,
    },
    /// Say what this sandbox allows
    Doctor,
}

/// The commands of the toolbox's kit, which reads their arguments itself.
#[derive(clap::Subcommand, Clone)]
pub enum Kit {
    /// Make a styled Word, PDF, PowerPoint or HTML file from Markdown
    Convert(KitArguments),
    /// Make an offline HTML dashboard from Markdown
    Dashboard(KitArguments),
    /// Change words in a Word or PowerPoint file, tracked if wished
    Edit(KitArguments),
    /// Compare two versions as tracked changes
    Redline(KitArguments),
    /// Remove words from a file for good
    Redact(KitArguments),
    /// Draw a document's pages as images
    Render(KitArguments),
}

#[derive(clap::Args, Clone)]
#[command(disable_help_flag = true)]
pub struct KitArguments {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

pub fn run(arguments: &[OsString]) -> Result<ExitCode> {
    match Inside::try_parse_from(arguments) {
        Ok(Inside::Read { reading, more }) if more.is_empty() => {
            Ok(reading.whole_if_redirected().run(TOKENS_IN_A_SHELL))
        }
        Ok(Inside::Read { reading, more }) => {
            let mut reading = reading.whole_if_redirected();
            let (budget, mut status) =
                ((2 * TOKENS_IN_A_SHELL / (more.len() + 1)).max(200), ExitCode::SUCCESS);
            for file in [reading.file.clone()].into_iter().chain(more) {
                crate::terminal::print(&format!("==> {} <==\n", file.display()));
                reading.file = file;
                status = Some(reading.run(budget))
                    .filter(|own| *own != ExitCode::SUCCESS)
                    .unwrap_or(status);
            }
            Ok(status)
        }
        Ok(Inside::Map(mapping)) => mapping.run(),
        Ok(Inside::Check(checking)) => checking.run(),
        Ok(Inside::Web(web::Command {
            action: web::Action::Sources { file: Some(file) }, ..
        })) => crate::commands::web::list_sources(
            std::env::var_os("RESULTS").unwrap_or_default().as_ref(),
            &file,
        ),
        Ok(Inside::Kit(_)) => Err(match kit() {
            Some(mut kit) => {
                Problem::because("Cannot start the toolbox", &kit.args(arguments).exec())
            }
            None => Problem::new("This needs the toolbox, which is not installed")
                .hint("The user can install it with `alcove setup --toolbox`."),
        }),
        parsed => {
            let arguments = Vec::from_iter(
                arguments.iter().map(|argument| argument.to_string_lossy().into_owned()),
            );
            let (here, as_json) =
                (Path::new(""), arguments.iter().any(|argument| argument == "--json"));
            let request = match parsed {
                Ok(Inside::Connector(command)) => {
                    BrokerRequest::WithFiles(arguments, files::load(here, command.files())?)
                }
                _ => BrokerRequest::Arguments(arguments),
            };
            files::deliver(here, &alcove_sandbox::ask_broker(&request)?, as_json)
        }
    }
}

/// It takes no module from the person's folder.
#[allow(clippy::disallowed_methods, reason = "this process is in the sandbox, and so is its child")]
pub fn kit() -> Option<std::process::Command> {
    let mut command = std::process::Command::new(std::env::var_os(crate::app::TOOLBOX_PYTHON)?);
    command.args(["-P", "-m", "alcove_kit"]);
    Some(command)
}
