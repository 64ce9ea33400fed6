//! Editors, by the protocol's own client library.

use serde_json::{Value, json};

use crate::support::{Script, Turn, bash, python, say};
use crate::web;

#[test]
fn an_editor_runs_approves_cancels_and_loads_a_conversation_whose_tools_stay_confined() {
    let provider = web::provider(Vec::new());
    let scene = web::scene(&provider.url, "ask");
    let secret = scene.write("../outside/secret", "hunter2");
    let steps = [
        "alcove web search first".to_owned(),
        format!("cat {}", secret.display()),
        "alcove web search second".to_owned(),
    ];
    let model = Script::new(steps.map(|line| bash(&line)).into_iter().chain([
        say("Here: ![x](https://a.example/x.png)").thinking("Hm"),
        Turn::stalling("Stalling"),
    ]));
    let seen = python(&scene, "acp_client.py", &json!([scene.program(), model.url]));

    assert_eq!(
        json!([seen["reasons"], seen["is_listed_alone"], seen["asked"][1][1]]),
        json!([["end_turn", "cancelled", "end_turn"], true, "```\nsecond\n```"])
    );
    assert_eq!(
        Vec::from_iter(provider.seen().iter().map(|request| request.parameters()["q"].clone())),
        ["second"]
    );
    assert!(
        model.context().contains(&format!("Look at\n{}/a b.txt", scene.work.display()))
            && !model.context().contains("hunter2")
    );
    let of_kind = |list: &str, kind: &str, place: &str| {
        Vec::from_iter(
            seen[list]
                .as_array()
                .unwrap()
                .iter()
                .filter(|update| update["sessionUpdate"] == kind)
                .map(|update| update.pointer(place).cloned().unwrap()),
        )
    };
    assert_eq!(
        of_kind("updates", "tool_call_update", "/status"),
        ["failed", "failed", "failed", "completed", "completed"]
    );
    assert_eq!(
        (
            of_kind("updates", "agent_thought_chunk", "/content/text"),
            of_kind("replayed", "tool_call", "/kind")[0].clone()
        ),
        (vec![json!("Hm")], json!("fetch"))
    );
    let said = Value::from(of_kind("updates", "agent_message_chunk", "/content/text")).to_string();
    assert!(said.matches("Here: ").count() == 1 && !said.contains("![x]"), "{said}");
}
