use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::json;

use crate::support::{
    Ended, Finish, Scene, Script, Turn, bash, cache_breaks, call, read, say, write,
};

fn cycling(turn: impl Fn(usize) -> Turn + Send + Sync + 'static) -> Script {
    let count = AtomicUsize::new(0);
    Script::deciding(move |_| turn(count.fetch_add(1, Ordering::SeqCst)))
}

fn ask(scene: &Scene, model: &Script, task: &str, code: i32) -> Ended {
    let ended = scene.alcove(&["run", "--server", &model.url, task]).exits(code);
    model.assert_valid_histories();
    assert_eq!(cache_breaks(&model.chats()), 0);
    ended
}

fn verifications(model: &Script) -> usize {
    model.results().iter().filter(|result| result.contains("Evidence:")).count()
}

#[test]
fn loops_are_nudged_then_refused_then_stopped_with_an_honest_account() {
    for commands in
        [&["cat missing"][..], &["ls"], &["ls", "pwd"], &["date +%N; false"], &["seq 99999"]]
    {
        let scene = Scene::new();
        let model = cycling(move |step| {
            bash(if step == 0 { "touch begun" } else { commands[step % commands.len()] })
        });
        let ended = ask(&scene, &model, "Write the totals to report.md", 3);
        assert!(
            ended.stdout.contains("Done: This turn created begun")
                && ended.stdout.contains("Not done: report.md"),
            "{ended:?}"
        );
        let results = model.results();
        let first = |text| results.iter().position(|result| result.contains(text)).unwrap();
        assert!(
            first("Call verify") < first("Not run") && model.chats().len() <= 12,
            "{results:?}"
        );
    }
}

#[test]
fn a_model_that_heeds_the_nudge_finishes() {
    let model = Script::deciding(|request| {
        if request.to_string().contains("change your approach") {
            say("It is not there.")
        } else {
            bash("cat missing")
        }
    });
    assert_eq!(ask(&Scene::new(), &model, "Find it.", 0).stdout, "It is not there.\n");
}

#[test]
fn a_simple_question_pays_nothing() {
    for (turns, task) in [
        (vec![say("A package.json lists a project's dependencies.")], "What is a package.json?"),
        (
            vec![read("deep/notes.txt"), say("See notes.txt: it mentions gone.pdf.")],
            "What is in notes.txt?",
        ),
        (
            vec![say("Exact versions are stored in package-lock.json.")],
            "Where does npm keep versions?",
        ),
        (vec![write("summary.md", "x"), say("已将汇总保存到summary.md。")], "请汇总。"),
        (vec![bash("echo a > a; echo b > b; diff a b"), say("They differ.")], "Compare them."),
        (vec![bash("echo 1 > n.txt"), write("n.txt", "2"), say("Done.")], "Write 2 to n.txt"),
        (vec![bash("grep zebra deep/notes.txt"), say("There is no zebra.")], "Is there a zebra?"),
        (
            vec![write("my report.md", "x"), say("Saved to `my report.md`.")],
            "Write 'my report.md'.",
        ),
    ] {
        let (scene, requests, model) = (Scene::new(), turns.len(), Script::new(turns));
        scene.write("deep/notes.txt", "Ask about gone.pdf");
        assert!(!ask(&scene, &model, task, 0).stdout.contains("Checked"), "{task}");
        assert_eq!(model.chats().len(), requests, "{task}");
    }
}

#[test]
fn a_requested_file_that_is_unmade_is_caught_and_the_answer_says_what_was_checked() {
    let (scene, task) =
        (Scene::new(), "Add  up the rows, \"exactly\",\nand save them in totals.json.");
    let model = Script::new([
        write("draft.json", "{oops"),
        say("All done."),
        write("totals.json", "{}\n"),
        say("Saved."),
    ]);
    let answer = ask(&scene, &model, task, 0).stdout;
    let evidence = &model.results()[1];
    assert!(
        evidence.contains(task)
            && evidence.contains("totals.json does not exist")
            && evidence.contains("draft.json is not valid JSON"),
        "{evidence}"
    );
    assert!(
        answer.starts_with("Saved.\n\nChecked against the request: totals.json exists (1 line)"),
        "{answer}"
    );
}

