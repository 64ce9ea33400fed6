use std::collections::BTreeMap;
use std::fs::{File, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use alcove_protocol::{Cancel, Result};

use super::folder::Folder;

/// Keeps other runs' calls out of some folders, and out of those above and below them. The locks
/// are on the folders themselves, so they leave no file and die with the process.
pub(super) struct Lock(#[allow(dead_code, reason = "held until dropped")] Vec<File>);

impl Lock {
    pub(super) fn wait_for(
        folders: &[Folder],
        cancel: &Cancel,
        on_long_wait: impl FnOnce(),
    ) -> Result<Self> {
        let started = Instant::now();
        let mut on_long_wait = Some(on_long_wait);
        loop {
            if let Some(lock) = Self::try_for(folders) {
                return Ok(lock);
            }
            if let Some(tell) = on_long_wait.take_if(|_| started.elapsed() > Duration::from_secs(2))
            {
                tell();
            }
            cancel.sleep(Duration::from_millis(fastrand::u64(2..12)))?;
        }
    }

    /// All or nothing, so two runs can never wait for each other.
    pub(super) fn try_for(folders: &[Folder]) -> Option<Self> {
        let above = folders
            .iter()
            .flat_map(|folder| folder.root().ancestors().skip(1))
            .map(|path| (path, false));
        let own = folders
            .iter()
            .flat_map(|folder| [folder.root(), folder.store()])
            .map(|path| (path, true));
        let wanted: BTreeMap<&Path, bool> = above.chain(own).collect();
        let mut held = Vec::new();
        // Where a folder cannot be opened or locked, the lock on its store still holds.
        for (file, exclusive) in wanted
            .into_iter()
            .filter_map(|(path, exclusive)| Some((File::open(path).ok()?, exclusive)))
        {
            if let Err(TryLockError::WouldBlock) =
                if exclusive { file.try_lock() } else { file.try_lock_shared() }
            {
                return None;
            }
            held.push(file);
        }
        Some(Self(held))
    }
}
