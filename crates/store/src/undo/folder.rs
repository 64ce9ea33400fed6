//! One folder's store. Whatever changes it is called under the folder's [`Lock`](super::Lock).

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use alcove_protocol::{Context, Result};
use blake3::Hash;
use serde::{Deserialize, Serialize};

use super::capacity::Capacity;
use super::index::{Index, Reading, Scan};
use super::node::{Change, Time};
use super::objects::Objects;
use super::restore::restore;
use super::tree::Tree;
use super::turn::{Turn, TurnName};
use super::{protected, reserve};
use crate::disk;

/// Where a turn whose record is damaged keeps the copies that may be its own.
pub(super) const NAMELESS: &str = "nameless";
/// Exists while a call runs. The sandbox keeps it touched, as the call's witness.
const PENDING: &str = "pending";
const INDEX: &str = "index";
const ROOT: &str = "root";
/// What the person is yet to be told of a recovery that nobody watched.
const UNTOLD: &str = "untold";
const USAGE: &str = "usage";

pub(super) struct Folder {
    root: PathBuf,
    store: PathBuf,
    pub index: Index,
    pub objects: Objects,
    /// Whether copies were added since this was last cleared.
    pub grew: bool,
    /// Whether the last call left any change.
    pub changed: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Pending {
    pub turn: TurnName,
    /// Tells one call from another. Never 0.
    pub step: u32,
}

/// Protected files that a call changed, and that were put back.
#[derive(Debug)]
pub struct Refusal {
    pub paths: Vec<String>,
    /// Those that could not be put back, each with the reason.
    pub failed: Vec<String>,
    /// Holds the tool's versions.
    pub kept: Option<PathBuf>,
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "A tool changed files that other programs run or obey, and Alcove put them back: {}.",
            self.listed()
        )?;
        self.failed.iter().try_for_each(|failure| write!(out, " Check {failure}."))?;
        self.kept
            .iter()
            .try_for_each(|kept| write!(out, " The tool's versions are in {}", kept.display()))
    }
}

impl Refusal {
    /// The first few paths.
    pub fn listed(&self) -> String {
        let (shown, rest) = self.paths.split_at(self.paths.len().min(8));
        let more =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        shown.join(", ") + &more
    }
}

impl Folder {
    pub(super) fn open(home: &Path, root: &Path) -> Result<Self> {
        let folder = Self::new(root.to_owned(), home.join(super::fingerprint(root)));
        folder.create().with_context(|| format!("Cannot create {}", folder.store.display()))?;
        Ok(folder)
    }

    pub(super) fn at(store: PathBuf) -> Option<Self> {
        let root = fs::read(store.join(ROOT)).ok().filter(|root| !root.is_empty())?;
        Some(Self::new(OsString::from_vec(root).into(), store))
    }

    fn new(root: PathBuf, store: PathBuf) -> Self {
        Self {
            objects: Objects::new(store.join("objects")),
            index: Index::default(),
            grew: false,
            changed: false,
            root,
            store,
        }
    }

