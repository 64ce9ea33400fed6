//! Crashes, full disks, damage and crowds. Whatever happens, no conversation, ledger entry or file
//! is lost, undo restores the folder, nothing stays running or locked, and errors say what to do.

mod crowds;
mod damage;
mod dying_engine;
mod full_disk;
mod kills;
mod names;
mod read_only;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{
    Ended, Finish, Http, Scene, Turn, bash, processes_with, say, wait_until, walk,
};
use crate::web;

/// Between them they make every kind of change that undo knows, to the files of `furnish`.
const CHANGES: [&str; 3] = [
    "echo changed > edited; rm -f deleted; mv renamed moved",
    "rm -rf private swapped; echo file > private; mkdir swapped; echo inner > swapped/inner",
    "echo again >> edited; chmod 600 moded; mkdir -p new/deep; ln -sf ../edited new/link",
];

/// The mode and content of everything in a folder.
type Picture = BTreeMap<PathBuf, (u32, String)>;

/// `FAULT_SEED` tries other moments and other damage.
fn random() -> fastrand::Rng {
    fastrand::Rng::with_seed(std::env::var("FAULT_SEED").map_or(1, |seed| seed.parse().unwrap()))
}

fn picture(folder: &Path) -> Picture {
    let look = |path: PathBuf| {
        let content = match fs::read_link(&path) {
            Ok(target) => target.display().to_string(),
            Err(_) => String::from_utf8_lossy(&fs::read(&path).unwrap_or_default()).into_owned(),
        };
        let mode = path.symlink_metadata().unwrap().permissions().mode();
        (path.strip_prefix(folder).unwrap().to_owned(), (mode, content))
    };
    walk(folder).into_iter().map(look).collect()
}

fn furnish(scene: &Scene) -> Picture {
    for name in ["edited", "deleted", "renamed", "swapped", "moded", "private/diary", "spared"] {
        scene.write(name, format!("The original text of {name}."));
    }
    scene.set_mode("private", 0o700);
    picture(&scene.work)
}

/// How many calls have had their result.
fn step_of(request: &Value) -> usize {
    let messages = request["messages"].as_array().unwrap();
    messages.iter().filter(|message| message["role"] == "tool").count()
}

/// A model that works through `CHANGES`.
fn worker(request: &Value) -> Turn {
    CHANGES.get(step_of(request)).map_or_else(|| say("Done."), |line| bash(line))
}

/// With the web on, and a site that has a page at every address.
fn scene_with_site() -> (Scene, Http) {
    let site = Http::serve(|request| web::page("A page", &format!("<p>At {}.</p>", request.path)));
    (web::scene(&site.url, "auto"), site)
}

#[track_caller]
fn assert_ledger_has_all_that_reached(scene: &Scene, site: &Http) {
    let ledger = scene.alcove(&["ledger", "--json"]).succeeds().events();
    let mut urls = Vec::from_iter(ledger.iter().filter_map(|record| record["url"].as_str()));
    for request in site.seen() {
        let place = urls.iter().position(|url| url.ends_with(&request.path));
        urls.remove(place.unwrap_or_else(|| panic!("no {} in {ledger:#?}", request.path)));
    }
}

#[track_caller]
fn assert_undo_restores(scene: &Scene, before: &Picture) {
    let mut undos = std::iter::repeat_with(|| scene.alcove(&["undo"]).ends()).take(20);
    undos.find(|ended| ended.code != Some(0)).unwrap().says("nothing to undo");
    assert_eq!(&picture(&scene.work), before);
}

/// No process is left in the scene, and no lock on anything in it.
fn assert_at_rest(scene: &Scene) {
    let is_in_scene = |process: fs::DirEntry| {
        fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd.starts_with(&scene.root))
    };
    wait_until("nothing runs", || {
        !Path::new("/proc").read_dir().unwrap().flatten().any(is_in_scene)
            && processes_with(scene.root.to_str().unwrap()).is_empty()
    });
    for path in walk(&scene.root) {
        if path.symlink_metadata().is_ok_and(|status| status.is_file() || status.is_dir()) {
            assert!(File::open(&path).unwrap().try_lock().is_ok(), "{path:?} is locked");
        }
    }
}

/// An error that gives `cause`, and `next_step` on a later line.
#[track_caller]
fn assert_explains(ended: &Ended, cause: &str, next_step: &str) {
    let error = ended.stderr.split_once("error: ").map(|(_, error)| error);
    let rest = error.and_then(|error| error.split_once(cause)?.1.split_once('\n'));
    assert!(
        ended.code == Some(1) && rest.is_some_and(|(_, hint)| hint.contains(next_step)),
        "no {cause:?} and {next_step:?} in {ended:#?}"
    );
}

/// The files of Alcove's state that have this name.
fn stored(scene: &Scene, name: &str) -> Vec<PathBuf> {
    let mut files = walk(&scene.state);
    files.retain(|path| path.is_file() && path.ends_with(name));
    files.sort();
    files
}
