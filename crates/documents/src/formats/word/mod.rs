//! Word.

mod body;
mod math;
mod numbering;
mod runs;
mod styles;

use std::collections::HashMap;

use alcove_protocol::Result;
use roxmltree::{Document, Node};

use super::package::Relations;
use super::{Drawing, Flow, Package, Xml, xml};
use crate::content::{Content, Inline, Style};
use numbering::Numbering;
use styles::Styles;

/// What carries on from one paragraph to the next.
struct Reader<'a> {
    drawing: Drawing<'a>,
    styles: &'a Styles<'a>,
    numbering: Numbering<'a>,
    /// Footnotes, endnotes and comments that the text has not yet referred to, by element and id.
    notes: HashMap<(&'a str, String), (String, Inline)>,
    note_count: usize,
    /// The text under each comment whose range has begun, and whether the range is still open.
    commented: HashMap<&'a str, (String, bool)>,
    /// What follows the paragraph or table in hand.
    asides: Vec<Content>,
    /// The open fields: each one's instruction, and whether its result has begun.
    fields: Vec<(String, bool)>,
    /// Of the run in hand.
    font: &'a str,
    /// No text has come since the last page break.
    is_page_fresh: bool,
}

pub(super) fn read(package: &Package) -> Result<Flow> {
    let main = package.main_part()?;
    let relations = package.relations(&main)?;
    let optional = |kind| {
        relations.of_kind(kind).next().map_or(Ok("<none/>".to_owned()), |part| package.text(part))
    };
    let texts = [package.text(&main)?, optional("styles")?, optional("numbering")?];
    let trees: Vec<Document<'_>> =
        texts.iter().map(|text| xml::parse(text)).collect::<Result<_>>()?;
    let [body, styles, numbering] = [0, 1, 2].map(|index| trees[index].root_element());
    let styles = &Styles::of(styles);

    let (mut notes, mut margins) = (HashMap::new(), Vec::new());
    for kind in ["footnotes", "endnotes", "comments", "header", "footer"] {
        for part in relations.of_kind(kind) {
            let (text, own) = (package.text(part)?, package.relations(part)?);
            let tree = xml::parse(&text)?;
            let mut reader = Reader::new(package, &own, styles, numbering);
            let mut read = |parent| Content::flatten(reader.blocks(parent, &Style::default()));
            if let Some(kind) = kind.strip_suffix('s') {
                for note in tree
                    .root_element()
                    .elements()
                    .filter(|note| note.attr("type").is_none_or(|kind| kind == "normal"))
                {
                    notes.insert(
                        (kind, note.attr("id").unwrap_or_default().to_owned()),
                        (note.attr("author").unwrap_or_default().to_owned(), read(note)),
                    );
                }
            } else {
                margins.push((
                    if kind == "header" { "Header" } else { "Footer" },
                    read(tree.root_element()),
                ));
            }
        }
    }
    let mut contents = Vec::new();
    for (index, (label, text)) in margins.iter().enumerate() {
        if !text.is_blank() && !margins[..index].contains(&margins[index]) {
            contents.push(Content::Aside((*label).to_owned(), text.clone()));
        }
    }
    let mut reader = Reader { notes, ..Reader::new(package, &relations, styles, numbering) };
    contents.extend(reader.blocks(body.child("body").unwrap_or(body), &Style::default()));
    let mut strays =
        Vec::from_iter(reader.notes.into_iter().filter(|((kind, _), _)| *kind == "comment"));
    strays.sort_by(|one, other| one.0.cmp(&other.0));
    contents.extend(
        strays
            .into_iter()
            .map(|(_, (author, text))| Content::Aside(Content::comment_label(&author, ""), text)),
    );
    // Only Word itself records where its pages began.
    Ok(if texts[0].contains("lastRenderedPageBreak") {
        Flow::in_pages(contents)
    } else {
        Flow::in_parts(contents)
    })
}

impl<'a> Reader<'a> {
    fn new(
        package: &'a Package,
        relations: &'a Relations,
        styles: &'a Styles<'a>,
        numbering: Node<'a, 'a>,
    ) -> Self {
        Self {
            drawing: Drawing { package, relations },
            styles,
            numbering: Numbering::of(numbering),
            notes: HashMap::new(),
            note_count: 0,
            commented: HashMap::new(),
            asides: Vec::new(),
            fields: Vec::new(),
            font: "",
            is_page_fresh: true,
        }
    }
}
