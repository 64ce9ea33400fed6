//! Sets the request, word for word, beside evidence from the workspace. A model's opinion of its
//! own work comes second.

use alcove_protocol::{ChangeKind, FileChange, Result};

use crate::files::Facts;
use crate::hooks::mentions::{self, Mention, Stance};
use crate::{Workbench, tokens, tools};

pub(crate) const MOST_PER_TURN: u32 = 2;
const MOST_CHANGES: usize = 12;

pub(crate) struct Evidence {
    pub requested: Vec<Mention>,
    pub named: Vec<Mention>,
    pub changes: Vec<FileChange>,
    files: Vec<Facts>,
}

impl Evidence {
    /// With `thorough` it also reopens the files that the turn changed.
    pub(crate) fn gather(
        workbench: &Workbench,
        request: &str,
        answer: &str,
        thorough: bool,
    ) -> Result<Self> {
        let (requested, named) = (mentions::in_request(request), mentions::in_answer(answer));
        let changes = workbench.tracker.changes()?;
        let present = changes.iter().filter(|change| {
            thorough && change.kind != ChangeKind::Deleted && !change.path.ends_with('/')
        });
        let promised = requested.iter().filter(|file| file.stance == Stance::Promised);
        let mentioned = promised
            .chain(named.iter().filter(|file| file.stance != Stance::Denied))
            .map(|file| &file.name);
        let mut names: Vec<String> = Vec::new();
        for name in mentioned.chain(present.map(|change| &change.path).take(MOST_CHANGES)) {
            if !names.contains(name) {
                names.push(name.clone());
            }
        }
        let files = if names.is_empty() { Vec::new() } else { tools::inspect(workbench, names)? };
        Ok(Self { requested, named, changes, files })
    }

    pub(crate) fn is_missing(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.name == name && file.is_missing())
    }

    /// For the model, in about `budget` tokens besides the request.
    pub(crate) fn report(&self, request: &str, last_error: Option<&str>, budget: usize) -> String {
        let shown = tokens::prefix(request, budget);
        let cut = if shown.len() < request.len() { " [and the rest, above]" } else { "" };
        let mut lines = vec![format!("The request: \"{shown}\"{cut}"), "Evidence:".to_owned()];
        let share = (budget / self.files.len().max(1)).saturating_sub(30).min(150);
        for file in self.distinct_files() {
            let start = tokens::prefix(file.start.trim(), share);
            let more = if start.len() < file.start.trim().len() { "..." } else { "" };
            let start = if start.is_empty() { String::new() } else { format!(": {start:?}{more}") };
            lines.push(format!("- {file}{start}"));
        }
        lines.push(format!("- {}", describe_changes(&self.changes)));
        lines.extend(
            last_error
                .map(|error| format!("- The last call failed: {:?}", tokens::prefix(error, 100))),
        );
        lines.join("\n")
    }

    /// For the person: what was checked, and no more than that.
    pub(crate) fn summary(&self, last_call_failed: bool) -> String {
        let mut parts: Vec<_> = self.distinct_files().map(Facts::to_string).collect();
        parts.extend(self.changes.is_empty().then(|| "no file was changed".to_owned()));
        parts.extend((parts.is_empty()).then(|| describe_changes(&self.changes)));
        parts.extend(last_call_failed.then(|| "the last call failed".to_owned()));
        format!("Checked against the request: {}.", parts.join("; ").trim_end_matches('.'))
    }

    /// Two names may lead to one file.
    fn distinct_files(&self) -> impl Iterator<Item = &Facts> {
        let is_first = |position: usize, file: &Facts| {
            file.is_missing() || !self.files[..position].iter().any(|other| other.path == file.path)
        };
        self.files
            .iter()
            .enumerate()
            .filter(move |(position, file)| is_first(*position, file))
            .map(|(_, file)| file)
    }
}

pub(crate) fn describe_changes(changes: &[FileChange]) -> String {
    let describe = |FileChange { path, kind }: &FileChange| match kind {
        ChangeKind::Created => format!("created {path}"),
        ChangeKind::Modified => format!("modified {path}"),
        ChangeKind::Deleted => format!("deleted {path}"),
        ChangeKind::Renamed { from } => format!("renamed {from} to {path}"),
    };
    let mut listed: Vec<_> = changes.iter().take(MOST_CHANGES).map(describe).collect();
    listed.extend(
        (changes.len() > MOST_CHANGES)
            .then(|| format!("and {} more", changes.len() - MOST_CHANGES)),
    );
    if listed.is_empty() {
        "This turn changed no file.".to_owned()
    } else {
        format!("This turn {}.", listed.join(", "))
    }
}
