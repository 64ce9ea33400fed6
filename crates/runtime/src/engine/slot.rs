//! Keeps a conversation's cache on the disk, so that resuming it does not read the whole prompt again.
//!
//! A cache is gigabytes, so it is written only when it would be lost: when another prompt takes the engine's
//! one slot, or the engine stops. If any of this fails, a later step is only slower.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use alcove_protocol::{Cancel, Context, Result};
use bytesize::GB;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::folder::{Folder, HOLDER};
use crate::download::check_space;

/// In the engine's folder, from which the engine reads and writes it.
const IN_TRANSIT: &str = "slot.bin";
/// A shorter prompt is soon read again.
const FEWEST_TOKENS: u64 = 2000;
const MOST_KEPT: usize = 3;
const DISK_LEFT_FREE: u64 = 5 * GB;

/// Whose prompt is in the slot. It must never be saved as another's, or `forget` would miss it.
#[derive(Default, PartialEq, Serialize, Deserialize)]
enum Holder {
    #[default]
    Nobody,
    /// A run that may go on.
    Run(u64),
    /// A turn that has ended, and the file for its cache.
    Ended { cache: PathBuf, bytes: u64 },
}

/// The record of the holder, locked.
struct Record(File);

impl Record {
    fn lock(folder: &Folder) -> io::Result<Self> {
        let mut options = File::options();
        let file = options.read(true).write(true).create(true).open(folder.path.join(HOLDER))?;
        file.lock().map(|()| Self(file))
    }

    fn holder(&self) -> Holder {
        serde_json::from_reader(&self.0).unwrap_or_default()
    }

    fn set(&self, holder: &Holder) -> io::Result<()> {
        self.0.set_len(0)?;
        self.0.write_all_at(&serde_json::to_vec(holder)?, 0)
    }
}

/// One run's use of the slot.
pub(super) struct Claim {
    run: u64,
    /// In a folder of the conversation's own. `None` for prompts that are not worth keeping.
    pub cache: Option<PathBuf>,
    bytes_per_token: u64,
    /// Of its last prompt, if the engine is known to have read it.
    pub tokens: u64,
    has_asked: bool,
    /// Its last request and another run's may have reached the engine in either order.
    was_raced: bool,
}

impl Claim {
    pub fn new(bytes_per_token: u64) -> Self {
        Self {
            run: fastrand::u64(..),
            cache: None,
            bytes_per_token,
            tokens: 0,
            has_asked: false,
            was_raced: false,
        }
    }

    /// Before each request.
    pub fn take(&mut self, folder: &Folder, cancel: &Cancel) -> io::Result<()> {
        let record = Record::lock(folder)?;
        let holder = record.holder();
        self.was_raced = matches!(holder, Holder::Run(other) if other != self.run);
        let may_restore = match holder {
            Holder::Ended { cache, .. } if self.cache.as_ref() == Some(&cache) => false,
            Holder::Ended { cache, bytes } => {
                let _ = save(folder, &cache, bytes, cancel);
                true
            }
            Holder::Run(_) => false,
            Holder::Nobody => true,
        };
        record.set(&Holder::Run(self.run))?;
        if let Some(cache) = self.cache.as_ref().filter(|_| may_restore && !self.has_asked) {
            let _ = restore(folder, cache, cancel);
        }
        self.has_asked = true;
        Ok(())
    }

    pub fn leave(&mut self, folder: &Folder) -> io::Result<()> {
        let record = Record::lock(folder)?;
        if record.holder() != Holder::Run(self.run) {
            return Ok(());
        }
        let is_worth_keeping = self.tokens >= FEWEST_TOKENS && !self.was_raced;
        record.set(&match self.cache.take().filter(|_| is_worth_keeping) {
            Some(cache) => {
                // Now, so that a save after `forget` has nowhere to go.
                cache.parent().map(fs::create_dir_all).transpose()?;
                Holder::Ended { cache, bytes: self.tokens.saturating_mul(self.bytes_per_token) }
            }
            None => Holder::Nobody,
        })
    }
}

pub(super) fn save_before_stopping(folder: &Folder) -> io::Result<()> {
    let record = Record::lock(folder)?;
    if let Holder::Ended { cache, bytes } = record.holder() {
        let _ = save(folder, &cache, bytes, &Cancel::default());
    }
    Ok(())
}

fn save(folder: &Folder, cache: &Path, bytes: u64, cancel: &Cancel) -> Result<()> {
    let Some(own) = cache.parent().filter(|own| own.exists()) else { return Ok(()) };
    check_space(own, bytes.saturating_add(DISK_LEFT_FREE))?;
    let written = folder.path.join(IN_TRANSIT);
    // The engine writes in place, and this may be a link to a cache that a killed run was restoring.
    let _ = fs::remove_file(&written);
    let saved = order(folder, "save", cancel)
        .and_then(|()| fs::rename(&written, cache).context("Cannot keep the cache"));
    let _ = fs::remove_file(&written);
    own.parent().into_iter().for_each(drop_oldest);
    saved
}

fn restore(folder: &Folder, cache: &Path, cancel: &Cancel) -> Result<()> {
    let link = folder.path.join(IN_TRANSIT);
    let _ = fs::remove_file(&link);
    fs::hard_link(cache, &link).context("There is no cache")?;
    let restored = order(folder, "restore", cancel);
    let _ = fs::remove_file(&link);
    restored
}

fn order(folder: &Folder, action: &str, cancel: &Cancel) -> Result<()> {
    let body = json!({"filename": IN_TRANSIT}).to_string();
    alcove_gate::order_engine(&folder.socket(), &format!("/slots/0?action={action}"), body, cancel)
}

fn drop_oldest(caches: &Path) {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().flatten();
    let mut files: Vec<(SystemTime, PathBuf)> = entries(caches)
        .flat_map(|own| entries(&own.path()))
        .filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file.path())))
        .collect();
    files.sort();
    for (_, file) in files.iter().rev().skip(MOST_KEPT) {
        let _ = fs::remove_file(file);
        let _ = file.parent().map(fs::remove_dir);
    }
}
