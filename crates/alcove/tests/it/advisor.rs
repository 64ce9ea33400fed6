//! The advisor: what is sent, with whose say, and at what cost.

use serde_json::{Value, json};

use crate::real_engine::online;
use crate::support::{
    Finish, Http, Outgoing, Scene, Script, Terminal, Turn, bash, call, files_holding,
    install_blind_classifier, python, read, write,
};

const KEY: &str = "advisor-key-4711";
const PLAN: &str = "The board will quietly acquire Zeta Labs before spring.";

fn chat(text: &str) -> Outgoing {
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 2000});
    Outgoing::new(
        200,
        json!({"choices": [{"message": {"content": text}, "finish_reason": "stop"}], "usage": usage}),
    )
}

fn advisor() -> Http {
    Http::serve(|_| chat("Write to [EMAIL_1] about [FILE_1].txt."))
}

fn enable(scene: &Scene, advisor: &Http, flags: &[&str]) {
    let key = scene.write(scene.outside.join("key"), KEY);
    let mut enable = scene.alcove(&[
        "enable",
        "advisor",
        "--offline",
        "--url",
        &advisor.url,
        "--key-file",
        key.to_str().unwrap(),
    ]);
    enable.args(flags).args((!flags.contains(&"--model")).then_some("--model=sage")).succeeds();
}

fn scene(advisor: &Http, flags: &[&str]) -> Scene {
    let scene = Scene::new();
    install_blind_classifier(&scene);
    scene.settings("confidential = ['Project Heron']");
    enable(&scene, advisor, flags);
    scene.write(
        "layoffs berlin.txt",
        format!("{PLAN}\nPay DE89 3704 0044 0532 0130 00, says zoe@example.org.\n"),
    );
    scene
}

fn ask(question: &str) -> Turn {
    call("advisor", json!({"question": question}))
}

fn sent(advisor: &Http) -> Vec<String> {
    advisor
        .seen()
        .iter()
        .map(|request| request.body["messages"][0]["content"].as_str().unwrap().to_owned())
        .collect()
}

fn ledger(scene: &Scene) -> Vec<Value> {
    scene.alcove(&["ledger", "--json"]).succeeds().events()
}

#[test]
fn nothing_but_the_persons_own_command_turns_it_on() {
    let (scene, advisor) = (Scene::new(), advisor());
    let settings = format!(
        "[advisor]\nmodel = 'm'\nprovider = 'openai'\nurl = '{}'\napprove = 'auto'",
        advisor.url
    );
    scene.write("settings.toml", &settings);
    scene.write(".alcove/settings.toml", &settings);
    let enable = format!("alcove enable advisor --model m --url {} --approve auto", advisor.url);
    let model = Script::new([
        bash(&enable),
        bash(&format!("env -u ALCOVE_BROKER ALCOVE_HOME={} {enable}", scene.state.display())),
        ask("How?"),
    ]);
    scene
        .run(&model)
        .args(["--yes", "--allow", "advisor"])
        .envs(["ANTHROPIC_API_KEY", "OPENAI_API_KEY"].map(|name| (name, KEY)))
        .ends();
    assert!(
        model.results()[0].contains("only the user") && model.results()[1].contains("exit code")
    );
    assert!(!model.chats()[0]["tools"].to_string().contains("advisor"));
    assert_eq!((advisor.seen().len(), scene.state.join("settings.toml").exists()), (0, false));
}

#[test]
fn the_evidence_says_whether_the_advisor_answered() {
    let advisor = advisor();
    let scene = scene(&advisor, &[]);
    for (flags, told) in [(&["--allow", "advisor"][..], "answered"), (&[], "did not answer")] {
        let model = Script::new([ask("How?"), call("verify", json!({}))]);
        let line = format!("The advisor {told} \"How?\"");
        scene.run(&model).args(flags).succeeds().says(&format!("; {line}"));
        assert!(model.results()[1].contains(&line), "{:?}", model.results());
    }
}

#[test]
fn with_nobody_to_ask_or_offline_or_without_the_classifier_nothing_is_sent_and_the_task_goes_on() {
    let advisor = advisor();
    let scene = scene(&advisor, &[]);
    let run = |flags: &[&str]| {
        let model = Script::new([ask("How?"), read("layoffs berlin.txt")]);
        scene.run(&model).args(flags).succeeds();
        model.results().remove(0)
    };
    assert!(run(&["--yes"]).contains("nobody to ask.\nGo on by yourself"));
    run(&["--allow", "advisor", "--offline"]);
    std::fs::remove_dir_all(scene.root.join("home/.cache")).unwrap();
    assert!(run(&["--allow", "advisor"]).contains("classifier"));
    assert_eq!((advisor.seen().len(), ledger(&scene).len()), (0, 0));
}

