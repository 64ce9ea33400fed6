//! Disk space that is held back, so that a call which fills the disk can still be recorded.

use std::fs::{self, File};
use std::path::Path;

use crate::disk;

/// Beside the folders' stores.
const NAME: &str = "reserve";
const BYTES: u64 = 4 << 20;

/// Where this fails, a full disk only puts off the record until there is room again.
pub(super) fn set_aside(store: &Path) {
    let path = store.with_file_name(NAME);
    if !path.exists()
        && disk::free_space(store) > 2 * BYTES
        && let Ok(file) = File::create(path)
    {
        #[cfg(target_os = "linux")]
        let _ = rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, BYTES);
    }
}

pub(super) fn release_if_needed(store: &Path) {
    if disk::free_space(store) < BYTES {
        let _ = fs::remove_file(store.with_file_name(NAME));
    }
}
