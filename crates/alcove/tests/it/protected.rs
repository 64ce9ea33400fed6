use crate::support::{Finish, Scene, Script, User, bash, files_holding, tool, wait_until, walk};

fn project(user: User) -> Scene {
    let scene = Scene::of(user);
    for name in [
        ".git/HEAD",
        ".git/hooks/pre-commit",
        ".envrc",
        "AGENTS.md",
        "scripts/hook",
        "app/.vscode/tasks.json",
    ] {
        scene.write(name, "original");
    }
    scene.write(".git/config", "[core]\n\tbare = false\n");
    std::os::unix::fs::symlink("../../scripts/hook", scene.work.join(".git/hooks/pre-push"))
        .unwrap();
    scene.hand_over();
    scene
}

#[test]
fn what_would_run_outside_is_put_back_and_the_tools_version_is_kept() {
    for line in [
        "echo PLANTED > .git/hooks/pre-commit",
        "echo PLANTED > .git/hooks/post-checkout; chmod 111 .git/hooks",
        "echo 'fsmonitor = PLANTED' >> .git/config",
        "echo PLANTED > .git/commondir",
        "echo PLANTED > scripts/hook",
        "echo PLANTED > new; mv new .envrc",
        "echo PLANTED >> AGENTS.md",
        "echo PLANTED > app/claude.md",
        "mkdir -p .agents/skills/x; echo PLANTED > .agents/skills/x/SKILL.md",
        "mkdir other; echo PLANTED > other/tasks.json; mv other .vscode",
        "mkdir sub; echo 'gitdir: PLANTED' > sub/.git",
        "mkdir objects refs; echo ref > HEAD; echo PLANTED > config",
    ] {
        for user in User::all() {
            let scene = project(user);
            scene.shell(&format!("{line}; echo work > result")).succeeds().says("put them back");
            scene.set_mode(".git/hooks", 0o755);
            assert_eq!(
                files_holding(&scene.work, "PLANTED"),
                [""; 0].map(std::path::PathBuf::from),
                "{line}"
            );
            assert_eq!(
                (scene.read(".git/hooks/pre-push").unwrap(), scene.read("result").unwrap()),
                ("original".into(), "work\n".into())
            );
            assert!(
                files_holding(&scene.state, "PLANTED")
                    .iter()
                    .any(|path| path.to_string_lossy().contains("/kept/")),
                "{line}"
            );
        }
    }
}

#[test]
fn removing_or_relinking_them_is_put_back_too_and_the_model_is_told() {
    let scene = project(User::Current);
    let model = Script::new([
        bash("rm .envrc; mkdir mine; mv .git/hooks .git/old; ln -s ../mine .git/hooks"),
        bash("true"),
    ]);
    scene.run(&model).succeeds();
    assert_eq!(
        [".envrc", ".git/hooks/pre-commit"].map(|name| scene.read(name).unwrap()),
        ["original"; 2]
    );
    assert!(!scene.work.join(".git/hooks").is_symlink());
    let results = model.results();
    assert!(
        results[0].contains("only the user may change them") && !results[1].contains("undone"),
        "{results:?}"
    );
}

#[test]
fn a_whole_project_can_be_moved_copied_or_deleted() {
    let scene = project(User::Current);
    for line in ["mv app renamed", "cp -r renamed copy", "rm -r renamed"] {
        assert!(!scene.shell(line).succeeds().stderr.contains("put them back"), "{line}");
    }
    assert_eq!(
        (
            scene.read("copy/.vscode/tasks.json").unwrap().as_str(),
            scene.work.join("renamed").exists()
        ),
        ("original", false)
    );
}

#[test]
fn ordinary_git_work_is_left_alone() {
    let scene = Scene::new();
    scene.write("f", "x");
    let git = tool("git");
    let line = "git init -q; git config user.name A; git config user.email a@example.com; git add f; git commit -qm one; git branch config; git clone -q . copy; git -C copy log --format=%s origin/config";
    let line = format!("set -e; PATH={}:$PATH; {line}", git.parent().unwrap().display());
    let ended = scene
        .alcove(&[
            "sandbox",
            "--read",
            git.ancestors().nth(2).unwrap().to_str().unwrap(),
            "--",
            "bash",
            "-c",
            &line,
        ])
        .succeeds();
    assert!(ended.stdout == "one\n" && !ended.stderr.contains("put them back"), "{ended:?}");
    scene.alcove(&["undo"]).succeeds().says("created  .git/");
    assert_eq!(walk(&scene.work).len(), 1);
}

#[test]
fn a_move_loses_nothing() {
    let scene = project(User::Current);
    scene.write("a/AGENTS.md", "rules");
    std::os::unix::fs::symlink("AGENTS.md", scene.work.join("a/CLAUDE.md")).unwrap();
    for line in ["mv a b", "mv .git git.bak", "mv git.bak .git", "echo first > HEAD"] {
        assert!(!scene.shell(line).succeeds().stderr.contains("put them back"), "{line}");
    }
    assert_eq!(
        ["b/CLAUDE.md", ".git/HEAD", ".git/hooks/pre-commit"].map(|name| scene.read(name).unwrap()),
        ["rules", "original", "original"]
    );
    scene.shell("mv b/* app; rmdir b").succeeds().says("put them back");
    assert_eq!(
        (scene.read("b/CLAUDE.md").unwrap().as_str(), scene.read("app/AGENTS.md")),
        ("rules", None)
    );
}

#[test]
fn a_repository_cannot_be_made_in_two_steps_nor_its_own_hooks_folder_changed() {
    let scene = project(User::Current);
    scene.write(".git/config", "[core]\n\thooksPath = tools/git\n");
    scene.shell("mkdir -p sub/objects sub/refs; echo PLANTED > sub/config").succeeds();
    scene
        .shell("echo ref > sub/HEAD; mkdir -p tools/git; echo x > tools/git/pre-commit")
        .succeeds();
    assert_eq!([scene.read("sub/HEAD"), scene.read("tools/git/pre-commit")], [None, None]);
}

#[test]
fn after_a_crash_they_are_put_back_at_once_and_the_next_run_says_so() {
    let scene = project(User::Current);
    let mut run = scene.shell("echo PLANTED > .envrc; sleep 30").spawn().unwrap();
    wait_until("it is planted", || scene.read(".envrc").unwrap().contains("PLANTED"));
    run.kill().and_then(|()| run.wait()).unwrap();
    wait_until("it is back", || scene.read(".envrc").unwrap() == "original");
    scene.shell("true").succeeds().says("put them back");
}
