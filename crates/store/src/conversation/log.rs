use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use alcove_protocol::{Context, Problem, Result};
use jiff::Timestamp;
use serde::Serialize;

use super::LOG;
use super::entry::{Entry, Header, Line, VERSION};

/// An open log, locked against other runs. Bytes are only ever added to its end.
pub struct Conversation {
    id: String,
    folder: PathBuf,
    workspace: PathBuf,
    file: File,
    entries: Vec<Entry>,
    times: Vec<Timestamp>,
    last_line: Option<u64>,
    /// The file ends in the middle of a line, which the next write must close first.
    torn: bool,
    damaged_lines: usize,
    /// Up to here, the file is among the entries.
    bytes_read: u64,
}

impl Conversation {
    pub(super) fn create(id: String, folder: PathBuf, workspace: &Path) -> Result<Self> {
        let file = lock(&id, &folder)?;
        let mut conversation = Self::empty(id, folder, workspace.to_owned(), file);
        conversation.write_line(&Header {
            version: VERSION,
            created: Timestamp::now(),
            workspace: workspace.into(),
        })?;
        Ok(conversation)
    }

    pub(super) fn read(id: String, folder: PathBuf, file: File) -> Result<Self> {
        let mut conversation = Self::read_header(id, folder, file)?;
        conversation.catch_up().map(|()| conversation)
    }

    /// It has no entries until it catches up.
    pub(super) fn read_header(id: String, folder: PathBuf, file: File) -> Result<Self> {
        let mut line = Vec::new();
        BufReader::new(&file)
            .read_until(b'\n', &mut line)
            .with_context(|| format!("Cannot read conversation {id}"))?;
        let header: Header = serde_json::from_slice(&line).map_err(|_| {
            Problem::new(format!("The start of {} is damaged", folder.join(LOG).display()))
                .hint(format!("The rest is readable as text. `alcove forget {id}` removes it."))
        })?;
        if header.version > VERSION {
            return Err(Problem::new(format!("A newer Alcove wrote conversation {id}"))
                .hint("Upgrade Alcove to open it."));
        }
        let mut conversation = Self::empty(id, folder, header.workspace.into(), file);
        (conversation.bytes_read, conversation.torn) = (line.len() as u64, !line.ends_with(b"\n"));
        Ok(conversation)
    }

    /// For one that was only peeked at: reads what its run has added since.
    pub fn catch_up(&mut self) -> Result<()> {
        self.read_on().with_context(|| format!("Cannot read conversation {}", self.id))
    }

    fn read_on(&mut self) -> io::Result<()> {
        let (mut file, mut bytes) = (BufReader::with_capacity(64 << 10, &self.file), Vec::new());
        file.seek(SeekFrom::Start(self.bytes_read))?;
        while file.read_until(b'\n', &mut bytes)? > 0 {
            let whole = bytes.strip_suffix(b"\n");
            self.torn = whole.is_none();
            match serde_json::from_slice::<Line<Entry>>(whole.unwrap_or(&bytes)) {
                Ok(line) => {
                    self.last_line = Some(line.id);
                    self.entries.push(line.entry);
                    self.times.push(line.time);
                }
                // It may still be being written.
                Err(error) if error.is_eof() && self.torn => break,
                // A line that merely stops short was being written at a crash.
                Err(error) => self.damaged_lines += usize::from(!error.is_eof()),
            }
            self.bytes_read += bytes.len() as u64;
            bytes.clear();
        }
        Ok(())
    }

    fn empty(id: String, folder: PathBuf, workspace: PathBuf, file: File) -> Self {
        Self {
            id,
            folder,
            workspace,
            file,
            entries: Vec::new(),
            times: Vec::new(),
            last_line: None,
            torn: false,
            damaged_lines: 0,
            bytes_read: 0,
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// For whatever else belongs to the conversation and goes when it is forgotten.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// When each entry was written.
    pub fn times(&self) -> &[Timestamp] {
        &self.times
    }

    /// How many lines could not be read and were passed over.
    pub fn damaged_lines(&self) -> usize {
        self.damaged_lines
    }

    pub fn append(&mut self, entry: Entry) -> Result<()> {
        let id = self.last_line.map_or(1, |last| last.wrapping_add(1));
        let time = Timestamp::now();
        self.write_line(&Line { id, parent: self.last_line, time, entry: &entry })?;
        self.last_line = Some(id);
        // A write already survives our own death. This carries a whole turn over a power cut.
        if matches!(entry, Entry::TurnEnded { .. }) {
            self.file.sync_data().context("Cannot save the conversation")?;
        }
        self.entries.push(entry);
        self.times.push(time);
        Ok(())
    }

    fn write_line(&mut self, value: &impl Serialize) -> Result<()> {
        let mut line = if self.torn { vec![b'\n'] } else { Vec::new() };
        serde_json::to_writer(&mut line, value).context("Cannot save the conversation")?;
        line.push(b'\n');
        let written = self.file.write_all(&line);
        self.torn = written.is_err();
        written.context("Cannot save the conversation")
    }
}

pub(super) fn lock(id: &str, folder: &Path) -> Result<File> {
    let what = || format!("Cannot open conversation {id}");
    let file = File::options()
        .read(true)
        .append(true)
        .create(true)
        .open(folder.join(LOG))
        .with_context(what)
        .map_err(Problem::in_own_folder)?;
    // `history` holds the lock for an instant, and so may a child of a run that was just killed.
    let mut locked = file.try_lock();
    for _ in 0..10 {
        if matches!(locked, Err(TryLockError::WouldBlock)) {
            std::thread::sleep(alcove_protocol::Cancel::POLL);
            locked = file.try_lock();
        }
    }
    match locked {
        Err(TryLockError::WouldBlock) => Err(Problem::new(format!("Conversation {id} is running"))
            .hint("Wait for it to end, or stop it with Ctrl-C.")),
        other => other.map(|()| file).with_context(what),
    }
}
