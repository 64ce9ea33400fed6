//! Runs the network over texts of any length, and reads its labels as findings.

use std::ops::Range;
use std::path::Path;
use std::sync::LazyLock;

use alcove_protocol::{Cancel, Context, Problem, Result};
use regex::Regex;
use tiktoken_rs::CoreBPE;

use crate::network::{LABELS, Network, REACH};
use crate::{Finding, Kind};

/// In tokens. Each window is read with `REACH` more on either side.
const WINDOW: usize = 3072;
const BATCH: usize = 4096;
/// In bytes. The tokenizer's time grows faster than a run of one letter does.
const LONGEST_RUN: usize = 1000;
/// In the order of the network's labels.
const KINDS: [Kind; 8] = [
    Kind::Account,
    Kind::Address,
    Kind::Date,
    Kind::Email,
    Kind::Person,
    Kind::Phone,
    Kind::Url,
    Kind::Secret,
];

pub struct Tagger {
    network: Network,
    tokenizer: CoreBPE,
}

pub struct Token {
    pub id: u32,
    /// In bytes. It may begin or end within a character.
    pub place: Range<usize>,
    pub probabilities: [f32; LABELS],
}

struct Window {
    text: usize,
    read: Range<usize>,
    kept: Range<usize>,
}

impl Tagger {
    /// `weights` is `model.safetensors` of `openai/privacy-filter`.
    pub fn open(weights: &Path) -> Result<Self> {
        let (network, tokenizer) = rayon::join(|| Network::open(weights), tiktoken_rs::o200k_base);
        Ok(Self {
            network: network
                .with_context(|| format!("Cannot load {}", weights.display()))
                .map_err(|problem| {
                    problem.hint("Delete that file, and run `alcove pii --yes` to fetch it again.")
                })?,
            tokenizer: tokenizer.map_err(|error| Problem::new(error.to_string()))?,
        })
    }

    fn encode(&self, mut text: &str) -> Vec<u32> {
        let mut ids = Vec::new();
        while !text.is_empty() {
            let (start, is_all) =
                (&text[..text.floor_char_boundary(LONGEST_RUN)], text.len() <= LONGEST_RUN);
            // A space between two letters is where the tokenizer would cut too.
            let gap = start.as_bytes().windows(3).rposition(|three| {
                three[0].is_ascii_alphabetic() && three[1] == b' ' && three[2].is_ascii_alphabetic()
            });
            let (piece, rest) =
                text.split_at(gap.filter(|_| !is_all).map_or(start.len(), |at| at + 1));
            ids.extend(self.tokenizer.encode_ordinary(piece));
            text = rest;
        }
        ids
    }

    /// Texts are much faster together than one by one.
    pub fn tokens(&self, texts: &[&str], cancel: &Cancel) -> Result<Vec<Vec<Token>>> {
        let ids = Vec::from_iter(texts.iter().map(|text| self.encode(text)));
        let mut windows = ids
            .iter()
            .enumerate()
            .flat_map(|(text, ids)| {
                (0..ids.len()).step_by(WINDOW).map(move |first| Window {
                    text,
                    read: first.saturating_sub(REACH)..ids.len().min(first + WINDOW + REACH),
                    kept: first..ids.len().min(first + WINDOW),
                })
            })
            .peekable();
        let mut tokens = Vec::from_iter(texts.iter().map(|_| Vec::<Token>::new()));
        while windows.peek().is_some() {
            cancel.check()?;
            let mut size = 0;
            let batch = Vec::from_iter(std::iter::from_fn(|| {
                windows.next_if(|window| {
                    size += window.read.len();
                    size <= BATCH
                })
            }));
            let sequences =
                Vec::from_iter(batch.iter().map(|window| &ids[window.text][window.read.clone()]));
            let mut rows = self
                .network
                .label(&sequences)
                .context("Cannot read the classifier's weights")?
                .into_iter();
            for Window { text, read, kept } in batch {
                for (index, probabilities) in
                    read.zip(&mut rows).filter(|(index, _)| kept.contains(index))
                {
                    let (id, start) =
                        (ids[text][index], tokens[text].last().map_or(0, |token| token.place.end));
                    let bytes =
                        self.tokenizer.decode_bytes(&[id]).context("Cannot decode a token")?;
                    tokens[text].push(Token {
                        id,
                        place: start..start + bytes.len(),
                        probabilities,
                    });
                }
            }
        }
        Ok(tokens)
    }
}

