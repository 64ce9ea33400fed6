//! Tables whose rules meet each other.

use super::grid::Grid;
use crate::layout::Piece;
use crate::layout::geometry::{Rect, median, overlap, sort_by_position};
use crate::layout::letters::{is_caption, is_labelled_note};
use crate::layout::lines::{Line, lines};
use crate::layout::rules::{Rule, Rules, TOUCH};
use crate::layout::spelling::Speller;
use crate::layout::words::Phrase;

/// Takes the tables' phrases out of `phrases`. A frame over one of `drawings` may be a chart's.
pub(in crate::layout) fn take(
    phrases: &mut Vec<Phrase>,
    rules: &Rules,
    drawings: &[Rect],
    speller: &Speller,
) -> Vec<Piece> {
    let mut frames = rules.frames();
    frames.retain(|(bounds, own)| own.upright.iter().any(|rule| is_inner(rule.at, *bounds)));
    // A table inside a page's border is found before the border.
    sort_by_position(&mut frames, |(bounds, _)| bounds.area());
    let all_frames = Vec::from_iter(frames.iter().map(|frame| frame.0));
    let mut tables: Vec<Piece> = Vec::new();
    for (frame, own) in frames {
        let within = |bounds: Rect| {
            lines(
                phrases
                    .iter()
                    .filter(|phrase| bounds.holds(phrase.bounds.centre()))
                    .cloned()
                    .collect(),
            )
        };
        let inside = within(frame);
        let is_chart =
            drawings.iter().any(|drawing| drawing.within(frame).area() > 0.25 * frame.area())
                && !fills_its_cells(&inside, &own);
        if inside.len() < 2
            || is_chart
            || tables.iter().any(|table| frame.holds(table.bounds.centre()))
        {
            continue;
        }
        let others = Vec::from_iter(all_frames.iter().copied().filter(|other| *other != frame));
        let bounds = widened(without_title_and_notes(frame, &own, &inside), &own, phrases, &others);
        let lines = within(bounds);
        let rules = rules.inside(bounds);
        let grid = (lines.len() > 1 && !is_page_layout(&lines, &rules))
            .then(|| Grid::new(&lines, bounds, &rules));
        if let Some(grid) = grid.flatten().filter(|grid| grid.full_rows() >= 2) {
            phrases.retain(|phrase| !bounds.holds(phrase.bounds.centre()));
            tables.push(super::piece(grid, bounds, speller));
        }
    }
    tables
}

fn is_inner(x: f32, frame: Rect) -> bool {
    frame.left + 3.0 * TOUCH < x && x < frame.right - 3.0 * TOUCH
}

/// A chart's labels lie across its grid, or leave most of it empty.
fn fills_its_cells(lines: &[Line], rules: &Rules) -> bool {
    let mut cells = Vec::from_iter(lines.iter().flat_map(|line| &line.phrases).map(|phrase| {
        let (x, y) = phrase.bounds.centre();
        (
            rules.level.partition_point(|rule| rule.at < y),
            rules.upright.partition_point(|rule| rule.at < x),
        )
    }));
    cells.sort_unstable();
    cells.dedup();
    let count = |rules: &[Rule]| {
        rules.chunk_by(|one, next| next.at - one.at < 2.0 * TOUCH).count().max(2) - 1
    };
    cells.len() * 2 > count(&rules.level) * count(&rules.upright) && cells.len() >= 6
}

/// Columns of running text with a rule between them.
fn is_page_layout(lines: &[Line], rules: &Rules) -> bool {
    let phrases = || lines.iter().flat_map(|line| &line.phrases);
    let is_text = phrases().filter(|phrase| phrase.is_wordy()).count() * 2 > phrases().count()
        || lines.iter().filter(|line| line.phrases.len() == 1).count() * 3 > lines.len()
            && rules.upright.len() <= 3
            && rules.level.len() <= 2;
    lines.len() > 8 * rules.level.len().saturating_sub(1).max(1) && is_text
}

