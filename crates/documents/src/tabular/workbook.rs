//! Excel's and OpenDocument's workbooks. Values and formulas come from `calamine`.

use std::sync::Mutex;

use alcove_protocol::{Problem, Result, locked};
use calamine::{
    Data, ExcelDateTime, ExcelDateTimeType, Ods, Reader, SheetType, SheetVisible, Sheets, Xls,
    Xlsb, Xlsx,
};

use super::sheet::Sheet;
use super::trimmings::Trimmings;
use super::{Records, plain_number};
use crate::document::{Landmark, Pager, Source, Unit};
use crate::formats::{Format, Package, refuse_locked};
use crate::origin::{Origin, Stream, damaged};
use crate::wording::listed;

pub(crate) struct Workbook {
    origin: Origin,
    format: Format,
    sheets: Vec<calamine::Sheet>,
    book: Mutex<Sheets<Box<dyn Stream>>>,
}

impl Workbook {
    pub(crate) fn open(origin: Origin, format: Format, notes: &mut Vec<String>) -> Result<Self> {
        if format != Format::OldExcel {
            refuse_locked(&Package::open(&origin)?.noting_macros(notes))?;
        }
        let book = match format {
            Format::OldExcel => Sheets::Xls(Xls::new(origin.open()?).map_err(damaged)?),
            Format::BinaryExcel => Sheets::Xlsb(Xlsb::new(origin.open()?).map_err(damaged)?),
            Format::OpenSheet => Sheets::Ods(Ods::new(origin.open()?).map_err(damaged)?),
            _ => Sheets::Xlsx(Xlsx::new(origin.open()?).map_err(damaged)?),
        };
        let names = book
            .defined_names()
            .iter()
            .filter(|name| !name.0.starts_with('_') && !name.1.contains("#REF"));
        let names = listed(names.map(|(name, cells)| format!("{name} = {cells}")), 8);
        notes.extend((!names.is_empty()).then(|| format!("Named ranges: {names}.")));
        match book.sheets_metadata().to_vec() {
            sheets if sheets.is_empty() => Err(damaged("it has no sheets")),
            sheets => Ok(Self { origin, format, sheets, book: Mutex::new(book) }),
        }
    }

    /// Gives the cells to `sheet` row by row.
    fn fill(&self, name: &str, sheet: &mut Sheet) -> Result<()> {
        let mut book = locked(&self.book);
        if let Sheets::Xlsx(book) = &mut *book {
            let mut cells = book.worksheet_cells_reader(name).map_err(damaged)?;
            while let Some(cell) = cells.next_cell_with_formula().map_err(damaged)? {
                sheet.add(cell.pos, text(cell.value.into()), cell.formula);
            }
            return Ok(());
        }
        let values = book.worksheet_range(name).map_err(damaged)?;
        let formulas = book.worksheet_formula(name).unwrap_or_default();
        let (top, left) = values.start().unwrap_or_default();
        for (row, column, value) in values.used_cells() {
            let place = (top + row as u32, left + column as u32);
            sheet.add(
                place,
                text(value.clone()),
                formulas
                    .get_value(place)
                    .filter(|formula| !formula.is_empty())
                    .map(|formula| as_excel_writes(formula)),
            );
        }
        if let Sheets::Xls(book) = &*book {
            sheet.merged = book
                .merge_cells_by_sheet_name(name)
                .unwrap_or_default()
                .into_iter()
                .map(|cells| (cells.start, cells.end))
                .collect();
        }
        Ok(())
    }
}

/// OpenDocument writes `of:=SUM([.A1:.A3])`.
fn as_excel_writes(formula: &str) -> String {
    formula.strip_prefix("of:=").map_or_else(
        || formula.to_owned(),
        |formula| formula.replace("[.", "").replace(":.", ":").replace(['[', ']'], ""),
    )
}

fn text(value: Data) -> String {
    match value {
        Data::String(text) => text,
        Data::Float(number) => plain_number(number),
        Data::Bool(value) => value.to_string().to_uppercase(),
        Data::DateTime(moment) => spelled(moment),
        Data::DateTimeIso(text) => text.trim_end_matches("T00:00:00").replace('T', " "),
        Data::DurationIso(text) => text.parse::<jiff::SignedDuration>().map_or(text, |length| {
            spelled(ExcelDateTime::new(
                length.as_secs_f64() / 86_400.0,
                ExcelDateTimeType::TimeDelta,
                false,
            ))
        }),
        other => other.to_string(),
    }
}

fn spelled(moment: ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, _) = moment.to_ymd_hms_milli();
    let seconds = (moment.as_f64().abs() * 86_400.0).round() as u64;
    match (hour, minute, second) {
        _ if moment.is_duration() || (0.0..1.0).contains(&moment.as_f64()) => {
            format!(
                "{}{:02}:{:02}:{:02}",
                if moment.as_f64() < 0.0 { "-" } else { "" },
                seconds / 3600,
                seconds / 60 % 60,
                seconds % 60
            )
        }
        _ if !(0.0..3e6).contains(&moment.as_f64()) => plain_number(moment.as_f64()),
        (0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        _ => format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}"),
    }
}

pub(crate) fn date_of_serial(serial: f64) -> String {
    spelled(ExcelDateTime::new(serial, ExcelDateTimeType::DateTime, false))
}

impl Source for Workbook {
    fn unit(&self) -> Unit {
        Unit::Sheet
    }

    fn count(&self) -> usize {
        self.sheets.len()
    }

    fn page_names(&self) -> Vec<String> {
        self.sheets.iter().map(|sheet| sheet.name.clone()).collect()
    }

    fn records(&self, wanted: Option<&str>) -> Option<Result<Records>> {
        let shown = self.sheets.iter().filter(|sheet| {
            sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
        });
        let mut tables = Vec::new();
        for calamine::Sheet { name, .. } in
            shown.filter(|sheet| wanted.is_none_or(|name| name.eq_ignore_ascii_case(&sheet.name)))
        {
            let mut sheet = Sheet::new(None);
            if let Err(problem) = self.fill(name, &mut sheet) {
                return Some(Err(problem));
            }
            tables.extend(Some(sheet.into_records()).filter(|records| !records.rows.is_empty()));
        }
        Some(<[Records; 1]>::try_from(tables).map(|[records]| records).map_err(|tables| {
            Problem::new(if tables.is_empty() {
                "no such sheet has rows"
            } else {
                "several sheets have rows"
            })
            .hint(format!("Choose one with --sheet: {}", self.page_names().join(", ")))
        }))
    }

    fn outline(&self) -> Vec<Landmark> {
        self.page_names()
            .into_iter()
            .zip(1..)
            .map(|(title, page)| Landmark { level: 1, title, page })
            .collect()
    }

    fn pager(&self) -> Pager<'_> {
        Box::new(|number, budget| {
            let calamine::Sheet { name, typ, visible } = &self.sheets[number - 1];
            let mut sheet = Sheet::new(budget);
            let (filled, trimmings) = std::thread::scope(|scope| {
                let trimmings = scope.spawn(|| Trimmings::read(&self.origin, self.format, name));
                let filled =
                    if *typ == SheetType::WorkSheet { self.fill(name, &mut sheet) } else { Ok(()) };
                (filled, trimmings.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            });
            filled?;
            let mut page = sheet.into_page(&self.origin.name, name, trimmings?);
            page.title = Some(if *visible == SheetVisible::Visible {
                name.clone()
            } else {
                format!("{name} (hidden)")
            });
            Ok(page)
        })
    }
}
