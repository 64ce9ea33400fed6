//! The forms in which a whole document is printed.

use alcove_documents::{Document, Page, Sight, Tables, Unit};
use serde_json::{Value, json};

use crate::terminal::{one_line, print};

const MOST_MATCHES: usize = 30;
/// In bytes, on each side of a match.
const CONTEXT: usize = 100;

pub(super) enum Output {
    Markdown,
    Json,
    /// Of these words, in lower case.
    Matches(String),
}

pub(super) struct Printer<'a> {
    output: &'a Output,
    /// How many more lines that match may be printed.
    room: usize,
    lines: usize,
}

impl Output {
    pub(super) fn of(
        &self,
        document: &Document,
        number: usize,
        page: &Page,
        tables: Tables,
    ) -> String {
        let markdown = page.markdown(tables);
        match self {
            // Parts are only a way to ask for a stretch, so the whole needs no marks between them.
            Self::Markdown => match document
                .marker(number, page)
                .filter(|_| document.unit() != Unit::Part || page.title.is_some())
            {
                Some(marker) => format!("{marker}\n{markdown}\n\n"),
                None => markdown + "\n\n",
            },
            Self::Json => {
                let block = |block: &alcove_documents::content::Block| json!({"label": block.label(), "box": block.place.map(|place| place.bounds.map(|edge| (f64::from(edge) * 1000.0).round() / 1000.0)), "markdown": block.markdown(tables)});
                let object = json!({
                    "page": number, "pages": document.count(), "unit": document.unit(), "format": document.format, "title": page.title,
                    "notes": document.notes, "needs_eyes": page.sight, "unread": page.unread,
                    "markdown": markdown, "blocks": Value::from_iter(page.blocks.iter().map(block)),
                });
                format!("{object}\n")
            }
            Self::Matches(words) => {
                let unit = document.unit().name();
                let scan = if page.sight == Some(Sight::Scan) { " (OCR)" } else { "" };
                matches(&markdown, words)
                    .map(|line| format!("{unit} {number}{scan}: {line}\n"))
                    .collect()
            }
        }
    }

    /// Prints the document's head, where this form has one.
    pub(super) fn printer(&self, document: &Document, is_unlimited: bool) -> Printer<'_> {
        if matches!(self, Self::Markdown) {
            print(&document.head(document.unit() != Unit::Part));
        }
        Printer {
            output: self,
            room: if is_unlimited { usize::MAX } else { MOST_MATCHES },
            lines: 0,
        }
    }
}

/// A heading comes with the start of what follows it, and a table's first match with its header.
fn matches<'a>(markdown: &'a str, words: &'a str) -> impl Iterator<Item = String> + 'a {
    let blocks = Vec::from_iter(markdown.split("\n\n"));
    (0..blocks.len()).flat_map(move |index| {
        let block = blocks[index];
        let mut found = Vec::from_iter(block.lines().filter_map(|line| around(line, words)));
        let header = block
            .lines()
            .next()
            .filter(|line| line.starts_with('|') && around(line, words).is_none());
        match (found.first_mut(), header, blocks.get(index + 1)) {
            (Some(first), Some(header), _) => {
                *first += &format!(" (under {})", one_line(header, 2 * CONTEXT))
            }
            (Some(first), _, Some(next)) if block.starts_with('#') => {
                *first += &format!(" ↵ {}", one_line(next, 3 * CONTEXT))
            }
            _ => {}
        }
        found
    })
}

fn around(line: &str, words: &str) -> Option<String> {
    let line = line.replace('*', "");
    let lower = line.to_lowercase();
    // Lower case may be longer, but never by much.
    let at = lower.find(words)?.min(line.len());
    let (start, end) = (
        line.floor_char_boundary(at.saturating_sub(CONTEXT)),
        line.ceil_char_boundary(at + words.len() + CONTEXT),
    );
    Some(format!(
        "{}{}{}",
        if start > 0 { "…" } else { "" },
        &line[start..end],
        if end < line.len() { "…" } else { "" }
    ))
}

impl Printer<'_> {
    pub(super) fn print(&mut self, text: &str) {
        let mut end = text.len();
        if let Output::Matches(_) = self.output {
            end = text
                .split_inclusive('\n')
                .take(self.room.saturating_sub(self.lines))
                .map(str::len)
                .sum();
            self.lines += text.lines().count();
        }
        print(&text[..end]);
    }

    pub(super) fn finish(self) {
        match (self.output, self.lines.saturating_sub(self.room)) {
            (Output::Matches(_), _) if self.lines == 0 => print("[No line has that.]\n"),
            (Output::Matches(_), more @ 1..) => print(&format!(
                "[{more} more lines have it. Narrow it with --pages, or add --all.]\n"
            )),
            _ => {}
        }
    }
}
