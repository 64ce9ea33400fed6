//! Reopens files for verification.

use std::collections::VecDeque;
use std::fmt;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use bytesize::{ByteSize, MB};
use serde::{Deserialize, Serialize};

use super::{lines_in, resolve, text};

const MOST_ENTRIES_SEARCHED: usize = 300_000;
const LARGEST_OPENED: u64 = 50 * MB;
const EXCERPT_TOKENS: usize = 400;
const EMPTY: &str = "is empty";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub name: String,
    /// Where it was found.
    pub path: Option<String>,
    state: String,
    /// Its start and its end.
    pub excerpt: String,
}

impl Facts {
    pub(crate) fn is_empty(&self) -> bool {
        self.state == EMPTY
    }
    pub(crate) fn is_missing(&self) -> bool {
        self.path.is_none()
    }
}

impl fmt::Display for Facts {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} {}", self.path.as_ref().unwrap_or(&self.name), self.state)
    }
}

/// A name that is not a path from the workspace is looked for in all of `folders`.
pub(super) fn run(names: &[String], folders: &[PathBuf]) -> Vec<Facts> {
    let is_there = |name: &String| {
        resolve(name)
            .metadata()
            .map_or_else(|error| error.kind() == ErrorKind::PermissionDenied, |_| true)
    };
    let mut paths: Vec<_> = names.iter().map(|name| is_there(name).then(|| name.clone())).collect();
    let mut pending =
        VecDeque::from_iter(std::iter::once(PathBuf::from(".")).chain(folders.iter().cloned()));
    let mut searched = 0;
    while let Some(folder) =
        pending.pop_front().filter(|_| searched < MOST_ENTRIES_SEARCHED && paths.contains(&None))
    {
        for entry in folder.read_dir().into_iter().flatten().flatten() {
            searched += 1;
            let path = entry.path();
            let text = path.strip_prefix(".").unwrap_or(&path).to_string_lossy();
            for (name, found) in names.iter().zip(&mut paths).filter(|(_, found)| found.is_none()) {
                // A name with spaces reaches us as its last word; one in Chinese, with the words before it.
                let is_longer = text
                    .strip_suffix(name.trim_start_matches("./"))
                    .is_some_and(|rest| rest.ends_with(['/', ' ', '(', ')', '\'']));
                let is_shorter =
                    name.strip_suffix(&*entry.file_name().to_string_lossy()).is_some_and(|rest| {
                        rest.ends_with(|last: char| {
                            !last.is_ascii() || last == '/' && !rest.is_ascii()
                        })
                    });
                if is_longer || is_shorter {
                    *found = Some(text.to_string());
                }
            }
            if entry.file_type().is_ok_and(|kind| kind.is_dir()) && !path.ends_with(".git") {
                pending.push_back(path);
            }
        }
    }
    let facts = names.iter().zip(paths).map(|(name, path)| {
        let (state, excerpt) =
            path.as_deref().map_or_else(|| ("does not exist".to_owned(), String::new()), examine);
        Facts { name: name.clone(), path, state, excerpt }
    });
    facts.collect()
}

fn examine(path: &str) -> (String, String) {
    let bytes = resolve(path).metadata().map(|status| status.len());
    let text = bytes
        .as_ref()
        .ok()
        .filter(|&&bytes| bytes <= LARGEST_OPENED)
        .and_then(|_| text::load(path).ok());
    let Some(content) = text.map(|(text, _)| text.content) else {
        let state = bytes.map_or("could not be opened".to_owned(), |bytes| {
            format!("exists ({}, not opened)", ByteSize(bytes).display().si())
        });
        return (state, String::new());
    };
    let is_json = Path::new(path).extension().is_some_and(|extension| extension == "json");
    let fault =
        is_json.then(|| serde_json::from_str::<serde::de::IgnoredAny>(&content).err()).flatten();
    let state = match fault {
        _ if content.trim().is_empty() => EMPTY.to_owned(),
        Some(error) => format!("is not valid JSON ({error})"),
        None => format!("exists ({})", lines_in(&content)),
    };
    (
        state,
        alcove_protocol::tokens::ends(&content, EXCERPT_TOKENS, || " [...] ".to_owned())
            .replace('\r', ""),
    )
}
