//! Changes modes and times for a tool, beneath its writable folders only. Landlock lets these
//! calls through everywhere.

use std::ffi::{CStr, OsStr, OsString};
use std::fs::{self, File};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{
    AtFlags, CWD, FileType, Mode, OFlags, Timespec, Timestamps, chmod, fstat, open, openat,
    utimensat,
};
use rustix::io::{Errno, Result};

use super::syscalls::SYS_FCHMODAT2;

/// A file as a system call names it.
struct Target {
    directory: i32,
    /// The path's address in the caller's memory. `None` means `directory` itself.
    path: Option<u64>,
    flags: i32,
}

enum Change {
    Mode(u64),
    Owner(u64, u64),
    /// The address of two `timespec`s, or 0 for now.
    Times(u64),
}

pub(super) fn carry_out(call: &libc::seccomp_notif, writable: &[OsString]) -> Result<()> {
    let (target, change) = decode(&call.data)?;
    let caller = Caller(call.pid);
    // From here on the file is held, so no rename or link can change which one is meant.
    let file = caller.resolve(&target)?;
    let handle = format!("/proc/self/fd/{}", file.as_raw_fd());
    let location = fs::read_link(&handle).map_err(|_| Errno::PERM)?;
    if !writable.iter().any(|folder| location.starts_with(folder)) {
        return Err(Errno::PERM);
    }
    let status = fstat(&file)?;
    match change {
        Change::Mode(mode) => {
            let allowed = match FileType::from_raw_mode(status.st_mode) {
                FileType::Symlink => return Err(Errno::OPNOTSUPP),
                // No later command could enter the folder, not even to repair it.
                FileType::Directory
                    if mode & 0o500 != 0o500
                        && writable.iter().any(|folder| location == *folder) =>
                {
                    return Err(Errno::PERM);
                }
                FileType::Directory => 0o7777,
                // A set-id program would hand the person's rights to whoever runs it.
                _ => 0o1777,
            };
            chmod(&handle, Mode::from_raw_mode(mode as u32 & allowed))
        }
        // Undo does not track owners. Copying programs ask for the owner that is there already.
        Change::Owner(user, group) => {
            let unchanged = |asked: u64, now: u32| [now, u32::MAX].contains(&(asked as u32));
            if unchanged(user, status.st_uid) && unchanged(group, status.st_gid) {
                Ok(())
            } else {
                Err(Errno::PERM)
            }
        }
        Change::Times(address) => {
            utimensat(CWD, &handle, &caller.times(address)?, AtFlags::empty())
        }
    }
}

/// Refuses a change to `state`, as far as the caller can be seen into. This stops a `chown -R /`,
/// but not a program that swaps the path afterwards.
pub(super) fn check_outside(
    call: &libc::seccomp_notif,
    state: &Path,
    writable: &[OsString],
) -> Result<()> {
    let file = decode(&call.data).and_then(|(target, _)| Caller(call.pid).resolve(&target));
    let location = file
        .ok()
        .and_then(|file| fs::read_link(format!("/proc/self/fd/{}", file.as_raw_fd())).ok());
    let is_closed = |location: PathBuf| {
        location.starts_with(state) && !writable.iter().any(|folder| location.starts_with(folder))
    };
    if location.is_some_and(is_closed) { Err(Errno::PERM) } else { Ok(()) }
}

/// The path and the mode, if the call makes a folder.
pub(super) fn new_folder(call: &libc::seccomp_notif) -> Option<(PathBuf, u32)> {
    let [a, b, c, ..] = call.data.args;
    let (directory, address, mode) = match libc::c_long::from(call.data.nr) {
        libc::SYS_mkdirat => (a as i32, b, c),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_mkdir => (libc::AT_FDCWD, a, b),
        _ => return None,
    };
    let caller = Caller(call.pid);
    Some((caller.directory(directory).join(caller.path(address).ok()?), mode as u32))
}

