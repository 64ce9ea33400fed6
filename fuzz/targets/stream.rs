//! The input is a model server's stream, and then the text of a reply to be streamed.
#![no_main]

#[path = "../../crates/model/src/actions.rs"]
mod actions;
#[path = "../../crates/model/src/discover.rs"]
mod discover;
#[path = "../../crates/model/src/errors.rs"]
mod errors;
#[path = "../../crates/model/src/ollama.rs"]
mod ollama;
#[path = "../../crates/model/src/openai.rs"]
mod openai;
#[path = "../../crates/model/src/stream.rs"]
mod stream;

use std::collections::HashSet;
use std::io::{BufRead, BufReader};
use std::ops::ControlFlow;

use alcove_protocol::{Completion, Delta, Finish, Message, ModelError, OnDelta, Reply, ToolCall};
use serde_json::{Value, json};

type Outcome = Result<Completion, ModelError>;
type Reader = fn(&mut dyn BufRead, OnDelta<'_>) -> Outcome;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let step = bytes.len() % 13 + 1;
    for reader in [openai::read_reply, ollama::read_reply] {
        let whole = read(reader, bytes, 64 << 10);
        assert_eq!(read(reader, bytes, step), whole, "the chunks matter");
        if let (Ok(part), Ok(whole)) = (read(reader, &bytes[..bytes.len() / 2], step), whole) {
            assert!(whole.reply.text.starts_with(&part.reply.text));
        }
    }
    if let Ok(text) = str::from_utf8(bytes)
        && text.len() < 60
    {
        round_trip(text, step);
        round_trip_as_action(text);
    }
});

fn read(reader: Reader, bytes: &[u8], chunk: usize) -> Outcome {
    // Missing ids are made up at random.
    fastrand::seed(0);
    let (mut text, mut reasoning) = (String::new(), String::new());
    let completion = reader(&mut BufReader::with_capacity(chunk, bytes), &mut |delta| {
        match delta {
            Delta::Text(piece) => text += piece,
            Delta::Reasoning(piece) => reasoning += piece,
            _ => {}
        }
        ControlFlow::Continue(())
    })?;
    let reply = &completion.reply;
    assert_eq!((&text, &reasoning), (&reply.text, &reply.reasoning), "shown is not what is kept");
    let ids = HashSet::<_>::from_iter(reply.calls.iter().map(|call| &*call.id));
    assert!(ids.len() == reply.calls.len() && !ids.contains(""));
    let arguments: usize = reply.calls.iter().map(|call| call.arguments.len()).sum();
    // A bad byte becomes three, and 1e15 is written out.
    assert!(text.len() + reasoning.len() + arguments <= 5 * bytes.len());
    Ok(completion)
}

/// A reply comes back whole, from a server that gives its calls no ids. With a line of it damaged,
/// it does not come back.
fn round_trip(text: &str, step: usize) {
    let pieces = |text: &str| {
        Vec::from_iter(Vec::from_iter(text.chars()).chunks(4 * step).map(String::from_iter))
    };
    let call = |name: &str, arguments: &str| json!({"tool_calls": [{"index": 0, "function": {"name": name, "arguments": arguments}}]});
    let arguments = json!({"command": text}).to_string();
    let mut deltas = Vec::from_iter(pieces(text).iter().map(|piece| json!({"content": piece})));
    deltas.extend([call("verify", ""), call("bash", "")]);
    deltas.extend(pieces(&arguments).iter().map(|piece| call("", piece)));

    let event: fn(&Value) -> String =
        |delta| format!("data: {}", json!({"choices": [{"delta": delta}]}));
    let formats: [(Reader, _, _); 2] = [
        (openai::read_reply, event, r#"data: {"choices":[{"finish_reason":"stop"}]}"#),
        (ollama::read_reply, |delta| json!({"message": delta}).to_string(), r#"{"done":true}"#),
    ];
    for (reader, event, end) in formats {
        let mut lines = Vec::from_iter(deltas.iter().map(event).chain([end.to_owned()]));
        let reply = read(reader, lines.join("\r\n").as_bytes(), step).unwrap().reply;
        let calls = Vec::from_iter(reply.calls.iter().map(|call| (&*call.name, &*call.arguments)));
        assert_eq!((&*reply.text, calls), (text, vec![("verify", ""), ("bash", &*arguments)]));
        lines[step % deltas.len()].pop();
        let damaged = read(reader, lines.join("\n").as_bytes(), step);
        assert!(matches!(damaged, Err(ModelError::Transient(_))), "{damaged:?}");
    }
}

/// A model without tools is shown its calls in the form in which they are read.
fn round_trip_as_action(text: &str) {
    let call = ToolCall::new("bash", json!({"command": text}).to_string());
    let said = Message::Assistant(Reply { calls: vec![call.clone()], ..Reply::default() });
    let Message::Assistant(reply) = actions::as_plain_turns(&[said]).remove(0) else { panic!() };
    let mut completion = Completion { reply, finish: Finish::Complete, usage: None };
    actions::interpret(&mut completion);
    assert_eq!(completion.reply.calls[0].arguments, call.arguments);
}
