//! On whose behalf a service works, and the screen for what strangers would see.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use alcove_gate::{Channel, Errand, Gate, Need};
use alcove_pii::Screen;
use alcove_protocol::{Mark, Result, locked};

use crate::Local;

pub struct Scope {
    pub gate: Gate,
    /// `None` for a command of the person's own.
    pub conversation: Option<String>,
    pub screen: Screen,
    /// `None` where the person typed the command, and so knows what is in it.
    pub local: Option<Arc<dyn Local>>,
    /// In tokens: the most that a command prints, unless it is asked for all.
    pub room: usize,
    channels: Mutex<HashMap<String, Channel>>,
}

impl Scope {
    pub fn new(
        gate: Gate,
        conversation: Option<String>,
        screen: Screen,
        local: Option<Arc<dyn Local>>,
        room: usize,
    ) -> Self {
        Self { gate, conversation, screen, local, room, channels: Mutex::default() }
    }

    pub(crate) fn channel(&self, feature: &str) -> Result<Channel> {
        self.channel_through(&self.gate, feature)
    }

    /// There is one for each feature, since it remembers what the person refused.
    pub(crate) fn channel_through(&self, gate: &Gate, feature: &str) -> Result<Channel> {
        let mut channels = locked(&self.channels);
        if let Some(channel) = channels.get(feature) {
            return Ok(channel.clone());
        }
        let channel = gate.channel(feature, self.conversation.as_deref())?;
        Ok(channels.entry(feature.to_owned()).or_insert(channel).clone())
    }

    /// For each line, what in it may be private. They are read together, since a passage may be
    /// spread over several.
    pub(crate) fn doubts(&self, lines: &[String]) -> Result<Vec<Vec<Mark>>> {
        let text = lines.join("\n");
        let found = self.screen.findings(&text).into_iter();
        let mut all = Vec::from_iter(found.map(|finding| (finding.place, finding.kind.in_words())));
        if let Some(local) = &self.local {
            all.extend(
                local
                    .copies_in(&[&text])?
                    .concat()
                    .into_iter()
                    .map(|place| (place, "text from the user's files or mail")),
            );
        }
        all.sort_by_key(|(place, _)| place.start);
        let mut start = 0;
        let within = |line: &String| {
            let whole = start..start + line.len();
            start = whole.end + 1;
            let clip = |(place, label): &(Range<usize>, &str)| {
                let (from, to) = (place.start.max(whole.start), place.end.min(whole.end));
                (from < to).then(|| Mark {
                    place: from - whole.start..to - whole.start,
                    label: (*label).to_owned(),
                })
            };
            all.iter().filter_map(clip).collect()
        };
        Ok(lines.iter().map(within).collect())
    }
}

/// One errand for several lines. It is routine unless one of them has a mark.
pub(crate) fn errand_of(purpose: &str, lines: &[(String, Vec<Mark>)]) -> Errand {
    let mut errand = Errand { purpose: purpose.to_owned(), is_editable: true, ..Errand::default() };
    for (line, marks) in lines {
        let start = errand.text.len();
        let shift = |mark: &Mark| Mark {
            place: mark.place.start + start..mark.place.end + start,
            label: mark.label.clone(),
        };
        errand.marks.extend(marks.iter().map(shift));
        errand.text.extend([line, "\n"]);
    }
    if let Some(mark) = errand.marks.first() {
        errand.need = Need::Doubtful(format!("it holds {}", mark.label));
    }
    errand
}

/// Text from outside, on one line and within `tokens`.
pub(crate) fn brief(text: &str, tokens: usize) -> String {
    let line = Vec::from_iter(
        text.split(|sign: char| sign.is_whitespace() || sign.is_control())
            .filter(|word| !word.is_empty()),
    )
    .join(" ");
    let start = alcove_protocol::tokens::prefix(&line, tokens);
    if start.len() == line.len() {
        line
    } else {
        format!("{}…", start.rsplit_once(' ').map_or(start, |(whole, _)| whole))
    }
}
