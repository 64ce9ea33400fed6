//! What the model or the web has answered, so that the same need not be asked again.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use alcove_protocol::{Context, Result};

/// It is part of each name, so that another version finds nothing.
const VERSION: &str = "1";

pub struct Answers {
    pub folder: PathBuf,
    pub kept_for: Duration,
}

impl Answers {
    fn path(&self, question: &str) -> PathBuf {
        self.folder.join(format!("{VERSION}-{}", blake3::hash(question.as_bytes()).to_hex()))
    }

    fn is_old(&self, path: &Path) -> bool {
        path.metadata()
            .and_then(|status| status.modified())
            .is_ok_and(|made| made.elapsed().is_ok_and(|age| age > self.kept_for))
    }

    pub fn recall(&self, question: &str) -> Option<String> {
        let path = Some(self.path(question)).filter(|path| !self.is_old(path))?;
        // A power cut can leave one empty.
        fs::read_to_string(path).ok().filter(|answer| !answer.is_empty())
    }

    pub fn keep(&self, question: &str, answer: &str) -> Result<()> {
        let write = || -> io::Result<()> {
            fs::create_dir_all(&self.folder)?;
            // Another run may be keeping the same answer.
            let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
            file.write_all(answer.as_bytes())?;
            Ok(file.persist(self.path(question)).map(drop)?)
        };
        write().context("Cannot keep the answer")
    }

    pub fn drop_old(&self) {
        let files = self.folder.read_dir().into_iter().flatten().flatten().map(|file| file.path());
        files.filter(|file| self.is_old(file)).for_each(|file| _ = fs::remove_file(file));
    }

    /// They do not say whose they are, so forgetting any conversation drops them all.
    pub fn clear(&self) -> Result<()> {
        crate::disk::remove_all(&self.folder).context("Cannot remove the kept answers")
    }
}
