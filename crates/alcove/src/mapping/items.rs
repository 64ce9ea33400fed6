//! The things that are asked about: files, or the rows of a table.

use std::path::{Path, PathBuf};

use alcove_documents::{Document, Options, Scans, Tables, Unit};
use alcove_protocol::{Problem, Result, names, tokens};

use crate::finding::files_within;

const MOST_ITEMS: usize = 100_000;

pub(super) struct Item {
    /// Its first cells in the table of answers.
    pub cells: Vec<String>,
    source: Source,
}

enum Source {
    File(PathBuf),
    Row(String),
}

/// What one request is given: stretches of text, each with its page if it has one.
#[derive(Default)]
pub(super) struct Part(pub Vec<(Option<usize>, String)>);

/// With the names of the first columns.
pub(super) fn list(
    paths: &[PathBuf],
    as_rows: bool,
    sheet: Option<&str>,
    except: Option<&Path>,
) -> Result<(Vec<String>, Vec<Item>)> {
    let (header, items) = match (paths, as_rows) {
        ([path], true) => rows(path, sheet).map_err(|why| Problem {
            cause: format!("Cannot read {}: {}", path.display(), why.cause),
            ..why
        })?,
        (_, true) => {
            return Err(
                Problem::new("--rows takes one table").hint("Name one CSV file or workbook.")
            );
        }
        _ => (vec!["file".to_owned()], files(paths, except)?),
    };
    match items.len() {
        0 => Err(Problem::new("There is nothing to ask about")
            .hint("Name files, or a folder that has some.")),
        1..=MOST_ITEMS => Ok((header, items)),
        count => Err(Problem::new(format!(
            "There are {count} things to ask about, and the limit is {MOST_ITEMS}"
        ))
        .hint("Narrow them with code first.")),
    }
}

fn files(paths: &[PathBuf], except: Option<&Path>) -> Result<Vec<Item>> {
    let except = except.and_then(|path| path.canonicalize().ok());
    let mut files = Vec::new();
    for path in paths {
        match path.metadata() {
            Ok(status) if status.is_dir() => files.extend(files_within(path)?),
            Ok(_) => files.push(path.clone()),
            Err(error) => {
                return Err(Problem::because(
                    format_args!("Cannot open {}", path.display()),
                    &error,
                )
                .hint("The question comes first, in quotes, and then the files."));
            }
        }
    }
    let mut seen = std::collections::HashSet::from([except]);
    files.retain(|file| seen.insert(Some(file.canonicalize().unwrap_or(file.clone()))));
    let item = |file: PathBuf| Item {
        cells: vec![names::to_text(file.strip_prefix(".").unwrap_or(&file))],
        source: Source::File(file),
    };
    Ok(files.into_iter().map(item).collect())
}

fn rows(path: &Path, sheet: Option<&str>) -> Result<(Vec<String>, Vec<Item>)> {
    let records = Document::open(path, &Options::default())?.records(sheet)?;
    let item = |(number, cells): (u64, Vec<String>)| {
        let lines = records
            .header
            .iter()
            .zip(&cells)
            .filter(|(_, cell)| !cell.is_empty())
            .map(|(name, cell)| format!("{name}: {cell}\n"));
        Item {
            source: Source::Row(lines.collect()),
            cells: [vec![number.to_string()], cells].concat(),
        }
    };
    let items = records.rows.into_iter().map(item).collect();
    Ok(([vec!["row".to_owned()], records.header].concat(), items))
}

impl Item {
    pub(super) fn has_pages(&self) -> bool {
        matches!(self.source, Source::File(_))
    }

    /// Parts of at most `budget` tokens. What cannot be read is added to `problems`.
    pub(super) fn parts(
        &self,
        budget: usize,
        scans: Scans<'_>,
        problems: &mut Vec<String>,
    ) -> Result<Vec<Part>> {
        let mut pages = Vec::new();
        match &self.source {
            Source::Row(text) => pages.push((None, text.clone())),
            Source::File(path) => {
                let document = Document::open(path, &Options::default())?;
                let is_paged = document.count() > 1 || document.unit() != Unit::Part;
                document.each_page(
                    &Vec::from_iter(1..=document.count()),
                    1,
                    scans,
                    |number, page| (number, page),
                    |(number, page)| {
                        match &page.unread {
                            Some(why) if document.count() == 1 => return Err(why.clone()),
                            Some(why) => problems.push(format!(
                                "{} {number} was not read: {}",
                                document.unit().name(),
                                why.cause
                            )),
                            None => pages
                                .push((is_paged.then_some(number), page.markdown(Tables::Plain))),
                        }
                        Ok(())
                    },
                )?;
            }
        }
        Ok(pack(pages, budget))
    }
}

/// Each part after the first begins with the end of the one before, so that no sentence is only
/// ever seen cut in two.
fn pack(pages: Vec<(Option<usize>, String)>, budget: usize) -> Vec<Part> {
    let (mut parts, mut part, mut room) = (Vec::new(), Part::default(), budget);
    for (page, text) in pages {
        let mut rest = text.trim();
        while !rest.is_empty() {
            let start = tokens::prefix(rest, room);
            if start.len() == rest.len() || room > budget / 2 {
                let end = ["\n", " "]
                    .into_iter()
                    .find_map(|gap| {
                        start
                            .rfind(gap)
                            .filter(|&end| end > start.len() / 2 && start.len() < rest.len())
                    })
                    .unwrap_or(start.len());
                part.0.push((page, rest[..end].to_owned()));
                room = room.saturating_sub(tokens::estimate(&rest[..end]) + 8);
                rest = rest[end..].trim_start();
            }
            if !rest.is_empty() {
                let overlap = part
                    .0
                    .last()
                    .map(|(page, text)| (*page, tokens::suffix(text, budget / 20).to_owned()));
                parts.push(std::mem::replace(&mut part, Part(Vec::from_iter(overlap))));
                room = budget - budget / 20 - 8;
            }
        }
    }
    parts.extend((!part.0.is_empty()).then_some(part));
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_is_in_a_part_under_its_own_page_and_each_part_fits() {
        let mut random = fastrand::Rng::with_seed(8);
        for _ in 0..60 {
            let budget = random.usize(300..1500);
            let pages = Vec::from_iter((1..random.usize(2..8)).map(|page| {
                (
                    Some(page),
                    (0..random.usize(..400))
                        .map(|word| format!("p{page}w{word}x "))
                        .collect::<String>(),
                )
            }));
            let parts = pack(pages.clone(), budget);
            assert!(
                parts.iter().all(|part| part
                    .0
                    .iter()
                    .map(|(_, text)| tokens::estimate(text))
                    .sum::<usize>()
                    <= budget + 10)
            );
            for (page, text) in &pages {
                let seen = Vec::from_iter(
                    parts
                        .iter()
                        .flat_map(|part| &part.0)
                        .filter(|piece| piece.0 == *page)
                        .map(|piece| &*piece.1),
                )
                .join(" ");
                assert!(text.split_whitespace().all(|word| seen.contains(word)));
            }
        }
    }
}
