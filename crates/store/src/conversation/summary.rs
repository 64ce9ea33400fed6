use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use alcove_protocol::{Message, Outcome};
use jiff::Timestamp;

use super::entry::{Entry, Header, Line};

/// A conversation as `history` lists it, read from the two ends of its log alone.
#[derive(Clone, Debug)]
pub struct Summary {
    pub id: String,
    pub workspace: PathBuf,
    pub updated: Timestamp,
    /// The person's first message.
    pub task: String,
    /// `None` while a turn runs, or after a crash.
    pub outcome: Option<Outcome>,
    pub undone: bool,
}

impl Summary {
    pub(super) fn read(log: &Path, id: String) -> Option<Self> {
        let mut file = BufReader::new(File::open(log).ok()?);
        let mut lines = (&mut file).split(b'\n').map_while(Result::ok);
        let header: Header = serde_json::from_slice(&lines.next()?).ok()?;
        let task = lines.find_map(|line| match parse(&line)?.entry {
            Entry::Message(Message::User(said)) => Some(said.text),
            _ => None,
        })?;
        let mut summary = Self {
            id,
            workspace: header.workspace.into(),
            updated: header.created,
            task,
            outcome: None,
            undone: false,
        };
        for line in last_lines(&mut file)? {
            summary.updated = line.time;
            summary.undone = matches!(line.entry, Entry::Undone { .. });
            match line.entry {
                Entry::TurnEnded { outcome, .. } => summary.outcome = Some(outcome),
                Entry::Message(_) => summary.outcome = None,
                _ => {}
            }
        }
        Some(summary)
    }
}

fn parse(line: &[u8]) -> Option<Line<Entry>> {
    serde_json::from_slice(line).ok()
}

/// Reads ever more of the end until it holds a whole line.
fn last_lines(file: &mut BufReader<File>) -> Option<Vec<Line<Entry>>> {
    let length = file.get_ref().metadata().ok()?.len();
    let mut tail = 8 << 10;
    loop {
        file.seek(SeekFrom::Start(length.saturating_sub(tail))).ok()?;
        let lines: Vec<_> =
            file.split(b'\n').map_while(Result::ok).filter_map(|line| parse(&line)).collect();
        if !lines.is_empty() || tail >= length {
            return Some(lines);
        }
        tail *= 8;
    }
}
