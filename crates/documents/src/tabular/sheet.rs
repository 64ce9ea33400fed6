//! One sheet: as its cells with their formulas if they fit, or as their values, or else as a profile.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use alcove_protocol::tokens;
use csv::StringRecord;

use super::loading::Loading;
use super::profile::Profiler;
use super::trimmings::Trimmings;
use super::{Records, quoted};
use crate::Tables;
use crate::content::Content;
use crate::content::markdown::{self, PipeRows};
use crate::document::{Allowance, Page};
use crate::wording::{listed, shorten};

/// Row and column, from 0.
pub(crate) type Place = (u32, u32);
pub(super) type Area = (Place, Place);

pub(super) struct Sheet {
    pub merged: Vec<Area>,
    budget: Option<Allowance>,
    /// They are kept until there are too many for the budget.
    cells: Option<Vec<Cell>>,
    profiler: Profiler,
    row: (u32, StringRecord),
    /// By column: the first formula, its row, and how many there are.
    formulas: BTreeMap<u32, (String, u32, usize)>,
    uncalculated: usize,
}

struct Cell {
    place: Place,
    value: String,
    formula: Option<String>,
}

pub(super) fn letters(column: u32) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    if column < 26 { last.into() } else { format!("{}{last}", letters(column / 26 - 1)) }
}

/// From such as `B7`.
pub(crate) fn place(address: &str) -> Option<Place> {
    let (column, row) = address.split_at(
        address.find(|digit: char| digit.is_ascii_digit()).filter(|&letters| letters <= 3)?,
    );
    let column = column.bytes().fold(0, |column, letter| column * 26 + u32::from(letter & 31));
    Some((row.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}

pub(crate) fn address((row, column): Place) -> String {
    format!("{}{}", letters(column), u64::from(row) + 1)
}

impl Sheet {
    pub(super) fn new(budget: Option<Allowance>) -> Self {
        let (cells, row) = (Some(Vec::new()), (0, StringRecord::new()));
        Self {
            merged: Vec::new(),
            budget,
            cells,
            profiler: Profiler::default(),
            row,
            formulas: BTreeMap::new(),
            uncalculated: 0,
        }
    }

    pub(super) fn add(&mut self, place: Place, value: String, formula: Option<String>) {
        if value.trim().is_empty() && formula.is_none() {
            return;
        }
        if self.budget.is_some() {
            if place.0 != self.row.0 {
                self.end_row(place.0);
            }
            (self.row.1.len()..place.1 as usize).for_each(|_| self.row.1.push_field(""));
            self.row.1.push_field(&value);
        }
        if let Some(formula) = &formula {
            self.formulas.entry(place.1).or_insert_with(|| (formula.clone(), place.0, 0)).2 += 1;
            self.uncalculated += usize::from(value.is_empty());
        }
        self.cells.take_if(|cells| self.budget.is_some_and(|budget| cells.len() > budget.rows / 2));
        if let Some(cells) = &mut self.cells {
            cells.push(Cell { place, value, formula });
        }
    }

    fn end_row(&mut self, next: u32) {
        if !self.row.1.is_empty() {
            self.profiler.add(self.row.0.into(), &mut self.row.1);
        }
        self.row.1.clear();
        self.row.0 = next;
    }

    pub(super) fn into_records(self) -> Records {
        let cells = self.cells.unwrap_or_default();
        let left = cells.iter().map(|cell| cell.place.1).min().unwrap_or(0);
        let record = |row: &[Cell]| {
            let mut record = StringRecord::new();
            for Cell { place: (_, column), value, .. } in row {
                (record.len()..(column - left) as usize).for_each(|_| record.push_field(""));
                record.push_field(value);
            }
            (u64::from(row[0].place.0) + 1, record)
        };
        Records::of(cells.chunk_by(|one, next| one.place.0 == next.place.0).map(record).collect())
    }

    pub(super) fn into_page(mut self, file: &str, name: &str, mut trimmings: Trimmings) -> Page {
        trimmings.merged.append(&mut self.merged);
        let uncalculated = (self.uncalculated > 0).then(|| {
            Content::Note(format!(
                "{} of its formulas have no stored value, or an empty one.",
                self.uncalculated
            ))
        });
        let formulas = self.formulas.iter().map(|(&column, (formula, row, count))| {
            let others = if *count > 1 { format!(", one of {count}") } else { String::new() };
            format!("{} (={}){others}", address((*row, column)), shorten(formula, 60))
        });
        let formulas = Some(listed(formulas, 4))
            .filter(|formulas| !formulas.is_empty())
            .map(|formulas| Content::Aside("Formulas".to_owned(), formulas.into()));
        if let Some(mut cells) = self.cells.take() {
            cells.sort_by_key(|cell| cell.place);
            // The summary stands in for formulas that would take too much room.
            for summary in [None].into_iter().chain(formulas.clone().map(Some)) {
                let contents = Vec::from_iter(
                    grid(&cells, summary.is_none())
                        .into_iter()
                        .chain(summary)
                        .chain(uncalculated.clone())
                        .chain(trimmings.clone().into_contents(usize::MAX)),
                );
                if self.budget.is_none_or(|budget| {
                    tokens::estimate(&markdown::write(&contents, Tables::Shortest)) <= budget.rows
                }) {
                    return Page::of(contents);
                }
            }
        }
        self.end_row(0);
        let mut profile = self.profiler.finish();
        // A sheet's rows have no set length.
        profile.long_rows = 0;
        let columns = profile.findings(Some(0));
        let extras = Vec::from_iter(
            formulas.into_iter().chain(uncalculated).chain(trimmings.into_contents(3)),
        );

        let headings = u64::from(profile.header.is_some()) + u64::from(profile.subheader.is_some());
        let records = (profile.end + 1).saturating_sub(profile.start + headings);
        let call = format!("read_excel({}, sheet_name={}", quoted(file), quoted(name));
        let loading = Loading {
            call,
            skipped: profile.start,
            records,
            has_blank_rows: records > profile.records() as u64,
        }
        .code(&profile, &columns);
        let budget = self.budget.unwrap_or_default().profile;
        let room = budget
            .saturating_sub(tokens::estimate(&markdown::write(&extras, Tables::Shortest)))
            .max(budget / 2);
        Page {
            is_profile: true,
            ..Page::of(profile.describe(&columns, loading, room).into_iter().chain(extras))
        }
    }
}

/// Under the columns' letters and beside the rows' numbers, without those that are empty.
fn grid(cells: &[Cell], with_formulas: bool) -> Option<Content> {
    let columns = Vec::from_iter(BTreeSet::from_iter(cells.iter().map(|cell| cell.place.1)));
    let mut rows = PipeRows::new(columns.len() + 1);
    rows.push([""].into_iter().chain(
        Vec::from_iter(columns.iter().map(|&column| letters(column))).iter().map(String::as_str),
    ));
    for row in cells.chunk_by(|one, next| one.place.0 == next.place.0) {
        let text = |column: &u32| {
            let found = row.binary_search_by_key(column, |cell| cell.place.1);
            match found.map(|index| (&row[index].value, &row[index].formula)) {
                Ok((value, Some(formula))) if with_formulas => {
                    format!("{value} (={formula})").trim().to_owned().into()
                }
                Ok((value, _)) => Cow::from(value.trim()),
                Err(_) => "".into(),
            }
        };
        let texts = Vec::from_iter(columns.iter().map(text));
        let number = (u64::from(row[0].place.0) + 1).to_string();
        rows.push([&*number].into_iter().chain(texts.iter().map(|text| &**text)));
    }
    (!cells.is_empty()).then_some(Content::Written(rows.text))
}
