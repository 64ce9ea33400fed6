//! What a sheet holds besides its values: merged and hidden cells, formats, comments and charts.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{BufReader, Read};

use alcove_protocol::Result;
use quick_xml::events::{BytesStart, Event};

use super::sheet::{Area, address, letters, place};
use crate::content::Content;
use crate::formats::{Drawing, Format, Package, Xml, odf_object};
use crate::origin::{Origin, damaged};
use crate::wording::listed;

#[derive(Clone, Default)]
pub(super) struct Trimmings {
    pub merged: Vec<Area>,
    /// Runs, by their first and last, from 0.
    hidden_rows: Vec<(u32, u32)>,
    hidden_columns: Vec<(u32, u32)>,
    /// The columns in which each percentage or currency format is used.
    formats: BTreeMap<String, BTreeSet<u32>>,
    comments: Vec<Content>,
    drawn: Vec<Vec<Content>>,
}

fn attribute(tag: &BytesStart<'_>, name: &str) -> Option<String> {
    let found = tag
        .attributes()
        .with_checks(false)
        .flatten()
        .find(|attribute| attribute.key.local_name().as_ref() == name)?;
    Some(quick_xml::escape::unescape(&found.value).ok()?.into_owned())
}

fn count(tag: &BytesStart<'_>, name: &str) -> Option<u32> {
    attribute(tag, name)?.parse().ok()
}

