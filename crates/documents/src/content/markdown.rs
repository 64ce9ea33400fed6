//! Writes blocks as Markdown. What a file says stays text: it can open no tag, and start no table,
//! heading or page of its own.

use std::fmt::Write;

use super::{Cell, Change, Content, Inline, Script, Span, Style, Table};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tables {
    /// Pipes, which cost fewer tokens, unless a cell spans others.
    Shortest,
    Html,
    /// Pipes, with a spanning cell's text in each place that it covers: any row then stands alone.
    Plain,
}

#[derive(Clone, Copy, PartialEq)]
enum Setting {
    Prose,
    PipeCell,
    HtmlCell,
}

pub(crate) fn write<'a>(blocks: impl IntoIterator<Item = &'a Content>, tables: Tables) -> String {
    let mut out = String::new();
    let mut in_list = false;
    for block in blocks.into_iter().filter(|block| !matches!(block, Content::PageBreak)) {
        let is_item = matches!(block, Content::Item { .. });
        if !out.is_empty() {
            out += if in_list && is_item { "\n" } else { "\n\n" };
        }
        write_block(&mut out, block, tables, in_list);
        in_list = is_item;
    }
    out
}

fn write_block(out: &mut String, block: &Content, tables: Tables, in_list: bool) {
    let prose = |text: &Inline| inline(text, Setting::Prose);
    let _ = match block {
        Content::Heading(level, text) => {
            let text = prose(&text.clone().restyled(|style| style.bold = false));
            write!(out, "{} {}", "#".repeat((*level).clamp(1, 6).into()), text.replace('\n', " "))
        }
        Content::Paragraph(text) => write!(out, "{}", prose(text)),
        Content::Item { depth, marker, text } => {
            // Four spaces after a blank line would begin a code block.
            let indent = "   ".repeat(usize::from(*depth).min(if in_list { 8 } else { 1 }));
            let text = prose(text).replace('\n', &format!("\n{indent}  "));
            write!(out, "{indent}{} {text}", prose(&marker.into()))
        }
        Content::Table(table) => {
            if tables == Tables::Plain {
                pipe_table(out, &table.unspanned())
            } else if tables == Tables::Html || table.rows.iter().flatten().any(Cell::spans) {
                html_table(out, table)
            } else {
                pipe_table(out, table)
            }
        }
        Content::Code(code) => {
            let longest = code.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
            let fence = "`".repeat(3.max(longest + 1));
            write!(out, "{fence}\n{}\n{fence}", code.trim_matches('\n'))
        }
        Content::Picture(text, _) if text.is_blank() => write!(out, "[Picture]"),
        Content::Picture(text, _) => write!(out, "[Picture: {}]", prose(text)),
        Content::Aside(label, text) if label.starts_with('^') => {
            write!(out, "[{}]: {}", prose(&label.into()), prose(text))
        }
        Content::Aside(label, text) => write!(out, "[{}: {}]", prose(&label.into()), prose(text)),
        Content::Note(text) => write!(out, "[{}]", text.replace('\n', " ")),
        Content::Written(text) => write!(out, "{}", text.trim_end()),
        Content::PageBreak => Ok(()),
    };
}

fn cell_text(cell: &Cell, is_header: bool, setting: Setting) -> String {
    if is_header {
        inline(&cell.text.clone().restyled(|style| style.bold = false), setting)
    } else {
        inline(&cell.text, setting)
    }
}

fn pipe_table(out: &mut String, table: &Table) -> std::fmt::Result {
    let mut rows = PipeRows::new(table.rows.iter().map(Vec::len).max().unwrap_or(0));
    if table.header_rows == 0 {
        rows.push([]);
    }
    for row in &table.rows {
        let is_header = rows.text.is_empty();
        rows.push_with(row, |out, cell| *out += &cell_text(cell, is_header, Setting::PipeCell));
    }
    write!(out, "{}", rows.text.trim_end())
}

/// A pipe table, written a row at a time. The first is the header.
pub(crate) struct PipeRows {
    pub text: String,
    width: usize,
}

impl PipeRows {
    pub(crate) fn new(width: usize) -> Self {
        Self { text: String::new(), width }
    }

    pub(crate) fn push<'a>(&mut self, cells: impl IntoIterator<Item = &'a str>) {
        self.push_with(cells, |out, cell| escape(out, cell, Setting::PipeCell));
    }

    fn push_with<T>(&mut self, cells: impl IntoIterator<Item = T>, write: impl Fn(&mut String, T)) {
        let (is_header, mut count) = (self.text.is_empty(), 0);
        self.text.push('|');
        for cell in cells {
            self.text.push(' ');
            write(&mut self.text, cell);
            self.text += if self.text.ends_with("| ") { "|" } else { " |" };
            count += 1;
        }
        (count..self.width).for_each(|_| self.text += " |");
        self.text.push('\n');
        if is_header {
            self.text += &format!("|{}\n", "---|".repeat(self.width));
        }
    }
}

fn html_table(out: &mut String, table: &Table) -> std::fmt::Result {
    *out += "<table>\n";
    for (index, row) in table.rows.iter().enumerate() {
        let is_header = index < table.header_rows;
        let tag = if is_header { "th" } else { "td" };
        *out += "<tr>";
        for cell in row {
            write!(out, "<{tag}")?;
            for (name, span) in [("rowspan", cell.rows), ("colspan", cell.columns)] {
                if span > 1 {
                    write!(out, " {name}=\"{span}\"")?;
                }
            }
            write!(out, ">{}</{tag}>", cell_text(cell, is_header, Setting::HtmlCell))?;
        }
        *out += "</tr>\n";
    }
    write!(out, "</table>")
}

