//! Paragraphs, lists, tables and frames.

use roxmltree::Node;

use super::Reader;
use super::styles::next_marker;
use crate::content::{Cell, Content, Inline, Style, Table};
use crate::formats::Xml;
use crate::formats::drawing::embedded_object;

/// A cell may say that it repeats to the edge of a sheet.
const MOST_REPEATS: usize = 64;

impl<'a> Reader<'a> {
    pub(super) fn blocks(&mut self, parent: Node<'a, 'a>, style: &Style) -> Vec<Content> {
        let mut contents = Vec::new();
        for node in parent.elements() {
            contents.extend(self.block(node, style));
            if matches!(parent.name(), "text" | "page" | "section") {
                contents.append(&mut self.asides);
            }
        }
        contents
    }

    pub(super) fn block(&mut self, node: Node<'a, 'a>, style: &Style) -> Vec<Content> {
        match node.name() {
            "p" | "h" => self.paragraph(node, style),
            "list" => self.list(node, None, 0, style),
            "table" => self.table(node, style),
            "soft-page-break" => vec![Content::PageBreak],
            "frame" => self.frame(node, style),
            "notes" => Vec::from_iter(Content::aside("Speaker notes", self.blocks(node, style))),
            "annotation" => Vec::from_iter(self.comment(node)),
            "change" | "change-start" | "change-end" => {
                Vec::from_iter(self.change(node, style).map(Content::Paragraph))
            }
            "tracked-changes" | "change-info" | "forms" => Vec::new(),
            name if name.ends_with("-source") => Vec::new(),
            _ => self.blocks(
                node,
                &Style {
                    hidden: style.hidden || node.attr("display") == Some("none"),
                    ..style.clone()
                },
            ),
        }
    }

    fn paragraph(&mut self, node: Node<'a, 'a>, outer: &Style) -> Vec<Content> {
        let mut stretches = vec![Inline::default(); 1 + usize::from(self.styles.begins_page(node))];
        self.spans(node, &self.styles.over(outer, node), &mut stretches);
        let mut level = (node.name() == "h")
            .then(|| node.number("outline-level").unwrap_or(1).clamp(1, 10))
            .or(self.styles.is_title(node).then_some(1));
        let mut contents = Vec::new();
        for (index, text) in stretches.into_iter().map(Inline::trimmed).enumerate() {
            contents.extend((index > 0).then_some(Content::PageBreak));
            contents.extend((!text.is_blank()).then(|| match level.take() {
                Some(level) => {
                    let is_counted = node.name() == "h"
                        && self.styles.outline.is_some()
                        && node.parent().is_none_or(|parent| parent.name() != "list-item");
                    let number = is_counted.then(|| {
                        next_marker(self.styles.outline, &mut self.heading_counts, level - 1, None)
                    });
                    let mut title =
                        Inline::from(number.filter(|number| number != "-").unwrap_or_default());
                    title.join(" ", text);
                    Content::Heading(level as u8, title)
                }
                None => Content::Paragraph(text),
            }));
        }
        contents
    }

    fn list(
        &mut self,
        list: Node<'a, 'a>,
        outer: Option<Node<'a, 'a>>,
        depth: usize,
        style: &Style,
    ) -> Vec<Content> {
        let design = self.styles.list(list).or(outer);
        let key = design.and_then(|design| design.attr("name"));
        if depth == 0 && !list.is_set("continue-numbering") && list.attr("continue-list").is_none()
        {
            self.list_counts.remove(&key);
        }
        let mut contents = Vec::new();
        for item in list.elements() {
            let mut is_unmarked = item.name() == "list-item";
            for child in item.elements() {
                if child.name() == "list" {
                    contents.extend(self.list(child, design, depth + 1, style));
                    continue;
                }
                for block in self.block(child, style) {
                    let is_text = matches!(block, Content::Paragraph(_) | Content::Heading(..));
                    let marker = (is_text && std::mem::take(&mut is_unmarked)).then(|| {
                        next_marker(
                            design,
                            self.list_counts.entry(key).or_default(),
                            depth,
                            item.number("start-value"),
                        )
                    });
                    contents.push(match (block, marker.filter(|marker| !marker.is_empty())) {
                        (Content::Paragraph(text), Some(marker)) => {
                            Content::Item { depth: depth as u8, marker, text }
                        }
                        (Content::Heading(level, text), Some(marker)) => {
                            let mut title = Inline::from(marker);
                            title.join(" ", text);
                            Content::Heading(level, title)
                        }
                        (block, _) => block,
                    });
                }
            }
        }
        contents
    }

