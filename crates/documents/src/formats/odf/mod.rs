//! OpenDocument text and slides. Spreadsheets are read with the other workbooks.

mod body;
mod spans;
mod styles;

use std::collections::HashMap;

use alcove_protocol::Result;
use roxmltree::Node;

use super::{Flow, Package, Xml, locked, xml};
use crate::content::{Change, Content, Style};
use crate::document::{Page, Unit};
pub(crate) use body::object;
use styles::Styles;

struct Reader<'a> {
    package: &'a Package,
    styles: Styles<'a>,
    /// Tracked changes, by id.
    changes: HashMap<&'a str, Node<'a, 'a>>,
    /// The controls of its forms, by id.
    controls: HashMap<&'a str, Node<'a, 'a>>,
    /// The change that the text in hand belongs to.
    insertion: Option<Change>,
    /// By the name of each list's style.
    list_counts: HashMap<Option<&'a str>, Vec<usize>>,
    heading_counts: Vec<usize>,
    note_count: usize,
    /// What follows the paragraph or table in hand.
    asides: Vec<Content>,
}

pub(crate) fn refuse_locked(package: &Package) -> Result<()> {
    if !package.text("META-INF/manifest.xml").unwrap_or_default().contains("encryption-data") {
        return Ok(());
    }
    let hint = "Alcove cannot unlock OpenDocument files. Save a copy without the password.";
    Err(alcove_protocol::Problem::new(locked(None).cause).hint(hint))
}

pub(super) fn read(package: &Package) -> Result<Flow> {
    refuse_locked(package)?;
    let texts =
        [package.text("styles.xml").unwrap_or("<none/>".to_owned()), package.text("content.xml")?];
    let trees = [xml::parse(&texts[0])?, xml::parse(&texts[1])?];
    let roots = [trees[0].root_element(), trees[1].root_element()];
    let body = roots[1].child("body").and_then(|body| body.elements().next()).unwrap_or(roots[1]);
    let changes = body
        .all("tracked-changes")
        .flat_map(Xml::elements)
        .filter_map(|region| Some((region.attr("id")?, region.elements().next()?)));
    let mut reader = Reader {
        package,
        styles: Styles::of(roots),
        changes: changes.collect(),
        controls: body
            .all("forms")
            .flat_map(|forms| forms.descendants())
            .filter_map(|control| Some((control.attr("id")?, control)))
            .collect(),
        insertion: None,
        list_counts: HashMap::new(),
        heading_counts: Vec::new(),
        note_count: 0,
        asides: Vec::new(),
    };
    if body.name() != "text" {
        return Ok(Flow::new(
            Unit::Slide,
            body.all("page").map(|page| reader.slide(page)).collect(),
        ));
    }
    let (mut contents, mut seen) = (Vec::new(), Vec::new());
    for margin in roots[0].all_within("master-page").flat_map(Xml::elements) {
        let label = ["Header", "Footer"]
            .into_iter()
            .find(|label| margin.name().starts_with(&label.to_lowercase()));
        if let Some(label) = label.filter(|_| !seen.contains(&margin.all_text())) {
            seen.push(margin.all_text());
            contents.extend(Content::aside(label, reader.blocks(margin, &Style::default())));
        }
    }
    let mut text = reader.blocks(body, &Style::default());
    text.drain(..usize::from(matches!(text.first(), Some(Content::PageBreak))));
    contents.append(&mut text);
    Ok(if body.is_set("use-soft-page-breaks") {
        Flow::in_pages(contents)
    } else {
        Flow::in_parts(contents)
    })
}

impl<'a> Reader<'a> {
    fn slide(&mut self, page: Node<'a, 'a>) -> Page {
        let mut contents = self.blocks(page, &Style::default());
        contents.sort_by_key(|content| !matches!(content, Content::Heading(..)));
        let is_hidden = self.styles.property(page, "visibility") == Some("hidden");
        Page { title: is_hidden.then(|| "hidden".to_owned()), ..Page::of(contents) }
    }
}
