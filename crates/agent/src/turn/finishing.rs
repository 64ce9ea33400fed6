//! The end of a turn: an answer that stands up, or an honest stop.

use alcove_documents::addresses_in;
use alcove_documents::check::Retrieved;
use alcove_protocol::{ChangeKind, Message, Outcome, Problem, Reply, Result, tokens};

use super::Agent;
use crate::checks;
use crate::files::{Operation, ReadArguments};
use crate::hooks::finish::{self, Doubt, Ending, Weight};
use crate::hooks::mentions::Stance;
use crate::tools::{self, Answer};
use crate::verify::{self, Evidence, Product};

const MOST_REJECTIONS: u32 = 2;
const MOST_PREVIEWS: usize = 3;

impl Agent {
    pub(super) fn conclude(&mut self, reply: Reply) -> Result<Option<Outcome>> {
        (self.turn.unusable, self.turn.may_think) = (0, true);
        let answer = reply.text.trim().to_owned();
        if let Some(text) = (self.inbox)() {
            self.history.push(Message::Assistant(reply))?;
            return self.steer(text).map(|()| None);
        }
        if self.without.verification {
            self.history.push(Message::Assistant(reply))?;
            return Ok(Some(Outcome::Finished { answer }));
        }
        let evidence = self.evidence(&answer, false)?;
        let web = Retrieved::open(&self.workbench.policy().results);
        let miscited = web.as_ref().map(|web| self.miscitations(web, &answer)).unwrap_or_default();
        let mut doubts = self.doubts(&answer, &evidence);
        doubts.extend(
            miscited.iter().map(|fault| Doubt { text: fault.clone(), weight: Weight::Question }),
        );
        let gravest = doubts.iter().map(|doubt| doubt.weight).max();
        let listed = Vec::from_iter(doubts.iter().map(|doubt| doubt.text.as_str())).join("; ");
        let can_go_on = self.limits.reached(self.turn.trajectory.spent).is_none();
        let sends_back = can_go_on
            && match gravest {
                None => false,
                Some(Weight::Question | Weight::Admitted) => {
                    self.turn.rejections == 0 && self.may_verify()
                }
                Some(Weight::Unmade | Weight::Hidden) => self.turn.rejections < MOST_REJECTIONS,
            };
        if sends_back {
            self.turn.rejections += 1;
            let evidence =
                if self.may_verify() { self.verification(&evidence) + "\n" } else { String::new() };
            let lead = if self.turn.rejections == 1 {
                "Your answer was held back"
            } else {
                "Your answer is refused again"
            };
            let text = format!(
                "{lead}: {listed}.\n{evidence}Put that right with your tools, or answer again, saying plainly what is not done. The user sees only your last answer."
            );
            return self.interject(reply, Answer::success(text)).map(|()| None);
        }

        self.history.push(Message::Assistant(reply))?;
        let answer = with_sources(answer, web.as_ref(), &miscited);
        let unfinished = || Problem::new(format!("The answer did not stand up: {listed}"));
        Ok(Some(match gravest {
            Some(Weight::Hidden) => self.stop(unfinished(), None)?,
            Some(Weight::Admitted | Weight::Unmade) => self.stop(unfinished(), Some(&answer))?,
            _ if self.turn.verifications == 0 && doubts.is_empty() => Outcome::Finished { answer },
            _ => Outcome::Finished {
                answer: format!("{answer}\n\n{}", evidence.summary(self.turn.last_error.is_some())),
            },
        }))
    }

    pub(super) fn verify_on_request(&mut self) -> Result<Answer> {
        if !self.may_verify() {
            return Ok(Answer::success(
                "You have verified twice in this turn, which is the limit. Finish the work, and answer.",
            ));
        }
        let evidence = self.evidence("", self.model.info().vision)?;
        let mut answer = Answer::success(self.verification(&evidence));
        let previews = Vec::from_iter(
            evidence
                .checks
                .iter()
                .filter_map(|report| Some((&report.file, report.preview.as_ref()?)))
                .take(MOST_PREVIEWS),
        );
        for (file, preview) in &previews {
            let budget = self.budget.results(previews.len()).1;
            let shown = tools::file(
                &mut self.workbench,
                Operation::Read(ReadArguments::view(preview)),
                budget,
                true,
                Vec::new(),
            )?;
            if !shown.images.is_empty() {
                answer.text += &format!(
                    "\n- The start of {file} is attached, as it looks. For more, read {preview} with pages and view=\"page\"."
                );
            }
            answer.images.extend(shown.images);
        }
        answer.text += "\nCheck each part of the request against this. Fix what is wrong or missing; if nothing is, answer.";
        Ok(answer)
    }

