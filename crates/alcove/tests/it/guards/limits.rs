use rustix::process::Signal;

use super::{everywhere, scene};
use crate::support::{Ended, Finish, Scene, User, processes_with, signal, wait_until};

/// A way to sleep that no other test's process shares.
fn marked_sleep() -> (String, String) {
    let mark = format!("30.{}", fastrand::u64(1 << 40..));
    (format!("sleep {mark}"), format!("sleep\0{mark}"))
}

#[test]
fn nothing_outlives_a_call() {
    everywhere(|scene, abi| {
        let (sleep, mark) = marked_sleep();
        let line = format!(
            "{sleep} & setsid nohup bash -c '({sleep} &); trap \"\" TERM HUP; touch up; {sleep}' >/dev/null 2>&1 & until [ -e up ]; do :; done"
        );
        scene.shell(&line).env("ALCOVE_LANDLOCK_ABI", abi).succeeds();
        assert_eq!(processes_with(&mark), [0; 0]);
    });
}

#[test]
fn nothing_outlives_a_harness_that_was_killed() {
    let scene = Scene::new();
    let (sleep, mark) = marked_sleep();
    let harness = scene.shell(&format!("setsid {sleep} & {sleep}; true")).spawn().unwrap();
    wait_until("both run", || processes_with(&mark).len() == 2);
    signal(harness.id(), Signal::KILL);
    Ended::of(harness);
    let killed = std::time::Instant::now();
    wait_until("both are gone", || processes_with(&mark).is_empty());
    assert!(killed.elapsed().as_secs() < 20, "they ended by themselves");
}

#[test]
fn each_limit_ends_the_command_and_is_named() {
    for user in User::all() {
        let scene = scene(user);
        scene.settings(
            "[tools]\nmemory = '200 MiB'\nprocesses = 20\nfile_size = '1 MB'\noutput = '1 MB'",
        );
        scene.shell("./probe private-memory 50").succeeds();
        scene.shell("./probe private-memory 300").exits(1);
        scene.shell("./probe shared-mapping 300").exits(137).says("memory limit");
        scene
            .shell("for n in 1 2 3; do ./probe shared-mapping 90 & done; wait")
            .exits(137)
            .says("memory limit");
        let (sleep, mark) = marked_sleep();
        scene
            .shell(&format!("for n in $(seq 30); do {sleep} & done; wait"))
            .exits(137)
            .says("20 processes");
        assert_eq!(processes_with(&mark), [0; 0]);
        assert!(scene.shell("yes").exits(137).says("output limit").stdout.len() < 1_100_000);
        scene.shell("yes > big").ends();
        assert_eq!(scene.read("big").unwrap().len(), 1_000_000);
        scene.settings("[tools]\nseconds = 1");
        scene.shell("echo so far; sleep 30").exits(124).says("time limit").says("so far");
    }
}

#[test]
fn without_a_sandbox_no_tool_runs() {
    let scene = Scene::new();
    for (abi, why) in [("0", "has no Landlock"), ("1", "too old")] {
        scene
            .shell("touch made")
            .env("ALCOVE_LANDLOCK_ABI", abi)
            .exits(1)
            .says("no tool will run")
            .says(why);
        scene.alcove(&["doctor"]).env("ALCOVE_LANDLOCK_ABI", abi).exits(1).says(why);
    }
    assert_eq!(scene.read("made"), None);
}

#[test]
fn the_home_folder_and_alcoves_state_are_refused() {
    let scene = Scene::new();
    scene.settings("");
    std::os::unix::fs::symlink(scene.root.join("home"), scene.outside.join("link")).unwrap();
    for flag in ["-C", "--read", "--write"] {
        for (folder, why) in [
            ("../home", "home folder"),
            ("../outside/link", "home folder"),
            ("/", "home folder"),
            ("../state", "own state"),
        ] {
            scene.alcove(&["sandbox", flag, folder, "--", "true"]).exits(1).says(why);
        }
    }
    scene.shell("true").env("ALCOVE_HOME", "inner/state").exits(1).says("set ALCOVE_HOME");
    assert_eq!(scene.work.read_dir().unwrap().count(), 0);
}

#[test]
fn without_seccomp_notifications_what_needs_them_is_refused_everywhere() {
    everywhere(|scene, abi| {
        scene.write("../outside/file", "");
        scene.set_mode("../outside/file", 0o644);
        let alcove = |arguments: &[&str]| {
            let mut command = scene.command(scene.work.join("probe"));
            command
                .arg("without-notifications")
                .arg(scene.program())
                .args(arguments)
                .env("ALCOVE_LANDLOCK_ABI", abi)
                .succeeds()
        };
        alcove(&["doctor"]).says("cannot use chmod");
        let line = "chmod 777 ../outside/file; kill -0 $PPID || echo no signal; echo x > made";
        alcove(&["sandbox", "--", "bash", "-c", line]).says("no signal");
        assert_eq!((scene.mode("../outside/file"), scene.read("made").is_some()), (0o644, true));
    });
}
