//! Runs a reply's calls, with the hooks looking on.

use alcove_protocol::{
    Event, Message, Outcome, Problem, Reply, Result, Said, ToolCall, ToolResult,
};
use alcove_store::Entry;

use super::Agent;
use crate::files::Operation;
use crate::hooks::{Alert, Step, received};
use crate::recovery::{Fault, arguments};
use crate::tools::{self, Answer, advisor, typed};
use crate::verify;

const MOST_UNUSABLE_REPLIES: u32 = 3;

impl Agent {
    pub(super) fn act(&mut self, reply: Reply) -> Result<Option<Outcome>> {
        (self.turn.unusable, self.turn.may_think) = (0, true);
        let calls = reply.calls.clone();
        self.history.push(Message::Assistant(reply))?;
        // A model is not stopped for one reply's calls before it has seen a word about them.
        let was_alerted = self.turn.alerted;
        for call in &calls {
            self.workbench.cancel.check()?;
            self.announce(call);
            let refusal = self.turn.trajectory.refusal(call);
            let mut answer = match refusal {
                Some(refusal) => Answer::failure(refusal),
                None => self.run(call, calls.len())?,
            };
            // Looking at the evidence, or asking about it, neither mends an error nor makes one.
            if refusal.is_none() && ![verify::TOOL, advisor::NAME].contains(&&*call.name) {
                self.turn.last_error = answer.failed.then(|| answer.text.clone());
            }
            let step = refusal.map_or_else(
                || Step::ran(call, &answer.text, answer.failed, answer.changed_files),
                |_| Step::refused(call),
            );
            self.turn.trajectory.spent.time = self.turn.started.elapsed();
            let alert = self.turn.trajectory.record(step, &self.limits);
            match (&alert, refusal) {
                (Some(Alert::Nudge(nudge)), None) => {
                    answer.note(&format!("{nudge}{}", self.way_out(true)))
                }
                (Some(Alert::Warning(warning)), None) => {
                    answer.note(&format!("{warning}{}", self.way_out(false)))
                }
                _ => {}
            }
            let hash = answer.sighting.as_ref().map(|sighting| &*sighting.hash);
            if ["bash", "read"].contains(&&*call.name)
                && received::is_met(&self.dealings.all(), &call.arguments, &answer.text, hash)
            {
                answer.text.insert_str(0, received::MARK);
            }
            self.answer(call, answer)?;
            self.turn.alerted |= alert.is_some();
            if let (Some(Alert::Stop(problem)), true) = (alert, was_alerted) {
                return self.stop(problem, None).map(Some);
            }
        }
        Ok(None)
    }

    fn way_out(&self, is_stuck: bool) -> &'static str {
        match is_stuck && self.advisor.is_some() {
            true => " If you are stuck, ask the advisor.",
            false if self.model.info().native_tools && self.may_verify() => {
                " Call verify to see where you stand."
            }
            false => "",
        }
    }

    /// An error is Alcove's own failure, and ends the turn.
    fn run(&mut self, call: &ToolCall, calls_in_step: usize) -> Result<Answer> {
        let arguments = match arguments::check(call, &self.prompt.tools) {
            Ok(arguments) => arguments,
            Err(advice) => return Ok(Answer::failure(advice)),
        };
        let (output, page) = self.budget.results(calls_in_step);
        let [output, page, skill] = [output, page, self.budget.working() / 4]
            .map(|tokens| self.history.to_estimated(tokens));
        let operation = match call.name.as_str() {
            "bash" => {
                let has_web = self.skills.find("web").is_some_and(|skill| skill.advertised);
                return tools::bash(
                    &mut self.workbench,
                    typed(arguments)?,
                    (output, page),
                    has_web,
                );
            }
            tools::skill::NAME => {
                return Ok(tools::skill::run(
                    &self.skills,
                    &typed(arguments)?,
                    self.history.messages(),
                    skill,
                    |text| self.workbench.save_result(text),
                ));
            }
            verify::TOOL => return self.verify_on_request(),
            advisor::NAME if let Some(advisor) = &mut self.advisor => {
                let arguments = typed(arguments)?;
                return Ok(advisor::run(
                    &mut **advisor,
                    &arguments,
                    &self.history,
                    &mut self.turn.consultations,
                ));
            }
            "read" => Operation::Read(typed(arguments)?),
            "write" => Operation::Write(typed(arguments)?),
            _ => Operation::Edit(typed(arguments)?),
        };
        tools::file(
            &mut self.workbench,
            operation,
            page,
            self.model.info().vision,
            self.history.files_seen(),
        )
    }

    /// Tells the model why its reply could not be used, a bounded number of times.
    pub(super) fn correct(&mut self, reply: Reply, fault: Fault) -> Result<Option<Outcome>> {
        self.turn.unusable += 1;
        // Thinking is what most often uses up a reply.
        self.turn.may_think = fault == Fault::MalformedCall;
        let problem = match fault {
            Fault::CutOffCall | Fault::CutOffText => "cut off",
            Fault::Empty => "empty",
            Fault::TooManyCalls => "a flood of calls",
            Fault::MalformedCall => "a tool call that cannot be read",
        };
        self.emit(Event::Retry { reason: format!("The model's reply was {problem}") });
        self.interject(reply, Answer::failure(fault.advice()))?;
        if self.turn.unusable < MOST_UNUSABLE_REPLIES {
            return Ok(None);
        }
        let problem = Problem::new(format!(
            "{MOST_UNUSABLE_REPLIES} replies in a row could not be used; the last was {problem}"
        ));
        self.stop(problem.hint("Try a lower --effort, a larger --context, or another model."), None)
            .map(Some)
    }

    /// Adds a reply that is not acted on, and Alcove's answer to it. That goes in a tool result,
    /// if need be of a call made for the purpose: a user message would make some templates drop
    /// the turn's reasoning, and so lose the cache.
    pub(super) fn interject(&mut self, mut reply: Reply, answer: Answer) -> Result<()> {
        if reply.calls.is_empty() && self.model.info().native_tools && !self.without.verification {
            self.history.add(Entry::Original(reply.clone()))?;
            reply.calls.push(ToolCall::new(verify::TOOL, "{}"));
        }
        let calls = reply.calls.clone();
        self.history.push(Message::Assistant(reply))?;
        for call in &calls {
            self.announce(call);
            self.answer(call, Answer { failed: answer.failed, ..Answer::success(&answer.text) })?;
        }
        if calls.is_empty() {
            self.history.push(Message::User(Said::by_alcove(answer.text)))?;
        }
        Ok(())
    }

    fn announce(&self, call: &ToolCall) {
        let arguments =
            serde_json::from_str(&call.arguments).unwrap_or_else(|_| call.arguments.clone().into());
        self.emit(Event::ToolCall { id: call.id.clone(), name: call.name.clone(), arguments });
    }

    fn answer(
        &mut self,
        call: &ToolCall,
        Answer { text, images, failed, sighting, .. }: Answer,
    ) -> Result<()> {
        let result = ToolResult {
            id: call.id.clone(),
            name: call.name.clone(),
            text,
            failed,
            images: Vec::new(),
        };
        self.history.push(Message::Tool(ToolResult { images, ..result.clone() }))?;
        sighting.map(|sighting| self.history.add(Entry::Seen(sighting))).transpose()?;
        self.emit(Event::ToolResult(result));
        Ok(())
    }
}
