//! Undo against random work, with the file system itself as the judge.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use alcove_protocol::Cancel;
use alcove_store::{Begun, Capacity, Tracker, Undo};
use fastrand::Rng;

fn picture(folder: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut found = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let (path, status) = (entry.path(), entry.metadata().unwrap());
        let content = if status.is_dir() {
            found.extend(picture(&path));
            Vec::new()
        } else if status.is_symlink() {
            fs::read_link(&path).unwrap().into_os_string().into_encoded_bytes()
        } else {
            fs::read(&path).unwrap()
        };
        found.insert(path, (status.permissions().mode(), content));
    }
    found
}

/// Few names, so that files, folders and links keep taking each other's places.
fn meddle(root: &Path, random: &mut Rng) {
    let mut path = || {
        (0..random.usize(1..4)).fold(root.to_owned(), |path, _| {
            path.join(random.choice(["a", "b", "c d", "é\n"]).unwrap())
        })
    };
    let (one, other) = (path(), path());
    let _ = match random.u8(..9) {
        // The same length each time, so that only the content tells two versions apart.
        0..=2 => fs::write(one, format!("{:04}", random.u8(..6))),
        3 => fs::create_dir_all(one),
        4 => fs::remove_file(one),
        5 => fs::remove_dir_all(one),
        6 => fs::rename(one, other),
        7 => symlink(other.file_name().unwrap(), one),
        _ => fs::set_permissions(one, Permissions::from_mode(0o700 | random.u32(..0o100))),
    };
}

fn call(tracker: &mut Tracker, root: &Path, work: impl FnOnce()) {
    let Begun::Ready(step) = tracker.begin(&[root.to_owned()]).unwrap() else {
        panic!("the folder is small")
    };
    work();
    tracker.end(step).unwrap();
}

fn scene() -> (tempfile::TempDir, PathBuf, Undo) {
    let scene = tempfile::tempdir().unwrap();
    let root = scene.path().canonicalize().unwrap().join("work");
    fs::create_dir(&root).unwrap();
    let undo = Undo::new(
        scene.path().join("undo"),
        Capacity::default(),
        Arc::new(drop),
        Cancel::default(),
    );
    (scene, root, undo)
}

#[test]
fn undoing_each_turn_walks_back_through_every_state() {
    for seed in 0..40 {
        let (_scene, root, undo) = scene();
        let random = &mut Rng::with_seed(seed);
        (0..30).for_each(|_| meddle(&root, random));
        let mut tracker = Tracker::new(undo.clone(), &root, "c");
        let mut states = vec![picture(&root)];
        for _ in 0..4 {
            tracker.start_turn();
            (0..3).for_each(|_| {
                call(&mut tracker, &root, || (0..6).for_each(|_| meddle(&root, random)))
            });
            assert_eq!(
                tracker.changes().unwrap().is_empty(),
                states.last() == Some(&picture(&root)),
                "seed {seed}"
            );
            states.push(picture(&root));
            states.dedup();
        }
        for earlier in states.iter().rev().skip(1) {
            let report = undo.revert("c", &root).unwrap().unwrap();
            assert_eq!(
                (&picture(&root), report.left_alone, report.failed),
                (earlier, vec![], vec![]),
                "seed {seed}"
            );
        }
        assert!(undo.revert("c", &root).unwrap().is_none());
    }
}

#[test]
fn what_the_person_wrote_last_is_there_after_undo() {
    for seed in 0..40 {
        let (_scene, root, undo) = scene();
        let random = &mut Rng::with_seed(seed);
        let mut tracker = Tracker::new(undo.clone(), &root, "c");
        let mut persons = BTreeMap::new();
        for round in 0..8 {
            let [tools, own] = [0, 1].map(|_| root.join(random.u8(..4).to_string()));
            call(&mut tracker, &root, || {
                drop(if random.bool() {
                    fs::write(&tools, format!("tool {round}"))
                } else {
                    fs::remove_file(&tools)
                })
            });
            if random.bool() {
                fs::write(&own, format!("person {round}")).unwrap();
                persons.insert(own, format!("person {round}").into_bytes());
            }
        }
        undo.revert("c", &root).unwrap();
        let contents: BTreeMap<_, _> =
            picture(&root).into_iter().map(|(path, (_, content))| (path, content)).collect();
        assert_eq!(contents, persons, "seed {seed}");
    }
}
