use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Seek, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use blake3::{Hash, Hasher};

use crate::disk;

/// One read-only copy of each distinct content, named by its hash.
pub(super) struct Objects {
    folder: PathBuf,
    added: Mutex<Vec<(Hash, u64)>>,
}

/// A file that fits is hashed before anything is written, and so is never copied twice.
const SMALL_FILE: u64 = 1 << 20;

/// What a copy takes on disk.
pub(super) fn footprint(size: u64) -> u64 {
    size.next_multiple_of(4096)
}

impl Objects {
    pub(super) fn new(folder: PathBuf) -> Self {
        Self { folder, added: Mutex::default() }
    }

    pub(super) fn path(&self, content: Hash) -> PathBuf {
        let name = content.to_hex();
        self.folder.join(&name[..1]).join(&name[1..])
    }

    /// Keeps a copy of `file`, and returns its hash and size.
    pub(super) fn add(&self, mut file: File) -> io::Result<(Hash, u64)> {
        let mut start = Vec::with_capacity(file.metadata()?.len().min(SMALL_FILE) as usize + 1);
        let size = (&mut file).take(SMALL_FILE).read_to_end(&mut start)? as u64;
        if size < SMALL_FILE {
            let content = blake3::hash(&start);
            if !self.has(content, size) {
                self.write_small(content, &start)?;
            }
            return Ok((content, size));
        }
        // The copy is what gets hashed, since the original may be changing.
        let mut copy = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.rewind()?;
        let size = io::copy(&mut file, copy.as_file_mut())?;
        let content = Hasher::new().update_reader(copy.reopen()?)?.finalize();
        if !self.has(content, size) {
            self.adopt(copy, content, size)?;
        }
        Ok((content, size))
    }

    /// The size tells a whole copy from one that a crash cut short.
    fn has(&self, content: Hash, size: u64) -> bool {
        fs::metadata(self.path(content)).is_ok_and(|status| status.len() == size)
    }

    /// Straight to the final name, which is twice as fast for a folder of many small files.
    fn write_small(&self, content: Hash, bytes: &[u8]) -> io::Result<()> {
        match File::options().write(true).create_new(true).mode(0o400).open(self.path(content)) {
            Ok(mut copy) => {
                copy.write_all(bytes)?;
                self.note(content, bytes.len() as u64);
                Ok(())
            }
            Err(error)
                if matches!(error.kind(), ErrorKind::AlreadyExists | ErrorKind::NotFound) =>
            {
                let mut copy = tempfile::NamedTempFile::new_in(&self.folder)?;
                copy.write_all(bytes)?;
                self.adopt(copy, content, bytes.len() as u64)
            }
            Err(error) => Err(error),
        }
    }

    fn adopt(&self, copy: tempfile::NamedTempFile, content: Hash, size: u64) -> io::Result<()> {
        let path = self.path(content);
        path.parent().map(fs::create_dir_all).transpose()?;
        rustix::fs::fchmod(copy.as_file(), rustix::fs::Mode::RUSR)?;
        copy.persist(path)?;
        self.note(content, size);
        Ok(())
    }

    fn note(&self, content: Hash, size: u64) {
        if let Ok(mut added) = self.added.lock() {
            added.push((content, size));
        }
    }

    /// The bytes added since the last call. With `flush` they are on the disk when it returns.
    pub(super) fn settle(&mut self, flush: bool) -> io::Result<u64> {
        let added = self.added.get_mut().map(std::mem::take).unwrap_or_default();
        if flush {
            let copies = added.iter().map(|&(content, _)| File::open(self.path(content)));
            disk::flush_all(&self.folder, copies)?;
        }
        Ok(added.iter().map(|&(_, size)| footprint(size)).sum())
    }

    /// Opens a copy, and fails if it is not what its name says.
    pub(super) fn open(&self, content: Hash) -> io::Result<File> {
        let path = self.path(content);
        let mut copy = disk::if_present(File::open(&path))?
            .ok_or_else(|| io::Error::other("the saved copy is gone"))?;
        if Hasher::new().update_reader(&copy)?.finalize() != content {
            return Err(io::Error::other(format!("the saved copy is damaged: {}", path.display())));
        }
        copy.rewind().map(|()| copy)
    }

    /// So that `add` makes the copy afresh.
    pub(super) fn discard(&self, content: Hash) -> io::Result<()> {
        disk::if_present(fs::remove_file(self.path(content))).map(drop)
    }

    /// Gives a content a second name that a person can open. It takes no more space.
    pub(super) fn link_to(&self, content: Hash, destination: &Path) -> io::Result<()> {
        // Copying is for the content that has as many names as the file system allows.
        fs::hard_link(self.path(content), destination)
            .or_else(|_| fs::copy(self.path(content), destination).map(drop))
    }

    pub(super) fn all(&self) -> io::Result<Vec<Hash>> {
        let mut all = Vec::new();
        for first in
            disk::names(&self.folder)?.iter().filter(|name| self.folder.join(name).is_dir())
        {
            let names = disk::names(&self.folder.join(first))?;
            all.extend(
                names.iter().filter_map(|rest| Hash::from_hex(format!("{first}{rest}")).ok()),
            );
        }
        Ok(all)
    }

    /// Removes everything else, and returns the bytes that are left.
    pub(super) fn retain(&self, wanted: &HashSet<Hash>) -> io::Result<u64> {
        let mut bytes = 0;
        for first in disk::names(&self.folder)? {
            let group = self.folder.join(&first);
            if !group.is_dir() {
                fs::remove_file(group)?;
                continue;
            }
            for rest in disk::names(&group)? {
                let path = group.join(&rest);
                match Hash::from_hex(format!("{first}{rest}")) {
                    Ok(content) if wanted.contains(&content) => {
                        bytes += footprint(fs::metadata(path)?.len())
                    }
                    _ => fs::remove_file(path)?,
                }
            }
        }
        Ok(bytes)
    }
}