fn each_event(xml: &mut dyn Read, mut take: impl FnMut(Event<'_>)) -> Result<()> {
    let (mut reader, mut buffer) =
        (quick_xml::Reader::from_reader(BufReader::with_capacity(64 << 10, xml)), Vec::new());
    loop {
        match reader.read_event_into(&mut buffer).map_err(damaged)? {
            Event::Eof => return Ok(()),
            event => take(event),
        }
        buffer.clear();
    }
}

fn add_run(runs: &mut Vec<(u32, u32)>, first: u32, last: u32) {
    match runs.last_mut().filter(|run| run.1.saturating_add(1) == first) {
        Some(run) => run.1 = last,
        None => runs.push((first, last)),
    }
}

fn comment(author: &str, cell: &str, text: &str) -> Content {
    Content::Aside(format!("{} on {cell}", Content::comment_label(author, "")), text.trim().into())
}

impl Trimmings {
    pub(super) fn read(origin: &Origin, format: Format, sheet: &str) -> Result<Self> {
        let mut found = Self::default();
        match format {
            Format::Excel => found.read_excel(&Package::open(origin)?, sheet)?,
            Format::OpenSheet => found.read_open_sheet(&Package::open(origin)?, sheet)?,
            Format::OldExcel => {
                let sheets = office_oxide::xls::XlsDocument::from_reader(origin.open()?)
                    .map(|book| book.sheets)
                    .unwrap_or_default();
                for note in sheets
                    .into_iter()
                    .filter(|other| other.name == sheet)
                    .flat_map(|sheet| sheet.comments)
                {
                    found.comments.push(comment(
                        &note.author.unwrap_or_default(),
                        &address((note.row.into(), note.col.into())),
                        &note.text,
                    ));
                }
            }
            _ => {}
        }
        Ok(found)
    }

    fn read_excel(&mut self, package: &Package, sheet: &str) -> Result<()> {
        let main = package.main_part()?;
        let book = package.relations(&main)?;
        let part = package.xml(&main, |root| {
            book.target(
                root.all_within("sheet")
                    .find(|other| other.attr("name") == Some(sheet))?
                    .relation("id"),
            )
        })?;
        let part = part.ok_or_else(|| damaged("a sheet is missing"))?;
        let formats = book
            .of_kind("styles")
            .next()
            .map_or(Ok(Vec::new()), |styles| package.xml(styles, telling_formats))?;
        let has_formats = formats.iter().any(Option::is_some);
        let mut used = BTreeSet::new();
        package.stream(part, |xml| {
            each_event(xml, |event| {
                let (Event::Start(tag) | Event::Empty(tag)) = &event else { return };
                let is_hidden =
                    || matches!(attribute(tag, "hidden").as_deref(), Some("1" | "true"));
                let index = |name| count(tag, name).unwrap_or(1).saturating_sub(1);
                match tag.local_name().as_ref() {
                    "c" if has_formats && matches!(event, Event::Start(_)) => {
                        let style = count(tag, "s")
                            .filter(|&style| matches!(formats.get(style as usize), Some(Some(_))));
                        used.extend(
                            style.and_then(|style| Some((style, place(&attribute(tag, "r")?)?.1))),
                        );
                    }
                    "row" if is_hidden() => add_run(&mut self.hidden_rows, index("r"), index("r")),
                    "col" if is_hidden() => {
                        add_run(&mut self.hidden_columns, index("min"), index("max"))
                    }
                    "mergeCell" => self.merged.extend(attribute(tag, "ref").and_then(|cells| {
                        cells
                            .split_once(':')
                            .and_then(|(first, last)| place(first).zip(place(last)))
                    })),
                    _ => {}
                }
            })
        })?;
        for (style, column) in used {
            self.formats
                .entry(formats[style as usize].clone().unwrap_or_default())
                .or_default()
                .insert(column);
        }
        let relations = package.relations(part)?;
        for part in relations.of_kind("comments") {
            package.xml(part, |root| {
                let authors = Vec::from_iter(root.all_within("author").map(Xml::all_text));
                for note in root.all_within("comment") {
                    let text: String = note.all_within("t").map(Xml::all_text).collect();
                    // A thread is also stored as a note, after a warning meant for older programs.
                    let author = note
                        .number("authorId")
                        .and_then(|id| authors.get(id))
                        .map_or("", String::as_str);
                    let (author, text) = if author.starts_with("tc=") {
                        ("", text.split_once("Comment:").map_or(&*text, |parts| parts.1))
                    } else {
                        (author, &*text)
                    };
                    self.comments.push(comment(author, note.attr("ref").unwrap_or_default(), text));
                }
            })?;
        }
        for part in relations.of_kind("drawing") {
            let drawing = Drawing { package, relations: &package.relations(part)? };
            package.xml(part, |root| {
                self.drawn.extend(root.elements().map(|anchor| drawing.shapes(anchor)))
            })?;
        }
        Ok(())
    }

    fn read_open_sheet(&mut self, package: &Package, sheet: &str) -> Result<()> {
        let (mut is_wanted, mut next_row, mut next_column, mut cell) =
            (false, 0_u32, 0_u32, (0, 0));
        // A comment's author and text, and which of them is being read.
        let (mut note, mut field, mut objects) = (None::<[String; 2]>, None, Vec::new());
        package.stream("content.xml", |xml| {
            each_event(xml, |event| match &event {
                Event::Start(tag) if tag.local_name().as_ref() == "table" => {
                    is_wanted = attribute(tag, "name").as_deref() == Some(sheet)
                }
                _ if !is_wanted => {}
                Event::Start(tag) | Event::Empty(tag) => {
                    let repeats = |name| count(tag, name).unwrap_or(1).max(1);
                    let is_hidden =
                        || attribute(tag, "visibility").is_some_and(|state| state != "visible");
                    let pass = |next: &mut u32, name, hidden: &mut Vec<_>| {
                        let first = std::mem::replace(next, next.saturating_add(repeats(name)));
                        is_hidden().then(|| add_run(hidden, first, *next - 1));
                        first
                    };
                    match tag.local_name().as_ref() {
                        "table-column" => {
                            pass(
                                &mut next_column,
                                "number-columns-repeated",
                                &mut self.hidden_columns,
                            );
                        }
                        "table-row" => {
                            (cell.0, next_column) = (
                                pass(&mut next_row, "number-rows-repeated", &mut self.hidden_rows),
                                0,
                            )
                        }
                        "table-cell" | "covered-table-cell" => {
                            cell.1 =
                                pass(&mut next_column, "number-columns-repeated", &mut Vec::new());
                            let end = (
                                cell.0.saturating_add(repeats("number-rows-spanned") - 1),
                                cell.1.saturating_add(repeats("number-columns-spanned") - 1),
                            );
                            self.merged.extend((end != cell).then_some((cell, end)));
                            let format = attribute(tag, "currency").or_else(|| {
                                attribute(tag, "value-type")
                                    .filter(|kind| kind == "percentage")
                                    .map(|_| "%".to_owned())
                            });
                            if let Some(format) = format {
                                self.formats.entry(format).or_default().insert(cell.1);
                            }
                        }
                        "annotation" => note = Some(Default::default()),
                        "creator" => field = Some(0),
                        "date" | "date-string" => field = None,
                        "p" => {
                            field = Some(1);
                            note.iter_mut().for_each(|note| note[1].push('\n'));
                        }
                        "object" => objects.extend(attribute(tag, "href")),
                        _ => {}
                    }
                }
                Event::Text(text) => note
                    .iter_mut()
                    .zip(field)
                    .for_each(|(note, field)| note[field] += text.as_ref()),
                Event::GeneralRef(name) => note.iter_mut().zip(field).for_each(|(note, field)| {
                    note[field] += &quick_xml::escape::unescape(&format!("&{};", name.as_ref()))
                        .unwrap_or_default()
                }),
                Event::End(tag) if tag.local_name().as_ref() == "annotation" => {
                    self.comments.extend(
                        note.take().map(|[author, text]| comment(&author, &address(cell), &text)),
                    )
                }
                _ => {}
            })
        })?;
        self.drawn
            .extend(objects.iter().map(|part| odf_object(package, part.trim_start_matches("./"))));
        Ok(())
    }

    /// With at most `most` of each kind. Charts then lose their data, which is in the cells.
    pub(super) fn into_contents(self, most: usize) -> Vec<Content> {
        let runs = |runs: Vec<(u32, u32)>, name: fn(u32) -> String| {
            listed(
                runs.into_iter().map(|(first, last)| {
                    if first == last {
                        name(first)
                    } else {
                        format!("{}-{}", name(first), name(last))
                    }
                }),
                most,
            )
        };
        let formats = self.formats.into_iter().map(|(format, columns)| {
            format!("{format} in {}", listed(columns.into_iter().map(letters), 12))
        });
        let lists = [
            (
                "Merged",
                listed(
                    self.merged
                        .into_iter()
                        .map(|(first, last)| format!("{}:{}", address(first), address(last))),
                    most,
                ),
            ),
            ("Hidden rows", runs(self.hidden_rows, |row| (u64::from(row) + 1).to_string())),
            ("Hidden columns", runs(self.hidden_columns, letters)),
            ("Values are exact, and are displayed as", Vec::from_iter(formats).join("; ")),
        ];
        let mut contents = Vec::from_iter(
            lists
                .into_iter()
                .filter(|list| !list.1.is_empty())
                .map(|(label, list)| Content::Aside(label.to_owned(), list.into())),
        );
        let left_out =
            self.comments.len().saturating_sub(most) + self.drawn.len().saturating_sub(most);
        contents.extend(self.comments.into_iter().take(most));
        contents.extend(
            self.drawn
                .into_iter()
                .take(most)
                .flatten()
                .filter(|content| most == usize::MAX || !matches!(content, Content::Table(_))),
        );
        contents.extend((left_out > 0).then(|| {
            Content::Note(format!("{left_out} more comments and drawings follow its rows."))
        }));
        contents
    }
}

/// For each cell style, its percent or currency sign.
fn telling_formats<'a>(styles: roxmltree::Node<'a, 'a>) -> Vec<Option<String>> {
    let codes: BTreeMap<_, _> = styles
        .all_within("numFmt")
        .filter_map(|format| Some((format.number("numFmtId")?, format.attr("formatCode")?)))
        .collect();
    let sign = |style: roxmltree::Node<'a, 'a>| {
        let id = style.number("numFmtId")?;
        let code = codes.get(&id).copied().or((9..=10).contains(&id).then_some("%"))?;
        match code.split_once("[$").and_then(|(_, rest)| rest.split(['-', ']']).next()) {
            Some(currency) => Some(currency.to_owned()).filter(|currency| !currency.is_empty()),
            None => code.chars().find(|sign| "%$€£¥₹₩₽".contains(*sign)).map(String::from),
        }
    };
    styles.child("cellXfs").into_iter().flat_map(Xml::elements).map(sign).collect()
}
