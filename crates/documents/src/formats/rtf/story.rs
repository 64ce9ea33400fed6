//! One run of paragraphs and tables: the body, a footnote, a header.

use crate::content::{Cell, Content, Inline, Table};

#[derive(Default)]
pub(super) struct Story {
    /// `None` for the body.
    pub label: Option<String>,
    pub text: Inline,
    pub marker: String,
    /// What follows the paragraph or table in hand.
    pub asides: Vec<Content>,
    /// The cells of the row in hand, as they are defined.
    pub slots: Vec<Slot>,
    pub next_slot: Slot,
    contents: Vec<Content>,
    cell: Vec<Content>,
    row: Vec<Inline>,
    rows: Vec<Vec<(Slot, Inline)>>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    pub right: i32,
    pub joins_left: bool,
    pub joins_above: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Setting {
    pub in_table: bool,
    pub heading: Option<u8>,
    pub depth: u8,
}

impl Story {
    pub(super) fn end_paragraph(&mut self, setting: Setting) {
        let (text, marker) =
            (std::mem::take(&mut self.text).trimmed(), std::mem::take(&mut self.marker));
        let marker = match marker.trim() {
            sign if sign.chars().count() == 1
                && !sign.starts_with(|sign: char| sign.is_ascii_digit()) =>
            {
                "-"
            }
            marker => marker,
        };
        let content = (!text.is_blank()).then(|| match setting.heading {
            Some(level) => {
                let mut title = Inline::from(marker);
                title.join(" ", text);
                Content::Heading(level, title)
            }
            None if marker.is_empty() => Content::Paragraph(text),
            None => Content::Item { depth: setting.depth, marker: marker.to_owned(), text },
        });
        if setting.in_table {
            return self.cell.extend(content);
        }
        self.end_table();
        self.contents.extend(content.into_iter().chain(self.asides.drain(..)));
    }

    pub(super) fn end_cell(&mut self, setting: Setting) {
        self.end_paragraph(Setting { in_table: true, ..setting });
        self.row.push(Content::flatten(std::mem::take(&mut self.cell)));
    }

    pub(super) fn end_row(&mut self) {
        let slot = |index: usize| {
            self.slots.get(index).copied().unwrap_or(Slot { right: i32::MAX, ..Slot::default() })
        };
        let row = self.row.drain(..).enumerate().map(|(index, text)| (slot(index), text)).collect();
        self.rows.push(row);
    }

    /// A cell spans as many columns as there are edges, in any row, that it passes.
    fn end_table(&mut self) {
        let mut edges = Vec::from_iter(self.rows.iter().flatten().map(|cell| cell.0.right));
        edges.sort_unstable();
        edges.dedup_by(|next, kept| next.abs_diff(*kept) < 40);
        let mut table = Table::new(Vec::new());
        let mut above = vec![None; edges.len() + 1];
        for row in self.rows.drain(..) {
            let (mut cells, mut column) = (Vec::<Cell>::new(), 0);
            for (slot, text) in row {
                let width =
                    edges.partition_point(|&edge| edge <= slot.right).saturating_sub(column).max(1);
                let upper = above.get(column).copied().flatten().and_then(
                    |(row, place): (usize, usize)| table.rows.get_mut(row)?.get_mut(place),
                );
                match (upper, cells.last_mut()) {
                    (Some(upper), _) if slot.joins_above => upper.rows += 1,
                    (_, Some(left)) if slot.joins_left => left.columns += width,
                    _ => {
                        above
                            .get_mut(column)
                            .into_iter()
                            .for_each(|owner| *owner = Some((table.rows.len(), cells.len())));
                        cells.push(Cell::spanning(text, width, 1));
                    }
                }
                column += width;
            }
            table.rows.push(cells);
        }
        self.contents.extend((!table.is_blank()).then_some(Content::Table(table)));
        self.contents.append(&mut self.cell);
    }

    pub(super) fn finish(mut self) -> Vec<Content> {
        if !self.row.is_empty() {
            self.end_row();
        }
        self.end_paragraph(Setting::default());
        self.contents
    }
}
