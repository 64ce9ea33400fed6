//! Recalculates a workbook with IronCalc. A formula that it cannot follow gets no value, and nor
//! does any that depends on one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use alcove_protocol::Result;
use ironcalc::base::Model;
use ironcalc::base::cell::CellValue;
use ironcalc::base::expressions::parser::Node;
use ironcalc::base::expressions::token::Error;
use ironcalc::base::types::{Cell, FormulaValue};
use regex::Regex;

use super::Report;
use super::inputs::{ARRAYS, Inputs};
use super::storing::{self, Value, Written};
use crate::formats::Package;
use crate::tabular::{address, place, plain_number};
use crate::wording::{counted, listed};

/// Excel knows these only with `_xlfn.` before them, which a script must write itself.
const NEWER_FUNCTIONS: [&str; 22] = [
    "XLOOKUP",
    "XMATCH",
    "IFS",
    "IFNA",
    "SWITCH",
    "MAXIFS",
    "MINIFS",
    "CONCAT",
    "TEXTJOIN",
    "TEXTBEFORE",
    "TEXTAFTER",
    "TEXTSPLIT",
    "FILTER",
    "SORT",
    "SORTBY",
    "UNIQUE",
    "SEQUENCE",
    "LET",
    "DAYS",
    "STDEV.S",
    "STDEV.P",
    "RANK.EQ",
];

