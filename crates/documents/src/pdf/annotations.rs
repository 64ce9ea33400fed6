//! What lies on top of a page: form fields, comments and links.

use hayro::hayro_interpret::TransformExt;
use hayro::hayro_syntax::object::{self, Array, Dict, Object};
use hayro::hayro_syntax::page::Page;
use hayro::kurbo;

use super::canvas::rect;
use super::strings::{text, text_at};
use crate::content::Content;
use crate::layout::{Marks, Rect};

const PUSH_BUTTON: u32 = 1 << 16;
const HIDDEN: u32 = 1 << 1;

/// Writes the values of fields where they stand, and returns all that is to follow the page's text.
pub(super) fn read(page: &Page<'_>, marks: &mut Marks) -> Vec<Content> {
    let transform = page.initial_transform(true).to_kurbo();
    let on_page =
        |corners: &[f64]| {
            rect(transform.transform_rect_bbox(kurbo::Rect::new(
                corners[0], corners[1], corners[2], corners[3],
            )))
        };
    let annotations = page.raw().get::<Array<'_>>("Annots");
    let (mut asides, mut fields, mut links) = (Vec::new(), Vec::new(), Vec::new());
    for annotation in annotations.iter().flat_map(Array::filter_iter::<Dict<'_>>) {
        let bounds = annotation.get::<object::Rect>("Rect").map_or_else(Rect::default, |bounds| {
            on_page(&[bounds.x0, bounds.y0, bounds.x1, bounds.y1])
        });
        let said = text_at(&annotation, "Contents").unwrap_or_default();
        let author = text_at(&annotation, "T").unwrap_or_default();
        match name_at(&annotation, "Subtype").as_deref().unwrap_or_default() {
            "Widget" => fields.extend(field(&annotation, bounds, marks)),
            "Link" => {
                let address =
                    annotation.get::<Dict<'_>>("A").and_then(|action| text_at(&action, "URI"));
                let words = words_in(marks, &[bounds]);
                links.extend(
                    address
                        .filter(|address| !is_spelled_out(&words, address))
                        .map(|address| format!("{words}: {address}")),
                );
            }
            kind @ ("Highlight" | "Underline" | "Squiggly" | "StrikeOut" | "Redact") => {
                let corners: Vec<f64> = annotation.get("QuadPoints").unwrap_or_default();
                let mut areas: Vec<_> = (corners.chunks_exact(8))
                    .map(|quad| on_page(quad).union(on_page(&quad[4..])))
                    .collect();
                areas.extend(areas.is_empty().then_some(bounds));
                let label = Content::comment_label(&author, &words_in(marks, &areas));
                let what = match kind {
                    "StrikeOut" => "struck out",
                    "Redact" => "marked for redaction",
                    _ => "highlighted",
                };
                let said =
                    if said.is_empty() { what.to_owned() } else { format!("({what}) {said}") };
                asides.push(Content::Aside(label, said.into()));
            }
            "Popup" => {}
            "Stamp" if said.is_empty() => asides.push(Content::Aside(
                "Stamp".to_owned(),
                name_at(&annotation, "Name").unwrap_or_default().into(),
            )),
            "Ink" if said.is_empty() => {
                asides.push(Content::Note("Something is drawn by hand on this page.".to_owned()))
            }
            _ if said.trim().is_empty() => {}
            _ => asides.push(Content::Aside(Content::comment_label(&author, ""), said.into())),
        }
    }
    fields.dedup();
    links.dedup();
    let lists = [("Form fields", fields), ("Links", links)]
        .into_iter()
        .filter(|(_, list)| !list.is_empty());
    lists
        .map(|(label, list)| Content::Aside(label.to_owned(), list.join("\n").into()))
        .chain(asides)
        .collect()
}

fn is_spelled_out(words: &str, address: &str) -> bool {
    let address = address.to_lowercase();
    words.split(' ').all(|word| {
        address.contains(word.to_lowercase().trim_matches(|sign: char| !sign.is_alphanumeric()))
    }) && (words.contains(['.', '/']) || words.is_empty())
}

