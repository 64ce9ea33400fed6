//! Which lines make one row of a table's body.

use std::ops::Range;

use super::columns::Columns;
use crate::layout::geometry::{median, overlap};
use crate::layout::letters::is_bullet;
use crate::layout::lines::Line;
use crate::layout::rules::{Rules, lying};
use crate::layout::words::Phrase;

/// A line that ends with one of these goes on.
const DANGLING: [&str; 12] =
    ["and", "or", "of", "the", "for", "in", "to", "with", "by", "on", "from", "&"];

pub(super) struct Body<'a> {
    pub lines: &'a [Line],
    pub columns: &'a Columns,
    pub rules: &'a Rules,
}

/// How a table sets its rows.
#[derive(Clone, Copy)]
struct Habits {
    row_gap: f32,
    are_values_last: bool,
}

/// Where a rule can lie that parts two lines.
pub(super) fn between(line: &Line, next: &Line) -> (f32, f32) {
    (line.bounds.centre().1, next.bounds.centre().1)
}

impl Body<'_> {
    /// The lines between each rule and the next.
    pub(super) fn bands(&self) -> Vec<Range<usize>> {
        self.split(0..self.lines.len(), |_, line| self.is_ruled_above(line))
    }

    pub(super) fn rows(&self) -> Vec<Range<usize>> {
        let bands = self.bands();
        let habits = Habits { row_gap: self.row_gap(), are_values_last: self.are_values_last() };
        let by_words =
            |lines: Range<usize>| self.split(lines, |row, line| !self.continues(row, line, habits));
        let by_text: Vec<Vec<_>> = (bands.iter().cloned())
            .map(|band| {
                let groups = self.spaced_groups(band.clone());
                if groups.len() < 3 {
                    by_words(band)
                } else {
                    groups
                        .into_iter()
                        .flat_map(|group| {
                            if self.is_one_record(group.clone()) {
                                vec![group]
                            } else {
                                by_words(group)
                            }
                        })
                        .collect()
                }
            })
            .collect();
        let rules_each_row = self.rules_each_row(&bands, &by_text);
        let choose = |(band, rows): (Range<usize>, Vec<_>)| {
            if rules_each_row && self.records_in(&rows) < 2 { vec![band] } else { rows }
        };
        bands.into_iter().zip(by_text).flat_map(choose).collect()
    }

    /// Cuts `band` wherever its lines are clearly further apart than the closest of them.
    fn spaced_groups(&self, band: Range<usize>) -> Vec<Range<usize>> {
        let gap = |line: usize| self.lines[line - 1].gap_to(&self.lines[line]);
        let least =
            band.clone().skip(1).map(gap).filter(|&gap| gap > -0.2).fold(f32::MAX, f32::min);
        self.split(band, |_, line| gap(line) > least + 0.4)
    }

    fn is_one_record(&self, lines: Range<usize>) -> bool {
        let labels = lines
            .clone()
            .filter(|&line| self.label(line).is_some_and(|label| !label.starts_lowercase()));
        labels.count() == 1 && lines.filter(|&line| self.has_values(line)).count() == 1
    }

    fn has_values(&self, line: usize) -> bool {
        self.lines[line].phrases.iter().any(|phrase| self.is_value(phrase))
    }

    /// Bank statements often put the amount on the last line of its description.
    fn are_values_last(&self) -> bool {
        (1..self.lines.len()).any(|line| {
            let begins = self.label(line - 1).is_some()
                && self.lines[line - 1].phrases.len() > 1
                && !self.has_values(line - 1);
            begins
                && self.label(line).is_none()
                && self.has_values(line)
                && !self.lines[line].first().is_figure
        })
    }

    fn rules_each_row(&self, bands: &[Range<usize>], by_text: &[Vec<Range<usize>>]) -> bool {
        let is_boxed = self.columns.0.iter().skip(1).all(|column| column.rule.is_some());
        let is_record = |row: &&Range<usize>| {
            self.lines[row.start].phrases.len() > 1 && self.label(row.start).is_some()
        };
        let crowded =
            by_text.iter().filter(|rows| rows.iter().filter(is_record).count() > 1).count();
        if is_boxed {
            bands.len() >= 2 || self.lines.len() <= 3
        } else {
            bands.len() >= 3 && crowded * 2 < bands.len()
        }
    }

    /// Rows that have both a label and figures, or else figures in several columns.
    fn records_in(&self, rows: &[Range<usize>]) -> usize {
        let figures = |row: &Range<usize>| {
            let values = self.lines[row.clone()].iter().flat_map(|line| &line.phrases);
            values
                .filter(|phrase| self.is_value(phrase) && !phrase.text.starts_with(['(', '[']))
                .count()
        };
        let label = |line: usize| {
            self.label(line).or(Some(self.lines[line].first())
                .filter(|first| !first.is_figure && self.has_values(line)))
        };
        let labelled = |row: &Range<usize>| {
            row.clone().filter_map(label).any(|label| !label.starts_lowercase())
        };
        let full = rows.iter().filter(|row| figures(row) > 0 && labelled(row)).count();
        let numeric = rows.iter().filter(|row| figures(row) > 1).count();
        full.max(if numeric > 2 { numeric } else { 0 })
    }

    /// `begins` is asked about each line, with the lines of the group so far.
    fn split(
        &self,
        lines: Range<usize>,
        begins: impl Fn(Range<usize>, usize) -> bool,
    ) -> Vec<Range<usize>> {
        let mut groups: Vec<Range<usize>> = Vec::new();
        for line in lines {
            match groups.last_mut().filter(|group| !begins((*group).clone(), line)) {
                Some(group) => group.end += 1,
                None => groups.push(line..line + 1),
            }
        }
        groups
    }

    fn is_ruled_above(&self, line: usize) -> bool {
        let rules = lying(&self.rules.level, between(&self.lines[line - 1], &self.lines[line]));
        let crosses = |span| {
            self.columns
                .0
                .iter()
                .any(|column| overlap(column.span, span) > 0.6 * (column.span.1 - column.span.0))
        };
        rules.iter().any(|rule| crosses(rule.span))
    }

    fn column(&self, phrase: &Phrase) -> usize {
        self.columns.reach(phrase.bounds.xs()).0
    }

    fn label(&self, line: usize) -> Option<&Phrase> {
        Some(self.lines[line].first()).filter(|phrase| self.column(phrase) == 0)
    }

    fn is_value(&self, phrase: &Phrase) -> bool {
        phrase.is_figure && !is_bullet(&phrase.text) && self.column(phrase) > 0
    }

    /// The usual white above a line that surely begins a row.
    fn row_gap(&self) -> f32 {
        let begins = |line: &usize| {
            let phrases = &self.lines[*line].phrases;
            phrases.len() > 1
                && self.label(*line).is_some()
                && !phrases.iter().any(Phrase::starts_lowercase)
        };
        let gaps = (1..self.lines.len())
            .filter(begins)
            .map(|line| self.lines[line - 1].gap_to(&self.lines[line]));
        median(gaps).unwrap_or(0.0)
    }

    fn continues(
        &self,
        row: Range<usize>,
        index: usize,
        Habits { row_gap, are_values_last }: Habits,
    ) -> bool {
        let line = &self.lines[index];
        let above = |phrase: &Phrase| {
            let mut earlier = self.lines[row.clone()].iter().flat_map(|line| &line.phrases).rev();
            earlier.find(|other| self.column(other) == self.column(phrase))
        };
        let stacked: Vec<_> =
            line.phrases.iter().filter_map(|phrase| Some((above(phrase)?, phrase))).collect();
        let gap = self.lines[index - 1].gap_to(line);
        let clashes = |(upper, lower): &(&Phrase, &Phrase)| {
            upper.is_figure
                && lower.is_figure
                && !is_bullet(&lower.text)
                && !upper.text.ends_with(['-', '–', '/'])
                || upper.text == lower.text && upper.is_figure
        };
        if stacked.iter().any(clashes) {
            return false;
        }
        // Cells of unequal height, each centred in the row.
        if gap < -0.2 {
            return true;
        }
        let is_tight = gap < row_gap - 0.22 && gap < 0.45;
        let runs_on = |(upper, lower): &(&Phrase, &Phrase)| {
            let first = self.lines[row.clone()]
                .iter()
                .flat_map(|line| &line.phrases)
                .find(|other| self.column(other) == self.column(lower));
            let begins_small =
                lower.starts_lowercase() && !first.is_some_and(Phrase::starts_lowercase);
            upper.is_bold() == lower.is_bold()
                && !upper.text.ends_with(':')
                && (begins_small
                    || lower.text.starts_with('(') && lower.text.len() > 4
                    || dangles(upper))
        };
        let has_cells = |line: &Line| self.column(line.last()) > 0;
        let is_valued = row.clone().any(|line| self.has_values(line));
        let is_label_only = !self.lines[row.clone()].iter().any(has_cells);
        match (self.label(index), stacked.first()) {
            _ if gap > 0.9 && gap > row_gap - 0.22 => false,
            (Some(_), Some(labels))
                if self.column(labels.1) == 0 && (is_label_only || !has_cells(line)) =>
            {
                runs_on(labels)
                    || is_tight && labels.0.is_bold() == labels.1.is_bold() && self.is_full(labels)
            }
            (Some(_), Some(labels)) if self.column(labels.1) == 0 => {
                is_tight
                    || runs_on(labels)
                        && stacked.iter().all(|pair| runs_on(pair) || self.is_full(pair))
            }
            (Some(_), _) => is_tight || !has_cells(line) && line.first().starts_lowercase(),
            (None, Some(_))
                if is_valued
                    && self.has_values(index)
                    && !line.first().is_figure
                    && !runs_on(&stacked[0]) =>
            {
                false
            }
            (None, Some(first)) if are_values_last => !is_valued || runs_on(first),
            (None, None) => {
                gap < 0.5
                    && (is_tight || is_label_only && line.phrases.len() + 1 == self.columns.count())
            }
            (None, Some(_)) => {
                let is_record = line.phrases.iter().any(|phrase| self.is_value(phrase))
                    && stacked.len() == line.phrases.len()
                    && stacked.len() > 1;
                is_tight
                    || !is_record
                        && stacked
                            .iter()
                            .all(|pair| runs_on(pair) || !pair.0.is_figure && self.is_full(pair))
            }
        }
    }

    /// Whether the lower phrase's first word would not have fitted after the upper one.
    fn is_full(&self, (upper, lower): &(&Phrase, &Phrase)) -> bool {
        let span = self.columns.0[self.column(upper)].span;
        upper.words.len() > 1
            && upper.bounds.width() + lower.words[0].bounds.width() + upper.size > span.1 - span.0
    }
}

fn dangles(phrase: &Phrase) -> bool {
    let last = phrase.text.rsplit(' ').next().unwrap_or_default();
    DANGLING.contains(&last) || !phrase.is_figure && last.ends_with([',', '-', '/'])
}
