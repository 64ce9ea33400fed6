//! Describes a table of any length in a few hundred tokens, from one pass over all its rows.

use std::collections::VecDeque;

use alcove_protocol::tokens;
use csv::StringRecord;

use super::column::{Column, Finding};
use super::frame::{self, CLOSING_ROWS, OPENING_ROWS, Opening, filled};
use super::quoted;
use crate::Tables;
use crate::content::{Content, Table, markdown};
use crate::wording::{counted, listed, shorten};

const SAMPLE_ROWS: usize = 3;
/// Each costs memory for its distinct values.
const MOST_COLUMNS: usize = 2000;

#[derive(Default)]
pub(super) struct Profiler {
    /// Rows that are not counted yet, each with its place in the file.
    waiting: VecDeque<(u64, StringRecord)>,
    is_framed: bool,
    profile: Profile,
}

#[derive(Default)]
pub(super) struct Profile {
    /// The place of the header, or of the first row if there is none.
    pub start: u64,
    /// The place of the last row.
    pub end: u64,
    pub header: Option<StringRecord>,
    /// A second row of headings, such as units.
    pub subheader: Option<String>,
    pub rows: usize,
    /// Rows of nothing but separators, within the table.
    pub blank_rows: usize,
    /// Rows with more cells than the header.
    pub long_rows: usize,
    pub width: usize,
    pub has_closing: bool,
    above: Vec<String>,
    below: Vec<String>,
    pub repeated_headers: usize,
    /// The column and the label of each kind of subtotal, which is not counted.
    pub subtotals: Vec<(usize, String)>,
    subtotal_rows: usize,
    /// Rows that are labelled as totals but are as full as any, so that they may be data.
    totals: usize,
    /// The first row of several words and no digit, and how many there are.
    wordy: Option<(String, usize)>,
    columns: Vec<Column>,
    sample: Vec<StringRecord>,
}

fn in_a_line(row: &StringRecord) -> String {
    shorten(&Vec::from_iter(filled(row)).join(" | "), 100)
}

impl Profiler {
    /// Leaves another record in `row`, to be filled again.
    pub(super) fn add(&mut self, place: u64, row: &mut StringRecord) {
        if self.waiting.len() == OPENING_ROWS {
            self.frame();
        }
        let mut spare = None;
        while let Some((place, oldest)) = (self.is_framed && self.waiting.len() > CLOSING_ROWS)
            .then(|| self.waiting.pop_front())
            .flatten()
        {
            self.profile.count(place, &oldest);
            spare = Some(oldest);
        }
        self.waiting.push_back((place, std::mem::replace(row, spare.unwrap_or_default())));
    }

    fn frame(&mut self) {
        let opening = Opening::of(&Vec::from_iter(self.waiting.iter().map(|row| &row.1)));
        let profile = &mut self.profile;
        profile.above = self
            .waiting
            .drain(..opening.skipped)
            .map(|row| in_a_line(&row.1))
            .filter(|line| !line.is_empty())
            .collect();
        (profile.start, profile.width) =
            self.waiting.front().map_or((0, 0), |row| (row.0, row.1.len()));
        profile.header = self.waiting.pop_front_if(|_| opening.has_header).map(|row| row.1);
        profile.subheader =
            self.waiting.pop_front_if(|_| opening.has_subheader).map(|row| in_a_line(&row.1));
        self.is_framed = true;
    }

    pub(super) fn finish(mut self) -> Profile {
        if !self.is_framed {
            self.frame();
        }
        let mut profile = self.profile;
        let closing = frame::closing(
            &Vec::from_iter(self.waiting.iter().map(|row| &row.1)),
            profile.sample.first().or(self.waiting.front().map(|row| &row.1)),
        );
        let below = self.waiting.split_off(self.waiting.len() - closing);
        self.waiting.iter().for_each(|(place, row)| profile.count(*place, row));
        profile.sample.extend(
            self.waiting.pop_back().map(|row| row.1).filter(|_| profile.rows > SAMPLE_ROWS),
        );
        profile.below =
            below.iter().map(|row| in_a_line(&row.1)).filter(|line| !line.is_empty()).collect();
        profile.has_closing = closing > 0;
        profile.columns.resize_with(
            profile.columns.len().max(profile.width.min(MOST_COLUMNS)),
            Column::default,
        );
        profile
    }
}

