//! Which elements a page's styles keep out of sight.

use scraper::{ElementRef, Html, Selector};

/// Each is tried on every element.
const MOST_RULES: usize = 200;

pub(super) struct Hiding(Vec<(Selector, bool)>);

impl Hiding {
    /// Rules for one medium or state, which are nested in braces, are passed over.
    pub(super) fn of(page: &Html) -> Self {
        let sheets = page
            .root_element()
            .descendent_elements()
            .filter(|element| element.value().name() == "style");
        let mut rules = Vec::new();
        for sheet in sheets.map(|sheet| sheet.text().collect::<String>()) {
            let (mut depth, mut start) = (0_usize, 0);
            for (at, brace) in sheet.match_indices(['{', '}']) {
                depth = if brace == "{" { depth + 1 } else { depth.saturating_sub(1) };
                if depth == 0 {
                    let rule =
                        sheet[start..at].rsplit("*/").next().and_then(|rule| rule.split_once('{'));
                    rules.extend(rule.and_then(|(selector, body)| {
                        Some((verdict(body)?, Selector::parse(selector.trim()).ok()?))
                    }));
                    start = at + 1;
                }
            }
        }
        let first = rules.iter().position(|rule| rule.0).unwrap_or(rules.len());
        Self(
            rules
                .into_iter()
                .skip(first)
                .take(MOST_RULES)
                .map(|(hides, selector)| (selector, hides))
                .collect(),
        )
    }

    pub(super) fn hides(&self, element: ElementRef<'_>) -> bool {
        let by_sheet =
            || self.0.iter().rev().find(|rule| rule.0.matches(&element)).map(|rule| rule.1);
        element
            .attr("style")
            .and_then(verdict)
            .or_else(by_sheet)
            .unwrap_or(element.attr("hidden").is_some())
    }
}

/// Whether `declarations` hide an element, if they say either way.
fn verdict(declarations: &str) -> Option<bool> {
    let mut verdict = None;
    for (name, value) in
        declarations.split(';').filter_map(|declaration| declaration.split_once(':'))
    {
        let value = value.trim().trim_end_matches("!important").trim().to_lowercase();
        let amount = value
            .trim_end_matches(|unit: char| unit.is_alphabetic() || unit == '%')
            .parse::<f32>()
            .ok();
        match (&*name.trim().to_lowercase(), &*value) {
            ("display", "none") | ("visibility", "hidden") | ("color", "transparent") => {
                return Some(true);
            }
            ("opacity", _) if amount == Some(0.0) => return Some(true),
            ("left" | "top" | "text-indent", _) if amount.is_some_and(|amount| amount < -900.0) => {
                return Some(true);
            }
            ("display", _) => verdict = Some(false),
            _ => {}
        }
    }
    verdict
}
