//! Cuts a page into columns, in the order in which they are read.

use super::Piece;
use super::geometry::{Rect, overlap, sort_by_position};
use super::letters::is_bullet;
use super::rules::{Rules, lying};
use super::words::Phrase;

/// Half the narrowest gutter, in points.
const CLEARANCE: f32 = 2.0;
/// An upright rule or a change of colour this long, in points, may set off a sidebar.
const SHORTEST_WALL: f32 = 200.0;
const DEEPEST: usize = 24;

/// A stretch of the page that is read from top to bottom.
#[derive(Default)]
pub(super) struct Region {
    pub phrases: Vec<Phrase>,
    pub pieces: Vec<Piece>,
}

struct Gutter {
    x: f32,
    span: (f32, f32),
    score: f32,
}

/// What lies on one side of a gutter.
struct Side<'a> {
    phrases: Vec<&'a Phrase>,
    /// The lines that fill the column next to the gutter, as running text does.
    flowing: Vec<&'a Phrase>,
    bounds: Rect,
    has_piece: bool,
}

impl Region {
    pub(super) fn into_columns(self, rules: &Rules, leftward: bool) -> Vec<Self> {
        let mut columns = Vec::new();
        let mut pending = vec![(self, 0)];
        while let Some((region, depth)) = pending.pop() {
            match (depth < DEEPEST).then(|| region.best_gutter(rules)).flatten() {
                Some(gutter) => pending.extend(
                    region.split(&gutter, leftward).into_iter().rev().map(|part| (part, depth + 1)),
                ),
                None => columns.push(region),
            }
        }
        columns
    }

    /// Into what lies above the gutter, on each side of it, and below it.
    fn split(self, gutter: &Gutter, leftward: bool) -> [Self; 4] {
        let mut parts: [Self; 4] = Default::default();
        let part = |bounds: Rect| match bounds.centre() {
            (_, y) if y < gutter.span.0 => 0,
            (_, y) if y > gutter.span.1 => 3,
            (x, _) => 1 + usize::from((x > gutter.x) != leftward),
        };
        self.phrases.into_iter().for_each(|phrase| parts[part(phrase.bounds)].phrases.push(phrase));
        self.pieces.into_iter().for_each(|piece| parts[part(piece.bounds)].pieces.push(piece));
        parts
    }

    fn all_bounds(&self) -> impl Iterator<Item = Rect> {
        self.phrases
            .iter()
            .map(|phrase| phrase.bounds)
            .chain(self.pieces.iter().map(|piece| piece.bounds))
    }

    fn best_gutter(&self, rules: &Rules) -> Option<Gutter> {
        let wordy = Vec::from_iter(self.phrases.iter().filter(|phrase| phrase.is_wordy()));
        let all = Rect::around(self.all_bounds());
        let mut edges = Vec::from_iter(wordy.iter().flat_map(|phrase| {
            [phrase.bounds.left - 1.5 * CLEARANCE, phrase.bounds.right + 1.5 * CLEARANCE]
        }));
        sort_by_position(&mut edges, |&x| x);
        let shared = edges
            .chunk_by(|one, next| next - one < 0.5)
            .filter(|same| same.len() >= 2)
            .map(|same| same[same.len() / 2]);
        let sides = self.pieces.iter().flat_map(|piece| {
            [piece.bounds.left - 1.5 * CLEARANCE, piece.bounds.right + 1.5 * CLEARANCE]
        });
        let walls =
            rules.upright.iter().filter(|rule| rule.length() > SHORTEST_WALL).map(|rule| rule.at);
        let bullets = self
            .phrases
            .iter()
            .filter(|phrase| is_bulleted(phrase))
            .map(|phrase| phrase.bounds.left - 1.5 * CLEARANCE);
        let inner_edges = self.phrases.iter().filter(|phrase| {
            phrase.text.len() > 3
                && !phrase.is_figure
                && wordy.iter().any(|line| {
                    line.bounds.right < phrase.bounds.left
                        && line.bounds.right > phrase.bounds.left - 4.0 * line.size
                        && overlap(line.bounds.ys(), phrase.bounds.ys()) > 0.0
                })
        });
        let mut candidates = Vec::from_iter(
            shared
                .chain(sides)
                .chain(walls)
                .chain(bullets)
                .chain(inner_edges.map(|phrase| phrase.bounds.left - 1.5 * CLEARANCE))
                .filter(|&x| all.left < x && x < all.right),
        );
        sort_by_position(&mut candidates, |&x| x);
        candidates.dedup_by(|next, kept| *next - *kept < 1.0);
        let gutters = candidates.into_iter().flat_map(|x| {
            let wordy = &wordy;
            self.clear_spans(x, all, rules)
                .into_iter()
                .filter_map(move |span| self.gutter(x, span, wordy, rules))
        });
        gutters.max_by(|one, other| one.score.total_cmp(&other.score))
    }

