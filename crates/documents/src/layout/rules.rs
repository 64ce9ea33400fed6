//! The straight lines of a page: strokes, and the edges at which one colour meets another.

use super::geometry::{Groups, Rect, overlap, sort_by_position};
use super::marks::{Fill, Marks, PAPER, is_alike};
use super::words::Word;

/// Lines this close, in points, are one line or meet.
pub(super) const TOUCH: f32 = 2.5;
/// Beyond this many, they are a drawing's and not a table's.
const MOST_FILLS: usize = 4000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Rule {
    /// The y of a level rule, or the x of an upright one.
    pub at: f32,
    pub span: (f32, f32),
}

/// Each list is sorted by position.
#[derive(Clone, Debug, Default)]
pub(super) struct Rules {
    pub level: Vec<Rule>,
    pub upright: Vec<Rule>,
}

impl Rule {
    pub(super) fn length(self) -> f32 {
        self.span.1 - self.span.0
    }

    pub(super) fn reaches(self, position: f32, slack: f32) -> bool {
        self.span.0 - slack <= position && position <= self.span.1 + slack
    }
}

/// Those of `rules` that lie from `from` to `to`.
pub(super) fn lying(rules: &[Rule], (from, to): (f32, f32)) -> &[Rule] {
    let rest = &rules[rules.partition_point(|rule| rule.at < from)..];
    &rest[..rest.partition_point(|rule| rule.at <= to)]
}

impl Rules {
    pub(super) fn of(marks: &Marks, typed: Vec<Rect>) -> Self {
        let (mut level, mut upright) = (Vec::new(), Vec::new());
        for stroke in marks.strokes.iter().copied().chain(edges(&marks.fills)).chain(typed) {
            let (x, y) = stroke.centre();
            if stroke.width() >= 0.7 * stroke.height() {
                level.push(Rule { at: y, span: stroke.xs() });
            }
            if stroke.height() >= 0.7 * stroke.width() {
                upright.push(Rule { at: x, span: stroke.ys() });
            }
        }
        Self { level: joined(level), upright: joined(upright) }
    }

    pub(super) fn has_upright(&self, between: (f32, f32), y: f32) -> bool {
        lying(&self.upright, between).iter().any(|rule| rule.reaches(y, 0.0))
    }

    pub(super) fn has_level(&self, between: (f32, f32), x: f32) -> bool {
        lying(&self.level, between).iter().any(|rule| rule.reaches(x, 0.0))
    }

    pub(super) fn inside(&self, bounds: Rect) -> Self {
        let pick = |rules, across, along| {
            let rules = lying(rules, across).iter().copied();
            rules.filter(|rule: &Rule| overlap(rule.span, along) > 2.0 * TOUCH).collect()
        };
        let bounds = bounds.grown(TOUCH);
        Self {
            level: pick(&self.level, bounds.ys(), bounds.xs()),
            upright: pick(&self.upright, bounds.xs(), bounds.ys()),
        }
    }

    /// Takes out the rules that underline words or strike them through, and marks the struck words.
    pub(super) fn take_decorations(&mut self, words: &mut [Word]) {
        let mut covered = vec![0.0; self.level.len()];
        let mut struck = Vec::new();
        for (index, word) in words.iter().enumerate().filter(|(_, word)| !word.sideways) {
            let band = (word.baseline - 0.45 * word.size, word.baseline + 0.25 * word.size);
            let first = self.level.partition_point(|rule| rule.at < band.0);
            for (offset, rule) in lying(&self.level, band).iter().enumerate() {
                let shared = overlap(rule.span, word.bounds.xs());
                if shared > 0.5 * word.bounds.width().min(rule.length()) {
                    covered[first + offset] += shared + 0.35 * word.size;
                    if rule.at < word.baseline - 0.12 * word.size
                        && shared > 0.5 * word.bounds.width()
                    {
                        struck.push((index, first + offset));
                    }
                }
            }
        }
        let is_decoration: Vec<_> = (self.level.iter().zip(covered))
            .map(|(rule, covered)| {
                let meets = |x: f32| self.has_upright((x - 1.0, x + 1.0), rule.at);
                covered > 0.95 * rule.length() && !(meets(rule.span.0) && meets(rule.span.1))
            })
            .collect();
        struck.into_iter().for_each(|(word, rule)| words[word].look.struck |= is_decoration[rule]);
        let mut verdicts = is_decoration.into_iter();
        self.level.retain(|_| verdicts.next() == Some(false));
    }

