//! Consent. A feature that is off has no `Channel`, and nothing is sent without a `Permit`, which
//! only a channel makes and which owns the very request that was cleared.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use alcove_protocol::{Cancel, Event, Mark, Person, Problem, Proposal, Result, Verdict, locked};
use serde::{Deserialize, Serialize};

use crate::transport::Transport;
use crate::{Approval, Gate, Ledger, Record, Request, Sent};

const GO_ON: &str = "Do not try it another way. Go on with what is on this machine, and say what could not be done.";

/// How an enabled feature gets its approvals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    #[default]
    Ask,
    Auto,
}

/// What it takes for an errand to go without a question.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Need {
    /// Auto mode is enough.
    #[default]
    Routine,
    /// Nothing is enough, for this reason.
    Doubtful(String),
    /// Others will see it, or it destroys something. One of these must be given to `--allow`.
    Grant(Vec<String>),
}

/// What a service wants to send, as the person would be shown it.
#[derive(Clone, Default)]
pub struct Errand {
    pub purpose: String,
    pub text: String,
    pub marks: Vec<Mark>,
    pub need: Need,
    pub cost: Option<String>,
    pub is_editable: bool,
}

/// Anything that the gate can send.
pub trait Parcel {
    fn destination(&self) -> String;
}

#[derive(Clone)]
pub struct Channel {
    pub(crate) gate: Gate,
    pub(crate) transport: Arc<Transport>,
    feature: String,
    mode: Mode,
    conversation: Option<String>,
    /// Held while the person is asked. What they refused is not put to them again.
    refused: Arc<Mutex<BTreeSet<String>>>,
}

pub struct Permit<P = Request> {
    pub(crate) channel: Channel,
    pub(crate) parcel: P,
    purpose: String,
    approval: Approval,
}

impl std::str::FromStr for Mode {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self> {
        serde_json::from_value(text.to_lowercase().into())
            .map_err(|_| Problem::new("it is either ask or auto"))
    }
}

impl Gate {
    /// `conversation` is `None` for a command of the person's own.
    pub fn channel(&self, feature: &str, conversation: Option<&str>) -> Result<Channel> {
        let off = || {
            Problem::new(format!("The {feature} is off"))
                .hint(format!("Only the user can turn it on, with `alcove enable {feature}`."))
        };
        let mode = *self.features.get(feature).ok_or_else(off)?;
        if self.offline {
            return Err(Problem::new("Nothing was sent: --offline forbids it").hint(GO_ON));
        }
        Ok(Channel {
            transport: Arc::new(Transport::new(self)?),
            gate: self.clone(),
            feature: feature.to_owned(),
            mode,
            conversation: conversation.map(str::to_owned),
            refused: Arc::default(),
        })
    }
}

impl Channel {
    pub fn ledger(&self) -> &Ledger {
        &self.gate.ledger
    }

    pub fn conversation(&self) -> Option<&str> {
        self.conversation.as_deref()
    }

    pub fn cancel(&self) -> &Cancel {
        &self.gate.cancel
    }

    /// Fails for a page that could never be fetched, so that nobody is asked about it.
    pub fn check_page(&self, url: &url::Url) -> Result<()> {
        self.transport.public_only.check(url)
    }

    pub fn is_attended(&self) -> bool {
        self.gate.person.is_some()
    }

    /// Whether the person sees even a routine errand.
    pub fn always_asks(&self) -> bool {
        self.standing_approval(&Need::Routine).is_none()
    }

    fn standing_approval(&self, need: &Need) -> Option<Approval> {
        let is_allowed = |grant: &String| self.gate.allowed.contains(grant);
        match need {
            Need::Routine if self.mode == Mode::Auto => Some(Approval::Setting),
            Need::Routine => is_allowed(&self.feature).then_some(Approval::Flag),
            Need::Doubtful(_) => None,
            Need::Grant(grants) => grants.iter().any(is_allowed).then_some(Approval::Flag),
        }
    }

