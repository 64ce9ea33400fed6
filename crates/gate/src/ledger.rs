//! `ledger.jsonl` says when, where and why, and is only ever added to. What was sent lies apart,
//! in one file for each conversation, so that forgetting is deleting a file.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use alcove_protocol::{Context, Problem, Result};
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
    pub id: String,
    pub time: Timestamp,
    pub destination: String,
    pub purpose: String,
    pub approval: Approval,
    /// The method, and the path where that holds nothing of the person's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub request: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    /// The size of the body.
    pub bytes: usize,
    /// In dollars, where the price is known: the most that it can be, until the reply tells.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<f64>,
}

/// What a request turned out to cost.
#[derive(Serialize, Deserialize)]
struct Settlement {
    version: u32,
    settles: String,
    cost: f64,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Record(Record),
    Settlement(Settlement),
}

/// How the person agreed.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Approval {
    /// They asked for something that needs it, and nothing of theirs was sent.
    Command,
    Flag,
    Prompt,
    /// At the prompt, in their own wording.
    Edited,
    /// They set the feature to auto, or connected the service.
    Setting,
    TrustedHost,
}

/// What was sent.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sent<'a> {
    /// A few words for a list, such as the query.
    pub gist: &'a str,
    pub url: &'a str,
    pub body: &'a str,
}

/// A body is kept as the bytes that follow what it shares with an earlier one. Each request to a
/// model repeats the last, so whole copies would grow with the square of a conversation.
#[derive(Serialize, Deserialize)]
struct Content {
    id: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    gist: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    url: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    follows: Option<String>,
    shared: usize,
    rest: String,
}

/// How many requests the ledger holds.
#[derive(Default, Serialize)]
pub struct Tally {
    /// Those with something of the person's.
    pub requests: usize,
    pub downloads: usize,
    /// Of the `requests`.
    pub latest: Option<Timestamp>,
    #[serde(skip)]
    bytes_read: u64,
}

/// A body that is in the ledger. At most one other may follow it.
pub(crate) struct Earlier {
    pub id: String,
    pub body: String,
}

impl Approval {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::Command => "needed by a command",
            Self::Flag => "agreed by a flag",
            Self::Prompt => "approved by you",
            Self::Edited => "edited by you",
            Self::Setting => "allowed by a setting",
            Self::TrustedHost => "trusted host",
        }
    }
}

impl Record {
    /// Whether anything of the person's went with it, as nothing does with a download.
    pub fn is_personal(&self) -> bool {
        !["download ", "look up "].iter().any(|start| self.purpose.starts_with(start))
    }

    pub(crate) fn new(destination: &str, purpose: &str, approval: Approval) -> Self {
        Self {
            version: VERSION,
            id: format!("{:016x}", fastrand::u64(..)),
            time: Timestamp::now(),
            destination: destination.to_owned(),
            purpose: purpose.to_owned(),
            approval,
            request: None,
            conversation: None,
            bytes: 0,
            cost: None,
        }
    }
}

impl Ledger {
    /// Stands for a conversation, for what the person's own commands sent.
    pub const COMMANDS: &str = "commands";

    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    /// Returns once the record is on the disk. If it fails, nothing may be sent.
    pub(crate) fn write(&self, record: Record, sent: Option<Sent<'_>>) -> Result<()> {
        self.write_after(record, sent, None)
    }

    pub(crate) fn write_after(
        &self,
        mut record: Record,
        sent: Option<Sent<'_>>,
        earlier: Option<Earlier>,
    ) -> Result<()> {
        let write = || {
            if let Some(Sent { gist, url, body }) = sent {
                record.bytes = body.len();
                let before = earlier.as_ref().map_or("", |earlier| &earlier.body);
                let common =
                    body.bytes().zip(before.bytes()).take_while(|(new, old)| new == old).count();
                let shared = body.floor_char_boundary(common);
                let content = Content {
                    id: record.id.clone(),
                    gist: gist.to_owned(),
                    url: url.to_owned(),
                    follows: earlier.map(|earlier| earlier.id),
                    shared,
                    rest: body[shared..].to_owned(),
                };
                append(&self.contents_file(record.conversation.as_deref()), &content)?;
            }
            append(&self.folder.join("ledger.jsonl"), &record)
        };
        write()
            .context("Cannot write the ledger, so nothing was sent")
            .map_err(Problem::in_own_folder)
    }

    pub(crate) fn settle(&self, id: &str, cost: f64) -> Result<()> {
        let settlement = Settlement { version: VERSION, settles: id.to_owned(), cost };
        append(&self.folder.join("ledger.jsonl"), &settlement).context("Cannot write the ledger")
    }

