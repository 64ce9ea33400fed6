//! Finds the table among a file's rows: what stands above its header, and what below its last row.

use csv::StringRecord;

use super::column::{KNOWN_BLANKS, OTHER_BLANKS};
use super::{dates, numbers};

/// The header is sought in so many rows, and totals or notes in so many at the end.
pub(super) const OPENING_ROWS: usize = 60;
pub(super) const CLOSING_ROWS: usize = 6;
const TOTALS: [&str; 12] = [
    "total",
    "totals",
    "sum",
    "summe",
    "gesamt",
    "totaal",
    "totale",
    "итого",
    "合計",
    "合计",
    "总计",
    "小計",
];
/// What may stand before such a word, as in "Subtotal" and "Zwischensumme".
const QUALIFIERS: [&str; 7] = ["", "sub", "grand", "sous", "zwischen", "gesamt", "end"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Opening {
    /// How many rows stand above the table.
    pub skipped: usize,
    pub has_header: bool,
    /// The row under the header is words where the rest are numbers, as a row of units is.
    pub has_subheader: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Blank,
    Text,
    Year,
    Number,
    Date,
}

pub(super) fn filled(row: &StringRecord) -> impl Iterator<Item = &str> {
    row.iter().map(str::trim).filter(|cell| !cell.is_empty())
}

/// Without the blank cells at its end.
pub(super) fn used_width(row: &StringRecord) -> usize {
    row.len() - row.iter().rev().take_while(|cell| cell.trim().is_empty()).count()
}

fn kind(cell: &str) -> Kind {
    match cell.trim() {
        "" => Kind::Blank,
        text if text.parse::<u16>().is_ok_and(|year| (1900..2100).contains(&year)) => Kind::Year,
        text if numbers::parse(text).is_some() => Kind::Number,
        text if dates::parse(text).is_some() => Kind::Date,
        _ => Kind::Text,
    }
}

impl Opening {
    pub(super) fn of(rows: &[&StringRecord]) -> Self {
        let mut widths =
            Vec::from_iter(rows.iter().map(|row| filled(row).count()).filter(|&width| width > 0));
        widths.sort_unstable();
        let usual = widths.get(widths.len() * 2 / 3).copied().unwrap_or(0);
        let width = |index: &usize| filled(rows[*index]).count();
        let is_heading = |index: &usize| {
            let below = |column: usize| {
                rows[index + 1..]
                    .iter()
                    .filter_map(|row| row.get(column))
                    .map(kind)
                    .find(|kind| *kind != Kind::Blank)
            };
            rows[*index].iter().map(kind).enumerate().all(|(column, kind)| match kind {
                Kind::Blank | Kind::Text => true,
                Kind::Year | Kind::Date => below(column) != Some(kind),
                Kind::Number => false,
            })
        };
        let first = (0..rows.len())
            .find(|index| width(index) * 2 > usual || width(index) >= 2 && usual <= 3)
            .unwrap_or(0);
        // The column of labels often has no heading, and a line of an account's details has two cells.
        let is_full = |index: &usize| {
            width(index) >= usual
                || width(index) + 1 == usual
                    && rows[*index].get(0).is_some_and(|cell| cell.trim().is_empty())
        };
        let full = (first..rows.len()).find(is_full).unwrap_or(first);
        match (first..=full)
            .rev()
            .filter(|index| *index < rows.len() && width(index) * 2 > usual)
            .find(is_heading)
        {
            Some(skipped) => Self {
                skipped,
                has_header: true,
                has_subheader: is_subheader(&rows[skipped + 1..]),
            },
            None => Self {
                skipped: if width_of(rows, first) * 3 > usual * 2 { first } else { full },
                has_header: false,
                has_subheader: false,
            },
        }
    }
}

fn is_subheader(rows: &[&StringRecord]) -> bool {
    let [first, rest @ ..] = rows else { return false };
    let is_numeric = |column: usize| {
        rest.len() > 2
            && rest
                .iter()
                .filter_map(|row| row.get(column))
                .filter(|cell| kind(cell) == Kind::Number)
                .count()
                * 2
                > rest.len()
    };
    let is_unit = |cell: &str| {
        kind(cell) == Kind::Text
            && !KNOWN_BLANKS.contains(&cell.trim())
            && !OTHER_BLANKS.contains(&cell.trim())
    };
    first.iter().all(|cell| matches!(kind(cell), Kind::Text | Kind::Blank))
        && first.iter().enumerate().any(|(column, cell)| is_numeric(column) && is_unit(cell))
}

fn width_of(rows: &[&StringRecord], index: usize) -> usize {
    rows.get(index).map_or(0, |row| filled(row).count())
}

/// The column and the text of a row's first cell, if that calls it a total.
pub(super) fn total_label(row: &StringRecord) -> Option<(usize, &str)> {
    let (column, label) = row.iter().enumerate().find(|(_, cell)| !cell.trim().is_empty())?;
    let word = Some(label.trim().trim_end_matches(':'))
        .filter(|word| word.len() <= 14 && word.ends_with(char::is_alphabetic))?
        .to_lowercase();
    let is_total = |total: &&str| {
        word.strip_suffix(total)
            .is_some_and(|start| QUALIFIERS.contains(&start.trim_end_matches([' ', '-'])))
    };
    TOTALS.iter().any(is_total).then_some((column, label))
}

/// How many of the last `rows` are totals, balances, notes or blank, in a table of rows like `usual`.
pub(super) fn closing(rows: &[&StringRecord], usual: Option<&StringRecord>) -> usize {
    let first_kind = |row: &StringRecord| row.get(0).map(kind);
    let is_note = |row: &StringRecord, usual: &StringRecord| {
        let (count, width) = (filled(row).count(), filled(usual).count());
        // A sentence, or signs such as the fence that ends a table pasted from a chat.
        let is_remark = |cell: &str| {
            kind(cell) == Kind::Text && cell.contains(' ') || !cell.contains(char::is_alphanumeric)
        };
        count == 1 && width > 2 && filled(row).all(is_remark)
            || count < width
                && first_kind(row) == Some(Kind::Text)
                && first_kind(usual) == Some(Kind::Date)
    };
    let is_closing = |row: &&&StringRecord| {
        filled(row).count() == 0
            || total_label(row).is_some()
            || usual.is_some_and(|usual| is_note(row, usual))
    };
    rows.iter().rev().take_while(is_closing).count()
}
