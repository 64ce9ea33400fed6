//! The private folder that an engine's supervisor and its users share. Its files are the whole protocol.
//! Locks die with their holder, so a crash on either side leaves nothing stale.

use std::fs::{self, File};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

/// What to run. Removing it tells the supervisor to stop.
pub(super) const SPEC: &str = "spec.json";
/// Locked by the supervisor for as long as it lives.
pub(super) const ALIVE: &str = "alive";
/// Each run holds a shared lock on it. Its time is that of the last use.
pub(super) const USERS: &str = "users";
/// Holds the signal that killed the server, or 0, once it has ended by itself.
pub(super) const EXIT: &str = "exit";
/// Whose prompt the server has cached.
pub(super) const HOLDER: &str = "holder";
pub(super) const LOG: &str = "engine.log";
pub(super) const SOCKET: &str = "engine.sock";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Spec {
    pub model: String,
    pub made_from: String,
    pub window: u32,
    /// The window that the person asked for. Without one, it is the largest that fitted.
    pub asked_for: Option<u32>,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub keep_warm: Duration,
    /// Names this model on this engine, the only pair that can read its saved caches.
    pub pairing: String,
    pub cache_per_token: u64,
}

impl Spec {
    pub(super) fn read(folder: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.join(SPEC))?)?)
    }
}

pub(super) struct Folder {
    pub path: PathBuf,
    handle: File,
}

impl Folder {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        Ok(Self { handle: File::open(&path)?, path })
    }

    /// By way of the handle, since the whole path may be too long for a socket.
    pub fn socket(&self) -> PathBuf {
        format!("/proc/self/fd/{}/{SOCKET}", self.handle.as_raw_fd()).into()
    }
}

/// Whether some process has the file locked for itself alone.
pub(super) fn is_held(path: &Path) -> bool {
    File::open(path).is_ok_and(|file| file.try_lock_shared().is_err())
}
