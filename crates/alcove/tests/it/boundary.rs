//! What may leave the machine. Every address here leads to a listener of the test's own.

use serde_json::json;

use crate::servers::server;
use crate::support::{
    Finish, Http, Outgoing, Scene, Script, Turn, bash, files_holding, read, tool,
};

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

#[test]
fn traced_by_its_system_calls_a_default_run_connects_to_the_model_alone() {
    let (scene, trace) = (Scene::new(), "../outside/trace");
    scene.write("notes.txt", "The notice period is one month.");
    let model = Script::new([read("notes.txt"), bash("alcove find notice > found.txt")]);
    let mut traced = scene.command(tool("strace"));
    traced
        .args(["-f", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-o", trace])
        .arg(scene.program());
    traced.args(["run", "--yes", "--server", &model.url, "Do the task."]);
    traced
        .envs(
            ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "BRAVE_API_KEY", "GITHUB_TOKEN"]
                .map(|name| (name, "key")),
        )
        .succeeds();
    assert!(scene.read("found.txt").unwrap().contains("one month"));
    let (trace, port) = (scene.read(trace).unwrap(), model.url.rsplit(':').next().unwrap());
    let addressed = Vec::from_iter(trace.lines().filter(|line| line.contains("sa_family=")));
    let own = format!("sin_port=htons({port}), sin_addr=inet_addr(\"127.0.0.1\")");
    assert!(
        !addressed.is_empty() && addressed.iter().all(|line| line.contains(&own)),
        "{addressed:#?}"
    );
}
