//! `--without`. Each script is also played to the whole harness, to show that it reaches the part.

use serde_json::json;

use crate::support::{Ended, Finish, Outgoing, Scene, Script, Turn, bash, cache_breaks, call, say};

fn play(turns: &[Turn], flags: &[&str]) -> (Script, Ended) {
    let model = Script::new(turns.to_vec());
    let ended = Scene::new().run(&model).args(flags).ends();
    model.assert_valid_histories();
    (model, ended)
}

fn was_sent(model: &Script, word: &str) -> bool {
    model.chats().iter().any(|request| request.to_string().to_lowercase().contains(word))
}

#[test]
fn without_verification_nothing_names_it_and_a_false_answer_stands() {
    let claim = "I wrote report.md.";
    let turns = [bash("false"), bash("false"), bash("false"), say(""), say(claim)];
    let (whole, _) = play(&turns, &[]);
    assert!(was_sent(&whole, "call verify") && was_sent(&whole, "held back"));

    let (model, ended) = play(&turns, &["--without", "verification"]);
    assert!(!was_sent(&model, "verif") && was_sent(&model, "skills:"));
    assert!(was_sent(&model, "made this call before") && was_sent(&model, "no call and no answer"));
    assert_eq!((ended.code, ended.stdout.trim(), model.chats().len()), (Some(0), claim, 5));
}

#[test]
fn without_skills_none_is_listed_or_loaded() {
    let (whole, _) = play(&[call("skill", json!({"name": "slides"}))], &[]);
    assert!(whole.results()[0].starts_with("Skill loaded"));

    let (model, _) = play(&[call("skill", json!({"name": "slides"}))], &["--without", "skills"]);
    assert!(!model.chats()[0].to_string().to_lowercase().contains("skill"));
    assert!(model.results()[0].contains("The tools are: bash, read, write, edit, verify."));
}

#[test]
fn without_compaction_a_full_window_stops_the_turn() {
    let turns = Vec::from_iter((1..20).map(|step| bash(&format!("shuf -i 1-9999 -n 40{step}"))));
    let (whole, ended) = play(&turns, &["--context", "8000"]);
    assert!(ended.code == Some(0) && cache_breaks(&whole.chats()) > 0);

    let (model, ended) = play(&turns, &["--context", "8000", "--without", "compaction"]);
    assert_eq!(
        ended.says("The window of 8000 tokens is full, and compaction is off").code,
        Some(3)
    );
    assert!(model.chats().len() > 2 && cache_breaks(&model.chats()) == 0);

    let error = json!({"error": {"type": "exceed_context_size_error", "message": "too long", "n_ctx": 2048}});
    let refused = [&turns[..4], &[Turn::raw(Outgoing::new(400, error))]].concat();
    let (model, ended) = play(&refused, &["--without", "compaction"]);
    assert_eq!((ended.says("compaction is off").code, model.chats().len()), (Some(3), 5));
}

#[test]
fn resume_takes_a_list_and_an_unknown_part_is_refused() {
    let (scene, model) = (Scene::new(), Script::new([]));
    scene.run(&model).succeeds();
    scene.alcove(&["resume", "--without", "skills,verification,compaction", "More."]).succeeds();
    let last = model.chats().pop().unwrap().to_string().to_lowercase();
    assert!(!last.contains("skill") && !last.contains("verif"));
    scene
        .run(&model)
        .args(["--without", "hooks"])
        .exits(2)
        .says("verification, skills, compaction");
}
