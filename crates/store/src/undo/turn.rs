use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use blake3::Hash;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::node::{self, Change, Node};
use super::objects::Objects;
use crate::disk;

/// `TIME-WORKSPACE-CONVERSATION`: sorts by age, and can be searched without opening anything.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct TurnName(pub String);

impl TurnName {
    pub(super) fn new(workspace: &Path, conversation: &str) -> Self {
        Self(format!(
            "{:016}-{}-{conversation}",
            Timestamp::now().as_microsecond(),
            super::fingerprint(workspace)
        ))
    }

    pub(super) fn is_in(&self, workspace: &Path) -> bool {
        self.0.split('-').nth(1) == Some(&super::fingerprint(workspace))
    }

    pub(super) fn conversation(&self) -> &str {
        self.0.splitn(3, '-').nth(2).unwrap_or_default()
    }
}

/// What one turn did to one folder, all its calls taken together.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Turn {
    /// The last call taken in, so that recovery never takes one twice.
    pub last_step: u32,
    pub undone: bool,
    pub effects: BTreeMap<OsString, Effect>,
    /// The contents that are linked under `kept/`.
    kept: Vec<Hash>,
    /// Its record could not be read, so it has no effects.
    #[serde(skip)]
    pub is_damaged: bool,
    #[serde(skip)]
    folder: PathBuf,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Effect {
    pub before: Option<Node>,
    pub after: Option<Node>,
    /// Set if the person changed the path between two calls: how it was before the first.
    /// `before` is then the person's version.
    pub original: Option<Node>,
    /// Changed after a crash, so probably by the person.
    pub doubtful: bool,
    /// An undo has set about it, and may have been cut short.
    pub is_being_undone: bool,
}

impl Effect {
    /// Whether `now` is what the turn left there, or what an undo that was cut short made of that:
    /// nothing, or a folder that is yet to get its mode.
    pub(super) fn accounts_for(&self, now: Option<&Node>) -> bool {
        let was_folder = self.before.as_ref().is_some_and(Node::is_folder);
        let is_half_way =
            self.is_being_undone && now.is_none_or(|now| was_folder && now.is_folder());
        is_half_way || (!self.doubtful && node::same(now, self.after.as_ref()))
    }
}

impl Turn {
    const RECORD: &str = "record";

    /// An empty turn if nothing has been recorded in `folder`.
    pub(super) fn open(folder: PathBuf) -> io::Result<Self> {
        let turn = match super::load(&folder.join(Self::RECORD)) {
            Err(error) if error.kind() == io::ErrorKind::InvalidData => {
                Self { is_damaged: true, ..Self::default() }
            }
            other => other?.unwrap_or_default(),
        };
        Ok(Self { folder, ..turn })
    }

    pub(super) fn save(&self) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let path = self.folder.join(Self::RECORD);
        super::save(&path, self).and_then(|()| disk::flush(&path))
    }

    pub(super) fn take_in(&mut self, change: Change, doubtful: bool) {
        let Change { path, before, after } = change;
        // A turn that was undone goes on if a crash kept that from the log.
        if std::mem::take(&mut self.undone) {
            self.effects.clear();
        }
        let (before, original) = match self.effects.remove(&path) {
            Some(earlier) if node::same(earlier.after.as_ref(), before.as_ref()) => {
                (earlier.before, earlier.original)
            }
            Some(earlier) => (before, earlier.original.or(earlier.before)),
            None => (before, None),
        };
        let effect = Effect { before, after, original, doubtful, is_being_undone: false };
        if effect.original.is_some() || !node::same(effect.before.as_ref(), effect.after.as_ref()) {
            self.effects.insert(path, effect);
        }
    }

    pub(super) fn kept_folder(&self, label: &str) -> PathBuf {
        self.folder.join("kept").join(label)
    }

    /// Puts `node` where the person can open it. Returns whether there was anything to keep.
    pub(super) fn keep(
        &mut self,
        objects: &Objects,
        label: &str,
        path: &OsStr,
        node: &Node,
    ) -> io::Result<bool> {
        if node.content().is_none() && !matches!(node, Node::Link { .. }) {
            return Ok(false);
        }
        let destination = self.kept_folder(label).join(path);
        destination.parent().map(fs::create_dir_all).transpose()?;
        disk::if_present(fs::remove_file(&destination))?;
        if let Some(content) = node.content() {
            objects.link_to(content, &destination)?;
            self.kept.push(content);
        } else if let Node::Link { target } = node {
            std::os::unix::fs::symlink(target, destination)?;
        }
        Ok(true)
    }

    /// The contents that must stay for as long as this turn does.
    pub(super) fn contents(&self) -> impl Iterator<Item = Hash> {
        let earlier = self.effects.values().flat_map(|effect| [&effect.before, &effect.original]);
        earlier.filter_map(|node| node.as_ref()?.content()).chain(self.kept.iter().copied())
    }
}
