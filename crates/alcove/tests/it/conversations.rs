use std::time::Duration;

use crate::support::{Finish, Scene, Script, bash, files_holding, say, wait_until, walk};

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
    let scene = Scene::new();
    scene.write("tools", "original");
    scene.write("persons", "original");
    let mut run = scene.shell("echo changed > tools; sleep 30").spawn().unwrap();
    wait_until("the tool has written", || scene.read("tools").unwrap() == "changed\n");
    run.kill().and_then(|()| run.wait()).unwrap();
    let witness = walk(&scene.state).into_iter().find(|path| path.ends_with("pending")).unwrap();
    std::fs::File::open(witness).unwrap().lock().unwrap();
    std::thread::sleep(Duration::from_millis(30));
    scene.write("persons", "mine");
    scene.write("new", "mine");
    scene.alcove(&["undo"]).succeeds();
    assert_eq!(
        ["tools", "persons", "new"].map(|name| scene.read(name).unwrap()),
        ["original", "mine", "mine"]
    );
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
