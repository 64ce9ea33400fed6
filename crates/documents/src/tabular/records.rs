use csv::StringRecord;

use super::frame::{OPENING_ROWS, Opening, filled, used_width};
use super::sheet::letters;

/// The rows of a table, under the names of its columns.
pub struct Records {
    pub header: Vec<String>,
    /// Each with its number as a spreadsheet shows it, and a cell for each column.
    pub rows: Vec<(u64, Vec<String>)>,
}

impl Records {
    pub(super) fn of(mut rows: Vec<(u64, StringRecord)>) -> Self {
        let Opening { skipped, has_header, .. } =
            Opening::of(&Vec::from_iter(rows.iter().take(OPENING_ROWS).map(|row| &row.1)));
        let header = rows
            .drain(..skipped + usize::from(has_header))
            .next_back()
            .filter(|_| has_header)
            .unwrap_or_default()
            .1;
        rows.retain(|row| filled(&row.1).next().is_some());
        let width = rows.iter().map(|row| used_width(&row.1)).fold(used_width(&header), usize::max);
        let cells = |row: &StringRecord| {
            Vec::from_iter(
                (0..width).map(|column| row.get(column).unwrap_or_default().trim().to_owned()),
            )
        };
        Self {
            header: cells(&header)
                .into_iter()
                .zip(0..)
                .map(|(name, column)| if name.is_empty() { letters(column) } else { name })
                .collect(),
            rows: rows.iter().map(|(number, row)| (*number, cells(row))).collect(),
        }
    }
}