/// The marks that a style can put around text, outermost first.
type Layer = fn(&Style, bool) -> Option<(String, String)>;
const LAYERS: [Layer; 7] = [
    |style, _| {
        let (tag, author) = match style.change.as_ref()? {
            Change::Inserted(author) => ("ins", author),
            Change::Deleted(author) => ("del", author),
        };
        let author = author.replace(['"', '<', '>', '|', '\n', '\r'], "");
        let by = if author.is_empty() { author } else { format!(" by=\"{author}\"") };
        Some((format!("<{tag}{by}>"), format!("</{tag}>")))
    },
    |style, _| style.hidden.then(|| marks("hidden", "", true)),
    |style, html| {
        let mut address = String::new();
        for letter in style.link.as_ref()?.chars() {
            if letter.is_ascii_control() || " \"()<>|".contains(letter) {
                address += percent_encoding::percent_encode_byte(letter as u8);
            } else {
                address.push(letter);
            }
        }
        let is_safe = ["http:", "https:", "mailto:"].iter().any(|safe| address.starts_with(safe));
        is_safe.then(|| match html {
            true => (format!("<a href=\"{address}\">"), "</a>".to_owned()),
            false => ("[".to_owned(), format!("]({address})")),
        })
    },
    |style, html| style.struck.then(|| marks("s", "~~", html)),
    |style, html| style.bold.then(|| marks("b", "**", html)),
    |style, html| style.italic.then(|| marks("i", "*", html)),
    |style, _| Some(marks(if style.script? == Script::Above { "sup" } else { "sub" }, "", true)),
];

fn marks(tag: &str, sign: &str, html: bool) -> (String, String) {
    if html { (format!("<{tag}>"), format!("</{tag}>")) } else { (sign.into(), sign.into()) }
}

fn inline(text: &Inline, setting: Setting) -> String {
    let mut out = String::new();
    write_spans(&mut out, &text.0, &LAYERS, setting);
    out
}

fn write_spans(out: &mut String, spans: &[Span], layers: &[Layer], setting: Setting) {
    let is_plain = spans.iter().all(|span| span.style == Style::default());
    let Some((layer, inner)) = layers.split_first().filter(|_| !is_plain) else {
        return spans.iter().for_each(|span| escape(out, &span.text, setting));
    };
    let marks = |span: &Span| layer(&span.style, setting == Setting::HtmlCell);
    for group in spans.chunk_by(|left, right| marks(left) == marks(right)) {
        let start = out.len();
        write_spans(out, group, inner, setting);
        let (Some((open, close)), text) = (marks(&group[0]), &out[start..]) else { continue };
        // Markdown's signs must touch their words. A link to its own text needs no marks.
        let (from, to) = (out.len() - text.trim_start().len(), start + text.trim_end().len());
        if from < to && !close.contains(&format!("{})", &out[from..to])) {
            out.insert_str(to, &close);
            out.insert_str(from, &open);
        }
    }
}

fn escape(out: &mut String, text: &str, setting: Setting) {
    let is_starry = text.matches('*').nth(1).is_some() && !text.contains("(=");
    for (position, letter) in text.char_indices() {
        let rest = &text[position + letter.len_utf8()..];
        let begins_line = || setting == Setting::Prose && (out.is_empty() || out.ends_with('\n'));
        let needs_backslash = match letter {
            '<' | '&' if setting == Setting::HtmlCell => {
                *out += if letter == '<' { "&lt;" } else { "&amp;" };
                continue;
            }
            '\r' if rest.starts_with('\n') => continue,
            '\n' | '\r' | '\u{b}' | '\u{c}' | '\u{2028}' | '\u{2029}' => {
                *out += if setting == Setting::Prose { "\n" } else { "<br>" };
                continue;
            }
            '\u{ad}' | '\u{200b}' | '\u{feff}' => continue,
            _ if letter.is_control() && letter != '\t' => continue,
            _ if setting == Setting::HtmlCell => false,
            '<' => opens_tag(rest),
            '\\' => rest.starts_with(['<', '|', '*', '[', '!']),
            '|' => setting == Setting::PipeCell || begins_line(),
            '*' => is_starry,
            '!' => rest.starts_with('['),
            '#' => begins_line() && rest.starts_with([' ', '#']),
            '`' | '~' => begins_line() && rest.starts_with(letter),
            '[' => ["Page ", "Slide ", "Sheet ", "Part "].iter().any(|unit| {
                rest.strip_prefix(unit).is_some_and(|rest| rest.starts_with(char::is_numeric))
            }),
            _ => false,
        };
        if needs_backslash {
            out.push('\\');
        }
        out.push(if letter == '\u{a0}' { ' ' } else { letter });
    }
}

/// An address in angle brackets is no tag.
fn opens_tag(rest: &str) -> bool {
    let name =
        rest.trim_start_matches(|next: char| next.is_alphanumeric() || ".-_+".contains(next));
    rest.starts_with(|next: char| next.is_ascii_alphabetic() || "/!?".contains(next))
        && !name.starts_with('@')
}
