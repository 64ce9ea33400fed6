//! Tables with level rules only, or with none: runs of lines whose phrases line up.

use std::ops::Range;

use super::columns::Columns;
use super::grid::Grid;
use crate::layout::Piece;
use crate::layout::geometry::{Rect, overlap};
use crate::layout::letters::{is_bullet, is_caption, is_labelled_note, is_list_number, is_year};
use crate::layout::lines::Line;
use crate::layout::rules::{Rules, lying};
use crate::layout::spelling::Speller;
use crate::layout::words::Phrase;

/// In font sizes.
const WIDEST_ROW_GAP: f32 = 2.6;
const MOST_LINES_BETWEEN_ROWS: usize = 8;

/// `lines` are those of one column of the page.
pub(in crate::layout) fn find(
    lines: &[Line],
    rules: &Rules,
    speller: &Speller,
) -> Vec<(Range<usize>, Piece)> {
    let mut tables = Vec::new();
    let (mut next, mut free) = (0, 0);
    while let Some(start) = (next..lines.len()).find(|&line| is_divided(&lines[line])) {
        let core = start..end_of_run(lines, start);
        next = core.end;
        let columns = Columns::by_alignment(&lines[core.clone()]);
        if columns.count() < 2 {
            continue;
        }
        let found = Candidate { lines, rules, columns };
        let range = found.first_line(core.clone(), free)..found.end(core);
        let own = &lines[range.clone()];
        let bounds = Rect::around(own.iter().map(|line| line.bounds));
        let grid =
            found.is_table(range.clone()).then(|| Grid::new(own, bounds, &rules.inside(bounds)));
        if let Some(grid) = grid.flatten().filter(|grid| grid.full_rows() >= 2) {
            (next, free) = (range.end, range.end);
            tables.push((range, super::piece(grid, bounds, speller)));
        }
    }
    tables
}

fn is_divided(line: &Line) -> bool {
    let first = &line.first().text;
    match &line.phrases[..] {
        [_] => false,
        _ if is_caption(first) => false,
        [mark, text]
            if !text.is_figure && text.bounds.left - mark.bounds.right < 4.0 * line.size =>
        {
            let is_mark = is_bullet(first)
                || is_list_number(first)
                || first.chars().count() <= 3 && text.is_wordy();
            !is_mark
                && !(text.is_wordy()
                    && (mark.is_wordy() || first.ends_with(':'))
                    && text.bounds.left - mark.bounds.right < 1.5 * line.size)
        }
        _ => true,
    }
}

fn has_figures(line: &Line) -> bool {
    line.phrases[1..].iter().any(|phrase| phrase.is_figure && !is_year(&phrase.text))
}

/// How many of `line`'s phrases lie across several of `other`'s.
fn crossings(line: &Line, other: &Line) -> usize {
    let crosses = |phrase: &&Phrase| {
        other
            .phrases
            .iter()
            .filter(|under| overlap(phrase.bounds.xs(), under.bounds.xs()) > 1.0)
            .count()
            > 1
    };
    line.phrases.iter().filter(crosses).count()
}

fn end_of_run(lines: &[Line], start: usize) -> usize {
    let (mut last, mut fullest, mut figures) =
        (start, &lines[start], usize::from(has_figures(&lines[start])));
    let mut wide_lines = 0;
    for (index, line) in lines.iter().enumerate().skip(start + 1) {
        let (gap, first) = (lines[index - 1].gap_to(line), line.first());
        if gap > WIDEST_ROW_GAP || index - last > MOST_LINES_BETWEEN_ROWS || is_caption(&first.text)
        {
            break;
        }
        if !is_divided(line) {
            let is_wide = first.bounds.left < fullest.first().bounds.right
                && line.bounds.right > fullest.phrases[1].bounds.left + line.size
                && line.last().is_wordy();
            wide_lines += usize::from(is_wide);
            if wide_lines > 1
                || is_wide && (is_labelled_note(&first.text) || line.last().text.ends_with('.'))
                || line.size > 1.25 * fullest.size
            {
                break;
            }
            continue;
        }
        let is_parted = index > last + 1 || gap > 1.5;
        let met = line
            .phrases
            .iter()
            .filter(|phrase| {
                fullest
                    .phrases
                    .iter()
                    .any(|other| overlap(phrase.bounds.xs(), other.bounds.xs()) > -line.size)
            })
            .count();
        let fits = crossings(line, fullest) + crossings(fullest, line) == 0
            && met * 3 >= line.phrases.len() * 2;
        let is_new_header = figures >= 2
            && figures * 2 > last - start
            && !has_figures(line)
            && line.phrases.len() * 2 > fullest.phrases.len()
            && (index > last + 1 && lines[last].gap_to(&lines[last + 1]) > 1.0 || gap > 1.5);
        let follows_running_head = index == start + 1
            && gap > 1.2
            && fullest.phrases.len() == 2
            && line.phrases.len() > 2
            && fullest.bounds.left < line.bounds.left + line.size;
        if (figures >= 2 && is_parted || wide_lines > 0) && !fits
            || is_new_header
            || follows_running_head
        {
            break;
        }
        (last, wide_lines) = (index, 0);
        figures += usize::from(has_figures(line));
        if line.phrases.len() >= fullest.phrases.len() {
            fullest = line;
        }
    }
    last + 1
}

