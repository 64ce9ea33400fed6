use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{ModelInfo, Problem, ToolResult, Usage};

/// Where events go. A front end draws them and holds no logic of its own.
pub type EventSink = std::sync::Arc<dyn Fn(Event) + Send + Sync>;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event {
    Notice {
        text: String,
    },
    /// A download or another long job. `done` and `total` are bytes.
    Progress {
        label: String,
        done: u64,
        total: u64,
    },
    /// A command is working through files, rows or pages with the model.
    Counted {
        done: usize,
        total: usize,
    },
    Started {
        conversation: String,
        workspace: String,
        model: ModelInfo,
    },
    Prefill {
        done: u64,
        total: u64,
    },
    Reasoning {
        text: String,
    },
    Text {
        text: String,
    },
    /// The reply streamed so far is void, and the request is sent again.
    Retry {
        reason: String,
    },
    /// The model has sent nothing for this long.
    Waiting {
        seconds: u64,
    },
    Usage {
        #[serde(flatten)]
        usage: Usage,
        /// The tokens that Alcove lets a conversation take.
        window: usize,
    },
    /// `before` and `after` are tokens.
    Compacted {
        method: Compaction,
        before: usize,
        after: usize,
    },
    /// What the person typed during the turn has reached the model.
    Steered {
        text: String,
    },
    ToolCall {
        id: String,
        name: String,
        arguments: Value,
    },
    ToolResult(ToolResult),
    /// Something has been cleared to leave the machine. The ledger has what.
    Sending {
        destination: String,
        purpose: String,
    },
    Finished {
        #[serde(flatten)]
        outcome: Outcome,
        conversation: Option<String>,
        changes: Vec<FileChange>,
    },
}

impl Event {
    pub fn notice(text: impl Into<String>) -> Self {
        Self::Notice { text: text.into() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Compaction {
    /// Old results and reasoning were cleared.
    Masked,
    /// Old steps were replaced by the model's summary.
    Summarised,
    /// Old steps were replaced by a list that Alcove made of them.
    Listed,
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "status", rename_all = "snake_case")]
pub enum Outcome {
    Finished {
        answer: String,
    },
    Failed {
        error: Problem,
    },
    /// Alcove ended the turn. `answer` says what is done and what is not.
    Stopped {
        answer: String,
        error: Problem,
    },
    /// The person ended the turn.
    Interrupted,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FileChange {
    /// Relative to the workspace, or absolute when outside it. A folder ends in `/`.
    pub path: String,
    #[serde(flatten)]
    pub kind: ChangeKind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "change", rename_all = "snake_case")]
pub enum ChangeKind {
    Created,
    Modified,
    Deleted,
    Renamed { from: String },
}

impl Outcome {
    pub fn answer(&self) -> Option<&str> {
        match self {
            Self::Finished { answer } | Self::Stopped { answer, .. } => Some(answer),
            Self::Failed { .. } | Self::Interrupted => None,
        }
    }

    pub fn problem(&self) -> Option<&Problem> {
        match self {
            Self::Failed { error } | Self::Stopped { error, .. } => Some(error),
            Self::Finished { .. } | Self::Interrupted => None,
        }
    }
}
