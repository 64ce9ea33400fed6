//! Makes room in the context. Nothing changes until one entry in the log replaces all of it, so a
//! failure or a crash part of the way loses nothing.

use alcove_protocol::{Compaction, Event, Message, Problem, Result, Said};
use alcove_store::Entry;

use super::Agent;
use super::asking::Aside;
use crate::context::summary::{self, Keepsakes};
use crate::context::{self, markers, mask};
use crate::recovery::{self, Reading};

/// Compaction costs the whole cache, so it must free enough to last. In hundredths of the limit.
const AFTER_MASKING: usize = 60;
const AFTER_SUMMARY: usize = 70;
const RECENT_STEPS: usize = 15;
/// In tokens.
const SMALLEST_WORTH_IT: usize = 3000;

impl Agent {
    /// Returns whether there is room for a request.
    pub(super) fn make_room(&mut self) -> Result<bool> {
        if self.history.used() <= self.budget.limit() {
            Ok(true)
        } else if self.without.compaction {
            Ok(false)
        } else {
            self.compact_within(self.budget.limit()).map(|()| true)
        }
    }

    pub(super) fn full_window(&self) -> Problem {
        Problem::new(format!(
            "The window of {} tokens is full, and compaction is off",
            self.budget.working()
        ))
        .hint("Resume without `--without compaction`.")
    }

    /// At the person's wish, between turns: as if the context were full now.
    pub fn compact(&mut self) -> Result<()> {
        if self.without.compaction {
            return Err(Problem::new("Compaction is off").hint("Leave out `--without compaction`."));
        }
        self.compact_within(
            self.history
                .used()
                .clamp(SMALLEST_WORTH_IT.min(self.budget.limit()), self.budget.limit()),
        )
    }

    fn compact_within(&mut self, limit: usize) -> Result<()> {
        let (before, limit) = (self.history.used(), self.history.to_estimated(limit));
        let room = |share: usize| (limit * share / 100).saturating_sub(self.history.fixed_cost());
        let (after_masking, after_summary) =
            (room(AFTER_MASKING), room(AFTER_SUMMARY).max(limit / 5));

        let masked = mask::mask(self.history.messages(), limit * RECENT_STEPS / 100, |text| {
            self.workbench.save_result(&markers::restore(text))
        });
        let (method, summary, messages) = if context::total_cost(&masked) <= after_masking {
            (Compaction::Masked, String::new(), masked)
        } else {
            let (method, summary) = self.summarise(&masked, summary::allowance(after_summary))?;
            let changes = self.workbench.tracker.changes()?;
            let mut changed_files = self.history.changed_earlier();
            changed_files.extend(changes.iter().map(|change| change.path.as_str()));
            let keepsakes = Keepsakes {
                persons_words: self.history.persons_words(),
                changed_files: Vec::from_iter(changed_files),
                situation: self.situation(false),
            };
            let messages = summary::rebuild(&masked, &summary, &keepsakes, after_summary, |text| {
                if keepsakes.persons_words.last() == Some(&text) {
                    self.emit(Event::notice("Your message is too long for the window. The model has its start and end, and can read the rest from a file."));
                }
                self.workbench.save_result(text)
            });
            (method, summary, messages)
        };
        if messages != self.history.messages() {
            self.history.add(Entry::Compacted { method, summary, messages })?;
            self.emit(Event::Compacted { method, before, after: self.history.used() });
        }
        Ok(())
    }

    /// The model is asked once. Whatever goes wrong, Alcove lists the steps itself.
    fn summarise(&mut self, masked: &[Message], allowance: usize) -> Result<(Compaction, String)> {
        let instruction = include_str!("../../prompts/summary.md")
            .trim_end()
            .replace("{words}", &(allowance / 2).to_string());
        let instruction = Message::User(Said::by_alcove(instruction));
        let fits = |used: usize| {
            used + context::cost(&instruction) + allowance <= self.budget.working() / 40 * 39
        };
        let masked_size =
            self.history.to_counted(self.history.fixed_cost() + context::total_cost(masked));
        // The context as it stands is in the server's cache, and has every result still in it.
        let source = if fits(self.history.used()) {
            Some(self.history.messages())
        } else {
            fits(masked_size).then_some(masked)
        };
        let has_steps = masked.iter().any(|message| matches!(message, Message::Assistant(_)));
        if let Some(source) = source.filter(|_| has_steps && self.model.info().native_tools) {
            let messages = [source, &[instruction]].concat();
            self.emit(Event::notice(
                "The context is full. Asking the model to summarise its steps.",
            ));
            let answer = self.request(Some(Aside { messages: &messages, max_output: allowance }));
            self.workbench.cancel.check()?;
            if let Ok(completion) = answer {
                self.account_for(&completion)?;
                if let (reply, Reading::Answer) =
                    recovery::read(completion, &self.prompt.tools, &[])
                {
                    return Ok((Compaction::Summarised, reply.text.trim().to_owned()));
                }
            }
        }
        Ok((Compaction::Listed, summary::listing(masked, self.history.last_summary(), allowance)))
    }
}