    /// It grows with each request.
    pub fn size(&self) -> u64 {
        self.folder.join("ledger.jsonl").metadata().map_or(0, |status| status.len())
    }

    /// Reads only what has been written since `tally` was last brought up to date.
    pub fn count(&self, tally: &mut Tally) -> Result<()> {
        if self.size() < tally.bytes_read {
            *tally = Tally::default();
        }
        let mut read = || -> io::Result<()> {
            let mut file = BufReader::new(File::open(self.folder.join("ledger.jsonl"))?);
            file.seek(SeekFrom::Start(tally.bytes_read))?;
            let mut line = Vec::new();
            while file.read_until(b'\n', &mut line)? > 0 {
                match serde_json::from_slice::<Record>(&line) {
                    Ok(record) if record.is_personal() => {
                        (tally.requests, tally.latest) = (tally.requests + 1, Some(record.time))
                    }
                    Ok(_) => tally.downloads += 1,
                    // It may still be being written.
                    Err(_) if !line.ends_with(b"\n") => break,
                    Err(_) => {}
                }
                tally.bytes_read += line.len() as u64;
                line.clear();
            }
            Ok(())
        };
        match read() {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other.context("Cannot read the ledger"),
        }
    }

    /// Oldest first.
    pub fn records(&self) -> Result<Vec<Record>> {
        self.read_records(&mut 0)
    }

    fn read_records(&self, damaged: &mut usize) -> Result<Vec<Record>> {
        let mut records = Vec::<Record>::new();
        for line in read_lines(&self.folder.join("ledger.jsonl"), damaged)? {
            match line {
                Line::Record(record) => records.push(record),
                Line::Settlement(Settlement { settles, cost, .. }) => {
                    if let Some(record) = records.iter_mut().rfind(|record| record.id == settles) {
                        record.cost = Some(cost);
                    }
                }
            }
        }
        Ok(records)
    }

