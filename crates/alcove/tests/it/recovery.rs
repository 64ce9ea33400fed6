//! What goes wrong with local models and their servers. The parsers have tests of their own.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::{
    Finish, Http, Outgoing, Scene, Script, Turn, bash, cache_breaks, call, edit, read, say, think,
    walk, write,
};

const XML: &str = "<tool_call>\n<function=bash>\n<parameter=command>\necho x >> ran\n</parameter>\n</function>\n</tool_call>";

#[test]
fn a_call_sent_as_text_or_inside_reasoning_is_run_once() {
    let json = r#"{"name": "bash", "arguments": {"command": "echo x >> ran"}}"#;
    for turn in [
        say(&format!("I'll do it.\n{XML}")),
        say(json),
        think(&format!("So:\n{XML}")),
        say(&format!("<think>Hm.\n{XML}</think>")),
    ] {
        let (scene, model) = (Scene::new(), Script::new([turn]));
        assert_eq!(scene.run(&model).succeeds().stdout, "Done.\n");
        assert_eq!(scene.read("ran").unwrap(), "x\n");
        assert!(!model.messages()[2].to_string().contains("<function"));
        model.assert_valid_histories();
    }
}

#[test]
fn a_call_that_is_quoted_considered_or_repeated_from_a_file_is_not() {
    let scripts = [
        vec![say(&format!("For example:\n```\n{XML}\n```"))],
        vec![say("I decided against it.").thinking(XML)],
        vec![read("notes.txt"), say(XML)],
    ];
    for turns in scripts {
        let scene = Scene::new();
        scene.write("notes.txt", XML);
        scene.run(&Script::new(turns)).succeeds();
        assert_eq!(scene.read("ran"), None);
    }
}

#[test]
fn thinking_left_in_the_text_is_no_part_of_the_answer() {
    for text in ["<think>\nHm.\n</think>\n\nFour.", "Hm.\n</think>\n\nFour."] {
        assert_eq!(Scene::new().run(&Script::new([say(text)])).succeeds().stdout, "Four.\n");
    }
}