    /// `compose` makes the parcels from the errand's text, or from the person's edit of it.
    pub fn clear<P: Parcel>(
        &self,
        mut errand: Errand,
        mut compose: impl FnMut(&str) -> Result<Vec<P>>,
    ) -> Result<Vec<Permit<P>>> {
        let mut parcels = compose(&errand.text)?;
        let mut approval = self.standing_approval(&errand.need);
        while approval.is_none() && !parcels.is_empty() {
            let shown = destinations(&parcels);
            match self.ask(&errand, &shown)? {
                None => approval = Some(Approval::Prompt),
                Some(text) => {
                    parcels = compose(&text)?;
                    approval = destinations(&parcels).is_subset(&shown).then_some(Approval::Edited);
                    errand = Errand { text, marks: Vec::new(), ..errand };
                }
            }
        }
        let Some(approval) = approval.filter(|_| !parcels.is_empty()) else {
            return Ok(Vec::new());
        };
        if self.conversation.is_some() {
            let destination = Vec::from_iter(destinations(&parcels)).join(", ");
            (self.gate.events)(Event::Sending { destination, purpose: errand.purpose.clone() });
        }
        let permit = |parcel| Permit {
            channel: self.clone(),
            parcel,
            purpose: errand.purpose.clone(),
            approval,
        };
        Ok(parcels.into_iter().map(permit).collect())
    }

    pub fn clear_one<P: Parcel>(
        &self,
        errand: Errand,
        mut compose: impl FnMut(&str) -> Result<P>,
    ) -> Result<Permit<P>> {
        let mut permits = self.clear(errand, |text| Ok(vec![compose(text)?]))?;
        Ok(permits.remove(0))
    }

    /// Returns the person's edit, if they made one.
    fn ask(&self, errand: &Errand, destinations: &BTreeSet<String>) -> Result<Option<String>> {
        let reason = if let Need::Doubtful(why) = &errand.need { Some(why.clone()) } else { None };
        let person = self.person(&errand.need)?;
        let mut refused = locked(&self.refused);
        let proposal = Proposal {
            purpose: errand.purpose.clone(),
            destination: Vec::from_iter(destinations.iter().cloned()).join(", "),
            text: errand.text.clone(),
            marks: errand.marks.clone(),
            reason,
            cost: errand.cost.clone(),
            is_editable: errand.is_editable,
        };
        let whole = [&proposal.purpose, &proposal.destination, &proposal.text]
            .map(String::as_str)
            .join("\n");
        let verdict = if refused.contains(&whole) {
            Verdict::Refused
        } else {
            person.approve(&proposal, &self.gate.cancel)?
        };
        match verdict {
            Verdict::Approved => Ok(None),
            Verdict::Edited { text } if errand.is_editable && !text.trim().is_empty() => {
                Ok(Some(text))
            }
            _ => {
                refused.insert(whole);
                Err(Problem::new("Nothing was sent: the user refused").hint(GO_ON))
            }
        }
    }

    /// Fails as [`Self::clear`] would for want of somebody to ask, before any work is spent on it.
    pub fn check_clearable(&self, need: &Need) -> Result<()> {
        self.standing_approval(need).map_or_else(|| self.person(need).map(drop), |_| Ok(()))
    }

    fn person(&self, need: &Need) -> Result<&dyn Person> {
        if let Some(person) = &self.gate.person {
            return Ok(&**person);
        }
        let (why, grant) = match need {
            Need::Routine => (String::new(), Some(&self.feature)),
            Need::Doubtful(why) => (format!(" ({why})"), None),
            Need::Grant(grants) => (String::new(), grants.first()),
        };
        let way = grant
            .map(|grant| format!(" The user can allow it for a run with --allow {grant}."))
            .unwrap_or_default();
        let next = if self.conversation.is_some() { GO_ON } else { "Run it in a terminal." };
        Err(Problem::new(format!(
            "Nothing was sent: it needs the user's approval{why}, and there is nobody to ask"
        ))
        .hint(format!("{next}{way}")))
    }
}

fn destinations(parcels: &[impl Parcel]) -> BTreeSet<String> {
    parcels.iter().map(Parcel::destination).collect()
}

impl<P: Parcel> Permit<P> {
    pub fn parcel(&self) -> &P {
        &self.parcel
    }

    /// Writes the ledger, and returns the record's id.
    pub(crate) fn record(&self, method: &str, sent: Sent<'_>, cost: Option<f64>) -> Result<String> {
        let record = Record {
            request: Some(method.to_owned()),
            conversation: self.channel.conversation.clone(),
            cost,
            ..Record::new(&self.parcel.destination(), &self.purpose, self.approval)
        };
        let id = record.id.clone();
        self.channel.gate.ledger.write(record, Some(sent)).map(|()| id)
    }
}