    fn create(&self) -> io::Result<()> {
        ["objects", "turns", "users"]
            .iter()
            .try_for_each(|part| fs::create_dir_all(self.store.join(part)))
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    pub(super) fn store(&self) -> &Path {
        &self.store
    }

    /// Notes that the store holds copies on this conversation's behalf.
    pub(super) fn add_user(&self, conversation: &str) -> io::Result<()> {
        if !self.is_used_by(conversation) {
            let (path, root) = (self.store.join(ROOT), self.root.as_os_str().as_encoded_bytes());
            if !fs::read(&path).is_ok_and(|saved| saved == root) {
                disk::replace(&path, root).and_then(|()| disk::flush(&path))?;
            }
            fs::write(self.store.join("users").join(conversation), "")?;
        }
        Ok(())
    }

    pub(super) fn remove_user(&self, conversation: &str) -> io::Result<()> {
        fs::remove_file(self.store.join("users").join(conversation))
    }

    pub(super) fn users(&self) -> io::Result<Vec<String>> {
        disk::names(&self.store.join("users"))
    }

    pub(super) fn is_used_by(&self, conversation: &str) -> bool {
        self.store.join("users").join(conversation).exists()
    }

    pub(super) fn usage(&self) -> u64 {
        super::load(&self.store.join(USAGE)).ok().flatten().map_or(0, u64::from_le_bytes)
    }

    /// In place, as its length never changes: ext4 starts to flush a file that replaces another.
    fn set_usage(&self, bytes: u64) -> io::Result<()> {
        let path = self.store.join(USAGE);
        let mut file = fs::File::options().write(true).create(true).truncate(false).open(path)?;
        let encoded = super::encode(&bytes.to_le_bytes())?;
        file.write_all(&encoded).and_then(|()| file.set_len(encoded.len() as u64))
    }

    /// Oldest first.
    pub(super) fn turns(&self) -> io::Result<Vec<TurnName>> {
        Ok(disk::names(&self.store.join("turns"))?.into_iter().map(TurnName).collect())
    }

    pub(super) fn turn(&self, name: &TurnName) -> io::Result<Turn> {
        Turn::open(self.store.join("turns").join(&name.0))
    }

    pub(super) fn remove_turn(&self, name: &TurnName) -> io::Result<()> {
        disk::remove_all(&self.store.join("turns").join(&name.0))
    }

    /// Whether one of the `wanted` turns has begun a call here and not ended it.
    pub(super) fn has_open_call(&self, wanted: impl Fn(&TurnName) -> bool) -> bool {
        super::load(&self.store.join(PENDING))
            .ok()
            .flatten()
            .is_some_and(|pending: Pending| wanted(&pending.turn))
    }

    pub(super) fn tell_later(&self, notice: &str) -> io::Result<()> {
        fs::write(self.store.join(UNTOLD), notice)
    }

    pub(super) fn take_untold(&self) -> Option<String> {
        let path = self.store.join(UNTOLD);
        fs::read_to_string(&path).ok().filter(|_| fs::remove_file(&path).is_ok())
    }

    /// Reads what other runs have saved, and ends the call of one that crashed.
    pub(super) fn catch_up(&mut self, capacity: &Capacity) -> Result<Option<Refusal>> {
        self.index.sync_with(&self.store.join(INDEX));
        let root = self.root.clone();
        self.end_crashed_call(capacity)
            .with_context(|| format!("Cannot recover the undo data for {}", root.display()))
    }

    fn end_crashed_call(&mut self, capacity: &Capacity) -> io::Result<Option<Refusal>> {
        let path = self.store.join(PENDING);
        let Some(witness) = disk::if_present(fs::File::open(&path))? else { return Ok(None) };
        // The warden holds this until it has killed the last process of the call.
        witness.lock()?;
        let status = witness.metadata()?;
        match super::load(&path).ok().flatten() {
            Some(pending) if self.root.is_dir() && !self.index.is_empty() => self.end_call(
                &pending,
                capacity,
                Some((status.mtime(), status.mtime_nsec() as u32)),
            ),
            _ => {
                if self.root.is_dir() {
                    self.tell_later(&format!(
                        "A command in {} was cut short and its undo data is damaged, so undo cannot take back what it changed.",
                        self.root.display()
                    ))?;
                }
                fs::remove_file(path).map(|()| None)
            }
        }
    }

    /// Takes in a scan, and keeps a copy of each file that `reading` wants.
    pub(super) fn take_in(
        &mut self,
        scan: Scan,
        tree: &Tree,
        insist: bool,
        wanted: &(dyn Fn(&OsStr, u64) -> io::Result<bool> + Sync),
    ) -> io::Result<Vec<Change>> {
        let changes =
            self.index.update(scan, tree, &Reading { objects: &self.objects, wanted, insist });
        // Only the person's own versions are worth waiting for the disk.
        let added = self.objects.settle(insist)?;
        if added > 0 {
            self.grew = true;
            self.set_usage(self.usage() + added)?;
        }
        changes
    }

    /// Looks at the folder whatever its size. Past the limits, only protected files are copied.
    pub(super) fn look(&mut self, tree: &Tree, capacity: &Capacity) -> io::Result<Vec<Change>> {
        let scan = self.index.scan(tree, usize::MAX)?.ok_or(io::ErrorKind::InvalidData)?;
        let fits = capacity.objection(&scan, &self.store).is_none();
        self.take_in(scan, tree, false, &|path, size| {
            Ok(fits || (size < 1 << 20 && protected::may_be_protected(path)))
        })
    }

    pub(super) fn save_index(&mut self) -> io::Result<()> {
        self.index.save(&self.store.join(INDEX))
    }

    /// Returns the call's witness.
    pub(super) fn begin_call(&mut self, pending: &Pending) -> io::Result<PathBuf> {
        self.save_index()?;
        reserve::set_aside(&self.store);
        super::save(&self.store.join(PENDING), pending)?;
        // After a power cut, these two are all that tells what the call changed.
        [INDEX, PENDING].iter().try_for_each(|name| disk::flush(&self.store.join(name)))?;
        Ok(self.store.join(PENDING))
    }

    /// Records what a call changed. `crashed_at` is the last moment at which it can have run.
    pub(super) fn end_call(
        &mut self,
        pending: &Pending,
        capacity: &Capacity,
        crashed_at: Option<Time>,
    ) -> io::Result<Option<Refusal>> {
        reserve::release_if_needed(&self.store);
        let tree = Tree::open(&self.root)?;
        let changes = self.look(&tree, capacity)?;
        let mut refusal = None;
        let count = changes.len();
        if !changes.is_empty() {
            let mut turn = self.turn(&pending.turn)?;
            if turn.last_step != pending.step {
                turn.last_step = pending.step;
                refusal = self.record(&mut turn, &tree, changes, crashed_at);
                turn.save()?;
            }
        }
        self.changed = count > refusal.as_ref().map_or(0, |refusal| refusal.paths.len());
        self.save_index()?;
        fs::remove_file(self.store.join(PENDING))?;
        Ok(refusal)
    }

    fn record(
        &mut self,
        turn: &mut Turn,
        tree: &Tree,
        changes: Vec<Change>,
        crashed_at: Option<Time>,
    ) -> Option<Refusal> {
        let refusals = protected::refusals(&self.root, &self.index, &self.objects, &changes);
        let created: HashSet<_> = changes
            .iter()
            .filter(|change| change.before.is_none())
            .map(|change| Path::new(&change.path))
            .collect();
        let mut refused = Vec::new();
        for (change, is_refused) in changes.iter().zip(refusals) {
            let later = crashed_at.is_some_and(|crash| {
                last_touched(tree, Path::new(&change.path), &created) > Some(crash)
            });
            if !later && is_refused {
                refused.push(change.clone());
            } else if !later || change.before.is_some() {
                turn.take_in(change.clone(), later);
            }
        }
        (!refused.is_empty()).then(|| self.refuse(turn, tree, refused))
    }

    fn refuse(&mut self, turn: &mut Turn, tree: &Tree, mut changes: Vec<Change>) -> Refusal {
        let label = format!("refused-{:08x}", turn.last_step);
        let mut refusal = Refusal { paths: Vec::new(), failed: Vec::new(), kept: None };
        for change in &changes {
            // A version that cannot be kept must go all the same.
            if change.after.as_ref().is_some_and(|node| {
                turn.keep(&self.objects, &label, &change.path, node).unwrap_or(false)
            }) {
                refusal.kept = Some(turn.kept_folder(&label));
            }
        }
        let mut results = restore(tree, &self.objects, &changes).into_iter();
        changes.retain(|change| {
            refusal.paths.push(change.path.to_string_lossy().into_owned());
            let Some(Err(error)) = results.next() else { return true };
            refusal
                .failed
                .push(format!("{}, which could not be put back: {error}", change.path.display()));
            turn.take_in(change.clone(), false);
            false
        });
        self.index.roll_back(&changes);
        refusal
    }

    /// The index goes too: it is what holds the files that the conversation made or saw.
    pub(super) fn forget(&mut self, conversation: &str) -> io::Result<()> {
        // While its turns still name its copies, so that none of those is sheltered.
        self.account_for_copies()?;
        for turn in self.turns()?.iter().filter(|turn| turn.conversation() == conversation) {
            self.remove_turn(turn)?;
        }
        self.drop_index()?;
        self.sweep()?;
        self.remove_user(conversation)?;
        if self.users()?.is_empty() {
            fs::remove_file(self.store.join(ROOT))?;
        }
        Ok(())
    }

    pub(super) fn drop_index(&mut self) -> io::Result<()> {
        self.index = Index::default();
        for name in [INDEX, "index.partial"] {
            disk::if_present(fs::remove_file(self.store.join(name)))?;
        }
        Ok(())
    }

    /// The contents that the index or some turn needs. Beside a damaged record any other may be
    /// the last copy of a file, so those are first given to that turn to keep.
    pub(super) fn account_for_copies(&self) -> io::Result<HashSet<Hash>> {
        let mut wanted: HashSet<_> =
            self.index.nodes().filter_map(|(_, node)| node.content()).collect();
        let mut shelters = Vec::new();
        for name in self.turns()? {
            let turn = self.turn(&name)?;
            wanted.extend(turn.contents());
            shelters.extend(turn.is_damaged.then(|| turn.kept_folder(NAMELESS)));
        }
        for shelter in shelters.iter().filter(|shelter| !shelter.exists()) {
            fs::create_dir_all(shelter)?;
            for content in self.objects.all()?.into_iter().filter(|one| !wanted.contains(one)) {
                self.objects.link_to(content, &shelter.join(content.to_string()))?;
            }
        }
        Ok(wanted)
    }

    /// Removes the copies that nothing needs, and returns the bytes that are left.
    pub(super) fn sweep(&mut self) -> io::Result<u64> {
        let wanted = self.account_for_copies()?;
        let bytes = self.objects.retain(&wanted)?;
        self.set_usage(bytes).map(|()| bytes)
    }
}

/// The latest moment at which a path can have changed. A deletion shows only in the folder above
/// it, and a move only in the folder that was moved.
fn last_touched(tree: &Tree, path: &Path, created: &HashSet<&Path>) -> Option<Time> {
    let changed_at = |path: &Path| tree.changed_at(path.as_os_str());
    let new_folders = path.ancestors().skip(1).take_while(|folder| created.contains(folder));
    new_folders.filter_map(changed_at).chain(path.ancestors().find_map(changed_at)).max()
}
