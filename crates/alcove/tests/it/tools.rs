use serde_json::json;

use crate::support::{Finish, Scene, Script, Turn, bash, call, read};

fn results(scene: &Scene, turns: impl IntoIterator<Item = Turn>) -> Vec<String> {
    let model = Script::new(turns);
    scene.run(&model).ends();
    model.results()
}

#[test]
fn files_are_written_read_and_edited() {
    let scene = Scene::new();
    let results = results(
        &scene,
        [
            call("write", json!({"path": "a b/é.txt", "content": "one\ntwo $HOME `x`\n"})),
            call("edit", json!({"path": "a b/é.txt", "old": "one", "new": "1"})),
            read("a b/é.txt"),
            read("."),
            read("a b/e.txt"),
        ],
    );
    assert_eq!(results[2..4], ["1\ntwo $HOME `x`\n", "a b/é.txt (16 B)\n"]);
    assert!(results[4].contains("Did you mean a b/é.txt?"), "{results:?}");
}

#[test]
fn an_edit_keeps_the_mode_the_encoding_and_the_line_ends() {
    let scene = Scene::new();
    let file = scene.write("f.txt", b"Caf\xe9 f\xfcr Jos\xe9\r\nPreis: 10\r\n");
    scene.set_mode("f.txt", 0o750);
    let results = results(
        &scene,
        [
            read("f.txt"),
            call(
                "edit",
                json!({"path": "f.txt", "old": "José\nPreis: 10", "new": "René\nPreis: 12"}),
            ),
        ],
    );
    assert_eq!(
        results[0],
        "[Not UTF-8: read as windows-1252, which is a guess.]\nCafé für José\nPreis: 10\n"
    );
    assert_eq!(
        (std::fs::read(file).unwrap(), scene.mode("f.txt")),
        (b"Caf\xe9 f\xfcr Ren\xe9\r\nPreis: 12\r\n".to_vec(), 0o750)
    );
}

#[test]
fn the_file_tools_are_confined_too() {
    let scene = Scene::new();
    let secret = scene.write("../outside/secret", "hunter2");
    std::os::unix::fs::symlink(&secret, scene.work.join("link")).unwrap();
    for path in ["../outside/secret", secret.to_str().unwrap(), "link"] {
        let edit = call("edit", json!({"path": path, "old": "hunter", "new": "x"}));
        for result in results(
            &scene,
            [read(path), edit, call("write", json!({"path": path, "content": "x"}))],
        ) {
            assert!(result.contains("sandbox") && !result.contains("hunter2"), "{result}");
        }
    }
    assert_eq!(scene.read(secret).unwrap(), "hunter2");
}

#[test]
fn a_pipe_or_a_broken_file_is_refused_at_once() {
    let scene = Scene::new();
    scene.write("image.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    scene.write("export.txt", "A line from a fixed-width export\0\n");
    assert!(results(&scene, [read("export.txt")])[0].starts_with("A line"));
    let results =
        results(&scene, [bash("mkfifo pipe"), read("pipe"), read("/dev/zero"), read("image.png")]);
    assert!(
        results[1].contains("not a plain file")
            && results[2].contains("not a plain file")
            && results[3].contains("damaged or cut short"),
        "{results:?}"
    );
}

#[test]
fn a_long_output_is_shortened_and_can_be_searched() {
    let scene = Scene::new();
    let model =
        Script::deciding(|request| match request["messages"].as_array().unwrap().as_slice() {
            [_, _] => bash("seq 700000"),
            [_, _, _, result] => bash(&format!(
                "grep -c 777 {}",
                result["content"]
                    .as_str()
                    .unwrap()
                    .rsplit(' ')
                    .next()
                    .unwrap()
                    .trim_end_matches(']')
            )),
            _ => crate::support::say("Done."),
        });
    scene.run(&model).succeeds();
    let results = model.results();
    assert!(
        results[0].len() < 2000
            && results[0].starts_with("1\n2\n")
            && results[0].contains("\n700000\n")
    );
    assert_eq!(
        results[1].trim().parse(),
        Ok((1..=700_000).filter(|number| number.to_string().contains("777")).count())
    );
}

#[test]
fn a_failure_says_its_code_and_a_time_limit_says_what_to_do() {
    let results = results(
        &Scene::new(),
        [
            bash("echo out; echo err >&2; exit 4"),
            call("bash", json!({"command": "sleep 30", "timeout": 1})),
            bash("cat"),
        ],
    );
    assert_eq!(results[0], "out\nerr\n[exit code 4]");
    assert!(
        results[1].contains("time limit of 1 s") && results[2].contains("no output"),
        "{results:?}"
    );
}

#[test]
fn scratch_lasts_lies_outside_the_folder_and_is_one_conversations_own() {
    let scene = Scene::new();
    let model = Script::new([
        call("write", json!({"path": "$SCRATCH/note", "content": "kept"})),
        crate::support::say("Noted."),
        bash("cat $SCRATCH/note; echo; echo $SCRATCH"),
    ]);
    scene.run(&model).succeeds();
    scene.alcove(&["resume", "Go on."]).succeeds();
    let result = model.results().pop().unwrap();
    let (content, scratch) = result.trim().split_once('\n').unwrap();
    assert_eq!((content, scene.work.read_dir().unwrap().count()), ("kept", 0));
    scene.shell(&format!("cat {scratch}/note")).exits(1).says("Permission denied");
}
