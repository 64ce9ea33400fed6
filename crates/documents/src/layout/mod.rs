//! Makes sense of a page from where its glyphs and lines lie.
//!
//! Glyphs become words, and words phrases. Framed tables and figures are taken out. What is left is
//! cut into columns, in which open tables are sought, and the rest is prose.

mod figures;
mod geometry;
mod letters;
mod lines;
mod marks;
mod order;
mod prose;
mod rules;
mod spelling;
mod tables;
mod typed;
mod words;

pub(crate) use geometry::{Rect, Turns, median};
pub(crate) use letters::runs_leftward;
pub(crate) use marks::{Fill, Glyph, Look, Marks, PAPER, is_alike};

use crate::content::{Block, Content, Label, Place};
use crate::document::{Page, Sight};
use lines::{Line, lines};
use order::Region;
use prose::Prose;
use rules::Rules;
use spelling::Speller;

/// Text that runs another way is laid out by itself from this many glyphs. Fewer are labels.
const GLYPHS_OF_A_PASSAGE: usize = 600;

/// A block, where it lies.
struct Piece {
    content: Content,
    label: Label,
    bounds: Rect,
    sight: Option<Sight>,
}

/// How far the page's text is turned. Vertical writing counts as turned.
pub(crate) fn main_direction(marks: &Marks) -> Turns {
    let counts = glyphs_by_direction(marks);
    (0..4)
        .max_by_key(|&turns| {
            counts[usize::from(turns)] * if turns == 0 { 2 } else { 1 } + usize::from(turns == 0)
        })
        .unwrap_or(0)
}

/// How far the page must be turned back to be seen upright.
pub(crate) fn tilt(marks: &Marks) -> Turns {
    let square = marks.glyphs.iter().filter(|glyph| letters::is_square(glyph.letter)).count();
    Some(main_direction(marks))
        .filter(|&turns| turns != 1 || square * 2 < marks.glyphs.len())
        .unwrap_or(0)
}

fn glyphs_by_direction(marks: &Marks) -> [usize; 4] {
    let mut counts = [0; 4];
    marks.glyphs.iter().for_each(|glyph| counts[usize::from(glyph.turns)] += 1);
    counts
}

pub(crate) fn read(mut marks: Marks) -> Page {
    words::turn_vertical_runs(&mut marks.glyphs);
    let (main, counts, paper) = (main_direction(&marks), glyphs_by_direction(&marks), marks.page);
    let slanted =
        Content::aside("At an angle", vec![Content::Paragraph(marks.slanted.trim().into())]);
    let mut layers = Vec::new();
    for turns in
        (0..4).filter(|&turns| turns != main && counts[usize::from(turns)] >= GLYPHS_OF_A_PASSAGE)
    {
        let glyphs = marks.glyphs.extract_if(.., |glyph| glyph.turns == turns).collect();
        layers.push((
            turns,
            Marks { page: paper, glyphs, strokes: marks.strokes.clone(), ..Marks::default() },
        ));
    }
    layers.insert(0, (main, marks));
    let mut page = Page::default();
    for (turns, mut marks) in layers {
        marks.unturn(turns);
        typed::exchange(&mut marks);
        for Piece { content, label, bounds, sight } in pieces(&marks) {
            page.sight = page.sight.max(sight);
            let bounds = bounds.unturned(4 - turns).relative_to(paper);
            page.blocks.push(Block { content, place: Some(Place { label, bounds }) });
        }
    }
    page.blocks.extend(slanted.map(Block::from));
    page
}

fn pieces(marks: &Marks) -> Vec<Piece> {
    let mut words = words::words(&marks.glyphs);
    let mut rules = Rules::of(marks, typed::take_lines(&mut words));
    rules.take_decorations(&mut words);
    let speller = &Speller::new(&words);
    let mut phrases = words::phrases(words, &rules);
    let leftward = phrases.iter().filter(|phrase| phrase.text.contains(runs_leftward)).count() * 2
        > phrases.len();

    let drawings = figures::drawings(marks, &rules, &phrases);
    let mut pieces = tables::take_framed(&mut phrases, &rules, &drawings, speller);
    let mut figures = figures::take(&mut phrases, marks, &drawings, &rules, &pieces);
    pieces.append(&mut figures);
    let prose = Prose { speller, page: marks.page, body_size: prose::body_size(&phrases) };

    // What stands sideways in a margin is read last, and not between two lines.
    let text = Rect::around(
        phrases.iter().filter(|phrase| !phrase.words[0].sideways).map(|phrase| phrase.bounds),
    );
    let in_margin = phrases
        .extract_if(.., |phrase| phrase.words[0].sideways && !text.touches(phrase.bounds))
        .collect();
    let mut regions = Region { phrases, pieces }.into_columns(&rules, leftward);
    regions.push(Region { phrases: in_margin, pieces: Vec::new() });

    let mut read = Vec::new();
    for Region { phrases, mut pieces } in regions {
        geometry::sort_by_position(&mut pieces, |piece| piece.bounds.top);
        let (lines, start) = (lines(phrases), read.len());
        let (mut rest, column) = (&lines[..], Rect::around(lines.iter().map(|line| line.bounds)));
        for piece in pieces.into_iter().map(Some).chain([None]) {
            let is_before = |line: &Line| {
                piece.as_ref().is_none_or(|piece| line.bounds.centre().1 < piece.bounds.top)
            };
            let (before, after) = rest.split_at(rest.partition_point(is_before));
            let mut next = 0;
            for (range, table) in tables::find_open(before, &rules, speller) {
                read.extend(prose.pieces(&before[next..range.start], column));
                read.push(table);
                next = range.end;
            }
            read.extend(prose.pieces(&before[next..], column).into_iter().chain(piece));
            rest = after;
        }
        join_across_columns(&mut read, start, speller);
    }
    read
}

/// A paragraph that a column's end has cut is one again. It keeps the place of its first part.
fn join_across_columns(pieces: &mut Vec<Piece>, start: usize, speller: &Speller) {
    let last = pieces[..start]
        .iter()
        .rposition(|piece| !matches!(piece.label, Label::Footnote | Label::PageFooter));
    let Some([before, .., after]) = last.and_then(|last| pieces.get_mut(last..=start)) else {
        return;
    };
    let is_running = matches!(before.label, Label::Text | Label::ListItem);
    if let (Content::Paragraph(text) | Content::Item { text, .. }, Content::Paragraph(more)) =
        (&mut before.content, &mut after.content)
        && is_running
        && text.plain().ends_with(|last: char| last.is_alphanumeric() || ",-".contains(last))
        && more.plain().starts_with(char::is_lowercase)
    {
        speller.run_on(text, std::mem::take(more));
        pieces.remove(start);
    }
}
