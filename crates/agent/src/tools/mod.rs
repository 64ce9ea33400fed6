//! Carries out the model's calls. Whatever goes wrong, the result says what to do next.

mod bash;
mod file;

use alcove_protocol::{Result, ToolCall, ToolSpec};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::Workbench;
use crate::files::Operation;

pub(crate) struct Setting<'a> {
    pub specs: &'a [ToolSpec],
    pub window: u32,
    /// Unique in the conversation: names the file for a long result.
    pub number: usize,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Answer {
    pub text: String,
    pub failed: bool,
}

impl Answer {
    pub(crate) fn success(text: impl Into<String>) -> Self {
        Self { text: text.into(), failed: false }
    }

    pub(crate) fn failure(text: impl Into<String>) -> Self {
        Self { text: text.into(), failed: true }
    }

    /// Adds a remark of Alcove's own, on a line of its own.
    pub(crate) fn note(&mut self, note: &str) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        self.text += &format!("[{note}]");
    }
}

/// An error is Alcove's own failure, and ends the turn.
pub(crate) fn run(
    workbench: &mut Workbench,
    call: &ToolCall,
    setting: &Setting<'_>,
) -> Result<Answer> {
    let Some(spec) = setting.specs.iter().find(|spec| spec.name == call.name) else {
        let names: Vec<_> = setting.specs.iter().map(|spec| spec.name.as_str()).collect();
        return Ok(Answer::failure(format!(
            "There is no such tool. The tools are: {}.",
            names.join(", ")
        )));
    };
    let eighth = setting.window as usize / 8;
    let attempt = match spec.name.as_str() {
        "bash" => parse(call, spec)
            .map(|arguments| bash::run(workbench, arguments, eighth.min(1500), setting.number)),
        "read" => parse(call, spec)
            .map(Operation::Read)
            .map(|read| file::run(workbench, read, eighth.min(8000))),
        "write" => {
            parse(call, spec).map(Operation::Write).map(|write| file::run(workbench, write, eighth))
        }
        _ => parse(call, spec).map(Operation::Edit).map(|edit| file::run(workbench, edit, eighth)),
    };
    attempt.unwrap_or_else(Ok)
}

fn parse<T: DeserializeOwned>(call: &ToolCall, spec: &ToolSpec) -> Result<T, Answer> {
    serde_json::from_str(&call.arguments).map_err(|error| {
        let shape: Vec<_> =
            spec.required().map(|parameter| format!("\"{}\": \"...\"", parameter.name)).collect();
        Answer::failure(format!(
            "Bad arguments: {error}. Call {} with {{{}}}",
            spec.name,
            shape.join(", ")
        ))
    })
}
