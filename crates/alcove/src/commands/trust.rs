use alcove_protocol::Result;

use crate::app::App;
use crate::cli::CommonFlags;
use crate::settings::Settings;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Trust {
    /// A host name or address, or a whole URL. Without it, the trusted hosts are listed
    host: Option<String>,
    /// Stop trusting it
    #[arg(long, requires = "host")]
    remove: bool,
    #[command(flatten)]
    flags: CommonFlags,
}

impl Trust {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        match self.host.as_deref().map(alcove_gate::host_name).transpose()? {
            None if app.settings.trusted.is_empty() => say("No host is trusted."),
            None => app.settings.trusted.iter().for_each(|host| say(host)),
            Some(host) if self.remove => {
                Settings::update(&app.home, |settings| {
                    settings.trusted.retain(|other| *other != host)
                })?;
                say(&format!("{host} is not trusted."));
            }
            Some(host) => {
                Settings::update(&app.home, |settings| settings.trusted.extend([host.clone()]))?;
                say(&format!(
                    "{host} is trusted. A model there is sent your task and everything that it reads, and its pages can be fetched even on a private network. `alcove ledger` shows each request."
                ));
            }
        }
        Ok(())
    }
}
