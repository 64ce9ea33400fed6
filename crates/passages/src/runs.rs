//! Runs of words, by which a copy of a text is told from a remark about it.

use std::collections::HashSet;
use std::ops::Range;

use alcove_protocol::{Context, Result};
use tantivy::collector::TopDocs;

use crate::rank::phrase;
use crate::{Index, terms};

const LENGTH: usize = 5;
/// Of a run's words. "what is the name of" is in every folder.
const FEWEST_TELLING: usize = 3;
const MOST_FILES: usize = 20;

pub struct Run {
    /// In bytes, and out to the spaces around it.
    pub place: Range<usize>,
    words: Vec<String>,
}

impl Run {
    pub fn all_in(text: &str) -> Vec<Self> {
        let (mut words, mut end) = (Vec::new(), 0);
        for piece in text.split_inclusive(char::is_whitespace) {
            let place = end..end + piece.trim_end().len();
            end += piece.len();
            words.extend(terms::words(piece).into_iter().map(|word| (word, place.clone())));
        }
        let is_telling =
            |word: &str| word.len() > 3 || word.starts_with(|sign: char| sign.is_ascii_digit());
        let telling = words
            .windows(LENGTH)
            .filter(|run| run.iter().filter(|word| is_telling(&word.0)).count() >= FEWEST_TELLING);
        let run = |run: &[(String, Range<usize>)]| Self {
            place: run[0].1.start..run[LENGTH - 1].1.end,
            words: run.iter().map(|word| word.0.clone()).collect(),
        };
        telling.map(run).collect()
    }

    /// For each of `runs`, whether `text` has it, in any letter case and punctuation.
    pub fn held_by(runs: &[Self], text: &str) -> Vec<bool> {
        let (words, firsts) = (
            terms::words(text),
            HashSet::<&String>::from_iter(runs.iter().map(|run| &run.words[0])),
        );
        let held = HashSet::<&[String]>::from_iter(
            words.windows(LENGTH).filter(|run| firsts.contains(&run[0])),
        );
        runs.iter().map(|run| held.contains(&run.words[..])).collect()
    }
}

impl Index {
    /// For each of `runs`, some of the files that have it.
    pub fn files_with(&self, runs: &[Run]) -> Result<Vec<Vec<String>>> {
        let search = || {
            let searcher = self.searcher()?;
            let files = |run: &Run| {
                let query = phrase(self.fields.words, run.words.iter());
                let found =
                    searcher.search(&query, &TopDocs::with_limit(MOST_FILES).order_by_score())?;
                found
                    .into_iter()
                    .map(|(_, address)| Ok(self.hit(&searcher, address)?.path))
                    .collect()
            };
            runs.iter().map(files).collect::<tantivy::Result<_>>()
        };
        search().context("Cannot search the index")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_is_found_however_it_is_spelled_and_a_remark_is_not() {
        let file = "The board will BUY Zeta Labs, for 40 million. What is the name of it?";
        let index = Index::of_texts([("plan.txt".to_owned(), file)]).unwrap();
        for (text, is_copy) in [
            ("news: will buy zeta labs for", true),
            ("https://example.org/board-will-buy-Zeta_Labs", true),
            ("what is the name of", false),
            ("who would buy Zeta Labs and for how much", false),
        ] {
            let runs = Run::all_in(text);
            assert_eq!(Run::held_by(&runs, file).contains(&true), is_copy, "{text}");
            assert_eq!(
                index.files_with(&runs).unwrap().concat().contains(&"plan.txt".to_owned()),
                is_copy,
                "{text}"
            );
        }
    }
}
