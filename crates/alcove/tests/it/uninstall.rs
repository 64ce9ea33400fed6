use crate::support::{Finish, Scene, Script, say, write};

#[test]
fn it_lists_first_and_removes_only_what_was_asked_for() {
    let scene = Scene::new();
    scene.run(&Script::new([write("made.txt", "made"), say("Done.")])).succeeds();
    for kept in
        ["output/1/report.txt", "skills/mine/SKILL.md", "stranger.txt", "runtime/engines/one"]
    {
        scene.write(scene.state.join(kept), "text");
    }
    scene.settings("version = 1");
    let left = || {
        let mut names = Vec::from_iter(
            scene
                .state
                .read_dir()
                .unwrap()
                .map(|entry| entry.unwrap().file_name().into_string().unwrap()),
        );
        names.sort();
        names
    };
    let before = left();
    scene
        .alcove(&["uninstall", "--all", "--yes"])
        .succeeds()
        .says("your conversations")
        .says("Nothing was removed");
    assert_eq!(left(), before);

    scene.alcove(&["uninstall", "--confirm"]).succeeds().says("delete the program");
    assert!(!scene.state.join("runtime").exists());
    scene.alcove(&["history"]).succeeds().says("finished");

    scene.alcove(&["uninstall", "--all", "--confirm"]).succeeds().says("your own skills");
    assert_eq!(left(), ["output", "skills", "stranger.txt"]);
    assert!(scene.work.join("made.txt").exists());
}
