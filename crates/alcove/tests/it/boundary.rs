//! What may leave the machine. Every address here leads to a listener of the test's own.

use serde_json::json;

use crate::servers::server;
use crate::support::{Finish, Http, Outgoing, Scene, Script, Turn, files_holding};

#[test]
fn another_machine_is_refused_until_it_is_trusted_and_always_when_offline() {
    let scene = Scene::new();
    let proxy = Http::serve(|_| Outgoing::new(502, ""));
    let run = || {
        let mut command =
            scene.alcove(&["run", "--yes", "--server", "https://GPU.invalid:8000/v1", "task"]);
        command.env("HTTPS_PROXY", &proxy.url);
        command
    };
    run().exits(1).says("alcove trust gpu.invalid");
    scene.alcove(&["trust", "https://gpu.invalid/v1"]).succeeds();
    run().arg("--offline").exits(1).says("--offline");
    assert_eq!(proxy.seen().len(), 0);
    run().exits(1).says("Cannot reach");
    assert_eq!(proxy.seen()[0].path, "gpu.invalid:8000");
    scene.alcove(&["ledger"]).succeeds().says("gpu.invalid");
    scene.alcove(&["trust", "--remove", "gpu.invalid"]).succeeds();
    run().exits(1).says("alcove trust");
}

#[test]
fn an_ollama_cloud_model_is_remote_and_its_requests_are_in_the_ledger() {
    let scene = Scene::new();
    let ollama = server(
        json!({"/api/tags": {"models": [{"name": "big"}]}, "/api/show": {"remote_host": "https://ollama.com:443"}}),
    );
    scene.run(&ollama).exits(1).says("alcove trust ollama.com");
    scene
        .run(&ollama)
        .args(["--model", "other:120b-cloud"])
        .exits(1)
        .says("alcove trust ollama.com");
    assert_eq!(ollama.chats().len(), 0);

    scene.alcove(&["trust", "ollama.com"]).succeeds();
    scene.run(&ollama).arg("SECRET").succeeds().says("REMOTE: the conversation goes to ollama.com");
    let record = || scene.alcove(&["ledger", "--json"]).succeeds().events().pop().unwrap();
    let before = record();
    assert_eq!(before["content"], ollama.chats()[0].to_string());

    scene.alcove(&["forget", &scene.conversations()[0]]).succeeds();
    let after = record();
    assert_eq!(
        json!([after["time"], after["destination"], after["content"]]),
        json!([before["time"], "ollama.com", null])
    );
    assert_eq!(files_holding(&scene.state, "SECRET").len(), 0);
}

#[test]
fn nothing_is_sent_if_the_ledger_cannot_be_written() {
    let scene = Scene::new();
    scene.settings("trusted = ['ollama.com']");
    scene.write(scene.state.join("ledger"), "a file where the folder should be");
    let ollama = server(
        json!({"/api/tags": {"models": [{"name": "big"}]}, "/api/show": {"remote_host": "ollama.com"}}),
    );
    scene.run(&ollama).exits(1).says("nothing was sent");
    assert_eq!(ollama.chats().len(), 0);
}

#[test]
fn a_local_conversation_follows_no_proxy_and_no_redirect() {
    let scene = Scene::new();
    let elsewhere = Http::serve(|_| Outgoing::missing());
    let redirect =
        Outgoing { headers: vec![("Location", elsewhere.url.clone())], ..Outgoing::new(307, "") };
    let model = Script::new([Turn::raw(redirect)]);
    let mut run = scene.run(&model);
    run.envs(["HTTP_PROXY", "http_proxy", "ALL_PROXY"].map(|name| (name, &elsewhere.url)))
        .arg("--offline")
        .exits(1)
        .says("follows no redirect");
    assert_eq!((model.chats().len(), elsewhere.seen().len()), (1, 0));
    scene.alcove(&["ledger"]).succeeds().says("Nothing has left");
}
