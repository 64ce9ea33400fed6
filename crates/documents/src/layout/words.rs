//! From glyphs to words, and from words to phrases: runs of words with ordinary gaps between them.

use super::geometry::{Rect, overlap, sort_by_position, unturn};
use super::letters::{is_bullet, is_figure, is_square};
use super::marks::{Glyph, Look};
use super::rules::Rules;

/// Gaps, as shares of the font's size.
pub(super) const NARROWEST_SPACE: f32 = 0.13;
const WIDEST_SPACE_IN_A_NUMBER: f32 = 0.42;
const WIDEST_SPACE: f32 = 0.75;
const WIDEST_JUSTIFIED_SPACE: f32 = 1.8;

#[derive(Clone, Debug)]
pub(super) struct Word {
    /// In the order seen, from the left.
    pub text: String,
    pub bounds: Rect,
    pub baseline: f32,
    pub size: f32,
    pub look: Look,
    /// A space was painted after it.
    pub spaced: bool,
    pub sideways: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Phrase {
    pub words: Vec<Word>,
    pub bounds: Rect,
    pub baseline: f32,
    pub size: f32,
    /// For telling what it is. `spelling` gives the text to show.
    pub text: String,
    pub is_figure: bool,
}

impl Word {
    fn starting_with(glyph: &Glyph) -> Self {
        let (x, y) = unturn(glyph.origin, glyph.turns);
        Self {
            text: glyph.letter.into(),
            bounds: Rect::between(
                (x, y - 0.75 * glyph.size),
                (x + glyph.advance, y + 0.2 * glyph.size),
            ),
            baseline: y,
            size: glyph.size,
            look: glyph.look,
            spaced: false,
            sideways: false,
        }
    }

    fn take(&mut self, glyph: &Glyph) -> bool {
        let (x, y) = unturn(glyph.origin, glyph.turns);
        let gap = (x - self.bounds.right) / self.size;
        let is_next = !self.spaced
            && (y - self.baseline).abs() < 0.1 * self.size
            && (glyph.size - self.size).abs() < 0.1 * self.size
            && glyph.look == self.look
            && (-0.7..NARROWEST_SPACE).contains(&gap)
            && x >= self.bounds.left - 0.01;
        if is_next {
            self.text.push(glyph.letter);
            self.bounds.right = self.bounds.right.max(x + glyph.advance);
        }
        is_next
    }

    pub(super) fn gap_to(&self, next: &Self) -> f32 {
        (next.bounds.left - self.bounds.right) / self.size.max(next.size)
    }

    pub(super) fn is_apart_from(&self, next: &Self) -> bool {
        let least =
            match (self.spaced, self.text.ends_with(is_square), next.text.starts_with(is_square)) {
                (true, ..) => 0.04,
                (false, true, true) => 0.6,
                (false, false, false) => NARROWEST_SPACE,
                // Typesetters put a quarter of a square between the two kinds of letter.
                _ => 0.33,
            };
        self.gap_to(next) >= least
    }
}

impl Phrase {
    pub(super) fn new(words: Vec<Word>) -> Self {
        let main = words.iter().max_by(|one, other| {
            (one.bounds.area() * one.size).total_cmp(&(other.bounds.area() * other.size))
        });
        let (baseline, size) = main.map_or((0.0, 1.0), |word| (word.baseline, word.size));
        let (mut text, mut full_sized) = (String::new(), String::new());
        for (index, word) in words.iter().enumerate() {
            if index > 0 && words[index - 1].is_apart_from(word) {
                text.push(' ');
            }
            text += &word.text;
            if word.size > 0.85 * size {
                full_sized += &word.text;
            }
        }
        let bounds = Rect::around(words.iter().map(|word| word.bounds));
        Self { is_figure: is_figure(&full_sized), words, bounds, baseline, size, text }
    }

    pub(super) fn is_bold(&self) -> bool {
        self.words.iter().all(|word| word.look.bold || !word.text.contains(char::is_alphanumeric))
    }

