//! What the broker knows of the conversation on whose behalf it works.

use std::sync::{Arc, Mutex, MutexGuard};

use alcove_documents::check::Figures;
use alcove_protocol::{
    Cancel, Completion, Message, Model, ModelError, ModelInfo, OnDelta, Request, ToolSpec, locked,
};

/// A server drops the prompts that it has used least lately. So the conversation's is used again
/// after this many others, or after others of a window's length.
const QUESTIONS_BETWEEN_USES: usize = 6;

#[derive(Clone, Default)]
pub struct MainThread(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    last: Option<LastRequest>,
    /// Since its prompt was last used: other questions, and their tokens.
    since: (usize, usize),
}

#[derive(Clone)]
struct LastRequest {
    system: String,
    messages: Vec<Message>,
    tools: Vec<ToolSpec>,
    may_think: bool,
}

/// Passes each request on, and leaves a copy with the broker.
struct Observed {
    model: Box<dyn Model>,
    thread: MainThread,
}

impl MainThread {
    fn state(&self) -> MutexGuard<'_, State> {
        locked(&self.0)
    }

    pub fn observe(&self, model: Box<dyn Model>) -> Box<dyn Model> {
        Box::new(Observed { model, thread: self.clone() })
    }

    /// Those that the person or a tool has given.
    pub(super) fn figures(&self) -> Figures {
        let mut figures = Figures::default();
        for message in self.state().last.iter().flat_map(|last| &last.messages) {
            match message {
                Message::User(said) => figures.add(&said.text),
                // Evidence quotes the deliverable, and so accounts for nothing in it.
                Message::Tool(result) if result.name != "verify" => figures.add(&result.text),
                _ => {}
            }
        }
        figures
    }

    /// Counts one more question of `tokens`. A remote server is not sent the conversation for this.
    pub(super) fn keep_cached(&self, model: &mut dyn Model, tokens: usize, cancel: &Cancel) {
        let ModelInfo { window: Some(window), caches_prompts: true, remote: None, .. } =
            *model.info()
        else {
            return;
        };
        let mut state = self.state();
        state.since = (state.since.0 + 1, state.since.1 + tokens);
        if state.since.0 < QUESTIONS_BETWEEN_USES && state.since.1 < window as usize {
            return;
        }
        state.since = (0, 0);
        let Some(LastRequest { system, messages, tools, may_think }) = state.last.clone() else {
            return;
        };
        drop(state);
        model.read_ahead(&system, &messages, &tools, may_think, cancel);
    }
}

impl Model for Observed {
    fn info(&self) -> &ModelInfo {
        self.model.info()
    }

    fn complete(
        &mut self,
        request: &Request<'_>,
        on_delta: OnDelta<'_>,
        cancel: &Cancel,
    ) -> Result<Completion, ModelError> {
        let last = LastRequest {
            system: request.system.to_owned(),
            messages: request.messages.to_vec(),
            tools: request.tools.to_vec(),
            may_think: request.may_think,
        };
        *self.thread.state() = State { last: Some(last), since: (0, 0) };
        self.model.complete(request, on_delta, cancel)
    }
}
