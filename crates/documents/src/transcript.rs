//! What a vision model wrote down of a page, checked against the page's own text.
//!
//! Each block is asked for as `<div data-bbox="left top right bottom" data-label="text">`, in
//! thousandths of the page. Text outside any such block is kept too, without a place.

use std::collections::BTreeSet;

use alcove_protocol::Problem;

use crate::content::{Block, Content, Label, Place};
use crate::document::{Page, Sight};
use crate::{Tables, wording};

pub struct Transcript {
    pub text: String,
    /// The model ran out of tokens, or began to repeat itself.
    pub is_cut_off: bool,
}

/// Below this share of the text layer's words, a transcript has left too much out to be used.
const LEAST_KEPT: f32 = 0.6;

impl Transcript {
    /// `own` is the page as read from its text layer. It is kept if the transcript is worse.
    pub fn into_page(self, own: Page) -> Page {
        let mut blocks = blocks(&self.text);
        let layer = own.markdown(Tables::Shortest);
        let written = Vec::from_iter(blocks.iter().map(|block| &**markdown(block))).join("\n");
        let is_scan = own.sight == Some(Sight::Scan);
        let (wanted, got) = (words(&layer), words(&written));
        let fault = match wanted.intersection(&got).count() as f32 {
            _ if blocks.is_empty() => Some("the model wrote nothing"),
            _ if is_scan => None,
            _ if self.is_cut_off => Some("the model did not finish"),
            kept => {
                (kept < LEAST_KEPT * wanted.len() as f32).then_some("the model left much of it out")
            }
        };
        let note = |text: String| Block::from(Content::Note(text));
        match fault {
            Some(fault) if is_scan => {
                return Page {
                    unread: Some(Problem::new(format!("it is a scan, and {fault}"))),
                    ..own
                };
            }
            Some(fault) => {
                return Page {
                    blocks: [
                        vec![note(format!("From the page's own text, as {fault}."))],
                        own.blocks,
                    ]
                    .concat(),
                    ..own
                };
            }
            None if self.is_cut_off => {
                return Page {
                    blocks,
                    unread: Some(Problem::new(
                        "the model did not finish it, so what follows is only its start",
                    )),
                    ..own
                };
            }
            None if is_scan => {}
            None => blocks.extend(check_numbers(&blocks, &layer).into_iter().map(note)),
        }
        // Comments and field names are not in the picture.
        blocks.extend(
            own.blocks.into_iter().filter(|block| matches!(block.content, Content::Aside(..))),
        );
        Page { blocks, ..own }
    }
}

fn markdown(block: &Block) -> &String {
    static NOTHING: String = String::new();
    if let Content::Written(text) = &block.content { text } else { &NOTHING }
}

fn blocks(reply: &str) -> Vec<Block> {
    let reply = reply.trim();
    let fenced = reply
        .strip_prefix("```")
        .and_then(|rest| rest.split_once('\n'))
        .map(|(_, rest)| rest.trim_end_matches('`'));
    let mut blocks = Vec::new();
    let mut add = |text: &str, place| {
        if !text.trim().is_empty() {
            blocks.push(Block { content: Content::Written(harmless(text.trim())), place });
        }
    };
    for (index, part) in fenced.unwrap_or(reply).split("<div").enumerate() {
        let (tag, rest) =
            if index == 0 { ("", part) } else { part.split_once('>').unwrap_or(("", "")) };
        let (inside, after) = rest.split_once("</div>").unwrap_or((rest, ""));
        add(inside, place(tag));
        add(&after.replace("</div>", ""), None);
    }
    blocks
}

fn place(tag: &str) -> Option<Place> {
    let value = |name: &str| tag.split_once(name)?.1.split(['"', '\'']).nth(1);
    let numbers = value("data-bbox")?
        .split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .filter_map(|number| number.parse::<f32>().ok());
    let bounds: [f32; 4] =
        Vec::from_iter(numbers.map(|number| (number / 1000.0).min(1.0))).try_into().ok()?;
    let label = value("data-label").unwrap_or_default().to_lowercase().replace([' ', '-'], "_");
    let label = match &*label {
        "chart" | "figure" => Label::Picture,
        "section_header" => Label::Heading,
        _ => serde_json::from_value(label.into()).unwrap_or(Label::Text),
    };
    (bounds[0] < bounds[2] && bounds[1] < bounds[3]).then_some(Place { label, bounds })
}

