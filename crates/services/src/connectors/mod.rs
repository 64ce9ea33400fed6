//! Mail, calendars and GitHub, as compact commands. Connecting approves reading; what others will see
//! needs approval each time, and is never repeated.

mod account;
mod api;
mod calendar;
mod github;
mod ids;
pub(crate) mod listing;
mod mail;
mod signing_in;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use alcove_gate::{Channel, Errand, Failure, Need, Parcel, Permit};
use alcove_protocol::{BrokerReply, FileCopy, Problem, Result};
use alcove_store::{Answers, Dealing};
use jiff::Timestamp;

use crate::Scope;
pub use account::{Account, Service};
use api::Api;
use ids::Ids;
use listing::Listing;
pub use signing_in::{Vendor, verify};

const MAIL: &str = "mail";
const CALENDAR: &str = "calendar";
const GITHUB: &str = "github";
pub const GRANTS: [&str; 3] = [mail::GRANT, calendar::GRANT, github::GRANT];
/// A service takes a moment to show what it has just been given.
const SETTLING: Duration = Duration::from_secs(2);
/// The service's clock may be behind.
const SKEW: Duration = Duration::from_secs(120);

#[derive(Clone, clap::Subcommand)]
pub enum Command {
    /// Search, read, draft and send mail
    Mail(Common<mail::Action>),
    /// See and change the calendar
    Calendar(Common<calendar::Action>),
    /// Read and comment on GitHub
    Github(Common<github::Action>),
}

#[derive(Clone, clap::Args)]
pub struct Common<A: clap::Subcommand> {
    #[command(subcommand)]
    action: A,
    /// Part of an account's name, where there are several
    #[arg(long, value_name = "NAME", global = true)]
    account: Option<String>,
    /// Print one object a line
    #[arg(long, global = true)]
    json: bool,
}

pub struct Connectors {
    pub scope: Arc<Scope>,
    pub accounts: Vec<Account>,
    /// For the short ids, and the sends whose outcome is not known.
    pub folder: PathBuf,
}

/// One command's view of the accounts that it may use.
struct Call<'a> {
    all: &'a Connectors,
    feature: &'static str,
    accounts: Vec<&'a Account>,
    files: &'a [FileCopy],
}

impl Command {
    pub fn is_json(&self) -> bool {
        let (Self::Mail(Common { json, .. })
        | Self::Calendar(Common { json, .. })
        | Self::Github(Common { json, .. })) = self;
        *json
    }

    /// The files that must come with it. `-` is standard input.
    pub fn files(&self) -> Vec<String> {
        match self {
            Self::Mail(common) => common.action.files(),
            Self::Calendar(_) => Vec::new(),
            Self::Github(common) => common.action.files(),
        }
    }
}

impl Connectors {
    pub fn run(&self, command: &Command, files: &[FileCopy]) -> Result<BrokerReply> {
        let listing = match command {
            Command::Mail(Common { action, account, .. }) => {
                action.run(&self.call(MAIL, account, files)?)
            }
            Command::Calendar(Common { action, account, .. }) => {
                action.run(&self.call(CALENDAR, account, files)?)
            }
            Command::Github(Common { action, account, .. }) => {
                action.run(&self.call(GITHUB, account, files)?)
            }
        };
        listing?.finish(command.is_json(), &self.scope)
    }

    fn call<'a>(
        &'a self,
        feature: &'static str,
        wanted: &Option<String>,
        files: &'a [FileCopy],
    ) -> Result<Call<'a>> {
        let connected = Vec::from_iter(
            self.accounts
                .iter()
                .filter(|account| account.features.iter().any(|has| has == feature)),
        );
        if connected.is_empty() {
            return Err(Problem::new(format!("No {feature} account is connected"))
                .hint("Only the user can connect one, with `alcove connect`."));
        }
        let is_wanted = |account: &&Account| {
            wanted
                .as_ref()
                .is_none_or(|part| account.name().to_lowercase().contains(&part.to_lowercase()))
        };
        match Vec::from_iter(connected.iter().copied().filter(is_wanted)) {
            accounts if accounts.is_empty() => {
                Err(Problem::new("No account has that name").hint(choices(&connected)))
            }
            accounts => Ok(Call { all: self, feature, accounts, files }),
        }
    }
}

