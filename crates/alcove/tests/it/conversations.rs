use std::time::Duration;

use rustix::process::Signal;

use crate::support::{
    Finish, Scene, Script, Turn, bash, files_holding, say, signal, wait_until, walk,
};

#[test]
fn resume_carries_the_whole_conversation_and_its_server() {
    let scene = Scene::new();
    let model = Script::new([bash("echo first result"), say("First answer.")]);
    scene.run(&model).succeeds();
    let before = model.messages();
    let id = &scene.conversations()[0];
    scene.alcove(&["history"]).succeeds().says(id).says("finished").says("Do the task.");
    scene.alcove(&["resume", id]).exits(1).says("no unfinished turn");
    scene.alcove(&["resume", id, "Second", "question"]).current_dir("/").succeeds();
    let after = model.messages();
    assert!(after.starts_with(&before) && after[before.len()]["content"] == "First answer.");
    assert!(after.last().unwrap()["content"].as_str().unwrap().starts_with("Second question"));
    scene.alcove(&["resume", "ffffffffffff", "x"]).exits(1).says("alcove history");
}

#[test]
fn a_run_that_never_began_leaves_no_conversation() {
    let scene = Scene::new();
    scene.alcove(&["run", "--server", "ftp://x", "task"]).exits(1).says("not a server's address");
    assert_eq!(walk(&scene.state.join("conversations")).len(), 0);
}

#[test]
fn after_kill_9_at_any_moment_it_resumes_and_undoes() {
    let mut random = fastrand::Rng::with_seed(9);
    for round in 0..25 {
        let scene = Scene::new();
        (0..6).for_each(|number| drop(scene.write(number.to_string(), "original")));
        let model = Script::deciding(|request| {
            let messages = request["messages"].as_array().unwrap();
            let step = messages.len() / 2;
            if step > 5 {
                say("Done.")
            } else {
                bash(&format!(
                    "echo {step} > {step}; rm -f 0; mkdir -p d{step}; echo x >> d{step}/f"
                ))
            }
        });
        let mut run = scene.run(&model).spawn().unwrap();
        let requests = random.usize(1..6);
        wait_until("it is under way", || model.chats().len() >= requests);
        std::thread::sleep(Duration::from_micros(random.u64(..25_000)));
        run.kill().and_then(|()| run.wait()).unwrap();

        let sent = model.messages();
        scene.alcove(&["resume", "Go on."]).succeeds();
        assert!(model.messages().starts_with(&sent), "round {round}");
        model.assert_valid_histories();
        while scene.alcove(&["undo"]).ends().code == Some(0) {}
        assert_eq!(
            walk(&scene.work)
                .iter()
                .map(|path| scene.read(path).unwrap_or_default())
                .collect::<Vec<_>>(),
            ["original"; 6],
            "round {round}"
        );
    }
}

#[test]
fn what_the_person_changes_after_a_crash_is_theirs() {
    // When the warden dies too, as in a power cut, only the files' times can tell.
    for warden_dies in [false, true] {
        let scene = Scene::new();
        for name in ["tools", "persons", "AGENTS.md", "../outside/photos/AGENTS.md"] {
            scene.write(name, "original");
        }
        let mut run = scene
            .shell("echo changed > tools; sleep 1; echo $PPID > $SCRATCH/warden; exec sleep 30")
            .spawn()
            .unwrap();
        let in_state = |name| walk(&scene.state).into_iter().find(|path| path.ends_with(name));
        let warden = || scene.read(in_state("warden")?)?.trim().parse().ok();
        wait_until("the tool has written", || warden().is_some());
        if warden_dies {
            signal(run.id(), Signal::STOP);
            signal(warden().unwrap(), Signal::KILL);
        }
        run.kill().and_then(|()| run.wait()).unwrap();
        wait_until("the warden has done its part", || warden_dies || in_state("pending").is_none());
        std::thread::sleep(Duration::from_millis(30));
        scene.write("persons", "mine");
        scene.write("new", "mine");
        scene.command("sh").args(["-c", "mv ../outside/photos .; rm AGENTS.md"]).succeeds();
        scene.alcove(&["undo"]).succeeds();
        assert_eq!(
            ["tools", "persons", "new", "photos/AGENTS.md"].map(|name| scene.read(name).unwrap()),
            ["original", "mine", "mine", "original"]
        );
        assert_eq!(scene.read("AGENTS.md"), None);
    }
}

#[test]
fn a_turn_that_is_taken_up_again_is_one_turn() {
    let scene = Scene::new();
    let model = Script::new([bash("touch before"), Turn::stalling("Hm"), bash("touch after")]);
    let mut run = scene.run(&model).args(["--read", "../outside"]).spawn().unwrap();
    wait_until("it stalls", || model.chats().len() == 2);
    scene.alcove(&["history"]).succeeds().says("running");
    run.kill().and_then(|()| run.wait()).unwrap();
    scene
        .alcove(&["resume"])
        .succeeds()
        .says("created  before")
        .says("created  after")
        .says("An earlier run had --read ../outside");
    scene.alcove(&["undo"]).succeeds();
    assert_eq!(walk(&scene.work).len(), 0);
    scene.shell("touch other").succeeds();
    scene.alcove(&["resume", "2024", "totals"]).succeeds();
    assert!(model.messages()[1]["content"].as_str().unwrap().starts_with("Do the task."));
}

#[test]
fn a_copy_of_a_folder_always_has_a_conversation_to_forget() {
    let scene = Scene::new();
    scene.write("f", "SECRET");
    (0..3).for_each(|_| drop(scene.shell("true").succeeds()));
    let [id] = &scene.conversations()[..] else { panic!("one is enough") };
    scene.alcove(&["forget", id]).succeeds();
    assert_eq!(files_holding(&scene.state, "SECRET").len(), 0);
}

#[test]
fn forget_removes_every_copy_and_spares_other_conversations() {
    let scene = Scene::new();
    scene.write("other", "original");
    scene.shell("echo changed > other").succeeds();
    scene.write("SECRET-name", "SECRET before");
    let line = "echo SECRET after > SECRET-name; echo SECRET > .envrc; mkdir $SCRATCH/d; cp SECRET-name $SCRATCH/d; chmod 0 $SCRATCH/d; yes SECRET | head -99999";
    scene.run(&Script::new([bash(line), say("SECRET answer")])).arg("SECRET task").succeeds();
    assert!(files_holding(&scene.state, "SECRET").len() > 5);
    let id = &scene.conversations()[0];
    scene.alcove(&["forget", id]).succeeds();
    assert_eq!(files_holding(&scene.state, "SECRET"), [""; 0].map(std::path::PathBuf::from));
    assert_eq!(
        (scene.conversations().len(), scene.read("SECRET-name").unwrap()),
        (1, "SECRET after\n".into())
    );
    scene.alcove(&["undo"]).succeeds();
    assert_eq!(scene.read("other").unwrap(), "original");
}
