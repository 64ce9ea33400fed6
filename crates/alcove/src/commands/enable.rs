use alcove_gate::{Mode, Secret};
use alcove_protocol::{Event, Result};
use alcove_services::advisor::{self, in_dollars};
use alcove_services::web;

use super::credentials::{KeyFlag, secure_url};
use crate::app::App;
use crate::cli::CommonFlags;
use crate::settings::Settings;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Enable {
    #[command(subcommand)]
    feature: Feature,
    /// ask: show each request first. auto: ask only where something private may be in it
    #[arg(long, value_name = "ask|auto", default_value = "ask", global = true)]
    approve: Mode,
    #[command(flatten)]
    key: KeyFlag,
    #[command(flatten)]
    flags: CommonFlags,
}

#[derive(clap::Subcommand)]
enum Feature {
    /// Let the model search and read the web
    Web {
        /// Tavily needs no account for light use
        #[arg(long, ignore_case = true, default_value = "tavily")]
        provider: web::Provider,
        /// The provider's address, which SearXNG needs
        #[arg(long)]
        url: Option<String>,
    },
    /// Let the local model put a masked question to a stronger one
    Advisor(AdvisorFlags),
}

#[derive(clap::Args)]
struct AdvisorFlags {
    /// Such as claude-opus-5-5
    #[arg(long, value_name = "NAME")]
    model: String,
    /// A server, which is taken to speak OpenAI's format
    #[arg(long)]
    url: Option<String>,
    /// The format [default: by the model's name]
    #[arg(long, ignore_case = true)]
    provider: Option<advisor::Provider>,
    /// Dollars for a million tokens, in and out, such as 5/25
    #[arg(long, value_name = "IN/OUT", value_parser = parse_price)]
    price: Option<[f64; 2]>,
}

fn parse_price(text: &str) -> Result<[f64; 2], &'static str> {
    let dollars = |text: &str| {
        text.trim_matches([' ', '$']).parse().ok().filter(|amount| (0.0..1e6).contains(amount))
    };
    let price = text
        .split_once(['/', ','])
        .and_then(|(input, output)| Some([dollars(input)?, dollars(output)?]));
    price.ok_or("give two amounts, such as 5/25")
}

impl Enable {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        match &self.feature {
            Feature::Advisor(flags) => self.advisor(&app, flags),
            Feature::Web { provider, url } => {
                self.web(&app, web::Settings::new(*provider, url.as_deref(), self.approve)?)
            }
        }
    }

    /// One that is kept already stays, unless another is given.
    fn keep_key(&self, app: &App, url: &url::Url, name: &str, is_needed: bool) -> Result<()> {
        let is_lacking = is_needed && !app.keys().has(name);
        match self.key.secret(app, is_lacking.then_some("Key: "), Secret::new)? {
            Some(key) => {
                secure_url(url.as_str(), "http")?;
                say(&format!("The key is kept in {}.", app.keys().save(name, &key)?));
            }
            None if is_lacking => say(
                "There is no key yet, and the service will refuse. Run this again with --key-file FILE.",
            ),
            None => {}
        }
        Ok(())
    }

    fn web(&self, app: &App, web: web::Settings) -> Result<()> {
        self.keep_key(app, &web.url, &web.key_name(), web.provider.needs_key())?;
        Settings::update(&app.home, |settings| settings.web = Some(web.clone()))?;
        let how = match self.approve {
            Mode::Ask => "You see each batch of queries or addresses before it is sent.",
            Mode::Auto => {
                "You are asked only about a query or an address that may hold something private."
            }
        };
        say(&format!(
            "The web is on. Queries go to {}, and pages are fetched from their own servers.\n{how}",
            web.url
        ));
        Ok(())
    }

    fn advisor(&self, app: &App, flags: &AdvisorFlags) -> Result<()> {
        let mut advisor =
            advisor::Settings::new(&flags.model, flags.provider, flags.url.as_deref())?;
        (advisor.approve, advisor.price) = (self.approve, flags.price);
        advisor.caps = app.settings.advisor.as_ref().map_or(advisor.caps, |earlier| earlier.caps);
        self.keep_key(app, &advisor.url, &advisor.key_name(), advisor.is_vendors_own())?;
        if let Err(problem) = app.runtime().classifier() {
            app.cancel.check()?;
            (app.events)(Event::notice(format!(
                "{}. Nothing goes to the advisor until the classifier that masks personal data is installed: alcove pii --yes",
                problem.cause
            )));
        }
        Settings::update(&app.home, |settings| settings.advisor = Some(advisor.clone()))?;
        let (caps, how) = (
            advisor.caps,
            match self.approve {
                Mode::Ask => "You see each question before it is sent.",
                Mode::Auto => {
                    "The masked task, question and error lines go without asking. Passages from your files need approval."
                }
            },
        );
        let caps = match advisor.known_price() {
            Some(_) => format!(
                "It is capped at {} a conversation and {} a day.",
                in_dollars(caps.conversation),
                in_dollars(caps.day)
            ),
            None => format!(
                "Its price is unknown, so it is capped at {} calls a conversation and {} a day.",
                caps.conversation_calls, caps.day_calls
            ),
        };
        say(&format!("The advisor is on: {} at {}.\n{how}\n{caps}", advisor.model, advisor.url));
        Ok(())
    }
}
