//! What each vendor's sign-in needs, and a first request that shows that it worked.

use alcove_gate::{Channel, Secret};
use alcove_protocol::{Problem, Result};

use super::api::{Api, text};
use super::{Account, CALENDAR, GITHUB, MAIL, Service, calendar, mail};

pub struct Vendor {
    pub login_url: String,
    pub token_url: String,
    /// The name for this machine that it accepts in a redirect.
    pub redirect_host: &'static str,
    /// The scopes, and whatever else its page must be told.
    pub parameters: Vec<(&'static str, String)>,
}

impl Vendor {
    /// `None` for a service that takes a password or a token.
    pub fn of(service: Service, write: bool, tenant: &str) -> Option<Self> {
        match service {
            Service::Google => {
                let scopes = if write {
                    ["gmail.modify", "calendar.events", "calendar.readonly"].as_slice()
                } else {
                    &["gmail.readonly", "calendar.readonly"]
                };
                let scopes = Vec::from_iter(
                    scopes.iter().map(|scope| format!("https://www.googleapis.com/auth/{scope}")),
                );
                Some(Self {
                    login_url: "https://accounts.google.com/o/oauth2/v2/auth".into(),
                    token_url: "https://oauth2.googleapis.com/token".into(),
                    redirect_host: "127.0.0.1",
                    parameters: vec![
                        ("scope", scopes.join(" ")),
                        ("access_type", "offline".into()),
                        ("prompt", "consent".into()),
                    ],
                })
            }
            Service::Outlook => {
                let scopes = if write {
                    "Mail.ReadWrite Mail.Send Calendars.ReadWrite"
                } else {
                    "Mail.Read Calendars.Read"
                };
                Some(Self {
                    login_url: format!(
                        "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/authorize"
                    ),
                    token_url: format!(
                        "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/token"
                    ),
                    redirect_host: "localhost",
                    parameters: vec![
                        ("scope", format!("offline_access User.Read {scopes}")),
                        ("prompt", "select_account".into()),
                    ],
                })
            }
            _ => None,
        }
    }
}

/// Fills in whose account it is. The person may have unticked some of the `scopes`.
pub fn verify(
    account: &mut Account,
    channel: &Channel,
    key: Secret,
    scopes: Option<&str>,
) -> Result<()> {
    account
        .features
        .retain(|feature| scopes.is_none_or(|scopes| scopes.to_lowercase().contains(feature)));
    let feature = account.features.first().ok_or_else(|| {
        Problem::new("No access was granted").hint("Sign in again, and tick mail or the calendar.")
    })?;
    let api =
        |feature| Api::new(account, feature, channel.clone(), account.credential_of(key.clone()));
    account.user = match account.service {
        Service::Google if feature == MAIL => {
            text(&api(MAIL)?.get(&["profile"], &[])?["emailAddress"])
        }
        Service::Google => text(&api(CALENDAR)?.get(&["calendars", "primary"], &[])?["id"]),
        Service::Outlook => {
            let me = api(MAIL)?.get(&[], &[("$select", "mail,userPrincipalName")])?;
            text(if me["mail"].is_string() { &me["mail"] } else { &me["userPrincipalName"] })
        }
        Service::Github => text(&api(GITHUB)?.get(&["user"], &[])?["login"]),
        Service::Imap => mail::check_login(account, channel, key).map(|()| account.user.clone())?,
        Service::Caldav => {
            calendar::check_login(api(CALENDAR)?, account).map(|()| account.user.clone())?
        }
    };
    if account.user.is_empty() {
        Err(Problem::new("The service did not say whose account it is").hint("Check --url."))
    } else {
        Ok(())
    }
}
