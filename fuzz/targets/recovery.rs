//! The input is a reply's text, then a call's arguments, and then the content of a file to write.
#![no_main]

#[path = "../../crates/agent/src/context"]
mod context {
    pub(crate) mod markers;
}
#[path = "../../crates/agent/src/recovery/mod.rs"]
mod recovery;

use std::collections::HashMap;
use std::sync::LazyLock;

use alcove_protocol::{Completion, Delta, Finish, Reply, ToolCall, ToolSpec};
use recovery::Reading;
use serde_json::{Value, json};

static TOOLS: LazyLock<Vec<ToolSpec>> = LazyLock::new(|| {
    let file = include_str!("../../crates/agent/prompts/tools.toml");
    toml::from_str::<HashMap<String, _>>(file).unwrap().remove("tool").unwrap()
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    read(said(text), Finish::Complete);
    assert!(matches!(read(said(text), Finish::CutOff).1, Reading::Unusable(_)));
    for tool in ["bash", "read", "write", "skill"] {
        read(Reply { calls: vec![ToolCall::new(tool, text)], ..said("") }, Finish::Complete);
    }
    // A marker's spacer is taken out on purpose, and a reply's own thinking is told by its tag.
    if !text.contains('\u{200b}') && !text.contains("</think>") {
        round_trip(text);
    }
    // This is slow, so only some inputs get it.
    if text.len() % 16 == 1 {
        let mut watch = recovery::runaway::Watch::new(usize::MAX, 1 << 30);
        assert!((0..4000).any(|_| watch.see(Delta::Text(text)).is_break()), "a loop goes unseen");
    }
});

fn said(text: &str) -> Reply {
    Reply { text: text.to_owned(), ..Reply::default() }
}

fn size(reply: &Reply) -> usize {
    let arguments = reply.calls.iter().map(|call| call.arguments.len());
    reply.text.len() + reply.reasoning.len() + arguments.sum::<usize>()
}

fn read(given: Reply, finish: Finish) -> (Reply, Reading) {
    let read = |reply| recovery::read(Completion { reply, finish, usage: None }, &TOOLS, &[]);
    let (reply, reading) = read(given.clone());
    // An object given as a file's content is indented, to 128 levels.
    assert!(size(&reply) <= 300 * size(&given) + 30);
    match reading {
        Reading::Answer => assert!(reply.calls.is_empty() && !reply.text.trim().is_empty()),
        Reading::Unusable(_) => assert!(reply.calls.iter().all(|call| call.arguments == "{}")),
        Reading::Calls => {
            assert!(!reply.calls.is_empty());
            for call in &reply.calls {
                assert!(TOOLS.iter().any(|tool| tool.name == call.name));
                // What runs is what the history shows.
                if let Ok(arguments) = recovery::arguments::check(call, &TOOLS) {
                    assert_eq!(arguments, call.arguments_object());
                }
            }
        }
    }
    (reply, reading)
}

/// A call in text is found with its content exact. If it is broken, nothing in or after it runs.
fn round_trip(content: &str) {
    let arguments = json!({"path": "f", "content": content});
    let as_json = format!("<tool_call>\n{}", json!({"name": "write", "arguments": arguments}));
    let as_xml = format!(
        "<tool_call>\n<function=write>\n<parameter=path>\nf\n</parameter>\n<parameter=content>\n{content}"
    );
    let mut forms = vec![(as_json.strip_suffix("}}").unwrap(), "}}")];
    // This form has no escapes, so some content cannot be written in it.
    if !content.contains("</parameter>") && !content.contains("<parameter=") {
        forms.push((&as_xml, "\n</parameter>\n</function>"));
    }
    for (start, end) in forms {
        let (reply, _) = read(said(&format!("{start}{end}\n</tool_call>")), Finish::Complete);
        let found = reply.calls.iter().map(|call| Value::Object(call.arguments_object()));
        assert_eq!(Vec::from_iter(found), [arguments.clone()]);
        let next = r#"<tool_call>{"name": "bash", "arguments": {"command": "ls"}}</tool_call>"#;
        for broken in [start.to_owned(), format!("{start}\n</tool_call>\n{next}")] {
            assert_ne!(read(said(&broken), Finish::Complete).1, Reading::Calls, "{broken}");
        }
    }
}
