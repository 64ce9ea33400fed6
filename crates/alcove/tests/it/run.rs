use std::io::{BufRead, BufReader};

use rustix::process::Signal;
use serde_json::json;

use crate::support::{
    Ended, Finish, Scene, Script, Turn, bash, call, say, signal, wait_until, walk,
};

#[test]
fn the_answer_alone_is_on_stdout_and_the_turn_ends_with_its_changes() {
    let scene = Scene::new();
    scene.write("old.txt", "text");
    let mut first = bash("mv old.txt new.txt; echo x > made.txt");
    first.delta["content"] = json!("Let me see.");
    let model = Script::new([first, say("All done.")]);
    let ended = scene
        .run(&model)
        .succeeds()
        .says("Let me see.")
        .says("created  made.txt")
        .says("renamed  old.txt → new.txt");
    assert_eq!(ended.stdout, "All done.\n");
    assert_eq!(walk(&scene.work).len(), 2);
}

#[test]
fn json_has_one_event_a_line_and_finished_last() {
    let scene = Scene::new();
    let events =
        scene.run(&Script::new([bash("echo hi | tee f")])).arg("--json").succeeds().events();
    let kinds: Vec<_> = events
        .iter()
        .map(|event| event["type"].as_str().unwrap())
        .filter(|kind| *kind != "usage")
        .collect();
    assert_eq!(kinds, ["started", "tool_call", "tool_result", "text", "finished"]);
    let last = events.last().unwrap();
    assert_eq!((&last["status"], &last["answer"]), (&json!("finished"), &json!("Done.")));
    assert_eq!(last["changes"], json!([{"path": "f", "change": "created"}]));

    let early = scene.alcove(&["run", "--json", "-C", "missing", "task"]).exits(1).events();
    assert_eq!(
        (early.len(), &early[0]["type"], &early[0]["status"]),
        (1, &json!("finished"), &json!("failed"))
    );
}

#[test]
fn each_request_extends_the_last_and_starts_the_same_in_any_folder() {
    let model = Script::new([bash("echo 1"), bash("echo 2")]);
    Scene::new().run(&model).succeeds();
    let requests = model.chats();
    for pair in requests.windows(2) {
        assert!(
            pair[1]["messages"]
                .as_array()
                .unwrap()
                .starts_with(pair[0]["messages"].as_array().unwrap())
        );
    }
    Scene::new().run(&model).succeeds();
    let top =
        |request: &serde_json::Value| (request["tools"].clone(), request["messages"][0].clone());
    assert!(model.chats().iter().all(|request| top(request) == top(&requests[0])));
    assert_eq!(model.chats().len(), 4, "there is no hidden request");
}

#[test]
fn text_streams_and_ctrl_c_stops_a_reply() {
    let scene = Scene::new();
    let model = Script::new([Turn::stalling("So far")]);
    let mut run = scene.run(&model).arg("--json").spawn().unwrap();
    let mut lines = BufReader::new(run.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("So far")));
    signal(run.id(), Signal::INT);
    assert!(lines.last().unwrap().contains(r#""type":"finished","status":"interrupted""#));
    assert_eq!(Ended::of(run).code, Some(130));
}

#[test]
fn ctrl_c_stops_a_tool_and_its_changes_can_be_undone() {
    let scene = Scene::new();
    let model = Script::new([bash("echo x > started; sleep 30; echo x > late")]);
    let run = scene.run(&model).spawn().unwrap();
    wait_until("the tool runs", || scene.read("started").is_some());
    signal(run.id(), Signal::INT);
    let ended = Ended::of(run).says("created  started").says("alcove resume");
    assert_eq!((ended.code, scene.read("late"), model.chats().len()), (Some(130), None, 1));
    scene.alcove(&["undo"]).succeeds();
    assert_eq!(scene.read("started"), None);
}

#[test]
fn the_step_limit_stops_with_its_own_status() {
    let model = Script::deciding(|request| bash(&format!("echo {}", request.to_string().len())));
    let ended = Scene::new().run(&model).args(["--max-steps", "3"]).exits(3).says("3 step");
    assert!(model.chats().len() == 3 && ended.stdout.contains("Not done"));
}

#[test]
fn no_control_sequence_reaches_the_terminal() {
    let scene = Scene::new();
    let model = Script::new([
        bash("printf '\\033]0;title\\007'; touch $'\\033[2Jname'"),
        say("\u{1b}[31mred"),
    ]);
    let outputs = [
        scene.run(&model).arg("\u{1b}[1mtask").succeeds(),
        scene.alcove(&["history"]).succeeds(),
        scene.alcove(&["undo"]).succeeds(),
    ];
    for ended in outputs {
        assert!(!(ended.stdout + &ended.stderr).contains(['\u{1b}', '\u{7}']));
    }
}

#[test]
fn state_is_its_owners_alone_but_the_work_has_the_usual_modes() {
    let scene = Scene::new();
    let model = Script::new([call("write", json!({"path": "new/f", "content": "x"}))]);
    let line = format!("umask 022; {} run --server {} task", scene.program().display(), model.url);
    scene.command("bash").args(["-c", &line]).succeeds();
    assert_eq!((scene.mode("new"), scene.mode("new/f")), (0o755, 0o644));
    for path in walk(&scene.state).iter().chain([&scene.state]).filter(|path| !path.is_symlink()) {
        assert_eq!(scene.mode(path) & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_mistake_in_the_settings_is_named() {
    let scene = Scene::new();
    scene.settings("[model]\nsever = 'x'");
    scene.alcove(&["history"]).exits(1).says("settings.toml").says("sever");
}
