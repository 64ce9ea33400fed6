//! What differs under `--whole-container`. Landlock can only allow, and a right on `/` would reach
//! Alcove's state, so each of the other entries of `/` is allowed by itself.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use procfs::process::all_processes;
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{CWD, Mode, OFlags, RenameFlags, chmod, open, renameat_with};
use rustix::io::Errno;
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities};

use super::job::Job;
use super::{processes, supervisor};

pub(super) const READ_ONLY: [&str; 2] = ["/proc", "/sys"];
/// Not all of `/dev`, which in a privileged container holds the disks.
pub(super) const DEVICES: [&str; 6] =
    ["/dev/shm", "/dev/pts", "/dev/ptmx", "/dev/tty", "/dev/random", "/dev/urandom"];

/// Empty folders that tools are allowed ahead of time. A right stays with its folder, so one that
/// is moved to `/` can be used at once, even by a server that an earlier call started.
const SPARES: &str = "/.alcove-spare";
const MOST_SPARES: usize = 64;

const KEPT_POWERS: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::FSETID)
    .union(CapabilitySet::KILL)
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::NET_BIND_SERVICE)
    .union(CapabilitySet::NET_RAW)
    .union(CapabilitySet::SYS_CHROOT)
    .union(CapabilitySet::AUDIT_WRITE);

/// Links are left out: a rule would go to whatever they point at.
fn entries(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.path()).filter(|path| !path.is_symlink())
}

pub(super) fn writable(state: &Path) -> Vec<PathBuf> {
    if fs::create_dir(SPARES).is_ok() {
        (0..MOST_SPARES).for_each(|number| drop(fs::create_dir(format!("{SPARES}/{number}"))));
    }
    let apart = [&READ_ONLY[..], &["/dev", SPARES]].concat();
    let is_open =
        |path: &PathBuf| path != state && !apart.iter().any(|name| path == Path::new(name));
    entries("/").filter(is_open).chain(entries(SPARES)).collect()
}

/// Makes `path` for a tool, if it is a new folder in `/`. Returns whether it did.
pub(super) fn make_top_folder(path: &Path, mode: u32) -> bool {
    let is_at_top = path.parent().and_then(|parent| parent.canonicalize().ok()) == Some("/".into());
    let take =
        |spare: PathBuf| renameat_with(CWD, spare, CWD, path, RenameFlags::NOREPLACE).is_ok();
    is_at_top && entries(SPARES).any(take) && chmod(path, Mode::from_raw_mode(mode)).is_ok()
}

/// Keeps what package managers and servers need of root.
pub(super) fn drop_other_powers() -> io::Result<()> {
    let kept = capabilities(None)?.permitted & KEPT_POWERS;
    let inheritable = CapabilitySet::empty();
    Ok(set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable })?)
}

/// Any process is a fair target but Alcove's own. A negative number is a group.
pub(super) fn check_target(target: i32) -> Result<(), Errno> {
    let program = |process: &dyn std::fmt::Display| {
        fs::metadata(format!("/proc/{process}/exe")).ok().map(|file| (file.dev(), file.ino()))
    };
    let is_alcove = |process: i32| {
        program(&process) == program(&"self") && processes::check_inside(process).is_err()
    };
    let is_refused = match target {
        -1 => true,
        ..0 => all_processes()
            .map_err(|_| Errno::PERM)?
            .filter_map(|process| process.ok()?.stat().ok())
            .any(|process| process.pgrp == target.saturating_neg() && is_alcove(process.pid)),
        _ => is_alcove(target),
    };
    if is_refused { Err(Errno::PERM) } else { Ok(()) }
}

/// Leaves a copy of the warden with the processes that outlive the call, until the last has ended.
/// Without it their supervised calls would fail, and writing to their output would kill them.
pub(super) fn leave_keeper(
    job: &Job,
    control: &UnixStream,
    listener: &OwnedFd,
    witnesses: &mut Vec<File>,
) -> io::Result<()> {
    let reader = |path| open(path, OFlags::RDONLY | OFlags::NONBLOCK, Mode::empty());
    let outputs = [reader("/proc/self/fd/1")?, reader("/proc/self/fd/2")?];
    // SAFETY: this process has one thread, so the child may do anything.
    match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => witnesses.clear(),
        _ => return Ok(()),
    }
    // The harness hangs up once it has read the call's own output.
    let _ = (&*control).read(&mut [0]);
    // SAFETY: this process never returns to the descriptor's owner.
    unsafe { libc::close(control.as_raw_fd()) };
    loop {
        let mut watched = [listener.as_fd(), outputs[0].as_fd(), outputs[1].as_fd()]
            .map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
        let _ = poll(&mut watched, None);
        for pipe in &outputs {
            let _ = rustix::io::read(pipe, &mut [0; 16 << 10]);
        }
        match watched[0].revents() {
            events if events.contains(PollFlags::IN) => supervisor::answer_next(listener, job),
            // SAFETY: ends the forked child without running the parent's exit handlers.
            events if !events.is_empty() => unsafe { libc::_exit(0) },
            _ => {}
        }
    }
}
