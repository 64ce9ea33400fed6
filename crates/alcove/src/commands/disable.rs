use alcove_protocol::Result;
use alcove_services::{advisor, web};

use crate::app::App;
use crate::cli::CommonFlags;
use crate::settings::Settings;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Disable {
    #[arg(value_parser = [advisor::FEATURE, web::FEATURE])]
    feature: String,
    #[command(flatten)]
    flags: CommonFlags,
}

impl Disable {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        Settings::update(&app.home, |settings| match &*self.feature {
            web::FEATURE => settings.web = None,
            _ => settings.advisor = None,
        })?;
        app.keys().remove_all(&format!("{} ", self.feature))?;
        say(&format!("The {} is off, and no key is kept for it.", self.feature));
        Ok(())
    }
}
