//! A log's entries as the page shows them.

use alcove_protocol::{Message, Outcome, ToolCall};
use alcove_store::{Conversation, Entry};
use serde_json::{Value, json};

use super::html;
use crate::steps::Step;

/// In bytes, of one step's detail. `alcove export` has all of it.
const LONGEST_DETAIL: usize = 6000;
const CHECKED: &str = "\n\nChecked against the request: ";

fn detail(text: &str) -> String {
    let start = &text[..text.floor_char_boundary(LONGEST_DETAIL)];
    format!("{start}{}", if start.len() < text.len() { "\n…" } else { "" })
}

fn step(call: &ToolCall) -> Value {
    let step = Step::of(&call.name, &call.arguments_object().into());
    json!({"id": call.id, "title": step.title, "detail": detail(&step.detail)})
}

/// From the entry at `first` on.
pub(super) fn items(log: &Conversation, first: usize) -> Vec<Value> {
    let (entries, render) = (log.entries(), |markdown: &str| html::render(markdown, log.id()));
    let item = |(index, entry): (usize, &Entry)| {
        Some(match entry {
            Entry::Message(Message::User(said)) if !said.text.is_empty() => {
                json!({"kind": "said", "index": index, "text": said.text})
            }
            Entry::Message(Message::Assistant(reply)) => {
                json!({"kind": "reply", "html": render(&reply.text), "reasoning": detail(&reply.reasoning), "steps": Value::from_iter(reply.calls.iter().map(step))})
            }
            Entry::Message(Message::Tool(result)) => {
                json!({"kind": "result", "id": result.id, "text": detail(&result.text), "failed": result.failed})
            }
            Entry::Compacted { .. } => {
                json!({"kind": "remark", "text": "Older steps were shortened, to make room."})
            }
            Entry::Undone { paths } => {
                json!({"kind": "remark", "text": format!("You took back the changes to {}.", detail(&paths.join(", ")))})
            }
            Entry::TurnEnded { outcome, changes } => {
                let answer = outcome.answer().unwrap_or_default();
                let (answer, checked) = answer.rsplit_once(CHECKED).unwrap_or((answer, ""));
                let turn = entries[..index].iter().rev().find_map(|entry| {
                    if let Entry::TurnStarted { name, .. } = entry { Some(name) } else { None }
                });
                json!({"kind": "end", "html": render(answer), "checked": checked, "problem": outcome.problem(), "is_interrupted": *outcome == Outcome::Interrupted,
                    "changes": changes, "turn": turn})
            }
            _ => return None,
        })
    };
    entries.iter().enumerate().skip(first).filter_map(item).collect()
}