    fn table(&mut self, node: Node<'a, 'a>, style: &Style) -> Vec<Content> {
        let mut table = Table::new(Vec::new());
        let mut new_pages = Vec::from_iter(self.styles.begins_page(node).then_some(0));
        let is_own = |inner: &Node<'a, 'a>| {
            inner.ancestors().skip(1).find(|outer| outer.name() == "table") == Some(node)
        };
        for row in node
            .descendants()
            .filter(|inner| matches!(inner.name(), "table-row" | "soft-page-break"))
            .filter(is_own)
        {
            if row.name() == "soft-page-break" {
                new_pages
                    .extend(Some(table.rows.len()).filter(|row| new_pages.last() != Some(row)));
                continue;
            }
            let mut cells = Vec::new();
            for cell in row.all("table-cell") {
                let count = |name| cell.number(name).unwrap_or(1);
                let read = Cell::spanning(
                    Content::flatten(self.blocks(cell, style)),
                    count("number-columns-spanned"),
                    count("number-rows-spanned"),
                );
                cells.extend(std::iter::repeat_n(
                    read,
                    count("number-columns-repeated").min(MOST_REPEATS),
                ));
            }
            table.rows.push(cells);
        }
        if table.is_blank() { Vec::new() } else { table.across_pages(&new_pages) }
    }

    /// A frame's later children stand in for its first, where a program cannot show that.
    fn frame(&mut self, frame: Node<'a, 'a>, style: &Style) -> Vec<Content> {
        let Some(inner) = frame.elements().next() else { return Vec::new() };
        let part = inner.attr("href").unwrap_or_default().trim_start_matches("./");
        match (inner.name(), frame.attr("class")) {
            (_, Some("page-number")) => Vec::new(),
            (_, Some("title")) => Vec::from_iter(
                Some(Content::flatten(self.blocks(inner, style)))
                    .filter(|title| !title.is_blank())
                    .map(|title| Content::Heading(1, title)),
            ),
            ("image", _) => {
                let description = frame
                    .child("desc")
                    .or(frame.child("title"))
                    .map(Xml::all_text)
                    .unwrap_or_default();
                vec![Content::Picture(description.into(), self.package.picture(part))]
            }
            ("object" | "object-ole", _) => object(self.package, part),
            _ => self.block(inner, style),
        }
    }
}

/// A chart's data, or a formula as it was typed.
pub(crate) fn object(package: &crate::formats::Package, part: &str) -> Vec<Content> {
    let read = package.xml(&format!("{}/content.xml", part.trim_end_matches('/')), |root| {
        let Some(table) = root.within("chart").and_then(|chart| chart.within("table")) else {
            return Some(vec![Content::Paragraph(root.within("annotation")?.all_text().into())]);
        };
        let title = root.within("title").map_or("untitled".to_owned(), Xml::all_text);
        let rows = table.all_within("table-row").map(|row| {
            row.elements()
                .map(|cell| {
                    cell.child("p")
                        .map(Xml::all_text)
                        .filter(|value| value != "NaN")
                        .unwrap_or_default()
                })
                .collect()
        });
        Some(vec![
            Content::Aside("Chart".to_owned(), title.into()),
            Content::Table(Table::of_text(rows)),
        ])
    });
    read.ok().flatten().unwrap_or_else(|| vec![embedded_object(None)])
}
