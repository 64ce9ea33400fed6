//! Folders that their modes close. Root would pass through, so an ordinary user meets them.

use super::{assert_explains, assert_undo_restores, furnish, picture};
use crate::support::{Finish, Scene, Script, User, bash, edit, read, write};

fn scene() -> Scene {
    Scene::of(User::all().pop().unwrap())
}

fn chmod(scene: &Scene, change: &str, folder: &std::path::Path) {
    scene.command("chmod").args(["-R", change]).arg(folder).succeeds();
}

#[test]
fn a_read_only_workspace_is_read_and_searched_and_the_model_learns_why_it_cannot_write() {
    let scene = scene();
    furnish(&scene);
    chmod(&scene, "a-w", &scene.work);
    let before = picture(&scene.work);
    let model = Script::new([
        read("edited"),
        edit("edited", "original", "new"),
        write("fresh", "text"),
        bash("rm -f deleted"),
        bash("alcove find diary"),
    ]);
    scene.run(&model).ends();
    let results = model.results();
    assert!(results[1..4].iter().all(|result| result.contains("read-only")), "{results:#?}");
    assert!(results[0].contains("original text") && results[4].contains("[private/diary]"));
    scene.alcove(&["read", "spared"]).succeeds().says("original text");
    assert_eq!((picture(&scene.work), scene.mode(".") & 0o222), (before.clone(), 0));

    // Its owner can open it, and so can a tool.
    scene.shell("chmod -R u+w .; rm -r private edited; chmod -R a-w .").succeeds();
    assert_undo_restores(&scene, &before);
    assert_eq!(scene.mode(".") & 0o222, 0);
    chmod(&scene, "u+w", &scene.work);
}

#[test]
fn with_a_read_only_home_nothing_changes_and_the_past_can_be_read() {
    let (scene, model) = (scene(), Script::new([bash("rm deleted")]));
    let before = furnish(&scene);
    scene.run(&model).succeeds();
    let (after, id) = (picture(&scene.work), &scene.conversations()[0]);
    chmod(&scene, "a-w", &scene.state);
    for arguments in [
        &["run", "--server", &model.url, "Again."][..],
        &["resume", "Again."],
        &["sandbox", "rm", "spared"],
        &["undo"],
        &["forget", id],
        &["find", "original"],
        &["trust", "new.test"],
    ] {
        assert_explains(&scene.alcove(arguments).ends(), "Permission denied", "ALCOVE_HOME");
    }
    scene.alcove(&["export", id]).succeeds().says("rm deleted");
    scene.alcove(&["read", "spared"]).succeeds();
    assert_eq!(picture(&scene.work), after);
    chmod(&scene, "u+w", &scene.state);
    assert_undo_restores(&scene, &before);
}
