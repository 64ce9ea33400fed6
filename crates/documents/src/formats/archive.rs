//! A zip's listing. Nothing is unpacked.

use alcove_protocol::Result;

use super::{Flow, Package};
use crate::content::{Content, Table};
use crate::origin::Origin;
use crate::wording::{counted, size};

pub(super) fn read(origin: &Origin, notes: &mut Vec<String>) -> Result<Flow> {
    let package = Package::list(origin)?;
    let mut files = Vec::from_iter(package.entries().filter(|entry| !entry.name.ends_with('/')));
    files.sort_by_key(|entry| &entry.name);
    let unpacked = files.iter().fold(0, |sum: u64, entry| sum.saturating_add(entry.size));
    let advice = match package.excess(origin) {
        Some(_) => "That is out of all proportion to its size: do not unpack it.",
        None => "Unpack it to read them.",
    };
    notes.push(format!(
        "A zip of {}, {} when unpacked. {advice}",
        counted(files.len(), "file"),
        size(unpacked)
    ));
    let rows = files.iter().map(|entry| {
        vec![
            entry.name.clone(),
            format!("{}{}", size(entry.size), if entry.is_locked { ", locked" } else { "" }),
        ]
    });
    let table =
        Table::of_text([vec!["File".to_owned(), "Size".to_owned()]].into_iter().chain(rows));
    Ok(Flow::in_parts(vec![Content::Table(table)]))
}
