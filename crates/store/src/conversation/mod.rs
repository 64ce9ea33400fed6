//! Each conversation is a folder that holds its log, its scratch folder and its long results.

mod entry;
mod log;
mod summary;

use std::fs;
use std::path::Path;
use std::path::PathBuf;

use alcove_protocol::{Context, Problem, Result};

use crate::disk;
pub use entry::{Entry, ModelChoice, Sighting};
pub use log::Conversation;
pub use summary::Summary;

const LOG: &str = "log.jsonl";

pub struct Conversations {
    folder: PathBuf,
}

impl Conversations {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn create(&self, workspace: &Path) -> Result<Conversation> {
        let id = format!("{:010x}", fastrand::u64(..1 << 40));
        let folder = self.folder.join(&id);
        fs::create_dir_all(&self.folder)
            .and_then(|()| fs::create_dir(&folder))
            .with_context(|| format!("Cannot create {}", folder.display()))
            .map_err(Problem::in_own_folder)?;
        Conversation::create(id, folder.clone(), workspace)
            .inspect_err(|_| _ = disk::remove_all(&folder))
    }

    /// Opens a conversation for this process alone.
    pub fn open(&self, id: &str) -> Result<Conversation> {
        let folder = self.folder.join(id);
        let file = log::lock(id, &folder)?;
        Conversation::read(id.to_owned(), folder, file)
    }

    /// A conversation as it stands now, even while it runs. Nothing can be appended to it.
    pub fn peek(&self, id: &str) -> Result<Conversation> {
        let mut conversation = self.peek_at_header(id)?;
        conversation.catch_up().map(|()| conversation)
    }

    /// The same without its entries, which [`Conversation::catch_up`] reads.
    pub fn peek_at_header(&self, id: &str) -> Result<Conversation> {
        let folder = self.folder.join(id);
        let file = fs::File::open(folder.join(LOG))
            .with_context(|| format!("Cannot open conversation {id}"))?;
        Conversation::read_header(id.to_owned(), folder, file)
    }

    /// A new conversation with the first `count` entries of another, and the files that they refer to.
    pub fn branch(&self, id: &str, count: usize) -> Result<String> {
        let original = self.peek(id)?;
        let mut branch = self.create(original.workspace())?;
        original.entries().iter().take(count).try_for_each(|entry| branch.append(entry.clone()))?;
        let (from, to) = (original.folder().join("results"), branch.folder().join("results"));
        let copy = || {
            fs::create_dir(&to)?;
            let files = disk::names(&from)?.into_iter().filter(|name| from.join(name).is_file());
            files
                .into_iter()
                .try_for_each(|name| fs::copy(from.join(&name), to.join(&name)).map(drop))
        };
        copy().context("Cannot copy the conversation's results").map(|()| branch.id().to_owned())
    }

    /// It grows whenever anything is added.
    pub fn size(&self, id: &str) -> u64 {
        self.folder.join(id).join(LOG).metadata().map_or(0, |status| status.len())
    }

    /// The one id that starts with `prefix`.
    pub fn resolve(&self, prefix: &str) -> Result<String> {
        let wanted = prefix.trim().to_lowercase();
        let mut ids = self.ids()?;
        ids.retain(|id| !wanted.is_empty() && id.starts_with(&wanted));
        match &ids[..] {
            [id] => Ok(id.clone()),
            [] => Err(Problem::new(format!("No conversation has the id {prefix}"))
                .hint("`alcove history` lists them.")),
            _ => Err(Problem::new(format!("{} conversations start with {prefix}", ids.len()))
                .hint("Give more of the id.")),
        }
    }

    /// The latest comes first.
    pub fn list(&self) -> Result<Vec<Summary>> {
        let read = |id: String| Summary::read(&self.folder.join(&id).join(LOG), id);
        let mut summaries: Vec<_> = self.ids()?.into_iter().filter_map(read).collect();
        summaries.sort_by_key(|summary| std::cmp::Reverse(summary.updated));
        Ok(summaries)
    }

    /// Removes a conversation's folder, whatever state its log is in. `first` removes the copies
    /// kept elsewhere: if it fails the log stays, so that the person can try again.
    pub fn remove<T>(&self, id: &str, first: impl FnOnce() -> Result<T>) -> Result<T> {
        let folder = self.folder.join(id);
        let _lock = log::lock(id, &folder)?;
        // The bulk goes at once, since on a full disk `first` needs the space.
        for name in disk::names(&folder).unwrap_or_default().iter().filter(|name| *name != LOG) {
            let _ = disk::remove_all(&folder.join(name));
        }
        let found = first()?;
        disk::remove_all(&folder)
            .map(|()| found)
            .with_context(|| format!("Cannot remove {}", folder.display()))
    }

    fn ids(&self) -> Result<Vec<String>> {
        disk::names(&self.folder).with_context(|| format!("Cannot list {}", self.folder.display()))
    }
}
