use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::{Finish, Scene, Script, Turn, bash, cache_breaks, call, say};

fn install(scene: &Scene, folder: &str, name: &str, description: &str) {
    let text = format!(
        "---\nname: {name}\ndescription: {description}\nallowed-tools: Bash(git:*)\n---\nSTEPS FOR {name}. {}",
        "Take care. ".repeat(40)
    );
    scene.write(format!("{folder}/{name}/SKILL.md"), text);
}

fn load(name: &str) -> Turn {
    call("skill", json!({"name": name}))
}

fn system_prompt(scene: &Scene) -> String {
    let model = Script::new([]);
    scene.run(&model).succeeds();
    model.messages()[0]["content"].as_str().unwrap().to_owned()
}

#[test]
fn a_skill_is_listed_in_a_few_words_and_loaded_as_a_result_with_its_files_readable() {
    let scene = Scene::new();
    install(
        &scene,
        "../state/skills",
        "invoices",
        "Check invoices against orders. It has many more words, which stay out of the prompt.",
    );
    install(&scene, "../outside", "linked", "Lives elsewhere.");
    std::os::unix::fs::symlink(scene.outside.join("linked"), scene.state.join("skills/linked"))
        .unwrap();
    scene.executable("../state/skills/invoices/scripts/check", "#!/bin/sh\necho checked");
    let folder = scene.state.join("skills/invoices");
    let line = format!(
        "{0}/scripts/check; head -2 ../outside/linked/SKILL.md; echo x > {0}/SKILL.md",
        folder.display()
    );
    let model = Script::new([load("Invoices"), load("invoices"), bash(&line)]);
    scene.run(&model).succeeds();
    let (prompt, results) = (model.messages()[0].to_string(), model.results());
    assert!(
        prompt.contains("invoices: Check invoices against orders")
            && !prompt.contains("more words")
            && !prompt.contains("STEPS")
    );
    assert!(
        results[0].contains("STEPS FOR invoices")
            && results[0].contains(folder.to_str().unwrap())
            && results[1].contains("already")
    );
    assert!(
        results[2].starts_with("checked\n---\nname: linked")
            && results[2].contains("Permission denied"),
        "{results:?}"
    );
    assert_eq!(cache_breaks(&model.chats()), 0);
    scene.alcove(&["skills"]).succeeds().says("invoices").says("large-files");
    scene.alcove(&["skills", "show", "linked"]).succeeds().says("STEPS FOR linked");
    scene.alcove(&["skills", "show", "nothing"]).exits(1).says("alcove skills");
}

#[test]
fn a_workspaces_skills_load_only_once_the_person_trusts_it() {
    let scene = Scene::new();
    install(&scene, ".agents/skills", "house-style", "Write as we do.");
    install(&scene, ".claude/skills", "release", "Cut a release.");
    scene.write("../outside/secret/SKILL.md", "hunter2");
    std::os::unix::fs::symlink(
        scene.outside.join("secret"),
        scene.work.join(".agents/skills/secret"),
    )
    .unwrap();
    let model = Script::new([bash("alcove skills trust"), load("house-style")]);
    scene.run(&model).succeeds().says("alcove skills trust");
    assert!(!model.context().contains("STEPS") && !system_prompt(&scene).contains("house-style"));

    scene.alcove(&["skills", "trust"]).succeeds().says("house-style");
    let prompt = system_prompt(&scene);
    assert!(
        prompt.contains("house-style") && prompt.contains("release") && !prompt.contains("hunter2")
    );
    scene.alcove(&["skills", "trust", "--remove"]).succeeds();
    assert!(!system_prompt(&scene).contains("house-style"));
}

#[test]
fn two_hundred_skills_keep_the_prompt_small_and_any_can_be_found() {
    let scene = Scene::new();
    let alone = system_prompt(&scene).len();
    (0..199).for_each(|number| {
        install(
            &scene,
            "../state/skills",
            &format!("routine-{number}"),
            "Does one of many routine things with files.",
        )
    });
    install(&scene, "../state/skills", "zoning", "Answer questions about building permits.");
    assert!(system_prompt(&scene).len() < alone + 600);
    let model = Script::new([load("permit"), load("zoning")]);
    scene.run(&model).succeeds();
    assert!(
        model.results()[0].contains("\nzoning: Answer")
            && model.results()[1].contains("STEPS FOR zoning")
    );
}

#[test]
fn compaction_keeps_a_loaded_skill_and_drops_an_unloaded_one() {
    for filler in ["seq 9000 #".to_owned(), format!("echo # {}", "and so on ".repeat(200))] {
        let scene = Scene::new();
        ["kept", "dropped"]
            .iter()
            .for_each(|name| install(&scene, "../state/skills", name, "A skill."));
        let count = AtomicUsize::new(0);
        let model = Script::deciding(move |request| match count.fetch_add(1, Ordering::SeqCst) {
            _ if request["tool_choice"] == "none" => say("Notes."),
            0 => load("kept"),
            1 => load("dropped"),
            2 => call("skill", json!({"name": "dropped", "unload": true})),
            step @ ..40 => bash(&format!("echo {step}; {filler}")),
            _ => say("Done."),
        });
        scene.run(&model).args(["--context", "8000"]).succeeds().says("compacted");
        assert!(
            model.context().contains("STEPS FOR kept")
                && !model.context().contains("STEPS FOR dropped")
        );
        model.assert_valid_histories();
    }
}

#[test]
fn agents_md_gives_standing_instructions_but_cannot_reach_outside() {
    let scene = Scene::new();
    let file = scene.write("AGENTS.md", "\u{feff}Always answer in Dutch.\r\n");
    assert!(system_prompt(&scene).ends_with("\nAlways answer in Dutch."));
    scene.write("AGENTS.md", "A rule.\n".repeat(50_000));
    assert!(system_prompt(&scene).len() < 20_000);
    std::fs::remove_file(&file).unwrap();
    std::os::unix::fs::symlink(scene.write("../outside/key", "hunter2"), file).unwrap();
    assert!(!system_prompt(&scene).contains("hunter2"));
}

#[test]
fn the_examples_in_the_built_in_skill_work() {
    let scene = Scene::new();
    scene.write(
        "big.log",
        String::from_iter(
            (1..=500)
                .map(|line| format!("{line} {}\n", if line % 100 == 0 { "Timeout" } else { "ok" })),
        ),
    );
    let text = scene.alcove(&["skills", "show", "large-files"]).succeeds().stdout;
    let outputs: Vec<_> =
        examples(&text).iter().map(|example| scene.shell(example).succeeds().stdout).collect();
    assert!(
        outputs[0].starts_with("500 big.log")
            && outputs[1].starts_with("5\n")
            && outputs[2].starts_with("120 ok")
            && outputs[3].contains("495 N ok")
    );
}

/// A block may hold others of fewer backticks.
pub fn examples(skill: &str) -> Vec<String> {
    let (mut lines, mut examples) = (skill.lines(), Vec::new());
    while let Some(fence) =
        lines.find_map(|line| line.strip_suffix("bash").filter(|fence| fence.starts_with("```")))
    {
        examples.push(Vec::from_iter(lines.by_ref().take_while(|line| *line != fence)).join("\n"));
    }
    examples
}