struct Candidate<'a> {
    lines: &'a [Line],
    rules: &'a Rules,
    columns: Columns,
}

impl Candidate<'_> {
    fn span(&self) -> (f32, f32) {
        (self.columns.0[0].span.0, self.columns.0[self.columns.count() - 1].span.1)
    }

    /// Whether a rule as wide as the table lies just above line `index`.
    fn is_ruled_above(&self, index: usize) -> bool {
        let (upper, lower) =
            (index.checked_sub(1).map(|line| &self.lines[line]), self.lines.get(index));
        let from = upper.map_or(f32::MIN, |line| line.bounds.centre().1);
        let to = lower.map_or(f32::MAX, |line| line.bounds.centre().1);
        let is_near = |y: f32| {
            [upper, lower]
                .iter()
                .flatten()
                .any(|line| (line.bounds.centre().1 - y).abs() < 2.2 * line.size)
        };
        let (span, rules) = (self.span(), lying(&self.rules.level, (from, to)));
        let covered = rules
            .iter()
            .filter(|rule| is_near(rule.at))
            .map(|rule| overlap(rule.span, span).max(0.0));
        covered.sum::<f32>() > 0.85 * (span.1 - span.0)
    }

    /// Takes in the headings above the first divided line.
    fn first_line(&self, core: Range<usize>, floor: usize) -> usize {
        let mut first = core.start;
        let (mut is_sure, mut rules_crossed) = (true, 0);
        for index in (floor.max(core.start.saturating_sub(4))..core.start).rev() {
            let (line, next) = (&self.lines[index], &self.lines[index + 1]);
            let (left, right) = self.columns.reach(line.bounds.xs());
            let is_ruled = self.is_ruled_above(index + 1);
            rules_crossed += usize::from(is_ruled);
            if line.gap_to(next) > 1.6
                || is_caption(&line.first().text)
                || left == 0 && (right > 0 || is_ruled)
                || rules_crossed > 1
            {
                break;
            }
            let is_underlined =
                self.rules.has_level((line.baseline, next.baseline), line.bounds.centre().0);
            let is_like_next = (line.size - next.size).abs() < 0.3 && line.gap_to(next) < 1.0;
            let off_centre = (line.bounds.centre().0 - (self.span().0 + self.span().1) / 2.0).abs();
            is_sure &= left > 0
                && !is_ruled
                && (is_underlined
                    || is_like_next && (left == right || off_centre > 2.0 * line.size));
            if is_sure || self.is_ruled_above(index) {
                first = index;
            }
        }
        first
    }

    /// Takes in the lines that finish the last row.
    fn end(&self, core: Range<usize>) -> usize {
        let goes_on = |index: &usize| {
            let line = &self.lines[*index];
            let (left, right) = self.columns.reach(line.bounds.xs());
            let previous = &self.lines[index - 1];
            left == right
                && previous.gap_to(line) < 0.5
                && (line.size - previous.size).abs() < 0.3
                && !self.is_ruled_above(*index)
                && (left > 0 || line.first().starts_lowercase() || self.is_ruled_above(index + 1))
        };
        core.end + (core.end..self.lines.len()).take_while(goes_on).count()
    }

    fn is_table(&self, range: Range<usize>) -> bool {
        let rows = Vec::from_iter(self.lines[range.clone()].iter().filter(|line| is_divided(line)));
        let rules = (range.start..=range.end).filter(|&index| self.is_ruled_above(index)).count();
        let columns = self.columns.well_filled(rows.len().div_ceil(2).max(2));
        let phrases = || rows.iter().flat_map(|line| &line.phrases);
        let in_line = phrases()
            .map(|phrase| self.columns.reach(phrase.bounds.xs()))
            .filter(|reach| reach.0 == reach.1)
            .count();
        let numeric = rows
            .iter()
            .filter(|line| {
                line.phrases[1..]
                    .iter()
                    .any(|phrase| phrase.is_figure && phrase.text.contains(char::is_numeric))
            })
            .count();
        let is_numeric = numeric * 2 >= rows.len();
        let has_head = rows[0].is_bold() && !rows[rows.len() / 2].is_bold()
            || range.start > 0 && is_caption(&self.lines[range.start - 1].first().text);
        let is_plausible = match (rows.len(), columns) {
            (_, ..=1) => rules >= 2 && rows.len() >= 3,
            (2, _) => {
                columns >= 3
                    && (rules >= 2
                        || is_numeric
                            && (has_head || numeric == 1)
                            && columns == self.columns.count())
            }
            (_, 2) => rules >= 2 || has_head || is_numeric && rows.len() * 2 > range.len(),
            _ => true,
        };
        is_plausible && in_line * 10 >= phrases().count() * 7 && (rules >= 2 || !is_contents(&rows))
    }
}

/// Titles, with page numbers that only rise.
fn is_contents(rows: &[&Line]) -> bool {
    let pages = Vec::from_iter(rows.iter().filter_map(|line| line.last().text.parse::<u16>().ok()));
    let is_titled =
        |line: &&Line| line.phrases.len() <= 3 && !line.phrases[line.phrases.len() - 2].is_figure;
    pages.len() >= 4
        && pages.len() * 4 >= rows.len() * 3
        && pages.is_sorted()
        && rows.iter().all(is_titled)
}
