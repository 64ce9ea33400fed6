//! Word and PowerPoint from before 2007, through `office_oxide`.

use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use alcove_protocol::Result;
use office_oxide::ir::{self, Element, InlineContent, ListStyle, VerticalAlign};
use office_oxide::options::ParseOptions;
use office_oxide::{Document, DocumentFormat};
use similar::{DiffOp, DiffTag, TextDiff};

use super::{Flow, Format};
use crate::content::{
    Cell, Change, Content, Embedded, Inline, Numeral, Script, Style, Table, as_seen,
};
use crate::document::{Page, Unit};
use crate::origin::damaged;

/// The property "inserted", followed by that of its author. The library reports neither.
const INSERTION_MARKS: [&[u8]; 2] = [b"\x01\x08\x01\x04\x48", b"\x01\x08\x81\x04\x48"];

pub(super) fn read(bytes: Vec<u8>, format: Format, notes: &mut Vec<String>) -> Result<Flow> {
    let bytes: Arc<[u8]> = bytes.into();
    let kind = if format == Format::OldWord { DocumentFormat::Doc } else { DocumentFormat::Ppt };
    let open = |include_hidden_text, include_deleted_text| {
        let mut options = ParseOptions::default();
        (options.include_hidden_text, options.include_deleted_text) =
            (include_hidden_text, include_deleted_text);
        Document::from_reader_with(Cursor::new(bytes.clone()), kind, &options).map_err(damaged)
    };
    let document = open(false, false)?;
    notes.extend(
        document
            .damage()
            .iter()
            .find(|damage| damage.is_loss())
            .map(|damage| format!("Part of it cannot be read: {}.", damage.detail)),
    );
    let sections = document.to_ir().sections;
    if format == Format::OldPowerPoint {
        let slide = |section: &ir::Section| Page {
            title: section.hidden.then(|| "hidden".to_owned()),
            ..Page::of(contents(section))
        };
        return Ok(Flow::new(Unit::Slide, sections.iter().map(slide).collect()));
    }
    let mut all = Vec::from_iter(sections.iter().flat_map(contents));
    if bytes.windows(5).any(|properties| INSERTION_MARKS.contains(&properties)) {
        notes.push("It has tracked insertions, which are shown as ordinary text. Save it as .docx to see which.".to_owned());
    }
    let shown = document.plain_text();
    let hidden = Style { hidden: true, ..Style::default() };
    let deleted = Style { change: Some(Change::Deleted("".into())), ..Style::default() };
    all.extend(extra("Hidden text", &shown, &open(true, false)?.plain_text(), &hidden));
    all.extend(extra("Tracked deletion", &shown, &open(false, true)?.plain_text(), &deleted));
    Ok(Flow::in_parts(all))
}

/// The library can leave such text in or out, but not mark it. So the two readings are compared.
fn extra(label: &str, without: &str, with: &str, style: &Style) -> Vec<Content> {
    if without == with {
        return Vec::new();
    }
    let diff =
        TextDiff::configure().timeout(std::time::Duration::from_secs(5)).diff_words(without, with);
    let words =
        |range: Range<usize>| range.filter_map(|index| diff.new_slice(index)).collect::<String>();
    let added =
        diff.ops().iter().filter(|step| matches!(step.tag(), DiffTag::Insert | DiffTag::Replace));
    let aside = |step: &DiffOp| {
        let (old, new) = (
            String::from_iter(step.old_range().filter_map(|index| diff.old_slice(index))),
            words(step.new_range()),
        );
        // It may touch the words around it.
        let shared = |pairs: &mut dyn Iterator<Item = (char, char)>| {
            pairs.take_while(|(old, new)| old == new).map(|pair| pair.0.len_utf8()).sum::<usize>()
        };
        let end = new.len() - shared(&mut old.chars().rev().zip(new.chars().rev()));
        let start = shared(&mut old[..old.len() + end - new.len()].chars().zip(new[..end].chars()));
        let before = words(step.new_range().start.saturating_sub(12)..step.new_range().start)
            + &new[..start];
        let mut text = Inline::from(before.rsplit('\n').next().unwrap_or_default());
        text.push(&new[start..end], style);
        Content::Aside(label.to_owned(), text.trimmed())
    };
    added.map(aside).collect()
}

