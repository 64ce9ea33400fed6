//! Ollama's own format. Its OpenAI-style endpoint cannot set the window, and silently drops what
//! does not fit.

use std::io::BufRead;
use std::ops::ControlFlow;

use alcove_protocol::{
    Completion, Effort, Finish, Message, ModelError, OnDelta, ToolSpec, Tuning, Usage,
};
use serde_json::{Value, json};

use crate::discover::{Dialect, Profile};
use crate::errors;
use crate::stream::{Assembly, Prompt, each_line, event};

pub(crate) fn body(prompt: &Prompt<'_>, profile: &Profile, tuning: &Tuning) -> String {
    let request = &prompt.request;
    let mut body =
        json!({"model": profile.info.name, "stream": true, "truncate": false, "shift": false});
    if profile.dialect == (Dialect::Ollama { thinks: true }) {
        body["think"] = match tuning.effort {
            None | Some(Effort::Medium) => json!(true),
            Some(Effort::Off) => json!(false),
            Some(level) => json!(level),
        };
    }
    // Ollama has no way to offer tools and forbid them.
    if request.may_call && !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(ToolSpec::definition).collect();
    }
    if let Some(schema) = &prompt.schema {
        body["format"] = schema.clone();
    }
    let system = json!({"role": "system", "content": request.system});
    let with_images = |one: &Message| {
        let mut written = message(one);
        if profile.info.vision && !one.images().is_empty() {
            written["images"] = one.images().iter().map(|image| &*image.base64).collect();
        }
        written
    };
    body["messages"] =
        std::iter::once(system).chain(request.messages.iter().map(with_images)).collect();
    body["options"] = tuning.sampling.map_or_else(|| json!({}), |sampling| json!(sampling));
    body["options"]["num_ctx"] = json!(profile.info.window);
    body["options"]["num_predict"] = json!(request.max_output);
    body.to_string()
}

fn message(message: &Message) -> Value {
    match message {
        Message::User(said) => json!({"role": "user", "content": said.content()}),
        Message::Tool(result) => {
            json!({"role": "tool", "tool_name": result.name, "tool_call_id": result.id, "content": result.text})
        }
        Message::Assistant(reply) => {
            let calls = reply.calls.iter().map(|call| json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments_object()}}));
            json!({"role": "assistant", "content": reply.text, "thinking": reply.reasoning, "tool_calls": Value::from_iter(calls)})
        }
    }
}

pub(crate) fn read_reply(
    stream: &mut dyn BufRead,
    on_delta: OnDelta<'_>,
) -> Result<Completion, ModelError> {
    let mut assembly = Assembly::default();
    each_line(stream, |line| {
        let event = event(line)?;
        if !event["error"].is_null() {
            return Err(errors::from_stream(&event));
        }
        if assembly.add(&event["message"], on_delta).is_break() {
            return Ok(ControlFlow::Break(()));
        }
        if event["done"] == true {
            assembly.finish = Some(Finish::Complete);
            assembly.finish_because(&event["done_reason"])?;
            let output_tokens = event["eval_count"].as_u64().unwrap_or(0);
            assembly.usage = event["prompt_eval_count"].as_u64().map(|prompt_tokens| Usage {
                prompt_tokens,
                cached_tokens: 0,
                output_tokens,
            });
        }
        Ok(ControlFlow::Continue(()))
    })?;
    assembly.complete()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_line_leaves_no_hole_in_the_reply() {
        let stream = "{\"message\":{\"content\":\"not \"}}\n\n{\"message\":{\"content\":\"paid\"},\"done\":true}";
        let read =
            |stream: &str| read_reply(&mut stream.as_bytes(), &mut |_| ControlFlow::Continue(()));
        assert_eq!(read(stream).unwrap().reply.text, "not paid");
        assert!(matches!(read(&stream.replace("}}", "}")), Err(ModelError::Transient(_))));
    }
}
