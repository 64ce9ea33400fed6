//! Stored files that a power cut or a failing disk has spoiled.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use fastrand::Rng;

use super::{
    CHANGES, assert_explains, assert_undo_restores, furnish, picture, random, scene_with_site,
    stored, worker,
};
use crate::support::{Finish, Scene, Script, Turn, bash, files_holding, say, wait_until, walk};

#[derive(Clone, Copy, Debug)]
enum Harm {
    Flip,
    Cut,
    Zeros,
    Empty,
}

const HARMS: [Harm; 4] = [Harm::Flip, Harm::Cut, Harm::Zeros, Harm::Empty];

/// Changes a file, and leaves its time and mode as they were.
fn rewrite(path: &Path, change: impl FnOnce(&mut Vec<u8>)) {
    let (mut bytes, status) = (fs::read(path).unwrap(), path.metadata().unwrap());
    change(&mut bytes);
    fs::remove_file(path).unwrap();
    let mut file = File::create(path).unwrap();
    file.write_all(&bytes).unwrap();
    file.set_permissions(status.permissions()).unwrap();
    file.set_modified(status.modified().unwrap()).unwrap();
}

/// Within the file's last `reach` bytes.
fn spoil(path: &Path, harm: Harm, reach: usize, random: &mut Rng) {
    rewrite(path, |bytes| {
        let start = bytes.len().saturating_sub(reach);
        let place = random.usize(start..bytes.len());
        println!("{harm:?} at {place} of {} in {path:?}", bytes.len());
        match harm {
            Harm::Flip => bytes[place] ^= 1 << random.u8(..8),
            Harm::Cut => bytes.truncate(place),
            Harm::Zeros => bytes[place..].fill(0),
            Harm::Empty => bytes.truncate(start),
        }
    });
}

#[test]
fn a_log_with_a_damaged_tail_is_listed_exported_resumed_and_undone() {
    let mut random = random();
    for harm in [HARMS, HARMS].concat() {
        let (scene, model) = (Scene::new(), Script::deciding(worker));
        let before = furnish(&scene);
        scene.run(&model).succeeds();
        spoil(&stored(&scene, "log.jsonl")[0], harm, random.usize(200..2000), &mut random);
        scene.alcove(&["export", &scene.conversations()[0]]).succeeds().says(CHANGES[0]);
        scene.alcove(&["resume", "Go on."]).succeeds();
        assert!(model.context().contains("Do the task."));
        model.assert_valid_histories();
        assert_undo_restores(&scene, &before);
    }
}

#[test]
fn damage_anywhere_in_a_log_is_told_and_never_hides_the_conversation() {
    for (words, status, told) in
        [("Do the task.", 0, "1 damaged line"), ("workspace", 1, "alcove forget")]
    {
        let scene = Scene::new();
        scene.run(&Script::new([say("SECRET")])).succeeds();
        rewrite(&stored(&scene, "log.jsonl")[0], |bytes| {
            let place = String::from_utf8_lossy(bytes).find(words).unwrap();
            bytes[place] = 0;
        });
        scene.alcove(&["history"]).succeeds().says("(damaged)");
        let id = &scene.conversations()[0];
        scene.alcove(&["export", id]).exits(status).says(told);
        scene.alcove(&["forget", id]).succeeds();
        assert_eq!(files_holding(&scene.state, "SECRET").len(), 0);
    }
}

#[test]
fn a_turn_that_goes_on_after_an_undo_that_the_log_missed_is_undone_again() {
    let (scene, model) = (Scene::new(), Script::deciding(worker));
    let before = furnish(&scene);
    scene.run(&model).args(["--max-steps", "1"]).exits(3);
    scene.alcove(&["undo"]).succeeds();
    rewrite(&stored(&scene, "log.jsonl")[0], |bytes| bytes.truncate(bytes.len() - 9));
    scene.alcove(&["resume"]).succeeds();
    assert_ne!(picture(&scene.work), before);
    assert_undo_restores(&scene, &before);
}

#[test]
fn a_damaged_ledger_tail_costs_no_other_entry_and_is_told() {
    let (scene, site) = scene_with_site();
    let fetch =
        |page: &str| scene.alcove(&["web", "fetch", &format!("{}/{page}", site.url)]).succeeds();
    let mut random = random();
    fetch("only");
    let files =
        ["ledger.jsonl", "contents/commands.jsonl"].map(|name| stored(&scene, name).remove(0));
    spoil(&files[0], Harm::Zeros, 40, &mut random);
    let told = scene.alcove(&["ledger"]).succeeds().says("1 damaged line");
    assert!(!told.stdout.contains("Nothing has left"));

    for (round, harm) in HARMS.into_iter().enumerate() {
        fetch(&format!("kept-{round}"));
        fetch(&format!("spoiled-{round}"));
        files.iter().for_each(|file| spoil(file, harm, 40, &mut random));
    }
    fetch("kept-4");
    let ledger = scene.alcove(&["ledger", "--json"]).succeeds().stdout;
    assert!((0..5).all(|round| ledger.contains(&format!("/kept-{round}"))), "{ledger}");
}