/// A table's title and its notes often share its frame.
fn without_title_and_notes(frame: Rect, rules: &Rules, lines: &[Line]) -> Rect {
    let inner = || rules.upright.iter().filter(|rule| is_inner(rule.at, frame));
    let top = inner().map(|rule| rule.span.0).fold(frame.bottom, f32::min);
    let bottom = inner().map(|rule| rule.span.1).fold(frame.top, f32::max);
    let first_wall = inner().map(|rule| rule.at).fold(frame.right, f32::min);
    let size = median(lines.iter().map(|line| line.size)).unwrap_or_default();
    let is_text = |line: &&Line| {
        let first = line.first();
        is_caption(&first.text)
            || is_labelled_note(&first.text)
            || line.phrases.len() == 1 && line.size > 1.3 * size
            || first.is_wordy() && first.bounds.left < first_wall && first.bounds.right > first_wall
    };
    let mut bounds = frame;
    if let Some(title) =
        lines.iter().take_while(|line| line.bounds.centre().1 < top).filter(is_text).last()
    {
        let under = rules.level.iter().map(|rule| rule.at).find(|&y| y > title.baseline);
        bounds.top = under.unwrap_or(top).min(top);
    }
    if let Some(note) =
        lines.iter().skip_while(|line| line.bounds.centre().1 < bottom).find(is_text)
    {
        let over = rules.level.iter().map(|rule| rule.at).rfind(|&y| y < note.baseline);
        bounds.bottom = over.unwrap_or(bottom).max(bottom);
    }
    bounds
}

/// Takes in the rows and the labels that stand outside the rules.
fn widened(mut bounds: Rect, rules: &Rules, phrases: &[Phrase], other_frames: &[Rect]) -> Rect {
    let pick = |wanted: &dyn Fn(&Phrase) -> bool| {
        lines(phrases.iter().filter(|phrase| wanted(phrase)).cloned().collect())
    };
    let is_free = |phrase: &Phrase| {
        !other_frames
            .iter()
            .any(|other| other.holds(phrase.bounds.centre()) && !other.holds(bounds.centre()))
    };
    let inside = pick(&|phrase| bounds.holds(phrase.bounds.centre()));
    let beside = pick(&|phrase| {
        phrase.bounds.right <= bounds.left + TOUCH
            && (bounds.top..bounds.bottom).contains(&phrase.bounds.centre().1)
            && is_free(phrase)
    });
    let labels =
        Vec::from_iter(beside.iter().filter(|label| {
            inside.iter().any(|line| (line.baseline - label.baseline).abs() < 1.5)
        }));
    let is_prose = beside
        .iter()
        .filter(|line| line.last().is_wordy() && line.last().starts_lowercase())
        .count()
        * 3
        > beside.len();
    let begins_with_figures =
        inside.iter().filter(|line| line.first().is_figure).count() * 2 > inside.len();
    if begins_with_figures
        && !is_prose
        && labels.len() * 3 >= inside.len() * 2
        && labels.len() * 3 >= beside.len() * 2
    {
        bounds.left = beside.iter().map(|line| line.last().bounds.left).fold(bounds.left, f32::min);
    }
    let walls =
        Vec::from_iter(rules.upright.iter().map(|rule| rule.at).filter(|&x| is_inner(x, bounds)));
    let fullest = inside.iter().map(|line| line.phrases.len()).max().unwrap_or(0);
    let fits = |line: &Line| {
        let crosses = |phrase: &Phrase| {
            walls.iter().any(|&x| {
                phrase.bounds.grown(-TOUCH).left < x && x < phrase.bounds.grown(-TOUCH).right
            })
        };
        !line.phrases.iter().any(crosses)
            && !is_caption(&line.first().text)
            && line.bounds.left > bounds.left - 2.0 * line.size
    };
    let is_row = |line: &Line| {
        line.phrases.len() > 1
            && line.phrases.len() * 2 > fullest
            && (line.phrases.len() > 2 || line.last().is_figure)
    };
    let around = pick(&|phrase| {
        overlap(phrase.bounds.xs(), bounds.xs()) > 0.0 && !bounds.holds(phrase.bounds.centre())
    });
    let (above, below) =
        around.split_at(around.partition_point(|line| line.baseline < bounds.centre().1));
    let (mut top, mut bottom, mut edge) = (bounds.top, bounds.bottom, bounds.bottom);
    for line in below {
        if line.bounds.top - edge > 1.2 * line.size
            || !fits(line)
            || is_labelled_note(&line.first().text)
        {
            break;
        }
        edge = line.bounds.bottom;
        if is_row(line) && line.last().is_figure {
            bottom = edge;
        }
    }
    for line in above.iter().rev() {
        if top - line.bounds.bottom > 1.2 * line.size || !fits(line) || !is_row(line) {
            break;
        }
        top = line.bounds.top;
    }
    Rect { top, bottom, ..bounds }
}
