//! Undo works from snapshots, so it does not matter which tool made a change.
//!
//! Each writable folder has a store: an index of how the folder last looked, one copy of each
//! distinct content, and a record for each turn. A tool call is framed by two scans under a lock.
//! What differs at the first is the person's doing; what differs at the second is the tool's.

mod capacity;
mod folder;
mod git_config;
mod index;
mod journal;
mod listing;
mod lock;
mod node;
mod objects;
mod protected;
mod reserve;
mod restore;
mod revert;
mod tracker;
mod tree;
mod turn;

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use alcove_protocol::{Cancel, Context, Event, EventSink, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::disk;
pub use capacity::Capacity;
use folder::Folder;
pub use folder::Refusal;
use lock::Lock;
pub use revert::UndoReport;
pub use tracker::{Begun, Ended, Step, Tracker};
use turn::TurnName;

/// The undo data of every folder.
#[derive(Clone)]
pub struct Undo {
    home: PathBuf,
    capacity: Capacity,
    events: EventSink,
    cancel: Cancel,
}

impl Undo {
    pub fn new(home: PathBuf, capacity: Capacity, events: EventSink, cancel: Cancel) -> Self {
        Self { home, capacity, events, cancel }
    }

    /// Finishes the bookkeeping of any call in these folders that a crash cut short.
    pub fn recover(&self, roots: &[PathBuf]) -> Result<()> {
        for mut folder in self.stores_of(roots) {
            self.tell_untold(&folder);
            // A folder that is locked has a live run in it, which has seen to this.
            if folder.has_open_call(|_| true)
                && let Some(_lock) = Lock::try_for(std::slice::from_ref(&folder))
            {
                self.catch_up(&mut folder)?;
            }
        }
        Ok(())
    }

    /// The same at the moment of the crash, before the person can change anything. With nobody
    /// listening, what there is to say is kept for the next run.
    pub fn recover_unattended(&self, roots: &[PathBuf]) -> Result<()> {
        for mut folder in self.stores_of(roots) {
            let _lock = Lock::wait_for(std::slice::from_ref(&folder), &self.cancel, || {})?;
            if let Some(refusal) = folder.catch_up(&self.capacity)? {
                folder.tell_later(&refusal.to_string()).context("Cannot save the undo data")?;
            }
        }
        Ok(())
    }

    /// Removes a conversation's turns, and every copy that no other conversation's undo needs.
    /// Returns the other conversations that have undo data for the same folders.
    pub fn forget(&self, conversation: &str) -> Result<BTreeSet<String>> {
        let mut others = BTreeSet::new();
        for mut folder in
            self.folders()?.into_iter().filter(|folder| folder.is_used_by(conversation))
        {
            let forget =
                |folder: &mut Folder| folder.forget(conversation).and_then(|()| folder.turns());
            let turns = self.with_lock(&mut folder, |folder| {
                forget(folder).context("Cannot remove undo data")
            })?;
            others.extend(turns.iter().map(|turn| turn.conversation().to_owned()));
        }
        Ok(others)
    }

    /// Lets go of a conversation that changed nothing, and says whether it could. A folder's copy
    /// must always have some conversation that the person can forget to be rid of it.
    pub fn release(&self, conversation: &str) -> Result<bool> {
        let mut folders = self.folders()?;
        folders.retain(|folder| folder.is_used_by(conversation));
        let Some(_lock) = Lock::try_for(&folders) else { return Ok(false) };
        if folders
            .iter()
            .any(|folder| folder.usage() > 0 && folder.users().is_ok_and(|users| users.len() == 1))
        {
            return Ok(false);
        }
        folders
            .iter()
            .try_for_each(|folder| folder.remove_user(conversation))
            .context("Cannot remove undo data")?;
        Ok(true)
    }

    /// The bytes in use.
    pub fn usage(&self) -> Result<u64> {
        Ok(self.folders()?.iter().map(Folder::usage).sum())
    }

    fn folders(&self) -> Result<Vec<Folder>> {
        let names = disk::names(&self.home).context("Cannot list the undo data")?;
        Ok(names.iter().filter_map(|name| Folder::at(self.home.join(name))).collect())
    }

    fn stores_of(&self, roots: &[PathBuf]) -> impl Iterator<Item = Folder> {
        roots.iter().filter_map(|root| Folder::at(self.home.join(fingerprint(root))))
    }

    fn tell_untold(&self, folder: &Folder) {
        folder.take_untold().into_iter().for_each(|notice| (self.events)(Event::notice(notice)));
    }

    fn with_lock<T>(
        &self,
        folder: &mut Folder,
        work: impl FnOnce(&mut Folder) -> Result<T>,
    ) -> Result<T> {
        let _lock = self.lock(std::slice::from_mut(folder))?;
        work(folder)
    }

    /// Waits for other runs' calls in these folders, and brings each store up to date.
    fn lock(&self, folders: &mut [Folder]) -> Result<Lock> {
        let waiting = || {
            (self.events)(Event::notice("Waiting for another run's command in this folder to end."))
        };
        let lock = Lock::wait_for(folders, &self.cancel, waiting)?;
        folders.iter_mut().try_for_each(|folder| self.catch_up(folder))?;
        Ok(lock)
    }

    fn catch_up(&self, folder: &mut Folder) -> Result<()> {
        let refusal = folder.catch_up(&self.capacity)?;
        self.tell_untold(folder);
        if let Some(refusal) = refusal {
            (self.events)(Event::notice(refusal.to_string()));
        }
        Ok(())
    }
}

/// The first byte of every file that is encoded here. Its last bytes are the hash of the others.
const FORMAT: u8 = 1;

fn save(path: &Path, value: &impl Serialize) -> io::Result<()> {
    disk::replace(path, &encode(value)?)
}

fn load<T: DeserializeOwned>(path: &Path) -> io::Result<Option<T>> {
    disk::if_present(fs::read(path))?.map(|bytes| decode(path, &bytes)).transpose()
}

fn encode(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = postcard::to_extend(value, vec![FORMAT]).map_err(io::Error::other)?;
    bytes.extend(*blake3::hash(&bytes).as_bytes());
    Ok(bytes)
}

/// Damage is an error of the kind `InvalidData`.
fn decode<T: DeserializeOwned>(path: &Path, bytes: &[u8]) -> io::Result<T> {
    let damaged =
        || io::Error::new(io::ErrorKind::InvalidData, format!("{} is damaged", path.display()));
    let sound =
        bytes.split_last_chunk().filter(|(rest, hash)| blake3::hash(rest).as_bytes() == *hash);
    match sound {
        Some(([FORMAT, rest @ ..], _)) => postcard::from_bytes(rest).map_err(|_| damaged()),
        Some(_) => Err(io::Error::other(format!("a newer Alcove wrote {}", path.display()))),
        None => Err(damaged()),
    }
}

/// A short, stable name for a path.
fn fingerprint(path: &Path) -> String {
    blake3::hash(path.as_os_str().as_encoded_bytes()).to_hex()[..12].to_owned()
}
