//! How much undo protects and keeps, and what it lets go when it is full.

use std::collections::{BTreeSet, HashMap};
use std::io;
use std::path::Path;

use alcove_protocol::{Context, Event, Result};
use bytesize::{ByteSize, GB, MB};
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use super::index::Scan;
use super::objects::footprint;
use super::{Lock, TurnName, Undo};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Capacity {
    /// The most entries in one folder.
    pub folder_files: usize,
    pub folder_size: ByteSize,
    /// For all folders and turns together.
    pub storage: ByteSize,
}

impl Default for Capacity {
    fn default() -> Self {
        Self { folder_files: 300_000, folder_size: ByteSize(10 * GB), storage: ByteSize(25 * GB) }
    }
}

/// Left free for the log, and for the tool's own work.
const SPARE_DISK: u64 = 64 * MB;

impl Capacity {
    pub(super) fn too_many_files(&self) -> String {
        format!("it holds more than {} files", self.folder_files)
    }

    /// Why a folder cannot be protected, if it cannot.
    pub(super) fn objection(&self, scan: &Scan, store: &Path) -> Option<String> {
        let size = |bytes| ByteSize(bytes).display().si();
        let limit = self.folder_size.min(self.storage).0;
        if scan.entries > self.folder_files {
            return Some(self.too_many_files());
        }
        if scan.bytes > limit {
            return Some(format!(
                "it holds {}, and the limit is {}",
                size(scan.bytes),
                size(limit)
            ));
        }
        let needed: u64 = scan.files_to_read().map(footprint).sum();
        let free = crate::disk::free_space(store);
        (needed > 0 && needed + SPARE_DISK > free)
            .then(|| format!("a copy needs {}, and the disk has {} free", size(needed), size(free)))
    }
}

impl Undo {
    /// Brings the storage back under its cap, least recently used folder first. `held` are the
    /// folders whose lock the caller has. The turn in hand always stays.
    pub(super) fn make_room(&self, held: &mut [Folder], current: &TurnName) -> Result<()> {
        let mut others = self.folders()?;
        let mut used: u64 = others.iter().map(Folder::usage).sum();
        let cap = self.capacity.storage.0;
        if used <= cap {
            return Ok(());
        }
        others.retain(|other| held.iter().all(|folder| folder.store() != other.store()));
        others.sort_by_cached_key(|folder| {
            folder.store().metadata().and_then(|status| status.modified()).ok()
        });
        // Well under the cap, so that the next call does not start this again.
        let goal = cap / 10 * 8;
        let mut let_go = Vec::new();
        let mut shrink = |folder: &mut Folder, in_use: bool| -> Result<()> {
            if used > goal {
                let before = folder.usage();
                let after = shrink(folder, used - goal, current, in_use, &mut let_go)
                    .context("Cannot trim the undo data")?;
                used = (used + after).saturating_sub(before);
            }
            Ok(())
        };
        for folder in &mut others {
            if let Some(_lock) = Lock::try_for(std::slice::from_ref(folder)) {
                self.catch_up(folder)?;
                shrink(folder, false)?;
            }
        }
        held.iter_mut().try_for_each(|folder| shrink(folder, true))?;
        if !let_go.is_empty() {
            let conversations: BTreeSet<_> = let_go.iter().map(TurnName::conversation).collect();
            (self.events)(Event::notice(format!(
                "Undo storage passed its cap of {}, so {} older turn(s) can no longer be undone, from: {}. \
                 `storage` under [undo] in the settings sets the cap.",
                self.capacity.storage.display().si(),
                let_go.len(),
                Vec::from_iter(conversations).join(", "),
            )));
        }
        Ok(())
    }
}

/// Frees about `excess` bytes, oldest turn first, and returns the bytes left.
fn shrink(
    folder: &mut Folder,
    excess: u64,
    current: &TurnName,
    in_use: bool,
    let_go: &mut Vec<TurnName>,
) -> io::Result<u64> {
    let goal = folder.usage().saturating_sub(excess);
    let mut used = folder.sweep()?;
    let turns = folder.turns()?;
    // A copy is freed with the newest turn that needs it, unless the folder still holds that content.
    let mut last_needed = HashMap::new();
    for (position, name) in turns.iter().enumerate() {
        last_needed.extend(folder.turn(name)?.contents().map(|content| (content, position)));
    }
    for content in folder.index.nodes().filter_map(|(_, node)| node.content()) {
        last_needed.remove(&content);
    }
    let mut frees = vec![0; turns.len()];
    for (content, position) in last_needed {
        frees[position] +=
            folder.objects.path(content).metadata().map_or(0, |status| footprint(status.len()));
    }
    let old = turns.iter().take_while(|name| *name != current).count();
    // Turns past the last one that frees anything would go for nothing.
    let worth_dropping = if in_use {
        frees[..old].iter().rposition(|&bytes| bytes > 0).map_or(0, |last| last + 1)
    } else {
        old
    };
    for (name, freed) in turns.into_iter().zip(frees).take(worth_dropping) {
        if used > goal {
            folder.remove_turn(&name)?;
            let_go.push(name);
            used = used.saturating_sub(freed);
        }
    }
    if used > goal && !in_use {
        folder.drop_index()?;
    }
    folder.sweep()
}
