use serde::{Deserialize, Serialize};

use crate::{Image, ModelInfo, Result};

/// Serves the `alcove` commands that a tool runs inside the sandbox. Requests are untrusted.
pub trait Broker: Send + Sync {
    fn serve(&self, request: &BrokerRequest, job: &dyn BrokerJob) -> BrokerReply;
}

/// Lets a request in hand pause the clock of the command that waits for it.
pub trait BrokerJob: Sync {
    /// The clock stands still for a while after each call.
    fn made_progress(&self);
    /// The clock stands still for as long as this is true: while a person, a model or a download is
    /// waited for.
    fn set_waiting(&self, awaiting: bool);
    /// The command has ended, so the job should end too.
    fn is_abandoned(&self) -> bool;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BrokerRequest {
    /// A command line, without the program's name. The other requests get a `Result` as JSON.
    Arguments(Vec<String>),
    /// The same, with the files that it names. The harness opens none for a tool.
    WithFiles(Vec<String>, Vec<FileCopy>),
    /// Where Tesseract is, once the person has agreed to install it.
    Ocr,
    /// What the model can take.
    Capacity,
    Ask(Question),
    /// The figures that the person and the tools have given in the conversation, other than by showing
    /// a file with one of these names.
    Figures(Vec<String>),
    Progress {
        done: usize,
        total: usize,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Capacity {
    pub model: ModelInfo,
    /// In tokens.
    pub window: usize,
}

/// For the model, in a fresh context and with no tools.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Question {
    pub system: String,
    pub text: String,
    pub images: Vec<Image>,
    /// The JSON schema that the answer must fit.
    pub schema: Option<serde_json::Value>,
    pub max_output: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Answer {
    pub text: String,
    pub is_cut_off: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BrokerReply {
    pub stdout: String,
    pub stderr: String,
    pub status: u8,
    /// For the command to save.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<FileCopy>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileCopy {
    pub path: String,
    pub base64: String,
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
