use std::ffi::OsString;

use blake3::Hash;
use serde::{Deserialize, Serialize};

/// Seconds and nanoseconds since 1970.
pub(super) type Time = (i64, u32);

/// What stands at a path, as far as undo cares.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) enum Node {
    /// `content` is `None` when there is no copy: the file was unreadable, or over the limits.
    File {
        mode: u32,
        size: u64,
        modified: Time,
        content: Option<Hash>,
    },
    Link {
        target: OsString,
    },
    Folder {
        mode: u32,
    },
    /// A pipe, a socket or a device.
    Special,
}

/// One path before and after. `None` is nothing there.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Change {
    pub path: OsString,
    pub before: Option<Node>,
    pub after: Option<Node>,
}

impl Node {
    pub(super) fn content(&self) -> Option<Hash> {
        match self {
            Self::File { content, .. } => *content,
            _ => None,
        }
    }

    pub(super) fn is_folder(&self) -> bool {
        matches!(self, Self::Folder { .. })
    }
}

/// A new time alone is no change.
pub(super) fn same(left: Option<&Node>, right: Option<&Node>) -> bool {
    match (left, right) {
        (
            Some(Node::File { mode, size, modified, content }),
            Some(Node::File { mode: m, size: s, modified: t, content: c }),
        ) => {
            mode == m
                && size == s
                && if content.is_some() && c.is_some() { content == c } else { modified == t }
        }
        _ => left == right,
    }
}
