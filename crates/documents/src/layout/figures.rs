//! Charts, diagrams and pictures, with the labels that belong to them.

use super::geometry::{Groups, Rect, sort_by_position};
use super::letters::{is_caption, is_labelled_note};
use super::lines::lines;
use super::marks::{Marks, PAPER, is_alike};
use super::rules::{Rule, Rules, lying};
use super::spelling::spell;
use super::words::Phrase;
use super::{Piece, Sight};
use crate::content::{Content, Inline, Label};

/// In points.
const NEAR: f32 = 14.0;
const SMALLEST_SIDE: f32 = 45.0;
/// The share of a page from which a picture is likely to matter.
const LARGE_PICTURE: f32 = 0.08;
/// The share of its area above which text makes a drawing a mere backdrop.
const MOST_TEXT: f32 = 0.16;

/// Where curves and bars gather, or a scale's lines run.
pub(super) fn drawings(marks: &Marks, rules: &Rules, phrases: &[Phrase]) -> Vec<Rect> {
    let is_bar = |bounds: &Rect| {
        !phrases.iter().any(|phrase| {
            bounds.holds(phrase.bounds.centre())
                && (!phrase.is_figure || bounds.height() < 2.5 * phrase.size)
        })
    };
    let bars =
        marks.fills.iter().filter(|fill| !is_alike(fill.colour, PAPER)).map(|fill| fill.bounds);
    let shapes = marks
        .curves
        .iter()
        .map(|&bounds| (bounds, true))
        .chain(bars.filter(is_bar).map(|bounds| (bounds, false)));
    let shapes =
        Vec::from_iter(shapes.filter(|(bounds, _)| bounds.area() < 0.6 * marks.page.area()));
    let is_drawing = |members: &Vec<usize>| {
        let bounds = Rect::around(members.iter().map(|&shape| shapes[shape].0));
        let curves = members.iter().filter(|&&shape| shapes[shape].1).count();
        let variety = |side: fn(Rect) -> f32| {
            let mut sides =
                Vec::from_iter(members.iter().map(|&shape| (side(shapes[shape].0) / 3.0) as u32));
            sides.sort_unstable();
            sides.dedup();
            sides.len()
        };
        // One rounded box is a card, and bars behind a sentence are highlights.
        let is_sentence = |phrase: &Phrase| {
            phrase.words.len() > 6 && phrase.is_wordy() && bounds.holds(phrase.bounds.centre())
        };
        let is_varied = curves > 0 && members.len() > 1
            || variety(Rect::width).max(variety(Rect::height)) >= 3
                && !phrases.iter().any(is_sentence);
        (is_varied && bounds.width() > SMALLEST_SIDE && bounds.height() > 0.6 * SMALLEST_SIDE)
            .then_some(bounds)
    };
    let gathered = gather(shapes.iter().map(|shape| shape.0), 2.0 * NEAR);
    gathered
        .iter()
        .filter_map(is_drawing)
        .chain(scales(rules, phrases))
        .filter(|bounds| text_share(*bounds, phrases) < MOST_TEXT)
        .collect()
}

/// A chart's grid lines each point at a figure, where a table's run between its figures.
fn scales(rules: &Rules, phrases: &[Phrase]) -> Vec<Rect> {
    let mut marked = Vec::new();
    for tick in phrases.iter().filter(|phrase| phrase.is_figure) {
        let y = tick.bounds.centre().1;
        let level = lying(&rules.level, (y - 0.25 * tick.size, y + 0.25 * tick.size));
        marked.extend(level.iter().find(|rule| {
            (0.0..2.0 * tick.size).contains(&(rule.span.0 - tick.bounds.right))
                && rule.length() > SMALLEST_SIDE
        }));
    }
    marked.sort_by(|one: &&Rule, other| {
        one.span.0.round().total_cmp(&other.span.0.round()).then(one.at.total_cmp(&other.at))
    });
    let is_same_scale = |one: &&Rule, next: &&Rule| {
        (one.span.0 - next.span.0).abs() < 1.0 && next.at - one.at < 100.0
    };
    let bounds = |scale: &[&Rule]| {
        Rect::around(
            scale.iter().map(|rule| Rect::between((rule.span.0, rule.at), (rule.span.1, rule.at))),
        )
    };
    marked.chunk_by(is_same_scale).filter(|scale| scale.len() >= 3).map(bounds).collect()
}