    /// The bounds of each set of rules that meet each other.
    pub(super) fn frames(&self) -> Vec<(Rect, Self)> {
        let mut groups = Groups::new(self.level.len() + self.upright.len());
        for (index, level) in self.level.iter().enumerate() {
            let reach = (level.span.0 - TOUCH, level.span.1 + TOUCH);
            let first = self.level.len() + self.upright.partition_point(|rule| rule.at < reach.0);
            for (offset, upright) in lying(&self.upright, reach).iter().enumerate() {
                if upright.reaches(level.at, TOUCH) {
                    groups.join(index, first + offset);
                }
            }
        }
        let frame = |members: Vec<usize>| {
            let (level, upright) =
                members.split_at(members.partition_point(|&member| member < self.level.len()));
            let rules = Self {
                level: level.iter().map(|&index| self.level[index]).collect(),
                upright: upright
                    .iter()
                    .map(|index| self.upright[index - self.level.len()])
                    .collect(),
            };
            let level = rules
                .level
                .iter()
                .map(|rule| Rect::between((rule.span.0, rule.at), (rule.span.1, rule.at)));
            let upright = rules
                .upright
                .iter()
                .map(|rule| Rect::between((rule.at, rule.span.0), (rule.at, rule.span.1)));
            (Rect::around(level.chain(upright)), rules)
        };
        groups.into_lists().into_iter().filter(|members| members.len() >= 2).map(frame).collect()
    }
}

/// The sides of fills that can be seen.
fn edges(fills: &[Fill]) -> impl Iterator<Item = Rect> {
    let colour_at = |point| {
        fills.iter().rev().find(|fill| fill.bounds.holds(point)).map_or(PAPER, |fill| fill.colour)
    };
    let considered = if fills.len() <= MOST_FILLS { fills } else { &[] };
    considered.iter().flat_map(move |&Fill { bounds, .. }| {
        let (x, y) = bounds.centre();
        let level = [bounds.top, bounds.bottom]
            .map(|y| (Rect { top: y, bottom: y, ..bounds }, (x, y - 0.8), (x, y + 0.8)));
        let upright = [bounds.left, bounds.right]
            .map(|x| (Rect { left: x, right: x, ..bounds }, (x - 0.8, y), (x + 0.8, y)));
        (level.into_iter().chain(upright))
            .filter(move |&(_, one, other)| !is_alike(colour_at(one), colour_at(other)))
            .map(|(edge, ..)| edge)
    })
}

/// Makes one rule of pieces, dashes and doubled lines.
fn joined(mut pieces: Vec<Rule>) -> Vec<Rule> {
    sort_by_position(&mut pieces, |piece| piece.at);
    let mut rules: Vec<Rule> = Vec::new();
    let mut rest = &mut pieces[..];
    while let Some(first) = rest.first().map(|piece| piece.at) {
        let (row, later) =
            rest.split_at_mut(rest.partition_point(|piece| piece.at <= first + 1.6).max(1));
        sort_by_position(row, |piece| piece.span.0);
        let start = rules.len();
        for piece in row {
            // Longer pieces with a gap between them underline neighbouring columns.
            let reach = if piece.length() < 6.0 { 3.0 } else { 1.6 };
            match rules[start..].last_mut().filter(|rule| piece.span.0 <= rule.span.1 + reach) {
                Some(rule) => rule.span.1 = rule.span.1.max(piece.span.1),
                None => rules.push(*piece),
            }
        }
        rest = later;
    }
    rules.retain(|rule| rule.length() > 2.0 * TOUCH);
    sort_by_position(&mut rules, |rule| rule.at);
    rules
}