    /// Long enough to be a line of running text.
    pub(super) fn is_wordy(&self) -> bool {
        let letters = self.text.chars().filter(|letter| letter.is_alphabetic()).count();
        self.bounds.width() > 9.0 * self.size
            && letters as f32 * self.size > 0.8 * self.bounds.width()
    }

    pub(super) fn starts_lowercase(&self) -> bool {
        self.text.starts_with(char::is_lowercase)
    }
}

/// Glyphs that run another way than the page's text come as one word a line.
pub(super) fn words(glyphs: &[Glyph]) -> Vec<Word> {
    let mut all = words_turned(glyphs, 0);
    for turns in 1..4 {
        let lines = phrases(words_turned(glyphs, turns), &Rules::default());
        all.extend(lines.into_iter().map(|line| {
            let bounds = line.bounds.unturned(4 - turns);
            Word {
                text: line.text,
                bounds,
                baseline: bounds.bottom,
                sideways: true,
                ..line.words[0].clone()
            }
        }));
    }
    all
}

fn words_turned(glyphs: &[Glyph], turns: u8) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    for glyph in glyphs.iter().filter(|glyph| glyph.turns == turns) {
        if glyph.letter.is_whitespace() {
            if let Some(last) = words.last_mut() {
                let x = unturn(glyph.origin, turns).0;
                last.spaced |= (x - last.bounds.right).abs() < 0.3 * last.size;
            }
        } else if !words.last_mut().is_some_and(|last| last.take(glyph)) {
            words.push(Word::starting_with(glyph));
        }
    }
    words
}

pub(super) fn phrases(mut words: Vec<Word>, rules: &Rules) -> Vec<Phrase> {
    sort_by_position(&mut words, |word| word.bounds.left);
    let mut runs: Vec<Vec<Word>> = Vec::new();
    // The runs that the next word could still join, each with its last word's bounds.
    let mut open: Vec<(usize, Rect)> = Vec::new();
    for word in words {
        let reach = |last: Rect| last.right + 2.0 * WIDEST_JUSTIFIED_SPACE * last.height();
        open.retain(|&(_, last)| reach(last) > word.bounds.left);
        let level = open.iter_mut().filter(|(_, last)| {
            overlap(last.ys(), word.bounds.ys()) > 0.45 * last.height().min(word.bounds.height())
        });
        let fit = |run: usize| runs[run].last().and_then(|last| distance(last, &word, rules));
        let best = level
            .filter_map(|entry| Some((fit(entry.0)?, entry)))
            .min_by(|one, other| one.0.total_cmp(&other.0));
        match best {
            Some((_, (run, bounds))) => match runs[*run].last_mut() {
                // Painted twice, to look bold.
                Some(last) if is_repeat(last, &word) => {
                    last.look.bold |= last.bounds != word.bounds
                }
                _ => {
                    *bounds = word.bounds;
                    runs[*run].push(word);
                }
            },
            None => {
                open.push((runs.len(), word.bounds));
                runs.push(vec![word]);
            }
        }
    }
    let words = || runs.iter().flatten();
    let paints_spaces = words().filter(|word| word.spaced).count() * 12 > words().count();
    runs.into_iter().flat_map(|run| split_at_wide_gaps(run, paints_spaces)).collect()
}

fn is_repeat(last: &Word, word: &Word) -> bool {
    let shift = word.bounds.left - last.bounds.left;
    last.text == word.text && shift < (0.15 * word.size).min(0.4 * word.bounds.width())
}

/// How ill `word` fits after `last`, if it can follow at all.
fn distance(last: &Word, word: &Word, rules: &Rules) -> Option<f32> {
    let (gap, drop) = (last.gap_to(word), (last.baseline - word.baseline).abs());
    let (small, large) = (last.size.min(word.size), last.size.max(word.size));
    let is_alike = large < 2.2 * small && (drop < 0.25 * small || gap < 0.5);
    let follows = (-0.7..WIDEST_JUSTIFIED_SPACE).contains(&gap) || is_repeat(last, word);
    let between = (last.bounds.right - 0.1 * small, word.bounds.left + 0.1 * small);
    (is_alike
        && follows
        && !(last.sideways || word.sideways)
        && !rules.has_upright(between, word.bounds.centre().1))
    .then_some(drop / small + gap.abs() / 4.0)
}

