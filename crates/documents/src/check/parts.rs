//! Faults in an Office file's parts: links to nothing, and charts of nothing.

use alcove_protocol::Result;
use roxmltree::Node;

use super::formulas::Workbook;
use crate::formats::{Package, Xml};

pub(super) fn faults(package: &Package, workbook: Option<&Workbook>) -> Result<Vec<String>> {
    let mut faults = Vec::new();
    for part in package.parts() {
        let relations = package.relations(part)?;
        let is_missing = |target: &&str| !package.has(target) && !target.contains("://");
        faults.extend(
            relations
                .of_kind("image")
                .filter(is_missing)
                .map(|target| format!("the picture {target} is missing")),
        );
        for chart in relations.of_kind("chart") {
            faults.extend(package.xml(chart, |root| empty_chart(root, workbook))?);
        }
    }
    Ok(faults)
}

fn empty_chart<'a>(chart: Node<'a, 'a>, workbook: Option<&Workbook>) -> Option<String> {
    let has_values = |values: Node<'a, 'a>| match (workbook, values.within("f")) {
        (Some(workbook), Some(cells)) => workbook.has_number_in(&cells.all_text()),
        _ => values
            .all_within("v")
            .any(|value| value.all_text().parse::<f64>().is_ok_and(f64::is_finite)),
    };
    let mut series = chart
        .all_within("ser")
        .map(|series| series.child("val").or(series.child("yVal")).is_some_and(has_values))
        .peekable();
    let title: String = chart
        .child("chart/title")
        .into_iter()
        .flat_map(|title| title.all_within("t"))
        .map(Xml::all_text)
        .collect();
    let name =
        if title.is_empty() { "a chart".to_owned() } else { format!("the chart \"{title}\"") };
    match (series.peek().is_some(), series.all(|has_values| has_values)) {
        (false, _) => Some(format!("{name} has no data")),
        (true, false) => Some(format!("{name} has a series with no numbers")),
        (true, true) => None,
    }
}
