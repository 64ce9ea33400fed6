//! Text and shapes that do not fit their slide. Text is measured by average widths, so only a clear
//! excess counts.

use alcove_protocol::Result;
use roxmltree::{Document, Node};

use crate::formats::{Package, Xml, parse_xml};
use crate::wording::shorten;

/// Office's unit of length.
const UNITS_A_POINT: f32 = 12_700.0;
/// In font sizes.
const LETTER: f32 = 0.48;
const LINE: f32 = 1.2;
const TOLERATED: f32 = 1.12;

pub(super) fn faults(package: &Package) -> Result<Vec<String>> {
    let main = package.main_part()?;
    let relations = package.relations(&main)?;
    let (size, slides) = package.xml(&main, |root| {
        let slides = root
            .child("sldIdLst")
            .into_iter()
            .flat_map(Xml::elements)
            .filter_map(|slide| relations.target(slide.relation("id")));
        (
            root.child("sldSz").map(|size| ["cx", "cy"].map(|side| points(size, side))),
            Vec::from_iter(slides),
        )
    })?;
    let mut faults = Vec::new();
    for (part, number) in slides.into_iter().zip(1..) {
        // The slide, its layout and its master.
        let (mut part, mut texts) = (Some(part.to_owned()), Vec::new());
        for kind in ["slideLayout", "slideMaster", ""] {
            let Some(name) = part else { break };
            texts.push(package.text(&name)?);
            part = package.relations(&name)?.of_kind(kind).next().map(str::to_owned);
        }
        let trees: Vec<Document<'_>> =
            texts.iter().map(|text| parse_xml(text)).collect::<Result<_>>()?;
        let roots = Vec::from_iter(trees.iter().map(Document::root_element));
        let shapes = roots[0].child("cSld/spTree").into_iter().flat_map(Xml::elements);
        faults.extend(
            shapes
                .filter_map(|shape| fault(shape, &roots[1..], size?))
                .map(|fault| format!("on slide {number}, {fault}")),
        );
    }
    Ok(faults)
}

fn points<'a>(node: Node<'a, 'a>, name: &str) -> f32 {
    node.attr(name).and_then(|length| length.parse::<f32>().ok()).unwrap_or(0.0) / UNITS_A_POINT
}

fn placeholder<'a>(shape: Node<'a, 'a>) -> Option<Node<'a, 'a>> {
    shape.elements().next()?.child("nvPr/ph")
}

fn is_title<'a>(placeholder: Node<'a, 'a>) -> bool {
    matches!(placeholder.attr("type"), Some("title" | "ctrTitle"))
}

/// The shape, and those that it takes its place and its type from.
fn lineage<'a>(shape: Node<'a, 'a>, designs: &[Node<'a, 'a>]) -> Vec<Node<'a, 'a>> {
    let own = placeholder(shape);
    let counterpart = |design: &Node<'a, 'a>| {
        let is_like = |other: Node<'a, 'a>| match own {
            Some(own) if is_title(own) => is_title(other),
            Some(own) if design.name() == "sldLayout" => own.attr("idx") == other.attr("idx"),
            Some(own) => {
                other.attr("type")
                    == own
                        .attr("type")
                        .filter(|kind| ["dt", "ftr", "sldNum"].contains(kind))
                        .or(Some("body"))
            }
            None => false,
        };
        design.all_within("sp").find(|other| placeholder(*other).is_some_and(is_like))
    };
    [shape].into_iter().chain(designs.iter().filter_map(counterpart)).collect()
}

