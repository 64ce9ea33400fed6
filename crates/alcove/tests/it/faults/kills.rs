//! `kill -9` at 200 moments. A moment is a system call by which the command changes a file, sends
//! something or waits for its tool. strace lists them in one run, and delivers the signal at a drawn
//! one in each further run. So every kill is in the middle of the work, however busy the machine is.

use std::collections::{BTreeSet, HashMap};
use std::process::Command;

use super::{
    CHANGES, Picture, assert_at_rest, assert_ledger_has_all_that_reached, assert_undo_restores,
    furnish, picture, random, scene_with_site, worker,
};
use crate::support::{Finish, Scene, Script, bash, files_holding, tool};

const CALLS: &str = "/^(write|openat|rename|unlink|rmdir|mkdir|link|symlink|f.*sync|fchmod|utimens|copy_file|send|p?poll)";

const IN_RUN: usize = 55;
const IN_RESUME: usize = 30;
const IN_UNDO: usize = 50;
const IN_FORGET: usize = 25;
const IN_FIND: usize = 17;
const IN_FETCH: usize = 17;
const IN_SETTINGS: usize = 6;
const _: () =
    assert!(IN_RUN + IN_RESUME + IN_UNDO + IN_FORGET + IN_FIND + IN_FETCH + IN_SETTINGS == 200);

/// A system call, and how many of its kind its thread has made by then.
type Moment = (String, usize);

/// Runs the command under strace, which leaves the programs that it starts alone.
fn traced(scene: &Scene, command: &Command, rule: &str) -> Command {
    let mut strace = scene.command(tool("strace"));
    strace.args(["-fqq", "--detach-on=execve", "-o", "../outside/trace", "-e"]);
    strace.arg(format!("trace={CALLS}")).args(["-e", rule]).env("TMPDIR", &scene.outside);
    strace.arg(command.get_program()).args(command.get_args());
    strace
}

fn moments_in(trace: &str) -> Vec<Moment> {
    let (mut counts, mut moments, mut has_begun) = (HashMap::new(), BTreeSet::new(), false);
    for line in trace.lines() {
        let (thread, call) = line.split_once(' ').unwrap();
        let name = call.trim_start().split('(').next().unwrap();
        if name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_') {
            let count = *counts.entry((thread, name)).and_modify(|count| *count += 1).or_insert(1);
            let only_looks = name.starts_with("openat") && !call.contains("O_CREAT");
            has_begun |= !only_looks && !name.ends_with("poll");
            moments.extend((has_begun && !only_looks).then(|| (name.to_owned(), count)));
        }
    }
    moments.into_iter().collect()
}

/// Goes on until `wanted` kills have landed, each in a scene of its own. `check` says whether the
/// kill left the work visibly half done, and the number of those is returned.
fn kill<T>(
    wanted: usize,
    prepare: impl Fn() -> (Scene, Command, T),
    mut check: impl FnMut(&Scene, T) -> bool,
) -> usize {
    let (scene, command, _kept) = prepare();
    traced(&scene, &command, "signal=none").succeeds();
    let mut moments = moments_in(&scene.read("../outside/trace").unwrap());
    random().shuffle(&mut moments);
    let (mut landed, mut half_done) = (0, 0);
    // Threads share their work differently each time, so a few moments never come.
    for (call, count) in moments.iter().cycle().take(2 * wanted) {
        println!("at {call} number {count}");
        let (scene, command, kept) = prepare();
        let ended =
            traced(&scene, &command, &format!("inject={call}:signal=KILL:when={count}")).ends();
        if ended.code.is_some() {
            assert_eq!(ended.code, Some(0), "{ended:#?}");
            continue;
        }
        half_done += usize::from(check(&scene, kept));
        assert_at_rest(&scene);
        landed += 1;
        if landed == wanted {
            break;
        }
    }
    println!("{landed} kills among {} moments, and {half_done} left it half done", moments.len());
    assert_eq!(landed, wanted);
    half_done
}

fn status(scene: &Scene) -> Option<String> {
    let history = scene.alcove(&["history", "--json"]).succeeds().events();
    history.first().map(|line| line["status"].as_str().unwrap().to_owned())
}

/// Half of the time it resumes first, and half of the time undoes at once.
fn check_conversation() -> impl FnMut(&Scene, (Script, Picture)) -> bool {
    let mut random = random();
    move |scene, (model, before)| {
        let (status, is_changed) = (status(scene), picture(&scene.work) != before);
        assert!(status.is_some() || model.chats().is_empty());
        if !model.chats().is_empty() && random.bool() {
            let sent = model.messages();
            scene.alcove(&["resume", "Go on."]).succeeds();
            assert!(model.messages().starts_with(&sent));
            model.assert_valid_histories();
        }
        assert_undo_restores(scene, &before);
        is_changed && status.unwrap() != "finished"
    }
}

