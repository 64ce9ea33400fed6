//! A real full disk: a tmpfs in a mount namespace of the test's own, shrunk at the chosen moment.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::{
    CHANGES, assert_at_rest, assert_explains, assert_ledger_has_all_that_reached,
    assert_undo_restores, furnish, picture, scene_with_site, step_of, worker,
};
use crate::support::{Ended, Finish, Scene, Script, bash, edit, files_holding, read, write};

const INSIDE: &str = "ALCOVE_TEST_HAS_OWN_MOUNTS";
const ROOMY: &str = "size=300m,nr_inodes=10000";

/// Starts the test again in a namespace, where this says that it may go on.
fn has_own_mounts(test: &str) -> bool {
    if std::env::var_os(INSIDE).is_some() {
        return true;
    }
    let (mut unshare, temporary) = (Command::new("unshare"), Scene::new());
    unshare
        .arg("--mount")
        .args((!rustix::process::geteuid().is_root()).then_some("--map-root-user"));
    unshare
        .arg(std::env::current_exe().unwrap())
        .env(INSIDE, "1")
        .env("TMPDIR", &temporary.outside);
    unshare.args(["--exact", &format!("faults::full_disk::{test}")]).stdout(Stdio::piped());
    let ended = unshare.ends();
    assert!(ended.stdout.contains("ok. 1 passed"), "{}", ended.stdout);
    false
}

/// How much room a disk is left with.
#[derive(Clone, Copy, Debug)]
enum Room {
    Pages(u64),
    Files(u64),
}

/// Unmounted when it is dropped.
struct Disk(PathBuf);

impl Disk {
    fn at(folder: &Path) -> Self {
        std::fs::create_dir_all(folder).unwrap();
        Command::new("mount").args(["-t", "tmpfs", "-o", ROOMY, "tmpfs"]).arg(folder).succeeds();
        // A size of 0 would mean no limit.
        std::fs::write(folder.join(".used"), "x").unwrap();
        Self(folder.to_owned())
    }

    fn free(&self) {
        remount(&self.0, ROOMY);
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        Command::new("umount").arg("--lazy").arg(&self.0).ends();
    }
}

fn remount(disk: &Path, options: &str) {
    // The present options name an owner that a user namespace does not know.
    let mut mount = Command::new("mount");
    mount.args(["--options-mode=ignore", "-o", &format!("remount,{options}")]).arg(disk).succeeds();
}

fn fill(disk: &Path, room: Room) {
    let now = rustix::fs::statvfs(disk).unwrap();
    let limit = match room {
        Room::Pages(pages) => format!("nr_blocks={}", now.f_blocks - now.f_bfree + pages),
        Room::Files(files) => format!("nr_inodes={}", now.f_files - now.f_ffree + files),
    };
    remount(disk, &limit);
}

#[track_caller]
fn assert_blames_the_disk(ended: &Ended) {
    assert_explains(ended, "No space left on device", "Free some disk space");
}

/// Runs `command` with ever more room, and returns how often it failed before there was enough.
fn failures_until_it_fits(disk: &Disk, room: fn(u64) -> Room, command: &mut Command) -> u64 {
    let fits = |&amount: &u64| {
        println!("with {:?}", room(amount));
        fill(&disk.0, room(amount));
        let ended = command.ends();
        disk.free();
        (ended.code != Some(0)).then(|| assert_blames_the_disk(&ended)).is_none()
    };
    (0..100).find(fits).unwrap()
}

#[test]
fn a_run_whose_home_fills_says_so_and_is_resumed_and_undone() {
    if !has_own_mounts("a_run_whose_home_fills_says_so_and_is_resumed_and_undone") {
        return;
    }
    let at_the_start = (0..10).map(Room::Files).chain((0..3).map(Room::Pages));
    let later = [0, 2, 5, 9, 14, 19].map(Room::Files).into_iter().chain([Room::Pages(0)]);
    let cases = at_the_start
        .map(|room| (None, room))
        .chain(later.flat_map(|room| [(Some(0), room), (Some(1), room)]));
    let mut failures = 0;
    for (step, room) in cases {
        println!("at step {step:?}, with {room:?}");
        let scene = Scene::new();
        let (disk, before) = (Disk::at(&scene.state), furnish(&scene));
        let (state, once) = (scene.state.clone(), std::sync::Once::new());
        let model = Script::deciding(move |request| {
            if step == Some(step_of(request)) {
                once.call_once(|| fill(&state, room));
            }
            worker(request)
        });
        if step.is_none() {
            fill(&scene.state, room);
        }
        let ended = scene.run(&model).ends();
        if ended.code != Some(0) {
            assert_blames_the_disk(&ended);
            failures += 1;
        }
        disk.free();
        if !model.chats().is_empty() {
            let sent = model.messages();
            scene.alcove(&["resume", "Go on."]).succeeds();
            assert!(model.messages().starts_with(&sent));
            model.assert_valid_histories();
        }
        assert_undo_restores(&scene, &before);
        assert_at_rest(&scene);
    }
    assert!(failures >= 15, "{failures}");
}

