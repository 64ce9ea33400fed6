use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use jiff::Timestamp;
use rayon::prelude::*;
use rustix::fs::FileType;
use serde::{Deserialize, Serialize};

use super::journal::Journal;
use super::node::{self, Change, Node};
use super::objects::Objects;
use super::tree::{Stamp, Tree};

/// How a folder looked at the last scan.
#[derive(Default)]
pub(super) struct Index {
    entries: HashMap<OsString, Seen>,
    journal: Journal,
    /// The paths at which the journal differs.
    unsaved: HashSet<OsString>,
}

/// In the journal: the entries that are new, and the paths that have gone.
type Record = (HashMap<OsString, Seen>, Vec<OsString>);

#[derive(Serialize, Deserialize)]
struct Seen {
    node: Node,
    stamp: Stamp,
    /// False while the file is so new that another write could leave its stamp the same.
    settled: bool,
    /// The number of the last scan that found it.
    #[serde(skip)]
    found_by: AtomicU64,
}

/// One look at a folder, before any file is read.
pub(super) struct Scan {
    started: Timestamp,
    /// The entries whose stamp is not the one in the index.
    stale: Vec<(OsString, Stamp)>,
    gone: Vec<OsString>,
    pub entries: usize,
    pub bytes: u64,
}

impl Scan {
    pub(super) fn files_to_read(&self) -> impl Iterator<Item = u64> {
        self.stale
            .iter()
            .filter(|(_, stamp)| stamp.kind() == FileType::RegularFile)
            .map(|(_, stamp)| stamp.size)
    }
}

/// How to go about reading the files that a scan found changed.
pub(super) struct Reading<'a> {
    pub objects: &'a Objects,
    /// Whether to keep a copy of this file of this size. An error ends the update.
    pub wanted: &'a (dyn Fn(&OsStr, u64) -> io::Result<bool> + Sync),
    /// Whether a copy that cannot be written is an error, or just a file without a copy.
    pub insist: bool,
}

impl Index {
    /// Reads the saved index unless this is it. One that is unreadable only costs a fresh scan.
    pub(super) fn sync_with(&mut self, path: &Path) {
        if self.unsaved.is_empty() && self.journal.is_all_of(path) {
            return;
        }
        *self = Self::default();
        let Ok((journal, records)) = Journal::read::<Record>(path) else { return };
        self.journal = journal;
        for (new, gone) in records {
            gone.iter().for_each(|path| _ = self.entries.remove(path));
            if self.entries.is_empty() { self.entries = new } else { self.entries.extend(new) }
        }
    }

