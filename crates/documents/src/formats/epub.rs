use alcove_protocol::{Problem, Result};

use super::package::resolve;
use super::{Flow, Package, Xml, html};
use crate::content::Content;
use crate::origin::damaged;

pub(super) fn read(package: &Package) -> Result<Flow> {
    let index = package.xml("META-INF/container.xml", |root| {
        Some(root.within("rootfile")?.attr("full-path")?.to_owned())
    })?;
    let index = index.ok_or_else(|| damaged("its index is missing"))?;
    let (about, chapters) = package.xml(&index, |root| {
        let chapter = |entry: roxmltree::Node<'_, '_>| {
            let item =
                root.all_within("item").find(|item| item.attr("id") == entry.attribute("idref"))?;
            Some(resolve(&index, item.attr("href")?))
        };
        let about = Vec::from_iter(
            ["title", "creator"]
                .into_iter()
                .flat_map(|name| root.all_within(name))
                .map(Xml::all_text),
        );
        (about.join(", "), Vec::from_iter(root.all_within("itemref").filter_map(chapter)))
    })?;
    let encrypted = package.text("META-INF/encryption.xml").unwrap_or_default();
    let mut contents =
        Vec::from_iter(Content::aside("Book", vec![Content::Paragraph(about.into())]));
    for chapter in chapters {
        if encrypted.contains(&chapter) {
            return Err(Problem::new("it is locked by its seller's copy protection")
                .hint("Ask the seller for a copy without it."));
        }
        contents.extend(html::read_chapter(&package.text(&chapter)?, &|address| {
            package.picture(&resolve(&chapter, address))
        })?);
    }
    Ok(Flow::in_parts(contents))
}
