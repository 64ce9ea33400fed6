//! The figures of a deliverable that nothing accounts for.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::{Passage, Sources};
use crate::tabular::readings;

pub(super) const UNSOURCED: &str = "these figures are in no source and no tool's result";
const MOST_SOUGHT: usize = 20_000;

static NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[0-9]+(?:[.,'’\u{a0}\u{202f}][0-9]+)*(?:[eE][-+][0-9]+)?").expect("it is tested")
});
static UNIT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^\s?(?:(%|percent|per cent|pp\b|points?\b)|(k\b|thousand)|(m\b|mn\b|million)|(bn?\b|billion))").expect("it is tested")
});

/// The sizes of all the numbers in some texts.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Figures(Vec<f64>);

/// A figure as it is shown, and the values that would be shown so.
struct Shown {
    text: String,
    ranges: Vec<(f64, f64)>,
}

impl Figures {
    /// An earlier check's list of figures to confirm, in words or as JSON, confirms none of them.
    pub fn add(&mut self, text: &str) {
        let lines = text
            .lines()
            .filter(|line| !line.contains(UNSOURCED) && !line.contains("\"unsourced\":["));
        for number in lines.flat_map(|line| NUMBER.find_iter(line)).map(|number| number.as_str()) {
            // In a row of CSV, what looks like one number may be several.
            let parts = number
                .split(',')
                .filter(|_| number.contains(','))
                .filter_map(|part| part.parse::<f64>().ok());
            self.0.extend(
                readings(number)
                    .into_iter()
                    .flatten()
                    .chain(parts)
                    .filter(|value| value.is_finite()),
            );
        }
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.0.extend(other.0);
    }
}

/// Small whole numbers, years, dates and codes are not figures to check.
fn shown(text: &str) -> impl Iterator<Item = Shown> {
    NUMBER.find_iter(text).filter_map(|number| {
        let (before, digits, after) =
            (&text[..number.start()], number.as_str(), &text[number.end()..]);
        let unit = UNIT.captures(after);
        let scale = unit.as_ref().and_then(|unit| {
            [0.01, 1e3, 1e6, 1e9]
                .into_iter()
                .zip(unit.iter().skip(1))
                .find_map(|(scale, group)| group.map(|_| scale))
        });
        let is_joined = |sign: Option<char>, next: Option<char>| {
            sign.is_some_and(|sign| "-/:_".contains(sign))
                && next.is_some_and(char::is_alphanumeric)
        };
        let is_code = before.ends_with(char::is_alphabetic)
            || is_joined(before.chars().next_back(), before.chars().nth_back(1))
            || scale.is_none() && is_joined(after.chars().next(), after.chars().nth(1));
        let line = before.rsplit('\n').next().unwrap_or(before);
        let is_numbering = line.trim_matches(['#', ' ', '|', '*']).is_empty()
            && (digits.len() < 6 && digits.contains('.') || !digits.contains(['.', ',']))
            && scale.is_none();
        let is_slight =
            digits.parse::<u32>().is_ok_and(|whole| whole < 100 || (1900..2100).contains(&whole))
                && scale.is_none()
                && !before.ends_with(['$', '€', '£']);
        // A formula's value is accounted for by the formula.
        let is_computed = after.starts_with(" (=")
            || line.rsplit(" | ").next().is_some_and(|cell| cell.contains("(="));
        if is_code || is_numbering || is_slight || is_computed || line.trim_end().ends_with("p.") {
            return None;
        }
        let mut ranges = Vec::new();
        for (value, sign) in readings(digits)
            .into_iter()
            .zip(['.', ','])
            .filter_map(|(value, sign)| Some((value?, sign)))
        {
            // A chart's data has a whole number as 1200.0.
            let fraction = digits
                .rsplit_once(sign)
                .filter(|&(whole, fraction)| fraction != "0" || whole.len() < 4);
            let decimals = fraction.map_or(0, |(_, fraction)| fraction.len() as i32);
            // 12,400 may be rounded to the hundred.
            let zeros = if decimals == 0 && value >= 1000.0 {
                (value.to_string().bytes().rev().take_while(|digit| *digit == b'0').count() as i32)
                    .min(value.log10() as i32 - 1)
            } else {
                0
            };
            let slack = 0.5001 * 10_f64.powi(zeros - decimals);
            // A table's heading may say that it is in thousands or millions.
            let scales = scale
                .map_or(vec![1.0, 1e3, 1e6], |scale| vec![1.0, scale, scale / 1e3, scale / 1e6]);
            ranges.extend(
                scales
                    .into_iter()
                    .filter(|&by| by >= 1.0 || Some(by) == scale)
                    .map(|by| ((value - slack) * by, (value + slack) * by)),
            );
        }
        (!ranges.is_empty()).then(|| Shown {
            text: format!("{digits}{}", unit.map_or("", |unit| &after[..unit.get_match().end()])),
            ranges,
        })
    })
}

pub(super) fn unsourced(passages: &[Passage], sources: &mut Sources<'_>) -> Vec<String> {
    let placed = passages
        .iter()
        .flat_map(|passage| shown(&passage.text).map(move |figure| (figure, &passage.place)));
    let mut open = Vec::from_iter(placed.take(MOST_SOUGHT));
    sources.search(|known| {
        let mut values = known.0.clone();
        values.sort_by(f64::total_cmp);
        let is_known = |&(low, high): &(f64, f64)| {
            values
                .get(values.partition_point(|&value| value < low))
                .is_some_and(|&value| value <= high)
        };
        open.retain(|(figure, _)| !figure.ranges.iter().any(is_known));
        !open.is_empty()
    });
    let mut seen = std::collections::HashSet::new();
    open.into_iter()
        .filter(|(figure, _)| seen.insert(figure.text.clone()))
        .map(|(figure, place)| format!("{}{place}", figure.text))
        .collect()
}
