//! One repository's place in the Hugging Face cache: `blobs/HASH`, and links to those from
//! `snapshots/COMMIT/`.

use std::path::{Path, PathBuf};
use std::{fs, io};

use alcove_protocol::{Context, Result};

use super::File;
use crate::download::Checksum;

pub(super) struct Cache {
    folder: PathBuf,
    locks: PathBuf,
}

impl Cache {
    pub(super) fn new(root: &Path, repository: &str) -> Self {
        let name = format!("models--{}", repository.replace('/', "--"));
        Self { folder: root.join(&name), locks: root.join(".locks").join(name) }
    }

    pub(super) fn snapshot(&self, commit: &str) -> PathBuf {
        self.folder.join("snapshots").join(commit)
    }

    pub(super) fn blob(&self, checksum: &Checksum) -> PathBuf {
        self.folder.join("blobs").join(checksum.hex())
    }

    /// Makes the folders that a download needs, and returns the file to lock during it.
    pub(super) fn prepare_lock(&self, checksum: &Checksum) -> Result<PathBuf> {
        for folder in [&self.locks, &self.folder.join("blobs")] {
            fs::create_dir_all(folder)
                .with_context(|| format!("Cannot create {}", folder.display()))?;
        }
        Ok(self.locks.join(format!("{}.lock", checksum.hex())))
    }

    pub(super) fn link(&self, commit: &str, path: &str, checksum: &Checksum) -> io::Result<()> {
        let link = self.snapshot(commit).join(path);
        if link.exists() {
            return Ok(());
        }
        link.parent().map(fs::create_dir_all).transpose()?;
        let _ = fs::remove_file(&link);
        std::os::unix::fs::symlink(
            format!("{}blobs/{}", "../".repeat(path.split('/').count() + 1), checksum.hex()),
            link,
        )
    }

    pub(super) fn set_main(&self, commit: &str) -> io::Result<()> {
        if self.main().as_deref() == Some(commit) {
            return Ok(());
        }
        fs::create_dir_all(self.folder.join("refs"))?;
        fs::write(self.folder.join("refs/main"), commit)
    }

    fn main(&self) -> Option<String> {
        fs::read_to_string(self.folder.join("refs/main"))
            .ok()
            .map(|commit| commit.trim().to_owned())
    }

    /// The files of the main revision that are here.
    pub(super) fn list(&self) -> Option<(String, Vec<File>)> {
        let commit = self.main()?;
        let snapshot = self.snapshot(&commit);
        let mut files = Vec::new();
        let mut folders = vec![snapshot.clone()];
        while let Some(folder) = folders.pop() {
            for entry in folder.read_dir().ok()?.flatten() {
                let path = entry.path();
                if entry.file_type().ok()?.is_dir() {
                    folders.push(path);
                } else if let Ok(status) = path.metadata() {
                    files.push(File {
                        path: path.strip_prefix(&snapshot).ok()?.to_str()?.to_owned(),
                        bytes: status.len(),
                        checksum: None,
                    });
                }
            }
        }
        files
            .iter()
            .any(|file| file.path.ends_with(".gguf") || file.path.ends_with(".safetensors"))
            .then_some((commit, files))
    }
}
