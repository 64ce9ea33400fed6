//! Names that are legal, and awkward for shells, terminals, JSON or the file system.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;

use alcove_protocol::names::{to_path, to_text};
use serde_json::{Value, json};

use super::{assert_undo_restores, picture};
use crate::support::{Finish, Scene, Script, bash, edit, read, say};

fn names() -> Vec<OsString> {
    let longest = "語".repeat(85);
    let names: [&[u8]; 9] = [
        b"two\nlines.txt",
        b"caf\xe9.txt",
        b"caf\xe8.txt",
        b"caf\\xe9.txt",
        b"-rf",
        longest.as_bytes(),
        b"\x1b]0;title\x07\x1b[31mred.txt",
        b"it's \"quoted\" $(x) `y`, *.txt",
        b" space ",
    ];
    names.map(|name| OsString::from_vec(name.into())).into()
}

/// The workspace has such a name too. Each file holds a word of its own.
fn scene() -> Scene {
    let mut scene = Scene::new();
    scene.work = scene.root.join(OsString::from_vec(b"-work\n\xff \x1b[2J'\"".into()));
    for (number, name) in names().iter().enumerate() {
        scene.write(name, format!("It holds word{number}."));
    }
    scene
}

#[test]
fn the_tools_undo_history_and_export_take_any_name() {
    let scene = scene();
    let before = picture(&scene.work);
    let shown = Vec::from_iter(names().iter().map(to_text));
    let calls = shown.iter().flat_map(|name| [read(name), edit(name, "holds", "had")]);
    let model = Script::new(calls.chain([say("Done."), bash("mkdir into; mv -- *.txt -rf into")]));
    let run = scene.run(&model).succeeds();
    for (number, name) in names().iter().enumerate() {
        assert_eq!(scene.read(name).unwrap(), format!("It had word{number}."));
    }
    let end = scene.alcove(&["resume", "--json", "Move them."]).succeeds().events().pop().unwrap();
    assert_eq!(end["changes"].as_array().unwrap().len(), 7);
    let id = &scene.conversations()[0];
    let atif = scene.alcove(&["export", id, "--format", "atif"]).succeeds();
    serde_json::from_str::<Value>(&atif.stdout).unwrap();
    let (history, export, undo) = (
        scene.alcove(&["history", "-C", "."]).succeeds().says(id),
        scene.alcove(&["export", id]).succeeds().says("caf\\xe8.txt"),
        scene.alcove(&["undo"]).succeeds().says("caf\\xe8.txt → into/caf\\xe8.txt"),
    );
    assert_eq!(history.stdout.lines().count(), 1);
    for ended in [run, atif, history, export, undo] {
        assert!(!(ended.stdout + &ended.stderr).contains(['\x1b', '\x07']));
    }
    assert_undo_restores(&scene, &before);
}

#[test]
fn read_and_find_reach_every_file_and_name_it_so_that_it_can_be_opened() {
    let scene = scene();
    for (number, name) in names().iter().enumerate() {
        let word = format!("word{number}");
        scene.alcove(&["read", "--"]).arg(name).succeeds().says(&word);
        let hits = scene.alcove(&["find", "--json", &word]).succeeds().events();
        assert_eq!(to_path(hits[0]["path"].as_str().unwrap()).as_os_str(), name);
    }
}

#[test]
fn map_has_a_row_for_every_file() {
    let scene = scene();
    let model = Script::deciding(|request| {
        let text = request["messages"][1]["content"].as_str().unwrap();
        let word = &text[text.find("holds word").unwrap() + 6..][..5];
        say(&json!({"answer": {"quote": word, "value": word}}).to_string())
    });
    for files in [names(), vec![OsStr::new(".").into()]] {
        let mut map = scene.alcove(&["map", "--server", &model.url, "Which word?", "--"]);
        let table = map.args(files).succeeds().stdout;
        let rows =
            Vec::from_iter(csv::Reader::from_reader(table.as_bytes()).into_records().flatten());
        assert_eq!(rows.len(), names().len());
        for (number, name) in names().iter().enumerate() {
            let row = rows.iter().find(|row| row[1] == format!("word{number}")).unwrap();
            assert!(row[0].trim().ends_with(to_text(name).trim()), "{row:?}");
        }
    }
}
