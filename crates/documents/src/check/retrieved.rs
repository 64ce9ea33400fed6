//! The web sources of a conversation, and citations of them: `"quoted words" [w3]`.
//!
//! They lie in one folder: a list, and for each source `w3.md` with its text and `w3.links`.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::citations::quote_before;
use crate::Quotable;
use crate::wording::shorten;

const VERSION: u32 = 1;

/// A line of the list. A later one with the same number replaces it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WebSource {
    pub version: u32,
    pub number: usize,
    pub url: String,
    pub title: String,
    pub date: Option<String>,
    /// What a search said of it.
    pub snippet: String,
    pub is_fetched: bool,
}

pub struct Retrieved {
    folder: PathBuf,
    /// In order of their numbers, which count from 1.
    pub sources: Vec<WebSource>,
}

impl WebSource {
    pub fn new(number: usize, url: String) -> Self {
        Self { version: VERSION, number, url, ..Self::default() }
    }

    pub fn id(&self) -> String {
        format!("w{}", self.number)
    }
}

impl Retrieved {
    pub const LIST: &str = "web-sources.jsonl";

    /// `None` if the web was never on here.
    pub fn open(folder: &Path) -> Option<Self> {
        let (list, mut sources) =
            (std::fs::read(folder.join(Self::LIST)).ok()?, Vec::<WebSource>::new());
        for source in list
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<WebSource>(line).ok())
        {
            match sources.binary_search_by_key(&source.number, |known| known.number) {
                Ok(index) => sources[index] = source,
                Err(index) => sources.insert(index, source),
            }
        }
        Some(Self { folder: folder.to_owned(), sources })
    }

    pub fn empty(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), sources: Vec::new() }
    }

    pub fn by_id(&self, id: &str) -> Option<&WebSource> {
        let number = id.trim_matches(['[', ']']).strip_prefix(['w', 'W'])?.parse().ok()?;
        self.sources
            .binary_search_by_key(&number, |source| source.number)
            .ok()
            .map(|index| &self.sources[index])
    }

    pub fn path(&self, source: &WebSource, ending: &str) -> PathBuf {
        self.folder.join(format!("{}.{ending}", source.id()))
    }

    /// Empty until it is fetched.
    pub fn file(&self, source: &WebSource, ending: &str) -> String {
        std::fs::read_to_string(self.path(source, ending)).unwrap_or_default()
    }

    /// Those that `text` cites, in order of their numbers.
    pub fn cited_in(&self, text: &str) -> Vec<&WebSource> {
        let ids = BTreeSet::from_iter(citations(text).flat_map(|(ids, _)| ids));
        self.sources.iter().filter(|source| ids.contains(&*source.id())).collect()
    }

    /// A list of the cited sources whose addresses `text` lacks, to go at its end.
    pub fn list_for(&self, text: &str) -> String {
        let unlisted = self.cited_in(text).into_iter().filter(|source| !text.contains(&source.url));
        let plain = |title: &str| title.replace(['[', ']', '<', '>', '*', '`', '"'], "");
        unlisted
            .map(|source| {
                format!("- [{}] {}: <{}>\n", source.id(), plain(&source.title), source.url)
            })
            .collect()
    }

    pub fn faults_in(&self, text: &str) -> Vec<String> {
        let (mut faults, mut texts) = (Vec::new(), HashMap::new());
        for (ids, quote) in citations(text) {
            let sources = Vec::from_iter(ids.iter().filter_map(|id| self.by_id(id)));
            faults.extend(
                ids.iter()
                    .filter(|id| self.by_id(id).is_none())
                    .map(|id| format!("[{id}] is no source that was retrieved")),
            );
            let mut has = |source: &&WebSource, quote| {
                let read = || {
                    Quotable::new(&format!(
                        "{}\n{}\n{}",
                        source.title,
                        source.snippet,
                        self.file(source, "md")
                    ))
                };
                texts.entry(source.number).or_insert_with(read).has(quote)
            };
            match quote {
                Some(quote)
                    if sources.is_empty() || sources.iter().any(|source| has(source, quote)) => {}
                Some(quote) => faults.push(format!(
                    "[{}] does not have the words \"{}\"",
                    ids.join(", "),
                    shorten(quote, 80)
                )),
                None => faults.extend(sources.iter().filter(|source| !source.is_fetched).map(
                    |source| {
                        format!(
                            "[{0}] is cited but was never read (alcove web fetch {0})",
                            source.id()
                        )
                    },
                )),
            }
        }
        let mut seen = BTreeSet::new();
        faults.retain(|fault| seen.insert(fault.clone()));
        faults
    }
}

/// Each with its ids and its quotation. `weights[w1]` is none, and nor is an entry in a list of sources.
fn citations(text: &str) -> impl Iterator<Item = (Vec<&str>, Option<&str>)> {
    static RULES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [r"\B[\[(]w[0-9]{1,6}\b[^\[\]()\n]{0,40}[\])]", r"\bw[0-9]+\b"]
            .map(|rule| Regex::new(rule).expect("it is tested"))
    });
    let is_entry = |at: usize| {
        text[..at]
            .rsplit('\n')
            .next()
            .is_some_and(|lead| lead.trim_matches([' ', '-', '•']).is_empty())
    };
    RULES[0]
        .find_iter(text)
        .filter(move |found| {
            !is_entry(found.start()) || quote_before(text, found.start() + 1).is_some()
        })
        .map(|found| {
            (
                RULES[1].find_iter(found.as_str()).map(|id| id.as_str()).collect(),
                quote_before(text, found.start() + 1),
            )
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_citation_stands_only_on_what_was_retrieved() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("w1.md"), "Rates rose to 4.5% in May.").unwrap();
        let read = WebSource {
            is_fetched: true,
            title: "Rates [2026]".into(),
            ..WebSource::new(1, "https://a.example/".into())
        };
        let found = WebSource {
            snippet: "Prices fell.".into(),
            ..WebSource::new(2, "https://b.example/".into())
        };
        let retrieved = Retrieved { folder: folder.path().into(), sources: vec![read, found] };
        let sound = "\"rose to 4.5%\" [w1, page 2], “prices fell” (w2), so [w1]. weights[w9]\n- [w2] B: https://b.example/";
        assert_eq!(retrieved.faults_in(sound), [""; 0]);
        assert_eq!(retrieved.list_for(sound), "- [w1] Rates 2026: <https://a.example/>\n");
        let faults = retrieved.faults_in("\"rose to 5%\" [w1]. Yes [w1][w2], and [w1, w7].");
        assert!(
            faults.len() == 3
                && faults[0].contains("5%")
                && faults[1].contains("fetch w2")
                && faults[2].contains("[w7]"),
            "{faults:?}"
        );
    }
}
