//! The table of answers, and the summary that stands for it in a conversation.

use std::path::Path;

use alcove_protocol::{Context, Problem, Result};

use super::answers::{CONFLICT, Entry, NOT_FOUND, UNVERIFIED};
use super::fields::Field;
use crate::terminal::one_line;

const PROBLEMS: &str = "problems";
const FAILED: &str = "failed";
const MOST_NAMED: usize = 5;

pub(super) struct Row {
    pub cells: Vec<String>,
    /// One for each field, or none if the item failed.
    pub entries: Vec<Entry>,
    pub problems: Vec<String>,
}

pub(super) struct Table<'a> {
    pub header: Vec<String>,
    pub fields: &'a [Field],
    pub has_pages: bool,
    pub rows: Vec<Row>,
}

/// An earlier table of answers may be replaced, and no other file.
pub(super) fn check_destination(path: &Path) -> Result<()> {
    if path.extension().is_none_or(|extension| !extension.eq_ignore_ascii_case("csv")) {
        return Err(
            Problem::new("The table is a CSV file").hint("Give --out a name that ends with .csv.")
        );
    }
    let header =
        csv::Reader::from_path(path).ok().and_then(|mut table| table.byte_headers().ok().cloned());
    match header.filter(|header| {
        !header.is_empty() && header.iter().next_back() != Some(PROBLEMS.as_bytes())
    }) {
        Some(_) => {
            Err(Problem::new(format!("{} exists, and is not a table of answers", path.display()))
                .hint("Choose another name."))
        }
        None => std::fs::File::options()
            .append(true)
            .create(true)
            .open(path)
            .map(drop)
            .with_context(|| format!("Cannot write {}", path.display())),
    }
}

/// A spreadsheet would run what begins like a formula.
fn as_text(cell: &str) -> String {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@'])
        && cell.parse::<f64>().is_err()
        && cell.len() > 1;
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

impl Table<'_> {
    pub(super) fn csv(&self) -> Result<Vec<u8>> {
        let width = if self.has_pages { 3 } else { 2 };
        let mut table = csv::Writer::from_writer(Vec::new());
        let mut write = |cells: &[String], entries: Vec<[String; 3]>, last: String| {
            let cells =
                cells.iter().chain(entries.iter().flat_map(|entry| &entry[..width])).chain([&last]);
            table.write_record(cells.map(|cell| as_text(cell))).context("Cannot write the table")
        };
        write(
            &self.header,
            self.fields
                .iter()
                .map(|field| ["", "_quote", "_page"].map(|end| format!("{}{end}", field.name)))
                .collect(),
            PROBLEMS.to_owned(),
        )?;
        for row in &self.rows {
            let entry = |index| {
                row.entries
                    .get(index)
                    .map_or([FAILED, "", ""], |Entry { value, quote, page }| {
                        [&**value, quote, page]
                    })
                    .map(str::to_owned)
            };
            write(
                &row.cells,
                (0..self.fields.len()).map(entry).collect(),
                row.problems.join("; "),
            )?;
        }
        table.into_inner().map_err(|error| Problem::new(error.to_string()))
    }

    pub(super) fn summary(&self) -> String {
        let named = |rows: Vec<String>| {
            format!(
                "{}{}",
                rows[..rows.len().min(MOST_NAMED)].join("; "),
                if rows.len() > MOST_NAMED { "; …" } else { "" }
            )
        };
        let mut lines = Vec::new();
        for (index, field) in self.fields.iter().enumerate() {
            let with = |value: &str| {
                Vec::from_iter(
                    self.rows
                        .iter()
                        .filter(|row| {
                            row.entries.get(index).is_some_and(|entry| entry.value == value)
                        })
                        .map(|row| one_line(&row.cells[0], 60)),
                )
            };
            let odd = Vec::from_iter(
                [NOT_FOUND, CONFLICT, UNVERIFIED]
                    .map(|value| (value, with(value)))
                    .into_iter()
                    .filter(|(_, rows)| !rows.is_empty()),
            );
            let found = self.rows.iter().filter(|row| !row.entries.is_empty()).count()
                - odd.iter().map(|(_, rows)| rows.len()).sum::<usize>();
            let odd: String = odd
                .into_iter()
                .map(|(value, rows)| format!(", {} {value} ({})", rows.len(), named(rows)))
                .collect();
            lines.push(format!("{}: {found} found with a checked quote{odd}.", field.name));
        }
        let troubled =
            Vec::from_iter(self.rows.iter().filter(|row| !row.problems.is_empty()).map(|row| {
                format!("{}: {}", one_line(&row.cells[0], 60), one_line(&row.problems[0], 120))
            }));
        lines.extend((!troubled.is_empty()).then(|| {
            format!(
                "{} with problems ({}). The same command again asks only what is missing.",
                troubled.len(),
                named(troubled)
            )
        }));
        lines.join("\n")
    }
}
