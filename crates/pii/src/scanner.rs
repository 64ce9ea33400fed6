//! Joins the network's findings, the patterns', the person's terms, and every repeat of any.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::LazyLock;

use alcove_protocol::{Cancel, Result};
use regex::Regex;

use crate::finding::merged;
use crate::tagging::{self, is_in_word};
use crate::{Finding, Kind, Screen, Tagger, patterns};

/// In bytes of text.
const MOST_CACHED: usize = 16 << 20;
const TITLES: [&str; 9] = ["the", "mrs", "miss", "prof", "sir", "van", "von", "der", "del"];

pub struct Scanner {
    tagger: Tagger,
    screen: Screen,
    cache: HashMap<String, Vec<Finding>>,
}

impl Scanner {
    pub fn open(weights: &Path, terms: &[String]) -> Result<Self> {
        Ok(Self {
            screen: Screen::new(terms)?,
            tagger: Tagger::open(weights)?,
            cache: HashMap::new(),
        })
    }

    /// For each text, its findings in order. What one text holds has no bearing on another.
    pub fn scan(&mut self, texts: &[&str], cancel: &Cancel) -> Result<Vec<Vec<Finding>>> {
        if self.cache.keys().map(String::len).sum::<usize>() > MOST_CACHED {
            self.cache.clear();
        }
        let mut new =
            Vec::from_iter(texts.iter().copied().filter(|text| !self.cache.contains_key(*text)));
        new.sort_unstable();
        new.dedup();
        for (text, tokens) in new.iter().zip(self.tagger.tokens(&new, cancel)?) {
            let mut found = tagging::findings(text, &tokens);
            found.extend(patterns::findings(text));
            found.iter_mut().for_each(|finding| complete(text, finding));
            found.extend(repeats(text, &found));
            found.extend(self.screen.terms_in(text));
            self.cache.insert((*text).to_owned(), merged(found));
        }
        Ok(texts.iter().map(|text| self.cache[*text].clone()).collect())
    }
}

/// The numbers just before part of an address, and the numbers and names that follow it, belong to it.
/// So do the names that follow part of a person's.
fn complete(text: &str, Finding { place, kind }: &mut Finding) {
    static RULES: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        [
            r"(?:\b[0-9]{1,5},? ){1,2}$",
            r"^(?:[ ,]*(?:\r?\n[ ,>]*)?(?:[0-9]{1,6}|\p{Lu}[\pL-]+)\b){1,6}",
            r"^(?:(?: \p{Lu}\p{Ll}+|-\pL+)\b){1,2}",
        ]
        .map(|rule| Regex::new(rule).expect("it is tested"))
    });
    let length = |rule: usize, text: &str| RULES[rule].find(text).map_or(0, |found| found.len());
    match kind {
        Kind::Address => {
            place.start -= length(
                0,
                &text[text.floor_char_boundary(place.start.saturating_sub(20))..place.start],
            );
            place.end += length(1, &text[place.end..]);
        }
        Kind::Person => place.end += length(2, &text[place.end..]),
        _ => {}
    }
}

/// Each word with its place, in lower case. A letter of an unspaced script is a word.
fn words(text: &str) -> Vec<(std::ops::Range<usize>, String)> {
    let letters = Vec::from_iter(text.char_indices());
    let runs = letters.chunk_by(|one, next| {
        is_in_word(one.1) && is_in_word(next.1) && one.1.is_numeric() == next.1.is_numeric()
    });
    let word = |run: &[(usize, char)]| {
        let place =
            run[0].0..run[0].0 + run.iter().map(|(_, letter)| letter.len_utf8()).sum::<usize>();
        (place.clone(), text[place].to_lowercase())
    };
    runs.filter(|run| run[0].1.is_alphanumeric()).map(word).collect()
}

/// The network goes by context, so it may pass over in one place what it found in another.
fn repeats(text: &str, found: &[Finding]) -> Vec<Finding> {
    let mut sought = HashMap::<String, BTreeMap<Vec<String>, Kind>>::new();
    for Finding { place, kind } in found {
        let value = Vec::from_iter(words(&text[place.clone()]).into_iter().map(|word| word.1));
        let is_part = |word: &&String| {
            matches!(kind, Kind::Person | Kind::User)
                && !TITLES.contains(&&***word)
                && word.starts_with(char::is_alphabetic)
                && word.chars().count() > 2
        };
        let parts = Vec::from_iter(value.iter().filter(is_part).map(|word| vec![word.clone()]));
        let is_telling = value.concat().len() > 3;
        for words in parts.into_iter().chain(is_telling.then_some(value)) {
            sought.entry(words[0].clone()).or_default().entry(words).or_insert(*kind);
        }
    }
    let (all, mut repeats) = (words(text), Vec::new());
    for (index, (first, word)) in all.iter().enumerate() {
        for (value, &kind) in sought.get(word).into_iter().flatten() {
            let here = all
                .get(index..index + value.len())
                .filter(|here| here.iter().map(|word| &word.1).eq(value));
            repeats.extend(
                here.and_then(<[_]>::last)
                    .map(|last| Finding { place: first.start..last.0.end, kind }),
            );
        }
    }
    repeats
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_found_once_is_found_in_every_part_and_spelling() {
        let text = "Mrs Åsa Okafor, 田中: see okafor_cv2.pdf and ÅSA's, for 田中様. Not Okaforville or Mrs X.";
        let found = [0..15, 17..23].map(|place| Finding { place, kind: Kind::Person });
        let again = merged(repeats(text, &found));
        let again = Vec::from_iter(again.into_iter().map(|finding| &text[finding.place]));
        assert_eq!(again, ["Mrs Åsa Okafor", "田中", "okafor", "ÅSA", "田中"]);
    }

    #[test]
    fn an_address_takes_in_its_number_town_and_country() {
        let text = "Send it to 14 Larch Road,\nHexham 4021, New Zealand. Then rest.";
        let mut address = Finding { place: 14..24, kind: Kind::Address };
        complete(text, &mut address);
        assert_eq!(&text[address.place], "14 Larch Road,\nHexham 4021, New Zealand");
    }
}
