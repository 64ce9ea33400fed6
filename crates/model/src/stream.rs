//! What the two wire formats share: the request before it is encoded, and the reply as it builds up.

use std::collections::{HashMap, HashSet};
use std::io::{BufRead, Read};
use std::ops::ControlFlow;

use alcove_protocol::{
    Completion, Delta, Finish, ModelError, OnDelta, Problem, Reply, Request, ToolCall, Usage,
};
use serde_json::Value;

/// Far more than any output limit lets a model say, even with each token in an event of its own.
const LARGEST_STREAM: u64 = 256 << 20;

pub(crate) struct Prompt<'a> {
    pub request: Request<'a>,
    /// The JSON schema that the reply must follow.
    pub schema: Option<Value>,
}

/// Hands over each line, up to the end or to `data: [DONE]`.
pub(crate) fn each_line(
    stream: &mut dyn BufRead,
    mut visit: impl FnMut(&str) -> Result<ControlFlow<()>, ModelError>,
) -> Result<(), ModelError> {
    let mut stream = stream.take(LARGEST_STREAM);
    let mut line = Vec::new();
    loop {
        line.clear();
        let count = stream.read_until(b'\n', &mut line).map_err(|error| {
            ModelError::Transient(Problem::because("The model's reply broke off", &error))
        })?;
        let text = String::from_utf8_lossy(&line);
        if count == 0 || text.strip_prefix("data:").is_some_and(|data| data.trim() == "[DONE]") {
            return Ok(());
        }
        if visit(text.trim())?.is_break() {
            return Ok(());
        }
    }
}

/// An event that cannot be read may have held part of the reply, so it is never passed over.
pub(crate) fn event(data: &str) -> Result<Value, ModelError> {
    if data.trim().is_empty() {
        return Ok(Value::Null);
    }
    serde_json::from_str(data)
        .map_err(|_| crate::errors::from_stream(&"it sent an event that is not JSON".into()))
}

#[derive(Default)]
pub(crate) struct Assembly {
    reply: Reply,
    /// For each index that the server gave, the position of its latest call.
    positions: HashMap<u64, usize>,
    pub finish: Option<Finish>,
    pub usage: Option<Usage>,
}

impl Assembly {
    /// Takes in a message, or a piece of one.
    pub(crate) fn add(&mut self, piece: &Value, on_delta: OnDelta<'_>) -> ControlFlow<()> {
        let text = |key: &str| piece[key].as_str().filter(|text| !text.is_empty());
        let reasoning = ["reasoning_content", "reasoning", "thinking"].into_iter().find_map(text);
        self.reply.reasoning.extend(reasoning);
        self.reply.text.extend(text("content"));
        let calls = piece["tool_calls"].as_array().map_or(&[][..], Vec::as_slice);
        calls.iter().for_each(|call| self.add_call(call));

        let arguments = calls
            .iter()
            .filter_map(|call| call["function"]["arguments"].as_str())
            .map(Delta::Arguments);
        let mut deltas = reasoning
            .map(Delta::Reasoning)
            .into_iter()
            .chain(text("content").map(Delta::Text))
            .chain(arguments);
        let flow = deltas.try_for_each(on_delta);
        if flow.is_break() {
            self.finish = Some(Finish::CutOff);
        }
        flow
    }

    fn add_call(&mut self, piece: &Value) {
        let index = piece["index"].as_u64();
        let id = piece["id"].as_str().unwrap_or_default();
        let name = piece["function"]["name"].as_str().unwrap_or_default();
        let calls = &mut self.reply.calls;
        let latest =
            index.map_or(calls.len().checked_sub(1), |index| self.positions.get(&index).copied());
        // Some servers send several whole calls at index 0, with new ids or with none.
        let continued = latest.filter(|&position| {
            let call = &calls[position];
            let is_whole =
                || serde_json::from_str::<serde::de::IgnoredAny>(&call.arguments).is_ok();
            let another_id = !id.is_empty() && !call.id.is_empty() && id != call.id;
            let starts_again = !name.is_empty()
                && !call.name.is_empty()
                && (name != call.name || piece["function"]["arguments"] != "" && is_whole());
            !another_id && !starts_again
        });
        let position = continued.unwrap_or_else(|| {
            calls.push(ToolCall::default());
            self.positions.extend(index.map(|index| (index, calls.len() - 1)));
            calls.len() - 1
        });
        let call = &mut calls[position];
        for (field, value) in [(&mut call.id, id), (&mut call.name, name)] {
            if field.is_empty() {
                field.push_str(value);
            }
        }
        match &piece["function"]["arguments"] {
            Value::Null => {}
            Value::String(fragment) => call.arguments.push_str(fragment),
            whole => call.arguments = whole.to_string(),
        }
    }

    pub(crate) fn finish_because(&mut self, reason: &Value) -> Result<(), ModelError> {
        match reason.as_str() {
            None | Some("") => {}
            Some("length") => self.finish = Some(Finish::CutOff),
            Some(reason @ ("error" | "abort")) => {
                return Err(crate::errors::from_stream(&reason.into()));
            }
            Some("content_filter") => {
                return Err(Problem::new("The server's content filter ended the reply").into());
            }
            Some(_) => self.finish = Some(Finish::Complete),
        }
        Ok(())
    }

    pub(crate) fn complete(mut self) -> Result<Completion, ModelError> {
        let finish = self.finish.ok_or_else(|| {
            ModelError::Transient(Problem::new("The model's reply ended before it was finished"))
        })?;
        let mut ids = HashSet::new();
        for call in &mut self.reply.calls {
            while call.id.is_empty() || !ids.insert(call.id.clone()) {
                call.id = ToolCall::new("", "").id;
            }
        }
        Ok(Completion { reply: self.reply, finish, usage: self.usage })
    }
}
