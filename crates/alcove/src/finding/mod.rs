//! `alcove find`. The index is the harness's, and no tool can open it. Files reach it only as the
//! text that a confined reader made of them.

mod extractor;
mod scan;

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use alcove_passages::{Index, pack};
use alcove_protocol::{BrokerJob, BrokerReply, Cancel, Context, Problem, Result};

use crate::app::App;
use crate::home;
pub use extractor::run_helper;
pub use scan::files_within;

const MOST_TROUBLES_NAMED: usize = 3;

#[derive(clap::Args)]
pub struct Finding {
    /// Words, a name, a number or a question
    #[arg(required = true)]
    query: Vec<String>,
    /// How many passages
    #[arg(long, value_name = "N", default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=1000))]
    limit: u16,
    /// Print one object a line, with each passage whole
    #[arg(long)]
    json: bool,
}

impl Finding {
    /// `others` are the further folders and files that were granted.
    pub fn run(
        &self,
        app: &App,
        workspace: &Path,
        others: &[PathBuf],
        budget: usize,
        job: Option<&dyn BrokerJob>,
    ) -> Result<BrokerReply> {
        let query = self.query.join(" ");
        if !query.contains(char::is_alphanumeric) {
            return Err(
                Problem::new("The query has no words").hint("Give a word, a name or a number.")
            );
        }
        let FolderIndex { index, files, waiting, _turn } =
            FolderIndex::refreshed(app, &roots(workspace, others), job)?;
        let hits = index.search(&query, self.limit.into())?;
        let stdout = match (self.json, hits.is_empty()) {
            (true, _) => hits
                .iter()
                .map(|hit| serde_json::to_string(hit).unwrap_or_default() + "\n")
                .collect(),
            (false, true) => {
                format!("[None of the {files} files has these words. Try others.]\n")
            }
            (false, false) => pack(&hits, &query, budget) + "\n",
        };
        Ok(BrokerReply { stderr: left_out(&index, waiting), ..BrokerReply::success(stdout) })
    }
}

/// The workspace, and then the others that lie outside it.
pub fn roots(workspace: &Path, others: &[PathBuf]) -> Vec<PathBuf> {
    let mut roots =
        Vec::from_iter(others.iter().filter(|other| !other.starts_with(workspace)).cloned());
    roots.sort();
    roots.insert(0, workspace.to_owned());
    roots
}

/// An index that is up to date, and this process's alone.
pub struct FolderIndex {
    pub index: Index,
    files: usize,
    /// Files with scans that are still to be read.
    waiting: usize,
    _turn: File,
}

impl FolderIndex {
    pub fn refreshed(app: &App, roots: &[PathBuf], job: Option<&dyn BrokerJob>) -> Result<Self> {
        // One index for each set of grants, so that none can hold a word that was not granted.
        let key = blake3::hash(format!("{roots:?}").as_bytes()).to_hex();
        let folder = home::INDEX.within(&app.home).join(&key[..20]);
        let turn = wait_for_turn(&folder.with_extension("lock"), &app.cancel, job)
            .map_err(Problem::in_own_folder)?;
        let tesseract = app.runtime_beside(&[]).installed_tesseract();
        let present = scan::files(roots, tesseract.is_some())?;
        let mut index = Index::open(&folder)?;
        let extractor = extractor::Extractor { app, roots, tesseract, job };
        let mut waiting = 0;
        index.refresh(&present, |new, update| {
            extractor.read(new, update).map(|left| waiting = left)
        })?;
        Ok(Self { index, files: present.len(), waiting, _turn: turn })
    }
}

fn wait_for_turn(path: &Path, cancel: &Cancel, job: Option<&dyn BrokerJob>) -> Result<File> {
    path.parent().map(fs::create_dir_all).transpose().context("Cannot create the index")?;
    let lock = File::create(path).context("Cannot lock the index")?;
    while matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock))
        && !job.is_some_and(BrokerJob::is_abandoned)
    {
        job.inspect(|job| job.made_progress());
        cancel.sleep(Cancel::POLL)?;
    }
    lock.try_lock().context("Cannot lock the index").map(|()| lock)
}

fn left_out(index: &Index, waiting: usize) -> String {
    let mut troubles = index.troubles();
    let named = Vec::from_iter(
        troubles.by_ref().take(MOST_TROUBLES_NAMED).map(|(path, why)| format!("{path} ({why})")),
    )
    .join("; ");
    let mut said = match (named.is_empty(), troubles.count()) {
        (true, _) => String::new(),
        (false, 0) => format!("[Not wholly searched: {named}.]\n"),
        (false, more) => format!("[Not wholly searched: {named}; and {more} more files.]\n"),
    };
    said.extend((waiting > 0).then(|| {
        format!(
            "[{waiting} files with scans are still to be read. Each search reads more of them.]\n"
        )
    }));
    said
}