    /// Says what is done and what is not, from the evidence. `last_words` are the model's, unless they are false.
    pub(super) fn stop(&mut self, error: Problem, last_words: Option<&str>) -> Result<Outcome> {
        let evidence = self.gather("", false)?;
        let unmade = evidence.requested.iter().filter(|file| {
            file.stance == Stance::Promised && evidence.product(&file.name) == Product::Missing
        });
        let unmade = Vec::from_iter(unmade.map(|file| file.name.as_str())).join(", ");
        let not_done = if unmade.is_empty() {
            format!("{}.", error.cause)
        } else {
            format!("{unmade}: asked for, and not made.")
        };
        let mut lines = Vec::from_iter(last_words.map(|words| format!("{words}\n")));
        lines.push("Alcove stopped before the task was finished.".to_owned());
        lines.push(format!("Done: {}", verify::describe_changes(&evidence.changes)));
        lines.extend(evidence.outside().map(|deed| format!("Done: {deed}.")));
        lines.push(format!("Not done: {not_done}"));
        let last_lines = |error: &String| {
            Vec::from_iter(error.lines().filter(|line| !line.starts_with('[')))
                .pop()
                .or(error.lines().next())
                .map(str::to_owned)
        };
        lines.extend(
            self.turn
                .last_error
                .as_ref()
                .and_then(last_lines)
                .map(|line| format!("Last error: {}", tokens::prefix(&line, 100))),
        );
        Ok(Outcome::Stopped {
            answer: lines.join("\n"),
            error: error.hint("Resume the conversation with a hint, or try a smaller task."),
        })
    }

    pub(super) fn may_verify(&self) -> bool {
        !self.without.verification && self.turn.verifications < verify::MOST_PER_TURN
    }

    fn verification(&mut self, evidence: &Evidence) -> String {
        self.turn.verifications += 1;
        let budget = self.history.to_estimated(self.budget.results(1).0);
        evidence.report(&self.history.request().join("\n"), self.turn.last_error.as_deref(), budget)
    }

    fn evidence(&mut self, answer: &str, with_previews: bool) -> Result<Evidence> {
        let changes = self.workbench.tracker.changes()?;
        let checks = checks::run(&mut self.workbench, &changes, with_previews)?;
        let mut evidence = self.gather(answer, true)?;
        evidence.checks = checks;
        Ok(evidence)
    }

    fn gather(&self, answer: &str, thorough: bool) -> Result<Evidence> {
        let mut evidence =
            Evidence::gather(&self.workbench, &self.history.request(), answer, thorough)?;
        evidence.dealings = self.dealings.all().into_iter().skip(self.turn.dealt_before).collect();
        evidence.consultations.clone_from(&self.turn.consultations);
        Ok(evidence)
    }

    /// An address that the model has from nowhere is a citation from memory.
    fn miscitations(&self, web: &Retrieved, answer: &str) -> Vec<String> {
        let is_given = |address: &str| {
            let has = |text: &str| text.contains(address.trim_end_matches('/'));
            let is_shown = |message: &Message| matches!(message, Message::Tool(result) if !result.failed && result.name != verify::TOOL && has(&result.text));
            web.sources.iter().any(|source| has(&source.url))
                || self.history.messages().iter().any(is_shown)
                || self.history.persons_words().into_iter().any(has)
        };
        let unseen =
            addresses_in(answer).filter(|address| !web.sources.is_empty() && !is_given(address));
        web.faults_in(answer)
            .into_iter()
            .chain(unseen.map(|address| format!("{address} was never retrieved")))
            .collect()
    }

    fn doubts(&self, answer: &str, evidence: &Evidence) -> Vec<Doubt> {
        let is_accounted_for = |name: &str| {
            let removed = evidence.changes.iter().any(|change| match &change.kind {
                ChangeKind::Renamed { from } => from.ends_with(name),
                kind => *kind == ChangeKind::Deleted && change.path.ends_with(name),
            });
            let is_read_about = |message: &Message| matches!(message, Message::Tool(result) if !result.failed && result.name != verify::TOOL && result.text.contains(name));
            removed || self.history.messages().iter().any(is_read_about)
        };
        finish::doubts(&Ending {
            answer,
            used_tools: !self.turn.trajectory.steps.is_empty(),
            last_call_failed: self.turn.last_error.is_some(),
            evidence,
            is_accounted_for: &is_accounted_for,
        })
    }
}

/// The list is made from what was retrieved, so the model cannot misspell or invent an entry.
fn with_sources(mut answer: String, web: Option<&Retrieved>, faults: &[String]) -> String {
    let list = web.map(|web| web.list_for(&answer)).filter(|list| !list.is_empty());
    answer.extend(list.map(|list| format!("\n\nSources:\n{}", list.trim_end())));
    answer.extend(
        (!faults.is_empty())
            .then(|| format!("\n\nThese citations did not stand up: {}.", faults.join("; "))),
    );
    answer
}
