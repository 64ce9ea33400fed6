//! HTML: all that a browser would show, and what it would hide, marked so.

mod hiding;

use alcove_protocol::Result;
use scraper::{ElementRef, Html, Node};

use super::xml::too_deep;
use crate::content::{Cell, Change, Content, Embedded, Inline, Numeral, Script, Style, Table};
use hiding::Hiding;

/// Browsers stop nesting at 512.
const DEEPEST: usize = 512;
const BLOCKS: [&str; 27] = [
    "p",
    "div",
    "section",
    "article",
    "header",
    "footer",
    "nav",
    "aside",
    "main",
    "blockquote",
    "figure",
    "figcaption",
    "form",
    "fieldset",
    "legend",
    "dl",
    "dt",
    "dd",
    "address",
    "center",
    "hr",
    "details",
    "summary",
    "tr",
    "td",
    "th",
    "caption",
];

type Pictures<'a> = &'a dyn Fn(&str) -> Option<Embedded>;

pub(crate) fn read(markup: &str) -> Result<Vec<Content>> {
    let page = parse(markup)?;
    let mut contents = contents(&page, &|_| None);
    let title =
        page.root_element().descendent_elements().find(|element| element.value().name() == "title");
    let title = title.map(|title| title.text().collect::<String>()).filter(|title| {
        !contents.iter().take(5).any(
            |content| matches!(content, Content::Heading(_, text) if text.plain() == title.trim()),
        )
    });
    contents.splice(
        0..0,
        title.and_then(|title| Content::aside("Title", vec![Content::Paragraph(title.into())])),
    );
    Ok(contents)
}

/// The head is skipped: XHTML may close its title or script in one tag, and HTML would read on.
pub(super) fn read_chapter(markup: &str, pictures: Pictures<'_>) -> Result<Vec<Content>> {
    Ok(contents(
        &parse(&markup[markup.find("<body").filter(|_| markup.contains("/>")).unwrap_or(0)..])?,
        pictures,
    ))
}

fn parse(markup: &str) -> Result<Html> {
    check_nesting(markup).map(|()| Html::parse_document(markup))
}

/// A parser's time grows with the square of the depth, so the worst files must not reach it.
pub(crate) fn check_nesting(markup: &str) -> Result<()> {
    let unclosed = |name: &str| {
        markup
            .matches(&format!("<{name}"))
            .count()
            .saturating_sub(markup.matches(&format!("</{name}")).count())
    };
    if ["div", "ul", "ol", "table", "section", "blockquote"]
        .into_iter()
        .any(|name| unclosed(name) > 10 * DEEPEST)
    {
        return Err(too_deep(DEEPEST));
    }
    Ok(())
}

fn contents(page: &Html, pictures: Pictures<'_>) -> Vec<Content> {
    let context = Context { hiding: Hiding::of(page), pictures };
    context.blocks(page.root_element(), &Style::default(), 0)
}

struct Context<'a> {
    hiding: Hiding,
    pictures: Pictures<'a>,
}

struct Writer<'a> {
    context: &'a Context<'a>,
    contents: Vec<Content>,
    text: Inline,
    /// For each open list, its numerals and its next number.
    lists: Vec<(Option<Numeral>, usize)>,
    /// Of a list item that has no text yet.
    marker: Option<String>,
}

impl Context<'_> {
    fn blocks(&self, parent: ElementRef<'_>, style: &Style, depth: usize) -> Vec<Content> {
        let mut writer = Writer {
            context: self,
            contents: Vec::new(),
            text: Inline::default(),
            lists: Vec::new(),
            marker: None,
        };
        writer.children(parent, style, depth);
        writer.close();
        writer.contents
    }

    fn style(&self, element: ElementRef<'_>, outer: &Style) -> Style {
        let mut style = outer.clone();
        style.hidden = style.hidden || self.hiding.hides(element);
        match element.value().name() {
            "b" | "strong" => style.bold = true,
            "i" | "em" => style.italic = true,
            "s" | "strike" => style.struck = true,
            "sup" => style.script = Some(Script::Above),
            "sub" => style.script = Some(Script::Below),
            "ins" => style.change = Some(Change::Inserted("".into())),
            "del" => style.change = Some(Change::Deleted("".into())),
            "a" => style.link = element.attr("href").map(Into::into),
            _ => {}
        }
        style
    }

    /// `None` for one that only lays out a page, as those in mail do.
    fn table(&self, table: ElementRef<'_>, style: &Style, depth: usize) -> Option<Table> {
        let sections = ["thead", "tbody", "tfoot"].into_iter().flat_map(|name| {
            table.child_elements().filter(move |child| child.value().name() == name)
        });
        let rows = Vec::from_iter(
            sections
                .flat_map(|section| section.child_elements())
                .filter(|row| row.value().name() == "tr"),
        );
        let is = |name: &'static str| move |element: ElementRef<'_>| element.value().name() == name;
        let cells = || rows.iter().flat_map(ElementRef::child_elements);
        let nests = !cells().any(is("th"))
            && cells().any(|cell| cell.descendent_elements().any(is("table")));
        if table.attr("role") == Some("presentation")
            || nests
            || rows.iter().all(|row| row.child_elements().count() < 2)
        {
            return None;
        }
        let header_rows =
            rows.iter().take_while(|row| row.child_elements().all(is("th"))).count().max(1);
        let read_row = |(index, row): (usize, &ElementRef<'_>)| {
            let style = self.style(*row, style);
            let read_cell = |cell: ElementRef<'_>| {
                let span = |name| {
                    cell.attr(name).and_then(|span| span.trim().parse().ok()).unwrap_or(1_usize)
                };
                let down = if span("rowspan") == 0 { rows.len() } else { span("rowspan") };
                Cell::spanning(
                    Content::flatten(self.blocks(cell, &self.style(cell, &style), depth + 3)),
                    span("colspan"),
                    down.min(rows.len() - index),
                )
            };
            row.child_elements()
                .filter(|cell| is("td")(*cell) || is("th")(*cell))
                .map(read_cell)
                .collect()
        };
        Some(Table { rows: rows.iter().enumerate().map(read_row).collect(), header_rows })
    }
}

