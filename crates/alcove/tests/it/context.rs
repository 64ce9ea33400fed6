use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::{
    Finish, Outgoing, Scene, Script, Turn, bash, cache_breaks, files_holding, say, wait_until,
};

fn is_summary(request: &Value) -> bool {
    request["tool_choice"] == "none"
}

fn tokens(request: &Value) -> usize {
    request.to_string().len() / 4
}

/// Takes `steps` steps in a real `window`, and then answers.
fn worker(
    window: usize,
    steps: usize,
    step: impl Fn(usize) -> Turn + Send + Sync + 'static,
    summary: Turn,
) -> Script {
    let taken = AtomicUsize::new(0);
    Script::deciding(move |request| {
        if tokens(request) > window {
            let error = json!({"error": {"type": "exceed_context_size_error", "message": "too long", "n_ctx": window}});
            return Turn::raw(Outgoing::new(400, error));
        }
        if is_summary(request) {
            return summary.clone();
        }
        Some(taken.fetch_add(1, Ordering::SeqCst))
            .filter(|&number| number < steps)
            .map_or_else(|| say("Done."), &step)
    })
}

fn noisy(number: usize) -> Turn {
    bash(&format!(
        "for n in $(seq 900); do echo \"step {number} wrote the line $n of the usual words\"; done"
    ))
}

/// What masking cannot shrink: the bulk is in the calls.
fn wordy(number: usize) -> Turn {
    let mut turn =
        bash(&format!("echo {number} | tee made{number}.txt # {}", "and so on ".repeat(200)));
    turn.delta["content"] = json!(if number == 0 { "PLAN: first count, then report." } else { "" });
    turn
}

#[test]
fn sixty_noisy_steps_never_overflow_and_seldom_break_the_cache() {
    for (window, most_breaks) in [(16_000, 16), (8_000, 30)] {
        let model = worker(window, 60, noisy, say("Notes."));
        let ended =
            Scene::new().run(&model).args(["--json", "--context", &window.to_string()]).succeeds();
        let requests = model.chats();
        assert!(
            requests
                .iter()
                .all(|request| tokens(request) + request["max_tokens"].as_u64().unwrap() as usize
                    <= window)
        );
        let compactions =
            ended.events().iter().filter(|event| event["type"] == "compacted").count();
        assert!(
            (1..=most_breaks).contains(&compactions)
                && cache_breaks(&requests)
                    <= compactions + requests.iter().filter(|request| is_summary(request)).count()
        );
        assert!(model.results().pop().unwrap().contains("step 59 wrote the line 900"));
        model.assert_valid_histories();
    }
}

#[test]
fn masking_comes_first_and_what_it_clears_can_be_read_again() {
    let scene = Scene::new();
    let model = worker(16_000, 25, noisy, say("Notes."));
    scene
        .run(&model)
        .args(["--context", "16000"])
        .succeeds()
        .says("old results were cleared")
        .says("of 16000 tokens");
    assert!(!model.chats().iter().any(is_summary));
    let cleared = model.results().remove(0);
    let name = cleared.rsplit_once("$RESULTS/").unwrap().1.trim_end_matches(']');
    assert!(
        cleared.len() < 200
            && files_holding(&scene.state, "step 0 wrote the line 900")
                .iter()
                .any(|path| path.ends_with(name)),
        "{cleared}"
    );
}

#[test]
fn a_summary_extends_the_cache_and_the_persons_words_and_changed_files_outlast_it() {
    let scene = Scene::new();
    scene.run(&Script::new([bash("touch early.txt")])).arg("Never use pounds.").succeeds();
    let model = worker(8_000, 30, wordy, say("Open: send the report."));
    scene
        .alcove(&["resume", "Count everything.", "--server", &model.url, "--context", "8000"])
        .succeeds()
        .says("summarised");
    let requests = model.chats();
    let first = requests.iter().position(is_summary).unwrap();
    assert_eq!(cache_breaks(&requests[..=first]), 0);
    assert!(requests.iter().filter(|request| is_summary(request)).count() > 1);
    let context = model.context();
    for kept in [
        "Do the task. Never use pounds.",
        "Count everything.",
        "Open: send the report.",
        "early.txt",
        "made0.txt",
    ] {
        assert_eq!(context.matches(kept).count(), 1, "{kept} in {context}");
    }
    model.assert_valid_histories();

    // The log has every step, and a resumed run goes on from the compacted context.
    scene
        .alcove(&["export", &scene.conversations()[0]])
        .succeeds()
        .says("echo 0 | tee")
        .says("Open: send the report.");
    let before = model.messages();
    scene.alcove(&["resume", "Thanks.", "--context", "32000"]).succeeds();
    assert!(model.messages().starts_with(&before));
}

