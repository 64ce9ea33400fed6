//! The shapes, pictures, tables and charts that all of Office's programs draw alike.

use roxmltree::Node;

use super::package::{Package, Relations};
use super::{Xml, charts};
use crate::content::{Cell, Content, Inline, Numeral, Script, Style, Table};

/// Reads the shapes of one part.
pub(crate) struct Drawing<'a> {
    pub package: &'a Package,
    pub relations: &'a Relations,
}

impl Drawing<'_> {
    /// In the order in which they were added, which is the order that screen readers use.
    pub(crate) fn shapes<'a>(&self, parent: Node<'a, 'a>) -> Vec<Content> {
        parent.elements().flat_map(|shape| self.shape(shape)).collect()
    }

    fn shape<'a>(&self, shape: Node<'a, 'a>) -> Vec<Content> {
        let about = shape.elements().next().and_then(|properties| properties.child("cNvPr"));
        let contents = match shape.name() {
            "sp" | "cxnSp" => self.text_shape(shape),
            "pic" => vec![self.picture(shape, about)],
            "graphicFrame" => self.graphic(shape),
            "AlternateContent" => shape
                .elements()
                .map(|choice| self.shapes(choice))
                .find(|shapes| !shapes.is_empty())
                .unwrap_or_default(),
            "grpSp" | "twoCellAnchor" | "oneCellAnchor" | "absoluteAnchor" => self.shapes(shape),
            _ => Vec::new(),
        };
        match about.is_some_and(|about| about.is_set("hidden")) {
            true => vec![Content::Paragraph(
                Content::flatten(contents).restyled(|style| style.hidden = true),
            )],
            false => contents,
        }
    }

    fn text_shape<'a>(&self, shape: Node<'a, 'a>) -> Vec<Content> {
        let Some(body) = shape.child("txBody") else { return Vec::new() };
        match shape
            .child("nvSpPr/nvPr/ph")
            .map(|placeholder| placeholder.attr("type").unwrap_or("obj"))
        {
            Some("sldNum" | "sldImg") => Vec::new(),
            Some("title" | "ctrTitle") => {
                let title = Content::flatten(self.paragraphs(body, false));
                Vec::from_iter((!title.is_blank()).then_some(Content::Heading(1, title)))
            }
            role => self.paragraphs(body, role == Some("obj")),
        }
    }

    pub(super) fn picture<'a>(
        &self,
        picture: Node<'a, 'a>,
        about: Option<Node<'a, 'a>>,
    ) -> Content {
        let id = picture
            .within("blip")
            .and_then(|blip| blip.relation("embed"))
            .or_else(|| picture.within("imagedata")?.relation("id"));
        let description = about.and_then(|about| about.attr("descr")).unwrap_or_default();
        Content::Picture(
            description.trim().into(),
            self.relations.target(id).and_then(|part| self.package.picture(part)),
        )
    }

    pub(super) fn graphic<'a>(&self, frame: Node<'a, 'a>) -> Vec<Content> {
        let from_part = |id, what: &str, read: for<'b> fn(Node<'b, 'b>) -> Vec<Content>| {
            let read = self.relations.target(id).and_then(|part| self.package.xml(part, read).ok());
            read.unwrap_or_else(|| vec![Content::Note(format!("A {what} that cannot be read"))])
        };
        match frame.within("graphicData").and_then(|data| data.elements().next()) {
            Some(table) if table.name() == "tbl" => vec![Content::Table(self.table(table))],
            Some(chart) if chart.name() == "chart" => {
                from_part(chart.relation("id"), "chart", charts::chart)
            }
            Some(diagram) if diagram.name() == "relIds" => {
                from_part(diagram.relation("dm"), "diagram", charts::diagram)
            }
            _ => Vec::from_iter(
                frame.within("oleObj").map(|object| embedded_object(object.attr("progId"))),
            ),
        }
    }

    fn table<'a>(&self, table: Node<'a, 'a>) -> Table {
        let cell = |cell: Node<'a, 'a>| {
            let text = Content::flatten(
                cell.child("txBody").map(|body| self.paragraphs(body, false)).unwrap_or_default(),
            );
            Cell::spanning(
                text,
                cell.number("gridSpan").unwrap_or(1),
                cell.number("rowSpan").unwrap_or(1),
            )
        };
        let is_own = |cell: &Node<'a, 'a>| !cell.is_set("hMerge") && !cell.is_set("vMerge");
        Table::new(
            table.all("tr").map(|row| row.all("tc").filter(is_own).map(cell).collect()).collect(),
        )
    }

    pub(super) fn paragraphs<'a>(&self, body: Node<'a, 'a>, are_bulleted: bool) -> Vec<Content> {
        let mut counts = [0; 9];
        let paragraph = |paragraph: Node<'a, 'a>| {
            let text = Some(self.runs(paragraph).trimmed()).filter(|text| !text.is_blank())?;
            let depth = paragraph
                .child("pPr")
                .and_then(|properties| properties.number("lvl"))
                .unwrap_or(0)
                .min(8);
            let numbering = paragraph.child("pPr/buAutoNum");
            counts[depth] = numbering.map_or(0, |_| counts[depth] + 1);
            counts[depth + 1..].fill(0);
            let marker = match numbering {
                Some(numbering) => marker(
                    numbering.attr("type").unwrap_or_default(),
                    counts[depth] - 1 + numbering.number("startAt").unwrap_or(1).min(32767),
                ),
                None if paragraph.child("pPr/buChar").is_some()
                    || paragraph.child("pPr/buNone").is_none() && (are_bulleted || depth > 0) =>
                {
                    "-".to_owned()
                }
                None => return Some(Content::Paragraph(text)),
            };
            Some(Content::Item { depth: depth as u8, marker, text })
        };
        body.all("p").filter_map(paragraph).collect()
    }

    fn runs<'a>(&self, paragraph: Node<'a, 'a>) -> Inline {
        let mut text = Inline::default();
        for run in paragraph.elements() {
            let style = run.child("rPr").map_or_else(Style::default, |look| Style {
                bold: look.is_set("b"),
                italic: look.is_set("i"),
                struck: look.attr("strike").is_some_and(|strike| strike != "noStrike"),
                script: look
                    .attr("baseline")
                    .filter(|rise| *rise != "0")
                    .map(|rise| if rise.starts_with('-') { Script::Below } else { Script::Above }),
                link: self
                    .relations
                    .target(look.child("hlinkClick").and_then(|link| link.relation("id")))
                    .map(Into::into),
                ..Style::default()
            });
            match run.name() {
                "br" => text.push_plain("\n"),
                _ => run.all_within("t").for_each(|words| text.push(&words.all_text(), &style)),
            }
        }
        text
    }
}

pub(super) fn embedded_object(program: Option<&str>) -> Content {
    Content::Note(format!(
        "An embedded object, not read: {}",
        crate::wording::shorten(program.unwrap_or("of an unknown kind"), 40)
    ))
}

/// `scheme` is such as `alphaLcParenR`.
fn marker(scheme: &str, number: usize) -> String {
    let samples = [("alphaLc", "a"), ("alphaUc", "A"), ("romanLc", "i"), ("romanUc", "I")];
    let number = Numeral::like(
        samples.iter().find(|sample| scheme.starts_with(sample.0)).map_or("1", |sample| sample.1),
    )
    .write(number);
    match scheme {
        _ if scheme.ends_with("ParenBoth") => format!("({number})"),
        _ if scheme.ends_with("ParenR") => format!("{number})"),
        _ => format!("{number}."),
    }
}
