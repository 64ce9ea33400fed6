//! OpenDocument's styles, as far as they change what text means.

use std::collections::HashMap;

use roxmltree::Node;

use crate::content::{Numeral, Script, Style};
use crate::formats::Xml;

pub(super) struct Styles<'a> {
    named: HashMap<&'a str, Node<'a, 'a>>,
    lists: HashMap<&'a str, Node<'a, 'a>>,
    pub outline: Option<Node<'a, 'a>>,
}

impl<'a> Styles<'a> {
    /// A style in a later root replaces one of the same name.
    pub(super) fn of(roots: [Node<'a, 'a>; 2]) -> Self {
        let all = || {
            roots
                .into_iter()
                .flat_map(Xml::elements)
                .filter(|group| group.name().ends_with("styles"))
                .flat_map(Xml::elements)
        };
        let by_name = |kind| {
            all()
                .filter(|style| style.name() == kind)
                .filter_map(|style| Some((style.attr("name")?, style)))
                .collect()
        };
        Self {
            named: by_name("style"),
            lists: by_name("list-style"),
            outline: all().find(|style| style.name() == "outline-style"),
        }
    }

    fn lineage(&self, node: Node<'a, 'a>) -> Vec<Node<'a, 'a>> {
        let find = |name: Option<&str>| self.named.get(name?).copied();
        std::iter::successors(find(node.attr("style-name")), |style| {
            find(style.attr("parent-style-name"))
        })
        .take(20)
        .collect()
    }

    pub(super) fn property(&self, node: Node<'a, 'a>, name: &str) -> Option<&'a str> {
        self.lineage(node)
            .into_iter()
            .flat_map(Xml::elements)
            .find_map(|properties| properties.attr(name))
    }

    pub(super) fn is_title(&self, node: Node<'a, 'a>) -> bool {
        self.lineage(node).iter().any(|style| style.attr("name") == Some("Title"))
    }

    pub(super) fn begins_page(&self, node: Node<'a, 'a>) -> bool {
        self.property(node, "break-before") == Some("page")
            || self
                .lineage(node)
                .first()
                .and_then(|style| style.attr("master-page-name"))
                .is_some_and(|name| !name.is_empty())
    }

    pub(super) fn list(&self, node: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
        self.lists.get(node.attr("style-name")?).copied()
    }

    /// `outer`, under the style that `node` names.
    pub(super) fn over(&self, outer: &Style, node: Node<'a, 'a>) -> Style {
        let mut style = outer.clone();
        for properties in
            self.lineage(node).into_iter().rev().filter_map(|style| style.child("text-properties"))
        {
            for attribute in properties.attributes() {
                match (attribute.name(), attribute.value()) {
                    ("font-weight", weight) => style.bold = weight != "normal",
                    ("font-style", slant) => style.italic = slant != "normal",
                    ("text-line-through-style", line) => style.struck = line != "none",
                    ("display", display) => style.hidden = display == "none",
                    ("text-position", rise) if rise.starts_with('0') => style.script = None,
                    ("text-position", rise) => {
                        style.script = Some(if rise.starts_with(['-']) || rise.starts_with("sub") {
                            Script::Below
                        } else {
                            Script::Above
                        })
                    }
                    _ => {}
                }
            }
        }
        style
    }
}

/// Counts one more item at `depth` of a list or outline of `design`, and gives its marker.
pub(super) fn next_marker<'a>(
    design: Option<Node<'a, 'a>>,
    counts: &mut Vec<usize>,
    depth: usize,
    restart: Option<usize>,
) -> String {
    let level =
        |depth: usize| design?.elements().find(|level| level.number("level") == Some(depth + 1));
    let start = |depth| level(depth).and_then(|level| level.number("start-value")).unwrap_or(1);
    let number =
        restart.or(counts.get(depth).map(|count| count.saturating_add(1))).unwrap_or(start(depth));
    counts.truncate(depth);
    counts.extend((counts.len()..depth).map(start));
    counts.push(number);
    let Some(this) = level(depth).filter(|level| level.attr("num-format").is_some()) else {
        return "-".to_owned();
    };
    let shown = (depth + 1).saturating_sub(this.number("display-levels").unwrap_or(1))..=depth;
    let numeral = |depth| {
        level(depth)?.attr("num-format").filter(|sample| !sample.is_empty()).map(Numeral::like)
    };
    let numbers =
        Vec::from_iter(shown.filter_map(|depth| Some(numeral(depth)?.write(counts[depth]))))
            .join(".");
    format!(
        "{}{numbers}{}",
        this.attr("num-prefix").unwrap_or_default(),
        this.attr("num-suffix").unwrap_or_default()
    )
    .trim()
    .to_owned()
}
