//! The real llama.cpp, converter, model and Ollama. One install, from an empty home, serves them all.

use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::downloads::{gguf, hub, models_in};
use crate::support::{
    Ended, Finish, Scene, processes_with, python, signal, tool, wait_until, walk,
};
use crate::templates;

const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
const TASK: &str = "How many lines has notes.txt?";

struct Real {
    scene: Scene,
}

/// Ended with the test, whatever becomes of that.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        signal(self.0.id(), Signal::TERM);
        self.0.wait().unwrap();
    }
}

/// With the machine's own settings for proxies, mirrors and certificates.
pub fn online(mut command: Command) -> Command {
    let is_network_setting = |name: &str| {
        ["SSL_", "PIP_", "HF_ENDPOINT"].iter().any(|start| name.starts_with(start))
            || name.to_lowercase().ends_with("_proxy")
    };
    command.envs(std::env::vars().filter(|(name, _)| is_network_setting(name)));
    command
}

impl Real {
    fn alcove(&self, arguments: &[&str]) -> Command {
        online(self.scene.alcove(arguments))
    }

    fn run(&self, flags: &[&str]) -> Command {
        let mut command = self.alcove(&["run", "--json", "--max-steps", "6", TASK]);
        command.args(flags);
        command
    }

    fn file(&self, name: &str) -> PathBuf {
        walk(&self.scene.root)
            .into_iter()
            .find(|path| path.ends_with(name) && !path.to_string_lossy().contains("/packages/"))
            .unwrap()
    }

    fn engines(&self) -> Vec<u32> {
        processes_with(&format!("{}\0--model", self.file("bin/llama-server").display()))
    }
}

impl Drop for Real {
    fn drop(&mut self) {
        self.alcove(&["models", "stop"]).ends();
    }
}

/// A model this small may get the task wrong, but the machinery must run its calls and end cleanly.
#[track_caller]
fn assert_ran_a_tool(ended: &Ended) -> Vec<Value> {
    let events = ended.events();
    assert!(
        matches!(ended.code, Some(0 | 3))
            && events.iter().any(|event| event["type"] == "tool_result"),
        "{ended:#?}"
    );
    events
}

fn free_port() -> String {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string()
}

#[test]
fn from_an_empty_home_to_real_tool_calls() {
    let real = Real { scene: Scene::new() };
    real.scene.write("notes.txt", "one\ntwo\nthree\n");
    real.run(&["--model", MODEL]).exits(1).says("needs to download").says("--yes");
    let first = real.run(&["--yes", "--model", MODEL]).ends().says("Converting");
    assert!(
        assert_ran_a_tool(&first)
            .iter()
            .any(|event| event["type"] == "started" && event["model"]["native_tools"] == false)
    );

    the_engine_is_private_shared_and_warm(&real);
    the_engine_comes_back_after_a_crash(&real);
    the_prompt_is_read_while_the_person_types(&real);
    a_resumed_conversation_gets_its_cache_back_from_the_disk(&real);
    local_files_and_folders_are_models_too(&real);
    an_unknown_architecture_is_not_downloaded(&real);
    a_llama_server_of_ones_own_works(&real);
    the_real_cache_holds_with_real_templates(&real);
    ollama_works(&real);
}

fn the_engine_is_private_shared_and_warm(real: &Real) {
    let engines = real.engines();
    assert_eq!(engines.len(), 1);
    assert_eq!(real.scene.mode(real.file("engine.sock").parent().unwrap()), 0o700);
    let ledger = real.alcove(&["ledger"]).succeeds().stdout;
    for run in [(); 3].map(|()| real.run(&["--model", MODEL]).spawn().unwrap()) {
        let events = assert_ran_a_tool(&Ended::of(run));
        assert!(events.iter().any(|event| event["cached_tokens"].as_u64() > Some(100)));
    }
    assert_eq!((real.engines(), real.alcove(&["ledger"]).succeeds().stdout), (engines, ledger));
}

fn the_engine_comes_back_after_a_crash(real: &Real) {
    use std::io::BufRead;
    let mut run = real.run(&["--offline", "--model", MODEL]).spawn().unwrap();
    let mut lines = std::io::BufReader::new(run.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.any(|line| line.contains("\"started\"")));
    signal(real.engines()[0], Signal::KILL);
    let rest: String = lines.collect();
    assert!(rest.contains("Restarting it") && rest.contains("tool_result"), "{rest}");
    Ended::of(run);
}

