use std::path::PathBuf;

use alcove_gate::{Channel, Gate, Mode, OAuthApp, Secret, SignIn, Tokens};
use alcove_protocol::{Context, Problem, Result};
use alcove_services::connectors::{self, Account, Service, Vendor};

use super::credentials::{KeyFlag, secure_url};
use crate::app::App;
use crate::cli::CommonFlags;
use crate::settings::Settings;
use crate::terminal::{self, say};

#[derive(clap::Args)]
pub struct Connect {
    /// Without it, the accounts are listed
    #[arg(ignore_case = true)]
    service: Option<Service>,
    /// Allow drafts and labels, and with approval, sending and changing
    #[arg(long)]
    write: bool,
    /// The server, such as imaps://imap.example.org or https://dav.example.org
    #[arg(long)]
    url: Option<String>,
    /// The server for sending, such as smtps://smtp.example.org
    #[arg(long, value_name = "URL")]
    smtp: Option<String>,
    /// The name for logging in to IMAP or CalDAV
    #[arg(long, value_name = "NAME")]
    user: Option<String>,
    /// The mail address, where that differs
    #[arg(long)]
    address: Option<String>,
    /// Of your own application at Google or Microsoft
    #[arg(long, value_name = "ID")]
    client_id: Option<String>,
    /// The JSON file that Google gives for it
    #[arg(long, value_name = "FILE", conflicts_with = "client_id")]
    client_file: Option<PathBuf>,
    /// Of a Microsoft organisation
    #[arg(long, default_value = "common")]
    tenant: String,
    /// In place of the vendor's page for signing in
    #[arg(long, value_name = "URL")]
    login_url: Option<String>,
    #[arg(long, value_name = "URL")]
    token_url: Option<String>,
    #[command(flatten)]
    key: KeyFlag,
    #[command(flatten)]
    flags: CommonFlags,
}

#[derive(clap::Args)]
pub struct Disconnect {
    /// Part of its name, as `alcove connect` lists it
    account: String,
    #[command(flatten)]
    flags: CommonFlags,
}

/// From its flag, or else from the person.
fn given(app: &App, value: &Option<String>, flag: &str, question: &str) -> Result<String> {
    let asked = (value.is_none() && app.person.is_some())
        .then(|| terminal::ask(&format!("{question}: "), &app.cancel))
        .transpose()?;
    value.clone().or(asked).filter(|text| !text.is_empty()).ok_or_else(|| {
        Problem::new(format!("This is missing: {question}")).hint(format!("Give it with {flag}."))
    })
}

fn describe(account: &Account) -> String {
    format!(
        "{} ({}; {})",
        account.name(),
        account.features.join(" and "),
        if account.write { "can write" } else { "read-only" }
    )
}