static FORMULA_LIKE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^=.*(?:[A-Z]\(|[A-Z]\$?[0-9])").expect("it is tested"));

/// A sheet's index, a row and a column, the last two from 1.
pub(super) type Spot = (u32, i32, i32);

pub(super) struct Workbook(Model<'static>);

pub(super) fn recalculate(path: &Path, package: &Package, report: &mut Report) -> Option<Workbook> {
    let loaded = std::fs::read(path).map_err(|error| error.to_string()).and_then(|bytes| {
        if storing::counts_from_1904(package).map_err(|problem| problem.cause)? {
            return Err("its dates count from 1904".to_owned());
        }
        let mut workbook = ironcalc::import::load_from_xlsx_bytes(&bytes, "book", "en", "UTC")
            .map_err(|error| error.to_string())?;
        let (written, blanks) = storing::written(package).map_err(|problem| problem.cause)?;
        // openpyxl calls an empty cell a number, and IronCalc then takes it for 0.
        for (sheet, row, column) in blanks {
            workbook.worksheet_mut(sheet)?.cell_clear_contents(row, column)?;
        }
        Ok((Model::from_workbook(workbook, "en")?, written))
    });
    let (mut model, written) = loaded
        .map_err(|why| report.notes.push(format!("its formulas are unchecked: {why}")))
        .ok()?;
    model.evaluate();
    let workbook = Workbook(model);
    if let Err(problem) = workbook.judge(path, package, &written, report) {
        report
            .faults
            .push(format!("the values of its formulas could not be stored: {}", problem.cause));
    }
    Some(workbook)
}

/// Excel writes at most 15 digits.
fn has_long_fraction(text: &str) -> bool {
    text.split(|sign: char| !sign.is_ascii_digit() && sign != '.')
        .any(|number| number.contains('.') && number.len() > 16)
}

impl Workbook {
    fn name(&self, (sheet, row, column): Spot) -> String {
        format!(
            "{}!{}",
            self.0.workbook.worksheets[sheet as usize].name,
            address((row as u32 - 1, column as u32 - 1))
        )
    }

    /// `cells` is such as `'Sales'!$B$2:$B$9`. What is not is given the benefit of the doubt.
    pub(super) fn has_number_in(&self, cells: &str) -> bool {
        let Some((sheet, area)) = cells
            .replace('$', "")
            .rsplit_once('!')
            .map(|(sheet, area)| (sheet.trim_matches('\'').replace("''", "'"), area.to_owned()))
        else {
            return true;
        };
        let (first, last) = area.split_once(':').unwrap_or((&area, &area));
        let Some((first, last)) =
            place(first).zip(place(last)).filter(|_| !cells.contains(['(', '[']))
        else {
            return true;
        };
        let Some(sheet) = self
            .0
            .workbook
            .worksheets
            .iter()
            .position(|other| other.name.eq_ignore_ascii_case(&sheet))
        else {
            return false;
        };
        let mut spots = (first.0..=last.0).flat_map(|row| {
            (first.1..=last.1).map(move |column| (row as i32 + 1, column as i32 + 1))
        });
        spots.any(|(row, column)| {
            matches!(
                self.0.get_cell_value_by_index(sheet as u32, row, column),
                Ok(CellValue::Number(_))
            )
        })
    }

    fn formulas(&self) -> impl Iterator<Item = (Spot, &Node, FormulaValue)> {
        self.0.workbook.worksheets.iter().zip(0..).flat_map(move |(worksheet, sheet)| {
            worksheet.sheet_data.cells().filter_map(move |(row, column, cell)| {
                match cell.into_owned() {
                    Cell::CellFormula { f, v, .. } | Cell::ArrayFormula { f, v, .. } => Some((
                        (sheet, row, column),
                        &*self.0.parsed_formulas.get(sheet as usize)?.get(f as usize)?.0,
                        v,
                    )),
                    _ => None,
                }
            })
        })
    }

    /// The cells that get no value, and the reasons for those at the root of it.
    fn unchecked(&self, written: &BTreeMap<Spot, Written>) -> (BTreeSet<Spot>, Vec<String>) {
        let mut open = Vec::from_iter(self.formulas().map(|(spot, node, value)| {
            let mut inputs = Inputs::default();
            inputs.gather(node, spot);
            let typed = written.get(&spot).map_or("", |cell| &cell.formula);
            if typed.split('[').skip(1).any(|rest| {
                rest.split_once(']').is_some_and(|(book, rest)| {
                    rest.contains('!') && (book.parse::<u32>().is_ok() || book.contains(".xl"))
                })
            }) {
                inputs.unknown = Some("a link to another workbook".to_owned());
            } else if written.get(&spot).is_some_and(|cell| cell.is_array) {
                inputs.unknown = Some(ARRAYS.to_owned());
            } else if matches!(&value, FormulaValue::Text(text) if has_long_fraction(text)) {
                inputs.unknown = Some("a number as text, which Excel rounds".to_owned());
            } else if matches!(
                value,
                FormulaValue::Error { ei: Error::NIMPL, .. } | FormulaValue::Unevaluated
            ) {
                inputs.unknown.get_or_insert("a feature that Alcove lacks".to_owned());
            }
            (spot, inputs)
        }));
        let mut newest = BTreeSet::new();
        let mut reasons = Vec::new();
        for (spot, inputs) in open.extract_if(.., |(_, inputs)| inputs.unknown.is_some()) {
            reasons.push(format!("{} ({})", self.name(spot), inputs.unknown.unwrap_or_default()));
            newest.insert(spot);
        }
        let mut all = BTreeSet::new();
        while !newest.is_empty() {
            all.append(&mut newest);
            // In the order of the rows, so that a running total is caught in one pass.
            open.retain(|(spot, inputs)| {
                let meets = |&(first, last): &(Spot, Spot)| {
                    [&all, &newest].iter().any(|cells| {
                        cells.range(first..=last).any(|cell| (first.2..=last.2).contains(&cell.2))
                    })
                };
                !((inputs.is_indirect || inputs.areas.iter().any(meets)) && newest.insert(*spot))
            });
        }
        (all, reasons)
    }

    fn judge(
        &self,
        path: &Path,
        package: &Package,
        written: &BTreeMap<Spot, Written>,
        report: &mut Report,
    ) -> Result<()> {
        let (unchecked, reasons) = self.unchecked(written);
        let (mut values, mut errors, mut stale) = (BTreeMap::new(), Vec::new(), Vec::new());
        for (spot, _, value) in self.formulas().filter(|(spot, ..)| !unchecked.contains(spot)) {
            let Some(cell) = written.get(&spot) else { continue };
            let value = match value {
                FormulaValue::Number(number) => Value::Number(number),
                FormulaValue::Text(text) => Value::Text(text),
                FormulaValue::Boolean(truth) => Value::Truth(truth),
                FormulaValue::Error { ei, .. } => {
                    let what = match ei {
                        Error::CIRC => "is part of a circle of references".to_owned(),
                        Error::ERROR => "cannot be parsed".to_owned(),
                        _ => format!("gives {ei}"),
                    };
                    let formula = self
                        .0
                        .get_cell_formula(spot.0, spot.1, spot.2)
                        .ok()
                        .flatten()
                        .unwrap_or_default();
                    errors.push(format!(
                        "{} {what}: {}",
                        self.name(spot),
                        crate::wording::shorten(&formula, 70)
                    ));
                    if matches!(ei, Error::CIRC | Error::ERROR | Error::SPILL | Error::CALC) {
                        continue;
                    } else {
                        Value::Error(ei.to_string())
                    }
                }
                FormulaValue::Unevaluated => continue,
            };
            if let (Value::Number(number), Some(stored)) =
                (&value, cell.value.as_ref().and_then(|stored| stored.parse::<f64>().ok()))
                && (number - stored).abs() > 1e-6 * number.abs().max(1.0)
                && !cell.is_volatile()
            {
                stale.push(format!(
                    "{} (stored {}, computed {})",
                    self.name(spot),
                    plain_number(stored),
                    plain_number(*number)
                ));
            }
            values.insert(spot, value);
        }
        report.add_faults(errors);
        report.add_faults(written.iter().filter_map(|(spot, cell)| {
            let calls = cell
                .formula
                .split('"')
                .step_by(2)
                .flat_map(|code| code.split_inclusive('('))
                .filter_map(|call| call.strip_suffix('('));
            let name = calls
                .filter_map(|call| {
                    call.rsplit(|sign: char| !sign.is_alphanumeric() && !"._".contains(sign)).next()
                })
                .find(|name| NEWER_FUNCTIONS.contains(&&*name.to_uppercase()))?;
            Some(format!(
                "{} will give #NAME? in Excel: write _xlfn.{name}, or use an older function",
                self.name(*spot)
            ))
        }));
        let texts =
            self.0.workbook.shared_strings.iter().filter(|text| FORMULA_LIKE.is_match(text));
        let texts = listed(texts.map(|text| crate::wording::shorten(text, 40)), 3);
        report.notes.extend((!texts.is_empty()).then(|| {
            format!("stored as text, so never calculated: {texts}. For a formula, assign it to the cell itself")
        }));
        let dependents = Some(unchecked.len() - reasons.len())
            .filter(|&count| count > 0)
            .map(|count| format!(", and {count} that depend on them"));
        report.notes.extend((!reasons.is_empty()).then(|| {
            format!(
                "unchecked, and given no value: {}{}",
                listed(reasons, 5),
                dependents.unwrap_or_default()
            )
        }));
        // A spreadsheet program stores every value. Only a script leaves them out.
        let is_scripted = values.keys().any(|spot| written[spot].value.is_none());
        if is_scripted {
            storing::store(path, package, &values)?;
        } else if !stale.is_empty() {
            report.notes.push(format!(
                "stored values differ from the recalculated ones: {}",
                listed(stale, 4)
            ));
        }
        report.facts.push(format!(
            "{} recalculated{}",
            counted(values.len(), "formula"),
            if is_scripted { ", and their values stored" } else { "" }
        ));
        Ok(())
    }
}
