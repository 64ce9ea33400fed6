//! One request to the model, tried again for as long as that makes sense.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use alcove_protocol::{Completion, Delta, Event, Message, ModelError, Request, Result};
use alcove_store::Entry;

use super::Agent;
use crate::context;
use crate::recovery::runaway::Watch;

/// Besides its thinking.
const LONGEST_REPLY: usize = 16_384;
const LONGEST_ACTION: usize = 1_024;
const RETRY_PAUSES: [Duration; 4] = [
    Duration::from_millis(250),
    Duration::from_secs(1),
    Duration::from_secs(3),
    Duration::from_secs(8),
];
const MOST_OVERFLOWS: u32 = 4;
const TELL_OF_SILENCE_EVERY: Duration = Duration::from_secs(5);

/// A request that is not the next step.
pub(super) struct Aside<'a> {
    pub messages: &'a [Message],
    pub max_output: usize,
}

impl Agent {
    /// `None` if the window is full and no room may be made.
    pub(super) fn ask(&mut self) -> Result<Option<Completion>> {
        let cancel = self.workbench.cancel.clone();
        let mut pauses = RETRY_PAUSES.iter();
        let mut overflows = 0;
        loop {
            cancel.check()?;
            if !self.make_room()? {
                return Ok(None);
            }
            match self.request(None) {
                Ok(completion) => {
                    self.turn.trajectory.spent.requests += 1;
                    self.account_for(&completion)?;
                    return Ok(Some(completion));
                }
                Err(ModelError::Transient(problem)) if !cancel.is_requested() => {
                    let &pause = pauses.next().ok_or_else(|| problem.clone())?;
                    self.emit(Event::Retry { reason: problem.cause });
                    cancel.sleep(pause)?;
                }
                Err(ModelError::Overflow { problem, window }) => {
                    overflows += 1;
                    if overflows > MOST_OVERFLOWS {
                        return Err(problem.hint("The window is too small to work in. Give the model 8,000 tokens or more."));
                    }
                    self.budget.learn_from_overflow(self.history.used(), window);
                    self.emit(Event::Retry {
                        reason: format!("The server found the request too long, so Alcove works within {} tokens", self.budget.working()),
                    });
                }
                Err(error) => return Err(error.into_problem()),
            }
        }
    }

    /// An aside allows no call and no thinking, and is not shown as the model's words.
    pub(super) fn request(&mut self, aside: Option<Aside<'_>>) -> Result<Completion, ModelError> {
        let is_step = aside.is_none();
        let longest = if self.model.info().native_tools {
            LONGEST_REPLY + self.limits.thinking()
        } else {
            LONGEST_ACTION
        };
        let room = longest.min(self.budget.room_after(self.history.used()));
        let Aside { messages, max_output } =
            aside.unwrap_or(Aside { messages: self.history.with_examples(), max_output: room });
        let (system, tools) = (&self.prompt.system, &self.prompt.tools);
        let request = Request {
            schema: None,
            system,
            messages,
            tools,
            may_call: is_step,
            may_think: is_step && self.turn.may_think,
            max_output: max_output as u32,
        };

        let events = &self.workbench.events;
        let mut watch = Watch::new(self.limits.thinking(), max_output);
        let heard = &AtomicBool::new(false);
        let mut on_delta = |delta: Delta<'_>| {
            match delta {
                Delta::Prefill { done, total } => events(Event::Prefill { done, total }),
                Delta::Reasoning(text) if is_step => {
                    events(Event::Reasoning { text: text.to_owned() })
                }
                Delta::Text(text) if is_step => events(Event::Text { text: text.to_owned() }),
                _ => return watch.see(delta),
            }
            heard.store(true, Ordering::Relaxed);
            watch.see(delta)
        };
        let (done, waiting) = mpsc::channel::<()>();
        std::thread::scope(|scope| {
            scope.spawn(move || {
                let mut silence = Duration::ZERO;
                while waiting.recv_timeout(TELL_OF_SILENCE_EVERY) == Err(RecvTimeoutError::Timeout)
                {
                    silence = if heard.swap(false, Ordering::Relaxed) {
                        Duration::ZERO
                    } else {
                        silence + TELL_OF_SILENCE_EVERY
                    };
                    (!silence.is_zero())
                        .then(|| events(Event::Waiting { seconds: silence.as_secs() }));
                }
            });
            let _done = done;
            self.model.complete(&request, &mut on_delta, &self.workbench.cancel)
        })
    }

    /// Call it before the reply is added: the count is for the context as it was sent.
    pub(super) fn account_for(&mut self, completion: &Completion) -> Result<()> {
        let estimate =
            || self.history.used() + context::cost(&Message::Assistant(completion.reply.clone()));
        let tokens = completion.usage.map_or_else(
            || estimate() as u64,
            |usage| usage.prompt_tokens.saturating_add(usage.output_tokens),
        );
        let spent = &mut self.turn.trajectory.spent;
        spent.tokens = spent.tokens.saturating_add(tokens);
        if let Some(usage) = completion.usage {
            self.history.add(Entry::Usage(usage))?;
            self.emit(Event::Usage { usage, window: self.budget.working() });
        }
        Ok(())
    }
}
