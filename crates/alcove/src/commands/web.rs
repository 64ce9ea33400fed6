use std::path::Path;
use std::process::ExitCode;

use alcove_documents::Text;
use alcove_protocol::{Context, Result};
use alcove_services::web::{self, Action};

use crate::app::App;
use crate::cli::CommonFlags;
use crate::outside::Services;
use crate::terminal;

#[derive(clap::Args)]
pub struct Web {
    #[command(flatten)]
    command: web::Command,
    #[command(flatten)]
    flags: CommonFlags,
}

impl Web {
    pub fn run(self) -> Result<ExitCode> {
        let app = App::new(&self.flags)?;
        match &self.command.action {
            Action::Sources { file: Some(file) } => {
                list_sources(&app.commands_results(), &self.flags.workspace()?.join(file))
            }
            _ => {
                Ok(terminal::show_reply(&Services::new(&app, None, None)?.web.run(&self.command)?))
            }
        }
    }
}

pub fn list_sources(results: &Path, file: &Path) -> Result<ExitCode> {
    let bytes = std::fs::read(file).with_context(|| format!("Cannot read {}", file.display()))?;
    terminal::print_text(&web::sources(results, Some(&Text::decode(&bytes).content)));
    Ok(ExitCode::SUCCESS)
}