#[test]
fn undo_forget_find_and_settings_fail_cleanly_until_there_is_room() {
    if !has_own_mounts("undo_forget_find_and_settings_fail_cleanly_until_there_is_room") {
        return;
    }
    for room in [Room::Pages, Room::Files] {
        let scene = Scene::new();
        let (disk, before) = (Disk::at(&scene.state), furnish(&scene));
        let fails =
            |arguments: &[&str]| failures_until_it_fits(&disk, room, &mut scene.alcove(arguments));
        scene.settings("trusted = ['old.test']");
        assert!(fails(&["trust", "new.test"]) > 0);
        scene.alcove(&["trust"]).succeeds().says("new.test\nold.test");

        scene.shell(&CHANGES.join("\n")).succeeds();
        fails(&["undo"]);
        assert_undo_restores(&scene, &before);

        // It is the way to make room, so it needs none.
        assert_eq!(fails(&["forget", &scene.conversations()[0]]), 0);
        assert_eq!(files_holding(&scene.state, "original text").len(), 0);

        assert!(fails(&["find", "diary"]) > 2);
        scene.alcove(&["find", "diary"]).succeeds().says("[private/diary]");
        assert_at_rest(&scene);
    }
}

#[test]
fn nothing_is_sent_that_the_ledger_has_no_room_for() {
    if !has_own_mounts("nothing_is_sent_that_the_ledger_has_no_room_for") {
        return;
    }
    let (scene, site) = scene_with_site();
    let ledger = Disk::at(&scene.state.join("ledger"));
    // A line is long enough to be cut at the end of a page.
    let mut fetch = scene.alcove(&["web", "fetch", &format!("{}/{}", site.url, "a".repeat(3000))]);
    for pages in [0, 1, 0] {
        fill(&ledger.0, Room::Pages(pages));
        let ended = fetch.ends().says("so nothing was sent").says("No space left on device");
        assert!(ended.code != Some(0) && site.seen().is_empty(), "{ended:#?}");
    }
    ledger.free();
    fetch.succeeds();
    assert_eq!(site.seen().len(), 1);
    assert_ledger_has_all_that_reached(&scene, &site);
}

#[test]
fn a_full_workspace_costs_no_file() {
    if !has_own_mounts("a_full_workspace_costs_no_file") {
        return;
    }
    let scene = Scene::new();
    let (disk, before) = (Disk::at(&scene.work), furnish(&scene));
    let long = "A longer text.\n".repeat(1000);
    let model = Script::new([
        read("edited"),
        edit("edited", "The original", &long),
        write("edited", &long),
        write("fresh", &long),
    ]);
    fill(&scene.work, Room::Pages(1));
    scene.run(&model).ends();
    let results = model.results();
    assert!(results[1..4].iter().all(|result| result.contains("No space left")), "{results:?}");
    assert_eq!(picture(&scene.work), before);

    for room in [Room::Pages(0), Room::Files(0)] {
        disk.free();
        scene.shell(&format!("{}\nrm -r new spared", CHANGES.join("\n"))).succeeds();
        fill(&scene.work, room);
        assert_explains(&scene.alcove(&["undo"]).ends(), "No space left", "`alcove undo` again");
        disk.free();
        assert_undo_restores(&scene, &before);
    }
}

#[test]
fn a_tool_that_fills_the_one_disk_is_still_recorded() {
    if !has_own_mounts("a_tool_that_fills_the_one_disk_is_still_recorded") {
        return;
    }
    let scene = Scene::new();
    let disk = Disk::at(&scene.root);
    std::fs::create_dir(&scene.work).unwrap();
    let before = furnish(&scene);
    remount(&disk.0, "size=80m");
    let model = Script::new([bash(&format!("{}; cat /dev/zero > huge", CHANGES[0]))]);
    scene.run(&model).succeeds().says("huge");
    assert!(model.results()[0].contains("No space left"));
    std::fs::remove_file(scene.work.join("huge")).unwrap();
    assert_undo_restores(&scene, &before);
}

#[test]
fn output_that_found_no_room_is_an_error() {
    let scene = Scene::new();
    furnish(&scene);
    let model = Script::deciding(worker);
    let full = || File::options().write(true).open("/dev/full").unwrap();
    assert_blames_the_disk(&scene.run(&model).stdout(full()).ends());
    let id = &scene.conversations()[0];
    for arguments in [
        &["export", id][..],
        &["history"],
        &["find", "original"],
        &["read", "spared"],
        &["sandbox", "cat", "spared"],
    ] {
        assert_blames_the_disk(&scene.alcove(arguments).stdout(full()).ends());
    }
}
