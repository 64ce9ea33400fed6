//! The hub's side of set-up, against a stand-in hub and an engine on `PATH` that serves nothing.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{Finish, Http, Incoming, Outgoing, Scene, walk};

const COMMIT: &str = "0123456789012345678901234567890123456789";

pub fn gguf(architecture: &str) -> Vec<u8> {
    let text = |text: &str| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
    let header = [
        b"GGUF\x03\0\0\0".to_vec(),
        vec![0; 8],
        1u64.to_le_bytes().into(),
        text("general.architecture"),
        vec![8, 0, 0, 0],
        text(architecture),
    ];
    header.concat().into_iter().chain((0..=255).cycle().take(300_000)).collect()
}

/// Serves `file` as `a/b`'s one model, listed as `size` bytes. `alter` can spoil its delivery.
pub fn hub(
    file: Vec<u8>,
    size: u64,
    alter: impl Fn(Outgoing) -> Outgoing + Send + Sync + 'static,
) -> Http {
    let listing = json!([{"type": "file", "path": "m-Q4_K_M.gguf", "oid": COMMIT, "size": size, "lfs": {"oid": hex::encode(Sha256::digest(&file))}}]);
    Http::serve(move |request| match request.path.split('/').collect::<Vec<_>>()[1..] {
        ["api", "models", "a", "b", "revision", "main"] => {
            Outgoing::new(200, json!({"sha": COMMIT}))
        }
        ["api", "models", "a", "b", "tree", _] => Outgoing::new(200, &listing),
        ["a", "b", "resolve", COMMIT, "m-Q4_K_M.gguf"] => {
            let from = resumed_from(request);
            alter(Outgoing {
                status: if from > 0 { 206 } else { 200 },
                body: file[from..].to_vec(),
                ..Outgoing::default()
            })
        }
        _ => Outgoing::new(403, "no"),
    })
}

fn resumed_from(request: &Incoming) -> usize {
    request.headers.get("range").map_or(0, |range| {
        range.trim_start_matches("bytes=").trim_end_matches('-').parse().unwrap()
    })
}

fn usual_hub(alter: impl Fn(Outgoing) -> Outgoing + Send + Sync + 'static) -> Http {
    hub(gguf("llama"), gguf("llama").len() as u64, alter)
}

/// `serve` is what the engine does when it is asked to serve.
fn scene_with_engine(serve: &str) -> Scene {
    let scene = Scene::new();
    // Or each test would install the real one.
    scene.settings("[toolbox]\noffer = false");
    scene.executable(
        "../outside/bin/llama-server",
        &format!("#!/bin/sh\ncase $1 in --model) {serve};; *) echo 'version: 20000 (abc)';; esac"),
    );
    scene
}

fn setup(scene: &Scene, hub: &Http) -> Command {
    let mut command = scene.alcove(&["setup", "--model", "a/b"]);
    command.env("HF_ENDPOINT", &hub.url);
    command
}

pub fn models_in(folder: &std::path::Path) -> Vec<Vec<u8>> {
    walk(folder)
        .iter()
        .filter(|path| path.ends_with("m-Q4_K_M.gguf"))
        .map(|path| std::fs::read(path).unwrap())
        .collect()
}

#[test]
fn a_download_is_sized_and_agreed_to_and_lands_in_the_usual_cache() {
    let (scene, hub) = (scene_with_engine("exit"), usual_hub(|reply| reply));
    setup(&scene, &hub).exits(1).says("300.1 kB").says("--yes");
    assert_eq!(models_in(&scene.root).len(), 0);
    setup(&scene, &hub).arg("--yes").env("HF_TOKEN", "hf_token").succeeds().says("b20000");
    assert_eq!(
        models_in(
            &scene
                .root
                .join(format!("home/.cache/huggingface/hub/models--a--b/snapshots/{COMMIT}"))
        ),
        [gguf("llama")]
    );
    assert_eq!(hub.seen().last().unwrap().headers["authorization"], "Bearer hf_token");
    scene.alcove(&["ledger"]).succeeds().says("download a/b");

    // The cache serves another Alcove home, with no request at all.
    let requests = hub.seen().len();
    setup(&scene, &hub).succeeds();
    setup(&scene, &hub).env("ALCOVE_HOME", scene.outside.join("one")).arg("--offline").succeeds();
    setup(&scene, &hub)
        .env("ALCOVE_HOME", scene.outside.join("two"))
        .env("HF_HUB_OFFLINE", "1")
        .succeeds();
    assert_eq!(hub.seen().len(), requests);
    scene.alcove(&["models"]).succeeds().says("a/b");
    scene.alcove(&["models", "remove", "a/b"]).succeeds();
    assert!(!scene.alcove(&["models"]).succeeds().stdout.contains("a/b"));
}

#[test]
fn a_cut_download_goes_on_from_where_it_stopped() {
    let scene = scene_with_engine("exit");
    let served = Arc::new(AtomicUsize::new(0));
    let count = served.clone();
    // The header's peek, a third of the file, and then nothing until the person tries again.
    let hub = usual_hub(move |reply| match count.fetch_add(1, Ordering::SeqCst) {
        2..100 => Outgoing::new(503, ""),
        _ => Outgoing { cut_at: Some(100_000), ..reply },
    });
    setup(&scene, &hub).arg("--yes").env("HF_HOME", &scene.outside).exits(1);
    served.store(100, Ordering::SeqCst);
    setup(&scene, &hub).arg("--yes").env("HF_HOME", &scene.outside).succeeds().says("200.1 kB");
    assert_eq!(models_in(&scene.outside.join("hub")), [gguf("llama")]);
    assert_eq!(
        hub.seen().iter().rev().take(3).map(resumed_from).collect::<Vec<_>>(),
        [300_000, 200_000, 100_000]
    );
}

