//! Chooses what the advisor is told, before any of it is masked.

use std::ops::Range;
use std::sync::LazyLock;

use alcove_passages::Index;
use alcove_protocol::{Attempt, Consultation, Result, tokens};
use regex::Regex;

use crate::is_error_line;

/// In tokens. With the opening and the placeholders they stay under 6,000.
const ALL: usize = 5_200;
const TASK: usize = 1_000;
const QUESTION: usize = 700;
const FAILURE: usize = 450;
const LINE: usize = 80;
const MOST_FAILURES: usize = 3;
const MOST_ERROR_LINES: usize = 6;
const MOST_CALLS: usize = 10;
const MOST_EXCERPTS: usize = 6;

pub(super) struct Brief {
    pub task: String,
    pub question: String,
    /// The programs' complaints alone.
    pub errors: String,
    /// The failures, the latest calls and the excerpts, which quote the person's files.
    pub evidence: String,
}

impl Brief {
    pub(super) fn of(Consultation { task, question, attempts }: &Consultation<'_>) -> Result<Self> {
        let (task, question) = (shortened(task, TASK), shortened(question, QUESTION));
        let failures = latest(attempts.iter().filter(|attempt| attempt.failed), MOST_FAILURES);
        let quote = |attempt: &&Attempt<'_>| {
            format!(
                "> {}\n{}\n",
                shortened(&attempt.call, FAILURE / 2),
                shortened(attempt.output, FAILURE)
            )
        };
        let calls = latest(attempts.iter(), MOST_CALLS).into_iter().map(|attempt| {
            format!(
                "{}{}\n",
                shortened(&attempt.call.replace('\n', " "), LINE / 2),
                if attempt.failed { " (failed)" } else { "" }
            )
        });
        let mut evidence = section("Latest calls", &String::from_iter(calls));
        evidence += &section("Latest failures", &String::from_iter(failures.iter().map(quote)));
        let room = ALL.saturating_sub(
            [&task, &question, &evidence].map(|part| tokens::estimate(part)).iter().sum(),
        );
        evidence += &section("Excerpts", &excerpts(attempts, [&question, &task], room)?);
        Ok(Self {
            errors: failures.into_iter().map(complaints).collect(),
            task,
            question,
            evidence,
        })
    }

    pub(super) fn with(&self, rest: &str) -> String {
        section("The user's task", &self.task) + &section("The question", &self.question) + rest
    }
}

pub(super) fn section(title: &str, text: &str) -> String {
    if text.trim().is_empty() { String::new() } else { format!("\n# {title}\n{}\n", text.trim()) }
}

/// `stretches` are in order, and do not overlap.
pub(super) fn without(text: &str, stretches: &[Range<usize>]) -> String {
    let mut text = text.to_owned();
    stretches
        .iter()
        .rev()
        .for_each(|stretch| text.replace_range(stretch.clone(), "[passage left out]"));
    text
}

fn latest<T>(all: impl DoubleEndedIterator<Item = T>, count: usize) -> Vec<T> {
    let mut latest = Vec::from_iter(all.rev().take(count));
    latest.reverse();
    latest
}

/// It cuts between lines, or else between words, since half an identifier might not be found.
fn shortened(text: &str, budget: usize) -> String {
    if tokens::estimate(text) <= budget {
        return text.to_owned();
    }
    let (start, end) = (tokens::prefix(text, budget / 2), tokens::suffix(text, budget / 2));
    let start = start.rsplit_once('\n').or(start.rsplit_once(' ')).unwrap_or_default().0;
    let end = end.trim_end();
    format!("{start} [...] {}", end.split_once('\n').or(end.split_once(' ')).unwrap_or_default().1)
}

/// A complaint may quote the cell or the line that it is about.
fn complaints(attempt: &Attempt<'_>) -> String {
    static QUOTED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"\B(?:'[^']*(?:'|$)|"[^"]*(?:"|$))"#).expect("it is tested"));
    let unquote = |found: &regex::Captures<'_>| {
        if found[0].matches(' ').count() < 2 { found[0].to_owned() } else { "'...'".to_owned() }
    };
    let lines = latest(attempt.output.lines().filter(|line| is_error_line(line)), MOST_ERROR_LINES);
    lines
        .into_iter()
        .map(|line| shortened(&QUOTED.replace_all(line.trim(), unquote), LINE) + "\n")
        .collect()
}

fn excerpts(
    attempts: &[Attempt<'_>],
    [question, task]: [&str; 2],
    mut room: usize,
) -> Result<String> {
    let read = attempts.iter().filter(|attempt| !attempt.failed);
    let index =
        Index::of_texts(read.map(|attempt| {
            (shortened(&attempt.call.replace('\n', " "), LINE / 2), attempt.output)
        }))?;
    let mut chosen = String::new();
    for hit in
        [index.search(question, MOST_EXCERPTS)?, index.search(task, MOST_EXCERPTS / 2)?].concat()
    {
        let excerpt = format!("> {}\n{}\n", hit.path, hit.text);
        if let Some(left) =
            room.checked_sub(tokens::estimate(&excerpt)).filter(|_| !chosen.contains(&hit.text))
        {
            (room, chosen) = (left, chosen + &excerpt);
        }
    }
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_history_fits_and_the_passage_that_matters_is_chosen() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..8 {
            let mut words = |most: usize| {
                let count = random.usize(..most);
                String::from_iter((0..count).map(|_| {
                    random.choice(["total ", "4711 ", "é語 ", "\n", "\n\n", "x9Qz"]).unwrap()
                }))
            };
            let (task, question) = (words(3000), words(30) + " Which clause governs termination?");
            let mut outputs = Vec::from_iter((0..12).map(|_| words(2000)));
            outputs[1] += "\n\nClause 9 governs termination.";
            let attempts = outputs.iter().zip(0..).map(|(output, number)| Attempt {
                call: words(400),
                output,
                failed: number % 3 == 0,
            });
            let brief = Brief::of(&Consultation {
                task: &task,
                question: &question,
                attempts: attempts.collect(),
            })
            .unwrap();
            assert!(tokens::estimate(&brief.with(&brief.evidence)) < ALL + 100);
            assert!(brief.evidence.contains("Clause 9 governs termination."));
        }
    }

    #[test]
    fn complaints_keep_a_column_s_name_and_lose_a_cell_s_words() {
        let output = "Buy Zeta\nKeyError: 'total'\nValueError: can't read 'we buy Zeta soon' as \"f64\"\n[exit code 1]";
        let kept = complaints(&Attempt { call: String::new(), output, failed: true });
        assert_eq!(
            kept,
            "KeyError: 'total'\nValueError: can't read '...' as \"f64\"\n[exit code 1]\n"
        );
    }
}