fn the_prompt_is_read_while_the_person_types(real: &Real) {
    real.alcove(&["models", "stop"]).succeeds();
    let _page = Server(real.alcove(&["ui", "--no-open", "--model", MODEL]).spawn().unwrap());
    wait_until("the engine has read the prompt", || {
        let mut logs = walk(&real.scene.state.join("runtime/running"))
            .into_iter()
            .filter(|path| path.ends_with("engine.log"));
        logs.any(|log| {
            std::fs::read_to_string(log).is_ok_and(|text| text.contains("prompt eval time"))
        })
    });
    let events = assert_ran_a_tool(&real.run(&["--model", MODEL]).ends());
    let first = events.iter().find(|event| event["type"] == "usage").unwrap();
    assert!(first["cached_tokens"].as_u64() > Some(100), "{first}");
}

fn a_resumed_conversation_gets_its_cache_back_from_the_disk(real: &Real) {
    let turn = |arguments: &[&str]| {
        let flags = ["--json", "--max-steps", "1", "--model", MODEL];
        let events = real.alcove(&[arguments, &flags].concat()).ends().events();
        let usage = events.iter().find(|event| event["type"] == "usage").unwrap();
        let id = events.last().unwrap()["conversation"].as_str().unwrap().to_owned();
        (id, usage["cached_tokens"].as_u64().unwrap())
    };
    let caches = || {
        let files = walk(&real.scene.state.join("runtime/caches"));
        files.into_iter().filter(|path| path.is_file()).count()
    };
    let figures = String::from_iter((1000..1350).map(|number| format!(" {number}")));
    let (id, _) = turn(&["run", &format!("How many figures are these?{figures}")]);
    assert_eq!(caches(), 0);
    real.alcove(&["models", "stop"]).succeeds();
    assert_eq!(caches(), 1);
    assert!(turn(&["resume", &id, "Say hello."]).1 > 2000);

    // Another conversation takes the slot before the engine stops.
    std::fs::remove_file(walk(&real.scene.state.join("runtime/caches").join(&id)).pop().unwrap())
        .unwrap();
    turn(&["run", "Say hello."]);
    real.alcove(&["models", "stop"]).succeeds();
    assert!(turn(&["resume", &id, "Say it again."]).1 > 2000);

    real.alcove(&["forget", &id]).succeeds();
    assert_eq!(caches(), 0);
}

fn local_files_and_folders_are_models_too(real: &Real) {
    real.scene.settings("keep_warm_seconds = 1");
    let converted = real.file("model.gguf");
    assert_ran_a_tool(&real.run(&["--offline", "--model", converted.to_str().unwrap()]).ends());
    wait_until("the idle engine ends", || real.engines().is_empty());

    let weights = real.file("model.safetensors");
    let setup = || {
        real.alcove(&["setup", "--offline", "--model", weights.parent().unwrap().to_str().unwrap()])
            .succeeds()
    };
    setup().says("Converting");
    assert!(!setup().stderr.contains("Converting"));
}

fn an_unknown_architecture_is_not_downloaded(real: &Real) {
    let file = gguf("no-such-architecture");
    let hub = hub(file.clone(), file.len() as u64, |reply| reply);
    real.alcove(&["setup", "--yes", "--model", "a/b"])
        .env("HF_ENDPOINT", &hub.url)
        .env("NO_PROXY", "127.0.0.1")
        .exits(1)
        .says("no-such-architecture");
    assert_eq!(models_in(&real.scene.root.join("home")).len(), 0);
}