    /// Visits each record with what was sent, unless that has been forgotten. Returns how many
    /// lines were too damaged to read.
    pub fn replay(
        &self,
        visit: impl FnMut(&Record, Option<Sent<'_>>) -> Result<()>,
    ) -> Result<usize> {
        self.replay_last(usize::MAX, visit)
    }

    /// The same for the last `count` records. It opens the contents of their conversations alone.
    pub fn replay_last(
        &self,
        count: usize,
        mut visit: impl FnMut(&Record, Option<Sent<'_>>) -> Result<()>,
    ) -> Result<usize> {
        let mut damaged = 0;
        let (mut conversations, mut bodies) = (HashMap::new(), HashMap::<String, String>::new());
        let records = self.read_records(&mut damaged)?;
        let first = records.len().saturating_sub(count);
        let wanted: HashSet<_> =
            records[first..].iter().map(|record| &record.conversation).collect();
        for (index, record) in records.iter().enumerate() {
            if !wanted.contains(&record.conversation) {
                continue;
            }
            // An earlier body is built all the same, since a later one may follow it.
            let mut visit =
                |sent: Option<Sent<'_>>| if index < first { Ok(()) } else { visit(record, sent) };
            if !conversations.contains_key(&record.conversation) {
                let contents: Vec<Content> =
                    read_lines(&self.contents_file(record.conversation.as_deref()), &mut damaged)?;
                let by_id = contents.into_iter().map(|content| (content.id.clone(), content));
                conversations
                    .insert(record.conversation.clone(), HashMap::<_, _>::from_iter(by_id));
            }
            let content =
                conversations.get_mut(&record.conversation).and_then(|all| all.remove(&record.id));
            let Some(Content { id, gist, url, follows, shared, rest }) = content else {
                visit(None)?;
                continue;
            };
            let mut body = follows.and_then(|earlier| bodies.remove(&earlier)).unwrap_or_default();
            body.truncate(body.floor_char_boundary(shared));
            // What it shared with a body that is lost must not pass for never sent.
            body += &"?".repeat(shared.min(record.bytes).saturating_sub(body.len()));
            body += &rest;
            visit(Some(Sent { gist: &gist, url: &url, body: &body }))?;
            bodies.insert(id, body);
        }
        Ok(damaged)
    }

    /// Removes what a conversation sent. When and where it was sent stays.
    pub fn forget(&self, conversation: &str) -> Result<()> {
        match fs::remove_file(self.contents_file(Some(conversation))) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            other => other.context("Cannot remove the ledger's contents"),
        }
    }

    fn contents_file(&self, conversation: Option<&str>) -> PathBuf {
        self.folder
            .join("contents")
            .join(format!("{}.jsonl", conversation.unwrap_or(Self::COMMANDS)))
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
    // Requests that go out together then wait for the disk together.
    file.unlock()?;
    file.sync_data()
}

fn read_lines<T: DeserializeOwned>(path: &Path, damaged: &mut usize) -> Result<Vec<T>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
        other => other.context("Cannot read the ledger")?,
    };
    let mut values = Vec::new();
    for line in BufReader::new(file).split(b'\n') {
        match serde_json::from_slice(&line.context("Cannot read the ledger")?) {
            Ok(value) => values.push(value),
            // A line that merely stops short was being written at a crash, so nothing was sent.
            Err(error) => *damaged += usize::from(!error.is_eof()),
        }
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_body_comes_back_exactly_until_it_is_forgotten() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path().into());
        let mut random = fastrand::Rng::with_seed(7);
        // Two links share the first conversation.
        let mut previous: [Option<Earlier>; 3] = Default::default();
        let mut sent = Vec::new();
        for _ in 0..60 {
            let link = random.usize(..3);
            let earlier = previous[link].take();
            let start = earlier.iter().flat_map(|earlier| earlier.body.chars());
            let mut text: String = start.take(random.usize(..40)).collect();
            text.extend(
                (0..random.usize(1..9))
                    .map(|_| random.choice(['a', 'é', 'è', '\n', '語']).unwrap()),
            );
            let record = Record {
                conversation: Some((link % 2).to_string()),
                ..Record::new("host", "test", Approval::Flag)
            };
            previous[link] = Some(Earlier { id: record.id.clone(), body: text.clone() });
            ledger
                .write_after(record, Some(Sent { body: &text, ..Sent::default() }), earlier)
                .unwrap();
            sent.push((link % 2, text));
        }
        let replayed = || {
            let mut bodies = Vec::new();
            ledger
                .replay(|_, body| {
                    bodies.push(body.map(|sent| sent.body.to_owned()));
                    Ok(())
                })
                .unwrap();
            bodies
        };
        assert_eq!(replayed(), sent.iter().map(|(_, text)| Some(text.clone())).collect::<Vec<_>>());
        for count in [1, 2, 7] {
            let mut last = Vec::new();
            let replay = ledger.replay_last(count, |_, sent| {
                last.push(sent.map(|sent| sent.body.to_owned()));
                Ok(())
            });
            assert_eq!((replay, &last[..]), (Ok(0), &replayed()[60 - count..]));
        }
        ledger.forget("0").unwrap();
        assert_eq!(
            replayed(),
            sent.iter()
                .map(|(which, text)| (*which == 1).then(|| text.clone()))
                .collect::<Vec<_>>()
        );
    }

    #[test]
    fn a_body_that_follows_a_damaged_one_shows_what_is_missing() {
        let folder = tempfile::tempdir().unwrap();
        let ledger = Ledger::new(folder.path().into());
        let mut earlier = None;
        for body in ["abc", "abcdef"] {
            let record = Record::new("host", "test", Approval::Flag);
            let this = Earlier { id: record.id.clone(), body: body.into() };
            let sent = Sent { body, ..Sent::default() };
            ledger.write_after(record, Some(sent), earlier.replace(this)).unwrap();
        }
        let contents = File::options().write(true).open(ledger.contents_file(None)).unwrap();
        contents.write_all_at(b"\0", 0).unwrap();
        let mut bodies = Vec::new();
        let damaged = ledger.replay(|_, sent| {
            bodies.push(sent.map(|sent| sent.body.to_owned()));
            Ok(())
        });
        assert_eq!((damaged, bodies), (Ok(1), vec![None, Some("???def".to_owned())]));
    }

    #[test]
    fn a_tally_counts_each_record_once_wherever_it_last_stopped() {
        let folder = tempfile::tempdir().unwrap();
        let (ledger, path) =
            (Ledger::new(folder.path().into()), folder.path().join("ledger.jsonl"));
        for purpose in ["search", "download a model", "search"] {
            ledger.write(Record::new("host", purpose, Approval::Flag), None).unwrap();
            ledger.settle("0", 0.5).unwrap();
        }
        let (whole, mut tally) = (fs::read(&path).unwrap(), Tally::default());
        for end in 0..=whole.len() {
            fs::write(&path, &whole[..end]).unwrap();
            ledger.count(&mut tally).unwrap();
        }
        let latest = ledger.records().unwrap().pop().map(|record| record.time);
        assert_eq!((tally.requests, tally.downloads, tally.latest), (2, 1, latest));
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
