//! What a run is doing now. All that it has done is in its log.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use alcove_protocol::{Cancel, Event, Person, Problem, Proposal, Result, Verdict, locked};
use serde::Serialize;
use serde_json::{Value, json};

use crate::app::App;

/// Counts every change of every run, so that no two states or questions have the same number.
static CLOCK: AtomicUsize = AtomicUsize::new(1);

#[derive(Default)]
pub(super) struct Live {
    pub cancel: Cancel,
    state: Mutex<State>,
    /// Held while a question is open.
    asking: Mutex<()>,
}

#[derive(Clone, Default, Serialize)]
pub(super) struct State {
    pub version: usize,
    pub is_running: bool,
    /// The reply so far.
    #[serde(skip)]
    pub text: String,
    reasoning: String,
    activity: String,
    /// From 0 to 1.
    progress: Option<f64>,
    pub notices: Vec<String>,
    /// The person's words that are not in the log yet: the message, and any that steer.
    pub opening: Option<String>,
    pub waiting: Vec<String>,
    model: Option<alcove_protocol::ModelInfo>,
    context: Option<(u64, usize)>,
    question: Option<Value>,
    #[serde(skip)]
    verdict: Option<Verdict>,
    /// Why it failed, where the log cannot say.
    pub problem: Option<Problem>,
}

impl Live {
    pub(super) fn started(opening: Option<String>) -> Arc<Self> {
        let live = Self::default();
        live.change(|state| {
            (state.is_running, state.activity, state.opening) = (true, "Starting".into(), opening)
        });
        live.into()
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.state)
    }

    pub(super) fn change<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state();
        state.version = CLOCK.fetch_add(1, Ordering::Relaxed);
        change(&mut state)
    }

    /// An app whose events and questions come here.
    pub(super) fn app(self: &Arc<Self>, base: &App) -> Result<App> {
        let live = self.clone();
        base.for_turn(
            Arc::new(move |event| live.change(|state| state.take(event))),
            self.clone(),
            self.cancel.clone(),
        )
    }

    /// An answer counts only for the question that the page was showing.
    pub(super) fn decide(&self, number: usize, verdict: Verdict) -> Result<()> {
        self.change(|state| {
            state
                .question
                .take_if(|open| open["number"] == number)
                .ok_or_else(|| Problem::new("That question is no longer open"))?;
            state.verdict = Some(verdict);
            Ok(())
        })
    }

    fn ask(&self, mut question: Value, cancel: &Cancel) -> Result<Verdict> {
        let _turn = locked(&self.asking);
        self.change(|state| {
            question["number"] = json!(state.version);
            (state.question, state.verdict) = (Some(question), None);
        });
        loop {
            cancel
                .sleep(Cancel::POLL)
                .inspect_err(|_| self.change(|state| state.question = None))?;
            if let Some(verdict) = self.state().verdict.take() {
                return Ok(verdict);
            }
        }
    }
}

impl State {
    fn take(&mut self, event: Event) {
        let share = |done: u64, total: u64| Some(done as f64 / total.max(1) as f64);
        if matches!(
            event,
            Event::ToolCall { .. }
                | Event::Retry { .. }
                | Event::Steered { .. }
                | Event::Finished { .. }
        ) {
            (self.text, self.reasoning) = Default::default();
        }
        let (activity, progress) = match event {
            Event::Progress { label, done, total } => {
                (format!("{label}, {}", alcove_runtime::size(total)), share(done, total))
            }
            Event::Prefill { done, total } => {
                (format!("Reading {total} tokens"), share(done, total))
            }
            Event::Counted { done, total } => {
                (format!("{done} of {total} done"), share(done as u64, total as u64))
            }
            Event::ToolCall { name, arguments, .. } => {
                (crate::steps::Step::of(&name, &arguments).title, None)
            }
            Event::Retry { reason } => (format!("{reason}. Trying again"), None),
            Event::Notice { text } => return self.notices.push(text),
            Event::Usage { usage, window } => {
                return self.context = Some((usage.prompt_tokens + usage.output_tokens, window));
            }
            Event::Sending { .. } | Event::Waiting { .. } => return,
            Event::Reasoning { text } => {
                self.reasoning += &text;
                ("Thinking".to_owned(), None)
            }
            Event::Text { text } => {
                self.text += &text;
                ("Writing".to_owned(), None)
            }
            Event::Started { model, .. } => {
                (self.model, self.opening) = (Some(model), None);
                ("Working".to_owned(), None)
            }
            Event::Compacted { .. }
            | Event::Steered { .. }
            | Event::ToolResult(_)
            | Event::Finished { .. } => ("Working".to_owned(), None),
        };
        (self.activity, self.progress) = (activity, progress);
    }
}

impl Person for Live {
    fn approve(&self, proposal: &Proposal, cancel: &Cancel) -> Result<Verdict> {
        let Proposal { purpose, destination, reason, cost, is_editable, .. } = proposal;
        self.ask(json!({"purpose": purpose, "destination": destination, "pieces": proposal.pieces(), "reason": reason, "cost": cost, "is_editable": is_editable}), cancel)
    }

    fn agrees_to_download(&self, listing: &str, cancel: &Cancel) -> Result<bool> {
        Ok(self.ask(json!({"is_download": true, "pieces": [[listing, null]]}), cancel)?
            == Verdict::Approved)
    }
}