fn choices(accounts: &[&Account]) -> String {
    format!(
        "Choose one with --account: {}",
        Vec::from_iter(accounts.iter().map(|account| account.name())).join(", ")
    )
}

impl Call<'_> {
    fn channel(&self) -> Result<Channel> {
        self.all.scope.channel(self.feature)
    }

    fn api(&self, account: &Account) -> Result<Api> {
        Api::new(
            account,
            self.feature,
            self.channel()?,
            account.credential(&self.all.scope.gate.keys)?,
        )
    }

    fn only_account(&self) -> Result<&Account> {
        match self.accounts[..] {
            [account] => Ok(account),
            _ => Err(Problem::new("There are several accounts").hint(choices(&self.accounts))),
        }
    }

    fn ids(&self) -> Result<Ids> {
        Ids::open(&self.all.folder, if self.feature == MAIL { 'm' } else { 'e' })
    }

    /// The account, and the service's own id.
    fn resolve(&self, short: &str) -> Result<(&Account, String)> {
        let [name, id] = self.ids()?.lengthen(short)?;
        let account = self.accounts.iter().find(|account| account.name() == name);
        Ok((
            account.ok_or_else(|| {
                Problem::new(format!("{short} belongs to {name}, which is not in use"))
            })?,
            id,
        ))
    }

    /// Does what others will see, at most once. `has_happened` looks for it at the service, from a time on.
    fn act<P: Parcel, T>(
        &self,
        account: &Account,
        mut errand: Errand,
        compose: impl FnMut(&str) -> Result<P>,
        send: impl FnOnce(Permit<P>) -> Result<T, Failure>,
        has_happened: impl Fn(Timestamp) -> Result<bool>,
    ) -> Result<Done<T>> {
        account.check_writable()?;
        let unsettled = Answers {
            folder: self.all.folder.join("unsettled"),
            kept_for: Duration::from_hours(7 * 24),
        };
        let (intent, channel) =
            (format!("{} {} {}", account.name(), errand.purpose, errand.text), self.channel()?);
        if let Some(since) = unsettled.recall(&intent).and_then(|time| time.parse().ok()) {
            if has_happened(since)? {
                return unsettled.keep(&intent, "").map(|()| Done::Found);
            }
            errand.need = Need::Doubtful("an earlier try may have gone through".into());
        }
        let (permit, since) = (channel.clear_one(errand, compose)?, Timestamp::now() - SKEW);
        unsettled.keep(&intent, &since.to_string())?;
        let outcome = match send(permit) {
            Ok(reply) => Ok(Done::Replied(reply)),
            Err(Failure::Unsent(problem)) => Err(problem),
            Err(Failure::Unknown(_))
                if channel.cancel().sleep(SETTLING).and_then(|()| has_happened(since))
                    == Ok(true) =>
            {
                Ok(Done::Found)
            }
            Err(Failure::Unknown(problem)) => {
                return Err(Problem::new(format!("The outcome is unknown. {}", problem.cause))
                    .hint(
                        "It may have gone through, so do not repeat it. Tell the user to check.",
                    ));
            }
        };
        // The outcome matters more than the note of it.
        let _ = unsettled.keep(&intent, "");
        outcome
    }
}

enum Done<T> {
    Replied(T),
    /// No reply came, but the service shows that it was done.
    Found,
}

impl<T> Done<T> {
    fn report(&self, kind: fn(String) -> Dealing, what: &str, row: serde_json::Value) -> Listing {
        let remark = if matches!(self, Self::Found) {
            " No reply came, but the service shows it, so it was not repeated."
        } else {
            ""
        };
        Listing::done(kind(format!("{what}{remark}")), row)
    }
}

/// For something that others will see.
fn outward(purpose: &str, grant: &str, text: String, is_editable: bool) -> Errand {
    Errand {
        purpose: purpose.to_owned(),
        text,
        need: Need::Grant(vec![grant.to_owned()]),
        is_editable,
        ..Errand::default()
    }
}
