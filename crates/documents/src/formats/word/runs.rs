//! What lies within a paragraph.

use roxmltree::Node;

use super::{Reader, math, styles};
use crate::content::{Change, Content, Inline, Style, as_seen};
use crate::formats::Xml;
use crate::formats::drawing::embedded_object;

pub(super) struct Paragraph<'a> {
    /// Of its style.
    pub lineage: Vec<Node<'a, 'a>>,
    /// Its text on each page that it touches.
    pub stretches: Vec<Inline>,
    /// The pictures and boxes that hang on it.
    pub attached: Vec<Content>,
}

/// `style`, under the tracked change that `node` may be.
pub(super) fn tracked<'a>(node: Node<'a, 'a>, style: &Style) -> Style {
    let author = || node.attr("author").unwrap_or_default().into();
    let change = match node.name() {
        "ins" | "moveTo" => Some(Change::Inserted(author())),
        "del" | "moveFrom" => Some(Change::Deleted(author())),
        _ => style.change.clone(),
    };
    Style { change, ..style.clone() }
}

impl<'a> Reader<'a> {
    pub(super) fn runs(&mut self, parent: Node<'a, 'a>, style: &Style, out: &mut Paragraph<'a>) {
        for node in parent.elements() {
            match node.name() {
                "r" => self.run(node, style, out),
                "t" | "delText" => {
                    self.write(&as_seen(node.text().unwrap_or_default(), self.font), style, out)
                }
                "fldChar" => self.mark_field(node, style, out),
                "instrText" => self
                    .fields
                    .last_mut()
                    .into_iter()
                    .for_each(|field| field.0 += node.text().unwrap_or_default()),
                "tab" | "ptab" => self.write("\t", style, out),
                "noBreakHyphen" => self.write("-", style, out),
                "sym" => {
                    let sign = node
                        .attr("char")
                        .and_then(|code| char::from_u32(u32::from_str_radix(code, 16).ok()?));
                    self.write(
                        &as_seen(&String::from_iter(sign), node.attr("font").unwrap_or_default()),
                        style,
                        out,
                    );
                }
                "br" if node.attr("type") == Some("page") => self.break_page(out),
                "lastRenderedPageBreak" if !self.is_page_fresh => self.break_page(out),
                "br" | "cr" => self.write("\n", &Style::default(), out),
                "oMath" => self.write(&math::linear(node), style, out),
                "hyperlink" => {
                    let link = self.drawing.relations.target(node.relation("id")).map(Into::into);
                    self.runs(node, &Style { link, ..style.clone() }, out);
                }
                "checkBox" => {
                    let state = node.child("checked").or(node.child("default"));
                    self.write(
                        if state
                            .is_some_and(|state| !matches!(state.attr("val"), Some("0" | "false")))
                        {
                            "☒"
                        } else {
                            "☐"
                        },
                        style,
                        out,
                    );
                }
                "ddList" => {
                    let chosen = node.all("listEntry").nth(
                        node.value("result").and_then(|index| index.parse().ok()).unwrap_or(0),
                    );
                    self.write(
                        chosen.and_then(|entry| entry.attr("val")).unwrap_or_default(),
                        style,
                        out,
                    );
                }
                "sdt" if node.child("sdtPr/showingPlcHdr").is_some() => {
                    self.write("[not filled in: ", style, out);
                    self.runs(node, style, out);
                    self.write("]", style, out);
                }
                "footnoteReference" | "endnoteReference" => self.note(node, style, out),
                "commentRangeStart" | "commentRangeEnd" | "commentReference" => {
                    self.mark_comment(node)
                }
                "drawing" | "pict" | "object" => out.attached.extend(self.drawn(node, style)),
                "pPr" | "rPr" | "sdtPr" | "Fallback" | "rt" => {}
                _ => self.runs(node, &tracked(node, style), out),
            }
        }
    }

