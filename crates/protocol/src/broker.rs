use serde::{Deserialize, Serialize};

use crate::{Image, Result};

/// Serves the `alcove` commands that a tool runs inside the sandbox. Requests are untrusted.
pub trait Broker: Sync {
    fn serve(&self, request: &BrokerRequest, job: &dyn BrokerJob) -> BrokerReply;
}

/// Lets a request in hand pause the clock of the command that waits for it.
pub trait BrokerJob {
    /// The clock stands still for a while after each call.
    fn made_progress(&self);
    /// The clock stands still for as long as this is true.
    fn set_awaiting_approval(&self, awaiting: bool);
    /// The command has ended, so the job should end too.
    fn is_abandoned(&self) -> bool;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BrokerRequest {
    /// A command line, without the program's name. The other requests get a `Result` as JSON.
    Arguments(Vec<String>),
    /// Where Tesseract is, once the person has agreed to install it.
    Ocr,
    /// What the vision model can take.
    Sight,
    /// What the vision model reads on a page, whose own text is `layer`.
    Transcribe { label: String, image: Image, layer: String },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BrokerReply {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
}

impl BrokerReply {
    pub fn success(stdout: impl Into<String>) -> Self {
        Self { stdout: stdout.into(), ..Self::default() }
    }

    pub fn of(result: &Result<impl Serialize>) -> Self {
        serde_json::to_string(result).map_or_else(Self::refusal, Self::success)
    }

    pub fn refusal(reason: impl std::fmt::Display) -> Self {
        Self { stderr: format!("{reason}\n"), status: 1, ..Self::default() }
    }
}