    /// The stretches in which nothing lies across `x`.
    fn clear_spans(&self, x: f32, all: Rect, rules: &Rules) -> Vec<(f32, f32)> {
        let across = self
            .all_bounds()
            .filter(|bounds| overlap(bounds.xs(), (x - CLEARANCE, x + CLEARANCE)) > 0.0)
            .map(Rect::ys);
        let ruled = rules
            .level
            .iter()
            .filter(|rule| rule.reaches(x, -CLEARANCE) && (all.top..all.bottom).contains(&rule.at));
        let mut blocked = Vec::from_iter(
            across.chain(ruled.map(|rule| (rule.at, rule.at))).chain([(all.bottom, all.bottom)]),
        );
        sort_by_position(&mut blocked, |span| span.0);
        let (mut spans, mut from) = (Vec::new(), all.top);
        for (top, bottom) in blocked {
            if top - from > 20.0 {
                spans.push((from, top));
            }
            from = from.max(bottom);
        }
        spans
    }

    fn gutter(&self, x: f32, span: (f32, f32), wordy: &[&Phrase], rules: &Rules) -> Option<Gutter> {
        let is_within = |bounds: Rect| (span.0..span.1).contains(&bounds.centre().1);
        let side = |is_right: bool| {
            let is_on_side = |bounds: Rect| is_within(bounds) && (bounds.left > x) == is_right;
            let bounds = Rect::around(self.all_bounds().filter(|bounds| is_on_side(*bounds)));
            let near =
                Vec::from_iter(wordy.iter().copied().filter(|phrase| is_on_side(phrase.bounds)));
            Side {
                phrases: self.phrases.iter().filter(|phrase| is_on_side(phrase.bounds)).collect(),
                flowing: flowing(near, if is_right { bounds.left } else { bounds.right }),
                has_piece: self.pieces.iter().any(|piece| is_on_side(piece.bounds)),
                bounds,
            }
        };
        let sides = [side(false), side(true)];
        if sides.iter().any(|side| side.bounds.area() == 0.0)
            || overlap(sides[0].bounds.ys(), sides[1].bounds.ys()) <= 0.0
        {
            return None;
        }
        let [left, right] = &sides;
        let (main, other) =
            if left.flowing.len() >= right.flowing.len() { (left, right) } else { (right, left) };
        let is_ruled_in = [span.0, span.1].iter().all(|&y| rules.has_level((y - 0.1, y + 0.1), x));
        let is_walled = lying(&rules.upright, (x - 0.1, x + 0.1))
            .iter()
            .any(|rule| rule.length() > SHORTEST_WALL && rule.reaches(left.bounds.centre().1, 0.0));
        let is_gutter = match (main.flowing.len(), other.flowing.len()) {
            _ if is_walled
                && !is_ruled_in
                && sides.iter().all(|side| side.phrases.len() > 3)
                && left.level_with(right) * 3 < left.phrases.len() * 2 =>
            {
                true
            }
            _ if sides.iter().all(|side| {
                side.phrases.iter().filter(|phrase| is_bulleted(phrase)).count() > 1
            }) && !is_ruled_in =>
            {
                true
            }
            (..=2, _) => {
                sides.iter().any(|side| side.has_piece)
                    && sides.iter().all(|side| {
                        side.has_piece
                            || side.phrases.iter().filter(|phrase| phrase.is_wordy()).count() > 2
                    })
            }
            (lines, _) if is_ruled_in && lines < 8 => false,
            (_, 2..) => !is_table_like(&sides),
            _ => other.has_piece || main.is_prose() && other.stands_free_of(main),
        };
        let core =
            Rect::around(sides.iter().flat_map(|side| &side.flowing).map(|line| line.bounds));
        let span = if main.flowing.len() > 2 { self.grown(core.ys(), span) } else { span };
        is_gutter.then_some(Gutter {
            x,
            span,
            score: (span.1 - span.0) * (1.0 + other.flowing.len().min(10) as f32),
        })
    }

