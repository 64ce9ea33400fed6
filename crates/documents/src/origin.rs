//! Where a document's bytes are: in a file, or in memory, as an attachment's are.

use std::fs::{self, File};
use std::io::{BufReader, Cursor, Read, Seek};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alcove_protocol::{Context, Problem, Result};
use bytesize::GB;

use crate::wording::size;

/// For formats that are not read as a stream.
const LARGEST_IN_MEMORY: u64 = GB;

pub(crate) trait Stream: Read + Seek + Send {}
impl<T: Read + Seek + Send> Stream for T {}

#[derive(Clone)]
pub(crate) struct Origin {
    pub name: String,
    pub length: u64,
    store: Store,
}

#[derive(Clone)]
enum Store {
    File(PathBuf),
    Memory(Arc<[u8]>),
}

impl Origin {
    pub(crate) fn file(path: &Path) -> Result<Self> {
        let status = fs::metadata(path).context("it cannot be opened")?;
        if !status.is_file() {
            return Err(
                Problem::new("it is not a plain file").hint("Save what it gives to a file first.")
            );
        }
        Ok(Self {
            name: path.to_string_lossy().into_owned(),
            length: status.len(),
            store: Store::File(path.to_owned()),
        })
    }

    pub(crate) fn memory(name: &str, bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self { name: name.to_owned(), length: bytes.len() as u64, store: Store::Memory(bytes) }
    }

    /// In lower case.
    pub(crate) fn extension(&self) -> String {
        Path::new(&self.name).extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    pub(crate) fn open(&self) -> Result<Box<dyn Stream>> {
        Ok(match &self.store {
            Store::File(path) => {
                Box::new(BufReader::new(File::open(path).context("it cannot be opened")?))
            }
            Store::Memory(bytes) => Box::new(Cursor::new(bytes.clone())),
        })
    }

    pub(crate) fn start(&self, length: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(length.min(self.length) as usize + 1);
        self.open()?.take(length).read_to_end(&mut bytes).context("it cannot be read")?;
        Ok(bytes)
    }

    pub(crate) fn bytes(&self) -> Result<Vec<u8>> {
        self.bytes_up_to(LARGEST_IN_MEMORY)
    }

    pub(crate) fn bytes_up_to(&self, limit: u64) -> Result<Vec<u8>> {
        if self.length > limit {
            let cause = format!(
                "it is {}, and the limit for its kind is {}",
                size(self.length),
                size(limit)
            );
            return Err(Problem::new(cause).hint("Split it into smaller files."));
        }
        self.start(limit)
    }
}

pub(crate) fn damaged(what: impl std::fmt::Display) -> Problem {
    Problem::new(format!("it is damaged or cut short ({what})"))
        .hint("Get a new copy, or save it again from the program that made it.")
}