fn name_at(dictionary: &Dict<'_>, key: &str) -> Option<String> {
    Some(dictionary.get::<object::Name<'_>>(key)?.as_str().to_owned())
}

/// Gives `name = value` for a field that is filled in.
fn field(widget: &Dict<'_>, bounds: Rect, marks: &mut Marks) -> Option<String> {
    let lineage: Vec<_> =
        std::iter::successors(Some(widget.clone()), |field| field.get("Parent")).take(32).collect();
    let flags: u32 = lineage.iter().find_map(|field| field.get("Ff")).unwrap_or(0);
    let value = lineage.iter().find_map(|field| field.get::<Object<'_>>("V"));
    let (shown, value) = match lineage.iter().find_map(|field| name_at(field, "FT"))?.as_str() {
        "Btn" if flags & PUSH_BUTTON != 0 => return None,
        "Btn" => match name_at(widget, "AS")
            .or_else(|| value.map(value_text))
            .filter(|state| state != "Off")
        {
            Some(state) => ("☒".to_owned(), state),
            None => ("☐".to_owned(), String::new()),
        },
        "Sig" => {
            let signer = text_at(&value?.into_dict()?, "Name").map(|name| format!(" by {name}"));
            (String::new(), format!("signed{} (not verified)", signer.unwrap_or_default()))
        }
        _ => value
            .map(value_text)
            .map(|value| as_offered(&lineage, value))
            .map(|value| (value.replace(['\r', '\n'], " "), value))?,
    };
    let is_hidden = widget.get::<u32>("F").is_some_and(|flags| flags & HIDDEN != 0);
    if !shown.is_empty() && !is_hidden && bounds.area() > 0.0 {
        let size = bounds.height().min(10.0);
        let right = bounds.right.min(bounds.left + 1.0 + 0.5 * size * shown.chars().count() as f32);
        let bottom = (bounds.centre().1 + 0.3 * size).min(bounds.top + 1.5 * size);
        marks.write(&shown, Rect { left: bounds.left + 1.0, top: bottom - size, right, bottom });
    }
    let name = ["TU", "T"]
        .into_iter()
        .find_map(|key| lineage.iter().find_map(|field| text_at(field, key)));
    let hidden = if is_hidden { " (hidden)" } else { "" };
    (!value.is_empty()).then(|| format!("{}{hidden} = {value}", name.unwrap_or_default()))
}

/// A list may show other words than the value that it stores.
fn as_offered(lineage: &[Dict<'_>], value: String) -> String {
    let options = lineage.iter().find_map(|field| field.get::<Array<'_>>("Opt"));
    let pairs = options.iter().flat_map(Array::filter_iter::<Vec<object::String<'_>>>);
    let mut offered =
        pairs.filter(|pair| pair.first().is_some_and(|stored| text(stored.as_bytes()) == value));
    offered.find_map(|pair| Some(text(pair.get(1)?.as_bytes()))).unwrap_or_else(|| value.clone())
}

fn value_text(value: Object<'_>) -> String {
    match value {
        Object::String(value) => text(value.as_bytes()),
        Object::Name(value) => value.as_str().to_owned(),
        Object::Stream(value) => value.decoded().map(|bytes| text(&bytes)).unwrap_or_default(),
        Object::Array(values) => values
            .filter_iter::<object::String<'_>>()
            .map(|value| text(value.as_bytes()))
            .collect::<Vec<_>>()
            .join(", "),
        _ => String::new(),
    }
}

fn words_in(marks: &Marks, areas: &[Rect]) -> String {
    let (mut words, mut end) = (String::new(), 0.0);
    for glyph in
        marks.glyphs.iter().filter(|glyph| areas.iter().any(|area| area.holds(glyph.centre())))
    {
        if (glyph.origin.0 - end).abs() > 0.15 * glyph.size {
            words.push(' ');
        }
        words.push(glyph.letter);
        end = glyph.origin.0 + glyph.advance;
    }
    words.split_whitespace().collect::<Vec<_>>().join(" ")
}
