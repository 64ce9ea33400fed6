//! The chat-completions format, which every server but Ollama speaks.

use std::io::BufRead;
use std::ops::ControlFlow;

use alcove_protocol::{
    Completion, Delta, Effort, Image, Message, ModelError, OnDelta, ToolCall, ToolSpec, Tuning,
    Usage,
};
use serde_json::{Value, json};

use crate::discover::{Dialect, Profile};
use crate::errors;
use crate::stream::{Assembly, Prompt, each_line, event};

pub(crate) fn body(prompt: &Prompt<'_>, profile: &Profile, tuning: &Tuning) -> String {
    let request = &prompt.request;
    let mut body = json!({"model": profile.info.name, "stream": true, "stream_options": {"include_usage": true}});
    // Hosted services refuse fields that they do not know, so those go only where they are known.
    let takes_extras = profile.dialect != Dialect::Unknown
        || (profile.info.remote.is_none() && tuning.sampling.is_some());
    if let Some(sampling) = tuning.sampling {
        body["temperature"] = json!(sampling.temperature);
        body["top_p"] = json!(sampling.top_p);
        body["presence_penalty"] = json!(sampling.presence_penalty);
        if takes_extras {
            body["top_k"] = json!(sampling.top_k);
            body["min_p"] = json!(sampling.min_p);
        }
    }
    if takes_extras && !tuning.template_arguments.is_empty() {
        body["chat_template_kwargs"] = json!(tuning.template_arguments);
    } else if let Some(effort) = tuning.effort {
        body["reasoning_effort"] =
            if effort == Effort::Off { json!("none") } else { json!(effort) };
    }
    if profile.dialect == Dialect::LlamaServer {
        body["return_progress"] = json!(true);
    }
    if !request.tools.is_empty() {
        body["tools"] = request.tools.iter().map(ToolSpec::definition).collect();
    }
    if let Some(schema) = &prompt.schema {
        body["response_format"] =
            json!({"type": "json_schema", "json_schema": {"name": "action", "schema": schema}});
    }
    // After all that stays the same, so that the ledger can store each request as an extension of the last.
    let system = json!({"role": "system", "content": request.system});
    body["messages"] = std::iter::once(system).chain(messages(request.messages, profile)).collect();
    if !request.may_call && !request.tools.is_empty() {
        body["tool_choice"] = json!("none");
    }
    let is_hosted = profile.dialect == Dialect::Unknown && profile.info.remote.is_some();
    body[if is_hosted { "max_completion_tokens" } else { "max_tokens" }] =
        json!(request.max_output);
    body.to_string()
}

/// A model that cannot see gets no images, as when a conversation is resumed with another model.
fn messages<'a>(all: &'a [Message], profile: &Profile) -> Vec<Value> {
    let seen = |message: &'a Message| if profile.info.vision { message.images() } else { &[] };
    if profile.dialect != Dialect::LmStudio {
        return all.iter().map(|one| message(one, seen(one))).collect();
    }
    // LM Studio takes no image in a tool's result, so they follow the step's results.
    let is_result = |message: &Message| matches!(message, Message::Tool(_));
    let mut written = Vec::new();
    for run in all.chunk_by(|one, next| is_result(one) && is_result(next)) {
        written.extend(
            run.iter().map(|one| message(one, if is_result(one) { &[] } else { seen(one) })),
        );
        let images =
            Vec::from_iter(run.iter().filter(|one| is_result(one)).flat_map(seen).cloned());
        if !images.is_empty() {
            written.push(json!({"role": "user", "content": content("[The images of that result.]", &images)}));
        }
    }
    written
}

fn content(text: &str, images: &[Image]) -> Value {
    if images.is_empty() {
        return text.into();
    }
    let image = |image: &Image| json!({"type": "image_url", "image_url": {"url": format!("data:{};base64,{}", image.media_type, image.base64)}});
    images.iter().map(image).chain([json!({"type": "text", "text": text})]).collect()
}

fn message(message: &Message, images: &[Image]) -> Value {
    match message {
        Message::User(said) => json!({"role": "user", "content": content(&said.content(), images)}),
        Message::Tool(result) => {
            json!({"role": "tool", "tool_call_id": result.id, "content": content(&result.text, images)})
        }
        Message::Assistant(reply) => {
            let mut message = json!({"role": "assistant", "content": reply.text});
            if !reply.reasoning.is_empty() {
                message["reasoning_content"] = json!(reply.reasoning);
            }
            if !reply.calls.is_empty() {
                message["tool_calls"] = reply.calls.iter().map(call).collect();
            }
            message
        }
    }
}

