//! From words as they are seen to text as it is read.

use std::collections::HashSet;

use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_normalization::UnicodeNormalization;

use super::letters::{is_square, runs_leftward};
use super::lines::{Line, TAB};
use super::words::Word;
use crate::content::{Inline, Script, Style};

/// Words that are joined to the next with a hyphen far more often than they begin a longer one.
const COMPOUNDING: [&str; 12] = [
    "self", "non", "well", "third", "long", "short", "high", "full", "year", "one", "two", "three",
];

/// Knows the page's words, and so which hyphens only break a line.
pub(super) struct Speller(HashSet<String>);

impl Speller {
    pub(super) fn new(words: &[Word]) -> Self {
        let is_broken = |word: &Word| word.text.ends_with('-');
        if !words.iter().any(is_broken) {
            return Self(HashSet::new());
        }
        let whole = words.windows(2).filter(|pair| !pair.iter().any(is_broken));
        Self(whole.map(|pair| bare(&pair[1].text)).collect())
    }

    /// Adds the next line of the same paragraph.
    pub(super) fn run_on(&self, text: &mut Inline, line: Inline) {
        let (Some(last), Some(next)) = (text.0.last_mut(), line.0.first()) else {
            return text.join("", line);
        };
        let separator = match last.text.strip_suffix(['-', '\u{ad}', '‐']) {
            Some(start) if start.ends_with(char::is_alphanumeric) => {
                let head = bare(start.rsplit(' ').next().unwrap_or_default());
                let tail = bare(next.text.split(' ').next().unwrap_or_default());
                let is_compound = self.0.contains(&format!("{head}-{tail}"))
                    || !self.0.contains(&format!("{head}{tail}"))
                        && (COMPOUNDING.contains(&&*head)
                            || head.contains('-')
                            || [&head, &tail]
                                .iter()
                                .all(|part| part.len() > 3 && self.0.contains(*part)));
                if start.ends_with(char::is_alphabetic)
                    && next.text.starts_with(char::is_lowercase)
                    && !is_compound
                {
                    last.text.pop();
                }
                ""
            }
            _ if last
                .text
                .strip_suffix(['–', '—', '/', '@'])
                .is_some_and(|start| !start.ends_with(' ')) =>
            {
                ""
            }
            _ if last.text.ends_with(is_square) && next.text.starts_with(is_square) => "",
            _ => " ",
        };
        text.join(separator, line);
    }
}

fn bare(word: &str) -> String {
    word.trim_matches(|letter: char| !letter.is_alphanumeric()).to_lowercase()
}

pub(super) fn spell(line: &Line) -> Inline {
    let mut text = Inline::default();
    let mut previous: Option<(&Word, Style)> = None;
    for word in line.words() {
        let style = style(word, line);
        if let Some((last, before)) =
            previous.filter(|(previous, _)| previous.is_apart_from(word) || word.sideways)
        {
            let shared = Style {
                bold: before.bold && style.bold,
                italic: before.italic && style.italic,
                struck: before.struck && style.struck,
                hidden: before.hidden && style.hidden,
                ..Style::default()
            };
            text.push(if last.gap_to(word) > TAB { "\t" } else { " " }, &shared);
        }
        text.push(&word.text, &style);
        previous = Some((word, style));
    }
    if text.0.iter().all(|span| span.text.is_ascii()) {
        return text;
    }
    if text.0.iter().any(|span| span.text.contains(runs_leftward)) {
        text = in_reading_order(&text);
    }
    text.0.iter_mut().for_each(|span| span.text = with_accents_in_place(&span.text));
    text
}

fn style(word: &Word, line: &Line) -> Style {
    let rise = (line.baseline - word.baseline) / line.size;
    let script = match (0.42..0.88).contains(&(word.size / line.size)) && !word.sideways {
        true if rise > 0.15 => Some(Script::Above),
        true if rise < -0.08 => Some(Script::Below),
        _ => None,
    };
    let look = word.look;
    Style {
        bold: look.bold,
        italic: look.italic,
        struck: look.struck,
        hidden: look.hidden,
        script,
        ..Style::default()
    }
}

/// The bidirectional algorithm undoes itself, for all but nested embeddings.
fn in_reading_order(seen: &Inline) -> Inline {
    let letters: Vec<_> = (seen.0.iter())
        .flat_map(|span| span.text.chars().map(|letter| (letter, &span.style)))
        .collect();
    let plain = seen.plain();
    let leftward = plain.matches(runs_leftward).count();
    let is_leftward = leftward * 3 >= plain.matches(char::is_alphabetic).count();
    let base = if is_leftward { Level::rtl() } else { Level::ltr() };
    let levels =
        ParagraphBidiInfo::new(&plain, Some(base)).reordered_levels_per_char(0..plain.len());
    let order = ParagraphBidiInfo::reorder_visual(&levels);
    // Files differ in whether a mirrored bracket is stored as it looks or as it is meant.
    let first_bracket =
        order.iter().map(|&index| letters[index].0).find(|letter| "()[]".contains(*letter));
    let mirror = matches!(first_bracket, Some(')' | ']'));
    let mut read = Inline::default();
    for index in order {
        let (letter, style) = letters[index];
        let partner = "()[]".find(letter).and_then(|place| ")(][".chars().nth(place));
        let letter = partner.filter(|_| mirror && levels[index].is_rtl()).unwrap_or(letter);
        read.push(letter.encode_utf8(&mut [0; 4]), style);
    }
    read
}

/// Older typesetters paint an accent first, and then the letter under it.
fn with_accents_in_place(text: &str) -> String {
    let accents = [
        ('´', '\u{301}'),
        ('¨', '\u{308}'),
        ('ˆ', '\u{302}'),
        ('˜', '\u{303}'),
        ('ˇ', '\u{30c}'),
        ('¸', '\u{327}'),
    ];
    let mut letters: Vec<char> = text.chars().collect();
    for index in 1..letters.len() {
        let accent = accents.iter().find(|accent| accent.0 == letters[index - 1]);
        if let Some(accent) = accent.filter(|accent| {
            "aeiouyıAEIOU".contains(letters[index])
                || accent.0 != '´' && letters[index].is_alphabetic()
        }) {
            letters[index - 1] = if letters[index] == 'ı' { 'i' } else { letters[index] };
            letters[index] = accent.1;
        }
    }
    letters.into_iter().nfc().collect()
}
