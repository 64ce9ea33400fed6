//! The loop: ask the model, run its calls, and go on until it answers.

use std::time::Duration;

use alcove_protocol::{
    Completion, Delta, Event, Finish, Message, Model, ModelError, Outcome, Problem, Request,
    Result, Said, ToolCall, ToolResult,
};
use alcove_store::{Conversation, Entry};

use crate::history::History;
use crate::prompt::{self, Prompt};
use crate::tools::{self, Answer};
use crate::{Workbench, tokens};

/// Assumed of a server that does not say.
const USUAL_WINDOW: u32 = 32_768;
const LONGEST_REPLY: u32 = 16_384;
const RETRY_PAUSES: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)];
const MOST_UNUSABLE_REPLIES: u32 = 3;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Requests to the model in one turn.
    pub steps: u32,
}

pub struct Agent {
    model: Box<dyn Model>,
    workbench: Workbench,
    history: History,
    prompt: Prompt,
    limits: Limits,
}

impl Agent {
    pub fn new(
        model: Box<dyn Model>,
        workbench: Workbench,
        conversation: Conversation,
        limits: Limits,
    ) -> Self {
        let mut prompt = Prompt::for_model(model.info());
        let history = History::new(conversation, std::mem::take(&mut prompt.examples));
        Self { model, workbench, history, prompt, limits }
    }

    /// Works on the person's message, or with none, on the turn that was left unfinished.
    pub fn run_turn(&mut self, message: Option<String>) -> Outcome {
        let id = self.history.conversation.id().to_owned();
        let workspace = self.history.conversation.workspace().display().to_string();
        self.emit(Event::Started {
            conversation: id.clone(),
            workspace,
            model: self.model.info().clone(),
        });

        let mut outcome = match self.open_turn(message).and_then(|()| self.work()) {
            Ok(outcome) => outcome,
            Err(_) if self.workbench.cancel.is_requested() => Outcome::Interrupted,
            Err(error) => Outcome::Failed { error },
        };
        let changes = self
            .workbench
            .tracker
            .changes()
            .inspect_err(|problem| self.emit(Event::notice(problem.to_string())))
            .unwrap_or_default();
        if let Err(error) = self
            .history
            .add(Entry::TurnEnded { outcome: outcome.clone(), changes: changes.clone() })
        {
            outcome = Outcome::Failed { error };
        }
        self.emit(Event::Finished { outcome: outcome.clone(), conversation: Some(id), changes });
        outcome
    }

    fn open_turn(&mut self, message: Option<String>) -> Result<()> {
        match self.history.turn.as_deref().filter(|_| message.is_none()) {
            Some(name) => self.workbench.tracker.continue_turn(name)?,
            None => self
                .history
                .add(Entry::TurnStarted { name: self.workbench.tracker.start_turn() })?,
        }
        let mut notes = Vec::new();
        // A model that needs the action format is too small to tell a note from the task.
        if self.model.info().native_tools {
            notes.push(prompt::situation(
                &self.workbench.policy().grants,
                !self.history.has_begun(),
            ));
        }
        if !self.history.undone.is_empty() {
            notes.push(format!(
                "The user undid your changes to: {}.",
                tokens::prefix(&self.history.undone.join(", "), 200)
            ));
        }
        if message.is_none() {
            notes.push("You were interrupted. Go on with the task.".to_owned());
        }
        self.history
            .push(Message::User(Said { text: message.unwrap_or_default(), note: notes.join(" ") }))
    }

    fn work(&mut self) -> Result<Outcome> {
        let mut unusable = 0;
        for _ in 0..self.limits.steps {
            let Completion { reply, finish, .. } = self.ask()?;
            self.history.push(Message::Assistant(reply.clone()))?;
            if finish == Finish::Complete && !reply.calls.is_empty() {
                unusable = 0;
                reply.calls.iter().try_for_each(|call| self.call(call, true))?;
                continue;
            }
            if finish == Finish::Complete && !reply.text.trim().is_empty() {
                return Ok(Outcome::Finished { answer: reply.text.trim().to_owned() });
            }
            reply.calls.iter().try_for_each(|call| self.call(call, false))?;
            unusable += 1;
            if unusable == MOST_UNUSABLE_REPLIES {
                let error = Problem::new("The model's replies keep coming back empty or cut off");
                return Ok(Outcome::Stopped {
                    error: error
                        .hint("Try a lower --effort, a larger --context, or another model."),
                });
            }
            if reply.calls.is_empty() {
                self.history.push(Message::User(Said::by_alcove(
                    "Your reply was empty or cut off. Make the next call, or give your whole answer again, more briefly.",
                )))?;
            }
        }
        let error =
            Problem::new(format!("The task was not finished after {} steps", self.limits.steps));
        Ok(Outcome::Stopped { error: error.hint("--max-steps allows more.") })
    }

    fn ask(&mut self) -> Result<Completion> {
        let (events, cancel) = (self.workbench.events.clone(), self.workbench.cancel.clone());
        let max_output =
            LONGEST_REPLY.min(self.window() / if self.model.info().native_tools { 4 } else { 16 });
        let request = Request {
            system: &self.prompt.system,
            messages: self.history.messages(),
            tools: &self.prompt.tools,
            max_output,
        };
        let mut on_delta = |delta: Delta<'_>| {
            events(match delta {
                Delta::Prefill { done, total } => Event::Prefill { done, total },
                Delta::Reasoning(text) => Event::Reasoning { text: text.to_owned() },
                Delta::Text(text) => Event::Text { text: text.to_owned() },
            });
        };
        let mut pauses = RETRY_PAUSES.iter();
        let completion = loop {
            cancel.check()?;
            match (self.model.complete(&request, &mut on_delta, &cancel), pauses.next()) {
                (Ok(completion), _) => break completion,
                (Err(ModelError::Transient(problem)), Some(&pause)) if !cancel.is_requested() => {
                    events(Event::Retry { reason: problem.cause });
                    cancel.sleep(pause)?;
                }
                (Err(ModelError::Overflow(problem)), _) => {
                    return Err(problem
                        .hint("Give the model a larger window, or start a new conversation."));
                }
                (Err(error), _) => return Err(error.into_problem()),
            }
        };
        if let Some(usage) = completion.usage {
            self.history.add(Entry::Usage(usage))?;
            events(Event::Usage(usage));
        }
        Ok(completion)
    }

    fn call(&mut self, call: &ToolCall, is_whole: bool) -> Result<()> {
        self.workbench.cancel.check()?;
        let (id, name) = (call.id.clone(), call.name.clone());
        let arguments =
            serde_json::from_str(&call.arguments).unwrap_or_else(|_| call.arguments.clone().into());
        self.emit(Event::ToolCall { id: id.clone(), name: name.clone(), arguments });
        let Answer { text, failed } = if is_whole {
            let setting = tools::Setting {
                specs: &self.prompt.tools,
                window: self.window(),
                number: self.history.conversation.entries().len(),
            };
            tools::run(&mut self.workbench, call, &setting)?
        } else {
            Answer::failure(
                "Not run: your reply was cut off at the output limit. Send a shorter call; write a long file in several parts.",
            )
        };
        let result = ToolResult { id, name, text, failed };
        self.history.push(Message::Tool(result.clone()))?;
        self.emit(Event::ToolResult(result));
        Ok(())
    }

    fn window(&self) -> u32 {
        self.model.info().window.unwrap_or(USUAL_WINDOW)
    }

    fn emit(&self, event: Event) {
        (self.workbench.events)(event);
    }
}
