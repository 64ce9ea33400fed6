use alcove_protocol::{Model, Result};
use alcove_store::ModelChoice;

use crate::app::App;
use crate::cli::{CommonFlags, ModelFlags};
use crate::connect;
use crate::settings::Settings;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Setup {
    /// Save this model or server as the default. With neither, Alcove chooses again
    #[arg(long)]
    default: bool,
    /// Install Tesseract, which reads scans for a model without vision, and no model
    #[arg(long, conflicts_with_all = ["default", "model", "server"])]
    ocr: bool,
    #[command(flatten)]
    flags: CommonFlags,
    #[command(flatten)]
    model: ModelFlags,
}

impl Setup {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        if self.ocr {
            app.runtime().tesseract()?;
            say("Ready: scans are read with Tesseract.");
            return Ok(());
        }
        let mut choice = self.model.over(&if self.default {
            ModelChoice::default()
        } else {
            app.settings.model.clone()
        })?;
        if let Some(url) = &choice.server {
            let server = connect::server(&app, url, &choice, None)?;
            say(&format!(
                "Ready: {} on {}.",
                super::doctor::describe(server.info()),
                server.kind()
            ));
        } else {
            let ready = app.runtime().install(choice.model.as_deref(), choice.context)?;
            say(&format!(
                "Ready: {} with a window of {} tokens, on llama.cpp b{}.",
                ready.model.name, ready.window, ready.engine.build
            ));
            choice.model = choice.model.and(Some(ready.model.name));
        }
        if self.default {
            Settings::update(&app.home, |settings| settings.model = choice)?;
            say("Saved as the default.");
        } else if choice != app.settings.model {
            say("To make this the default, add --default.");
        }
        Ok(())
    }
}