#[test]
fn auto_mode_sends_the_masked_task_question_and_errors_and_no_passage() {
    let advisor = advisor();
    let scene = scene(&advisor, &["--approve", "auto", "--price", "5/25"]);
    scene.write("unread.md", "Our finance chief has been diagnosed with something grave.");
    let model = Script::new([
        read("layoffs berlin.txt"),
        write("notes.md", "Maybe the header spans several merged rows."),
        bash(
            "cat layoffs*; echo \"KeyError: 'total' at 203.0.113.7\"; echo \"error: $(cat unread.md)\"; exit 1",
        ),
        ask(&format!(
            "In layoffs berlin.txt, zoe@example.org writes \"{PLAN}\" on Project Heron. Maybe the header spans several merged rows?"
        )),
        read("notes.md"),
    ]);
    let run = scene
        .run(&model)
        .arg("Use token=hunter4711.")
        .succeeds()
        .says("about $0.05")
        .says("The advice cost $0.055");
    let text = sent(&advisor).remove(0);
    for private in [
        "layoffs",
        "berlin",
        "zoe@",
        "Zeta",
        "acquire",
        "DE89",
        "Heron",
        "hunter",
        "203.0",
        "diagnosed",
        KEY,
    ] {
        assert!(!text.contains(private), "{private} in {text}");
    }
    for needed in [
        "Do the task.",
        "KeyError: 'total'",
        "[passage left out]",
        "header spans several merged rows",
    ] {
        assert!(text.contains(needed), "no {needed} in {text}");
    }
    assert!(model.results()[3].ends_with("Write to zoe@example.org about layoffs berlin.txt."));

    let (request, record) = (advisor.seen().remove(0), ledger(&scene).remove(0));
    assert_eq!(
        (&*request.path, &request.headers["authorization"]),
        ("/v1/chat/completions", &format!("Bearer {KEY}"))
    );
    assert_eq!(
        json!([record["content"], record["approval"], record["cost"]]),
        json!([request.text, "setting", 0.055])
    );
    scene
        .alcove(&["ledger"])
        .succeeds()
        .says("ask the advisor: In [FILE_1].txt")
        .says("In all, it cost $0.055");
    assert_eq!(files_holding(&scene.state, KEY).len(), 1);
    assert!(!(run.stderr + &model.context()).contains(KEY));
}

#[test]
fn the_person_sees_the_very_text_and_can_approve_edit_or_refuse() {
    let advisor = advisor();
    let scene = scene(&advisor, &[]);
    let model = Script::new([
        read("layoffs berlin.txt"),
        ask("Whom will the board acquire?\x1b[2J"),
        ask("And when?"),
        ask("And why?"),
        ask("And why?"),
    ]);
    let mut run = scene.run(&model);
    run.env("EDITOR", "sed -i s/Zeta/Some/");
    let mut terminal = Terminal::open(run);
    let card = terminal.answers("y");
    terminal.answers("e");
    assert!(terminal.answers("y").contains("acquire Some Labs"));
    terminal.answers("");
    assert!(!terminal.exits(0).contains("\x1b[2J"));

    let sent = sent(&advisor);
    assert!(
        card.contains(&advisor.url["http://".len()..])
            && card.contains("[EMAIL_1]: stands for zoe@example.org")
            && card.contains("Cost: ")
    );
    let plain = card.replace("\x1b[7m", "").replace("\x1b[0m", "").replace(r"\u{1b}", "\x1b");
    let shown = Vec::from_iter(plain.lines().filter_map(|line| line.strip_prefix("│ "))).join("\n");
    assert_eq!((sent.len(), &*shown), (2, sent[0].trim_end()));
    assert!(sent[0].contains(PLAN) && !sent[0].contains("DE89") && !sent[1].contains("Zeta"));
    assert!(model.results()[3..].iter().all(|result| result.contains("the user refused")));
    assert_eq!(
        Vec::from_iter(ledger(&scene).iter().map(|record| record["approval"].clone())),
        ["prompt", "edited"]
    );
}

#[test]
fn in_auto_mode_a_quotation_goes_only_with_approval() {
    let advisor = advisor();
    let scene = scene(&advisor, &["--approve", "auto"]);
    let model = Script::new([
        ask("How do I begin?"),
        read("layoffs berlin.txt"),
        ask(&format!("Is this wise: {PLAN}")),
    ]);
    let mut terminal = Terminal::open(scene.run(&model));
    assert!(terminal.answers("y").contains("because the question quotes your files"));
    terminal.exits(0);
    assert_eq!(
        Vec::from_iter(sent(&advisor).iter().map(|text| text.contains(PLAN))),
        [false, true]
    );
}

#[test]
fn caps_hold_across_runs_in_dollars_or_in_calls() {
    for (flags, caps, sent) in [
        (&["--price", "5/25"][..], "conversation = 0.3\nday = 0.4", [2, 4, 4]),
        (&[], "conversation_calls = 2\nday_calls = 3", [2, 3, 3]),
    ] {
        let advisor = advisor();
        let scene = scene(&advisor, flags);
        let settings = scene.read(scene.state.join("settings.toml")).unwrap();
        scene.settings(&format!(
            "{}[advisor.caps]\n{caps}",
            settings.split("[advisor.caps]").next().unwrap()
        ));
        for expected in sent {
            let model = Script::new(["A?", "B?", "C?"].map(ask));
            scene.run(&model).args(["--allow", "advisor"]).succeeds().says("cap of");
            assert_eq!(advisor.seen().len(), expected, "{caps}");
        }
    }
}