impl Token {
    /// A miss costs more than a needless mask, so a small chance is enough. The network was taught to
    /// pass over public people and places, so a capitalised word needs still less. Code and logs are
    /// full of what looks a little like a date, a URL or a secret.
    fn kind(&self, text: &str) -> Option<Kind> {
        let chances = self.probabilities[1..].chunks(4).map(|labels| labels.iter().sum::<f32>());
        let (_, kind) = chances.zip(KINDS).max_by(|one, other| one.0.total_cmp(&other.0))?;
        let place =
            text.floor_char_boundary(self.place.start)..text.ceil_char_boundary(self.place.end);
        let enough = match kind {
            Kind::Date | Kind::Url | Kind::Secret => 0.5,
            Kind::Person | Kind::Address if is_like_a_name(text, place.clone()) => {
                if starts_a_rare_name(text, place) {
                    0.000_001
                } else {
                    0.0001
                }
            }
            _ => 0.05,
        };
        (1.0 - self.probabilities[0] >= enough).then_some(kind)
    }
}

/// In the middle of a sentence, and too rare a word to be one token.
fn starts_a_rare_name(text: &str, place: Range<usize>) -> bool {
    text[place.clone()].starts_with(' ')
        && text[..place.start].ends_with(char::is_lowercase)
        && text[place.end..].starts_with(char::is_lowercase)
}

/// Capitalised, and not as in `ValueError` or `Vec::new`.
fn is_like_a_name(text: &str, place: Range<usize>) -> bool {
    static CODE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\p{Ll}\p{Lu}|\pL(?:::|[(<])|[&<]\pL").expect("it is tested"));
    let is_joined = |sign: &char| !sign.is_whitespace();
    let before = text[..place.start].chars().rev().take(30).take_while(is_joined);
    let after = text[place.end..].chars().take(30).take_while(is_joined);
    let around = place.start - before.map(char::len_utf8).sum::<usize>()
        ..place.end + after.map(char::len_utf8).sum::<usize>();
    let word = text[around].split_whitespace().next_back().unwrap_or_default();
    text[place].contains(char::is_uppercase) && !CODE.is_match(word)
}

/// The network can take `OSError:` for a speaker, and it is what a failure is known by.
fn names_an_exception(words: &str) -> bool {
    words.bytes().all(|letter| letter.is_ascii_alphabetic())
        && ["Error", "Exception", "Warning"].iter().any(|end| words.ends_with(end))
}

/// Of a script that parts its words with spaces.
pub(crate) fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() && (letter < '\u{e00}' || ('\u{1e00}'..'\u{2000}').contains(&letter))
}

/// Each run of tokens of one kind, as whole words.
pub(crate) fn findings(text: &str, tokens: &[Token]) -> Vec<Finding> {
    let mut findings = Vec::<Finding>::new();
    let tagged = Vec::from_iter(tokens.iter().map(|token| (token.kind(text), &token.place)));
    for run in tagged.chunk_by(|one, next| one.0 == next.0) {
        let ((Some(kind), first), Some((_, last))) = (run[0], run.last()) else { continue };
        let (start, end) =
            (text.floor_char_boundary(first.start), text.ceil_char_boundary(last.end));
        let is_edge = |sign: char| {
            !sign.is_alphanumeric()
                && (kind != Kind::Secret || sign.is_whitespace() || "\"'".contains(sign))
        };
        let start = end - text[start..end].trim_start_matches(is_edge).len();
        let end = start + text[start..end].trim_end_matches(is_edge).len();
        let done = findings.last().map_or(0, |finding| finding.place.end);
        if start == end || end <= done {
            continue;
        }
        let start = text[..start].trim_end_matches(is_in_word).len();
        let end = text.len() - text[end..].trim_start_matches(is_in_word).len();
        // With a time of day it is a log's, and nobody's birthday.
        let is_timestamp = kind == Kind::Date && text[start..end].contains(':');
        let is_left =
            is_timestamp || (kind == Kind::Person && names_an_exception(&text[start..end]));
        findings.extend((!is_left).then_some(Finding { place: start..end, kind }));
    }
    findings
}