    fn run(&mut self, run: Node<'a, 'a>, outer: &Style, out: &mut Paragraph<'a>) {
        let mut style = outer.clone();
        let lineage = self.styles.lineage(run.value("rPr/rStyle"));
        lineage.into_iter().rev().chain([run]).for_each(|source| styles::apply(source, &mut style));
        style.hidden |= styles::is_white_on_white(run, &out.lineage);
        let address = self
            .fields
            .last()
            .and_then(|field| field.0.trim().strip_prefix("HYPERLINK")?.split('"').nth(1));
        style.link = style.link.or(address.map(Into::into));
        self.font =
            run.child("rPr/rFonts").and_then(|fonts| fonts.attr("ascii")).unwrap_or_default();
        self.runs(run, &style, out);
    }

    fn mark_field(&mut self, mark: Node<'a, 'a>, style: &Style, out: &mut Paragraph<'a>) {
        self.runs(mark, style, out);
        match mark.attr("fldCharType") {
            Some("begin") => self.fields.push((String::new(), false)),
            Some("separate") => self.fields.last_mut().into_iter().for_each(|field| field.1 = true),
            _ => drop(self.fields.pop()),
        }
    }

    fn write(&mut self, text: &str, style: &Style, out: &mut Paragraph<'a>) {
        // The result of a field within another's instruction is not shown.
        if self.fields.iter().any(|field| !field.1) {
            return;
        }
        self.is_page_fresh = false;
        self.commented
            .values_mut()
            .filter(|(under, is_open)| *is_open && under.len() < 200)
            .for_each(|(under, _)| *under += text);
        out.stretches.last_mut().into_iter().for_each(|stretch| stretch.push(text, style));
    }

    fn break_page(&mut self, out: &mut Paragraph<'a>) {
        self.is_page_fresh = true;
        out.stretches.push(Inline::default());
    }

    fn note(&mut self, reference: Node<'a, 'a>, style: &Style, out: &mut Paragraph<'a>) {
        let key = (
            reference.name().trim_end_matches("Reference"),
            reference.attr("id").unwrap_or_default().to_owned(),
        );
        let Some((_, text)) = self.notes.remove(&key) else { return };
        self.note_count += 1;
        let label = format!("^{}", self.note_count);
        self.write(&format!("[{label}]"), &Style { script: None, ..style.clone() }, out);
        self.asides.push(Content::Aside(label, text));
    }

    pub(super) fn mark_comment(&mut self, mark: Node<'a, 'a>) {
        let id = mark.attr("id").unwrap_or_default();
        match mark.name() {
            "commentRangeStart" => drop(self.commented.insert(id, (String::new(), true))),
            "commentRangeEnd" => {
                self.commented.get_mut(id).into_iter().for_each(|range| range.1 = false)
            }
            _ => {
                let under = self.commented.remove(id).unwrap_or_default().0;
                let comment = self.notes.remove(&("comment", id.to_owned()));
                self.asides.extend(comment.map(|(author, text)| {
                    Content::Aside(Content::comment_label(&author, &under), text)
                }));
            }
        }
    }

    fn drawn(&mut self, node: Node<'a, 'a>, style: &Style) -> Vec<Content> {
        let mut contents = self.drawing.graphic(node);
        let is_own = |inner: &Node<'a, 'a>| {
            !inner
                .ancestors()
                .skip(1)
                .take_while(|outer| *outer != node)
                .any(|outer| outer.name() == "txbxContent")
        };
        for inner in node.descendants().filter(is_own) {
            match inner.name() {
                "txbxContent" => {
                    let (held, was_fresh) = (std::mem::take(&mut self.asides), self.is_page_fresh);
                    let style = Style {
                        change: style.change.clone(),
                        hidden: style.hidden,
                        ..Style::default()
                    };
                    contents.extend(Content::aside("Text box", self.blocks(inner, &style)));
                    self.asides.splice(0..0, held);
                    self.is_page_fresh = was_fresh;
                }
                "textpath" => contents.extend(
                    inner
                        .attr("string")
                        .map(|text| Content::Aside("Watermark or WordArt".to_owned(), text.into())),
                ),
                "OLEObject" => contents.push(embedded_object(inner.attr("ProgID"))),
                "pic" | "imagedata" if node.name() != "object" => {
                    contents.push(self.drawing.picture(inner, node.within("docPr")))
                }
                _ => {}
            }
        }
        contents
    }
}