fn call(call: &ToolCall) -> Value {
    let arguments = Value::Object(call.arguments_object()).to_string();
    json!({"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}})
}

pub(crate) fn read_reply(
    stream: &mut dyn BufRead,
    on_delta: OnDelta<'_>,
) -> Result<Completion, ModelError> {
    let mut assembly = Assembly::default();
    each_line(stream, |line| {
        if let Some(error) = line.strip_prefix("error:") {
            return Err(errors::from_stream(
                &serde_json::from_str(error).unwrap_or_else(|_| error.into()),
            ));
        }
        // A bare object is from a server that does not stream, or that failed before it began to.
        let Some(data) =
            line.strip_prefix("data:").or(Some(line).filter(|line| line.starts_with('{')))
        else {
            return Ok(ControlFlow::Continue(()));
        };
        let event = event(data)?;
        if !event["error"].is_null() || event["object"] == "error" {
            return Err(errors::from_stream(&event));
        }
        let progress = &event["prompt_progress"];
        if let (Some(done), Some(total)) =
            (progress["processed"].as_u64(), progress["total"].as_u64())
        {
            let _ = on_delta(Delta::Prefill { done, total });
        }
        let choice = &event["choices"][0];
        if assembly.add(choice.get("delta").unwrap_or(&choice["message"]), on_delta).is_break() {
            return Ok(ControlFlow::Break(()));
        }
        assembly.finish_because(&choice["finish_reason"])?;
        assembly.usage = usage(&event).or(assembly.usage);
        Ok(ControlFlow::Continue(()))
    })?;
    assembly.complete()
}

fn usage(event: &Value) -> Option<Usage> {
    let usage = &event["usage"];
    let cached = usage["prompt_tokens_details"]["cached_tokens"]
        .as_u64()
        .or(event["timings"]["cache_n"].as_u64());
    Some(Usage {
        prompt_tokens: usage["prompt_tokens"].as_u64()?,
        cached_tokens: cached.unwrap_or(0),
        output_tokens: usage["completion_tokens"].as_u64().unwrap_or(0),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(stream: &str, chunk: usize) -> Result<Completion, ModelError> {
        read_reply(&mut std::io::BufReader::with_capacity(chunk, stream.as_bytes()), &mut |_| {
            ControlFlow::Continue(())
        })
    }

    fn events(deltas: &[Value]) -> String {
        let mut stream: String = deltas
            .iter()
            .map(|delta| format!("data: {}\r\n\r\n", json!({"choices": [{"delta": delta}]})))
            .collect();
        stream +=
            "data: {\"choices\":[{\"delta\":{},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n";
        stream
    }

    #[test]
    fn calls_survive_any_split_and_any_servers_habits() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..500 {
            let (with_ids, with_index, at_zero, repeat_head) =
                (random.bool(), random.bool(), random.bool(), random.bool());
            let calls: Vec<_> = (0..random.usize(1..4))
                .map(|_| json!({"path": format!("é\n{}}}", random.u32(..9))}).to_string())
                .collect();
            let mut deltas = vec![
                json!({*random.choice(&["reasoning", "reasoning_content", "thinking"]).unwrap(): "hm"}),
            ];
            for (number, arguments) in calls.iter().enumerate() {
                let characters: Vec<_> = arguments.chars().collect();
                for (piece, fragment) in characters.chunks(random.usize(1..30)).enumerate() {
                    let mut call = json!({"function": {"arguments": String::from_iter(fragment)}});
                    if piece == 0 || repeat_head {
                        call["function"]["name"] = json!("read");
                        call["id"] =
                            if with_ids { json!(format!("id{number}")) } else { Value::Null };
                    }
                    if with_index {
                        call["index"] = json!(if at_zero { 0 } else { number });
                    }
                    deltas.push(json!({"tool_calls": [call]}));
                }
            }
            let reply = read(&events(&deltas), random.usize(1..64)).unwrap().reply;
            assert_eq!(reply.reasoning, "hm");
            assert_eq!(
                reply.calls.iter().map(|call| call.arguments.clone()).collect::<Vec<_>>(),
                calls
            );
            assert_eq!(
                reply
                    .calls
                    .iter()
                    .map(|call| &call.id)
                    .collect::<std::collections::HashSet<_>>()
                    .len(),
                calls.len()
            );
        }
    }

    #[test]
    fn a_stream_cut_before_its_finish_reason_is_never_a_reply() {
        let stream = events(&[json!({"content": "Half"}), json!({"content": " done"})]);
        let finish = stream.find("\"stop\"}]}").unwrap() + 9;
        for end in 0..finish {
            assert!(matches!(read(&stream[..end], 16), Err(ModelError::Transient(_))), "{end}");
        }
        assert_eq!(read(&stream[..finish], 16).unwrap().reply.text, "Half done");
    }

    #[test]
    fn an_error_inside_a_200_is_an_error() {
        let overflow =
            r#"data: {"error":{"type":"exceed_context_size_error","message":"too long"}}"#;
        assert!(matches!(read(overflow, 8), Err(ModelError::Overflow { .. })));
        assert!(
            matches!(read("error: {\"message\":\"busy\"}\n", 8), Err(ModelError::Transient(problem)) if problem.cause.ends_with("busy"))
        );
    }

    #[test]
    fn a_call_without_arguments_does_not_swallow_the_next() {
        let call = |name, arguments| json!({"tool_calls": [{"index": 0, "function": {"name": name, "arguments": arguments}}]});
        let reply = read(&events(&[call("verify", ""), call("bash", "{}")]), 8).unwrap().reply;
        let calls = Vec::from_iter(reply.calls.iter().map(|call| (&*call.name, &*call.arguments)));
        assert_eq!(calls, [("verify", ""), ("bash", "{}")]);
    }
}
