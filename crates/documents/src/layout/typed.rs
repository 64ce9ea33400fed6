//! Lines that were typed as letters, and letters that were drawn as lines.

use super::geometry::Rect;
use super::letters::is_square;
use super::marks::{Glyph, Marks, PAPER, is_alike};
use super::words::Word;

/// Turns the glyphs that draw boxes into strokes, and into glyphs the strokes of tick boxes and of
/// TeX's underscores.
pub(super) fn exchange(marks: &mut Marks) {
    for glyph in marks.glyphs.extract_if(.., |glyph| {
        ('\u{2500}'..='\u{256c}').contains(&glyph.letter) && glyph.turns == 0
    }) {
        let ((x, y), half) = (glyph.centre(), glyph.advance / 2.0);
        marks.strokes.extend(
            (!"│┃║".contains(glyph.letter)).then(|| Rect::between((x - half, y), (x + half, y))),
        );
        marks.strokes.extend(
            (!"─━═".contains(glyph.letter))
                .then(|| Rect::between((x, y - 0.6 * glyph.size), (x, y + 0.6 * glyph.size))),
        );
    }
    let boxes = Vec::from_iter(
        marks.strokes.windows(4).filter_map(|sides| tick_box(sides, marks)).take(500),
    );
    marks.glyphs.extend(boxes);
    let is_small = |stroke: &&Rect| (2.0..9.0).contains(&stroke.width()) && stroke.height() < 1.0;
    let small = Vec::from_iter(marks.strokes.iter().filter(is_small).take(500));
    let underscore = |pair: &[Glyph]| {
        let [before, after] = [pair[0], pair[1]];
        let gap = Rect::between(
            (before.origin.0 + before.advance - 0.3, before.origin.1 - 1.0),
            (after.origin.0 + 0.3, after.origin.1 + 0.2 * after.size),
        );
        let is_gap =
            (0.25..0.9).contains(&(gap.width() / after.size)) && before.origin.1 == after.origin.1;
        let is_drawn = is_gap
            && small.iter().any(|stroke| {
                gap.holds((stroke.left, stroke.top)) && gap.holds((stroke.right, stroke.top))
            });
        is_drawn.then_some(Glyph {
            letter: '_',
            origin: (gap.left + 0.3, before.origin.1),
            advance: gap.width() - 0.6,
            ..before
        })
    };
    if !small.is_empty() {
        let found = Vec::from_iter(marks.glyphs.windows(2).filter_map(underscore));
        marks.glyphs.extend(found);
    }
}

/// A small square with words after it, and nothing in it but perhaps a drawn mark.
fn tick_box(sides: &[Rect], marks: &Marks) -> Option<Glyph> {
    let square = Rect::around(sides.iter().copied());
    let size = square.height();
    let is_side = |side: &Rect| (side.width() + side.height() - size).abs() < 1.5;
    if !(5.0..18.0).contains(&size)
        || (square.width() - size).abs() > 1.0
        || !sides.iter().all(is_side)
        || sides.iter().filter(|side| side.width() > side.height()).count() != 2
    {
        return None;
    }
    let after = Rect { left: square.right, right: square.right + 2.0 * size, ..square };
    let label = marks
        .glyphs
        .iter()
        .find(|glyph| after.holds(glyph.centre()) && glyph.letter.is_alphanumeric())?;
    let is_within =
        |shape: Rect| square.grown(3.0).holds(shape.centre()) && shape.width() < 2.0 * size;
    let is_key =
        marks.fills.iter().any(|fill| is_within(fill.bounds) && !is_alike(fill.colour, PAPER));
    let letter = if marks.curves.iter().copied().any(is_within) { '☒' } else { '☐' };
    (!is_key && !marks.glyphs.iter().any(|glyph| square.holds(glyph.centre()))).then_some(Glyph {
        letter,
        origin: (square.left, label.origin.1),
        advance: size,
        ..*label
    })
}

/// Takes out what was typed to be a line: gives back rules of dashes, and drops dot leaders.
pub(super) fn take_lines(words: &mut Vec<Word>) -> Vec<Rect> {
    let is_dot = |letter| ".…·".contains(letter);
    let is_lone_dot = |word: &Word| word.text.chars().all(is_dot);
    let is_same_run = |one: &Word, next: &Word| {
        is_lone_dot(one) && is_lone_dot(next) && (0.0..1.5).contains(&one.gap_to(next))
    };
    for run in words.chunk_by_mut(is_same_run).filter(|run| run.len() >= 5) {
        run.iter_mut().for_each(|word| word.text.clear());
    }
    let mut lines = Vec::new();
    let mut after_leaders = Vec::new();
    for word in words.iter_mut().filter(|word| word.text.len() >= 5 && !word.sideways) {
        if word.text.chars().all(|letter| "-=—_".contains(letter)) && word.text.chars().count() >= 5
        {
            let y = word.bounds.centre().1;
            lines.push(Rect { top: y, bottom: y, ..word.bounds });
            word.text.clear();
        } else if let Some(start) = word
            .text
            .find("....")
            .or_else(|| word.text.find("……"))
            .filter(|_| !word.text.contains(is_square))
        {
            let (before, after) =
                (&word.text[..start], word.text[start..].trim_start_matches(is_dot));
            // A dot is about half as wide as a letter.
            let (first, last) = (before.chars().count() as f32, after.chars().count() as f32);
            let letter =
                2.0 * word.bounds.width() / (word.text.chars().count() as f32 + first + last);
            let bounds = Rect { left: word.bounds.right - last * letter, ..word.bounds };
            after_leaders.push(Word { text: after.to_owned(), bounds, ..word.clone() });
            word.bounds.right = word.bounds.left + first * letter;
            word.text.truncate(start);
        }
    }
    words.append(&mut after_leaders);
    words.retain(|word| !word.text.is_empty());
    lines
}