/// Leaves only the tags of tables and of type, so that a page cannot have the model write a script
/// or an image's address into the result.
fn harmless(text: &str) -> String {
    const TAGS: [&str; 17] = [
        "table", "thead", "tbody", "tfoot", "caption", "tr", "th", "td", "br", "b", "i", "s", "u",
        "strong", "em", "sup", "sub",
    ];
    let is_allowed = |tag: &str| {
        let mut parts = tag.trim_matches('/').split_whitespace();
        let is_span = |part: &str| {
            part.split_once('=').is_some_and(|(name, value)| {
                ["rowspan", "colspan"].contains(&name)
                    && value.trim_matches(['"', '\'']).parse::<u16>().is_ok()
            })
        };
        parts.next().is_some_and(|name| TAGS.contains(&name)) && parts.all(is_span)
    };
    let mut parts = text.split('<');
    let mut safe = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        safe +=
            if part.split_once('>').is_some_and(|(tag, _)| is_allowed(tag)) { "<" } else { "&lt;" };
        safe += part;
    }
    safe.replace("![", "[")
}

/// Without tags, whose spans would count as numbers.
fn bare(text: &str) -> String {
    let parts = text.split('<').enumerate().map(|(index, part)| {
        if index == 0 {
            part
        } else {
            part.split_once('>')
                .filter(|_| {
                    part.starts_with(|first: char| first.is_ascii_alphabetic() || first == '/')
                })
                .map_or(part, |(_, rest)| rest)
        }
    });
    Vec::from_iter(parts).join(" ")
}

fn words(text: &str) -> BTreeSet<String> {
    bare(text)
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| word.len() > 3)
        .map(str::to_lowercase)
        .collect()
}

/// Those of two digits or more.
fn numbers(text: &str) -> BTreeSet<String> {
    let text = bare(text);
    let runs = text.split(|letter: char| !letter.is_ascii_digit() && !".,".contains(letter));
    runs.map(|run| run.trim_matches(['.', ',']))
        .filter(|run| run.len() > 1)
        .map(str::to_owned)
        .collect()
}

/// Says which numbers the model and the text layer disagree on. A chart's are read off its shapes.
fn check_numbers(blocks: &[Block], layer: &str) -> Vec<String> {
    let of = |wanted: &dyn Fn(&Block) -> bool| {
        BTreeSet::from_iter(
            blocks.iter().filter(|block| wanted(block)).flat_map(|block| numbers(markdown(block))),
        )
    };
    let is_chart = |block: &Block| block.place.is_some_and(|place| place.label == Label::Picture);
    let in_prose = numbers(
        &Vec::from_iter(layer.split("\n\n").filter(|block| !block.starts_with('['))).join(" "),
    );
    let (all, written) = (numbers(layer), of(&|_| true));
    let lists = [
        ("Not in the page's own text, so perhaps misread", &of(&|block| !is_chart(block)) - &all),
        ("In the page's own text, but missing above", &in_prose - &written),
        ("Estimated from the chart", &of(&is_chart) - &all),
    ];
    let said = lists.into_iter().filter(|(_, numbers)| !numbers.is_empty());
    said.map(|(what, numbers)| format!("{what}: {}.", wording::listed(numbers, 12))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(reply: &str, layer: &str) -> Page {
        Transcript { text: reply.to_owned(), is_cut_off: false }
            .into_page(Page::of([Content::Paragraph(layer.into())]))
    }

    #[test]
    fn blocks_keep_their_places_and_a_misread_number_is_named() {
        let reply = "```html\n<div data-bbox=\"100 50 900 120\" data-label=\"table\"><table><tr><td colspan=\"12\">Total owed 1,284.50</td></tr></table></div>\n```";
        let page = read(reply, "Total owed 1,234.50");
        assert_eq!(
            page.blocks[0].place,
            Some(Place { label: Label::Table, bounds: [0.1, 0.05, 0.9, 0.12] })
        );
        let text = page.markdown(Tables::Html);
        assert!(
            text.contains("perhaps misread: 1,284.50.")
                && text.contains("missing above: 1,234.50."),
            "{text}"
        );
    }

    #[test]
    fn a_transcript_that_misses_the_page_gives_way_to_the_text_layer() {
        let text = read("A photo of some paper.", "Payment falls due within thirty days")
            .markdown(Tables::Html);
        assert!(text.contains("left much of it out") && text.ends_with("thirty days"), "{text}");
    }

    #[test]
    fn only_the_tags_of_tables_and_type_survive() {
        assert_eq!(
            harmless("<td rowspan=\"2\">a<br/></td><img src=x><td onclick=\"x\">![a](b)"),
            "<td rowspan=\"2\">a<br/></td>&lt;img src=x>&lt;td onclick=\"x\">[a](b)"
        );
    }
}
