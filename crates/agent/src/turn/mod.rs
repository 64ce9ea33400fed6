//! The loop: ask the model, run its calls, and go on until it answers or a hook stops it.

mod acting;
mod asking;
mod compacting;
mod finishing;

use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Instant;

use alcove_protocol::{Advisor, Event, Message, Model, Outcome, Reply, Result, Said, tokens};
use alcove_skills::Library;
use alcove_store::{Conversation, Dealings, Entry};

use crate::context::{Budget, History};
use crate::hooks::Trajectory;
use crate::prompt::{self, Prompt};
use crate::recovery::{self, Reading};
use crate::{Limits, Without, Workbench};

/// Gives what the person has typed since it was last asked, and never waits.
pub type Inbox = Box<dyn FnMut() -> Option<String>>;

pub struct Parts {
    pub model: Box<dyn Model>,
    pub workbench: Workbench,
    pub conversation: Conversation,
    pub skills: Library,
    pub limits: Limits,
    pub without: Without,
    pub inbox: Inbox,
    pub advisor: Option<Box<dyn Advisor>>,
}

pub struct Agent {
    model: Box<dyn Model>,
    workbench: Workbench,
    skills: Library,
    limits: Limits,
    without: Without,
    inbox: Inbox,
    advisor: Option<Box<dyn Advisor>>,
    history: History,
    dealings: Dealings,
    prompt: Prompt,
    budget: Budget,
    turn: Turn,
}

/// What lasts for one turn.
struct Turn {
    started: Instant,
    trajectory: Trajectory,
    verifications: u32,
    /// Answers that were sent back.
    rejections: u32,
    /// Replies in a row that could not be used.
    unusable: u32,
    may_think: bool,
    /// Whether any hook has spoken.
    alerted: bool,
    last_error: Option<String>,
    /// How many dealings earlier turns had.
    dealt_before: usize,
    /// A line for each question to the advisor.
    consultations: Vec<String>,
}

impl Turn {
    fn new(dealt_before: usize) -> Self {
        Self {
            started: Instant::now(),
            trajectory: Trajectory::default(),
            verifications: 0,
            rejections: 0,
            unusable: 0,
            may_think: true,
            alerted: false,
            last_error: None,
            dealt_before,
            consultations: Vec::new(),
        }
    }
}

impl Agent {
    pub fn new(
        Parts { model, mut workbench, conversation, skills, limits, without, inbox, advisor }: Parts,
    ) -> Result<Self> {
        let budget = Budget::new(model.info().window);
        let mut prompt = Prompt::new(
            model.info(),
            &skills,
            advisor.is_some(),
            without,
            prompt::standing_instructions(&mut workbench, budget.working() / 8)?,
        );
        let history =
            History::new(conversation, std::mem::take(&mut prompt.examples), prompt.cost());
        Ok(Self {
            model,
            workbench,
            skills: if without.skills { Library::default() } else { skills },
            limits,
            without,
            inbox,
            advisor,
            dealings: Dealings::of(history.conversation.folder()),
            history,
            prompt,
            budget,
            turn: Turn::new(0),
        })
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
        self.turn = Turn::new(self.dealings.all().len());
        let mut outcome = self
            .open_turn(message)
            .and_then(|()| self.work_against_the_clock())
            .unwrap_or_else(|error| {
                if self.workbench.cancel.is_requested() {
                    Outcome::Interrupted
                } else {
                    Outcome::Failed { error }
                }
            });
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
        let mut notes = vec![self.situation(self.history.messages().is_empty())];
        let undone = self.history.just_undone().join(", ");
        notes.extend(
            (!undone.is_empty()).then(|| {
                format!("The user undid your changes to: {}.", tokens::prefix(&undone, 200))
            }),
        );
        notes.extend(
            message.is_none().then(|| "You were interrupted. Go on with the task.".to_owned()),
        );
        match self.history.last_turn().filter(|_| message.is_none()) {
            Some(name) => self.workbench.tracker.continue_turn(&name)?,
            None => self.history.add(Entry::TurnStarted {
                name: self.workbench.tracker.start_turn(),
                model: self.model.info().name.clone(),
            })?,
        }
        self.history.push(Message::User(Said {
            images: Vec::new(),
            text: message.unwrap_or_default(),
            note: notes.join(" ").trim().to_owned(),
        }))
    }

    /// The time limit ends a reply or a command in the middle, as Ctrl-C would.
    fn work_against_the_clock(&mut self) -> Result<Outcome> {
        let Some(limit) = self.limits.time else { return self.work() };
        let (done, waiting) = mpsc::channel::<()>();
        let cancel = self.workbench.cancel.clone();
        let alarm = std::thread::spawn(move || {
            (waiting.recv_timeout(limit) == Err(RecvTimeoutError::Timeout))
                .then(|| cancel.request())
        });
        let result = self.work();
        drop(done);
        if let Ok(Some(())) = alarm.join() {
            self.workbench.cancel.withdraw();
            // Once more round the loop, which sees that the time is up.
            return result.or_else(|_| self.work());
        }
        result
    }

    fn work(&mut self) -> Result<Outcome> {
        loop {
            self.turn.trajectory.spent.time = self.turn.started.elapsed();
            if let Some(limit) = self.limits.reached(self.turn.trajectory.spent) {
                return self.stop(limit, None);
            }
            if let Some(text) = (self.inbox)() {
                self.steer(text)?;
            }
            let Some(completion) = self.ask()? else { return self.stop(self.full_window(), None) };
            let original = completion.reply.clone();
            let (reply, reading) =
                recovery::read(completion, &self.prompt.tools, self.history.messages());
            if !is_faithful(&reply, &original) {
                self.history.add(Entry::Original(original))?;
            }
            let ending = match reading {
                Reading::Calls => self.act(reply)?,
                Reading::Answer => self.conclude(reply)?,
                Reading::Unusable(fault) => self.correct(reply, fault)?,
            };
            if let Some(outcome) = ending {
                return Ok(outcome);
            }
        }
    }

    /// New words from the person give the model a fresh start with the hooks.
    fn steer(&mut self, text: String) -> Result<()> {
        self.history.push(Message::User(Said::by_person(&text)))?;
        self.turn.trajectory.steps.clear();
        self.emit(Event::Steered { text });
        Ok(())
    }

    /// A model that needs the action format is too small to tell this from the task.
    fn situation(&self, with_listing: bool) -> String {
        if self.model.info().native_tools {
            prompt::situation(self.workbench.policy(), with_listing)
        } else {
            String::new()
        }
    }

    fn emit(&self, event: Event) {
        (self.workbench.events)(event);
    }
}

/// Whether mending changed nothing but the layout of the arguments.
fn is_faithful(mended: &Reply, original: &Reply) -> bool {
    let calls = |reply: &Reply| {
        Vec::from_iter(reply.calls.iter().map(|call| {
            (call.name.clone(), serde_json::from_str::<serde_json::Value>(&call.arguments).ok())
        }))
    };
    (&mended.text, &mended.reasoning, calls(mended))
        == (&original.text, &original.reasoning, calls(original))
}