#[test]
fn when_the_summary_fails_alcove_lists_the_steps_itself() {
    let overflow = Outgoing::new(
        400,
        json!({"error": {"message": "the request exceeds the available context size"}}),
    );
    for summary in [
        Turn::raw(Outgoing::new(500, "broken")),
        Turn::raw(overflow),
        say(""),
        say("Half a summ").cut_off(),
        bash("touch forbidden"),
    ] {
        let scene = Scene::new();
        let model = worker(8_000, 14, wordy, summary);
        scene.run(&model).args(["--context", "8000"]).succeeds().says("cut down to a list");
        let context = model.context();
        assert!(
            ["Do the task.", "PLAN: first count", "made0.txt", "Your latest calls"]
                .iter()
                .all(|kept| context.contains(kept)),
            "{context}"
        );
        assert!(scene.read("forbidden").is_none() && !context.contains("Half a summ"));
        model.assert_valid_histories();
    }
}

#[test]
fn a_kill_during_the_summary_loses_no_step() {
    let scene = Scene::new();
    let model = worker(8_000, 30, wordy, Turn::stalling("Found"));
    let mut run = scene.run(&model).args(["--context", "8000"]).spawn().unwrap();
    wait_until("it asks for a summary", || model.chats().iter().any(is_summary));
    run.kill().and_then(|()| run.wait()).unwrap();
    let (before, next) = (model.messages(), Script::new([]));
    scene.alcove(&["resume", "--server", &next.url]).succeeds();
    assert!(next.messages().starts_with(&before[..before.len() - 1]));
}

#[test]
fn a_window_smaller_than_we_were_told_is_learned_from_the_first_overflow() {
    let model = worker(8_000, 40, noisy, say("Notes."));
    Scene::new().run(&model).args(["--context", "100000"]).succeeds();
    assert_eq!(model.chats().iter().filter(|request| tokens(request) > 8_000).count(), 1);

    let hopeless = worker(10, 1, noisy, say("Notes."));
    Scene::new().run(&hopeless).exits(1).says("too small");
    assert!(hopeless.chats().len() <= 6);
}

#[test]
fn the_budget_follows_the_servers_own_count_and_never_passes_100000() {
    for (window, weight) in [(16_000, 3), (262_144, 4)] {
        let (taken, largest) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
        let seen = largest.clone();
        // A tokenizer that is far hungrier than our estimate.
        let model = Script::deciding(move |request| {
            seen.fetch_max(tokens(request) * weight, Ordering::SeqCst);
            let turn = if is_summary(request) || taken.load(Ordering::SeqCst) == 70 {
                say("Done.")
            } else {
                noisy(taken.fetch_add(1, Ordering::SeqCst))
            };
            let usage = json!({"usage": {"prompt_tokens": tokens(request) * weight, "completion_tokens": 9}});
            let mut reply = turn.stream(request);
            reply.body.extend(format!("data: {usage}\n\n").bytes());
            Turn::raw(reply)
        });
        Scene::new()
            .run(&model)
            .args(["--context", &window.to_string()])
            .succeeds()
            .says("compacted");
        assert!(
            (window.min(100_000) / 2..window.min(100_000))
                .contains(&largest.load(Ordering::SeqCst)),
            "{largest:?}"
        );
    }
}

#[test]
fn a_request_larger_than_the_window_and_many_calls_at_once_still_fit() {
    let scene = Scene::new();
    let many = |_| {
        let calls: Vec<_> = (0..20).map(|number| json!({"index": number, "function": noisy(number).delta["tool_calls"][0]["function"]})).collect();
        Turn { delta: json!({"tool_calls": calls}), ..bash("") }
    };
    let model = worker(8_000, 2, many, say("Notes."));
    let task = format!("START {} END", "so many words ".repeat(6_000));
    scene.alcove(&["run", "--server", &model.url, "--context", "8000", &task]).succeeds();
    assert!(model.chats().iter().all(|request| tokens(request) < 8_000));
    assert!(
        model.context().contains("START")
            && model.context().contains("The whole is in $RESULTS/")
            && model.context().contains(" END")
    );
    assert!(
        files_holding(&scene.state, " END")
            .iter()
            .any(|path| path.parent().unwrap().ends_with("results"))
    );
}
