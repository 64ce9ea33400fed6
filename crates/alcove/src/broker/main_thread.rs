//! What the broker knows of the conversation on whose behalf it works.

use std::sync::{Arc, Mutex, MutexGuard};

use alcove_documents::check::Figures;
use alcove_protocol::{
    Cancel, Completion, Message, Model, ModelError, ModelInfo, OnDelta, Request, ToolCall,
    ToolSpec, locked,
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

    /// Those that the person or a tool has given. To show a deliverable, as evidence does too,
    /// accounts for nothing in it.
    pub(super) fn figures(&self, deliverables: &[String]) -> Figures {
        let (state, mut figures, mut showings) = (self.state(), Figures::default(), Vec::new());
        for message in state.last.iter().flat_map(|last| &last.messages) {
            match message {
                Message::User(said) => figures.add(&said.text),
                Message::Assistant(reply) => {
                    let calls = reply.calls.iter().filter(|call| only_shows(call, deliverables));
                    showings = calls.map(|call| &call.id).collect();
                }
                Message::Tool(result)
                    if result.name == "verify" || showings.contains(&&result.id) => {}
                Message::Tool(result) => figures.add(&result.text),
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

fn only_shows(call: &ToolCall, names: &[String]) -> bool {
    let arguments = call.arguments_object();
    let text = |key: &str| arguments.get(key).and_then(|value| value.as_str()).unwrap_or_default();
    let command = text("command").trim();
    let prints =
        ["cat ", "head ", "tail ", "alcove read "].iter().any(|start| command.starts_with(start))
            && !command.contains([';', '&', '|', '\n']);
    let shown = if prints { command } else { text("path") };
    names.iter().any(|name| {
        shown
            .match_indices(name)
            .any(|(at, _)| at == 0 || shown[..at].ends_with([' ', '/', '"', '\'']))
    })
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
