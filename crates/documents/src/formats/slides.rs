//! PowerPoint.

use std::collections::HashMap;

use alcove_protocol::Result;
use roxmltree::Node;

use super::{Drawing, Flow, Package, Xml};
use crate::content::Content;
use crate::document::{Page, Unit};

pub(super) fn read(package: &Package) -> Result<Flow> {
    let main = package.main_part()?;
    let relations = package.relations(&main)?;
    let parts = package.xml(&main, |root| {
        let slides = root.child("sldIdLst").into_iter().flat_map(Xml::elements);
        Vec::from_iter(
            slides.map(|slide| relations.target(slide.relation("id")).unwrap_or_default()),
        )
    })?;
    let mut authors = HashMap::new();
    for part in relations.of_kind("commentAuthors").chain(relations.of_kind("authors")) {
        package.xml(part, |root| {
            authors.extend(root.elements().filter_map(|author| {
                Some((author.attr("id")?.to_owned(), author.attr("name")?.to_owned()))
            }))
        })?;
    }
    let page = |part| {
        slide(package, part, &authors)
            .unwrap_or_else(|problem| Page { unread: Some(problem), ..Page::default() })
    };
    Ok(Flow::new(Unit::Slide, parts.into_iter().map(page).collect()))
}

fn slide(package: &Package, part: &str, authors: &HashMap<String, String>) -> Result<Page> {
    let relations = &package.relations(part)?;
    let drawing = Drawing { package, relations };
    let (mut contents, is_hidden) = package.xml(part, |root| {
        (
            root.child("cSld/spTree").map(|tree| drawing.shapes(tree)).unwrap_or_default(),
            matches!(root.attr("show"), Some("0" | "false")),
        )
    })?;
    contents.sort_by_key(|content| !matches!(content, Content::Heading(..)));
    for notes in relations.of_kind("notesSlide") {
        let drawing = Drawing { package, relations: &package.relations(notes)? };
        let said = package
            .xml(notes, |root| root.child("cSld/spTree").map(|tree| drawing.shapes(tree)))?;
        contents.extend(Content::aside("Speaker notes", said.unwrap_or_default()));
    }
    for comments in relations.of_kind("comments") {
        package.xml(comments, |root| {
            contents.extend(root.descendants().filter_map(|node| comment(node, &drawing, authors)))
        })?;
    }
    Ok(Page { title: is_hidden.then(|| "hidden".to_owned()), ..Page::of(contents) })
}

fn comment<'a>(
    node: Node<'a, 'a>,
    drawing: &Drawing<'_>,
    authors: &HashMap<String, String>,
) -> Option<Content> {
    let author =
        authors.get(node.attr("authorId").filter(|_| matches!(node.name(), "cm" | "reply"))?);
    let text = match node.child("txBody") {
        Some(body) => drawing.paragraphs(body, false),
        None => vec![Content::Paragraph(node.child("text")?.all_text().into())],
    };
    Content::aside(Content::comment_label(author.map_or("", String::as_str), ""), text)
}
