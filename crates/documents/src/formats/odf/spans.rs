//! What lies within a paragraph.

use roxmltree::Node;

use super::Reader;
use crate::content::{Change, Content, Inline, Style, as_seen};
use crate::formats::Xml;

impl<'a> Reader<'a> {
    /// `stretches` has the paragraph's text on each page that it touches.
    pub(super) fn spans(
        &mut self,
        parent: Node<'a, 'a>,
        style: &Style,
        stretches: &mut Vec<Inline>,
    ) {
        let font = self.styles.property(parent, "font-name").unwrap_or_default();
        for node in parent.children() {
            let style =
                &Style { change: style.change.clone().or(self.insertion.clone()), ..style.clone() };
            let mut text = Inline::default();
            match node.name() {
                "" => text.push(
                    &as_seen(&node.text().unwrap_or_default().replace(['\n', '\t'], " "), font),
                    style,
                ),
                "fieldmark" | "control" => {
                    text.push(&self.form_value(node).unwrap_or_default(), style)
                }
                "s" => text.push(" ", style),
                "tab" => text.push("\t", style),
                "line-break" => text.push_plain("\n"),
                "soft-page-break" => stretches.push(Inline::default()),
                "hidden-text" => text.push(
                    node.attr("string-value").unwrap_or_default(),
                    &Style { hidden: node.is_set("is-hidden"), ..style.clone() },
                ),
                "note" => {
                    self.note_count += 1;
                    let label = format!("^{}", self.note_count);
                    text.push(&format!("[{label}]"), style);
                    let body =
                        node.child("note-body").map(|body| self.blocks(body, &Style::default()));
                    self.asides.extend(Content::aside(label, body.unwrap_or_default()));
                }
                "change" | "change-start" | "change-end" => {
                    text = self.change(node, style).unwrap_or_default()
                }
                "annotation" | "frame" | "custom-shape" | "rect" | "g" => {
                    let (words, others) =
                        self.block(node, &Style::default()).into_iter().partition(|block| {
                            matches!(block, Content::Paragraph(_) | Content::Item { .. })
                        });
                    self.asides.extend(
                        Content::aside("Text box", words).into_iter().chain::<Vec<_>>(others),
                    );
                }
                "ruby-text" | "number" => {}
                name => {
                    let link = node
                        .attr("href")
                        .filter(|_| name == "a")
                        .map(Into::into)
                        .or(style.link.clone());
                    let outer = Style {
                        link,
                        change: style
                            .change
                            .clone()
                            .filter(|change| matches!(change, Change::Deleted(_))),
                        ..style.clone()
                    };
                    self.spans(node, &self.styles.over(&outer, node), stretches);
                }
            }
            stretches
                .last_mut()
                .into_iter()
                .for_each(|stretch| stretch.join("", std::mem::take(&mut text)));
        }
    }

    fn form_value(&self, field: Node<'a, 'a>) -> Option<String> {
        let tick = |is_ticked| if is_ticked { "☒" } else { "☐" }.to_owned();
        if let Some(id) = field.attr("control") {
            let control = self.controls.get(id)?;
            return match control.name() {
                "checkbox" | "radio" => Some(tick(
                    control.attr("current-state") == Some("checked")
                        || control.is_set("current-selected"),
                )),
                _ => control
                    .attr("current-value")
                    .or_else(|| {
                        control
                            .elements()
                            .find(|option| option.is_set("current-selected"))?
                            .attr("label")
                    })
                    .map(str::to_owned),
            };
        }
        let values = |name| {
            field
                .elements()
                .filter(move |setting| setting.attr("name") == Some(name))
                .filter_map(|setting| setting.attr("value"))
        };
        match field.attr("type")?.ends_with("CHECKBOX") {
            true => Some(tick(values("Checkbox_Checked").any(|value| value == "true"))),
            false => values("Dropdown_ListEntry")
                .nth(values("Dropdown_Selected").next()?.parse().ok()?)
                .map(str::to_owned),
        }
    }

    /// Follows an insertion's bounds, or gives the text of a deletion.
    pub(super) fn change(&mut self, mark: Node<'a, 'a>, style: &Style) -> Option<Inline> {
        // Taken out, so that a change that holds its own mark cannot lead back to itself.
        let id = mark.attr("change-id")?;
        let change = self.changes.remove(id)?;
        let author = change.within("creator").map(Xml::all_text).unwrap_or_default().into();
        let deleted = match (mark.name(), change.name()) {
            ("change-start", "insertion") => {
                self.insertion.replace(Change::Inserted(author)).and(None)
            }
            ("change-end", "insertion") => self.insertion.take().and(None),
            (_, "deletion") => {
                let style = Style { change: Some(Change::Deleted(author)), ..style.clone() };
                let mut text = Inline::default();
                for paragraph in
                    change.descendants().filter(|node| matches!(node.name(), "p" | "h"))
                {
                    let mut stretches = vec![Inline::default()];
                    self.spans(paragraph, &style, &mut stretches);
                    stretches.into_iter().for_each(|stretch| text.join("\n", stretch));
                }
                Some(text)
            }
            _ => None,
        };
        self.changes.insert(id, change);
        deleted
    }

    pub(super) fn comment(&mut self, note: Node<'a, 'a>) -> Option<Content> {
        let ends_it = |node: &Node<'a, 'a>| {
            node.name() == "annotation-end" && node.attr("name") == note.attr("name")
        };
        let later = || note.next_siblings().skip(1);
        let under: String = later()
            .take_while(|node| !ends_it(node))
            .filter(|_| later().any(|node| ends_it(&node)))
            .map(Xml::all_text)
            .collect();
        let author = note.child("creator").map(Xml::all_text).unwrap_or_default();
        let insertion = self.insertion.take();
        let said = self.blocks(note, &Style::default());
        self.insertion = insertion;
        Content::aside(Content::comment_label(&author, &under), said)
    }
}