/// Groups the shapes that lie within `distance` of each other's groups.
fn gather(shapes: impl Iterator<Item = Rect>, distance: f32) -> Vec<Vec<usize>> {
    let shapes = Vec::from_iter(shapes);
    let mut groups = Groups::new(shapes.len());
    let mut clusters: Vec<(Rect, usize)> = Vec::new();
    for (index, mut bounds) in shapes.into_iter().enumerate() {
        while let Some(near) =
            clusters.iter().position(|cluster| cluster.0.grown(distance).touches(bounds))
        {
            let (other, member) = clusters.swap_remove(near);
            bounds = bounds.union(other);
            groups.join(index, member);
        }
        clusters.push((bounds, index));
    }
    groups.into_lists()
}

fn text_share(bounds: Rect, phrases: &[Phrase]) -> f32 {
    phrases.iter().map(|phrase| phrase.bounds.within(bounds).area()).sum::<f32>() / bounds.area()
}

/// Takes the figures' labels out of `phrases`.
pub(super) fn take(
    phrases: &mut Vec<Phrase>,
    marks: &Marks,
    drawings: &[Rect],
    rules: &Rules,
    tables: &[Piece],
) -> Vec<Piece> {
    let is_clear = |bounds: &Rect| {
        !tables.iter().any(|table| {
            table.bounds.within(*bounds).area() > 0.3 * bounds.area().min(table.bounds.area())
        })
    };
    let frames = if drawings.is_empty() { Vec::new() } else { rules.frames() };
    let with_axes = drawings.iter().filter(|bounds| is_clear(bounds)).map(|&drawing| {
        let is_its_own = |frame: &Rect| {
            frame.touches(drawing)
                && frame.area() < 8.0 * drawing.area()
                && text_share(*frame, phrases) < MOST_TEXT
                && is_clear(frame)
        };
        frames.iter().map(|frame| frame.0).filter(is_its_own).fold(drawing, Rect::union)
    });
    let charts = merged(with_axes.collect(), 0.0);
    let is_picture = |bounds: &Rect| {
        bounds.width().min(bounds.height()) > SMALLEST_SIDE
            && text_share(*bounds, phrases) < 0.01
            && is_clear(bounds)
            && !charts.iter().any(|chart| chart.holds(bounds.centre()))
    };
    let mut pieces = Vec::from_iter(
        merged(marks.images.clone(), 1.0).into_iter().filter(is_picture).map(|bounds| Piece {
            content: Content::Picture(Inline::default(), None),
            label: Label::Picture,
            sight: (bounds.area() > LARGE_PICTURE * marks.page.area()).then_some(Sight::Picture),
            bounds,
        }),
    );
    for chart in charts {
        let labels = take_labels(phrases, chart);
        let bounds = labels.iter().fold(chart, |bounds, label| bounds.union(label.bounds));
        let is_telling = labels.len() > 2 || bounds.area() > LARGE_PICTURE * marks.page.area();
        let mut text = Inline::default();
        lines(labels)
            .iter()
            .for_each(|line| text.join("\n", spell(line).restyled(|style| style.bold = false)));
        pieces.push(Piece {
            content: Content::Picture(text, None),
            label: Label::Picture,
            sight: is_telling.then_some(Sight::Chart),
            bounds,
        });
    }
    pieces
}

fn merged(all: Vec<Rect>, distance: f32) -> Vec<Rect> {
    let gathered = gather(all.iter().copied(), distance);
    gathered
        .into_iter()
        .map(|members| Rect::around(members.into_iter().map(|member| all[member])))
        .collect()
}

/// Those inside, and the ticks and legends that hang on to its sides.
fn take_labels(phrases: &mut Vec<Phrase>, chart: Rect) -> Vec<Phrase> {
    let is_text = |phrase: &Phrase| {
        is_caption(&phrase.text)
            || is_labelled_note(&phrase.text)
            || phrase.is_wordy() && phrase.words.len() > 6
    };
    let distance = |phrase: &Phrase| {
        let shared = phrase.bounds.within(chart);
        (-shared.width()).max(-shared.height())
    };
    let mut near = Vec::from_iter(
        phrases.extract_if(.., |phrase| !is_text(phrase) && distance(phrase) < 3.0 * NEAR),
    );
    sort_by_position(&mut near, distance);
    let mut reach = chart;
    let mut labels = Vec::new();
    for phrase in near {
        let ends_paragraph = |other: &Phrase| {
            is_text(other)
                && other.bounds.grown(0.5 * other.size).touches(phrase.bounds)
                && !chart.holds(phrase.bounds.centre())
        };
        if reach.grown(NEAR).touches(phrase.bounds) && !phrases.iter().any(ends_paragraph) {
            reach = reach.union(phrase.bounds);
            labels.push(phrase);
        } else {
            phrases.push(phrase);
        }
    }
    labels
}
