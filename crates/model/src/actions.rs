//! Tools for a model whose template has none. Each reply is one JSON object that the server holds
//! to a schema: `{"tool": "bash", "command": "..."}`, or `{"answer": "..."}`.

use alcove_protocol::{Completion, Finish, Message, Reply, Said, Sampling, ToolCall, ToolSpec};
use serde_json::{Map, Value, json};

/// The likeliest token each time: at a server's usual temperature, small models garble file names.
pub(crate) const SAMPLING: Sampling =
    Sampling { temperature: 0.0, top_p: 1.0, top_k: 1, min_p: 0.0, presence_penalty: 0.0 };

const TOOL: &str = "tool";
const ANSWER: &str = "answer";

pub(crate) fn schema(tools: &[ToolSpec]) -> Value {
    let object = |properties: Map<String, Value>| {
        let required: Vec<_> = properties.keys().collect();
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    };
    let action = |tool: &ToolSpec| {
        let arguments = tool
            .required()
            .map(|parameter| (parameter.name.clone(), json!({"type": parameter.kind})));
        object(
            std::iter::once((TOOL.to_owned(), json!({"const": tool.name})))
                .chain(arguments)
                .collect(),
        )
    };
    let answer = object(Map::from_iter([(ANSWER.to_owned(), json!({"type": "string"}))]));
    json!({"anyOf": tools.iter().map(action).chain([answer]).collect::<Value>()})
}

/// The conversation as user and assistant turns that alternate, which any template can render.
pub(crate) fn as_plain_turns(messages: &[Message]) -> Vec<Message> {
    let mut turns = Vec::new();
    for message in messages {
        let text = match message {
            Message::User(said) => said.content(),
            Message::Tool(result) => format!("Result:\n{}", result.text),
            Message::Assistant(reply) => {
                let actions: Vec<_> = reply.calls.iter().map(as_action).collect();
                let text = if actions.is_empty() {
                    json!({ANSWER: reply.text}).to_string()
                } else {
                    actions.join("\n")
                };
                turns.push(Message::Assistant(Reply { text, ..Reply::default() }));
                continue;
            }
        };
        match turns.last_mut() {
            Some(Message::User(earlier)) => earlier.text = format!("{}\n\n{text}", earlier.text),
            _ => turns.push(Message::User(Said::by_person(text))),
        }
        if let Some(Message::User(turn)) = turns.last_mut() {
            turn.images.extend_from_slice(message.images());
        }
    }
    turns
}

fn as_action(call: &ToolCall) -> String {
    Value::from_iter(
        std::iter::once((TOOL.to_owned(), json!(call.name))).chain(call.arguments_object()),
    )
    .to_string()
}

/// Turns the action in a reply's text into a call or an answer.
pub(crate) fn interpret(completion: &mut Completion) {
    let reply = &mut completion.reply;
    let Ok(mut action) = serde_json::from_str::<Map<String, Value>>(&reply.text) else {
        // Half an action is no answer. Whole text from a server that ignored the schema is one.
        if completion.finish == Finish::CutOff {
            reply.text.clear();
        }
        return;
    };
    completion.finish = Finish::Complete;
    if let Some(Value::String(name)) = action.shift_remove(TOOL) {
        reply.text.clear();
        reply.calls.push(ToolCall::new(name, Value::Object(action).to_string()));
    } else if let Some(Value::String(answer)) = action.remove(ANSWER) {
        reply.text = answer;
    }
}
