//! An engine that dies, and a download of its model that is killed.

use std::path::Path;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::{Picture, assert_at_rest, assert_explains, assert_undo_restores};
use crate::downloads::{gguf, hub, models_in};
use crate::support::{Finish, Outgoing, Scene, tool, wait_until, walk};

/// Each word of `plan` is the end of one engine: `load`, or a signal in the middle of its answer.
fn scene(plan: &str) -> Scene {
    let scene = Scene::new();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/python/dying_engine.py");
    let plan = scene.write("../outside/plan", plan);
    let serve = format!("exec {:?} {script:?} {plan:?} \"$@\"", tool("python"));
    scene.executable(
        "../outside/bin/llama-server",
        &format!("#!/bin/sh\ncase $1 in --model) {serve};; *) echo 'version: 20000 (abc)';; esac"),
    );
    scene.write("../outside/m.gguf", gguf("llama"));
    scene.settings("keep_warm_seconds = 0");
    scene
}

fn run(scene: &Scene) -> Command {
    scene.alcove(&["run", "--offline", "--model", "../outside/m.gguf", "Do the task."])
}

/// The call ran once, and the words that were cut off are no part of the conversation.
fn assert_whole(scene: &Scene) {
    assert_eq!(scene.read("made").unwrap(), "once\n");
    let log = scene.alcove(&["export", &scene.conversations()[0]]).succeeds().says("whole answer");
    assert!(!log.stdout.contains("Half an"));
    assert_undo_restores(scene, &Picture::new());
    assert_at_rest(scene);
}

#[test]
fn an_engine_that_dies_while_loading_is_quoted_and_the_next_run_starts_afresh() {
    let scene = scene("load load load load");
    assert_explains(&run(&scene).ends(), "tensor data is not within the file", "engine.log");
    assert_at_rest(&scene);
    scene.write("../outside/plan", "");
    run(&scene).succeeds();
    assert_whole(&scene);
}

#[test]
fn an_engine_that_dies_in_an_answer_is_restarted_and_no_call_is_repeated() {
    let scene = scene("SIGSEGV SIGKILL");
    let ended = run(&scene).succeeds().says("signal 11").says("The engine was killed");
    assert_eq!(ended.stdout, "The whole answer.\n");
    assert_whole(&scene);
}

#[test]
fn an_engine_that_keeps_dying_ends_the_turn_which_can_be_resumed() {
    for (plan, cause, next_step) in [
        ("SIGKILL ".repeat(9), "ran out of memory", "--context"),
        ("SIGABRT load load load".into(), "tensor data", "engine.log"),
    ] {
        let scene = scene(&plan);
        assert_explains(&run(&scene).ends(), cause, next_step);
        scene.write("../outside/plan", "");
        scene.alcove(&["resume", "--offline"]).succeeds();
        assert_whole(&scene);
    }
}

#[test]
fn a_killed_download_is_completed_even_by_a_server_that_cannot_resume() {
    for can_resume in [true, false] {
        let (scene, served) = (scene(""), AtomicUsize::new(0));
        // The first request is for the header alone.
        let hub = hub(gguf("llama"), gguf("llama").len() as u64, move |reply| {
            match served.fetch_add(1, Ordering::SeqCst) {
                1 => Outgoing { cut_at: Some(100_000), hang: true, ..reply },
                _ if can_resume => reply,
                _ => Outgoing { status: 200, body: gguf("llama"), ..reply },
            }
        });
        let mut setup = scene.alcove(&["setup", "--yes", "--model", "a/b"]);
        scene.settings("offer_native_engine = false\n[toolbox]\noffer = false");
        let (mut first, home) =
            (setup.env("HF_ENDPOINT", &hub.url).spawn().unwrap(), scene.root.join("home"));
        wait_until("a third has come", || {
            walk(&home)
                .iter()
                .any(|path| path.metadata().is_ok_and(|status| status.len() == 100_000))
        });
        first.kill().and_then(|()| first.wait()).unwrap();
        assert_eq!(models_in(&home).len(), 0);
        setup.succeeds();
        assert_eq!(hub.seen().last().unwrap().headers["range"], "bytes=100000-");
        assert_eq!(models_in(&home), [gguf("llama")]);
        assert_at_rest(&scene);
    }
}
