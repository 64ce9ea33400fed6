//! From the lines and rules of a table to its cells.

use std::ops::Range;

use super::columns::{Columns, Reach};
use super::header::Header;
use super::rows::{Body, between};
use crate::content::{Cell, Inline, Table};
use crate::layout::geometry::{Groups, Rect};
use crate::layout::letters::{is_bullet, runs_leftward};
use crate::layout::lines::{Line, lines};
use crate::layout::rules::{Rule, Rules, lying};
use crate::layout::spelling::{Speller, spell};
use crate::layout::words::Phrase;

pub(super) struct Placed {
    pub rows: Reach,
    pub columns: Reach,
    pub phrases: Vec<Phrase>,
}

pub(super) struct Grid {
    cells: Vec<Placed>,
    columns: usize,
    header_rows: usize,
}

impl Grid {
    /// `None` if there are not two columns.
    pub(super) fn new(lines: &[Line], bounds: Rect, rules: &Rules) -> Option<Self> {
        let mut lines = Vec::from_iter(lines.iter().cloned().map(with_signs_attached));
        let columns = &Columns::of(&lines, bounds, rules);
        if columns.count() < 2 {
            return None;
        }
        for line in &mut lines {
            line.phrases =
                line.phrases.drain(..).flat_map(|phrase| columns.divide(phrase)).collect();
        }
        let header = Header { columns, rules };
        let is_boxed = columns.0[1..].iter().all(|column| column.rule.is_some());
        let length = header.length(&lines);
        let head = Body { lines: &lines[..length], columns, rules };
        let mut cells = if is_boxed && head.is_walled() {
            head.cells(&head.bands(), true)
        } else {
            header.cells(head.lines)
        };
        let header_rows = cells.iter().map(|cell| cell.rows.1 + 1).max().unwrap_or(0);
        let body = Body { lines: &lines[length..], columns, rules };
        cells.extend(body.cells(&body.rows(), false).into_iter().map(|cell| Placed {
            rows: (cell.rows.0 + header_rows, cell.rows.1 + header_rows),
            ..cell
        }));
        Some(Self { cells, columns: columns.count(), header_rows })
    }

    fn rows(&self) -> usize {
        self.cells.iter().map(|cell| cell.rows.1 + 1).max().unwrap_or(0)
    }

    /// The rows with more than one cell.
    pub(super) fn full_rows(&self) -> usize {
        let mut counts = vec![0; self.rows()];
        self.cells.iter().for_each(|cell| counts[cell.rows.0] += 1);
        counts.into_iter().filter(|&count| count > 1).count()
    }

    /// Figures that share a cell of the body, or lie across columns, suggest a line that was missed.
    pub(super) fn is_doubtful(&self) -> bool {
        let body = || self.cells.iter().filter(|cell| cell.rows.0 >= self.header_rows);
        let is_odd = |cell: &&Placed| {
            let figures = cell
                .phrases
                .iter()
                .filter(|phrase| phrase.is_figure && phrase.text.starts_with(char::is_numeric))
                .count();
            figures > 1 || figures == 1 && cell.columns.0 < cell.columns.1
        };
        body().filter(is_odd).count() * 10 > body().count()
    }

    pub(super) fn into_table(mut self, speller: &Speller) -> Table {
        let texts =
            || self.cells.iter().flat_map(|cell| &cell.phrases).filter(|phrase| !phrase.is_figure);
        if texts().filter(|phrase| phrase.text.contains(runs_leftward)).count() * 2
            > texts().count()
        {
            let last = self.columns - 1;
            self.cells
                .iter_mut()
                .for_each(|cell| cell.columns = (last - cell.columns.1, last - cell.columns.0));
        }
        let mut places = vec![vec![Some(Cell::new("")); self.columns]; self.rows()];
        let mut owners = vec![vec![None::<(usize, usize)>; self.columns]; self.rows()];
        for Placed { rows, columns, phrases } in self.cells {
            let text = cell_text(phrases, speller);
            let mut area = (rows.0..=rows.1)
                .flat_map(|row| (columns.0..=columns.1).map(move |column| (row, column)));
            // Cells that overlap keep all their text, in the first of them.
            if let Some((row, column)) = area.clone().find_map(|(row, column)| owners[row][column])
            {
                let owner: &mut Vec<Option<Cell>> = &mut places[row];
                owner[column].iter_mut().for_each(|cell| cell.text.join(" ", text.clone()));
                continue;
            }
            area.by_ref().for_each(|(row, column)| {
                (places[row][column], owners[row][column]) = (None, Some((rows.0, columns.0)))
            });
            places[rows.0][columns.0] =
                Some(Cell::spanning(text, columns.1 - columns.0 + 1, rows.1 - rows.0 + 1));
        }
        let rows = places.into_iter().map(|row| row.into_iter().flatten().collect()).collect();
        Table { rows, header_rows: self.header_rows }
    }
}

