//! The real toolbox, installed from nothing, with its kit and every built-in skill's examples.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::real_engine::online;
use crate::support::{Finish, Scene, Script, bash, say};

fn script(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/python").join(name))
        .unwrap()
}

#[test]
fn without_the_toolbox_the_model_is_told_so_and_how_to_ask() {
    let scene = Scene::new();
    let script = Script::new([bash("alcove convert a.md a.pdf"), say("I could not.")]);
    scene.run(&script).succeeds();
    assert!(
        script.context().contains("The toolbox is not installed")
            && script.results()[0].contains("alcove setup --toolbox")
    );
}

#[test]
fn the_toolbox_installs_and_runs_its_kit_and_every_skills_examples() {
    let scene = Scene::new();
    scene.alcove(&["setup", "--toolbox", "--offline"]).exits(1);
    online(scene.alcove(&[
        "sandbox",
        "--yes",
        "--",
        "python",
        "-c",
        "import duckdb, scipy, pandas",
    ]))
    .succeeds()
    .says("The toolbox");
    scene.shell("touch $(dirname $(which python))/x").exits(1);

    scene.write("kit/kit.py", script("kit.py"));
    scene.shell("cd kit && python kit.py").succeeds();
    std::fs::remove_dir_all(scene.work.join("kit")).unwrap();

    let model =
        Script::deciding(|request| {
            match request["response_format"]["json_schema"]["schema"]["properties"].as_object() {
                Some(fields) => say(&Value::from(Map::from_iter(
                    fields.keys().map(|name| (name.clone(), json!({"quote": "", "value": null}))),
                ))
                .to_string()),
                None => say("Nothing to add."),
            }
        });
    scene.settings(&format!("version = 1\n[model]\nserver = \"{}\"\n", model.url));
    let library = Path::new(env!("CARGO_MANIFEST_DIR")).join("../skills/library");
    for name in library
        .read_dir()
        .unwrap()
        .map(|skill| skill.unwrap().file_name().into_string().unwrap())
        // Other tests run the examples of these.
        .filter(|name| !["large-files", "web", "mail", "calendar", "github"].contains(&&**name))
    {
        let text = scene.alcove(&["skills", "show", &name]).succeeds().stdout;
        assert!(alcove_protocol::tokens::estimate(&text) <= 800, "{name} is long");
        std::fs::create_dir(scene.work.join(&name)).unwrap();
        let run = |line: &str| {
            scene.alcove(&["sandbox", "-C", &name, "--", "bash", "-ec", line]).succeeds()
        };
        run(&format!("python - <<'END'\n{}\nEND", script("skill_files.py")));
        let examples = crate::skills::examples(&text);
        assert!(!examples.is_empty(), "{name} has no example");
        // In one run, since they share $SCRATCH.
        run(&examples.join("\n"));
    }

    scene.write("a.md", "# Title\n\nSome words.");
    scene.alcove(&["convert", "a.md", "a.pdf"]).succeeds();
    scene.alcove(&["read", "a.pdf"]).succeeds().says("Some words.");
    scene.alcove(&["sandbox", "--", "python", "-c", "import humanize"]).exits(1);
    online(scene.alcove(&["setup", "--yes", "--package", "humanize"])).succeeds();
    scene.alcove(&["sandbox", "--", "python", "-c", "import humanize, pandas"]).succeeds();
}
