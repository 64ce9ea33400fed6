use std::ops::ControlFlow;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{Cancel, Message, Problem, Reply, ToolSpec};

/// A language model, wherever it runs and however it calls tools.
pub trait Model: Send {
    fn info(&self) -> &ModelInfo;

    fn complete(
        &mut self,
        request: &Request<'_>,
        on_delta: OnDelta<'_>,
        cancel: &Cancel,
    ) -> Result<Completion, ModelError>;

    /// Has it read a prompt, so that its server holds it cached. If that fails, a later step is only slower.
    fn read_ahead(
        &mut self,
        system: &str,
        messages: &[Message],
        tools: &[ToolSpec],
        may_think: bool,
        cancel: &Cancel,
    ) {
        let request = Request {
            system,
            messages,
            tools,
            may_call: true,
            may_think,
            max_output: 1,
            schema: None,
        };
        let _ = self.complete(&request, &mut |_| ControlFlow::Continue(()), cancel);
    }
}

/// Sees a reply as it arrives. If it breaks, the reply ends there as [`Finish::CutOff`].
pub type OnDelta<'a> = &'a mut dyn FnMut(Delta<'_>) -> ControlFlow<()>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelInfo {
    pub name: String,
    /// In tokens. `None` when the server does not say.
    pub window: Option<u32>,
    pub vision: bool,
    /// How many requests its server works on at once.
    pub slots: usize,
    /// Whether the model's chat template knows tools. If not, it acts through a JSON schema.
    pub native_tools: bool,
    /// Whether it was trained on that schema, and so needs no examples of it.
    #[serde(skip)]
    pub knows_actions: bool,
    /// Whether its server is of a kind that is known to cache prompts.
    #[serde(skip)]
    pub caches_prompts: bool,
    /// The host that runs the model, when that is another machine.
    pub remote: Option<String>,
}

impl ModelInfo {
    /// Assumed of a server that does not say.
    pub const USUAL_WINDOW: u32 = 32_768;
}

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub system: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [ToolSpec],
    /// If not, the tools stay in the prompt where they can, so that it stays cached.
    pub may_call: bool,
    pub may_think: bool,
    pub max_output: u32,
    /// The JSON schema that the reply must fit. It goes only with no tools.
    pub schema: Option<&'a Value>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Delta<'a> {
    Prefill {
        done: u64,
        total: u64,
    },
    Reasoning(&'a str),
    Text(&'a str),
    /// Part of a tool call.
    Arguments(&'a str),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Completion {
    pub reply: Reply,
    pub finish: Finish,
    pub usage: Option<Usage>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finish {
    Complete,
    /// The output limit or the window ended the reply.
    CutOff,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Usage {
    pub prompt_tokens: u64,
    pub cached_tokens: u64,
    pub output_tokens: u64,
}

impl std::ops::AddAssign for Usage {
    fn add_assign(&mut self, more: Self) {
        self.prompt_tokens += more.prompt_tokens;
        self.cached_tokens += more.cached_tokens;
        self.output_tokens += more.output_tokens;
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum ModelError {
    /// The same request may work a moment later.
    Transient(Problem),
    /// The conversation does not fit the window, whose size the server may have told.
    Overflow {
        problem: Problem,
        window: Option<u32>,
    },
    Fatal(Problem),
}

impl ModelError {
    pub fn into_problem(self) -> Problem {
        let (Self::Transient(problem) | Self::Overflow { problem, .. } | Self::Fatal(problem)) =
            self;
        problem
    }
}

impl From<Problem> for ModelError {
    fn from(problem: Problem) -> Self {
        Self::Fatal(problem)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Off,
    Low,
    #[default]
    Medium,
    High,
}

impl FromStr for Effort {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        serde_json::from_value(text.to_lowercase().into())
            .map_err(|_| Problem::new("the efforts are off, low, medium and high"))
    }
}

/// How a model is asked to generate. What is `None` or empty is left to the server.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tuning {
    /// Set only when the person chose one.
    pub effort: Option<Effort>,
    pub sampling: Option<Sampling>,
    pub template_arguments: Map<String, Value>,
    /// The sampling for a reply without thinking, where that differs.
    pub plain_sampling: Option<Sampling>,
}

/// Every value is sent, since servers' defaults differ.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Sampling {
    pub temperature: f64,
    pub top_p: f64,
    pub top_k: u32,
    pub min_p: f64,
    pub presence_penalty: f64,
}
