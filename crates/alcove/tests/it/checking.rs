//! `alcove check`, by itself and as part of verification.

use serde_json::json;

use crate::reading::with_fixtures;
use crate::support::{Ended, Finish, Scene, Script, bash, python, read, say, write};

fn with_deliverables() -> Scene {
    let scene = Scene::new();
    python(&scene, "deliverables.py", &json!({"folder": scene.work}));
    scene
}

#[track_caller]
fn faults(ended: &Ended) -> Vec<&str> {
    ended.stdout.lines().filter_map(|line| line.strip_prefix("- Fault: ")).collect()
}

#[test]
fn a_scripts_workbook_gets_its_values_and_keeps_all_else() {
    let scene = with_deliverables();
    let parts =
        || python(&scene, "deliverables.py", &json!({"folder": scene.work, "parts": "good.xlsx"}));
    let before = parts();
    scene
        .alcove(&["check", "good.xlsx"])
        .succeeds()
        .says("4 formulas recalculated, and their values stored");
    assert_eq!(
        python(&scene, "deliverables.py", &json!({"folder": scene.work, "values": "good.xlsx"})),
        json!([42.5, "a<b", true, 14.17])
    );
    assert!(before.to_string().contains("chart1.xml") && before == parts());

    let stored = std::fs::read(scene.work.join("good.xlsx")).unwrap();
    scene.alcove(&["check", "good.xlsx"]).succeeds();
    assert_eq!(stored, std::fs::read(scene.work.join("good.xlsx")).unwrap());
    scene.alcove(&["undo"]).succeeds();
    scene.alcove(&["read", "good.xlsx"]).succeeds().says("no stored value");
}

#[test]
fn formula_errors_are_named_and_what_cannot_be_followed_gets_no_value() {
    let scene = with_deliverables();
    let ended = scene
        .alcove(&["check", "bad.xlsx"])
        .exits(1)
        .says("My sums!B3 (CUBEVALUE is misspelt")
        .says("My sums!B6 (a link to another workbook), and 2 that depend");
    let expected = [
        "My sums!B2 gives #DIV/0!: =A1/A9",
        "My sums!B7 is part of a circle of references: =B7+1",
        "My sums!B8 will give #NAME? in Excel: write _xlfn.XLOOKUP, or use an older function",
        "a chart has a series with no numbers",
    ];
    assert_eq!(faults(&ended), expected);
    let values =
        python(&scene, "deliverables.py", &json!({"folder": scene.work, "values": "bad.xlsx"}));
    assert_eq!(
        values.as_array().unwrap()[..7],
        json!([20, "#DIV/0!", null, null, null, null, null]).as_array().unwrap()[..]
    );
}

#[test]
fn leftovers_and_bad_layout_are_faults() {
    let scene = with_deliverables();
    scene.write("report.docx", "# Really Markdown");
    scene.write("page.md", "![Sales](sales.png) and ![Bars](bars.png), in `{code}`.");
    scene.write("data.json", "{\"a\": }");
    scene.alcove(&["check", "bars.png"]).succeeds();
    let ended = scene
        .alcove(&[
            "check",
            "letter.docx",
            "deck.pptx",
            "empty.png",
            "report.docx",
            "page.md",
            "data.json",
            "gone.pdf",
        ])
        .exits(1);
    let expected = [
        "a placeholder is left: {{name}}",
        "there is hidden text: Old price.",
        "a comment is left, unless",
        "on slide 1, \"Too far right\" runs off the slide",
        "on slide 2, the text \"A point that goes on",
        "on slide 3, a placeholder is left empty",
        "it is blank, or a chart with no data",
        "its name says Word, but it is Text",
        "the picture or script sales.png is missing",
        "it is not valid JSON",
        "it does not open",
    ];
    assert!(
        faults(&ended).len() == expected.len()
            && faults(&ended).iter().zip(expected).all(|(fault, start)| fault.starts_with(start)),
        "{}",
        ended.stdout
    );
    scene.alcove(&["check", "--edited", "letter.docx"]).succeeds();
}

