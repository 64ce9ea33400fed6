//! The harness's only way into a folder that tools write to. Everything is opened beneath the
//! folder's handle, and no link is followed.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rayon::prelude::*;
use rustix::fs::{
    AtFlags, Dir, DirEntry, FileType, Mode, OFlags, Stat, chmod, fstat, readlinkat, statat,
};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

use super::node::Time;

/// What `stat` says. While it stays the same, so does the file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Stamp {
    inode: u64,
    mode: u32,
    pub size: u64,
    pub modified: Time,
    pub changed: Time,
}

impl Stamp {
    #[allow(clippy::unnecessary_cast, reason = "the fields' types differ between systems")]
    fn of(status: &Stat) -> Self {
        Self {
            inode: status.st_ino as u64,
            mode: status.st_mode as u32,
            size: status.st_size as u64,
            modified: (status.st_mtime as i64, status.st_mtime_nsec as u32),
            changed: (status.st_ctime as i64, status.st_ctime_nsec as u32),
        }
    }

    pub(super) fn kind(&self) -> FileType {
        FileType::from_raw_mode(self.mode as _)
    }

    pub(super) fn permissions(&self) -> u32 {
        self.mode & 0o7777
    }
}

pub(super) struct Tree {
    path: PathBuf,
    root: OwnedFd,
    root_stamp: Stamp,
    /// Modes to put back. A tool could otherwise hide a hook behind `chmod 111`.
    unlocked: Mutex<Vec<(OsString, u32)>>,
}

/// What a walk found.
#[derive(Default)]
pub(super) struct Walk {
    /// The entries that were asked for.
    pub chosen: Vec<(OsString, Stamp)>,
    pub entries: usize,
    /// In regular files.
    pub bytes: u64,
    /// Yet to be listed.
    folders: Vec<OsString>,
}

/// It is asked once about each entry, from many threads.
type Chooser<'a> = &'a (dyn Fn(&OsStr, &Stamp) -> bool + Sync);

impl Walk {
    fn add(&mut self, path: &OsStr, stamp: Stamp, choose: Chooser<'_>) {
        self.entries += 1;
        match stamp.kind() {
            FileType::RegularFile => self.bytes = self.bytes.saturating_add(stamp.size),
            FileType::Directory => self.folders.push(path.to_owned()),
            _ => {}
        }
        self.chosen.extend(choose(path, &stamp).then(|| (path.to_owned(), stamp)));
    }

    fn join(mut self, other: Self) -> io::Result<Self> {
        self.chosen.extend(other.chosen);
        self.folders.extend(other.folders);
        self.entries += other.entries;
        self.bytes = self.bytes.saturating_add(other.bytes);
        Ok(self)
    }
}

