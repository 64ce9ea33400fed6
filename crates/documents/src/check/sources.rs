//! The person's files, as what a deliverable may cite or take its figures from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use alcove_protocol::Result;

use super::{Figures, Retrieved};
use crate::{Document, Options, Quotable, Scans, Tables, Unit};

/// For seeking figures in the files. What is not found by then is listed all the same.
const TIME_TO_SEARCH: Duration = Duration::from_secs(20);
const LARGEST_SEARCHED: u64 = 100 << 20;
/// Of a file, in characters.
const LONGEST_NAME: usize = 255;

pub struct Sources<'a> {
    pub web: Option<Retrieved>,
    /// By their names, in lower case.
    files: HashMap<String, Vec<PathBuf>>,
    /// Those of `files` whose figures are not yet among the known ones.
    unsearched: Vec<PathBuf>,
    known: Figures,
    scans: Scans<'a>,
    opened: HashMap<PathBuf, Result<Cited>>,
}

pub(super) struct Cited {
    pub unit: Unit,
    /// `None` for a page that could not be read.
    pub pages: Vec<Option<Quotable>>,
}

impl<'a> Sources<'a> {
    /// `files` may be cited. Figures count as sourced if they are `known`, or in a file that is not
    /// among the `deliverables`.
    pub fn new(
        files: Vec<PathBuf>,
        deliverables: &[PathBuf],
        known: Figures,
        scans: Scans<'a>,
    ) -> Self {
        let deliverables =
            Vec::from_iter(deliverables.iter().filter_map(|path| path.canonicalize().ok()));
        // A report's Markdown is no source for its PDF.
        let is_draft = |path: &Path| {
            path.canonicalize().is_ok_and(|path| {
                deliverables.iter().any(|made| made.with_extension("") == path.with_extension(""))
            })
        };
        let mut unsearched = Vec::from_iter(
            files
                .iter()
                .filter(|path| {
                    !is_draft(path)
                        && path.metadata().is_ok_and(|status| status.len() < LARGEST_SEARCHED)
                })
                .cloned(),
        );
        unsearched.sort_by_cached_key(|path| {
            std::cmp::Reverse(path.metadata().map_or(0, |status| status.len()))
        });
        let mut by_name = HashMap::<_, Vec<_>>::new();
        for file in files {
            let name = file.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            by_name.entry(name).or_default().push(file);
        }
        Self { web: None, files: by_name, unsearched, known, scans, opened: HashMap::new() }
    }

    pub(super) fn named_by(&self, words: &str) -> Vec<PathBuf> {
        let lower = words.to_lowercase();
        let endings = lower.char_indices().rev().take(LONGEST_NAME).map(|(at, _)| &lower[at..]);
        let likely = endings.filter_map(|name| self.files.get(name)).flatten().cloned();
        files_named_by(&Vec::from_iter(likely), words)
    }

    pub(super) fn open(&mut self, path: &Path) -> &Result<Cited> {
        self.opened.entry(path.to_owned()).or_insert_with(|| {
            let mut pages = Vec::new();
            let unit = each_text(path, self.scans, |text| pages.push(text.map(Quotable::new)))?;
            Ok(Cited { unit, pages })
        })
    }

    /// Reads files, the smallest first, for as long as `is_wanting` holds.
    pub(super) fn search(&mut self, mut is_wanting: impl FnMut(&Figures) -> bool) {
        let started = Instant::now();
        let mut is_open = is_wanting(&self.known);
        while let Some(path) =
            self.unsearched.pop_if(|_| is_open && started.elapsed() < TIME_TO_SEARCH)
        {
            let mut found = Figures::default();
            let _ = each_text(&path, Scans::Leave, |text| found.add(text.unwrap_or_default()));
            is_open = is_wanting(&found);
            self.known.absorb(found);
        }
    }
}

/// The file whose path or name `words` end with, preferring the longest match.
pub fn files_named_by(files: &[PathBuf], words: &str) -> Vec<PathBuf> {
    let words = words.to_lowercase();
    let fit = |file: &PathBuf| {
        let path = file.to_string_lossy().to_lowercase();
        let mut tails = std::iter::once(&*path)
            .chain(path.match_indices('/').map(|(slash, _)| &path[slash + 1..]));
        tails
            .find(|tail| {
                words.strip_suffix(tail).is_some_and(|before| {
                    !before.ends_with(|last: char| last.is_alphanumeric() || "_-".contains(last))
                })
            })
            .map(str::len)
    };
    let best = files.iter().filter_map(fit).max();
    files.iter().filter(|file| best.is_some() && fit(file) == best).cloned().collect()
}

fn each_text(path: &Path, scans: Scans<'_>, mut take: impl FnMut(Option<&str>)) -> Result<Unit> {
    let document = Document::open(path, &Options::default())?;
    let text = |_, page: crate::Page| page.unread.is_none().then(|| page.markdown(Tables::Plain));
    document.each_page(&Vec::from_iter(1..=document.count()), 1, scans, text, |text| {
        take(text.as_deref());
        Ok(())
    })?;
    Ok(document.unit())
}