fn cell_text(phrases: Vec<Phrase>, speller: &Speller) -> Inline {
    let mut text = Inline::default();
    for line in lines(phrases) {
        if line.words().next().is_some_and(|word| is_bullet(&word.text)) && line.words().count() > 1
        {
            text.join("\n", spell(&line));
        } else {
            speller.run_on(&mut text, spell(&line));
        }
    }
    text
}

/// Accounts set the currency sign at one side of a column, and the figure at the other.
fn with_signs_attached(mut line: Line) -> Line {
    let mut phrases: Vec<Phrase> = Vec::new();
    for phrase in line.phrases {
        let belongs = |last: &mut Phrase| {
            let is_near = phrase.bounds.left - last.bounds.right < 1.5 * last.size;
            ["$", "€", "£", "¥", "<", ">"].contains(&&*last.text)
                && phrase.is_figure
                && phrase.text != last.text
                || is_near
                    && last.is_figure
                    && last.text.contains(char::is_numeric)
                    && [")", "%", "%)", "*", "**", "***"].contains(&&*phrase.text)
        };
        match phrases.pop_if(belongs) {
            Some(last) => phrases.push(Phrase::new([last.words, phrase.words].concat())),
            None => phrases.push(phrase),
        }
    }
    line.phrases = phrases;
    line
}

