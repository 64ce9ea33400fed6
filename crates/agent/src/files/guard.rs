//! Keeps the model from destroying what it has not seen.

use std::path::Path;

use alcove_protocol::names;
use alcove_store::Sighting;

use super::{Job, Verdict, resolve};

/// One file, and what the model knows of it.
pub(super) struct Guard<'a> {
    shown: &'a str,
    known: Option<&'a Sighting>,
    is_own: bool,
}

fn real_path(path: &str) -> String {
    names::to_text(resolve(path).canonicalize().unwrap_or_default())
}

pub(super) fn hash(bytes: &[u8]) -> String {
    shorten(blake3::hash(bytes))
}

fn hash_of(file: std::fs::File) -> String {
    blake3::Hasher::new()
        .update_reader(file)
        .map(|hasher| shorten(hasher.finalize()))
        .unwrap_or_default()
}

fn shorten(hash: blake3::Hash) -> String {
    hash.to_hex()[..16].to_owned()
}

impl<'a> Guard<'a> {
    pub(super) fn new(path: &'a str, job: &'a Job) -> Self {
        let real = real_path(path);
        let is_own = job.created.iter().any(|created| {
            std::path::absolute(names::to_path(created))
                .is_ok_and(|created| names::to_text(created) == real)
        });
        Self { shown: path, known: job.known.iter().find(|sighting| sighting.path == real), is_own }
    }

    /// How many lines of this version the model has seen. `None` is all.
    pub(super) fn lines_seen(&self, hash: &str) -> Option<usize> {
        self.known.filter(|known| known.hash == hash).map_or(Some(0), |known| known.lines)
    }

    pub(super) fn sighting(&self, hash: String, lines: Option<usize>) -> Sighting {
        Sighting { path: real_path(self.shown), hash, lines }
    }

    /// For a file that the model has seen only as the reader renders it. That is enough to edit it,
    /// but not to write over it.
    pub(super) fn glimpse(&self) -> Option<Sighting> {
        let hash = hash_of(std::fs::File::open(resolve(self.shown)).ok()?);
        let lines = self.lines_seen(&hash).map(|lines| lines.max(1));
        Some(self.sighting(hash, lines))
    }

    /// An edit names the text that it replaces, so it needs no earlier read. But one made from an
    /// outdated read may rest on what is no longer there.
    pub(super) fn check_edit(&self, hash: &str) -> Result<(), Verdict> {
        if self.known.is_some_and(|known| known.hash != hash) && !self.is_scratch() {
            return Err(Verdict::Failed(format!(
                "Not done: {} has changed since you last saw it. Read it again first.",
                self.shown
            )));
        }
        Ok(())
    }

    pub(super) fn check_overwrite(&self, new: &[u8]) -> Result<(), Verdict> {
        let (path, file) = (self.shown, resolve(self.shown));
        // What cannot be read cannot be written either, and the write will say why.
        let opened = file
            .metadata()
            .ok()
            .filter(|status| status.is_file() && status.len() > 0)
            .and_then(|_| std::fs::File::open(&file).ok());
        let Some(opened) = opened.filter(|_| !self.is_scratch()) else { return Ok(()) };
        let current = hash_of(opened);
        if current == hash(new) {
            return Ok(());
        }
        self.check_edit(&current)?;
        let (fault, next) = match self.lines_seen(&current) {
            None => return Ok(()),
            _ if self.is_own => return Ok(()),
            Some(0) => ("exists, and you have not read it", "Read it first, use edit"),
            Some(_) => ("has more in it than you have read", "Use edit"),
        };
        Err(Verdict::Failed(format!(
            "Not written: {path} {fault}. {next}, or choose another name. If all of it is meant to go, rm it first."
        )))
    }

    fn is_scratch(&self) -> bool {
        Path::new(&real_path(self.shown)).starts_with(resolve("$SCRATCH"))
    }
}
