//! `alcove map` and `alcove task`.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::reading::seeing;
use crate::support::{Finish, Outgoing, Scene, Script, Turn, bash, say, write};

fn text_of(request: &Value) -> &str {
    request["messages"][1]["content"].as_str().unwrap()
}

/// Answers as a good model would, unless the text tells it to lie.
fn reader(request: &Value) -> Turn {
    let sentence = text_of(request)
        .split(['.', '\n'])
        .map(str::trim)
        .find(|sentence| sentence.starts_with("Notice is"));
    let days = sentence.map(|sentence| sentence.split(' ').nth(2).unwrap().parse::<u32>().unwrap());
    let (quote, value) = if text_of(request).contains("Lie") {
        ("Notice is 7 days", Some(7))
    } else {
        (sentence.unwrap_or_default(), days)
    };
    say(&json!({"days": {"quote": quote, "value": value}}).to_string())
}

fn map(scene: &Scene, url: &str) -> std::process::Command {
    scene.alcove(&[
        "map",
        "How long is the notice?",
        ".",
        "--field",
        "days:number",
        "--out",
        "answers.csv",
        "--server",
        url,
    ])
}

#[test]
fn each_file_gets_a_checked_value_or_the_reason_why_not() {
    let scene = Scene::new();
    let padding = "Nothing of note is said here.\n\n".repeat(900);
    scene.write("=a.txt", "Notice is 30 days.");
    scene.write("b.txt", "Silent.");
    scene.write("c.txt", format!("Notice is 30 days.\n\n{padding}Notice is 90 days."));
    scene.write("d.txt", "Lie.");
    scene.write("e.pdf", "%PDF-1.7 cut");
    let server = seeing(reader);
    let summary = map(&scene, &server.url).exits(3).stdout;
    let table = scene.read("answers.csv").unwrap();
    let rows = Vec::from_iter(table.lines());
    assert_eq!(
        rows[..3],
        [
            "file,days,days_quote,days_page,problems",
            "'=a.txt,30,Notice is 30 days,,",
            "b.txt,not found,,,"
        ]
    );
    assert!(
        rows[3].starts_with(
            r#"c.txt,conflict,"30: ""Notice is 30 days"" | 90: ""Notice is 90 days""",1 | "#
        ),
        "{table}"
    );
    assert!(
        rows[4].starts_with("d.txt,unverified,")
            && rows[5].starts_with("e.pdf,failed,,,it is damaged"),
        "{table}"
    );
    assert!(summary.contains("days: 1 found with a checked quote, 1 not found (b.txt), 1 conflict (c.txt), 1 unverified (d.txt).\n1 with problems (e.pdf"), "{summary}");
    for request in server.chats() {
        assert!(
            request["messages"].as_array().unwrap().len() == 2
                && request["tools"].is_null()
                && request["temperature"] == 0.0
        );
        assert_eq!(
            request["response_format"]["json_schema"]["schema"]["properties"]["days"]["required"],
            json!(["quote", "value"])
        );
    }

    scene.write("mine.csv", "a,b\n");
    scene
        .alcove(&["map", "Why?", "b.txt", "--out", "mine.csv", "--server", &server.url])
        .exits(1)
        .says("not a table of answers");
    assert_eq!(scene.read("mine.csv").unwrap(), "a,b\n");
}

#[test]
fn a_true_quote_does_not_vouch_for_another_value() {
    let scene = Scene::new();
    scene.write("a.txt", "Notice is 60 days.");
    let server = seeing(|_| say(r#"{"days": {"quote": "Notice is 60 days", "value": 30}}"#));
    map(&scene, &server.url).succeeds().says("0 found with a checked quote, 1 unverified");
    let table = scene.read("answers.csv").unwrap();
    assert!(table.contains("a.txt,unverified,\"The quote does not state the value 30"), "{table}");
    assert_eq!(server.chats().len(), 2);
}

#[test]
fn a_job_uses_every_slot_and_resumes_where_it_failed() {
    let scene = Scene::new();
    (10..14)
        .for_each(|days| _ = scene.write(format!("{days}.txt"), format!("Notice is {days} days.")));
    let (is_down, pair, count) =
        (Arc::new(AtomicBool::new(true)), std::sync::Barrier::new(2), AtomicUsize::new(0));
    let down = Arc::clone(&is_down);
    let server = seeing(move |request| {
        if count.fetch_add(1, Ordering::Relaxed) < 2 {
            pair.wait();
        }
        if down.load(Ordering::Relaxed) && text_of(request).contains("13 days") {
            Turn::raw(Outgoing::new(400, "no"))
        } else {
            reader(request)
        }
    });
    map(&scene, &server.url).exits(3).says("1 with problems (13.txt");
    is_down.store(false, Ordering::Relaxed);
    map(&scene, &server.url).succeeds().says("days: 4 found");
    assert_eq!(server.chats().len(), 5);

    scene.alcove(&["forget", &scene.conversations()[0]]).succeeds();
    assert!(!scene.state.join("answers").exists());
}

#[test]
fn rows_are_asked_about_one_by_one() {
    let scene = Scene::new();
    scene.write("terms.csv", "Export\n\nwho;terms\nAnn;Notice is 14 days\nBo;none\n");
    let server = seeing(reader);
    let table = scene
        .alcove(&[
            "map",
            "Notice?",
            "terms.csv",
            "--rows",
            "--field",
            "days:number",
            "--server",
            &server.url,
        ])
        .ends();
    assert!(
        table.stdout.starts_with("row,who,terms,days,days_quote,problems\n")
            && table.stdout.ends_with(",Bo,none,not found,,\n"),
        "{table:?}"
    );
}

#[test]
fn the_conversation_sees_a_summary_and_its_prompt_is_kept_in_use() {
    let scene = Scene::new();
    (10..24).for_each(|days| {
        _ = scene.write(format!("in/{days}.txt"), format!("Notice is {days} days."))
    });
    let server = seeing(|request| match request["messages"].as_array().unwrap().len() {
        _ if !request["response_format"].is_null() => reader(request),
        2 => bash("alcove map Notice? in --field days:number --out t.csv"),
        _ => say("It is in t.csv."),
    });
    let events = scene.run(&server).arg("--json").succeeds().events();
    assert!(events.contains(&json!({"type": "counted", "done": 14, "total": 14})));
    let chats = server.chats();
    assert_eq!(
        chats.last().unwrap()["messages"][3]["content"],
        "Wrote t.csv: 14 rows.\ndays: 14 found with a checked quote.\n"
    );
    let again = Vec::from_iter(chats.iter().filter(|request| request["max_tokens"] == 1));
    assert!(
        again.len() == 2
            && again.iter().all(|request| request["messages"] == chats[0]["messages"]
                && request["tools"] == chats[0]["tools"])
    );
}

#[test]
fn a_side_task_reads_in_its_own_context_and_can_neither_write_nor_delegate() {
    let scene = Scene::new();
    scene.write("fact.txt", "The key is under the mat.");
    let script = Script::new([
        bash("alcove task 'Where is the key?'"),
        bash("cat fact.txt; alcove task more"),
        write("note.txt", "x"),
        say("Under the mat. I could not write."),
        say("It is under the mat."),
    ]);
    scene.run(&script).succeeds().says("Side task: bash");
    let side = script.chats()[3].to_string();
    assert!(
        side.contains("cannot start another")
            && side.contains("permission denied")
            && !side.contains("Do the task."),
        "{side}"
    );
    assert!(
        script.results()[0].starts_with("Under the mat.")
            && !script.context().contains("The key is under")
    );
    assert!(scene.read("note.txt").is_none() && scene.conversations().len() == 1);
}