fn fault<'a>(
    shape: Node<'a, 'a>,
    designs: &[Node<'a, 'a>],
    [slide_width, slide_height]: [f32; 2],
) -> Option<String> {
    let lineage = lineage(shape, designs);
    let frame =
        lineage.iter().find_map(|shape| shape.child("spPr/xfrm").or(shape.child("xfrm")))?;
    let ([left, top], [width, height]) = (
        ["x", "y"].map(|name| frame.child("off").map_or(0.0, |corner| points(corner, name))),
        ["cx", "cy"].map(|name| frame.child("ext").map_or(0.0, |size| points(size, name))),
    );
    let words = shorten(&Vec::from_iter(shape.all_within("t").map(Xml::all_text)).join(" "), 30);
    let setting =
        |name: &str| lineage.iter().find_map(|shape| shape.child("txBody/bodyPr")?.attr(name));
    let (mut right, mut bottom) = (left + width, top + height);
    if let Some(table) = shape.within("tbl") {
        bottom = top + table_height(table);
    } else if let Some(body) = shape.child("txBody") {
        if words.is_empty() {
            return placeholder(shape)
                .filter(|own| !matches!(own.attr("type"), Some("dt" | "ftr" | "sldNum")))
                .map(|_| "a placeholder is left empty".to_owned());
        }
        let style = placeholder(shape).and_then(|own| {
            designs.last()?.child(if is_title(own) {
                "txStyles/titleStyle"
            } else {
                "txStyles/bodyStyle"
            })
        });
        let styles = Vec::from_iter(
            lineage.iter().filter_map(|shape| shape.child("txBody/lstStyle")).chain(style),
        );
        let wraps = setting("wrap") != Some("none");
        let (needed_width, needed) =
            measure(body, &styles, if wraps { width - 14.4 } else { f32::MAX });
        let grows = body.child("bodyPr/spAutoFit").is_some()
            || placeholder(shape).is_none() && shape.child("spPr/solidFill").is_none();
        if needed > TOLERATED * height + 8.0 && !grows {
            return Some(format!(
                "the text \"{words}\" overflows its box: shorten it, or split the slide"
            ));
        }
        (right, bottom) = (
            if wraps { right } else { left + needed_width / TOLERATED },
            bottom.max(top + needed / TOLERATED),
        );
    } else if shape.name() == "pic" && width * height > slide_width * slide_height {
        return None;
    }
    let what =
        if words.is_empty() { "a picture or chart".to_owned() } else { format!("\"{words}\"") };
    (left.min(top) < -4.0 || right > slide_width + 4.0 || bottom > slide_height + 4.0)
        .then(|| format!("{what} runs off the slide"))
}

fn table_height<'a>(table: Node<'a, 'a>) -> f32 {
    let widths = Vec::from_iter(table.all_within("gridCol").map(|column| points(column, "w")));
    let cell = |(cell, width): (Node<'a, 'a>, &f32)| {
        cell.child("txBody").map_or(0.0, |body| {
            measure(body, &[], width * cell.number("gridSpan").unwrap_or(1) as f32 - 14.4).1
                / TOLERATED
                + 6.0
        })
    };
    table
        .all("tr")
        .map(|row| row.all("tc").zip(&widths).map(cell).fold(points(row, "h"), f32::max))
        .sum()
}

/// The width of the longest line and the height of all, in points.
fn measure<'a>(body: Node<'a, 'a>, styles: &[Node<'a, 'a>], width: f32) -> (f32, f32) {
    let shrunk = body
        .child("bodyPr/normAutofit")
        .and_then(|fit| fit.number("fontScale"))
        .map_or(1.0, |scale| scale as f32 / 100_000.0);
    let (mut widest, mut height) = (0.0_f32, 0.0);
    for paragraph in body.all("p") {
        let level = paragraph.child("pPr").and_then(|own| own.number("lvl")).unwrap_or(0) + 1;
        let inherited = || styles.iter().filter_map(|style| style.child(&format!("lvl{level}pPr")));
        let stated = paragraph
            .descendants()
            .find_map(|look| look.number("sz"))
            .or_else(|| inherited().find_map(|level| level.child("defRPr")?.number("sz")));
        let size = stated.unwrap_or(1800) as f32 / 100.0 * shrunk;
        let indent = paragraph
            .child("pPr")
            .into_iter()
            .chain(inherited())
            .find(|level| level.attr("marL").is_some())
            .map_or(0.0, |level| points(level, "marL"));
        let text: String = paragraph
            .elements()
            .map(|run| if run.name() == "br" { "\n".to_owned() } else { run.all_text() })
            .collect();
        for line in text.split('\n') {
            let length = line
                .chars()
                .map(|letter| if letter >= '\u{2e80}' { 1.0 } else { LETTER })
                .sum::<f32>()
                * size;
            widest = widest.max(length);
            height += (length / (width - indent).max(size)).ceil().max(1.0) * LINE * size;
        }
    }
    (widest, height)
}
