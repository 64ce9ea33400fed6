use std::fs::File;
use std::io::{BufRead, BufReader, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use alcove_protocol::{Message, Outcome};
use jiff::Timestamp;

use super::entry::{Entry, Header, Line};

/// Stands for what cannot be read. The conversation is still listed, or nobody could forget it.
const DAMAGED: &str = "(damaged)";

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
    pub running: bool,
    /// False for the record of an `alcove sandbox` command.
    pub has_model: bool,
}

impl Summary {
    pub(super) fn read(log: &Path, id: String) -> Option<Self> {
        let mut file = BufReader::new(File::open(log).ok()?);
        let mut lines = (&mut file).split(b'\n').map_while(Result::ok);
        let header: Option<Header> = serde_json::from_slice(&lines.next()?).ok();
        let mut has_model = false;
        let task = lines.find_map(|line| match parse(&line)?.entry {
            Entry::Message(Message::User(said)) => Some(said.text),
            Entry::Message(_) => Some(DAMAGED.to_owned()),
            Entry::Model(_) => {
                has_model = true;
                None
            }
            _ => None,
        })?;
        let mut summary = Self {
            id,
            workspace: header.map_or(DAMAGED.into(), |header| header.workspace.into()),
            updated: Timestamp::UNIX_EPOCH,
            task,
            outcome: None,
            undone: false,
            running: false,
            has_model,
        };
        for line in last_lines(&mut file)? {
            summary.updated = line.time;
            summary.undone = matches!(&line.entry, Entry::Undone { paths } if !paths.is_empty());
            match line.entry {
                Entry::TurnEnded { outcome, .. } => summary.outcome = Some(outcome),
                Entry::Message(_) => summary.outcome = None,
                _ => {}
            }
        }
        summary.running = summary.outcome.is_none() && file.get_ref().try_lock_shared().is_err();
        Some(summary)
    }
}

fn parse(line: &[u8]) -> Option<Line<Entry>> {
    serde_json::from_slice(line).ok()
}

/// Reads ever more of the end until it holds a line that tells whether the last turn ended.
fn last_lines(file: &mut BufReader<File>) -> Option<Vec<Line<Entry>>> {
    let length = file.get_ref().metadata().ok()?.len();
    let mut tail = 8 << 10;
    loop {
        file.seek(SeekFrom::Start(length.saturating_sub(tail))).ok()?;
        let lines: Vec<_> =
            file.split(b'\n').map_while(Result::ok).filter_map(|line| parse(&line)).collect();
        let tells =
            |line: &Line<Entry>| matches!(line.entry, Entry::TurnEnded { .. } | Entry::Message(_));
        if lines.iter().any(tells) || tail >= length {
            return Some(lines);
        }
        tail *= 8;
    }
}
