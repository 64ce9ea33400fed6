//! The one way out of the machine. It holds the only HTTP clients, asks for consent, and writes
//! the ledger before anything is sent.

mod address;
mod channel;
mod client;
mod downloads;
mod engine_order;
mod imap;
mod keys;
mod ledger;
mod link;
mod mcp;
mod oauth;
mod public;
mod request;
mod response;
mod secret;
mod smtp;
mod transport;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use alcove_protocol::{Cancel, EventSink, Person, Problem, Result};

pub use address::{host_name, is_on_this_machine, server_url, service_url};
pub use channel::{Channel, Errand, Mode, Need, Parcel, Permit};
pub use downloads::{Downloader, Fetch, Offer};
pub use engine_order::order_engine;
pub use imap::{Imap, MailServer, Word};
pub use keys::Keys;
pub use ledger::{Approval, Ledger, Record, Sent, Tally};
pub use link::Link;
pub use mcp::{McpCall, McpSession, ServerSecrets};
pub use oauth::{Login, OAuthApp, SignIn, Tokens, random_token};
pub use request::{Credential, Failure, Patience, Reply, Request};
pub use response::Response;
pub use secret::Secret;
pub use smtp::Submission;

/// Puts a download to the person. An error is a refusal that says why.
pub type AskToDownload = Arc<dyn Fn(&Offer) -> Result<Approval> + Send + Sync>;

#[derive(Clone)]
pub struct Gate {
    pub ledger: Ledger,
    /// Overrides every other setting.
    pub offline: bool,
    /// The hosts that may run the model, as [`host_name`] spells them.
    pub trusted: BTreeSet<String>,
    /// The outside features that the person has enabled. Any other is off.
    pub features: BTreeMap<String, Mode>,
    /// What `--allow` approves for this run.
    pub allowed: BTreeSet<String>,
    /// `None` when there is nobody to ask.
    pub person: Option<Arc<dyn Person>>,
    pub keys: Keys,
    pub events: EventSink,
    pub ask_to_download: AskToDownload,
    pub cancel: Cancel,
}

impl Gate {
    /// A link to Alcove's own engine.
    pub fn engine(&self, socket: &Path) -> Result<Link> {
        Link::to_socket(self.clone(), socket)
    }

    /// A link to a server of the person's own. One on another machine must be trusted.
    pub fn model_server(
        &self,
        url: &str,
        key: Option<Secret>,
        conversation: Option<&str>,
    ) -> Result<Link> {
        Link::to_server(self.clone(), server_url(url)?, key, conversation)
    }

    /// A client for asking what there is to download, and how large it is.
    pub fn look_up(&self, what: &str) -> Result<Downloader> {
        self.check_may_download(&format!("look up {what}"))?;
        Downloader::new(self, format!("look up {what}"), Approval::Command)
    }

    /// A client for downloading what the person has agreed to.
    pub fn download(&self, offer: &Offer) -> Result<Downloader> {
        let purpose = format!("download {}", offer.names());
        self.check_may_download(&purpose)?;
        let approval = (self.ask_to_download)(offer)?;
        Downloader::new(self, purpose, approval)
    }

    /// Records that the person gave the network to programs, where the gate cannot see.
    pub fn open_network_to(
        &self,
        programs: &str,
        approval: Approval,
        conversation: Option<&str>,
    ) -> Result<()> {
        self.check_online(&format!("give {programs} the network"))?;
        let record =
            Record::new("any host", &format!("network for {programs}, content unseen"), approval);
        self.ledger.write(Record { conversation: conversation.map(str::to_owned), ..record }, None)
    }

    fn check_online(&self, action: &str) -> Result<()> {
        if self.offline {
            return Err(Problem::new(format!(
                "Alcove would have to {action}, which --offline forbids"
            ))
            .hint("Run it without --offline."));
        }
        Ok(())
    }

    fn check_may_download(&self, action: &str) -> Result<()> {
        self.check_online(action).map_err(|problem| {
            Problem::new(problem.cause).hint(
                "Run it once without --offline. `alcove setup` makes the usual downloads ahead of time.",
            )
        })
    }

    fn check_trusted(&self, host: &str) -> Result<()> {
        self.check_online(&format!("send the conversation to {host}"))?;
        if !self.trusted.contains(host) {
            return Err(Problem::new(format!("The model runs on {host}, outside this machine. Your task and what the model reads would go there"))
                .hint(format!("If that is what you want, say so once: alcove trust {host}")));
        }
        Ok(())
    }
}
