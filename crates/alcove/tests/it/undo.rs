use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;

use crate::support::{
    Ended, Finish, Scene, Script, User, bash, files_holding, say, wait_until, walk,
};

#[test]
fn bytes_modes_deletions_and_renames_come_back_and_what_was_replaced_is_kept() {
    for user in User::all() {
        let scene = Scene::of(user);
        let odd = OsStr::from_bytes(b"odd\xff\n-name");
        for name in
            ["edited", "moded", "deleted", "renamed", "tree/deep/leaf", "locked/inner", "hidden"]
        {
            scene.write(name, name);
        }
        scene.write(odd, "odd");
        scene.set_mode("locked", 0o555);
        let look = || {
            scene
                .command("bash")
                .args([
                    "-c",
                    "find . -printf '%p %m %y\n' -type f -printf '%T@\n' -exec cat {} ';' | sort",
                ])
                .succeeds()
                .stdout
        };
        let before = look();
        let line = "echo tools > edited; chmod 711 moded; rm deleted odd*; mv renamed moved; rm -r tree; ln -s /etc tree
            chmod u+w locked; echo x > locked/inner; chmod 0 locked hidden; mkdir -p new/empty; mkfifo new/pipe; chmod 500 new .";
        scene.shell(line).succeeds();
        assert_eq!((scene.mode("locked"), scene.mode("hidden")), (0, 0));
        let report = scene.alcove(&["undo"]).succeeds().says("renamed → moved").stdout;
        assert_eq!(look(), before);
        let kept = report.rsplit("kept in ").next().unwrap().trim();
        assert_eq!(scene.read(format!("{kept}/edited")).unwrap(), "tools\n");
        scene.alcove(&["undo"]).exits(1).says("nothing to undo");
        scene.set_mode("locked", 0o755);
    }
}

#[test]
fn the_persons_changes_between_calls_and_since_are_left_alone() {
    let scene = Scene::new();
    let [between, both, since] =
        ["between", "both", "since"].map(|name| scene.write(name, "original"));
    let meanwhile =
        move || [&between, &both].into_iter().for_each(|file| fs::write(file, "mine").unwrap());
    let model = Script::new([
        bash("echo tool | tee both since; mkdir out; touch out/made"),
        bash("echo again > both").after(meanwhile),
    ]);
    assert!(!scene.run(&model).succeeds().stderr.contains("between"));
    fs::write(since, "mine").unwrap();
    scene.write("out/own", "mine");
    let report = scene.alcove(&["undo"]).succeeds().says("Left alone").stdout;
    for name in ["between", "both", "since", "out/own"] {
        assert_eq!(scene.read(name).unwrap(), "mine", "{name}");
    }
    assert_eq!(scene.read("out/made"), None);
    assert_eq!(
        scene.read(format!("{}/since", report.rsplit("is in ").next().unwrap().trim())).unwrap(),
        "original"
    );
}

#[test]
fn undo_never_writes_through_a_link() {
    let scene = Scene::new();
    scene.write("folder/f", "original");
    scene.write("../outside/f", "outside");
    scene.shell("rm folder/f").succeeds();
    fs::remove_dir(scene.work.join("folder")).unwrap();
    std::os::unix::fs::symlink(&scene.outside, scene.work.join("folder")).unwrap();
    scene.alcove(&["undo"]).exits(1).says("folder/f");
    assert_eq!(scene.read("../outside/f").unwrap(), "outside");
    fs::remove_file(scene.work.join("folder")).unwrap();
    scene.alcove(&["undo"]).succeeds();
    assert_eq!(scene.read("folder/f").unwrap(), "original");
}

#[test]
fn turns_are_undone_one_by_one_and_the_model_is_told() {
    let scene = Scene::new();
    let model = Script::new([bash("echo 1 > f"), say("One."), bash("echo 2 > f")]);
    scene.run(&model).succeeds();
    scene.alcove(&["resume", "Again."]).succeeds();
    scene.alcove(&["undo", "-C", "../outside"]).exits(1);
    scene.alcove(&["undo", &scene.conversations()[0][..5]]).current_dir("/").succeeds();
    assert_eq!(scene.read("f").unwrap(), "1\n");
    scene.alcove(&["resume", "And now?"]).succeeds();
    assert!(
        model.messages().last().unwrap()["content"]
            .as_str()
            .unwrap()
            .contains("undid your changes to: f")
    );
    scene.alcove(&["undo"]).succeeds();
    assert_eq!(scene.read("f"), None);
}

