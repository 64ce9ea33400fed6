//! The answers that `alcove map` has had, so that a job that was stopped need not ask again.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use alcove_protocol::{Context, Result};

/// It is part of each name, so that another version finds nothing.
const VERSION: &str = "1";
const KEPT_FOR: Duration = Duration::from_secs(7 * 24 * 3600);

pub struct Answers(pub PathBuf);

impl Answers {
    fn path(&self, question: &str) -> PathBuf {
        self.0.join(format!("{VERSION}-{}", blake3::hash(question.as_bytes()).to_hex()))
    }

    pub fn recall(&self, question: &str) -> Option<String> {
        fs::read_to_string(self.path(question)).ok()
    }

    pub fn keep(&self, question: &str, answer: &str) -> Result<()> {
        fs::create_dir_all(&self.0)
            .and_then(|()| crate::disk::replace(&self.path(question), answer.as_bytes()))
            .context("Cannot keep the answer")
    }

    pub fn drop_old(&self) {
        let is_old = |file: &fs::DirEntry| {
            file.metadata()
                .and_then(|status| status.modified())
                .is_ok_and(|made| made.elapsed().is_ok_and(|age| age > KEPT_FOR))
        };
        self.0
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .filter(is_old)
            .for_each(|file| _ = fs::remove_file(file.path()));
    }

    /// They do not say whose they are, so forgetting any conversation drops them all.
    pub fn clear(&self) -> Result<()> {
        crate::disk::remove_all(&self.0).context("Cannot remove the kept answers")
    }
}