impl Body<'_> {
    fn has_wall(&self, column: usize, y: f32) -> bool {
        let white = (self.columns.0[column - 1].span.1 - 3.0, self.columns.0[column].span.0 + 3.0);
        self.rules.has_upright(white, y)
    }

    /// Whether upright rules part the phrases of each line, and begin only at level ones.
    fn is_walled(&self) -> bool {
        let is_parted = |pair: &[Phrase]| {
            self.rules.has_upright(
                (pair[0].bounds.centre().0, pair[1].bounds.centre().0),
                pair[1].bounds.centre().1,
            )
        };
        let pairs = || self.lines.iter().flat_map(|line| line.phrases.windows(2));
        let walls = |line: &Line| {
            (1..self.columns.count())
                .filter(|&column| self.has_wall(column, line.bounds.centre().1))
                .count()
        };
        let is_even = |band: Range<usize>| {
            self.lines[band].windows(2).all(|pair| walls(&pair[0]) == walls(&pair[1]))
        };
        pairs().filter(|pair| is_parted(pair)).count() * 4 >= pairs().count() * 3
            && self.bands().into_iter().all(is_even)
    }

    /// Places are one cell where text runs over them, or where a rule stops short of them.
    fn cells(&self, rows: &[Range<usize>], is_header: bool) -> Vec<Placed> {
        let width = self.columns.count();
        let mut texts: Vec<Vec<&Phrase>> = vec![Vec::new(); rows.len() * width];
        let mut groups = Groups::new(texts.len());
        let middle = |row: &Range<usize>| {
            Rect::around(self.lines[row.clone()].iter().map(|line| line.bounds)).centre().1
        };
        let is_usually_walled = Vec::from_iter((0..width).map(|column| {
            column > 0
                && self.columns.0[column].rule.is_some()
                && (is_header
                    || rows.iter().filter(|row| self.has_wall(column, middle(row))).count() * 2
                        >= rows.len())
        }));
        for (index, row) in rows.iter().enumerate() {
            let (start, y) = (index * width, middle(row));
            for phrase in self.lines[row.clone()].iter().flat_map(|line| &line.phrases) {
                let (mut first, mut last) = self.columns.reach(phrase.bounds.xs());
                if (first + 1..=last).any(|column| self.has_wall(column, y)) {
                    first = self
                        .columns
                        .at(phrase.bounds.left + phrase.size.min(phrase.bounds.width() / 2.0));
                    last = first;
                }
                // A lone heading over several columns of figures is over them all.
                if !is_header
                    && 0 < first
                    && first < last
                    && row.len() == 1
                    && self.lines[row.start].phrases.len() == 1
                    && !phrase.is_figure
                    && self.columns.0[last].rule.is_none()
                {
                    (first, last) = (1, width - 1);
                }
                texts[start + first].push(phrase);
                (first..last).for_each(|column| groups.join(start + column, start + column + 1));
            }
            let places = Vec::from_iter(start..start + width);
            for open in places.chunk_by(|_, next| {
                is_usually_walled[next - start] && !self.has_wall(next - start, y)
            }) {
                let mut filled = Vec::from_iter(
                    open.iter()
                        .filter(|place| !texts[**place].is_empty())
                        .map(|place| groups.first_of(*place)),
                );
                filled.dedup();
                if filled.len() <= 1 {
                    open.iter().for_each(|place| groups.join(open[0], *place));
                }
            }
        }
        for (index, pair) in rows.windows(2).enumerate() {
            let white = between(&self.lines[pair[0].end - 1], &self.lines[pair[1].start]);
            for column in (0..width).filter(|&column| self.is_open(white, column)) {
                let (upper, lower) = (index * width + column, (index + 1) * width + column);
                let first = groups.first_of(upper);
                let above = (first..=upper).rev().find_map(|place| {
                    texts[place].last().filter(|_| groups.first_of(place) == first)
                });
                let is_one = match (above, texts[lower].first()) {
                    (Some(above), Some(below)) => {
                        is_header
                            || !below.is_figure
                                && (below.starts_lowercase()
                                    || below.text.starts_with('(')
                                    || below.bounds.top - above.bounds.bottom < 0.35 * below.size
                                        && !above.is_figure)
                    }
                    (Some(only), None) | (None, Some(only)) => {
                        is_header
                            || column == 0
                            || !only.is_figure
                            || self.columns.0[column].rule.is_some()
                    }
                    (None, None) => true,
                };
                if is_one {
                    groups.join(upper, lower);
                }
            }
        }
        let placed = |places: Vec<usize>| {
            let (rows, columns) = (
                places.iter().map(|place| place / width),
                places.iter().map(|place| place % width),
            );
            let phrases = Vec::from_iter(
                places.iter().flat_map(|&place| texts[place].iter().copied().cloned()),
            );
            let (rows, columns) =
                ((rows.clone().min()?, rows.max()?), (columns.clone().min()?, columns.max()?));
            (!phrases.is_empty()).then_some(Placed { rows, columns, phrases })
        };
        groups.into_lists().into_iter().filter_map(placed).collect()
    }

    /// Whether a rule that boxes cells lies in `white`, and stops short of `column`.
    fn is_open(&self, white: (f32, f32), column: usize) -> bool {
        let rules = lying(&self.rules.level, white);
        let x = self.columns.middle((column, column));
        let last = self.columns.0[self.columns.count() - 1].span;
        let boxes = |rule: &Rule| {
            [rule.span.0, rule.span.1]
                .iter()
                .any(|end| self.rules.has_upright((end - 3.0, end + 3.0), rule.at))
                || column == 0
                    && rule.span.0 < self.columns.0[1].span.0
                    && rule.span.1 > last.0
                    && self.columns.count() > 2
                    && !self.lines.iter().all(|line| line.first().bounds.left < rule.span.0)
        };
        rules.iter().any(boxes) && !rules.iter().any(|rule| rule.reaches(x, 0.0))
    }
}
