//! Writes formulas' values into a workbook. Every other byte of every part stays as it was.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use alcove_protocol::{Context, Result};
use roxmltree::Node;

use super::formulas::Spot;
use crate::formats::{Package, Xml, parse_xml};
use crate::tabular::place;

pub(super) enum Value {
    Number(f64),
    Text(String),
    Truth(bool),
    Error(String),
}

/// A formula's cell as the file has it.
pub(super) struct Written {
    pub formula: String,
    pub is_array: bool,
    pub value: Option<String>,
}

impl Written {
    pub(super) fn is_volatile(&self) -> bool {
        ["NOW(", "TODAY(", "RAND"].iter().any(|name| self.formula.contains(name))
    }
}

/// In the order in which IronCalc numbers them.
fn sheets(package: &Package) -> Result<Vec<String>> {
    let main = package.main_part()?;
    let relations = package.relations(&main)?;
    let is_worksheet = |part: &&str| relations.of_kind("worksheet").any(|other| other == *part);
    package.xml(&main, |root| {
        root.all_within("sheet")
            .filter_map(|sheet| relations.target(sheet.relation("id")))
            .filter(is_worksheet)
            .map(str::to_owned)
            .collect()
    })
}

pub(super) fn counts_from_1904(package: &Package) -> Result<bool> {
    package.xml(&package.main_part()?, |root| {
        root.child("workbookPr")
            .is_some_and(|settings| matches!(settings.attr("date1904"), Some("1" | "true")))
    })
}

/// Each with its cell and its formula.
fn formulas<'a>(
    root: Node<'a, 'a>,
    sheet: u32,
) -> impl Iterator<Item = (Spot, Node<'a, 'a>, Node<'a, 'a>)> {
    root.all_within("c")
        .filter_map(move |cell| Some((spot_of(cell, sheet)?, cell, cell.child("f")?)))
}

fn spot_of(cell: Node<'_, '_>, sheet: u32) -> Option<Spot> {
    place(cell.attr("r")?).map(|(row, column)| (sheet, row as i32 + 1, column as i32 + 1))
}

/// The cells with formulas, and those that have a style and no value.
pub(super) fn written(package: &Package) -> Result<(BTreeMap<Spot, Written>, Vec<Spot>)> {
    let (mut all, mut blanks) = (BTreeMap::new(), Vec::new());
    for (part, sheet) in sheets(package)?.iter().zip(0..) {
        package.xml(part, |root| {
            for (spot, cell, formula) in formulas(root, sheet) {
                let value = cell
                    .child("v")
                    .map(Xml::all_text)
                    .filter(|value| !value.is_empty() || cell.attr("t") == Some("str"));
                all.insert(
                    spot,
                    Written {
                        formula: formula.all_text(),
                        is_array: formula.attr("t") == Some("array"),
                        value,
                    },
                );
            }
            let is_blank = |cell: &Node<'_, '_>| {
                cell.attr("t") == Some("n")
                    && cell.child("f").is_none()
                    && cell.all_text().is_empty()
            };
            blanks.extend(
                root.all_within("c").filter(is_blank).filter_map(|cell| spot_of(cell, sheet)),
            );
        })?;
    }
    Ok((all, blanks))
}

fn patched(xml: &str, sheet: u32, values: &BTreeMap<Spot, Value>) -> Result<String> {
    let tree = parse_xml(xml)?;
    let (mut out, mut done) = (String::with_capacity(xml.len() * 5 / 4), 0);
    for (spot, cell, formula) in formulas(tree.root_element(), sheet) {
        let (kind, value) = match values.get(&spot) {
            Some(Value::Number(number)) => ("n", format!("{number:?}")),
            Some(Value::Text(text)) => (
                "str",
                quick_xml::escape::escape(
                    text.replace(|sign: char| sign.is_control() && !"\n\t".contains(sign), ""),
                )
                .into_owned(),
            ),
            Some(Value::Truth(truth)) => ("b", u8::from(*truth).to_string()),
            Some(Value::Error(error)) => ("e", error.clone()),
            None => continue,
        };
        let tag =
            xml[cell.range().start + 1..].split([' ', '>', '\n', '\t', '\r']).next().unwrap_or("c");
        let prefix = tag.trim_end_matches('c');
        let attributes: String = cell
            .attributes()
            .filter(|attribute| attribute.name() != "t")
            .map(|attribute| format!(" {}", &xml[attribute.range()]))
            .collect();
        let others: String = cell.all("extLst").map(|other| &xml[other.range()]).collect();
        out += &xml[done..cell.range().start];
        out += &format!(
            "<{tag}{attributes} t=\"{kind}\">{}<{prefix}v>{}</{prefix}v>{others}</{tag}>",
            &xml[formula.range()],
            value.strip_suffix(".0").filter(|_| kind == "n").unwrap_or(&value)
        );
        done = cell.range().end;
    }
    Ok(out + &xml[done..])
}

pub(super) fn store(path: &Path, package: &Package, values: &BTreeMap<Spot, Value>) -> Result<()> {
    let (what, path) = ("it cannot be written", &path.canonicalize().context("it has gone")?);
    let sheets = sheets(package)?;
    let mut archive = zip::ZipArchive::new(File::open(path).context(what)?).context(what)?;
    let mut copy = zip::ZipWriter::new(
        tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path)).context(what)?,
    );
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).context(what)?;
        let name = file.name().context(what)?.into_owned();
        match sheets.iter().position(|sheet| sheet.eq_ignore_ascii_case(&name)) {
            None => copy.raw_copy_file(file).context(what)?,
            Some(sheet) => {
                copy.start_file(&name, zip::write::SimpleFileOptions::default()).context(what)?;
                copy.write_all(patched(&package.text(&name)?, sheet as u32, values)?.as_bytes())
                    .context(what)?;
            }
        }
    }
    let copy = copy.finish().context(what)?;
    // Some kernels let the sandbox set no permissions. The copy is then its owner's alone.
    let _ =
        fs::metadata(path).and_then(|status| copy.as_file().set_permissions(status.permissions()));
    copy.as_file().sync_all().context(what)?;
    copy.persist(path).map(drop).context(what)
}
