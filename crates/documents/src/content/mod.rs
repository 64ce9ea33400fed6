//! What every format is read into.

mod inline;
pub(crate) mod markdown;
mod numerals;
mod symbols;
mod table;

use std::sync::Arc;

use alcove_protocol::Result;
use serde::{Deserialize, Serialize};

pub use inline::{Change, Inline, Script, Span, Style};
pub(crate) use numerals::Numeral;
pub(crate) use symbols::as_seen;
pub use table::{Cell, Table};

/// Fetches an embedded picture's bytes, which most readings never need.
pub type Embedded = Arc<dyn Fn() -> Result<Vec<u8>> + Send + Sync>;

#[derive(Clone)]
pub enum Content {
    Heading(u8, Inline),
    Paragraph(Inline),
    Item {
        depth: u8,
        marker: String,
        text: Inline,
    },
    Table(Table),
    Code(String),
    /// Markdown already, as the rows of a large table are, to spare memory.
    Written(String),
    /// With its description, or the words that lie in it.
    Picture(Inline, Option<Embedded>),
    /// What goes with the text without being part of it, such as a comment, under its label.
    Aside(String, Inline),
    /// Alcove's own words.
    Note(String),
    /// Where the program that saved the file began a new page.
    PageBreak,
}

#[derive(Clone)]
pub struct Block {
    pub content: Content,
    pub place: Option<Place>,
}

/// Where a block lies on its page, and what part it plays there.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Place {
    pub label: Label,
    /// Left, top, right and bottom, from 0 to 1.
    #[serde(rename = "box")]
    pub bounds: [f32; 4],
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    Title,
    Heading,
    Text,
    ListItem,
    Table,
    Picture,
    Caption,
    Formula,
    Footnote,
    PageHeader,
    PageFooter,
}

impl Block {
    pub fn markdown(&self, tables: markdown::Tables) -> String {
        markdown::write([&self.content], tables)
    }

    /// `None` for what is not part of the text, such as a comment or a note of Alcove's.
    pub fn label(&self) -> Option<Label> {
        self.place.map(|place| place.label).or(match &self.content {
            Content::Heading(..) => Some(Label::Heading),
            Content::Item { .. } => Some(Label::ListItem),
            Content::Table(_) => Some(Label::Table),
            Content::Written(text) if text.starts_with('|') || text.starts_with("<table") => {
                Some(Label::Table)
            }
            Content::Picture(..) => Some(Label::Picture),
            Content::Paragraph(_) | Content::Code(_) | Content::Written(_) => Some(Label::Text),
            Content::Aside(..) | Content::Note(_) | Content::PageBreak => None,
        })
    }
}

impl From<Content> for Block {
    fn from(content: Content) -> Self {
        Self { content, place: None }
    }
}

impl Content {
    pub(crate) fn aside(label: impl Into<String>, blocks: Vec<Self>) -> Option<Self> {
        let text = Self::flatten(blocks);
        (!text.is_blank()).then(|| Self::Aside(label.into(), text))
    }

    /// A comment's label: who made it, and on what.
    pub(crate) fn comment_label(author: &str, subject: &str) -> String {
        let author =
            if author.trim().is_empty() { String::new() } else { format!(" by {}", author.trim()) };
        match subject.trim() {
            "" => format!("Comment{author}"),
            subject => format!("Comment{author} on \"{}\"", crate::wording::shorten(subject, 80)),
        }
    }

    /// As lines of text, for a place that holds no blocks, such as a table's cell.
    pub(crate) fn flatten(blocks: Vec<Self>) -> Inline {
        let labelled = |label: String, text: Inline, end: &str| {
            let mut line = Inline::from(label);
            line.join("", text);
            line.push_plain(end);
            line
        };
        let mut all = Inline::default();
        for block in blocks {
            let text = match block {
                Self::Heading(_, text) | Self::Paragraph(text) => text,
                Self::Item { marker, text, .. } => labelled(format!("{marker} "), text, ""),
                Self::Table(table) => table.into_lines(),
                Self::Code(text) | Self::Written(text) => text.into(),
                Self::Picture(text, _) if text.is_blank() => "[Picture]".into(),
                Self::Picture(text, _) => labelled("[Picture: ".to_owned(), text, "]"),
                Self::Aside(label, text) => labelled(format!("[{label}: "), text, "]"),
                Self::Note(text) => format!("[{text}]").into(),
                Self::PageBreak => continue,
            };
            all.join("\n", text.trimmed());
        }
        all
    }
}
