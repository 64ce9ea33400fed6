//! Eight commands at once, with one home.

use std::process::Command;

use super::{
    assert_at_rest, assert_ledger_has_all_that_reached, furnish, picture, random, scene_with_site,
};
use crate::support::{Ended, Finish, Scene, Script, bash};

const RUNS: usize = 8;

fn together(commands: impl Iterator<Item = Command>) -> Vec<Ended> {
    let children = Vec::from_iter(commands.map(|mut command| command.spawn().unwrap()));
    let ends = Vec::from_iter(children.into_iter().map(Ended::of));
    assert!(ends.iter().all(|ended| ended.code == Some(0)), "{ends:#?}");
    ends
}

#[test]
fn eight_runs_each_keep_undo_and_forget_their_own_work() {
    // One folder, eight of them, and some within another.
    for folders in [&["."][..], &["0", "1", "2", "3", "4", "5", "6", "7"], &[".", "0", "1"]] {
        let scene = Scene::new();
        let folder = |run: usize| folders[run % folders.len()];
        (0..RUNS).for_each(|run| _ = scene.write(format!("{}/file{run}", folder(run)), "first"));
        let before = furnish(&scene);
        let models = Vec::from_iter((0..RUNS).map(|run| {
            let lines = [format!("echo {run} > file{run}"), format!("cp file{run} copy{run}")];
            Script::new(lines.iter().map(|line| bash(line)))
        }));
        let runs = (0..RUNS).map(|run| {
            let mut command = scene.run(&models[run]);
            command.args(["--json", "-C", folder(run)]);
            command
        });
        let mut ids = Vec::new();
        for (run, ended) in together(runs).iter().enumerate() {
            let end = ended.events().pop().unwrap();
            let changed = end["changes"].as_array().unwrap().iter().map(|change| &change["path"]);
            assert_eq!(Vec::from_iter(changed), [&format!("copy{run}"), &format!("file{run}")]);
            ids.push(end["conversation"].as_str().unwrap().to_owned());
        }
        assert_eq!(scene.conversations().len(), RUNS);
        random().shuffle(&mut ids);
        let (first, second) = ids.split_at(RUNS / 2);
        let all = |verb: &str, ids: &[String]| {
            Vec::from_iter(ids.iter().map(|id| scene.alcove(&[verb, id])))
        };
        together(all("undo", first).into_iter());
        together(all("forget", first).into_iter().chain(all("undo", second)));
        assert_eq!((picture(&scene.work), scene.conversations().len()), (before, second.len()));
        assert_at_rest(&scene);
    }
}

#[test]
fn eight_searches_fetches_and_changes_of_settings_all_count() {
    let (scene, site) = scene_with_site();
    furnish(&scene);
    for ended in together((0..RUNS).map(|_| scene.alcove(&["find", "--json", "original"]))) {
        assert_eq!(ended.events().len(), 7);
    }
    let pages = |run: usize| [format!("{}/{run}", site.url), format!("{}/shared", site.url)];
    let fetches =
        (0..RUNS).map(pages).map(|[own, shared]| scene.alcove(&["web", "fetch", &own, &shared]));
    for (run, ended) in together(fetches).into_iter().enumerate() {
        ended.says(&format!("At /{run}.")).says("At /shared.");
    }
    assert_ledger_has_all_that_reached(&scene, &site);
    together((0..RUNS).map(|run| scene.alcove(&["trust", &format!("host{run}.test")])));
    assert_eq!(scene.alcove(&["trust"]).succeeds().stdout.matches(".test").count(), RUNS);
    assert_at_rest(&scene);
}
