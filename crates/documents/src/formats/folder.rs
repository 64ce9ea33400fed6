//! What a folder holds, at a glance.

use std::collections::BTreeMap;
use std::fs::{self, DirEntry};
use std::path::Path;

use crate::wording::{counted, listed, size};

const MOST_ENTRIES_COUNTED: usize = 200_000;
/// With more files below it than this, a folder's subfolders are summed up and not listed.
const MOST_FILES_LISTED: usize = 80;

#[derive(Default)]
struct Census {
    by_extension: BTreeMap<String, usize>,
    files: usize,
    bytes: u64,
    /// The first few.
    lines: Vec<String>,
}

/// One entry a line, under a summary where there are many. Links are not followed.
pub fn overview(folder: &Path) -> std::io::Result<String> {
    let mut entries = Vec::from_iter(fs::read_dir(folder)?.flatten());
    entries.sort_by_key(DirEntry::file_name);
    let (mut all, mut budget) = (Census::default(), MOST_ENTRIES_COUNTED);
    let mut lines = Vec::new();
    for entry in entries {
        let (name, before) = (name_of(&entry), (all.files, all.bytes, all.lines.len()));
        let line = match entry.file_type() {
            Ok(kind) if kind.is_dir() && name.starts_with('.') => format!("{name}/"),
            Ok(kind) if kind.is_dir() => {
                all.walk(&entry, &name, &mut budget);
                let at_least = if budget == 0 { "at least " } else { "" };
                format!(
                    "{name}/ ({at_least}{}, {})",
                    counted(all.files - before.0, "file"),
                    size(all.bytes - before.1)
                )
            }
            _ => all.count(&entry, name),
        };
        lines.push((line, before.2..all.lines.len()));
    }
    let nested = if all.lines.len() <= MOST_FILES_LISTED { &all.lines[..] } else { &[] };
    let mut text = String::new();
    if all.files > 20 {
        let mut kinds = Vec::from_iter(&all.by_extension);
        kinds.sort_by_key(|kind| std::cmp::Reverse(kind.1));
        let kinds =
            listed(kinds.into_iter().map(|(extension, count)| format!("{count} {extension}")), 10);
        text = format!(
            "[{}{}, {}: {kinds}]\n",
            if budget == 0 { "At least " } else { "" },
            counted(all.files, "file"),
            size(all.bytes)
        );
    }
    for (line, below) in lines {
        let below = nested.get(below).filter(|below| !below.is_empty());
        below.unwrap_or(&[line]).iter().for_each(|line| text += &format!("{line}\n"));
    }
    Ok(text)
}

fn name_of(entry: &DirEntry) -> String {
    entry.file_name().to_string_lossy().replace(char::is_control, "?")
}

impl Census {
    fn count(&mut self, entry: &DirEntry, shown: String) -> String {
        let Some(status) = entry.metadata().ok().filter(fs::Metadata::is_file) else {
            return shown;
        };
        let extension = Path::new(&shown).extension().map_or("other".to_owned(), |extension| {
            format!(".{}", extension.display()).to_lowercase()
        });
        *self.by_extension.entry(extension).or_default() += 1;
        (self.files, self.bytes) = (self.files + 1, self.bytes + status.len());
        format!("{shown} ({})", size(status.len()))
    }

    fn walk(&mut self, folder: &DirEntry, shown: &str, budget: &mut usize) {
        let mut entries = Vec::from_iter(
            fs::read_dir(folder.path()).into_iter().flatten().flatten().take(*budget),
        );
        *budget -= entries.len();
        entries.sort_by_key(DirEntry::file_name);
        for entry in entries {
            let shown = format!("{shown}/{}", name_of(&entry));
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                self.walk(&entry, &shown, budget);
            } else {
                let line = self.count(&entry, shown);
                self.lines.extend((self.lines.len() <= MOST_FILES_LISTED).then_some(line));
            }
        }
    }
}