fn decode(call: &libc::seccomp_data) -> Result<(Target, Change)> {
    let [a, b, c, d, e, _] = call.args;
    let at = |directory: u64, path, flags: u64| Target {
        directory: directory as i32,
        path,
        flags: flags as i32,
    };
    Ok(match libc::c_long::from(call.nr) {
        libc::SYS_fchmod => (at(a, None, 0), Change::Mode(b)),
        libc::SYS_fchmodat => (at(a, Some(b), 0), Change::Mode(c)),
        SYS_FCHMODAT2 => (at(a, Some(b), d), Change::Mode(c)),
        libc::SYS_fchown => (at(a, None, 0), Change::Owner(b, c)),
        libc::SYS_fchownat => (at(a, Some(b), e), Change::Owner(c, d)),
        libc::SYS_utimensat => (at(a, (b != 0).then_some(b), d), Change::Times(c)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chmod => (at(libc::AT_FDCWD as u64, Some(a), 0), Change::Mode(b)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_chown => (at(libc::AT_FDCWD as u64, Some(a), 0), Change::Owner(b, c)),
        #[cfg(target_arch = "x86_64")]
        libc::SYS_lchown => (
            at(libc::AT_FDCWD as u64, Some(a), libc::AT_SYMLINK_NOFOLLOW as u64),
            Change::Owner(b, c),
        ),
        _ => return Err(Errno::PERM),
    })
}

/// The thread that made the call.
struct Caller(u32);

impl Caller {
    fn directory(&self, descriptor: i32) -> PathBuf {
        match descriptor {
            libc::AT_FDCWD => format!("/proc/{}/cwd", self.0).into(),
            _ => format!("/proc/{}/fd/{descriptor}", self.0).into(),
        }
    }

    fn path(&self, address: u64) -> Result<PathBuf> {
        let mut buffer = [0; libc::PATH_MAX as usize];
        let count = self.read(address, &mut buffer)?;
        let path = CStr::from_bytes_until_nul(&buffer[..count]).map_err(|_| Errno::NAMETOOLONG)?;
        Ok(OsStr::from_bytes(path.to_bytes()).into())
    }

    fn resolve(&self, target: &Target) -> Result<OwnedFd> {
        let handle = OFlags::PATH | OFlags::CLOEXEC;
        let directory = || {
            open(self.directory(target.directory), handle, Mode::empty()).map_err(|errno| {
                if target.directory == libc::AT_FDCWD { errno } else { Errno::BADF }
            })
        };
        let Some(address) = target.path else { return directory() };
        let path = &self.path(address)?;
        if path.as_os_str().is_empty() && target.flags & libc::AT_EMPTY_PATH != 0 {
            return directory();
        }
        let flags = if target.flags & libc::AT_SYMLINK_NOFOLLOW == 0 {
            handle
        } else {
            handle | OFlags::NOFOLLOW
        };
        match path.strip_prefix("/proc/self") {
            // The C library names descriptors this way, and means the caller's.
            Ok(own) => {
                open(Path::new(&format!("/proc/{}", self.0)).join(own), flags, Mode::empty())
            }
            Err(_) if path.is_absolute() => open(path, flags, Mode::empty()),
            Err(_) => openat(directory()?, path, flags, Mode::empty()),
        }
    }

    fn times(&self, address: u64) -> Result<Timestamps> {
        let mut words = [0, libc::UTIME_NOW, 0, libc::UTIME_NOW];
        if address != 0 {
            let mut bytes = [0; 32];
            if self.read(address, &mut bytes)? < bytes.len() {
                return Err(Errno::FAULT);
            }
            words = std::array::from_fn(|index| i64::from_ne_bytes(bytes.as_chunks().0[index]));
        }
        Ok(Timestamps {
            last_access: Timespec { tv_sec: words[0], tv_nsec: words[1] },
            last_modification: Timespec { tv_sec: words[2], tv_nsec: words[3] },
        })
    }

    fn read(&self, address: u64, buffer: &mut [u8]) -> Result<usize> {
        let memory = File::open(format!("/proc/{}/mem", self.0)).map_err(|_| Errno::PERM)?;
        memory.read_at(buffer, address).map_err(|_| Errno::FAULT)
    }
}