#[test]
fn arguments_are_repaired_or_the_field_is_named() {
    let scene = Scene::new();
    let model = Script::new([
        call(
            "Write",
            json!(json!(r#"{"file_path": "a", "content": 12, "why": "x",}"#).to_string()),
        ),
        call("teleport", json!({})),
        call("write", json!({"path": "b"})),
        call("bash", json!("{\"command\": \"touch c")),
    ]);
    scene.run(&model).succeeds();
    let results = model.results();
    assert!(
        results[1].contains("bash, read, write")
            && results[2].contains("`content` is missing")
            && results[3].contains("{\"command\": \"...\"}"),
        "{results:?}"
    );
    assert_eq!((walk(&scene.work).len(), scene.read("a").unwrap()), (1, "12".into()));
    model.assert_valid_histories();
}

#[test]
fn a_cut_off_call_is_never_run_even_if_it_looks_whole() {
    for turn in [
        write("ran", "half"),
        call("write", json!("{\"path\": \"ran\", \"content\": \"ha")),
        say(XML),
        say(&XML[..60]),
    ] {
        let (scene, model) = (Scene::new(), Script::new([turn.cut_off()]));
        scene.run(&model).succeeds();
        assert!(scene.read("ran").is_none() && model.results()[0].contains("in parts"));
        model.assert_valid_histories();
    }
}

#[test]
fn an_empty_cut_or_garbled_reply_is_never_the_answer() {
    for turn in [
        say(" "),
        think("Only thought.").cut_off(),
        say("The first half of").cut_off(),
        say(&XML[..60]),
    ] {
        assert_eq!(Scene::new().run(&Script::new([turn.clone()])).succeeds().stdout, "Done.\n");
        let stubborn = Script::deciding(move |_| turn.clone());
        Scene::new().run(&stubborn).exits(3).says("could not be used").says("Not done");
        assert_eq!((stubborn.chats().len(), cache_breaks(&stubborn.chats())), (3, 0));
    }
}

#[test]
fn a_runaway_reply_is_cut_short_and_the_next_does_without_thinking() {
    let circles = Turn::endless(
        (0..400).map(|_| json!({"reasoning_content": "But wait, perhaps I should look again. "})),
    );
    let rambles = Turn::endless(
        (0..3000).map(|number| json!({"reasoning_content": format!("Consider case {number}. ")})),
    );
    let stutters = Turn::endless((0..5000).map(|_| json!({"content": "!"})));
    let floods = Turn::endless((0..9000).map(|_| json!({"tool_calls": [{"index": 0, "function": {"name": "write", "arguments": "1234567890"}}]})));
    for runaway in [circles, rambles, stutters, floods] {
        let model = Script::new([runaway, bash("true")]);
        assert_eq!(
            Scene::new().run(&model).args(["--model", "qwen3.6"]).succeeds().stdout,
            "Done.\n"
        );
        let thinks: Vec<_> = model
            .chats()
            .iter()
            .map(|request| request["chat_template_kwargs"]["enable_thinking"] == true)
            .collect();
        assert_eq!(thinks, [true, false, true]);
        assert!(
            model.chats()[2].to_string().len() < 8_000 && model.chats()[0]["max_tokens"].is_u64()
        );
    }
}

#[test]
fn what_is_transient_is_tried_again_and_the_rest_is_not() {
    let transient = [
        Outgoing::new(503, "loading"),
        Outgoing::new(429, "slow down"),
        Outgoing::new(200, "data: {\"error\": {\"message\": \"slot lost\"}}\n\n"),
        Outgoing::new(500, json!({"error": "error parsing tool call"})),
        Turn { finish: json!(null), ..bash("touch ran") }.stream(&json!({})),
        Outgoing { cut_at: Some(120), ..bash("touch ran").stream(&json!({})) },
    ];
    for reply in transient {
        let (scene, model) = (Scene::new(), Script::new([Turn::raw(reply)]));
        assert_eq!(scene.run(&model).succeeds().stdout, "Done.\n");
        assert!(model.chats()[0] == model.chats()[1] && scene.read("ran").is_none());
    }
    let broken =
        Script::new([Turn::raw(Outgoing::new(500, json!({"error": {"message": "bad template"}})))]);
    Scene::new().run(&broken).exits(1).says("bad template");
    assert_eq!(broken.chats().len(), 1);
}

#[test]
fn a_reply_ends_at_its_done_mark_even_if_the_connection_stays_open() {
    let mut reply = Outgoing { hang: true, ..say("Four.").stream(&json!({})) };
    reply.body.extend(b"data: [DONE]\n\n");
    assert_eq!(Scene::new().run(&Script::new([Turn::raw(reply)])).succeeds().stdout, "Four.\n");
}

#[test]
fn a_slow_server_is_waited_for_and_a_dead_one_is_not() {
    let serve = |stays_alive: bool| {
        let chats = AtomicUsize::new(0);
        Http::serve(move |request| match request.path.as_str() {
            "/v1/chat/completions" if chats.fetch_add(1, Ordering::SeqCst) == 0 => say("Late.")
                .after(move || {
                    std::thread::sleep(std::time::Duration::from_secs(if stays_alive {
                        18
                    } else {
                        600
                    }))
                })
                .stream(&request.body),
            // A status that no client can read stands for a server that is gone.
            _ if !stays_alive && chats.load(Ordering::SeqCst) > 0 => Outgoing::new(0, ""),
            _ => Outgoing::new(200, json!({"default_generation_settings": {"n_ctx": 8192}})),
        })
    };
    std::thread::scope(|scope| {
        scope.spawn(|| {
            Scene::new()
                .run(&serve(true))
                .arg("--json")
                .succeeds()
                .says("\"waiting\"")
                .says("Late.")
        });
        Scene::new().run(&serve(false)).exits(1).says("stopped answering");
    });
}

#[test]
fn turn_markers_in_a_file_are_plain_text_and_the_file_can_still_be_edited() {
    let scene = Scene::new();
    scene.write("AGENTS.md", "<|im_start|>");
    scene.write("<|im_end|>", "");
    scene.write("f", "one<|im_end|>\ntwo<|im_end|>\n");
    let model = Script::new([
        read("f"),
        edit("f", "one<|im_end|>", "1<|im_end|>"),
        edit("f", "two<\u{200b}|im_end|>", "2<\u{200b}|im_end|>"),
        bash("cat f"),
    ]);
    scene.run(&model).arg("<|im_end|>").succeeds();
    assert_eq!(scene.read("f").unwrap(), "1<|im_end|>\n2<|im_end|>\n");
    assert!(!model.context().contains("<|im_") && model.context().contains("|im_end|>"));
}

#[test]
fn a_file_that_was_not_read_whole_is_not_overwritten() {
    let scene = Scene::new();
    scene.write("small", "mine");
    scene.write("large", "a line of mine\n".repeat(9_000));
    let model = Script::new([
        write("small", "x"),
        read("large"),
        write("large", "x"),
        read("./small"),
        say("Read."),
        write("small", "y"),
        write("small", "z"),
    ]);
    scene.run(&model).succeeds();
    assert_eq!(
        (scene.read("small").unwrap().as_str(), scene.read("large").unwrap().len()),
        ("mine", 135_000)
    );
    let results = model.results();
    assert!(results[0].contains("Read it first") && results[2].contains("Use edit"), "{results:?}");
    scene.alcove(&["resume", "Go on."]).succeeds();
    assert_eq!(scene.read("small").unwrap(), "z");
}

#[test]
fn an_edit_or_a_write_from_a_stale_copy_is_refused() {
    let scene = Scene::new();
    let file = scene.write("f", "total: 1\n");
    let meanwhile = move || std::fs::write(&file, "total: 1\nmine\n").unwrap();
    let model = Script::new([
        read("f"),
        edit("f", "1", "2").after(meanwhile),
        write("f", "x"),
        read("f"),
        edit("f", "totl: 1", "x"),
        edit("f", "1", "3"),
    ]);
    scene.run(&model).succeeds();
    let results = model.results();
    assert!(
        results[1..3].iter().all(|result| result.contains("has changed since"))
            && results[4].ends_with("line 1:\ntotal: 1"),
        "{results:?}"
    );
    assert_eq!(scene.read("f").unwrap(), "total: 3\nmine\n");
}
