//! What a conversation has done outside the folder, and the files that it was sent from there.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use alcove_protocol::{Context, Result};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dealing {
    /// These three are in the words that the model was told.
    Drafted(String),
    Mailed(String),
    Done(String),
    /// Such as an attachment, with the BLAKE3 hash of its bytes.
    Received {
        name: String,
        hash: String,
    },
}

/// One a line, where no tool can read or change them.
#[derive(Clone)]
pub struct Dealings(PathBuf);

impl Dealing {
    pub fn received(path: &str, bytes: &[u8]) -> Self {
        let name = path.rsplit('/').next().unwrap_or(path).to_owned();
        Self::Received { name, hash: blake3::hash(bytes).to_string() }
    }

    pub fn deed(&self) -> Option<&str> {
        match self {
            Self::Drafted(words) | Self::Mailed(words) | Self::Done(words) => Some(words),
            Self::Received { .. } => None,
        }
    }
}

impl Dealings {
    /// `folder` is the conversation's own.
    pub fn of(folder: &Path) -> Self {
        Self(folder.join("dealings.jsonl"))
    }

    pub fn add(&self, dealing: &Dealing) -> Result<()> {
        let append = || {
            // The first line end closes whatever a crash left.
            let line = format!("\n{}\n", serde_json::to_string(dealing)?);
            File::options().append(true).create(true).open(&self.0)?.write_all(line.as_bytes())
        };
        append().context("Cannot note what was done")
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<Dealing> {
        let bytes = std::fs::read(&self.0).unwrap_or_default();
        let lines = bytes.split(|&byte| byte == b'\n');
        lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()
    }
}
