//! Mail, calendars, GitHub and MCP, against real servers where there are some, and strict fakes elsewhere.

mod caldav;
mod github;
mod google;
mod imap;
mod mcp;
mod outlook;
mod servers;
mod signing_in;

use serde_json::{Value, json};

use crate::support::{Ended, Finish, Scene, Script, bash, python};

const KEY: &str = "account-key-4711";

fn connect(scene: &Scene, arguments: &[&str]) -> Ended {
    scene.write("../outside/key", KEY);
    scene.alcove(&["connect"]).args(arguments).args(["--key-file", "../outside/key"]).ends()
}

/// Runs a line as a tool would, in New York.
fn shell(scene: &Scene, allowed: &[&str], line: &str) -> Ended {
    let mut command = scene.alcove(&["sandbox"]);
    command
        .args(allowed.iter().map(|grant| format!("--allow={grant}")))
        .args(["--", "bash", "-ec", line])
        .env("TZ", "America/New_York")
        .ends()
}

#[track_caller]
fn output(scene: &Scene, allowed: &[&str], line: &str) -> String {
    let ended = shell(scene, allowed, line);
    assert_eq!(ended.code, Some(0), "{line}: {ended:#?}");
    ended.stdout
}

/// Also checks what the skill costs, and that it is listed.
fn run_examples(scene: &Scene, name: &str, grant: &str) -> String {
    let skill = scene.alcove(&["skills", "show", name]).succeeds().stdout;
    assert!(alcove_protocol::tokens::estimate(&skill) <= 500, "{name} is long");
    let model = Script::new([bash("true")]);
    scene.run(&model).succeeds();
    let listed = model
        .context()
        .lines()
        .find(|line| line.starts_with(&format!("{name}: ")))
        .map(alcove_protocol::tokens::estimate);
    assert!(listed.is_some_and(|tokens| tokens <= 40), "{}", model.context());
    output(scene, &[grant], &crate::skills::examples(&skill).join("\n"))
}

fn assert_requests_fit(scene: &Scene, vendor: &str) {
    let records: Vec<Value> = scene.alcove(&["ledger", "--json"]).succeeds().events();
    assert_eq!(
        python(scene, "vendor_requests.py", &json!([vendor, records])),
        json!({"faults": [], "checked_any": true})
    );
}

#[test]
fn until_they_are_connected_the_model_hears_nothing_of_them_and_cannot_connect_them() {
    let scene = Scene::new();
    let model = Script::new([bash(
        "alcove mail search; alcove connect github; alcove mcp add x -- cat; true",
    )]);
    scene.run(&model).succeeds();
    let prompt = model.messages()[0].to_string();
    assert!(
        ["mail", "calendar", "github"].iter().all(|name| !prompt.contains(&format!("\\n{name}:")))
    );
    assert_eq!(
        model.results()[0].to_lowercase().matches("only the user").count(),
        3,
        "{:?}",
        model.results()
    );
    scene.alcove(&["skills", "show", "mail"]).succeeds().says("alcove mail search");
    connect(&scene, &["caldav", "--url", "http://dav.invalid", "--user", "me"])
        .says("not encrypted");
}
