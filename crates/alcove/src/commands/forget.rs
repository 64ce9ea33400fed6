use alcove_gate::Ledger;
use alcove_protocol::{Context, Result};

use crate::app::App;
use crate::cli::CommonFlags;
use crate::session;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Forget {
    /// The conversation, or the start of its id; or `commands`, for what your own commands sent and fetched
    id: String,
    #[command(flatten)]
    flags: CommonFlags,
}

impl Forget {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        if self.id == Ledger::COMMANDS {
            app.ledger().forget(Ledger::COMMANDS).and_then(|()| app.web_cache().clear())?;
            Some(app.commands_results())
                .filter(|folder| folder.exists())
                .map(std::fs::remove_dir_all)
                .transpose()
                .context("Cannot remove the pages")?;
            say("Forgot what your own commands sent and fetched. The ledger keeps when and where.");
            return Ok(());
        }
        let id = app.conversations().resolve(&self.id)?;
        let others = Vec::from_iter(session::forget(&app, &id)?);
        // An engine caches recent prompts in memory, and may quote one in its log.
        let runtime = app.runtime();
        runtime.stop_idle_engines()?;
        say(&format!(
            "Forgot conversation {id}: its log, scratch folder, cache and undo data, and what the ledger held of its contents."
        ));
        if !others.is_empty() {
            say(&format!(
                "These conversations changed the same folder, and keep the versions that their own undo needs: {}",
                others.join(", ")
            ));
        }
        if !runtime.running_engines().is_empty() {
            say(
                "Another run is using the engine, whose memory may hold part of it until the engine stops.",
            );
        }
        if app.output_folder(&id).exists() {
            say(&format!(
                "The files that it made for you are still in {}",
                app.output_folder(&id).display()
            ));
        }
        Ok(())
    }
}