#[test]
fn a_killed_run_is_resumed_and_undone() {
    let prepare = || {
        let (scene, model) = (Scene::new(), Script::deciding(worker));
        let (before, command) = (furnish(&scene), scene.run(&model));
        (scene, command, (model, before))
    };
    assert!(kill(IN_RUN, prepare, check_conversation()) >= IN_RUN / 4);
}

#[test]
fn a_killed_resume_is_resumed_and_undone() {
    let prepare = || {
        let (scene, model) = (Scene::new(), Script::deciding(worker));
        let (before, command) = (furnish(&scene), scene.alcove(&["resume"]));
        scene.run(&model).args(["--max-steps", "1"]).exits(3);
        (scene, command, (model, before))
    };
    assert!(kill(IN_RESUME, prepare, check_conversation()) >= IN_RESUME / 2);
}

#[test]
fn the_next_undo_completes_a_killed_one() {
    let prepare = || {
        let scene = Scene::new();
        let (before, command) = (furnish(&scene), scene.alcove(&["undo"]));
        scene.shell(&CHANGES.join("\n")).succeeds();
        let after = picture(&scene.work);
        (scene, command, (before, after))
    };
    let half_done = kill(IN_UNDO, prepare, |scene, (before, after)| {
        let left = picture(&scene.work);
        assert_undo_restores(scene, &before);
        assert_eq!(scene.conversations().len(), 1);
        // What undo replaced is kept too.
        assert!(!files_holding(&scene.state, "changed\nagain").is_empty());
        left != before && left != after
    });
    assert!(half_done >= IN_UNDO / 5);
}

#[test]
fn a_killed_forget_can_be_repeated_and_spares_other_conversations() {
    let prepare = || {
        let scene = Scene::new();
        let before = furnish(&scene);
        scene.shell(CHANGES[0]).succeeds();
        scene.write("secret", "SECRET before");
        let model = Script::new([bash("echo SECRET > $SCRATCH/note; rm secret")]);
        let end = scene.run(&model).arg("--json").succeeds().events().pop().unwrap();
        let id = end["conversation"].as_str().unwrap().to_owned();
        let (command, copies) =
            (scene.alcove(&["forget", &id]), files_holding(&scene.state, "SECRET"));
        (scene, command, (before, id, copies.len()))
    };
    let half_done = kill(IN_FORGET, prepare, |scene, (before, id, copies)| {
        let left = files_holding(&scene.state, "SECRET").len();
        // For as long as anything is left of it, it is listed.
        if scene.conversations().contains(&id) {
            scene.alcove(&["forget", &id]).succeeds();
        }
        assert_eq!(files_holding(&scene.state, "SECRET").len(), 0);
        assert_undo_restores(scene, &before);
        (1..copies).contains(&left)
    });
    assert!(half_done >= IN_FORGET / 5);
}

#[test]
fn a_search_after_killed_indexing_finds_each_file_once() {
    let prepare = || {
        let scene = Scene::new();
        for name in ["kept", "changed", "removed"] {
            scene.write(name, "An invoice.");
        }
        let mut command = scene.alcove(&["find", "invoice"]);
        command.succeeds();
        scene.write("changed", "A receipt.");
        scene.write("added", "Another invoice.");
        std::fs::remove_file(scene.work.join("removed")).unwrap();
        (scene, command, ())
    };
    kill(IN_FIND, prepare, |scene, ()| {
        let hits = scene.alcove(&["find", "--json", "invoice"]).succeeds().events();
        let mut paths = Vec::from_iter(hits.iter().map(|hit| hit["path"].as_str().unwrap()));
        paths.sort();
        assert_eq!(paths, ["added", "kept"]);
        false
    });
}

#[test]
fn whatever_a_killed_fetch_sent_is_in_the_ledger() {
    let fetch = |scene: &Scene, url: &str| {
        scene.alcove(&["web", "fetch", &format!("{url}/one"), &format!("{url}/two")])
    };
    let prepare = || {
        let (scene, site) = scene_with_site();
        scene.alcove(&["web", "fetch", &format!("{}/earlier", site.url)]).succeeds();
        let command = fetch(&scene, &site.url);
        (scene, command, site)
    };
    let after_sending = kill(IN_FETCH, prepare, |scene, site| {
        let has_sent = site.seen().iter().any(|request| ["/one", "/two"].contains(&&*request.path));
        fetch(scene, &site.url).succeeds().says("At /one.").says("At /two.");
        assert_ledger_has_all_that_reached(scene, &site);
        has_sent
    });
    assert!(after_sending >= IN_FETCH / 5);
}

#[test]
fn killed_settings_are_the_old_ones_or_the_new() {
    let prepare = || {
        let scene = Scene::new();
        scene.settings("trusted = ['old.test']");
        let command = scene.alcove(&["trust", "new.test"]);
        (scene, command, ())
    };
    kill(IN_SETTINGS, prepare, |scene, ()| {
        scene.alcove(&["trust", "later.test"]).succeeds();
        let hosts = scene.alcove(&["trust"]).succeeds().stdout;
        assert_eq!(hosts.replace("new.test\n", ""), "later.test\nold.test\n");
        false
    });
}