#[test]
fn two_runs_in_one_folder_or_in_nested_ones_keep_their_own_changes() {
    for second_folder in ["sub", "."] {
        let scene = Scene::new();
        scene.write("sub/seed", "");
        let script = |path: String| {
            Script::new((0..8).map(move |step| bash(&format!("sleep 0.02; echo x > {path}{step}"))))
        };
        let (first, second) =
            (script("a".into()), script(format!("{}/sub/b", scene.work.display())));
        let runs = [
            scene.run(&first).args(["--json", "-C", "sub"]).spawn(),
            scene.run(&second).args(["--json", "-C", second_folder]).spawn(),
        ];
        let ends = runs.map(|run| Ended::of(run.unwrap()).events().pop().unwrap());
        assert!(ends.iter().all(|end| end["changes"].as_array().unwrap().len() == 8), "{ends:?}");
        scene.alcove(&["undo", ends[0]["conversation"].as_str().unwrap()]).succeeds();
        assert!((0..8).all(|step| scene.read(format!("sub/a{step}")).is_none()
            && scene.read(format!("sub/b{step}")).is_some()));
    }
}

#[test]
fn a_running_conversation_cannot_be_undone_resumed_or_forgotten() {
    let scene = Scene::new();
    let model = Script::new([bash("touch f"), crate::support::Turn::stalling("Hm")]);
    let mut run = scene.run(&model).spawn().unwrap();
    wait_until("it stalls", || model.chats().len() == 2);
    for command in ["undo", "resume", "forget"] {
        scene.alcove(&[command, &scene.conversations()[0]]).exits(1).says("is running");
    }
    run.kill().and_then(|()| run.wait()).unwrap();
}

#[test]
fn each_content_is_stored_once() {
    let scene = Scene::new();
    (0..20).for_each(|number| drop(scene.write(number.to_string(), "the same words")));
    scene.shell("cp 0 copy").succeeds();
    scene.shell("rm 1 2").succeeds();
    assert_eq!(files_holding(&scene.state, "the same words").len(), 1);
}

#[test]
fn past_the_cap_the_oldest_turns_go_and_it_says_so() {
    let scene = Scene::new();
    scene.settings("[undo]\nstorage = '1 MB'");
    let mut told = String::new();
    for version in 0..8 {
        told += &scene.shell(&format!("yes {version} | head -c 250000 > f")).succeeds().stderr;
        let stored: u64 = walk(&scene.state.join("undo"))
            .iter()
            .filter(|path| path.is_file())
            .map(|path| path.metadata().unwrap().len())
            .sum();
        assert!(stored <= 1_000_000);
    }
    assert!(
        told.contains("can no longer be undone")
            && told.contains(scene.conversations().last().unwrap()),
        "{told}"
    );
    scene.alcove(&["undo"]).succeeds();
    assert!(scene.read("f").unwrap().starts_with("6\n"));
}

#[test]
fn a_folder_too_large_to_protect_is_read_only_with_an_output_folder() {
    for limit in ["folder_files = 3", "folder_size = '10 B'"] {
        let scene = Scene::new();
        scene.settings(&format!("[undo]\n{limit}"));
        (0..4).for_each(|number| drop(scene.write(number.to_string(), "data")));
        let model =
            Script::deciding(|request| match request["messages"].as_array().unwrap().as_slice() {
                [_, _] => bash("cat 0; rm 0; chmod 777 1"),
                [_, _, _, result] => bash(&format!(
                    "cp 0 {}",
                    result["content"]
                        .as_str()
                        .unwrap()
                        .split("files in ")
                        .nth(1)
                        .unwrap()
                        .split(',')
                        .next()
                        .unwrap()
                )),
                _ => say("Done."),
            });
        let end =
            scene.run(&model).arg("--json").succeeds().says("too large").events().pop().unwrap();
        assert!(
            model.results()[0].starts_with("data")
                && scene.read("0").is_some()
                && scene.mode("1") != 0o777
        );
        let output = end["changes"][0]["path"].as_str().unwrap();
        assert_eq!(scene.read(output).unwrap(), "data");
        scene.alcove(&["undo"]).succeeds();
        assert_eq!(scene.read(output), None);
    }
}

#[test]
fn a_call_that_outgrows_the_limits_can_still_be_undone() {
    let scene = Scene::new();
    scene.settings("[undo]\nfolder_size = '1 MB'");
    scene.write("small", "original");
    scene
        .shell("echo changed > small; head -c 3000000 /dev/zero > big; echo x > .envrc")
        .succeeds();
    assert_eq!(scene.read(".envrc"), None);
    scene.alcove(&["undo"]).succeeds();
    assert_eq!((scene.read("small").unwrap().as_str(), scene.read("big")), ("original", None));
}