impl Profile {
    fn count(&mut self, place: u64, row: &StringRecord) {
        if filled(row).next().is_none() {
            return self.blank_rows += 1;
        }
        if self.header.as_ref().is_some_and(|header| header.as_slice() == row.as_slice()) {
            return self.repeated_headers += 1;
        }
        if let Some((column, label)) = frame::total_label(row) {
            let is_known = self.subtotals.iter().any(|known| known.0 == column && known.1 == label);
            let is_sparse = self
                .sample
                .first()
                .is_some_and(|first| filled(row).count() < filled(first).count());
            if is_known
                || is_sparse
                    && self.subtotals.len() < 4
                    && self.subtotals.iter().all(|known| known.0 == column)
            {
                self.subtotals.extend((!is_known).then(|| (column, label.to_owned())));
                return self.subtotal_rows += 1;
            }
            self.totals += 1;
        }
        if !row.as_slice().bytes().any(|byte| byte.is_ascii_digit()) && filled(row).count() > 1 {
            self.wordy.get_or_insert_with(|| (in_a_line(row), 0)).1 += 1;
        }
        (self.rows, self.end) = (self.rows + 1, place);
        self.long_rows += usize::from(row.len() > self.width);
        self.columns
            .resize_with(self.columns.len().max(row.len().min(MOST_COLUMNS)), Column::default);
        self.columns.iter_mut().zip(row).for_each(|(column, cell)| column.add(cell));
        if self.sample.len() < SAMPLE_ROWS {
            self.sample.push(row.clone());
        }
    }

    /// How many records pandas must read to reach the last row.
    pub(super) fn records(&self) -> usize {
        self.rows + self.blank_rows + self.subtotal_rows + self.repeated_headers
    }

    /// The columns that hold anything. `decimal_sign` is the one to assume if none of them tells.
    pub(super) fn findings(&self, decimal_sign: Option<usize>) -> Vec<Named> {
        let decimal_sign = self.columns.iter().find_map(Column::decimal_sign).or(decimal_sign);
        let date_order = self.columns.iter().find_map(Column::date_order);
        let named = |(index, column): (usize, &Column)| {
            let name = self
                .header
                .as_ref()
                .and_then(|header| header.get(index))
                .filter(|name| !name.trim().is_empty());
            (name.is_some() || !column.is_empty()).then(|| Named {
                index,
                name: name.map_or_else(
                    || {
                        if self.header.is_some() {
                            format!("Unnamed: {index}")
                        } else {
                            index.to_string()
                        }
                    },
                    str::to_owned,
                ),
                is_numbered: self.header.is_none(),
                finding: column.finding(
                    name.unwrap_or_default(),
                    self.rows,
                    decimal_sign,
                    date_order,
                ),
            })
        };
        self.columns.iter().enumerate().filter_map(named).collect()
    }

