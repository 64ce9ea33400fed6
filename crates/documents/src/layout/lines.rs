//! Phrases that stand level with each other.

use super::geometry::{Rect, overlap, sort_by_position};
use super::words::{Phrase, Word};

/// A gap of more font sizes than this is written as a tab.
pub(super) const TAB: f32 = 4.0;

#[derive(Clone, Debug)]
pub(super) struct Line {
    /// From the left. There is at least one.
    pub phrases: Vec<Phrase>,
    pub bounds: Rect,
    pub baseline: f32,
    pub size: f32,
}

impl Line {
    pub(super) fn first(&self) -> &Phrase {
        &self.phrases[0]
    }

    pub(super) fn last(&self) -> &Phrase {
        &self.phrases[self.phrases.len() - 1]
    }

    pub(super) fn words(&self) -> impl Iterator<Item = &Word> {
        self.phrases.iter().flat_map(|phrase| &phrase.words)
    }

    pub(super) fn is_bold(&self) -> bool {
        self.phrases.iter().all(Phrase::is_bold)
    }

    /// Whether it has a gap that no space or indent explains.
    pub(super) fn is_gapped(&self) -> bool {
        self.phrases
            .windows(2)
            .any(|pair| pair[1].bounds.left - pair[0].bounds.right > TAB * self.size)
    }

    /// The white between it and `next`, as a share of its size.
    pub(super) fn gap_to(&self, next: &Self) -> f32 {
        (next.bounds.top - self.bounds.bottom) / self.size.min(next.size)
    }

    fn can_take(&self, phrase: &Phrase) -> bool {
        let collides =
            |other: &Phrase| overlap(other.bounds.xs(), phrase.bounds.xs()) > 0.5 * phrase.size;
        (phrase.baseline - self.baseline).abs()
            < 0.36 * self.size.max(phrase.size).min(2.0 * self.size.min(phrase.size))
            && !self.phrases.iter().any(collides)
    }
}

/// From the top.
pub(super) fn lines(mut phrases: Vec<Phrase>) -> Vec<Line> {
    sort_by_position(&mut phrases, |phrase| phrase.baseline);
    let mut lines: Vec<Line> = Vec::new();
    for phrase in phrases {
        match lines.last_mut().filter(|line| line.can_take(&phrase)) {
            Some(line) => {
                if phrase.size > 1.1 * line.size && phrase.text.len() > 1 {
                    (line.baseline, line.size) = (phrase.baseline, phrase.size);
                }
                line.bounds = line.bounds.union(phrase.bounds);
                line.phrases.push(phrase);
            }
            None => lines.push(Line {
                bounds: phrase.bounds,
                baseline: phrase.baseline,
                size: phrase.size,
                phrases: vec![phrase],
            }),
        }
    }
    lines
        .iter_mut()
        .for_each(|line| sort_by_position(&mut line.phrases, |phrase| phrase.bounds.left));
    lines
}
