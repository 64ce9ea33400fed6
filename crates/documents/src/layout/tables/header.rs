//! A table's header, where rules do not box its cells: headings stacked over groups of columns.

use super::columns::{Columns, Reach};
use super::grid::Placed;
use super::rows::between;
use crate::layout::geometry::overlap;
use crate::layout::letters::is_year;
use crate::layout::lines::Line;
use crate::layout::rules::{Rules, lying};
use crate::layout::words::Phrase;

const MOST_LINES: usize = 9;

pub(super) struct Header<'a> {
    pub columns: &'a Columns,
    pub rules: &'a Rules,
}

impl Header<'_> {
    fn has_label(&self, line: &Line) -> bool {
        self.columns.reach(line.first().bounds.xs()).0 == 0
    }

    /// How many of `lines` it takes.
    pub(super) fn length(&self, lines: &[Line]) -> usize {
        let is_data = |line: &Line| {
            let values = &line.phrases[usize::from(self.has_label(line))..];
            let figures =
                values.iter().filter(|value| value.is_figure && !is_year(&value.text)).count();
            figures > 0
                && figures * 2 >= values.len()
                && (self.has_label(line)
                    || values.iter().any(|value| value.text.contains(['.', ','])))
        };
        let is_section = |line: &Line| line.phrases.len() == 1 && self.has_label(line);
        let all = (self.columns.0[1].span.0, self.columns.0[self.columns.count() - 1].span.1);
        let is_ruled_off = |&length: &usize| {
            let rules = lying(&self.rules.level, between(&lines[length - 1], &lines[length]));
            let covered: f32 = rules.iter().map(|rule| overlap(rule.span, all).max(0.0)).sum();
            covered > 0.8 * (all.1 - all.0)
                && rules.iter().any(|rule| rule.span.0 < self.columns.0[0].span.1)
        };
        let data = lines.iter().position(is_data);
        let fourth_label = (0..lines.len())
            .filter(|&line| self.has_label(&lines[line]))
            .nth(3)
            .unwrap_or(MOST_LINES);
        let limit =
            MOST_LINES.min(lines.len() - 1).min(data.map_or(fourth_label, |data| data.max(1) + 1));
        let heads_all = |length: usize| {
            let headed = (1..self.columns.count()).filter(|&column| {
                lines[..length]
                    .iter()
                    .flat_map(|line| &line.phrases)
                    .any(|phrase| self.columns.reach(phrase.bounds.xs()) == (column, column))
            });
            headed.count() * 3 >= (self.columns.count() - 1) * 2
        };
        let mut ruled = (1..=limit).filter(is_ruled_off).filter(|&length| {
            lines[..length].iter().filter(|line| is_data(line) && self.has_label(line)).count() <= 1
        });
        if let Some(length) =
            ruled.clone().find(|&length| heads_all(length)).or_else(|| ruled.next())
        {
            return length;
        }
        let labels = Vec::from_iter((0..lines.len()).filter(|&line| {
            self.has_label(&lines[line]) && !lines[line].first().starts_lowercase()
        }));
        let mut length = match data {
            Some(data)
                if data <= MOST_LINES
                    && labels
                        .iter()
                        .filter(|&&line| line < data && !is_section(&lines[line]))
                        .count()
                        <= 2 =>
            {
                data
            }
            _ => labels
                .iter()
                .copied()
                .find(|&line| line > 0 && heads_all(line))
                .unwrap_or(1)
                .min(3)
                .min(lines.len() - 1),
        };
        // The first lines of a tall cell stand above the figures beside it.
        let gap = |line: usize| lines[line - 1].gap_to(&lines[line]);
        let parted =
            (1..length).rfind(|&line| gap(line) > gap(length).max(0.0) + 0.4 && heads_all(line));
        length = parted
            .filter(|&line| {
                lines[line..length].iter().all(|line| line.phrases.len() * 2 < self.columns.count())
            })
            .unwrap_or(length);
        while length > 1
            && is_section(&lines[length - 1])
            && lines[length - 2].gap_to(&lines[length - 1]) > -0.2
        {
            length -= 1;
        }
        length
    }

    /// Each heading goes one row below the one above it. Those with none below reach the last row.
    pub(super) fn cells(&self, lines: &[Line]) -> Vec<Placed> {
        let mut cells: Vec<Placed> = Vec::new();
        for (index, line) in lines.iter().enumerate() {
            for (phrase, reach) in line.phrases.iter().zip(self.reaches(line, &lines[index + 1..]))
            {
                let meets =
                    |cell: &&mut Placed| cell.columns.0 <= reach.1 && reach.0 <= cell.columns.1;
                let above = cells.iter_mut().filter(meets).max_by_key(|cell| cell.rows.0);
                let row = match above {
                    Some(cell) if self.goes_on(cell, phrase, reach, line) => {
                        cell.columns = (cell.columns.0.min(reach.0), cell.columns.1.max(reach.1));
                        cell.phrases.push(phrase.clone());
                        continue;
                    }
                    Some(cell) => cell.rows.0 + 1,
                    None => 0,
                };
                cells.push(Placed {
                    rows: (row, row),
                    columns: reach,
                    phrases: vec![phrase.clone()],
                });
            }
        }
        let last = cells.iter().map(|cell| cell.rows.0).max().unwrap_or(0);
        for index in 0..cells.len() {
            let Placed { rows, columns, .. } = cells[index];
            let below = cells.iter().filter(|cell| {
                cell.rows.0 > rows.0 && cell.columns.0 <= columns.1 && columns.0 <= cell.columns.1
            });
            cells[index].rows.1 = below.map(|cell| cell.rows.0 - 1).min().unwrap_or(last);
        }
        cells
    }

    fn goes_on(&self, cell: &Placed, phrase: &Phrase, reach: Reach, line: &Line) -> bool {
        let upper = &cell.phrases[cell.phrases.len() - 1];
        let is_parted = self.rules.has_level(
            (upper.bounds.centre().1, phrase.bounds.centre().1),
            phrase.bounds.centre().0,
        );
        let is_alone_under = line
            .phrases
            .iter()
            .filter(|other| {
                (cell.columns.0..=cell.columns.1)
                    .contains(&self.columns.at(other.bounds.centre().0))
            })
            .count()
            == 1;
        let is_centred = (upper.bounds.centre().0 - phrase.bounds.centre().0).abs() < phrase.size;
        upper.baseline == phrase.baseline
            || !is_parted && (cell.columns == reach || is_alone_under && is_centred)
    }

    fn reaches(&self, line: &Line, below: &[Line]) -> Vec<Reach> {
        let own: Vec<_> =
            line.phrases.iter().map(|phrase| self.columns.reach(phrase.bounds.xs())).collect();
        if below.is_empty() {
            return own;
        }
        let centred = self.centred(line, below, &own);
        let reach = |(index, phrase): (usize, &Phrase)| {
            let is_its_alone = |span: &(f32, f32)| {
                line.phrases
                    .iter()
                    .filter(|other| (span.0..span.1).contains(&other.bounds.centre().0))
                    .count()
                    == 1
            };
            let marked = self
                .underline(phrase, below)
                .filter(is_its_alone)
                .or_else(|| self.walls(phrase).filter(is_its_alone));
            let covers = |span: (f32, f32)| {
                let is_under = |column: &usize| {
                    (span.0..span.1).contains(&self.columns.middle((*column, *column)))
                };
                Some((
                    (0..self.columns.count()).find(is_under)?,
                    (0..self.columns.count()).rfind(is_under)?,
                ))
            };
            let marked = marked.and_then(covers).filter(|reach| reach.0 > 0 || own[index].0 == 0);
            marked.or(centred.as_ref().map(|centred| centred[index])).unwrap_or(own[index])
        };
        line.phrases.iter().enumerate().map(reach).collect()
    }

    /// The rule under a heading, if only more lines of that heading come between.
    fn underline(&self, phrase: &Phrase, below: &[Line]) -> Option<(f32, f32)> {
        let (x, y) = phrase.bounds.centre();
        let rule = lying(&self.rules.level, (y, below.last()?.bounds.centre().1))
            .iter()
            .find(|rule| rule.reaches(x, 0.0))?;
        let mut between = below
            .iter()
            .flat_map(|line| &line.phrases)
            .filter(|other| other.baseline < rule.at && rule.reaches(other.bounds.centre().0, 0.0));
        between
            .all(|other| overlap(other.bounds.xs(), phrase.bounds.xs()) > 0.0)
            .then_some(rule.span)
    }

    /// The upright rules on both sides of a heading.
    fn walls(&self, phrase: &Phrase) -> Option<(f32, f32)> {
        let (x, y) = phrase.bounds.centre();
        let walls =
            || self.rules.upright.iter().filter(|rule| rule.reaches(y, 0.0)).map(|rule| rule.at);
        Some((walls().rfind(|&at| at < x)?, walls().find(|&at| at > x).unwrap_or(f32::MAX)))
    }

    /// Shares out the columns, from the last, if that leaves each heading centred over several.
    fn centred(&self, line: &Line, below: &[Line], own: &[Reach]) -> Option<Vec<Reach>> {
        let mut reaches = own.to_vec();
        let mut last = self.columns.count() - 1;
        for (index, phrase) in
            line.phrases.iter().enumerate().rev().filter(|(index, _)| own[*index].0 > 0)
        {
            let floor = index.checked_sub(1).map_or(1, |before| own[before].1 + 1);
            let miss = |first: &usize| {
                (self.columns.middle((*first, last)) - phrase.bounds.centre().0).abs()
            };
            let first = (floor..=own[index].0.min(last))
                .min_by(|one, other| miss(one).total_cmp(&miss(other)))?;
            let width = self.columns.0[last].span.1 - self.columns.0[first].span.0;
            let under = below
                .iter()
                .flat_map(|line| &line.phrases)
                .find(|other| overlap(other.bounds.xs(), phrase.bounds.xs()) > 0.0);
            let is_wrapped = own[index].0 == own[index].1
                && under.is_some_and(|under| {
                    under.starts_lowercase()
                        || under.text.starts_with('(')
                        || under.bounds.top - phrase.bounds.bottom < 0.3 * phrase.size
                            && (under.bounds.centre().0 - phrase.bounds.centre().0).abs() < 1.0
                });
            if first == last || miss(&first) > 0.12 * width + 2.0 || is_wrapped {
                return None;
            }
            reaches[index] = (first, last);
            last = first - 1;
        }
        Some(reaches)
    }
}