impl Tree {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let status = rustix::fs::lstat(path)?;
        let unlocked = Mutex::new(Vec::new());
        unlock(&unlocked, path, OsStr::new(""), &status, 0o500);
        let root = rustix::fs::open(
            path,
            OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC,
            Mode::empty(),
        )?;
        Ok(Self { path: path.to_owned(), root, root_stamp: Stamp::of(&status), unlocked })
    }

    /// Looks at every entry, the folder itself as the empty path. `None` once it holds more than `most`.
    pub(super) fn walk(&self, most: usize, choose: Chooser<'_>) -> io::Result<Option<Walk>> {
        let mut walk = Walk::default();
        walk.add(OsStr::new(""), self.root_stamp, choose);
        while !walk.folders.is_empty() {
            let level = std::mem::take(&mut walk.folders);
            let listings = level.par_iter().map(|path| self.list(path, choose));
            walk = walk.join(listings.try_reduce(Walk::default, Walk::join)?)?;
            if walk.entries - 1 > most {
                return Ok(None);
            }
        }
        Ok(Some(walk))
    }

    fn list(&self, path: &OsStr, choose: Chooser<'_>) -> io::Result<Walk> {
        let mut folder = match self.open_beneath(path, OFlags::DIRECTORY) {
            Ok(folder) => Dir::new(folder)?,
            // Gone since it was listed, somebody else's, or deeper than any path can name.
            Err(
                Errno::NOENT | Errno::NOTDIR | Errno::LOOP | Errno::ACCESS | Errno::NAMETOOLONG,
            ) => return Ok(Walk::default()),
            Err(errno) => return Err(errno.into()),
        };
        let mut entries = folder.by_ref().collect::<Result<Vec<_>, _>>()?;
        entries.retain(|entry| !matches!(entry.file_name().to_bytes(), b"." | b".."));
        let folder = folder.fd()?;
        let look_at = |entries: &[DirEntry]| {
            let (mut walk, mut child) = (Walk::default(), path.as_bytes().to_vec());
            child.extend((!path.is_empty()).then_some(b'/'));
            let start_of_name = child.len();
            for name in entries.iter().map(DirEntry::file_name) {
                let status = match statat(folder, name, AtFlags::SYMLINK_NOFOLLOW) {
                    Err(Errno::NOENT | Errno::ACCESS) => continue,
                    other => other?,
                };
                child.truncate(start_of_name);
                child.extend_from_slice(name.to_bytes());
                let (child, stamp) = (OsStr::from_bytes(&child), Stamp::of(&status));
                if stamp.kind() == FileType::Directory {
                    unlock(&self.unlocked, &self.path, child, &status, 0o500);
                }
                walk.add(child, stamp, choose);
            }
            Ok(walk)
        };
        entries.par_chunks(512).map(look_at).try_reduce(Walk::default, Walk::join)
    }

    /// Opens a regular file for reading.
    pub(super) fn open_file(&self, path: &OsStr) -> io::Result<File> {
        let open = || self.open_beneath(path, OFlags::NONBLOCK | OFlags::NOCTTY);
        let file = File::from(open().or_else(|errno| {
            if errno == Errno::ACCESS {
                unlock(
                    &self.unlocked,
                    &self.path,
                    path,
                    &statat(&self.root, path, AtFlags::SYMLINK_NOFOLLOW)?,
                    0o400,
                );
            }
            open()
        })?);
        if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::NotFound.into()) }
    }

    pub(super) fn changed_at(&self, path: &OsStr) -> Option<Time> {
        let status = statat(&self.root, Path::new(".").join(path), AtFlags::SYMLINK_NOFOLLOW);
        status.ok().map(|status| Stamp::of(&status).changed)
    }

    pub(super) fn read_link(&self, path: &OsStr) -> io::Result<OsString> {
        let (parent, name) = split(path);
        let target = readlinkat(self.open_beneath(parent, OFlags::DIRECTORY)?, name, Vec::new())?;
        Ok(OsString::from_vec(target.into_bytes()))
    }

    /// Opens a folder, and makes it writable for as long as the tree is open.
    pub(super) fn open_folder_to_change(&self, path: &OsStr) -> io::Result<OwnedFd> {
        let folder = self.open_beneath(path, OFlags::DIRECTORY)?;
        unlock(&self.unlocked, &self.path, path, &fstat(&folder)?, 0o700);
        Ok(folder)
    }

    /// Gives a folder its mode when the tree is closed, since that mode may bar the way.
    pub(super) fn set_folder_mode_on_close(&self, path: &OsStr, mode: u32) {
        if let Ok(mut unlocked) = self.unlocked.lock() {
            unlocked.insert(0, (path.to_owned(), mode));
        }
    }

    /// A file that was replaced must not get its forerunner's mode when the tree is closed.
    pub(super) fn forget_mode(&self, path: &OsStr) {
        if let Ok(mut unlocked) = self.unlocked.lock() {
            unlocked.retain(|(other, _)| other != path);
        }
    }

    #[cfg(target_os = "linux")]
    fn open_beneath(&self, path: &OsStr, flags: OFlags) -> Result<OwnedFd, Errno> {
        use rustix::fs::{ResolveFlags, openat2};
        let path = if path.is_empty() { OsStr::new(".") } else { path };
        openat2(
            &self.root,
            path,
            flags | OFlags::CLOEXEC,
            Mode::empty(),
            ResolveFlags::BENEATH | ResolveFlags::NO_SYMLINKS,
        )
    }

    /// No tool runs on other systems, so there is nothing to undo.
    #[cfg(not(target_os = "linux"))]
    fn open_beneath(&self, _: &OsStr, _: OFlags) -> Result<OwnedFd, Errno> {
        Err(Errno::NOSYS)
    }
}

impl Drop for Tree {
    fn drop(&mut self) {
        let mut unlocked = self.unlocked.get_mut().map(std::mem::take).unwrap_or_default();
        // Children before their folders; and for each path, the first mode that was noted.
        unlocked.sort_by(|(left, _), (right, _)| right.cmp(left));
        unlocked.dedup_by(|(later, _), (first, _)| later == first);
        for (path, mode) in unlocked {
            if let Ok(handle) = self.open_beneath(&path, OFlags::NONBLOCK) {
                let _ = rustix::fs::fchmod(handle, Mode::from_raw_mode(mode as _));
            }
        }
    }
}

/// Adds the owner's permission `bits` to one of our own entries that lacks them.
fn unlock(
    unlocked: &Mutex<Vec<(OsString, u32)>>,
    root: &Path,
    path: &OsStr,
    status: &Stat,
    bits: u32,
) {
    let stamp = Stamp::of(status);
    let mode = stamp.permissions();
    if mode & bits == bits || stamp.kind() == FileType::Symlink {
        return;
    }
    let user = rustix::process::geteuid();
    if !user.is_root()
        && status.st_uid == user.as_raw()
        && chmod(root.join(path), Mode::from_raw_mode((mode | bits) as _)).is_ok()
        && let Ok(mut unlocked) = unlocked.lock()
    {
        unlocked.push((path.to_owned(), mode));
    }
}

/// A path's folder and its last name.
pub(super) fn split(path: &OsStr) -> (&OsStr, &OsStr) {
    let path = Path::new(path);
    (path.parent().map(Path::as_os_str).unwrap_or_default(), path.file_name().unwrap_or_default())
}