#[test]
fn a_damaged_undo_index_costs_nothing() {
    let mut random = random();
    let scene = Scene::new();
    let before = furnish(&scene);
    for harm in HARMS.into_iter().chain([Harm::Flip; 12]) {
        scene.shell("touch mark").succeeds();
        spoil(&stored(&scene, "index")[0], harm, usize::MAX, &mut random);
        scene.shell("rm -r *").succeeds();
        assert_undo_restores(&scene, &before);
    }
}

#[test]
fn a_crashed_call_that_cannot_be_undone_is_told() {
    let scene = Scene::new();
    let model = Script::new([bash("touch made"), Turn::stalling("Hm")]);
    let mut run = scene.run(&model).spawn().unwrap();
    wait_until("it stalls", || model.chats().len() == 2);
    run.kill().and_then(|()| run.wait()).unwrap();
    fs::write(stored(&scene, "index")[0].with_file_name("pending"), "").unwrap();
    scene.shell("true").succeeds().says("undo cannot take back what it changed");
}

#[test]
fn a_damaged_record_of_one_turn_is_told_and_blocks_nothing_else() {
    let mut random = random();
    for harm in HARMS {
        let scene = Scene::new();
        furnish(&scene);
        for line in ["rm spared", "rm deleted", "touch other"] {
            scene.shell(line).succeeds();
        }
        spoil(&stored(&scene, "record")[1], harm, usize::MAX, &mut random);
        scene.alcove(&["undo"]).succeeds().says("other");
        let left = picture(&scene.work);
        assert_explains(&scene.alcove(&["undo"]).ends(), "is damaged", "the turn before");
        assert_eq!(picture(&scene.work), left);
        let copies = files_holding(&scene.state, "text of deleted");
        assert!(copies.iter().any(|copy| copy.parent().unwrap().ends_with("nameless")));
        scene.alcove(&["undo"]).succeeds().says("spared");

        spoil(&stored(&scene, "record")[0], harm, usize::MAX, &mut random);
        for id in scene.conversations().iter().rev().cycle().skip(1).take(3) {
            scene.alcove(&["forget", id]).succeeds();
        }
    }
}

#[test]
fn forgetting_another_conversation_spares_the_copies_of_a_damaged_turn() {
    let scene = Scene::new();
    furnish(&scene);
    scene.shell("rm deleted").succeeds();
    let damaged = scene.conversations().remove(0);
    spoil(&stored(&scene, "record")[0], HARMS[0], usize::MAX, &mut random());
    scene.shell("rm spared").succeeds();
    let other = scene.conversations().into_iter().find(|id| *id != damaged).unwrap();
    let copies = |name: &str| files_holding(&scene.state, &format!("text of {name}")).len();
    scene.alcove(&["forget", &other]).succeeds();
    assert_eq!((copies("deleted"), copies("spared")), (1, 0));
    scene.alcove(&["forget", &damaged]).succeeds();
    assert_eq!(copies("deleted"), 0);
}

#[test]
fn a_damaged_copy_never_replaces_a_sound_file() {
    let mut random = random();
    for harm in HARMS {
        let scene = Scene::new();
        furnish(&scene);
        // The second call finds the files settled, so that undo has no cause to read them again.
        let line = format!("{}; sleep 0.05", CHANGES[0]);
        scene.run(&Script::new([bash(&line), bash("true")])).succeeds();
        for name in ["renamed", "edited"] {
            let copy = &files_holding(&scene.state, &format!("text of {name}"))[0];
            spoil(copy, harm, usize::MAX, &mut random);
        }
        scene.alcove(&["undo"]).succeeds().says("the saved copy is damaged");
        assert_eq!(
            ["renamed", "deleted", "edited"].map(|name| scene.read(name).unwrap()),
            ["The original text of renamed.", "The original text of deleted.", "changed\n"]
        );
    }
}

#[test]
fn a_damaged_search_index_is_built_again_whatever_its_sizes_and_times_say() {
    let (scene, mut random) = (Scene::new(), random());
    furnish(&scene);
    let search = || {
        let found = scene.alcove(&["find", "--json", "original text"]).succeeds().stdout;
        std::collections::BTreeSet::from_iter(found.lines().map(str::to_owned))
    };
    let file = |ending: &str| {
        let files = walk(&scene.state.join("index"));
        files.into_iter().find(|path| path.to_string_lossy().ends_with(ending)).unwrap()
    };
    let (sound, first) = (search(), file(".term"));
    assert_eq!((sound.len(), search()), (7, sound.clone()));
    assert_eq!(file(".term"), first, "a sound index is kept");
    for ending in
        [".store", ".term", ".idx", ".pos", ".fieldnorm", "meta.json", "managed.json", "manifest"]
    {
        for harm in [Harm::Flip, Harm::Flip, random.choice(HARMS).unwrap()] {
            spoil(&file(ending), harm, usize::MAX, &mut random);
            assert_eq!(search(), sound);
        }
    }
}