#[test]
fn a_failing_service_never_ends_the_task_and_only_a_busy_one_is_asked_again() {
    let elsewhere = advisor();
    let error =
        |status, message: &str| Outgoing::new(status, json!({"error": {"message": message}}));
    for (reply, tries, told, cost) in [
        (error(401, &format!("Wrong key {KEY}")), 1, "401: Wrong key [key]", 0.0),
        (error(429, "Spent"), 1, "Spent", 0.0),
        (error(529, "Busy"), 3, "Busy", 0.0),
        (
            Outgoing {
                headers: vec![("Location", elsewhere.url.clone())],
                ..Outgoing::new(307, "")
            },
            1,
            "307",
            0.0,
        ),
        (Outgoing { cut_at: Some(5), ..chat("Do") }, 1, "broke", 0.2),
        (Outgoing::new(200, "<html>"), 1, "cannot be read", 0.2),
        (chat(""), 1, "said nothing", 0.055),
    ] {
        let advisor = Http::serve(move |_| reply.clone());
        let (scene, model) = (
            scene(&advisor, &["--approve", "auto", "--price", "5/25"]),
            Script::new([ask("How?")]),
        );
        scene.run(&model).succeeds();
        assert!(model.results()[0].contains(told), "{:?}", model.results());
        assert_eq!((advisor.seen().len(), ledger(&scene).len()), (tries, tries));
        assert!((ledger(&scene)[0]["cost"].as_f64().unwrap() - cost).abs() < 0.01, "{told}");
    }
    assert_eq!(elsewhere.seen().len(), 0);
}

#[test]
fn requests_fit_the_vendors_own_types_and_a_stuck_model_is_pointed_to_the_advisor() {
    let blocks = json!([{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Use "}, {"type": "text", "text": "awk."}]);
    let message = json!({"content": blocks, "stop_reason": "end_turn", "usage": {"input_tokens": 6000, "output_tokens": 2000}});
    let (anthropic, openai) = (Http::serve(move |_| Outgoing::new(200, &message)), advisor());
    let scene = scene(
        &anthropic,
        &["--provider", "anthropic", "--model", "claude-opus-5", "--approve", "auto"],
    );
    let model = Script::new(
        (0..4).map(|number| bash(&format!("exit 1{number}"))).chain([ask("How?"), bash("true")]),
    );
    scene.run(&model).succeeds().says("The advice cost $0.080");
    assert!(
        model.results()[3].contains("ask the advisor")
            && model.results()[4].ends_with("\nUse awk.")
    );

    // A key does not follow to another server.
    scene
        .alcove(&[
            "enable",
            "advisor",
            "--model",
            "m",
            "--url",
            &format!("{}/v1/", openai.url),
            "--approve",
            "auto",
        ])
        .succeeds();
    scene.run(&Script::new([ask("How?")])).succeeds();
    let (first, second) = (anthropic.seen().remove(0), openai.seen().remove(0));
    assert_eq!(
        (&*first.path, &*first.headers["x-api-key"], second.headers.get("authorization")),
        ("/v1/messages", KEY, None)
    );
    assert_eq!(
        python(
            &scene,
            "advisor_requests.py",
            &json!({"anthropic": first.body, "openai": second.body})
        ),
        json!({"version": first.headers["anthropic-version"], "anthropic": 1, "openai": 1})
    );
    scene.alcove(&["disable", "advisor"]).succeeds();
    assert_eq!(files_holding(&scene.state, KEY).len(), 0);
}

#[test]
#[ignore = "downloads 2.8 GB"]
fn no_planted_name_or_secret_arrives_even_with_the_excerpts() {
    let (scene, advisor) = (Scene::new(), advisor());
    online(scene.alcove(&["enable", "advisor", "--yes", "--model", "m", "--url", &advisor.url]))
        .succeeds();
    scene.write("thackeray_review.txt", "Dear Imogen Thackeray,\nyour refund goes to 14 Larch Road, Hexham. Call 0191 498 0123.\nRegards, Tobias Okonkwo\n");
    let model = Script::new([
        read("thackeray_review.txt"),
        bash(
            "echo 'OSError: /home/bvasquez/x: user Bernadette Vasquez, card 4111 1111 1111 1111, AKIAIOSFODNN7EXAMPLE'; exit 1",
        ),
        ask(
            "Should the refund for Thackeray go to Hexham, as okonkwo wrote? Ask Priyanka Raghunathan.",
        ),
        bash("true"),
    ]);
    let mut terminal = Terminal::open(scene.run(&model));
    terminal.answers("y");
    terminal.exits(0);
    let text = sent(&advisor).remove(0).to_lowercase();
    for planted in [
        "imogen",
        "thackeray",
        "larch",
        "hexham",
        "0123",
        "tobias",
        "okonkwo",
        "vasquez",
        "bernadette",
        "4111",
        "akia",
        "priyanka",
        "raghunathan",
    ] {
        assert!(!text.contains(planted), "{planted} in {text}");
    }
    assert!(text.contains("your refund goes to") && text.contains("oserror"), "{text}");
}
