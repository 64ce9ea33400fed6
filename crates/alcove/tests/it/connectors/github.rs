use std::sync::Mutex;

use serde_json::{Value, json};

use super::servers::{ask, emulate};
use super::{KEY, assert_requests_fit, connect, output, run_examples, shell};
use crate::support::{Http, Incoming, Outgoing, Scene};

#[test]
fn on_an_emulator_every_command_works_and_fits_the_specification() {
    let scene = Scene::new();
    let seed = json!({"tokens": {KEY: {"login": "acme", "scopes": ["repo", "user"]}}, "github": {"users": [{"login": "acme"}], "repos": [{"owner": "acme", "name": "app", "auto_init": true}]}});
    let server = emulate(&scene, "github", &seed);
    let api = |method, path: &str, body: Value| {
        ask(
            &scene,
            method,
            &format!("{}/repos/acme/app/{path}", server.url()),
            &format!("Bearer {KEY}"),
            &if body.is_null() { String::new() } else { body.to_string() },
        )
    };
    let read = |path| serde_json::from_str::<Value>(&api("GET", path, Value::Null)).unwrap();
    api(
        "POST",
        "git/refs",
        json!({"ref": "refs/heads/fix", "sha": read("git/ref/heads/main")["object"]["sha"]}),
    );
    api(
        "PUT",
        "contents/README.md",
        json!({"message": "Fix", "content": "Rml4ZWQK", "branch": "fix", "sha": read("contents/README.md")["sha"]}),
    );
    connect(&scene, &["github", "--url", &server.url(), "--write"]).says("github:acme");

    shell(&scene, &[], "alcove github create acme/app --title Crash").says("--allow github:write");
    output(
        &scene,
        &["github:write"],
        "alcove github create acme/app --title 'A crash – at start'; alcove github create acme/app --title Fix --head fix --base main",
    );
    output(
        &scene,
        &["github:write"],
        "for n in {1..11}; do alcove github create acme/app --title \"Chore $n\"; done",
    );
    let printed = run_examples(&scene, "github", "github:write");
    assert!(
        printed.contains("acme/app#1 open A crash – at start")
            && printed.contains("fix into main")
            && printed.contains("More with --page 2"),
        "{printed}"
    );
    let second = output(
        &scene,
        &[],
        "alcove github issues acme/app --page 2; alcove github notifications || true",
    );
    assert!(second.matches("acme/app#").count() == 3 && !second.contains("#2 "), "{second}");
    assert!(
        output(&scene, &[], &format!("alcove github issue {}/acme/app/issues/1", server.url()))
            .contains("Fixed in #2.")
    );
    shell(&scene, &[], "alcove github search zoe@example.org").says("a mail address");
    assert_requests_fit(&scene, "github");
}

fn faked(answer: impl Fn(&Incoming) -> Outgoing + Send + Sync + 'static) -> (Scene, Http) {
    let server = Http::serve(move |request| {
        if request.path == "/user" {
            Outgoing::new(200, json!({"login": "me"}))
        } else {
            answer(request)
        }
    });
    let scene = Scene::new();
    connect(&scene, &["github", "--url", &server.url, "--write"]).says("Connected");
    (scene, server)
}

#[test]
fn a_huge_diff_comes_a_file_at_a_time_and_throttling_is_waited_out() {
    let is_first = Mutex::new(true);
    let (scene, _server) = faked(move |request| match request.route() {
        _ if std::mem::take(&mut *is_first.lock().unwrap()) => {
            Outgoing::new(403, "{}").with("x-ratelimit-remaining", 0).with("x-ratelimit-reset", 1)
        }
        "/repos/a/b/pulls/1" => Outgoing::new(
            200,
            json!({"number": 1, "state": "open", "body": null, "user": null, "head": {"sha": "c"}}),
        ),
        "/repos/a/b/pulls/1/files" => {
            let page = &request.parameters()["page"];
            let file = |number| json!({"filename": format!("src/{page}-{number}.rs"), "status": "modified", "additions": 90, "deletions": 0, "patch": "+let total = 1;\n".repeat(90)});
            Outgoing::new(200, Value::from_iter((0..50).map(file)))
                .with("Link", if page == "1" { "<x>; rel=\"next\"" } else { "" })
        }
        "/repos/a/b/commits/c/check-runs" => {
            Outgoing::new(200, json!({"check_runs": [{"name": "lint", "conclusion": "success"}]}))
        }
        "/repos/a/b/commits/c/status" => {
            Outgoing::new(200, json!({"statuses": [{"context": "deploy", "state": "failure"}]}))
        }
        _ => Outgoing::new(204, ""),
    });
    for (command, expected) in [
        ("pr a/b 1", "100 files"),
        ("diff a/b#1", "did not fit"),
        ("diff a/b#1 --file 2-49", "+let total"),
        ("checks a/b#1", "failure deploy\nsuccess lint"),
        ("notifications", "Nothing found"),
    ] {
        let printed = output(&scene, &[], &format!("alcove github {command}"));
        assert!(
            printed.contains(expected) && alcove_protocol::tokens::estimate(&printed) < 2200,
            "{printed}"
        );
    }
    assert_requests_fit(&scene, "github");
}

#[test]
fn a_comment_that_was_taken_before_the_server_failed_is_found_and_not_repeated() {
    let comments = Mutex::new(Vec::new());
    let (scene, server) = faked(move |request| {
        let mut comments = comments.lock().unwrap();
        comments.extend((request.method == "POST").then(|| json!({"body": request.body["body"], "user": {"login": "me"}, "created_at": jiff::Timestamp::now()})));
        if request.method == "POST" {
            Outgoing::new(502, "<html>")
        } else {
            Outgoing::new(200, json!(*comments))
        }
    });
    assert!(
        output(&scene, &["github:write"], "echo Thanks | alcove github comment a/b#1 --body -")
            .contains("not repeated")
    );
    assert_eq!(server.seen().iter().filter(|request| request.method == "POST").count(), 1);
}
