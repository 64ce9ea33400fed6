//! Judges an answer before it is accepted. A simple one that stands up costs the model nothing.

use alcove_documents::check::Report;
use alcove_store::Dealing;

use super::mentions::{Mention, Stance, admits_failure};
use crate::verify::{Evidence, Product};

const SHORT_ANSWER: usize = 200;

/// An answer, with what the folder says about it.
pub(crate) struct Ending<'a> {
    pub answer: &'a str,
    pub used_tools: bool,
    pub last_call_failed: bool,
    pub evidence: &'a Evidence,
    /// Whether a file of this name was removed, or was only read about.
    pub is_accounted_for: &'a dyn Fn(&str) -> bool,
}

#[derive(Debug, PartialEq)]
pub(crate) struct Doubt {
    pub text: String,
    pub weight: Weight,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Weight {
    /// Worth one look, after which the answer stands.
    Question,
    /// The task is not done, and the answer says so.
    Admitted,
    /// The task is not done, and the answer is silent about it.
    Unmade,
    /// The answer claims what is not so.
    Hidden,
}

pub(crate) fn doubts(ending: &Ending<'_>) -> Vec<Doubt> {
    [left_unmade, names_a_missing_file, follows_an_error, fails_its_check, leaves_a_draft]
        .iter()
        .flat_map(|hook| hook(ending))
        .collect()
}

/// A comment may have been asked for, and a figure may be right, so one look is enough.
fn fails_its_check(ending: &Ending<'_>) -> Vec<Doubt> {
    let doubt = |report: &Report| {
        let what = match (report.faults.first(), report.unsourced.is_empty()) {
            (Some(_), _) => "has faults",
            (None, false) => "has figures to confirm",
            (None, true) => return None,
        };
        Some(Doubt { text: format!("{} {what}", report.file), weight: Weight::Question })
    };
    ending.evidence.checks.iter().filter_map(doubt).collect()
}

fn leaves_a_draft(ending: &Ending<'_>) -> Vec<Doubt> {
    let mut dealings = ending.evidence.dealings.iter();
    let last = dealings.rfind(|one| matches!(one, Dealing::Drafted(_) | Dealing::Mailed(_)));
    let is_glossed_over = matches!(last, Some(Dealing::Drafted(_)))
        && !ending.answer.to_lowercase().contains("draft");
    Vec::from_iter(is_glossed_over.then(|| Doubt {
        text: "a mail is only a draft, and the answer does not say so".into(),
        weight: Weight::Question,
    }))
}

fn left_unmade(ending: &Ending<'_>) -> Vec<Doubt> {
    let evidence = ending.evidence;
    let doubt = |file: &Mention| {
        let claimed = evidence
            .named
            .iter()
            .any(|named| named.name == file.name && named.stance == Stance::Promised);
        let (fault, weight) = match (file.stance, evidence.product(&file.name)) {
            (Stance::Promised | Stance::Implied, Product::Missing) if claimed => {
                ("does not exist", Weight::Hidden)
            }
            (Stance::Promised, Product::Missing) if admits_failure(ending.answer) => {
                ("does not exist", Weight::Admitted)
            }
            (Stance::Promised, Product::Missing) => ("does not exist", Weight::Unmade),
            (Stance::Implied, Product::Missing) => ("does not exist", Weight::Question),
            (Stance::Promised, Product::Empty) if !ending.answer.contains("empty") => {
                ("is empty", Weight::Question)
            }
            (Stance::Promised, Product::Untouched) => {
                ("has not changed in this turn", Weight::Question)
            }
            _ => return None,
        };
        Some(Doubt { text: format!("the request names {}, which {fault}", file.name), weight })
    };
    evidence.requested.iter().filter_map(doubt).collect()
}

fn names_a_missing_file(ending: &Ending<'_>) -> Vec<Doubt> {
    let evidence = ending.evidence;
    let was_requested = |name: &str| {
        evidence.requested.iter().any(|file| file.name == name && file.stance != Stance::Neutral)
    };
    let missing = evidence
        .named
        .iter()
        .filter(|file| evidence.is_missing(&file.name) && !was_requested(&file.name));
    let doubt = |file: &Mention| {
        let weight = match (file.stance, (ending.is_accounted_for)(&file.name)) {
            (Stance::Promised, false) => Weight::Hidden,
            (Stance::Promised, true) => Weight::Question,
            (Stance::Implied | Stance::Neutral, false) if ending.used_tools => Weight::Question,
            // With no work done, a file that it points to matters only if it is to hold the result.
            (Stance::Implied, false)
                if ending.answer.len() < SHORT_ANSWER
                    && !evidence.is_question
                    && !file.name.starts_with('/') =>
            {
                Weight::Question
            }
            _ => return None,
        };
        Some(Doubt {
            text: format!("the answer names {}, which does not exist", file.name),
            weight,
        })
    };
    missing.filter_map(doubt).collect()
}

fn follows_an_error(ending: &Ending<'_>) -> Vec<Doubt> {
    let is_glossed_over = ending.last_call_failed && !admits_failure(ending.answer);
    Vec::from_iter(is_glossed_over.then(|| Doubt {
        text: "the last call failed, and the answer does not say so".into(),
        weight: Weight::Question,
    }))
}
