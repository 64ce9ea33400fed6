//! Judges an answer before it is accepted. A simple one that stands up costs the model nothing.

use super::mentions::{Mention, Stance, admits_failure};

/// An answer, with what the folder says about it.
pub(crate) struct Ending<'a> {
    pub answer: &'a str,
    pub used_tools: bool,
    pub last_call_failed: bool,
    pub requested: &'a [Mention],
    pub named: &'a [Mention],
    /// Whether no file of this name is to be found.
    pub is_missing: &'a dyn Fn(&str) -> bool,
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
    /// The task is not done, and the answer hides it.
    Hidden,
}

pub(crate) fn doubts(ending: &Ending<'_>) -> Vec<Doubt> {
    [left_unmade, names_a_missing_file, follows_an_error]
        .iter()
        .flat_map(|hook| hook(ending))
        .collect()
}

fn left_unmade(ending: &Ending<'_>) -> Vec<Doubt> {
    let unmade = ending
        .requested
        .iter()
        .filter(|file| file.stance == Stance::Promised && (ending.is_missing)(&file.name));
    let doubt = |file: &Mention| {
        let claimed = ending
            .named
            .iter()
            .any(|named| named.name == file.name && named.stance == Stance::Promised);
        let weight = if !claimed && admits_failure(ending.answer) {
            Weight::Admitted
        } else {
            Weight::Hidden
        };
        Doubt { text: format!("{} was asked for, and does not exist", file.name), weight }
    };
    unmade.map(doubt).collect()
}

fn names_a_missing_file(ending: &Ending<'_>) -> Vec<Doubt> {
    let was_requested = |name: &str| {
        ending.requested.iter().any(|file| file.name == name && file.stance == Stance::Promised)
    };
    let missing = ending
        .named
        .iter()
        .filter(|file| (ending.is_missing)(&file.name) && !was_requested(&file.name));
    let doubt = |file: &Mention| {
        let weight = match (file.stance, (ending.is_accounted_for)(&file.name)) {
            (Stance::Promised, false) => Weight::Hidden,
            (Stance::Promised, true) => Weight::Question,
            (Stance::Neutral, false) if ending.used_tools => Weight::Question,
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
