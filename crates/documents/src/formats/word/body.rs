//! Paragraphs and tables.

use roxmltree::Node;

use super::runs::{Paragraph, tracked};
use super::{Reader, styles};
use crate::content::{Cell, Content, Inline, Style, Table};
use crate::formats::Xml;

impl<'a> Reader<'a> {
    pub(super) fn blocks(&mut self, parent: Node<'a, 'a>, style: &Style) -> Vec<Content> {
        let mut contents = Vec::new();
        for node in parent.elements() {
            match node.name() {
                "p" => contents.extend(self.paragraph(node, style)),
                "tbl" => contents.extend(self.table(node, style)),
                "commentRangeStart" | "commentRangeEnd" => self.mark_comment(node),
                "altChunk" => contents.push(Content::Note(
                    "A passage in another format is not read. Saving the file in Word converts it."
                        .to_owned(),
                )),
                "sdtPr" | "sectPr" | "tcPr" | "Fallback" => {}
                _ => contents.extend(self.blocks(node, &tracked(node, style))),
            }
            if !parent.ancestors().any(|outer| outer.name() == "tc") {
                contents.append(&mut self.asides);
            }
        }
        contents
    }

    /// A page break cuts it in two.
    fn paragraph(&mut self, node: Node<'a, 'a>, outer: &Style) -> Vec<Content> {
        let lineage = self.styles.lineage(node.value("pPr/pStyle"));
        let mut style = outer.clone();
        lineage.iter().rev().for_each(|source| styles::apply(*source, &mut style));
        let sources = [&[node], &lineage[..]].concat();
        let mut paragraph =
            Paragraph { lineage, stretches: vec![Inline::default()], attached: Vec::new() };
        self.runs(node, &style, &mut paragraph);
        // One that was never closed must not swallow the rest of the document.
        self.fields.retain(|field| field.1);

        let is_deleted = node.child("pPr/rPr/del").or(node.child("pPr/rPr/moveFrom")).is_some();
        let mut marker = self.numbering.next(&sources, !is_deleted);
        let mut level = styles::heading_level(&sources);
        let mut contents = Vec::new();
        for (index, text) in paragraph.stretches.into_iter().map(Inline::trimmed).enumerate() {
            contents.extend((index > 0).then_some(Content::PageBreak));
            if text.is_blank() {
                continue;
            }
            contents.push(match (level.take(), marker.take()) {
                (Some(level), marker) => {
                    let mut title = Inline::from(marker.map(|marker| marker.1).unwrap_or_default());
                    title.join(" ", text.restyled(|style| style.italic = false));
                    Content::Heading(level, title)
                }
                (None, Some((depth, marker))) => Content::Item { depth, marker, text },
                (None, None) => Content::Paragraph(text),
            });
        }
        contents.append(&mut paragraph.attached);
        contents
    }

    fn table(&mut self, node: Node<'a, 'a>, style: &Style) -> Vec<Content> {
        let mut table = Table::new(Vec::new());
        // For each column, the cell that a vertical merge there would go on with.
        let mut above: Vec<(usize, usize)> = Vec::new();
        let mut new_pages = Vec::new();
        for (index, row) in own(node, "tr").into_iter().enumerate() {
            let style = row
                .child("trPr")
                .into_iter()
                .flat_map(Xml::elements)
                .fold(style.clone(), |style, mark| tracked(mark, &style));
            let skipped = row
                .value("trPr/gridBefore")
                .and_then(|count| count.parse().ok())
                .unwrap_or(0_usize)
                .min(64);
            let (mut cells, mut column, mut breaks) = (vec![Cell::new(""); skipped], skipped, 0);
            for cell in own(row, "tc") {
                self.is_page_fresh &= column == skipped;
                let blocks = self.blocks(cell, &style);
                breaks = breaks
                    .max(blocks.iter().filter(|block| matches!(block, Content::PageBreak)).count());
                let new = Cell::spanning(
                    Content::flatten(blocks),
                    cell.value("tcPr/gridSpan").and_then(|span| span.parse().ok()).unwrap_or(1),
                    1,
                );
                let goes_on = |merge| {
                    cell.child(merge).is_some_and(|merge| merge.attr("val") != Some("restart"))
                };
                let width = new.columns;
                let upper = above.get(column).and_then(|&(row, place)| {
                    table
                        .rows
                        .get_mut(row)?
                        .get_mut(place)
                        .filter(|upper| row + upper.rows == index)
                });
                match (upper, cells.last_mut()) {
                    (Some(upper), _) if goes_on("tcPr/vMerge") => {
                        upper.rows += 1;
                        upper.text.join("\n", new.text);
                    }
                    (_, Some(left)) if goes_on("tcPr/hMerge") => left.columns += width,
                    _ => {
                        above.resize(above.len().max(column + width), (usize::MAX, 0));
                        above[column] = (index, cells.len());
                        cells.push(new);
                    }
                }
                column += width;
            }
            new_pages.extend(std::iter::repeat_n(index, breaks));
            table.header_rows +=
                usize::from(index == table.header_rows && row.child("trPr/tblHeader").is_some());
            table.rows.push(cells);
        }
        if table.is_blank() {
            vec![Content::PageBreak; new_pages.len()]
        } else {
            table.across_pages(&new_pages)
        }
    }
}

/// The children called `name`, through whatever controls are wrapped around them.
fn own<'a>(parent: Node<'a, 'a>, name: &str) -> Vec<Node<'a, 'a>> {
    let within = |child: Node<'a, 'a>| match child.name() {
        "sdt" | "sdtContent" | "customXml" => own(child, name),
        found => Vec::from_iter((found == name).then_some(child)),
    };
    parent.elements().flat_map(within).collect()
}
