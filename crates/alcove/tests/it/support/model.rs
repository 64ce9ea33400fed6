use std::collections::VecDeque;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::{Http, Outgoing};

/// One reply of a scripted model.
#[derive(Clone)]
pub struct Turn {
    pub delta: Value,
    pub finish: Value,
    pub instead: Option<Outgoing>,
    pub before: Option<Arc<dyn Fn() + Send + Sync>>,
}

pub fn say(text: &str) -> Turn {
    Turn { delta: json!({"content": text}), finish: json!("stop"), instead: None, before: None }
}

/// A string stands for arguments exactly as written.
pub fn call(name: &str, arguments: Value) -> Turn {
    let arguments = arguments.as_str().map_or_else(|| arguments.to_string(), str::to_owned);
    let call = json!({"index": 0, "id": format!("call{}", fastrand::u64(..)), "function": {"name": name, "arguments": arguments}});
    Turn { delta: json!({"tool_calls": [call]}), finish: json!("tool_calls"), ..say("") }
}

pub fn think(reasoning: &str) -> Turn {
    say("").thinking(reasoning)
}

pub fn read(path: &str) -> Turn {
    call("read", json!({"path": path}))
}

pub fn write(path: &str, content: &str) -> Turn {
    call("write", json!({"path": path, "content": content}))
}

pub fn edit(path: &str, old: &str, new: &str) -> Turn {
    call("edit", json!({"path": path, "old": old, "new": new}))
}

/// How many requests are not the one before with more at its end.
pub fn cache_breaks(requests: &[Value]) -> usize {
    let messages = |request: &Value| request["messages"].as_array().unwrap().clone();
    requests
        .windows(2)
        .filter(|pair| {
            pair[0]["tools"] != pair[1]["tools"]
                || !messages(&pair[1]).starts_with(&messages(&pair[0]))
        })
        .count()
}

pub fn bash(command: &str) -> Turn {
    call("bash", json!({"command": command}))
}

impl Turn {
    pub fn raw(reply: Outgoing) -> Self {
        Self { instead: Some(reply), ..say("") }
    }

    pub fn thinking(mut self, reasoning: &str) -> Self {
        self.delta["reasoning_content"] = json!(reasoning);
        self
    }

    /// Streams these pieces one by one, and then never ends.
    pub fn endless(deltas: impl Iterator<Item = Value>) -> Self {
        let events: String = deltas
            .map(|delta| format!("data: {}\n\n", json!({"choices": [{"delta": delta}]})))
            .collect();
        Self::raw(Outgoing { hang: true, ..Outgoing::new(200, events) })
    }

    pub fn cut_off(self) -> Self {
        Self { finish: json!("length"), ..self }
    }

    /// Runs while the model "thinks", which is when a person would touch the folder.
    pub fn after(self, action: impl Fn() + Send + Sync + 'static) -> Self {
        Self { before: Some(Arc::new(action)), ..self }
    }

    /// Says `text`, and then nothing more for ever.
    pub fn stalling(text: &str) -> Self {
        Self::raw(Outgoing {
            hang: true,
            ..Self { finish: Value::Null, ..say(text) }.stream(&Value::Null)
        })
    }

    /// Counts four bytes as a token, and an image as 700.
    pub fn stream(&self, request: &Value) -> Outgoing {
        self.before.iter().for_each(|action| action());
        let bytes: usize = request
            .to_string()
            .split('"')
            .map(|text| if text.starts_with("data:image/") { 2800 } else { text.len() + 1 })
            .sum();
        let usage = json!({"prompt_tokens": (bytes - 1) / 4, "completion_tokens": self.delta.to_string().len() / 4});
        let events = [
            json!({"choices": [{"delta": self.delta}]}),
            json!({"choices": [{"delta": {}, "finish_reason": self.finish}]}),
            json!({"choices": [], "usage": usage}),
        ];
        self.instead.clone().unwrap_or_else(|| {
            Outgoing::new(200, events.map(|event| format!("data: {event}\n\n")).concat())
        })
    }
}

/// A server that says nothing about itself, and plays a model.
pub struct Script(Http);

impl Script {
    /// Once the turns run out it says "Done."
    pub fn new(turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns = Mutex::new(VecDeque::from_iter(turns));
        Self::deciding(move |_| turns.lock().unwrap().pop_front().unwrap_or_else(|| say("Done.")))
    }

    pub fn deciding(decide: impl Fn(&Value) -> Turn + Send + Sync + 'static) -> Self {
        Self(Http::serve(move |request| {
            if request.path == "/v1/chat/completions" {
                decide(&request.body).stream(&request.body)
            } else {
                Outgoing::missing()
            }
        }))
    }

    /// Everything in the last request but its tools.
    pub fn context(&self) -> String {
        self.messages()
            .iter()
            .map(|message| {
                format!("{}\n{}\n", message["content"].as_str().unwrap(), message["tool_calls"])
            })
            .collect()
    }

    /// The messages of the last request.
    pub fn messages(&self) -> Vec<Value> {
        self.chats().last().expect("no request came")["messages"].as_array().unwrap().clone()
    }

    /// The tool results in the last request.
    pub fn results(&self) -> Vec<String> {
        let results = self.messages().into_iter().filter(|message| message["role"] == "tool");
        results.map(|message| message["content"].as_str().unwrap().to_owned()).collect()
    }

    /// What real servers insist on: one system message, first; valid arguments; a result for each call.
    pub fn assert_valid_histories(&self) {
        for request in self.chats() {
            let mut open = Vec::new();
            for (position, message) in request["messages"].as_array().unwrap().iter().enumerate() {
                assert_eq!(message["role"] == "system", position == 0);
                if message["role"] == "tool" {
                    assert_eq!(message["tool_call_id"], open.remove(0), "{request}");
                    continue;
                }
                assert!(open.is_empty(), "{request}");
                for call in message["tool_calls"].as_array().into_iter().flatten() {
                    assert!(
                        serde_json::from_str::<Value>(
                            call["function"]["arguments"].as_str().unwrap()
                        )
                        .unwrap()
                        .is_object()
                    );
                    open.push(call["id"].clone());
                }
            }
            assert!(open.is_empty(), "{request}");
        }
    }
}

impl Deref for Script {
    type Target = Http;

    fn deref(&self) -> &Http {
        &self.0
    }
}
