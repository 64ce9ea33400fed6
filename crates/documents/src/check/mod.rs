//! Evidence about a deliverable, from reopening it.

mod citations;
mod figures;
mod formulas;
mod inputs;
mod leftovers;
mod parts;
mod retrieved;
mod slides;
mod sources;
mod storing;

use std::path::Path;

use alcove_protocol::Result;
use serde::{Deserialize, Serialize};

use crate::formats::Package;
use crate::origin::Origin;
use crate::{Document, Format, Options, Scans, Tables, wording};
pub use citations::{Citation, in_text as citations_in};
pub use figures::Figures;
pub use retrieved::{Retrieved, WebSource};
pub use sources::{Sources, files_named_by};

/// Of one kind. The rest are counted.
const MOST_LISTED: usize = 8;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Report {
    pub file: String,
    /// What it is, and what was found in order.
    pub facts: Vec<String>,
    /// Its sheets, or its headings.
    pub outline: Vec<String>,
    pub faults: Vec<String>,
    /// What could not be checked, or may be meant.
    pub notes: Vec<String>,
    /// The figures that are in no source and no tool's result.
    pub unsourced: Vec<String>,
    /// A PDF or an image that shows how it looks.
    pub preview: Option<String>,
}

/// A page's text, and the words that name its place, such as ` on slide 3`.
struct Passage {
    place: String,
    text: String,
}

impl Report {
    pub fn unsourced_in_words(&self, most: usize) -> Option<String> {
        (!self.unsourced.is_empty()).then(|| {
            format!(
                "{}: {}",
                figures::UNSOURCED,
                wording::listed(self.unsourced.iter().cloned(), most)
            )
        })
    }

    fn add_faults(&mut self, faults: impl IntoIterator<Item = String>) {
        let mut faults = faults.into_iter();
        self.faults.extend(faults.by_ref().take(MOST_LISTED));
        self.faults.extend(
            Some(faults.count())
                .filter(|&more| more > 0)
                .map(|more| format!("{more} more of that kind")),
        );
    }
}

/// Stores the values of a workbook's formulas, if it lacks them. A file that `is_edited` was not
/// written whole by the model, so what it says is not held against it.
pub fn check(path: &Path, sources: &mut Sources<'_>, is_edited: bool) -> Report {
    let mut report = Report { file: path.display().to_string(), ..Report::default() };
    if let Err(problem) = examine(path, sources, is_edited, &mut report) {
        report.faults.push(format!("it does not open: {}", problem.cause));
    }
    report
}

fn examine(
    path: &Path,
    sources: &mut Sources<'_>,
    is_edited: bool,
    report: &mut Report,
) -> Result<()> {
    let origin = Origin::file(path)?;
    let format = Format::of_file(path)?;
    report.faults.extend(
        Format::named_like(path)
            .filter(|named| *named != format)
            .map(|named| format!("its name says {}, but it is {}", named.name(), format.name())),
    );
    if matches!(format, Format::Word | Format::Excel | Format::PowerPoint) {
        let package = Package::open(&origin)?;
        let workbook = (format == Format::Excel)
            .then(|| formulas::recalculate(path, &package, report))
            .flatten();
        report.add_faults(parts::faults(&package, workbook.as_ref())?);
        if format == Format::PowerPoint {
            report.add_faults(slides::faults(&package)?);
        }
    }
    let document = Document::open(path, &Options::default())?;
    report.facts.insert(
        0,
        match document.count() {
            _ if document.unit() == crate::Unit::Part => format.name().to_owned(),
            count => {
                format!("{}, {}", format.name(), wording::counted(count, document.unit().name()))
            }
        },
    );
    if format == Format::Image {
        report.faults.extend(leftovers::in_picture(&origin.bytes()?)?);
        return Ok(());
    }
    let passages = passages(&document, report)?;
    if passages.iter().all(|passage| matches!(passage.text.trim(), "" | "[Blank]")) {
        report.faults.push("it is empty".to_owned());
    }
    let words = || passages.iter().map(|passage| passage.text.split_whitespace().count()).sum();
    report.facts.extend(
        (format == Format::Word).then(|| format!("about {}", wording::counted(words(), "word"))),
    );
    if format == Format::Html || origin.extension() == "md" {
        report.add_faults(leftovers::missing_pictures(
            path,
            &String::from_utf8_lossy(&origin.bytes()?),
        ));
    }
    if is_edited || format == Format::Json {
        return Ok(());
    }
    leftovers::in_text(&passages, format, report);
    let is_table = format == Format::Delimited || document.unit() == crate::Unit::Sheet;
    if !is_table {
        citations::check(&passages, sources, report);
    }
    report.unsourced = figures::unsourced(&passages, sources);
    Ok(())
}

fn passages(document: &Document, report: &mut Report) -> Result<Vec<Passage>> {
    let mut passages = Vec::new();
    document.each_page(
        &Vec::from_iter(1..=document.count()),
        1,
        Scans::Leave,
        |number, page| (number, page),
        |(number, page)| {
            let place = if document.unit() == crate::Unit::Part {
                String::new()
            } else {
                format!(" on {} {number}", document.unit().name())
            };
            report.outline.extend(page.landmarks(number).map(|landmark| landmark.title));
            let text = page.markdown(Tables::Plain);
            report.faults.extend(page.unread.map(|why| format!("{}{place}", why.cause)));
            report.faults.extend(
                text.strip_prefix("[As it stands, ")
                    .and_then(|rest| rest.split_once(".]"))
                    .map(|(why, _)| why.to_owned()),
            );
            passages.push(Passage { place, text });
            Ok(())
        },
    )?;
    if document.unit() == crate::Unit::Sheet {
        report.outline = document.page_names();
    }
    Ok(passages)
}
