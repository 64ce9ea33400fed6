//! What is put to the person before something leaves the machine, and what they answer.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::{Cancel, Result};

/// Whoever attends a run. Nothing in the sandbox can reach them.
pub trait Person: Send + Sync {
    fn approve(&self, proposal: &Proposal, cancel: &Cancel) -> Result<Verdict>;

    /// `listing` has the names and sizes.
    fn agrees_to_download(&self, listing: &str, cancel: &Cancel) -> Result<bool>;
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Proposal {
    /// Such as `search the web`.
    pub purpose: String,
    pub destination: String,
    /// All of the person's that would leave.
    pub text: String,
    /// In order, and none overlapping.
    pub marks: Vec<Mark>,
    /// Why the person is asked, where they usually are not.
    pub reason: Option<String>,
    pub cost: Option<String>,
    pub is_editable: bool,
}

/// A stretch of a proposal's text that deserves a look.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    /// In bytes.
    pub place: Range<usize>,
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verdict", rename_all = "snake_case")]
pub enum Verdict {
    Approved,
    /// This is to be sent instead.
    Edited {
        text: String,
    },
    Refused,
}

impl Proposal {
    /// The text to show, stretch by stretch, each with its mark's label.
    pub fn pieces(&self) -> Vec<(String, Option<&str>)> {
        let (mut pieces, mut done) = (Vec::new(), 0);
        for Mark { place, label } in &self.marks {
            let Some(before) = self.text.get(done..place.start) else { continue };
            pieces.push((visible(before), None));
            pieces.push((visible(&self.text[place.clone()]), Some(&**label)));
            done = place.end;
        }
        pieces.push((visible(&self.text[done..]), None));
        pieces.retain(|(text, _)| !text.is_empty());
        pieces
    }
}

/// Characters that take no room could carry a message past the person, so they are spelled out.
fn visible(text: &str) -> String {
    let is_unseen = |letter: char| {
        matches!(letter, '\u{ad}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}'..='\u{206f}'
            | '\u{fe00}'..='\u{fe0e}' | '\u{feff}' | '\u{e0000}'..='\u{e0fff}')
            || letter.is_control() && !"\n\t".contains(letter)
    };
    let spell = |letter: char| {
        if is_unseen(letter) { letter.escape_default().to_string() } else { letter.to_string() }
    };
    text.chars().map(spell).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_is_shown_once_even_the_unseen_and_the_twice_marked() {
        let mark = |place| Mark { place, label: "name".into() };
        let proposal = Proposal {
            text: "to Åsa\u{e0041}\r.".into(),
            marks: vec![mark(3..7), mark(5..7)],
            ..Proposal::default()
        };
        let expected = [("to ", None), ("Åsa", Some("name")), (r"\u{e0041}\r.", None)];
        assert_eq!(proposal.pieces(), expected.map(|(text, label)| (text.to_owned(), label)));
    }
}