#[test]
fn citations_must_resolve_and_figures_must_come_from_somewhere() {
    let scene = with_fixtures(&["deck.pdf", "budget.xlsx"]);
    scene.write("notes/Board minutes.txt", "Revenue was 4,512,300 in all.");
    scene.write("brief.md", "\
        It says \"sales rose\" (deck.pdf, p. 1), and \"Revenue was … in all\" (Board minutes.txt). See budget.xlsx, sheet 2.\n\n\
        But \"Costs fell\" (deck.pdf, p. 2), \"Costs soared\" (deck.pdf, p. 1), (deck.pdf, p. 9) and (memo.pdf, p. 1).\n\n\
        1. In 2026, rent was $1,200.50 or 2.5%, and revenue 4.5 million. Growth was 17.3%, to 9,870 (ref A-1234).");
    let ended = scene
        .alcove(&["check", "brief.md"])
        .exits(1)
        .says("3 citations to real places, 2 with quoted words")
        .says("tool's result: 17.3%, 9,870\n");
    let expected = [
        "a citation of deck.pdf: \"Costs fell\" is on page 1, not 2",
        "a citation of deck.pdf: it does not have the words \"Costs soared\"",
        "a citation of deck.pdf: it has no page 9, only 2 pages",
        "a citation names memo.pdf, which is not in the folder",
    ];
    assert_eq!(faults(&ended), expected);
}

#[test]
fn an_answer_is_held_back_once_for_what_the_check_finds() {
    let scene = Scene::new();
    let script = Script::new([
        bash("echo $((1200 + 34))"),
        write("a.md", "Total: 1,234. Margin: 56.7%. TODO"),
        say("Done."),
        say("I checked it."),
    ]);
    let ended = scene.run(&script).succeeds();
    for text in [&script.results()[2], &ended.stdout] {
        assert!(
            text.contains("a.md, a placeholder is left: TODO")
                && text.contains("tool's result: 56.7%")
                && !text.contains("result: 1,234"),
            "{text}"
        );
    }
    let clean =
        Script::new([bash("echo $((1200 + 34))"), write("b.md", "Total: 1,234."), say("Done.")]);
    assert_eq!(scene.run(&clean).succeeds().stdout, "Done.\n");
}

#[test]
fn a_figure_is_sourced_by_the_command_that_prints_it_and_never_by_a_look_at_the_file() {
    let make = "n=$((1200 + 34)); echo $n; echo Total: $n, margin 56.7%. > a.md; alcove check a.md";
    let script = Script::new([bash(make), read("a.md"), bash("cat ./a.md"), say("Done.")]);
    let ended = Scene::new().run(&script).succeeds();
    for text in [&script.results()[0], &ended.stdout] {
        assert!(text.contains("tool's result: 56.7%"), "{text}");
    }
}

#[test]
fn a_value_that_might_differ_from_excels_is_never_stored() {
    let scene = with_deliverables();
    scene.alcove(&["check", "doubtful.xlsx"]).succeeds().says("unchecked");
    assert_eq!(
        python(
            &scene,
            "deliverables.py",
            &json!({"folder": scene.work, "values": "doubtful.xlsx"})
        ),
        json!([null, null, null, null, 42.5])
    );
}

#[test]
fn a_formula_that_was_stored_as_text_is_pointed_out() {
    let scene = with_deliverables();
    scene.alcove(&["check", "texts.xlsx"]).succeeds().says("never calculated: =SUM(A1:A2). For");
}

#[test]
fn a_whole_number_written_with_a_point_may_be_rounded() {
    let scene = Scene::new();
    scene.write("source.txt", "Sales were 1714033.34, and the rate 7.4");
    scene.write("brief.md", "Sales were 1714033.0 at a rate of 7.0 in all.");
    scene.alcove(&["check", "brief.md"]).succeeds().says("tool's result: 7.0\n");
}

#[test]
fn a_tool_that_sends_a_reading_to_a_file_gets_all_of_it() {
    let scene = Scene::new();
    scene.write("long.txt", String::from_iter((0..20_000).map(|line| format!("line {line}\n"))));
    let script = "alcove read long.txt > all.txt; grep -c line all.txt; alcove read long.txt | grep -c 19999";
    scene.alcove(&["sandbox", "--", "sh", "-c", script]).exits(1).says("20000\n0\n");
}

#[test]
fn a_file_outside_the_folder_and_a_flag_before_the_command_get_advice() {
    let scene = Scene::new();
    scene.write("../outside/note.md", "All is well.");
    scene.alcove(&["check", "../outside/note.md"]).exits(1).says("--read");
    let outside = scene.outside.to_str().unwrap();
    scene.alcove(&["check", "--read", outside, "../outside/note.md"]).succeeds();
    scene.alcove(&["-C", ".", "check", "note.md"]).exits(2).says("flags go after the command");
}

#[test]
fn the_folder_that_a_preview_goes_to_outlasts_the_command() {
    let scene = Scene::new();
    scene.write("note.md", "All is well.");
    let told = scene.alcove(&["check", "--preview", "note.md"]).succeeds().stderr;
    let folder = told.split_once("$SCRATCH is ").unwrap().1.split_once(", until").unwrap().0;
    assert!(std::path::Path::new(folder).is_dir());
}