    /// Within about `budget` tokens: the rows go first, then the details of the last columns.
    pub(super) fn describe(
        &self,
        columns: &[Named],
        loading: String,
        budget: usize,
    ) -> Vec<Content> {
        let mut facts = vec![format!(
            "{} and {}, profiled over all rows.",
            counted(self.rows, "row"),
            counted(columns.len(), "column")
        )];
        facts.extend(self.header.is_none().then(|| "It has no header.".to_owned()));
        facts.extend(
            self.subheader
                .as_ref()
                .map(|line| format!("Under the header, and not counted: {}.", quoted(line))),
        );
        for (place, lines) in
            [("Above the table", &self.above), ("Below the table, and not counted", &self.below)]
        {
            facts.extend((!lines.is_empty()).then(|| {
                format!("{place}: {}.", listed(lines.iter().map(|line| quoted(line)), 5))
            }));
        }
        let oddities = [
            (self.repeated_headers, "repeat the header, and are not counted"),
            (self.subtotal_rows, "are subtotals, and are not counted"),
            (self.totals, "are labelled as totals, and are counted here"),
            (self.long_rows, "have more cells than the header"),
        ];
        facts.extend(
            oddities
                .into_iter()
                .filter(|odd| odd.0 > 0)
                .map(|(count, what)| format!("{count} of its rows {what}.")),
        );
        let other_header = self.wordy.as_ref().filter(|wordy| {
            wordy.1 * 50 < self.rows && columns.iter().any(|column| column.finding.has_misfits)
        });
        facts.extend(other_header.map(|(line, _)| {
            format!(
                "A second table may begin at {}, so no values are given: they would mix the two.",
                quoted(line)
            )
        }));
        let mut columns = columns.to_vec();
        if other_header.is_some() {
            columns.iter_mut().for_each(|column| column.finding.values.clear());
        }
        let (mut detailed, mut sampled) = (columns.len().min(budget / 8), self.sample.len());
        loop {
            let mut contents = vec![Content::Paragraph(facts.join("\n").into())];
            contents.extend(details(&columns[..detailed]));
            let rest =
                Vec::from_iter(columns[detailed..].iter().map(|column| shorten(&column.name, 24)));
            contents.extend(
                (!rest.is_empty()).then(|| {
                    Content::Note(format!("Not described: {}.", listed(rest, budget / 30)))
                }),
            );
            contents.extend(self.sample_table(&columns[..detailed], sampled));
            contents.push(Content::Code(loading.clone()));
            if tokens::estimate(&markdown::write(&contents, Tables::Shortest)) <= budget
                || detailed <= 1
            {
                return contents;
            }
            if sampled > usize::from(detailed <= 12) {
                sampled -= 1
            } else {
                detailed -= detailed.div_ceil(10)
            }
        }
    }

    fn sample_table(&self, columns: &[Named], count: usize) -> Vec<Content> {
        let cells = |row: &StringRecord| {
            columns
                .iter()
                .map(|column| shorten(row.get(column.index).unwrap_or_default(), 40))
                .collect()
        };
        let header = columns.iter().map(|column| shorten(&column.name, 40)).collect();
        let label =
            if count > SAMPLE_ROWS { "The first rows, and the last:" } else { "It begins:" };
        let table =
            Table::of_text([header].into_iter().chain(self.sample[..count].iter().map(cells)));
        if count == 0 {
            Vec::new()
        } else {
            vec![Content::Paragraph(label.into()), Content::Table(table)]
        }
    }
}

/// A column, under the name that pandas gives it.
#[derive(Clone)]
pub(super) struct Named {
    pub index: usize,
    pub name: String,
    pub is_numbered: bool,
    pub finding: Finding,
}

impl Named {
    pub(super) fn key(&self) -> String {
        if self.is_numbered { self.name.clone() } else { quoted(&self.name) }
    }
}

pub(super) fn details(columns: &[Named]) -> Vec<Content> {
    let row = |Named { name, finding, .. }: &Named| {
        let name = if name.trim() == name && !name.contains('\n') {
            shorten(name, 60)
        } else {
            quoted(name)
        };
        let values = Vec::from_iter(
            [&finding.values]
                .into_iter()
                .chain(&finding.cautions)
                .filter(|part| !part.is_empty())
                .map(String::as_str),
        )
        .join("; ");
        vec![name, finding.kind.to_owned(), finding.blanks.to_string(), values]
    };
    let header = ["Column", "Type", "Blank", "Values"].map(str::to_owned).to_vec();
    vec![Content::Table(Table::of_text([header].into_iter().chain(columns.iter().map(row))))]
}
