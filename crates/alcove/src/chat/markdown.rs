//! Markdown for a terminal. The only control sequences in it are its own styles.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use unicode_width::UnicodeWidthStr;

use crate::terminal::{harmless, table};

pub(super) const BOLD: &str = "1";
pub(super) const DIM: &str = "2";
const ITALIC: &str = "3";
const STRUCK: &str = "9";
const CODE: &str = "36";

#[derive(Clone, Copy)]
pub(super) struct Look {
    pub has_colour: bool,
    pub width: usize,
}

#[derive(Default)]
struct Writer {
    out: String,
    /// The words of the block in hand, each with how many columns it takes.
    words: Vec<(String, usize)>,
    is_mid_word: bool,
    styles: Vec<&'static str>,
    /// What each line starts with, and what the next has instead of the last of those.
    margins: Vec<String>,
    marker: Option<String>,
    lists: Vec<Option<u64>>,
    rows: Option<Vec<Vec<String>>>,
    is_code: bool,
    links: Vec<String>,
}

impl Look {
    pub(super) fn styled(self, style: &str, text: &str) -> String {
        if self.has_colour && !style.is_empty() {
            format!("\x1b[{style}m{text}\x1b[0m")
        } else {
            text.to_owned()
        }
    }

    pub(super) fn render(self, markdown: &str) -> String {
        let mut writer = Writer::default();
        Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH)
            .for_each(|event| writer.take(event, self));
        writer.flush(self);
        writer.out.trim_matches('\n').to_owned()
    }
}