#[test]
fn a_false_claim_is_sent_back_twice_and_then_never_passed_on() {
    let model = cycling(|_| say("I saved the chart to chart.png."));
    let ended = ask(&Scene::new(), &model, "Draw it.", 3);
    assert!(
        ended.stdout.contains("chart.png, which does not exist")
            && !ended.stdout.contains("I saved"),
        "{ended:?}"
    );
    assert_eq!((model.chats().len(), verifications(&model)), (3, 2));
}

#[test]
fn a_doubtful_reading_of_the_request_costs_one_look_and_never_the_answer() {
    for task in [
        "Write a script to merge them into all.csv. Don't run it.",
        "I need a report.md with the totals",
        "Write the totals to totals.csv",
    ] {
        let (scene, model) = (Scene::new(), cycling(|_| say("Here it is.")));
        scene.write("archive/totals.csv", "old");
        assert!(
            ask(&scene, &model, task, 0).stdout.starts_with("Here it is.\n\nChecked"),
            "{task}"
        );
        assert_eq!(model.chats().len(), 2, "{task}");
    }
}

#[test]
fn an_admitted_failure_is_asked_about_once_and_is_still_no_success() {
    let model = cycling(|_| say("I could not write out.csv: there is no data."));
    let ended = ask(&Scene::new(), &model, "Write out.csv", 3);
    assert!(ended.stdout.starts_with("I could not write") && model.chats().len() == 2);
}

#[test]
fn a_finish_right_after_an_error_is_questioned_once() {
    let model =
        Script::new([bash("echo the disk is full; false"), say("All good."), say("All good.")]);
    assert!(ask(&Scene::new(), &model, "Do it.", 0).stdout.contains("the last call failed"));
    assert!(model.chats().len() == 3 && model.results()[1].contains("the disk is full"));
}

#[test]
fn the_model_can_verify_twice_in_each_turn() {
    let scene = Scene::new();
    let verify = || call("verify", json!({}));
    let model = Script::new([
        write("a.txt", "first words"),
        verify(),
        bash("echo 1"),
        verify(),
        bash("echo 2"),
        verify(),
        say("Fine."),
        verify(),
    ]);
    ask(&scene, &model, "Do it.", 0).says("Checked against the request: a.txt exists");
    assert!(verifications(&model) == 2 && model.results()[1].contains("first words"));
    scene.alcove(&["resume", "Once more."]).succeeds();
    assert!(model.results().pop().unwrap().contains("The request: \"Once more.\""));
}

#[test]
fn each_limit_warns_the_model_first_and_then_stops() {
    for (flag, value) in [("--max-steps", "10"), ("--max-tokens", "9000")] {
        let model = cycling(|step| bash(&format!("echo {step}")));
        Scene::new().run(&model).args([flag, value]).exits(3).says(flag).says("Not done");
        assert_eq!(
            model.results().iter().filter(|result| result.contains("Your budget ends")).count(),
            1,
            "{flag}"
        );
    }
    for turn in [Turn::stalling("Hm"), bash("touch begun; sleep 100")] {
        Scene::new()
            .run(&Script::new([turn]))
            .args(["--max-time", "1s"])
            .exits(3)
            .says("limit of 1 s");
    }
}

#[test]
fn two_hundred_and_fifty_steps_are_within_the_default_limits() {
    let model =
        cycling(|step| if step < 250 { bash(&format!("echo {step}")) } else { say("Done.") });
    assert_eq!(Scene::new().run(&model).args(["--context", "100000"]).succeeds().stdout, "Done.\n");
}

#[test]
fn the_answer_says_how_many_files_went_unchecked() {
    let make = bash("for n in $(seq 10 24); do echo Dear reader > letter-$n.md; done");
    let model = Script::new([make, call("verify", json!({})), say("The letters are written.")]);
    ask(&Scene::new(), &model, "Write the letters.", 0)
        .says("3 more of the changed files went unopened");
}
