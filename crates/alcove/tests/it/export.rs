use serde_json::{Value, json};

use crate::support::{Finish, Scene, Script, bash, call, python, say};

fn exported(flags: &[&str]) -> (Scene, String) {
    let scene = Scene::new();
    let model = Script::new([
        bash("printf '```\\n# not a heading\\n\\033[2J'; touch f").thinking("Look first."),
        call("write", json!("{\"path\": \"cut")).cut_off(),
        say("See <script>alert(1)</script> and ![x](http://example.com/x.png)"),
    ]);
    scene.run(&model).args(["--model", "m"]).succeeds();
    scene.alcove(&["undo"]).succeeds();
    scene.alcove(&["resume", "Thanks."]).succeeds();
    let text = scene.alcove(&["export", &scene.conversations()[0]]).args(flags).succeeds().stdout;
    (scene, text)
}

#[test]
fn markdown_has_the_whole_conversation_and_keeps_foreign_text_as_text() {
    let (_, text) = exported(&[]);
    for part in [
        "Do the task.",
        "> *Thinking:* Look first.",
        "````\n```\n# not a heading",
        "```\nSee <script>",
        "created  f",
        "You undid",
        "Thanks.",
        "Done.",
    ] {
        assert!(text.contains(part), "no {part:?} in {text}");
    }
    assert!(!text.contains('\u{1b}'));
}

#[test]
fn harbors_own_models_accept_the_trajectory() {
    let (scene, text) = exported(&["--format", "atif"]);
    let trajectory = python(&scene, "atif.py", &serde_json::from_str::<Value>(&text).unwrap());
    let steps = trajectory["steps"].as_array().unwrap();
    assert_eq!(
        Vec::from_iter(steps.iter().map(|step| &step["source"])),
        ["user", "agent", "agent", "agent", "system", "user", "agent"]
    );
    assert_eq!(
        json!([
            trajectory["agent"]["model_name"],
            steps[1]["reasoning_content"],
            steps[1]["tool_calls"][0]["function_name"]
        ]),
        json!(["m", "Look first.", "bash"])
    );
    assert!(
        steps[1]["observation"]["results"][0]["content"]
            .as_str()
            .unwrap()
            .contains("not a heading")
    );
    assert_eq!(steps[2]["extra"]["as_written"]["calls"][0]["arguments"], "{\"path\": \"cut");
    assert_eq!(
        trajectory["final_metrics"]["total_prompt_tokens"],
        steps.iter().filter_map(|step| step["metrics"]["prompt_tokens"].as_u64()).sum::<u64>()
    );
}