fn llama_server(real: &Real, flags: &[&str]) -> (Server, String) {
    let port = free_port();
    let mut command = real.scene.command(real.file("bin/llama-server"));
    command
        .arg("--model")
        .arg(real.file("model.gguf"))
        .args(["--port", &port, "--parallel", "1", "--offline"])
        .args(flags);
    let server = Server(command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    let url = format!("http://localhost:{port}");
    wait_until("it has loaded", || {
        real.alcove(&["doctor", "--server", &url]).ends().code == Some(0)
    });
    (server, url)
}

fn a_llama_server_of_ones_own_works(real: &Real) {
    let (_server, url) = llama_server(real, &["--ctx-size", "3072"]);
    assert_eq!(
        assert_ran_a_tool(&real.run(&["--server", &url]).ends())[0]["model"]["window"],
        3072
    );
}

/// The toy model cannot call tools in these formats, so a scripted conversation is replayed to it.
fn the_real_cache_holds_with_real_templates(real: &Real) {
    for family in [&templates::FAMILIES[2], &templates::FAMILIES[3]] {
        let file = templates::folder().join(family.template);
        let (_server, url) = llama_server(
            real,
            &["--ctx-size", "8192", "--chat-template-file", file.to_str().unwrap()],
        );
        let mut requests = templates::conversation(family);
        // As a request for a summary is: the same, but for what is added and what is allowed.
        let mut summary = requests.last().unwrap().clone();
        summary["messages"].as_array_mut().unwrap().extend([
            json!({"role": "assistant", "content": "Done."}),
            json!({"role": "user", "content": "Sum up."}),
        ]);
        (summary["tool_choice"], summary["chat_template_kwargs"]["enable_thinking"]) =
            (json!("none"), json!(false));
        requests.push(summary);
        let counts = python(&real.scene, "replay.py", &json!({"url": url, "requests": requests}));
        let counts: Vec<(u64, u64)> = serde_json::from_value(counts).unwrap();
        println!("{}: (cached, whole) = {counts:?}", family.name);
        // Where the last prompt ended, its closing tokens can merge with what now follows.
        assert!(
            counts.windows(2).all(|pair| pair[1].0 + 2 >= pair[0].1),
            "{}: {counts:?}",
            family.name
        );
    }
}

fn ollama_works(real: &Real) {
    let host = format!("127.0.0.1:{}", free_port());
    let ollama = |arguments: &[&str]| {
        let mut command = real.scene.command(tool("ollama"));
        command.args(arguments).env("OLLAMA_HOST", &host).env("OLLAMA_NO_CLOUD", "1");
        command
    };
    let _server =
        Server(ollama(&["serve"]).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap());
    wait_until("Ollama is up", || ollama(&["list"]).ends().code == Some(0));
    let recipe = real
        .scene
        .write("../outside/Modelfile", format!("FROM {}", real.file("model.gguf").display()));
    ollama(&["create", "tiny", "-f", recipe.to_str().unwrap()]).succeeds();
    let events = assert_ran_a_tool(
        &real.run(&["--server", &format!("http://{host}/v1"), "--context", "6144"]).ends(),
    );
    assert_eq!(events[0]["model"]["window"], 6144);
    ollama(&["ps"]).succeeds().says("6144");
}

#[test]
#[ignore = "slow: scripts/test --slow"]
fn setup_builds_a_faster_engine_while_the_stock_one_serves() {
    let real = Real { scene: Scene::new() };
    real.scene.write("notes.txt", "one\ntwo\nthree\n");
    real.alcove(&["setup", "--yes", "--default", "--model", MODEL]).succeeds().says("being built");
    real.alcove(&["doctor"]).succeeds().says("a faster one is being built");
    real.alcove(&["uninstall", "--confirm"]).exits(1).says("at work");
    assert_ran_a_tool(&real.run(&["--offline"]).ends());

    real.alcove(&["setup", "--engine", "--offline"]).succeeds();
    assert!(!real.scene.state.join("runtime/building/toolchain").exists());
    assert_ran_a_tool(&real.run(&["--offline"]).ends());
    let native = real.scene.state.join("runtime/engines/native-");
    assert_eq!(processes_with(native.to_str().unwrap()).len(), 1);

    let tuned = real.alcove(&["setup", "--tune", "--offline"]).succeeds().says("ngram-mod").stdout;
    assert!(!tuned.contains("failed"), "{tuned}");
    assert_ran_a_tool(&real.run(&["--offline"]).ends());
    let kept = tuned.split_once("on this engine: ").unwrap().1.trim_end().trim_end_matches('.');
    let speculates =
        processes_with("--spec-type").contains(&processes_with(native.to_str().unwrap())[0]);
    assert_eq!(speculates, kept.contains("--spec-type"));
}