    pub(super) fn save(&mut self, path: &Path) -> io::Result<()> {
        if self.unsaved.is_empty() {
            return Ok(());
        }
        if self.journal.has_room(path) {
            let new = self.unsaved.iter().filter_map(|path| self.entries.get_key_value(path));
            let gone = self.unsaved.iter().filter(|path| !self.entries.contains_key(*path));
            self.journal.append(path, &(HashMap::<_, _>::from_iter(new), Vec::from_iter(gone)))?;
        } else {
            self.journal = Journal::start(path, &(&self.entries, Vec::<OsString>::new()))?;
        }
        self.unsaved = HashSet::new();
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub(super) fn node(&self, path: &OsStr) -> Option<&Node> {
        self.entries.get(path).map(|seen| &seen.node)
    }

    pub(super) fn nodes(&self) -> impl Iterator<Item = (&OsStr, &Node)> {
        self.entries.iter().map(|(path, seen)| (path.as_os_str(), &seen.node))
    }

    /// `None` if the folder has more than `most` entries.
    pub(super) fn scan(&self, tree: &Tree, most: usize) -> io::Result<Option<Scan>> {
        let (started, number) = (Timestamp::now(), fastrand::u64(1..));
        let is_stale = |path: &OsStr, stamp: &Stamp| {
            let Some(seen) = self.entries.get(path) else { return true };
            seen.found_by.store(number, Ordering::Relaxed);
            !seen.is_current(stamp)
        };
        let Some(walk) = tree.walk(most, &is_stale)? else { return Ok(None) };
        let new = walk.chosen.iter().filter(|(path, _)| !self.entries.contains_key(path)).count();
        let mut gone = Vec::new();
        if walk.entries - new != self.entries.len() {
            let unfound = |seen: &Seen| seen.found_by.load(Ordering::Relaxed) != number;
            let entries = self.entries.iter().filter(|(_, seen)| unfound(seen));
            gone.extend(entries.map(|(path, _)| path.clone()));
        }
        let (entries, bytes) = (walk.entries - 1, walk.bytes);
        Ok(Some(Scan { started, stale: walk.chosen, gone, entries, bytes }))
    }

    /// Takes a scan in, and returns what changed, sorted by path.
    pub(super) fn update(
        &mut self,
        scan: Scan,
        tree: &Tree,
        reading: &Reading<'_>,
    ) -> io::Result<Vec<Change>> {
        let read = scan.stale.into_par_iter().map(|(path, stamp)| {
            let seen = read_node(tree, &path, &stamp, reading)?
                .map(|node| Seen::new(node, stamp, scan.started));
            Ok((path, seen))
        });
        let read: Vec<_> = read.collect::<io::Result<_>>()?;
        let mut changes = Vec::new();
        for (path, seen) in read.into_iter().chain(scan.gone.into_iter().map(|path| (path, None))) {
            let after = seen.as_ref().map(|seen| seen.node.clone());
            let is_settled = seen.as_ref().is_some_and(|seen| seen.settled);
            let before = match seen {
                Some(seen) => self.entries.insert(path.clone(), seen),
                None => self.entries.remove(&path),
            };
            let before = before.map(|seen| seen.node);
            self.unsaved.extend((is_settled || before != after).then(|| path.clone()));
            if !node::same(before.as_ref(), after.as_ref()) {
                changes.push(Change { path, before, after });
            }
        }
        changes.sort_by(|left, right| left.path.cmp(&right.path));
        Ok(changes)
    }

    /// Notes that each of these paths is as it was `before`, pending the next scan.
    pub(super) fn roll_back(&mut self, changes: &[Change]) {
        for Change { path, before, .. } in changes {
            let stamp = self.entries.remove(path).map(|seen| seen.stamp).unwrap_or_default();
            let seen = |node| Seen { node, stamp, settled: false, found_by: AtomicU64::new(0) };
            self.entries.extend(before.clone().map(|node| (path.clone(), seen(node))));
            self.unsaved.insert(path.clone());
        }
    }
}

impl Seen {
    fn new(node: Node, stamp: Stamp, scanned: Timestamp) -> Self {
        // File clocks tick coarsely: every few milliseconds, or on FAT every two seconds.
        let tick = Duration::from_millis(if stamp.changed.1 == 0 { 2100 } else { 20 });
        let safe = scanned - tick;
        let has_copy = !matches!(node, Node::File { content: None, .. });
        Self {
            node,
            stamp,
            found_by: AtomicU64::new(0),
            settled: has_copy
                && stamp.changed < (safe.as_second(), safe.subsec_nanosecond() as u32),
        }
    }

    fn is_current(&self, stamp: &Stamp) -> bool {
        match self.node {
            Node::Folder { mode } => {
                stamp.kind() == FileType::Directory && stamp.permissions() == mode
            }
            _ => self.settled && self.stamp == *stamp,
        }
    }
}

/// `None` if the entry has gone since the scan.
fn read_node(
    tree: &Tree,
    path: &OsStr,
    stamp: &Stamp,
    reading: &Reading<'_>,
) -> io::Result<Option<Node>> {
    let mode = stamp.permissions();
    let file = |content, size| Some(Node::File { mode, size, modified: stamp.modified, content });
    Ok(match stamp.kind() {
        FileType::Directory => Some(Node::Folder { mode }),
        FileType::Symlink => tree.read_link(path).ok().map(|target| Node::Link { target }),
        FileType::RegularFile if !(reading.wanted)(path, stamp.size)? => file(None, stamp.size),
        FileType::RegularFile => {
            match tree.open_file(path).map(|opened| reading.objects.add(opened)) {
                Ok(Ok((content, size))) => file(Some(content), size),
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                // Somebody else's file, which no tool can read either; or one too deep to name.
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::PermissionDenied | ErrorKind::InvalidFilename
                    ) =>
                {
                    file(None, stamp.size)
                }
                Ok(Err(error)) | Err(error) if reading.insist => return Err(error),
                Ok(Err(_)) | Err(_) => file(None, stamp.size),
            }
        }
        _ => Some(Node::Special),
    })
}
