//! A connected account, as the settings hold it.

use alcove_gate::{Credential, Keys, Login, OAuthApp, Secret};
use alcove_protocol::{Problem, Result};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{CALENDAR, GITHUB, MAIL};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Service {
    /// Gmail and Google Calendar
    #[value(alias = "gmail")]
    Google,
    /// Outlook's mail and calendar
    #[value(alias = "microsoft")]
    Outlook,
    /// Any other mail, with SMTP to send
    Imap,
    /// Any other calendar
    Caldav,
    Github,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Account {
    pub service: Service,
    /// The address, or the name for logging in.
    pub user: String,
    /// Of `mail`, `calendar` and `github`.
    pub features: Vec<String>,
    #[serde(default)]
    pub write: bool,
    /// `None` for the vendor's own.
    pub url: Option<Url>,
    pub smtp: Option<Url>,
    /// The mail address, where `user` is not one.
    pub address: Option<String>,
    pub oauth: Option<OAuthApp>,
}

impl Service {
    pub fn features(self) -> &'static [&'static str] {
        match self {
            Self::Google | Self::Outlook => &[MAIL, CALENDAR],
            Self::Imap => &[MAIL],
            Self::Caldav => &[CALENDAR],
            Self::Github => &[GITHUB],
        }
    }

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Account {
    pub fn name(&self) -> String {
        format!("{}:{}", self.service.name(), self.user)
    }

    pub(super) fn address(&self) -> &str {
        self.address.as_ref().unwrap_or(&self.user)
    }

    /// What the names of its keys start with.
    pub fn keys_start(&self) -> String {
        format!("account {} ", self.name())
    }

    /// It holds the server, so that a key never follows to another.
    pub fn key_name(&self) -> String {
        self.keys_start() + self.url.as_ref().map_or("", Url::authority)
    }

    pub(super) fn key(&self, keys: &Keys) -> Result<Secret> {
        keys.load(&self.key_name())?.ok_or_else(|| {
            Problem::new(format!("{} has no key", self.name()))
                .hint("The user must connect it again.")
        })
    }

    pub(super) fn credential(&self, keys: &Keys) -> Result<Credential> {
        match &self.oauth {
            Some(app) => Ok(Credential::OAuth(Login::new(app.clone(), self.key_name()).into())),
            None => self.key(keys).map(|key| self.credential_of(key)),
        }
    }

    pub(super) fn credential_of(&self, key: Secret) -> Credential {
        if self.service == Service::Caldav {
            Credential::Password(self.user.clone(), key)
        } else {
            Credential::Bearer(key)
        }
    }

    pub(super) fn check_writable(&self) -> Result<()> {
        let hint = format!(
            "Only the user can change that, with `alcove connect {} --write`.",
            self.service.name()
        );
        if self.write {
            Ok(())
        } else {
            Err(Problem::new(format!("{} is connected read-only", self.name())).hint(hint))
        }
    }
}
