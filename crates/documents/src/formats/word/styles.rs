//! Word's styles, as far as they make headings, lists and hidden text.

use std::collections::HashMap;

use roxmltree::Node;

use crate::content::{Script, Style};
use crate::formats::Xml;

#[derive(Default)]
pub(super) struct Styles<'a>(HashMap<&'a str, Node<'a, 'a>>);

impl<'a> Styles<'a> {
    pub(super) fn of(root: Node<'a, 'a>) -> Self {
        Self(root.all("style").filter_map(|style| Some((style.attr("styleId")?, style))).collect())
    }

    /// The style, and then those that it is based on.
    pub(super) fn lineage(&self, id: Option<&str>) -> Vec<Node<'a, 'a>> {
        let find = |id: Option<&str>| self.0.get(id?).copied();
        std::iter::successors(find(id), |style| find(style.value("basedOn"))).take(20).collect()
    }
}

/// `sources` are a paragraph and its style's lineage.
pub(super) fn heading_level<'a>(sources: &[Node<'a, 'a>]) -> Option<u8> {
    let level = |source: &Node<'a, 'a>| {
        let name = source.value("name").unwrap_or_default().to_lowercase();
        let outline = source
            .value("pPr/outlineLvl")
            .and_then(|level| level.parse::<u8>().ok()?.checked_add(1));
        outline
            .or_else(|| name.strip_prefix("heading ")?.parse().ok())
            .or((name == "title").then_some(1))
    };
    sources.iter().find_map(level).filter(|&level| level <= 9)
}

/// Lays the run properties of `source` over `style`.
pub(super) fn apply<'a>(source: Node<'a, 'a>, style: &mut Style) {
    for property in source.child("rPr").into_iter().flat_map(Xml::elements) {
        let value = property.attr("val");
        let is_on = !matches!(value, Some("0" | "false" | "off"));
        match property.name() {
            "b" => style.bold = is_on,
            "i" => style.italic = is_on,
            "strike" => style.struck = is_on,
            "dstrike" => style.struck |= is_on,
            "vanish" => style.hidden = is_on,
            // In half points.
            "sz" => style.hidden |= matches!(value, Some("1" | "2" | "3")),
            "vertAlign" => {
                style.script = match value {
                    Some("superscript") => Some(Script::Above),
                    Some("subscript") => Some(Script::Below),
                    _ => None,
                }
            }
            _ => {}
        }
    }
}

/// White on the bare page. Shading, a table's style or a shape could each lie behind it.
pub(super) fn is_white_on_white<'a>(run: Node<'a, 'a>, paragraph_styles: &[Node<'a, 'a>]) -> bool {
    let is_shaded = |source: &Node<'a, 'a>| {
        let mut fills =
            ["rPr/shd", "pPr/shd"].into_iter().filter_map(|path| source.child(path)?.attr("fill"));
        fills.any(|fill| !["auto", "FFFFFF"].contains(&fill))
            || source.child("rPr/highlight").is_some()
    };
    run.value("rPr/color").is_some_and(|colour| colour.eq_ignore_ascii_case("FFFFFF"))
        && !paragraph_styles.iter().any(is_shaded)
        && !run.ancestors().any(|outer| {
            is_shaded(&outer) || matches!(outer.name(), "tc" | "txbxContent" | "hdr" | "ftr")
        })
}