impl Writer<'_> {
    fn close(&mut self) {
        let text = std::mem::take(&mut self.text).trimmed();
        if !text.is_blank() {
            self.contents.push(match self.marker.take() {
                Some(marker) => {
                    Content::Item { depth: self.lists.len().saturating_sub(1) as u8, marker, text }
                }
                None => Content::Paragraph(text),
            });
        }
    }

    fn add(&mut self, content: Content) {
        self.close();
        self.contents.push(content);
    }

    fn write(&mut self, text: &str, style: &Style) {
        let mut is_after_space =
            self.text.0.last().is_none_or(|span| span.text.ends_with([' ', '\n']));
        let collapsed = text.chars().filter_map(|letter| {
            let is_space = letter.is_ascii_whitespace();
            let is_repeat = std::mem::replace(&mut is_after_space, is_space) && is_space;
            (!is_repeat).then_some(if is_space { ' ' } else { letter })
        });
        self.text.push(&String::from_iter(collapsed), style);
    }

    fn children(&mut self, parent: ElementRef<'_>, style: &Style, depth: usize) {
        if depth > DEEPEST {
            return parent.text().for_each(|text| self.write(text, style));
        }
        for child in parent.children() {
            match (child.value(), ElementRef::wrap(child)) {
                (Node::Text(text), _) => self.write(text, style),
                (_, Some(element)) => {
                    self.element(element, &self.context.style(element, style), depth + 1)
                }
                _ => {}
            }
        }
    }

    fn element(&mut self, element: ElementRef<'_>, style: &Style, depth: usize) {
        let number = |name| element.attr(name).and_then(|number| number.parse().ok());
        match element.value().name() {
            "head" | "script" | "style" | "template" | "noscript" | "iframe" | "datalist"
            | "rp" | "title" | "annotation" => {}
            "br" => self.text.push_plain("\n"),
            name @ ("h1" | "h2" | "h3" | "h4" | "h5" | "h6") => {
                let text = Content::flatten(self.context.blocks(element, style, depth));
                if !text.is_blank() {
                    self.add(Content::Heading(name.as_bytes()[1] - b'0', text));
                }
            }
            "pre" if !style.hidden => self.add(Content::Code(element.text().collect())),
            name @ ("ul" | "ol") => {
                self.close();
                let numeral =
                    (name == "ol").then(|| Numeral::like(element.attr("type").unwrap_or_default()));
                self.lists.push((numeral, number("start").unwrap_or(1)));
                self.children(element, style, depth);
                self.close();
                self.lists.pop();
            }
            "li" => {
                self.close();
                self.marker = Some(match self.lists.last_mut() {
                    Some((Some(numeral), next)) => {
                        *next = number("value").unwrap_or(*next).saturating_add(1);
                        format!("{}.", numeral.write(*next - 1))
                    }
                    _ => "-".to_owned(),
                });
                self.children(element, style, depth);
                self.close();
                self.marker = None;
            }
            "table" => match self.context.table(element, style, depth) {
                Some(table) => {
                    element
                        .child_elements()
                        .filter(|child| child.value().name() == "caption")
                        .for_each(|caption| self.element(caption, style, depth));
                    self.add(Content::Table(table));
                }
                None => self.children(element, style, depth),
            },
            "img" => match (
                element.attr("alt").unwrap_or_default().trim(),
                element.attr("src").and_then(self.context.pictures),
            ) {
                ("", None) => {}
                (alt, None) => self.write(&format!(" [Picture: {alt}] "), style),
                (alt, embedded) => self.add(Content::Picture(alt.into(), embedded)),
            },
            name @ ("mfrac" | "msup" | "msub") => {
                let parts =
                    Vec::from_iter(element.child_elements().map(|part| {
                        Content::flatten(self.context.blocks(part, style, depth)).plain()
                    }));
                let sign = if name == "mfrac" {
                    ")/("
                } else if name == "msup" {
                    ")^("
                } else {
                    ")_("
                };
                self.write(&format!("({})", parts.join(sign)), style);
            }
            "input" | "select" => self.write(&field(element).unwrap_or_default(), style),
            name if BLOCKS.contains(&name) => {
                self.close();
                self.children(element, style, depth);
                self.close();
            }
            _ => self.children(element, style, depth),
        }
    }
}

fn field(element: ElementRef<'_>) -> Option<String> {
    let options =
        || element.descendent_elements().filter(|option| option.value().name() == "option");
    let chosen =
        options().find(|option| option.attr("selected").is_some()).or_else(|| options().next());
    Some(match (element.attr("type").unwrap_or_default(), chosen) {
        (_, Some(option)) => format!(" [{}] ", option.text().collect::<String>().trim()),
        ("checkbox" | "radio", _) => {
            if element.attr("checked").is_some() { " ☒ " } else { " ☐ " }.to_owned()
        }
        ("hidden" | "password" | "submit" | "button", _) => return None,
        _ => format!(" [{}] ", element.attr("value")?),
    })
}