fn contents(section: &ir::Section) -> Vec<Content> {
    let margins = [
        ("Header", [&section.header, &section.first_page_header, &section.even_page_header]),
        ("Footer", [&section.footer, &section.first_page_footer, &section.even_page_footer]),
    ];
    let margins = margins.into_iter().flat_map(|(label, all)| {
        all.into_iter()
            .flatten()
            .filter_map(move |margin| Content::aside(label, blocks(&margin.content)))
    });
    let spoken = section
        .speaker_notes
        .as_ref()
        .and_then(|notes| Content::aside("Speaker notes", blocks(notes)));
    margins.chain(blocks(&section.elements)).chain(spoken).collect()
}

fn blocks(elements: &[Element]) -> Vec<Content> {
    let worded = |content: &[InlineContent], make: &dyn Fn(Inline) -> Content| {
        Vec::from_iter(Some(inline(content)).filter(|text| !text.is_blank()).map(make))
    };
    let block = |element: &Element| match element {
        Element::Heading(heading) => {
            worded(&heading.content, &|text| Content::Heading(heading.level, text))
        }
        Element::Paragraph(paragraph) => worded(&paragraph.content, &Content::Paragraph),
        Element::List(list) => items(list, 0),
        Element::Table(table) => {
            let cell = |cell: &ir::TableCell| {
                Cell::spanning(
                    Content::flatten(blocks(&cell.content)),
                    cell.col_span as usize,
                    cell.row_span as usize,
                )
            };
            vec![Content::Table(Table::new(
                table.rows.iter().map(|row| row.cells.iter().map(cell).collect()).collect(),
            ))]
        }
        Element::Image(image) => {
            let is_worth_a_look =
                |data: &&Vec<u8>| data.len() > 8000 && image::guess_format(data).is_ok();
            let embedded = image
                .data
                .as_ref()
                .filter(is_worth_a_look)
                .cloned()
                .map(|data| Arc::new(move || Ok(data.clone())) as Embedded);
            vec![Content::Picture(image.alt_text.clone().unwrap_or_default().into(), embedded)]
        }
        Element::TextBox(text) => blocks(&text.content),
        Element::Footnote(note) | Element::Endnote(note) => {
            let label = note.author.as_ref().map_or_else(
                || format!("^{}", note.id),
                |author| Content::comment_label(author, ""),
            );
            Vec::from_iter(Content::aside(label, blocks(&note.content)))
        }
        _ => Vec::new(),
    };
    elements.iter().flat_map(block).collect()
}

fn items(list: &ir::List, depth: u8) -> Vec<Content> {
    let numeral = match list.style {
        Some(ListStyle::LowerAlpha) => Numeral::LowerLetter,
        Some(ListStyle::UpperAlpha) => Numeral::UpperLetter,
        Some(ListStyle::LowerRoman) => Numeral::LowerRoman,
        Some(ListStyle::UpperRoman) => Numeral::UpperRoman,
        _ => Numeral::Decimal,
    };
    let item = |(item, number): (&ir::ListItem, usize)| {
        let marker = if list.ordered && !matches!(list.style, Some(ListStyle::Bullet)) {
            format!("{}.", numeral.write(number))
        } else {
            "-".to_owned()
        };
        let below = item.nested.iter().flat_map(|nested| items(nested, depth.saturating_add(1)));
        Vec::from_iter(
            [Content::Item { depth, marker, text: Content::flatten(blocks(&item.content)) }]
                .into_iter()
                .chain(below),
        )
    };
    list.items.iter().zip(list.start_number.unwrap_or(1) as usize..).flat_map(item).collect()
}

fn inline(contents: &[InlineContent]) -> Inline {
    let mut text = Inline::default();
    for content in contents {
        match content {
            InlineContent::Text(span) => {
                let script = match span.vertical_align {
                    Some(VerticalAlign::Superscript) => Some(Script::Above),
                    Some(VerticalAlign::Subscript) => Some(Script::Below),
                    _ => None,
                };
                let link = span.hyperlink.as_deref().map(Into::into);
                text.push(
                    &as_seen(&span.text, span.font_name.as_deref().unwrap_or_default()),
                    &Style {
                        bold: span.bold,
                        italic: span.italic,
                        struck: span.strikethrough,
                        script,
                        link,
                        ..Style::default()
                    },
                );
            }
            InlineContent::LineBreak => text.push_plain("\n"),
            InlineContent::FootnoteRef(note) | InlineContent::EndnoteRef(note) => {
                text.push_plain(&format!("[^{}]", note.note_id))
            }
            _ => {}
        }
    }
    text.trimmed()
}