    /// `core`, with all that follows on from it within `limits` before a band of white.
    fn grown(&self, mut core: (f32, f32), limits: (f32, f32)) -> (f32, f32) {
        const BAND: f32 = 20.0;
        let mut spans = Vec::from_iter(
            self.all_bounds()
                .filter(|bounds| (limits.0..limits.1).contains(&bounds.centre().1))
                .map(Rect::ys),
        );
        sort_by_position(&mut spans, |span| span.0);
        for span in spans.iter().chain(spans.iter().rev()) {
            if overlap(core, *span) > -BAND {
                core = (core.0.min(span.0), core.1.max(span.1));
            }
        }
        (core.0.max(limits.0), core.1.min(limits.1))
    }
}

fn is_bulleted(phrase: &Phrase) -> bool {
    is_bullet(&phrase.words[0].text) && !phrase.is_figure && phrase.words.len() > 1
}

/// The lines near `edge` that are about as long as their neighbours, and break in mid-sentence.
fn flowing(mut lines: Vec<&Phrase>, edge: f32) -> Vec<&Phrase> {
    lines.retain(|line| {
        (line.bounds.left - edge).abs().min((line.bounds.right - edge).abs())
            < 0.35 * line.bounds.width()
    });
    sort_by_position(&mut lines, |line| line.baseline);
    let runs_on = |pair: &&[&Phrase]| {
        let (line, next) = (pair[0], pair[1]);
        // In capitals, only justified lines show that the text runs on.
        let is_flush = (line.bounds.right - next.bounds.right).abs() < 1.0
            && !next.text.contains(char::is_lowercase);
        next.baseline - line.baseline < 2.2 * line.size
            && overlap(line.bounds.xs(), next.bounds.xs()) > 0.7 * next.bounds.width()
            && (is_flush && line.text != next.text
                || !next
                    .text
                    .starts_with(|first: char| first.is_uppercase() || !first.is_alphabetic()))
    };
    lines.windows(2).filter(runs_on).map(|pair| pair[0]).collect()
}

impl Side<'_> {
    fn is_prose(&self) -> bool {
        self.flowing.len() * 4 >= self.phrases.len()
    }

    fn level_with(&self, other: &Self) -> usize {
        let is_level = |phrase: &&&Phrase| {
            other.phrases.iter().any(|other| (other.baseline - phrase.baseline).abs() < 0.8)
        };
        self.phrases.iter().filter(is_level).count()
    }

    /// Not so the terms of a table, each level with the start of its description.
    fn stands_free_of(&self, prose: &Self) -> bool {
        let is_mid_paragraph = |phrase: &&&Phrase| {
            prose.phrases.iter().any(|line| {
                line.starts_lowercase()
                    && line.is_wordy()
                    && (line.baseline - phrase.baseline).abs() < 0.8
            })
        };
        let is_wide = self.bounds.width() > 0.45 * prose.bounds.width();
        self.phrases.len() > 1
            && (self.level_with(prose) * 2 < self.phrases.len()
                && (is_wide || self.phrases.len() > 4)
                || is_wide
                    && self.phrases.iter().filter(is_mid_paragraph).count() * 5
                        >= self.phrases.len() * 2)
    }
}

/// Cells of wrapped text begin together, row after row.
fn is_table_like([left, right]: &[Side<'_>; 2]) -> bool {
    let starts = |side: &Side<'_>| {
        let follows = |phrase: &Phrase| {
            side.phrases.iter().any(|above| {
                (0.5..1.45).contains(&((phrase.baseline - above.baseline) / phrase.size))
            })
        };
        Vec::from_iter(
            side.phrases.iter().filter(|phrase| !follows(phrase)).map(|phrase| phrase.baseline),
        )
    };
    let (left, right) = (starts(left), starts(right));
    let together =
        left.iter().filter(|&&y| right.iter().any(|other| (other - y).abs() < 0.8)).count();
    together >= 3
        && together * 5 >= left.len().max(right.len()) * 4
        && together * 2 <= left.len() + right.len()
}
