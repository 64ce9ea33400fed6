use std::collections::HashMap;

use hayro::hayro_syntax::Pdf;
use hayro::hayro_syntax::object::{self, Array, Dict, Object};

use super::strings::text_at;
use crate::document::Landmark;

/// These also end the walk of a tree that loops.
const MOST_NODES: usize = 20_000;
const DEEPEST: u8 = 3;

pub(super) fn read(pdf: &Pdf) -> Option<Vec<Landmark>> {
    let root = pdf.xref().get::<Dict<'_>>(pdf.xref().root_id())?;
    let mut pending = vec![(root.get::<Dict<'_>>("Outlines")?.get::<Dict<'_>>("First")?, 1)];
    let pages: HashMap<_, _> = (pdf.pages().iter().enumerate())
        .filter_map(|(index, page)| Some((page.raw().obj_id()?.obj_number, index + 1)))
        .collect();
    let named = named_destinations(&root);
    let page_of = |entry: &Dict<'_>| {
        let target =
            entry.get::<Object<'_>>("Dest").or_else(|| entry.get::<Dict<'_>>("A")?.get("D"))?;
        let object = match target {
            Object::String(name) => *named.get(name.as_bytes())?,
            Object::Name(name) => page_object(root.get::<Dict<'_>>("Dests")?.get(name)?)?,
            direct => page_object(direct)?,
        };
        pages.get(&object).copied()
    };
    let mut landmarks = Vec::new();
    for _ in 0..MOST_NODES {
        let Some((entry, level)) = pending.pop() else { break };
        pending.extend(entry.get("Next").map(|next| (next, level)));
        pending
            .extend(entry.get("First").filter(|_| level < DEEPEST).map(|first| (first, level + 1)));
        let found = text_at(&entry, "Title").zip(page_of(&entry));
        landmarks.extend(found.map(|(title, page)| Landmark { level, title, page }));
    }
    (landmarks.len() > 1).then_some(landmarks)
}

fn page_object(destination: Object<'_>) -> Option<u32> {
    let array = match destination {
        Object::Dict(wrapper) => wrapper.get::<Array<'_>>("D")?,
        other => other.into_array()?,
    };
    Some(array.raw_iter().next()?.as_obj_ref()?.obj_number)
}

fn named_destinations(root: &Dict<'_>) -> HashMap<Vec<u8>, u32> {
    name_tree(root, "Dests")
        .into_iter()
        .filter_map(|(name, target)| Some((name, page_object(target)?)))
        .collect()
}

pub(super) fn name_tree<'a>(root: &Dict<'a>, tree: &str) -> Vec<(Vec<u8>, Object<'a>)> {
    let mut pending =
        Vec::from_iter(root.get::<Dict<'_>>("Names").and_then(|names| names.get::<Dict<'_>>(tree)));
    let mut entries = Vec::new();
    for _ in 0..MOST_NODES {
        let Some(node) = pending.pop() else { break };
        pending
            .extend(node.get::<Array<'_>>("Kids").iter().flat_map(Array::filter_iter::<Dict<'_>>));
        let Some(names) = node.get::<Array<'_>>("Names") else { continue };
        let mut items = names.flex_iter();
        while let Some(name) = items.next::<object::String<'_>>() {
            entries
                .extend(items.next::<Object<'_>>().map(|value| (name.as_bytes().to_vec(), value)));
        }
    }
    entries
}
