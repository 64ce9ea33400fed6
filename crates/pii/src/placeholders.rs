//! Stand-ins such as `[PERSON_1]`. The same words always get the same one.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::Finding;

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\[[A-Z]+_[0-9]+\]").expect("it is tested"));

#[derive(Default)]
pub struct Placeholders {
    by_value: HashMap<String, String>,
    values: HashMap<String, String>,
    counts: HashMap<crate::Kind, usize>,
}

impl Placeholders {
    /// `findings` are in order, and do not overlap.
    pub fn mask(&mut self, text: &str, findings: &[Finding]) -> String {
        // One that the text holds already must never stand for something else.
        for taken in PLACEHOLDER.find_iter(text).map(|found| found.as_str().to_owned()) {
            self.values.entry(taken.clone()).or_insert(taken);
        }
        let (mut masked, mut done) = (String::new(), 0);
        for Finding { place, kind } in findings {
            let value = &text[place.clone()];
            while !self.by_value.contains_key(value) {
                let count = self.counts.entry(*kind).or_default();
                *count += 1;
                let name = format!("[{kind:?}_{count}]").to_uppercase();
                if !self.values.contains_key(&name) {
                    self.values.insert(name.clone(), value.to_owned());
                    self.by_value.insert(value.to_owned(), name);
                }
            }
            masked.extend([&text[done..place.start], &self.by_value[value]]);
            done = place.end;
        }
        masked + &text[done..]
    }

    /// Where each stands in a masked text, and what for.
    pub fn within<'a>(&'a self, masked: &'a str) -> impl Iterator<Item = (Range<usize>, &'a str)> {
        PLACEHOLDER
            .find_iter(masked)
            .filter_map(|found| Some((found.range(), &**self.values.get(found.as_str())?)))
    }

    pub fn restore(&self, text: &str) -> String {
        let value = |found: &Captures<'_>| {
            self.values.get(&found[0]).map_or(&found[0], String::as_str).to_owned()
        };
        PLACEHOLDER.replace_all(text, value).into_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Kind;

    #[test]
    fn masking_hides_each_finding_and_can_be_taken_back() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..500 {
            let (mut text, mut findings) = (String::new(), Vec::new());
            for _ in 0..random.usize(..12) {
                let word = random
                    .choice(["Zoë", "Wu", " and ", "[PERSON_1]", "[PERSON_", "2]", "$1"])
                    .unwrap();
                let place = text.len()..text.len() + word.len();
                findings.extend(
                    word.starts_with(['Z', 'W']).then_some(Finding { place, kind: Kind::Person }),
                );
                text += word;
            }
            let mut placeholders = Placeholders::default();
            let masked = placeholders.mask(&text, &findings);
            assert!(!masked.contains(['Z', 'W']), "{masked}");
            assert_eq!(placeholders.mask(&text, &findings), masked);
            assert_eq!(placeholders.restore(&masked), text);
        }
    }
}
