//! Sets the request, word for word, beside evidence from the workspace. A model's opinion of its
//! own work comes second.

use std::path::Path;

use alcove_documents::check::Report;
use alcove_protocol::{ChangeKind, FileChange, Result, tokens};
use alcove_store::Dealing;

use crate::files::Facts;
use crate::hooks::mentions::{self, Mention, Stance};
use crate::{Workbench, tools};

pub(crate) const TOOL: &str = "verify";
pub(crate) const MOST_PER_TURN: u32 = 2;
/// For each file.
const MOST_FINDINGS: usize = 10;
const MOST_FIGURES: usize = 10;
const MOST_CHANGES: usize = 12;

pub(crate) struct Evidence {
    pub is_question: bool,
    pub requested: Vec<Mention>,
    pub named: Vec<Mention>,
    pub changes: Vec<FileChange>,
    /// Of the deliverables among the changes.
    pub checks: Vec<Report>,
    /// The turn's own.
    pub dealings: Vec<Dealing>,
    pub consultations: Vec<String>,
    files: Vec<Facts>,
}

/// What became of a file that was asked for.
#[derive(PartialEq)]
pub(crate) enum Product {
    Missing,
    Untouched,
    Empty,
    Made,
}

impl Evidence {
    /// With `thorough` it also reopens the files that the turn changed.
    pub(crate) fn gather(
        workbench: &Workbench,
        request: &[&str],
        answer: &str,
        thorough: bool,
    ) -> Result<Self> {
        let (requested, named) = (mentions::in_request(request), mentions::in_answer(answer));
        let changes = workbench.tracker.changes()?;
        let present = changes.iter().filter(|change| thorough && is_present_file(change));
        let promised = requested.iter().filter(|file| file.stance != Stance::Neutral);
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
        let is_question =
            request.last().is_some_and(|words| words.trim_end().ends_with(['?', '？']));
        let (checks, dealings, consultations) = Default::default();
        Ok(Self { is_question, requested, named, changes, checks, dealings, consultations, files })
    }

    /// What the turn did beyond the folder, the latest of it where there is much.
    pub(crate) fn outside(&self) -> impl Iterator<Item = &str> {
        let deeds = self.dealings.iter().filter_map(Dealing::deed);
        let all = self.consultations.iter().map(String::as_str).chain(deeds);
        let earlier = all.clone().count().saturating_sub(MOST_CHANGES);
        all.skip(earlier).map(|words| words.trim_end_matches('.'))
    }

    pub(crate) fn is_missing(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.name == name && file.is_missing())
    }

    pub(crate) fn product(&self, name: &str) -> Product {
        let Some(file) = self.files.iter().find(|file| file.name == name) else {
            return Product::Made;
        };
        let is_changed = |path: &str| {
            self.changes
                .iter()
                .any(|change| Path::new(&change.path).file_name() == Path::new(path).file_name())
        };
        match &file.path {
            Some(path) if is_changed(path) && file.is_empty() => Product::Empty,
            Some(path) if is_changed(path) || name.starts_with(['$', '~']) => Product::Made,
            // A namesake in another folder may be the one that was meant, but it is not new either.
            Some(_) => Product::Untouched,
            None => Product::Missing,
        }
    }

    /// For the model, in about `budget` tokens besides the request.
    pub(crate) fn report(&self, request: &str, last_error: Option<&str>, budget: usize) -> String {
        let shown = tokens::ends(request, budget, || "\n[...]\n".to_owned());
        let mut lines = vec![format!("The request: \"{shown}\""), "Evidence:".to_owned()];
        let share = (budget / self.files.len().max(1)).saturating_sub(30).min(300);
        for file in self.distinct_files() {
            let excerpt = tokens::ends(file.excerpt.trim(), share, || " [...] ".to_owned());
            let start = if excerpt.is_empty() || share < 20 {
                String::new()
            } else {
                format!(": {excerpt:?}")
            };
            lines.push(format!("- {}{start}", self.state_of(file)));
        }
        for report in &self.checks {
            lines.extend((!report.outline.is_empty()).then(|| {
                format!(
                    "- {} has: {:?}",
                    report.file,
                    tokens::prefix(&report.outline.join(" | "), 100)
                )
            }));
            let figures = report
                .unsourced_in_words(MOST_FIGURES)
                .map(|figures| format!("{figures}. Confirm each with code, or mend it"));
            lines.extend(
                report
                    .faults
                    .iter()
                    .chain(&report.notes)
                    .chain(&figures)
                    .take(MOST_FINDINGS)
                    .map(|finding| format!("- In {}, {finding}.", report.file)),
            );
        }
        lines.push(format!("- {}", describe_changes(&self.changes)));
        lines.extend(self.outside().map(|deed| format!("- {deed}.")));
        lines.extend(last_error.map(|error| {
            format!(
                "- The last call failed: {:?}",
                tokens::ends(error, 100, || " [...] ".to_owned())
            )
        }));
        lines.join("\n")
    }

    /// For the person: what was checked, and no more than that.
    pub(crate) fn summary(&self, last_call_failed: bool) -> String {
        let mut parts: Vec<_> = self.distinct_files().map(|file| self.state_of(file)).collect();
        for report in &self.checks {
            parts.extend(
                report
                    .faults
                    .iter()
                    .take(3)
                    .cloned()
                    .chain(report.unsourced_in_words(MOST_FIGURES))
                    .map(|finding| format!("in {}, {finding}", report.file)),
            );
        }
        parts.extend(self.changes.is_empty().then(|| "no file was changed".to_owned()));
        parts.extend((parts.is_empty()).then(|| describe_changes(&self.changes)));
        parts.extend(self.unopened());
        parts.extend(self.outside().map(str::to_owned));
        parts.extend(last_call_failed.then(|| "the last call failed".to_owned()));
        format!("Checked against the request: {}.", parts.join("; ").trim_end_matches('.'))
    }

    /// Said only where some were opened, and so might be taken for all.
    fn unopened(&self) -> Option<String> {
        let was_opened = |path: &String| {
            self.files.iter().any(|file| file.path.as_ref() == Some(path))
                || self.checks.iter().any(|report| report.file == *path)
        };
        let present = self.changes.iter().filter(|change| is_present_file(change));
        let count = present.filter(|change| !was_opened(&change.path)).count();
        (count > 0 && self.files.len() >= MOST_CHANGES)
            .then(|| format!("{count} more of the changed files went unopened"))
    }

    fn state_of(&self, file: &Facts) -> String {
        let report = self.checks.iter().find(|report| {
            Some(&report.file) == file.path.as_ref()
                && file.excerpt.is_empty()
                && !report.facts.is_empty()
        });
        report.map_or_else(
            || file.to_string(),
            |report| format!("{} opens ({})", report.file, report.facts.join(", ")),
        )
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

fn is_present_file(change: &FileChange) -> bool {
    change.kind != ChangeKind::Deleted && !change.path.ends_with('/')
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