#[test]
fn a_damaged_download_is_never_used() {
    let scene = scene_with_engine("exit");
    let hub = usual_hub(|mut reply| {
        reply.body[9000] ^= 1;
        reply
    });
    setup(&scene, &hub).arg("--yes").exits(1).says("arrived damaged");
    assert!(
        walk(&scene.root.join("home"))
            .iter()
            .all(|path| path.is_dir() || path.metadata().unwrap().len() == 0)
    );
}

#[test]
fn the_token_does_not_follow_a_redirect_but_the_ledger_does() {
    let scene = scene_with_engine("exit");
    let storage =
        Http::serve(|_| Outgoing { status: 200, body: gguf("llama"), ..Outgoing::default() });
    let location = format!("{}/stored?signature=hunter2", storage.url);
    let hub = usual_hub(move |_| Outgoing {
        headers: vec![("Location", location.clone())],
        ..Outgoing::new(302, "")
    });
    setup(&scene, &hub).arg("--yes").env("HF_TOKEN", "hf_token").succeeds();
    assert!(storage.seen().iter().all(|request| !request.headers.contains_key("authorization")));
    assert!(
        !scene
            .alcove(&["ledger", "--json"])
            .succeeds()
            .says("GET /stored")
            .stdout
            .contains("hunter2")
    );
}

#[test]
fn a_model_too_large_for_the_memory_or_the_disk_is_refused_before_it_is_fetched() {
    let (scene, hub) = (scene_with_engine("exit"), hub(gguf("llama"), 1 << 55, |reply| reply));
    setup(&scene, &hub).arg("--yes").exits(1).says("of memory");
    setup(&scene, &hub).args(["--yes", "--context", "4096"]).exits(1).says("of disk space");
    assert_eq!(walk(&scene.root.join("home")).len(), 0);
}

#[test]
fn a_refusal_names_the_model_and_the_alternatives() {
    let (scene, hub) = (scene_with_engine("exit"), usual_hub(|reply| reply));
    let mut run = scene.alcove(&["run", "--yes", "--model", "qwen3.5-9b", "task"]);
    run.env("HF_ENDPOINT", &hub.url)
        .exits(1)
        .says("The hub refused unsloth/Qwen3.5-9B-GGUF")
        .says("alcove setup --default --");
    let requests = hub.seen().len();
    setup(&scene, &hub).args(["--yes", "--offline"]).exits(1).says("--offline");
    assert_eq!(hub.seen().len(), requests);
}

#[test]
fn the_default_model_follows_the_gpu_that_the_engine_can_use() {
    for (device, large_model_wanted) in [
        ("CUDA0: Card (48000 MiB, 47000 MiB free)", true),
        ("BLAS: MKL (0 MiB, 0 MiB free)", false),
    ] {
        let (scene, hub) = (Scene::new(), usual_hub(|reply| reply));
        scene.executable("../outside/bin/nvidia-smi", "#!/bin/sh\necho 'Card, 47000'");
        scene.executable(
            "../outside/bin/llama-server",
            &format!(
                "#!/bin/sh\nprintf 'version: 20000 (abc)\\nAvailable devices:\\n  {device}\\n'"
            ),
        );
        let ended = scene.alcove(&["setup"]).env("HF_ENDPOINT", &hub.url).exits(1);
        assert_eq!(
            hub.seen().iter().any(|request| request.path.contains("Qwen3.8-27B")),
            large_model_wanted
        );
        assert_eq!(
            ended.stderr.contains("Passing over qwen3.8-27b"),
            !large_model_wanted,
            "{ended:?}"
        );
    }
}

#[test]
fn running_out_of_memory_is_explained() {
    let scene = scene_with_engine("echo 'cudaMalloc failed: out of memory' >&2; exit 1");
    scene.write("../outside/m.gguf", gguf("llama"));
    scene
        .alcove(&["run", "--model", "../outside/m.gguf", "--context", "32768", "task"])
        .exits(1)
        .says("ran out of memory")
        .says("--context 16384");
    scene.write("../outside/m.gguf", "<html>");
    scene.alcove(&["run", "--model", "../outside/m.gguf", "task"]).exits(1).says("not a GGUF file");
}

#[test]
fn an_engine_in_the_workspace_is_never_run() {
    let scene = Scene::new();
    scene.executable(
        "bin/llama-server",
        &format!("#!/bin/sh\n: > {}/ran; echo 'version: 20000 (abc)'", scene.outside.display()),
    );
    scene.write("../outside/m.gguf", gguf("llama"));
    for arguments in [&["run", "task"][..], &["setup"], &["doctor"]] {
        scene
            .alcove(arguments)
            .args(["--offline", "--model", "../outside/m.gguf"])
            .env("PATH", format!("bin:{}/bin", scene.work.display()))
            .ends();
        assert_eq!(scene.read("../outside/ran"), None, "{arguments:?}");
    }
}
