//! Puts paths back as they were.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;

use rustix::fs::{
    AtFlags, Mode, OFlags, Timespec, Timestamps, fchmod, futimens, mkdirat, openat, renameat,
    symlinkat, unlinkat,
};
use rustix::io::Errno;

use super::node::{Change, Node};
use super::objects::Objects;
use super::tree::{Tree, split};

/// A file is built under this name and then moved, so that it is never seen half written.
const PARTIAL: &str = ".alcove-restoring-5f1c9a7e";

/// Turns each path from `after` into `before`. `changes` are sorted by path. Returns, for each,
/// whether it worked.
pub(super) fn restore(tree: &Tree, objects: &Objects, changes: &[Change]) -> Vec<io::Result<()>> {
    let mut results: Vec<_> = changes.iter().rev().map(|change| clear(tree, change)).collect();
    results.reverse();
    for (change, result) in changes.iter().zip(&mut results) {
        if let (Some(before), Ok(())) = (&change.before, &result) {
            *result = create(tree, objects, &change.path, before);
        }
    }
    results
}

/// Removes what a rename could not replace.
fn clear(tree: &Tree, change: &Change) -> io::Result<()> {
    if let Some(Node::File { content: None, .. } | Node::Special) = change.before {
        return Err(io::Error::other("there is no copy of it"));
    }
    let Some(now) = &change.after else { return Ok(()) };
    if change.before.as_ref().is_some_and(|before| before.is_folder() == now.is_folder()) {
        return Ok(());
    }
    let (parent, name) = split(&change.path);
    let flags = if now.is_folder() { AtFlags::REMOVEDIR } else { AtFlags::empty() };
    match unlinkat(tree.open_folder_to_change(parent)?, name, flags) {
        Err(Errno::NOTEMPTY) => Err(io::Error::other("it holds other files")),
        other => Ok(other.map(|()| tree.forget_mode(&change.path))?),
    }
}

fn create(tree: &Tree, objects: &Objects, path: &OsStr, node: &Node) -> io::Result<()> {
    if let Node::Folder { mode } = node {
        folder(tree, path)?;
        tree.set_folder_mode_on_close(path, *mode);
        return Ok(());
    }
    let (parent, name) = split(path);
    let parent = folder(tree, parent)?;
    let _ = unlinkat(&parent, PARTIAL, AtFlags::empty());
    let built =
        build(objects, &parent, node).and_then(|()| Ok(renameat(&parent, PARTIAL, &parent, name)?));
    match built {
        Ok(()) => tree.forget_mode(path),
        Err(_) => drop(unlinkat(&parent, PARTIAL, AtFlags::empty())),
    }
    built
}

fn build(objects: &Objects, parent: &OwnedFd, node: &Node) -> io::Result<()> {
    match *node {
        Node::Link { ref target } => Ok(symlinkat(target, parent, PARTIAL)?),
        Node::File { mode, modified: (seconds, nanoseconds), content: Some(content), .. } => {
            let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
            let mut file = File::from(openat(parent, PARTIAL, flags, Mode::RUSR | Mode::WUSR)?);
            io::copy(&mut objects.open(content)?, &mut file)?;
            fchmod(&file, Mode::from_raw_mode(mode as _))?;
            let time = Timespec { tv_sec: seconds, tv_nsec: nanoseconds.into() };
            Ok(futimens(&file, &Timestamps { last_access: time, last_modification: time })?)
        }
        _ => Err(ErrorKind::Unsupported.into()),
    }
}

/// Opens a folder, making it and those above it if the person has removed them.
fn folder(tree: &Tree, path: &OsStr) -> io::Result<OwnedFd> {
    match tree.open_folder_to_change(path) {
        Err(error) if error.kind() == ErrorKind::NotFound && !path.is_empty() => {
            let (parent, name) = split(path);
            mkdirat(folder(tree, parent)?, name, Mode::from_raw_mode(0o755))?;
            tree.open_folder_to_change(path)
        }
        other => other,
    }
}
