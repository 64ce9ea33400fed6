//! The data behind an Office chart, and the words of a SmartArt diagram.

use std::collections::{BTreeMap, HashMap};

use roxmltree::Node;

use super::Xml;
use crate::content::{Content, Table};

type Points = BTreeMap<usize, String>;

pub(super) fn chart<'a>(root: Node<'a, 'a>) -> Vec<Content> {
    let words = |title: Node<'a, 'a>| {
        title.all_within("t").chain(title.all_within("v")).map(Xml::all_text).collect::<String>()
    };
    let plots = || root.child("chart/plotArea").into_iter().flat_map(Xml::elements);
    let kinds = Vec::from_iter(plots().filter_map(|plot| plot.name().strip_suffix("Chart")));
    let mut about = root.child("chart/title").map(words).unwrap_or_default();
    let axes = Vec::from_iter(
        plots().filter_map(|axis| axis.child("title")).map(words).filter(|title| !title.is_empty()),
    );
    if !axes.is_empty() {
        about += &format!(" (axes: {})", axes.join("; "));
    }
    let label =
        if kinds.is_empty() { "Chart".to_owned() } else { format!("Chart ({})", kinds.join(", ")) };
    let mut columns: Vec<(String, Points)> = Vec::new();
    let mut last_categories = None;
    for (index, series) in root.all_within("ser").enumerate() {
        let categories = series.child("cat").or(series.child("xVal")).map(points);
        if categories != last_categories {
            columns.extend(categories.clone().map(|points| (String::new(), points)));
            last_categories = categories;
        }
        let name = series
            .child("tx")
            .map(|name| Vec::from_iter(points(name).into_values()).join(" "))
            .unwrap_or_else(|| format!("Series {}", index + 1));
        columns.extend(
            series.child("val").or(series.child("yVal")).map(|values| (name, points(values))),
        );
        columns.extend(series.child("bubbleSize").map(|sizes| ("Size".to_owned(), points(sizes))));
    }
    // The newer kinds, such as waterfalls, keep their data apart from their series.
    for dimension in root.child("chartData").into_iter().flat_map(|data| data.all_within("lvl")) {
        columns.push((dimension.attr("name").unwrap_or_default().to_owned(), points(dimension)));
    }
    let mut indices = Vec::from_iter(columns.iter().flat_map(|column| column.1.keys().copied()));
    indices.sort_unstable();
    indices.dedup();
    let rows = indices.iter().map(|index| {
        columns.iter().map(|column| column.1.get(index).cloned().unwrap_or_default()).collect()
    });
    let table = Table::of_text(
        [columns.iter().map(|column| column.0.clone()).collect()].into_iter().chain(rows),
    );
    let about = if about.trim().is_empty() { "untitled" } else { about.trim() };
    [Content::Aside(label, about.into())]
        .into_iter()
        .chain((!indices.is_empty()).then_some(Content::Table(table)))
        .collect()
}

/// Where no values are stored, the cells that they come from.
fn points<'a>(source: Node<'a, 'a>) -> Points {
    let format = source.within("formatCode").map(Xml::all_text).unwrap_or_default();
    let is_date = format.contains("yy") || format.contains("mmm");
    let mut points = Points::new();
    for point in source.all_within("pt") {
        let text = point.all_text().trim().to_owned();
        let text = match text.parse::<f64>() {
            Ok(serial) if is_date => crate::tabular::date_of_serial(serial),
            Ok(number) if text.len() > 15 => crate::tabular::plain_number(number),
            _ => text,
        };
        // Levels come from the innermost outwards.
        let entry = points.entry(point.number("idx").unwrap_or(0)).or_default();
        *entry = if entry.is_empty() { text } else { format!("{text} / {entry}") };
    }
    if points.is_empty() {
        points.insert(0, source.all_text().trim().to_owned());
    }
    points
}

/// As a list, each point under its parent.
pub(super) fn diagram<'a>(root: Node<'a, 'a>) -> Vec<Content> {
    let texts: HashMap<_, _> =
        root.all_within("pt").filter_map(|point| Some((point.attr("modelId")?, point))).collect();
    let mut children: HashMap<&str, Vec<(usize, &str)>> = HashMap::new();
    for link in
        root.all_within("cxn").filter(|link| link.attr("type").is_none_or(|kind| kind == "parOf"))
    {
        if let (Some(parent), Some(child)) = (link.attr("srcId"), link.attr("destId")) {
            children.entry(parent).or_default().push((link.number("srcOrd").unwrap_or(0), child));
        }
    }
    let top = root
        .all_within("pt")
        .find(|point| point.attr("type") == Some("doc"))
        .and_then(|point| point.attr("modelId"));
    let mut pending = Vec::from_iter(top.map(|top| (top, 0_u8)));
    let mut contents = vec![Content::Note("Diagram".to_owned())];
    while let Some((id, depth)) = pending.pop() {
        let lines = texts
            .get(id)
            .into_iter()
            .flat_map(|point| point.all_within("p"))
            .map(|line| line.all_within("t").map(Xml::all_text).collect::<String>());
        let text = Vec::from_iter(lines).join(" ");
        if !text.trim().is_empty() {
            contents.push(Content::Item {
                depth: depth.saturating_sub(1),
                marker: "-".to_owned(),
                text: text.trim().into(),
            });
        }
        let mut below = children.remove(id).unwrap_or_default();
        below.sort_unstable();
        pending.extend(below.into_iter().rev().map(|(_, child)| (child, depth.saturating_add(1))));
    }
    contents
}
