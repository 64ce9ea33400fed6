use alcove_protocol::{Message, Usage};
use alcove_store::{Conversation, Entry};
use serde_json::{Value, json};

pub fn atif(conversation: &Conversation) -> Value {
    let mut agent = json!({"name": "alcove", "version": env!("CARGO_PKG_VERSION")});
    let mut steps: Vec<Value> = Vec::new();
    let (mut total, mut usage, mut original) = (Usage::default(), None, None);
    let mut outcome = Value::Null;
    for (entry, time) in conversation.entries().iter().zip(conversation.times()) {
        let mut step = match entry {
            Entry::Message(Message::User(said)) => {
                json!({"source": if said.text.is_empty() { "system" } else { "user" }, "message": said.content()})
            }
            Entry::Message(Message::Assistant(reply)) => {
                let mut step = json!({"source": "agent", "message": reply.text});
                let calls = reply.calls.iter().map(|call| {
                    let mut exported = json!({"tool_call_id": call.id, "function_name": call.name, "arguments": call.arguments_object()});
                    if !serde_json::from_str::<Value>(&call.arguments).is_ok_and(|arguments| arguments.is_object()) {
                        exported["extra"] = json!({"as_written": call.arguments});
                    }
                    exported
                });
                let optional = [
                    (
                        "reasoning_content",
                        (!reply.reasoning.is_empty()).then(|| json!(reply.reasoning)),
                    ),
                    ("tool_calls", (!reply.calls.is_empty()).then(|| calls.collect())),
                    ("metrics", usage.take().map(metrics)),
                    ("extra", original.take().map(|reply| json!({"as_written": reply}))),
                ];
                optional
                    .into_iter()
                    .filter_map(|(key, value)| Some((key, value?)))
                    .for_each(|(key, value)| step[key] = value);
                step
            }
            Entry::Compacted { method, summary, .. } => {
                let extra = json!({"compaction": method, "metrics": usage.take().map(metrics)});
                json!({"source": "system", "message": format!("The context was compacted.\n{summary}").trim_end(), "extra": extra})
            }
            Entry::Undone { paths } => {
                json!({"source": "system", "message": format!("The user undid the changes to: {}", paths.join(", "))})
            }
            other => {
                match other {
                    Entry::Message(Message::Tool(result)) => {
                        observe(steps.last_mut(), &result.id, &result.text)
                    }
                    Entry::TurnStarted { model, .. } => agent["model_name"] = json!(model),
                    Entry::Original(reply) => original = original.or(Some(reply)),
                    Entry::TurnEnded { outcome: ended, .. } => outcome = json!(ended),
                    Entry::Usage(counts) => {
                        usage = Some(*counts);
                        total += *counts;
                    }
                    _ => {}
                }
                continue;
            }
        };
        step["step_id"] = json!(steps.len() + 1);
        step["timestamp"] = json!(format!("{time:.6}"));
        steps.push(step);
    }
    let final_metrics = json!({
        "total_prompt_tokens": total.prompt_tokens,
        "total_completion_tokens": total.output_tokens,
        "total_cached_tokens": total.cached_tokens,
        "total_steps": steps.len(),
    });
    let extra = json!({"outcome": outcome});
    json!({"schema_version": "ATIF-v1.8", "session_id": conversation.id(), "agent": agent, "steps": steps, "final_metrics": final_metrics, "extra": extra})
}

fn metrics(usage: Usage) -> Value {
    json!({"prompt_tokens": usage.prompt_tokens, "completion_tokens": usage.output_tokens, "cached_tokens": usage.cached_tokens})
}

/// A result belongs to the step that made its call.
fn observe(step: Option<&mut Value>, id: &str, content: &str) {
    let made_it = |step: &&mut Value| {
        step["tool_calls"]
            .as_array()
            .is_some_and(|calls| calls.iter().any(|call| call["tool_call_id"] == id))
    };
    if let Some(step) = step.filter(made_it) {
        let mut results =
            step["observation"]["results"].take().as_array().cloned().unwrap_or_default();
        results.push(json!({"source_call_id": id, "content": content}));
        step["observation"]["results"] = results.into();
    }
}
