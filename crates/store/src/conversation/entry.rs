use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use alcove_protocol::{Effort, FileChange, Message, Outcome, Usage};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub(super) const VERSION: u32 = 1;

/// The first line of a log.
#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub version: u32,
    pub created: Timestamp,
    pub workspace: StoredPath,
}

/// Every further line. `parent` leaves room for a conversation to branch.
#[derive(Serialize, Deserialize)]
pub(super) struct Line<E> {
    pub id: u64,
    pub parent: Option<u64>,
    pub time: Timestamp,
    pub entry: E,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    /// The model from here on, so that `resume` can take it up again.
    Model(ModelChoice),
    /// The flags that widened the sandbox for a run. They are never given again unasked.
    Widened {
        flags: String,
    },
    /// Undo's name for the turn that begins.
    TurnStarted {
        name: String,
    },
    Message(Message),
    Usage(Usage),
    TurnEnded {
        outcome: Outcome,
        changes: Vec<FileChange>,
    },
    /// The person took back a turn's changes to these files.
    Undone {
        paths: Vec<String>,
    },
}

/// A model as the person names it, in flags or in settings.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelChoice {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub server: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key_file: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub context: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<Effort>,
}

/// A path as text where it is text, and as bytes where it is not.
#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum StoredPath {
    Text(String),
    Bytes(Vec<u8>),
}

impl From<&Path> for StoredPath {
    fn from(path: &Path) -> Self {
        path.as_os_str()
            .to_owned()
            .into_string()
            .map_or_else(|raw| Self::Bytes(raw.into_vec()), Self::Text)
    }
}

impl From<StoredPath> for PathBuf {
    fn from(path: StoredPath) -> Self {
        match path {
            StoredPath::Text(text) => text.into(),
            StoredPath::Bytes(bytes) => OsString::from_vec(bytes).into(),
        }
    }
}