impl Writer {
    fn take(&mut self, event: Event<'_>, look: Look) {
        match event {
            Event::Start(tag) => self.open(tag, look),
            Event::End(tag) => self.close(tag, look),
            Event::Text(text) if self.is_code => harmless(&text).lines().for_each(|line| {
                self.out += &format!("{}  {}\n", self.margins.concat(), look.styled(CODE, line))
            }),
            Event::Text(text) | Event::Html(text) | Event::InlineHtml(text) => {
                self.write(&text, look)
            }
            Event::Code(text) => {
                self.styles.push(CODE);
                self.write(
                    &if look.has_colour { text.to_string() } else { format!("`{text}`") },
                    look,
                );
                self.styles.pop();
            }
            Event::SoftBreak | Event::HardBreak => self.flush(look),
            Event::Rule => self.out += &format!("{}\n\n", look.styled(DIM, "───")),
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag<'_>, look: Look) {
        match tag {
            Tag::Heading { .. } | Tag::Strong => self.styles.push(BOLD),
            Tag::Emphasis => self.styles.push(ITALIC),
            Tag::Strikethrough => self.styles.push(STRUCK),
            Tag::BlockQuote(_) => self.margins.push("> ".into()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.links.push(dest_url.to_string())
            }
            Tag::Table(_) => self.rows = Some(Vec::new()),
            Tag::TableHead | Tag::TableRow => {
                self.rows.iter_mut().for_each(|rows| rows.push(Vec::new()))
            }
            Tag::TableCell => self
                .rows
                .iter_mut()
                .flat_map(|rows| rows.last_mut())
                .for_each(|row| row.push(String::new())),
            Tag::CodeBlock(_) => {
                self.flush(look);
                self.is_code = true;
            }
            Tag::List(first) => {
                self.flush(look);
                self.lists.push(first);
            }
            Tag::Item => {
                let number = self
                    .lists
                    .last_mut()
                    .and_then(Option::as_mut)
                    .map(|next| std::mem::replace(next, *next + 1));
                let marker = number.map_or("• ".to_owned(), |number| format!("{number}. "));
                self.margins.push(" ".repeat(marker.chars().count()));
                self.marker = Some(marker);
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd, look: Look) {
        match tag {
            TagEnd::Strong | TagEnd::Emphasis | TagEnd::Strikethrough => {
                self.styles.pop();
                return;
            }
            TagEnd::Link | TagEnd::Image => {
                let address = self.links.pop().filter(|address| {
                    self.words.last().is_none_or(|last| !last.0.contains(address))
                });
                return address
                    .iter()
                    .for_each(|address| self.write(&format!(" ({address})"), look));
            }
            TagEnd::TableHead | TagEnd::TableRow | TagEnd::TableCell => return,
            _ => self.flush(look),
        }
        match tag {
            TagEnd::Heading(_) => _ = self.styles.pop(),
            TagEnd::CodeBlock => self.is_code = false,
            TagEnd::List(_) => _ = self.lists.pop(),
            TagEnd::Item | TagEnd::BlockQuote(_) => _ = self.margins.pop(),
            TagEnd::Table => {
                let text = table(self.rows.take().unwrap_or_default());
                let (head, body) = text.split_once('\n').unwrap_or_default();
                let rule = "─".repeat(
                    text.lines().map(UnicodeWidthStr::width).max().unwrap_or(0).min(look.width),
                );
                self.out +=
                    &format!("{}\n{}\n{body}", look.styled(BOLD, head), look.styled(DIM, &rule));
            }
            _ => {}
        }
        if self.lists.is_empty() && !self.out.ends_with("\n\n") {
            self.out.push('\n');
        }
    }

    fn write(&mut self, text: &str, look: Look) {
        if let Some(cell) = self.rows.as_mut().and_then(|rows| rows.last_mut()?.last_mut()) {
            return *cell += text;
        }
        for (index, word) in harmless(text).split([' ', '\n', '\t']).enumerate() {
            self.is_mid_word &= index == 0;
            let (shown, columns) = (look.styled(&self.styles.join(";"), word), word.width());
            match self.words.last_mut() {
                _ if word.is_empty() => continue,
                Some(last) if self.is_mid_word => {
                    *last = (format!("{}{shown}", last.0), last.1 + columns)
                }
                _ => self.words.push((shown, columns)),
            }
            self.is_mid_word = true;
        }
    }

    fn flush(&mut self, look: Look) {
        let (mut words, margin) =
            (std::mem::take(&mut self.words).into_iter().peekable(), self.margins.concat());
        self.is_mid_word = false;
        while let Some((mut line, mut columns)) = words.next() {
            while let Some((word, more)) =
                words.next_if(|(_, more)| margin.len() + columns + 1 + more <= look.width)
            {
                (line, columns) = (format!("{line} {word}"), columns + 1 + more);
            }
            let marked = self.marker.take().map(|marker| {
                self.margins[..self.margins.len().saturating_sub(1)].concat() + &marker
            });
            self.out += &format!("{}{line}\n", marked.as_ref().unwrap_or(&margin));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAIN: Look = Look { has_colour: false, width: 24 };

    #[test]
    fn blocks_are_laid_out_and_wrapped() {
        let markdown = "# Title\n\nSome **bold**, and [a link](https://a.example).\n\n1. First item that is long\n   - inner\n2. Second\n\n|a|b|\n|-|-|\n|long|2|";
        let expected = "Title\n\nSome bold, and a link\n(https://a.example).\n\n1. First item that is\n   long\n   • inner\n2. Second\n\na     b\n───────\nlong  2";
        assert_eq!(PLAIN.render(markdown), expected);
    }

    #[test]
    fn no_text_can_give_the_terminal_an_order() {
        let mut random = fastrand::Rng::with_seed(4);
        let pieces = [
            "\x1b]0;x\x07",
            "&#27;[2J",
            "\u{9b}",
            "```\n",
            "`",
            "|a|\n|-|\n|",
            "[a](",
            ")",
            "<b ",
            ">",
            "\n",
            "\n\n",
            "- ",
            "\r",
        ];
        for _ in 0..2000 {
            let markdown =
                String::from_iter((0..random.usize(..12)).map(|_| random.choice(pieces).unwrap()));
            assert!(
                !PLAIN
                    .render(&markdown)
                    .contains(|sign: char| sign.is_control() && !"\n\t".contains(sign)),
                "{markdown:?}"
            );
        }
    }
}
