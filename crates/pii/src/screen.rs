//! What can be found with no model: the patterns, and the person's own terms.

use alcove_protocol::{Context, Result};
use regex::{Regex, RegexBuilder};

use crate::finding::merged;
use crate::{Finding, Kind, patterns};

#[derive(Clone)]
pub struct Screen {
    terms: Vec<Regex>,
}

impl Screen {
    /// Each term is found in any letter case, and however its words are parted, as in a file's name.
    pub fn new(terms: &[String]) -> Result<Self> {
        let pattern = |term: &String| {
            let words = Vec::from_iter(term.split_whitespace().map(regex::escape));
            RegexBuilder::new(&words.join(r"[\s_.+/-]*"))
                .case_insensitive(true)
                .build()
                .context("A confidential term is too long")
        };
        let terms = terms.iter().filter(|term| !term.trim().is_empty());
        Ok(Self { terms: terms.map(pattern).collect::<Result<_>>()? })
    }

    pub fn findings(&self, text: &str) -> Vec<Finding> {
        merged(patterns::findings(text).chain(self.terms_in(text)).collect())
    }

    pub(crate) fn terms_in<'a>(&'a self, text: &'a str) -> impl Iterator<Item = Finding> + 'a {
        let found = self.terms.iter().flat_map(|term| term.find_iter(text));
        found.map(|term| Finding { place: term.range(), kind: Kind::Term })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_term_is_found_however_it_is_parted() {
        let screen = Screen::new(&["Project Heron".into(), " ".into()]).unwrap();
        for text in ["project_heron.md", "ProjectHeron", "PROJECT\n heron", "?q=project+heron"] {
            assert_eq!(screen.findings(text).len(), 1, "{text}");
        }
        assert_eq!(screen.findings("a project on a heron"), []);
    }
}
