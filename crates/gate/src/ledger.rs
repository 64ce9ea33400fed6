//! `ledger.jsonl` says when, where and why, and is only ever added to. What was sent lies apart,
//! in one file for each conversation, so that forgetting is deleting a file.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use alcove_protocol::{Context, Result};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Clone, Debug)]
pub struct Ledger {
    folder: PathBuf,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub version: u32,
    pub time: Timestamp,
    pub destination: String,
    pub purpose: String,
    pub approval: Approval,
    /// The method and the path.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// The size of the body.
    pub bytes: usize,
}

/// How the person agreed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    /// They asked for something that needs it, and nothing of theirs was sent.
    Command,
    Flag,
    Prompt,
    TrustedHost,
}

/// A body, as the bytes that follow what it shares with the one before. Each request to a model
/// repeats the last, so whole copies would grow with the square of a conversation.
#[derive(Serialize, Deserialize)]
struct Content {
    time: Timestamp,
    shared: usize,
    rest: String,
}

/// A body, and the one that the same link sent last.
pub(crate) struct Body<'a> {
    pub text: &'a str,
    pub previous: &'a str,
}

impl Record {
    pub(crate) fn new(destination: &str, purpose: &str, approval: Approval) -> Self {
        let (destination, purpose) = (destination.to_owned(), purpose.to_owned());
        Self {
            version: VERSION,
            time: Timestamp::now(),
            destination,
            purpose,
            approval,
            request: None,
            conversation: None,
            bytes: 0,
        }
    }
}

impl Ledger {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Returns once the record is on the disk. If it fails, nothing may be sent.
    pub(crate) fn write(&self, mut record: Record, body: Option<Body<'_>>) -> Result<()> {
        let mut write = || {
            if let Some(Body { text, previous }) = body {
                record.bytes = text.len();
                if let Some(conversation) = &record.conversation {
                    let common = text
                        .bytes()
                        .zip(previous.bytes())
                        .take_while(|(new, old)| new == old)
                        .count();
                    let shared = text.floor_char_boundary(common);
                    append(
                        &self.contents_file(conversation),
                        &Content { time: record.time, shared, rest: text[shared..].to_owned() },
                    )?;
                }
            }
            append(&self.folder.join("ledger.jsonl"), &record)
        };
        write().context("Cannot write the ledger, so nothing was sent")
    }

    /// Oldest first.
    pub fn records(&self) -> Result<Vec<Record>> {
        read_lines(&self.folder.join("ledger.jsonl")).context("Cannot read the ledger")
    }

    /// Visits each record with the body that was sent, unless that has been forgotten.
    pub fn replay(&self, mut visit: impl FnMut(&Record, Option<&str>) -> Result<()>) -> Result<()> {
        let mut conversations = HashMap::new();
        for record in self.records()? {
            let Some(conversation) = record.conversation.as_ref().filter(|_| record.bytes > 0)
            else {
                visit(&record, None)?;
                continue;
            };
            if !conversations.contains_key(conversation) {
                let contents: Vec<Content> = read_lines(&self.contents_file(conversation))
                    .context("Cannot read the ledger")?;
                conversations.insert(conversation.clone(), (contents.into_iter(), String::new()));
            }
            let body = conversations.get_mut(conversation).and_then(|(contents, body)| {
                contents.find(|content| {
                    body.truncate(body.floor_char_boundary(content.shared));
                    body.push_str(&content.rest);
                    content.time == record.time
                })?;
                Some(body.as_str())
            });
            visit(&record, body)?;
        }
        Ok(())
    }

    /// Removes what a conversation sent. When and where it was sent stays.
    pub fn forget(&self, conversation: &str) -> Result<()> {
        match fs::remove_file(self.contents_file(conversation)) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other.context("Cannot remove the ledger's contents"),
        }
    }

    fn contents_file(&self, conversation: &str) -> PathBuf {
        self.folder.join("contents").join(format!("{conversation}.jsonl"))
    }
}

fn append(path: &Path, value: &impl Serialize) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mut file = File::options().read(true).append(true).create(true).open(path)?;
    file.lock()?;
    let mut last = [b'\n'];
    file.read_at(&mut last, file.metadata()?.len().saturating_sub(1))?;
    // A crash may have left half a line, which must not swallow this one.
    let start = if last == [b'\n'] { "" } else { "\n" };
    file.write_all(format!("{start}{}\n", serde_json::to_string(value)?).as_bytes())?;
    file.sync_data()
}

fn read_lines<T: DeserializeOwned>(path: &Path) -> io::Result<Vec<T>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        other => other?,
    };
    let lines = BufReader::new(file).split(b'\n');
    lines
        .filter_map(|line| line.map(|line| serde_json::from_slice(&line).ok()).transpose())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_body_comes_back_exactly_until_it_is_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path().into());
        let mut random = fastrand::Rng::with_seed(7);
        let mut previous = [String::new(), String::new()];
        let mut sent = Vec::new();
        for _ in 0..60 {
            let which = random.usize(..2);
            let mut text: String = previous[which].chars().take(random.usize(..40)).collect();
            text.extend(
                (0..random.usize(1..9))
                    .map(|_| random.choice(['a', 'é', 'è', '\n', '語']).unwrap()),
            );
            let record = Record {
                conversation: Some(which.to_string()),
                ..Record::new("host", "test", Approval::Flag)
            };
            ledger.write(record, Some(Body { text: &text, previous: &previous[which] })).unwrap();
            sent.push((which, text.clone()));
            previous[which] = text;
        }
        let replayed = || {
            let mut bodies = Vec::new();
            ledger
                .replay(|_, body| {
                    bodies.push(body.map(str::to_owned));
                    Ok(())
                })
                .unwrap();
            bodies
        };
        assert_eq!(replayed(), sent.iter().map(|(_, text)| Some(text.clone())).collect::<Vec<_>>());
        ledger.forget("0").unwrap();
        assert_eq!(
            replayed(),
            sent.iter()
                .map(|(which, text)| (*which == 1).then(|| text.clone()))
                .collect::<Vec<_>>()
        );
    }

    #[test]
    fn half_a_line_costs_no_other_record() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path().into());
        fs::write(folder.path().join("ledger.jsonl"), "{\"version\":1,\"ti").unwrap();
        ledger.write(Record::new("host", "test", Approval::Flag), None).unwrap();
        assert_eq!(ledger.records().unwrap().len(), 1);
    }
}