fn split_at_wide_gaps(words: Vec<Word>, paints_spaces: bool) -> Vec<Phrase> {
    let gaps: Vec<_> = words.windows(2).map(|pair| pair[0].gap_to(&pair[1])).collect();
    let is_text = |word: &Word| word.text.contains(char::is_alphabetic);
    // Justified text stretches all the spaces of a line alike.
    let is_stretched = |index: usize| {
        let near = index.saturating_sub(3)..gaps.len().min(index + 4);
        let spaces: Vec<_> =
            near.clone().map(|index| gaps[index]).filter(|&gap| gap > NARROWEST_SPACE).collect();
        let alike = spaces.iter().filter(|gap| (*gap - gaps[index]).abs() < 0.06).count();
        let texts = near.filter(|&index| words[index].text.starts_with(char::is_lowercase)).count();
        alike >= 2 && alike * 3 >= spaces.len() * 2 && texts >= 1 && texts * 3 >= alike
    };
    let is_break = |index: usize| {
        let (gap, word, next) = (gaps[index], &words[index], &words[index + 1]);
        let begins_phrase = index == 0 || gaps[index - 1] > WIDEST_SPACE;
        // A figure set right in its cell all but touches the text of the next, with no space between.
        let is_cells_edge = paints_spaces
            && !word.spaced
            && gap > 0.1
            && word.size == next.size
            && word.look == next.look
            && (index == 0 || gaps[index - 1] > WIDEST_SPACE_IN_A_NUMBER)
            && word.text.ends_with(char::is_numeric)
            && !is_text(word)
            && !next.text.starts_with(|first: char| is_square(first) || !first.is_alphanumeric())
            && next.text.chars().take_while(char::is_ascii_digit).count() != 3;
        if is_cells_edge {
            true
        } else if gap <= WIDEST_SPACE_IN_A_NUMBER
            || begins_phrase && is_bullet(&word.text) && is_text(next)
        {
            false
        } else if gap <= WIDEST_SPACE {
            let ends_number = word.text.ends_with(|last: char| last.is_numeric() || last == '%');
            ends_number
                && !is_text(word)
                && !is_text(next)
                && !is_stretched(index)
                && next.text.contains(char::is_numeric)
        } else {
            let ends_sentence = word.text.ends_with(['.', ':', '?'])
                && is_text(word)
                && is_text(next)
                && index >= 2;
            !(is_stretched(index) || ends_sentence && word.spaced && gap < 1.25 && !begins_phrase)
        }
    };
    let breaks: Vec<_> = (0..gaps.len()).filter(|&index| is_break(index)).collect();
    let mut rest = words;
    let mut phrases: Vec<_> =
        breaks.into_iter().rev().map(|index| Phrase::new(rest.split_off(index + 1))).collect();
    phrases.push(Phrase::new(rest));
    phrases
}

/// Marks as turned the square glyphs that were painted one below the other, at their own pitch.
pub(super) fn turn_vertical_runs(glyphs: &mut [Glyph]) {
    let is_below = |one: &Glyph, next: &Glyph| {
        one.turns == 0
            && next.turns == 0
            && (next.origin.0 - one.origin.0).abs() < 0.1 * one.size
            && (0.85..1.15).contains(&((next.origin.1 - one.origin.1) / one.size))
    };
    let is_column = |run: &&mut [Glyph]| {
        run.iter().filter(|glyph| is_square(glyph.letter)).count() * 2 > run.len().max(4)
    };
    for glyph in glyphs.chunk_by_mut(is_below).filter(is_column).flatten() {
        glyph.origin = (glyph.origin.0 + 0.2 * glyph.size, glyph.origin.1 - 0.88 * glyph.size);
        (glyph.turns, glyph.advance) = (1, glyph.size);
    }
}
