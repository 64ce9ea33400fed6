//! Fits passages into a budget of tokens.

use alcove_protocol::tokens;
use serde::{Deserialize, Serialize};

use crate::terms;

/// Fewer tokens than this say nothing, so fewer passages are shown instead.
const SHORTEST: usize = 70;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub path: String,
    pub page: usize,
    pub text: String,
    /// What `page` counts. It is empty for a file in one part.
    pub unit: String,
    pub heading: String,
}

impl Hit {
    fn label(&self) -> String {
        let place = if self.unit.is_empty() {
            String::new()
        } else {
            format!(", {} {}", self.unit, self.page)
        };
        let is_shown = self.heading.is_empty() || self.text.starts_with('#');
        let heading = if is_shown {
            String::new()
        } else {
            format!(" (under: {})", tokens::prefix(&self.heading, 20))
        };
        format!("[{}{place}]{heading}", self.path)
    }
}

/// Each under its place. Short ones leave their share to the others, and long ones are cut around
/// the words of `query`.
pub fn pack(hits: &[Hit], query: &str, budget: usize) -> String {
    let mut spent = 20;
    let fitting = hits.iter().take_while(|hit| {
        spent += tokens::estimate(&hit.label()) + 6 + tokens::estimate(&hit.text).min(SHORTEST);
        spent <= budget
    });
    let shown = &hits[..fitting.count().max(hits.len().min(1))];
    let room = budget.saturating_sub(
        20 + shown.iter().map(|hit| tokens::estimate(&hit.label()) + 6).sum::<usize>(),
    );
    let costs = Vec::from_iter(shown.iter().map(|hit| tokens::estimate(&hit.text)));
    let share = (SHORTEST..=room)
        .take_while(|&share| costs.iter().map(|&cost| cost.min(share)).sum::<usize>() <= room)
        .last()
        .unwrap_or(SHORTEST);
    let sought = terms::sought(query);
    let mut text: String = shown
        .iter()
        .map(|hit| format!("{}\n{}\n\n", hit.label(), around(&hit.text, &sought, share)))
        .collect();
    text.extend((shown.len() < hits.len()).then(|| {
        format!("[{} more do not fit. --json gives them all.]", hits.len() - shown.len())
    }));
    text.trim_end().to_owned()
}

/// The stretch of `budget` tokens that has most of the words. A table keeps its header.
fn around(text: &str, sought: &[String], budget: usize) -> String {
    if tokens::estimate(text) <= budget {
        return text.to_owned();
    }
    let header = text
        .split_inclusive('\n')
        .next()
        .filter(|line| line.starts_with('|') && tokens::estimate(line) < budget / 2)
        .unwrap_or_default();
    let (body, budget) = (&text[header.len()..], budget - tokens::estimate(header));
    let breaks = ["\n", ". ", "; ", "。"]
        .into_iter()
        .flat_map(|gap| body.match_indices(gap).map(|(at, gap)| at + gap.len()));
    let worth = |start: &usize| {
        let words = terms::words(tokens::prefix(&body[*start..], budget));
        let is_like = |word: &String, wanted: &str| {
            word.starts_with(&wanted[..wanted.floor_char_boundary(5)])
        };
        (
            sought
                .iter()
                .filter(|wanted| words.iter().any(|word| is_like(word, wanted)))
                .map(String::len)
                .sum::<usize>(),
            std::cmp::Reverse(*start),
        )
    };
    let start = breaks.chain([0]).max_by_key(worth).unwrap_or(0);
    let stretch = tokens::prefix(&body[start..], budget);
    let is_cut = start + stretch.len() < body.len();
    let stretch =
        stretch.rsplit_once([' ', '\n']).filter(|_| is_cut).map_or(stretch, |(whole, _)| whole);
    format!(
        "{header}{}{stretch}{}",
        if start > 0 { "… " } else { "" },
        if is_cut { " …" } else { "" }
    )
}
