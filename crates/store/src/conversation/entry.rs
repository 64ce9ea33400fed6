use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use alcove_protocol::{Compaction, Effort, FileChange, Message, Outcome, Reply, Usage};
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
    /// `name` is undo's for the turn, and `model` the server's for the model.
    TurnStarted {
        name: String,
        model: String,
    },
    Message(Message),
    /// A reply as the model wrote it, where the conversation goes on with a mended or shortened one.
    Original(Reply),
    /// For the request that the next reply, or the next compaction's summary, answers.
    Usage(Usage),
    /// From here on these messages stand for all earlier ones.
    Compacted {
        method: Compaction,
        summary: String,
        messages: Vec<Message>,
    },
    Seen(Sighting),
    TurnEnded {
        outcome: Outcome,
        changes: Vec<FileChange>,
    },
    /// The person took back a turn's changes to these files.
    Undone {
        paths: Vec<String>,
    },
}

/// A version of a file that the model has read or written.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub path: String,
    pub hash: String,
    /// How many lines from its start the model has seen. `None` is all of them.
    pub lines: Option<usize>,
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
    /// The model takes images, though its server does not say.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub vision: bool,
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