impl Connect {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        let Some(service) = self.service else {
            app.settings.accounts.iter().for_each(|account| say(&describe(account)));
            say("To connect an account: alcove connect google, outlook, imap, caldav or github");
            return Ok(());
        };
        let (mut account, feature) = (self.account(&app, service)?, service.features()[0]);
        let channel = Gate { features: [(feature.to_owned(), Mode::Auto)].into(), ..app.gate() }
            .channel(feature, None)?;
        let has_app = self.client_id.is_some() || self.client_file.is_some();
        let key = match Vendor::of(service, self.write, &self.tenant)
            .filter(|_| has_app || !self.key.is_given())
        {
            Some(vendor) => {
                let tokens = self.sign_in(&app, &channel, &vendor, &mut account)?;
                connectors::verify(
                    &mut account,
                    &channel,
                    tokens.access(),
                    tokens.scopes.as_deref(),
                )?;
                tokens.into_secret()
            }
            None => {
                let question = if service == Service::Github {
                    "A personal access token, from github.com/settings/tokens: "
                } else {
                    "Password, or app password: "
                };
                let key = self.key.secret(&app, Some(question), Secret::password)?;
                let key = key.ok_or_else(|| {
                    Problem::new("There is no password or token")
                        .hint("Give it with --key-file FILE, or run this in a terminal.")
                })?;
                connectors::verify(&mut account, &channel, key.clone(), None).map(|()| key)?
            }
        };
        let place = app.keys().save(&account.key_name(), &key)?;
        Settings::update(&app.home, |settings| {
            settings.accounts.retain(|other| other.name() != account.name());
            settings.accounts.push(account.clone());
        })?;
        say(&format!("Connected: {}. Its key is kept in {place}.", describe(&account)));
        say(if self.write {
            "What others would see needs your approval each time."
        } else {
            "To let Alcove draft and send too, run this again with --write."
        });
        Ok(())
    }

    fn account(&self, app: &App, service: Service) -> Result<Account> {
        let (mut user, mut url, mut smtp) = (String::new(), self.url.clone(), self.smtp.clone());
        if matches!(service, Service::Imap | Service::Caldav) {
            url = Some(given(app, &self.url, "--url", "The server")?);
            user = given(app, &self.user, "--user", "The name for logging in")?;
        }
        if service == Service::Imap && self.write && app.person.is_some() {
            smtp = Some(given(app, &self.smtp, "--smtp", "The server for sending")?);
        }
        let needs_address = service == Service::Imap && self.write && !user.contains('@');
        Ok(Account {
            service,
            user,
            features: service.features().iter().map(|&feature| feature.to_owned()).collect(),
            write: self.write,
            url: url
                .map(|url| secure_url(&url, if service == Service::Imap { "imap" } else { "http" }))
                .transpose()?,
            smtp: smtp.map(|url| secure_url(&url, "smtp")).transpose()?,
            address: needs_address
                .then(|| given(app, &self.address, "--address", "The mail address"))
                .transpose()?
                .or(self.address.clone()),
            oauth: None,
        })
    }

    /// Google also wants the application's secret, though PKCE needs none.
    fn client(&self, app: &App, service: Service) -> Result<(String, Option<Secret>)> {
        let Some(path) = &self.client_file else {
            let id = given(
                app,
                &self.client_id,
                "--client-id",
                "The client id of your own application (docs/connecting.md has the steps)",
            )?;
            return Ok((
                id,
                self.key.secret(
                    app,
                    (service == Service::Google).then_some("Its client secret: "),
                    Secret::new,
                )?,
            ));
        };
        let file =
            std::fs::read(path).with_context(|| format!("Cannot read {}", path.display()))?;
        let client =
            &serde_json::from_slice::<serde_json::Value>(&file).unwrap_or_default()["installed"];
        let wrong = || {
            Problem::new(format!("{} is not a desktop client's file", path.display()))
                .hint("Create a client of the type Desktop app, and download its JSON.")
        };
        Ok((
            client["client_id"].as_str().ok_or_else(wrong)?.to_owned(),
            client["client_secret"].as_str().and_then(Secret::new),
        ))
    }

    fn sign_in(
        &self,
        app: &App,
        channel: &Channel,
        vendor: &Vendor,
        account: &mut Account,
    ) -> Result<Tokens> {
        let (client_id, secret) = self.client(app, account.service)?;
        let oauth = account.oauth.insert(OAuthApp {
            client_id,
            token_url: secure_url(self.token_url.as_ref().unwrap_or(&vendor.token_url), "http")?,
        });
        let sign_in = SignIn::begin(oauth.clone(), vendor.redirect_host)?;
        let parameters =
            Vec::from_iter(vendor.parameters.iter().map(|(name, value)| (*name, &**value)));
        let address = sign_in.address(
            secure_url(self.login_url.as_ref().unwrap_or(&vendor.login_url), "http")?,
            &parameters,
        );
        say(&format!(
            "Sign in at this address:\n\n{address}\n\nIf the browser is on another machine, it will end at a page that does not load. Paste that page's address here."
        ));
        if app.person.is_some() {
            terminal::open_browser(address.as_str());
        }
        sign_in.finish(channel, secret, terminal::inbox(true))
    }
}

impl Disconnect {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        let accounts = &app.settings.accounts;
        let [account] = Vec::from_iter(accounts.iter().filter(|account| {
            account.name().to_lowercase().contains(&self.account.to_lowercase())
        }))[..] else {
            return Err(Problem::new(format!("{} does not name one account", self.account))
                .hint("`alcove connect` lists them."));
        };
        Settings::update(&app.home, |settings| settings.accounts.retain(|other| other != account))?;
        app.keys().remove_all(&account.keys_start())?;
        say(&format!(
            "{} is disconnected, and its key is removed. To be sure, revoke it at the service too.",
            account.name()
        ));
        Ok(())
    }
}
