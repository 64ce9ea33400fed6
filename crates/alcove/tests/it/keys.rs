//! Where keys are kept.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::support::{
    Finish, Http, Outgoing, Running, Scene, Script, bash, call, files_holding,
    install_blind_classifier, wait_until,
};

const KEY: &str = "kept-key-4711";

/// Returns the key that arrived, with what a tool could see of it.
fn use_key(scene: &Scene, variables: &[(&str, &str)], place: &str) -> (String, String) {
    let advisor = Http::serve(|_| Outgoing::missing());
    install_blind_classifier(scene);
    let key =
        std::fs::File::open(scene.write(scene.outside.join("key"), format!("{KEY}\r\n"))).unwrap();
    let mut enable = scene.alcove(&[
        "enable",
        "advisor",
        "--model",
        "m",
        "--url",
        &advisor.url,
        "--approve",
        "auto",
        "--key-file",
        "-",
    ]);
    enable.envs(variables.iter().copied()).stdin(key).succeeds().says(place);
    let model = Script::new([
        bash(&format!("env; cat {}/keys/*; true", scene.state.display())),
        call("advisor", json!({"question": "How?"})),
    ]);
    scene.run(&model).envs(variables.iter().copied()).succeeds();
    (advisor.seen()[0].headers["authorization"].clone(), model.context())
}

#[test]
fn without_a_keyring_a_key_is_in_a_file_that_only_its_owner_can_read() {
    let scene = Scene::new();
    let (arrived, seen) = use_key(&scene, &[], "only you can read");
    assert!(arrived.ends_with(KEY) && !seen.contains(KEY));
    let files = files_holding(&scene.state, KEY);
    assert_eq!((files.len(), scene.mode(&files[0])), (1, 0o600));
}

#[test]
fn with_a_real_keyring_no_file_has_the_key() {
    let scene = Scene::new();
    let address = format!("unix:path={}/bus", scene.outside.display());
    let mut bus = Running::start(scene.command("dbus-daemon").args([
        "--session",
        "--nofork",
        "--print-address",
        "--address",
        &address,
    ]));
    BufReader::new(bus.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
    let session = [("DBUS_SESSION_BUS_ADDRESS", &*address)];
    let password =
        std::fs::File::open(scene.write(scene.outside.join("password"), "login")).unwrap();
    let mut keyring = scene.command("gnome-keyring-daemon");
    let _keyring = Running::start(
        keyring
            .args(["--foreground", "--unlock", "--components=secrets"])
            .envs(session)
            .stdin(password)
            .stderr(Stdio::null()),
    );
    wait_until("the keyring is up", || {
        let mut names = scene.command("dbus-send");
        names.args([
            "--print-reply",
            "--dest=org.freedesktop.DBus",
            "/",
            "org.freedesktop.DBus.ListNames",
        ]);
        names.envs(session).ends().stdout.contains("org.freedesktop.secrets")
    });
    let (arrived, seen) = use_key(&scene, &session, "the system's keyring");
    assert!(arrived.ends_with(KEY) && !seen.contains(KEY) && !seen.contains("DBUS"));
    assert_eq!(files_holding(&scene.state, KEY).len(), 0);
    scene
        .run(&Script::new([call("advisor", json!({"question": "How?"}))]))
        .succeeds()
        .says("desktop session");
    scene.alcove(&["disable", "advisor"]).envs(session).succeeds();
}
