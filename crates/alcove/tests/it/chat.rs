//! The chat, in a real terminal.

use crate::support::{Finish, Scene, Script, Terminal, Turn, bash, say, write};
use crate::web;

fn chat(scene: &Scene, model: &Script, variables: &[(&str, &str)]) -> Terminal {
    let mut command = scene.alcove(&["--server", &model.url]);
    command.envs(variables.iter().copied());
    let mut terminal = Terminal::open(command);
    terminal.shows("› ");
    terminal
}

/// Types a line, and returns all that comes until the next prompt.
#[track_caller]
fn enter(terminal: &mut Terminal, line: &str) -> String {
    terminal.types(&format!("{line}\r"));
    until_prompt(terminal)
}

/// The editor turns bracketed paste on as it starts to read.
#[track_caller]
fn until_prompt(terminal: &mut Terminal) -> String {
    terminal.shows("\x1b[?2004h") + &terminal.shows("› ")
}

#[test]
fn a_chat_renders_completes_undoes_and_resumes() {
    let scene = Scene::new();
    scene.write("reports/March 26.txt", "x");
    let answer =
        "# Totals\n\n| Item | Sum |\n|---|---|\n| **Rent** | 40 |\n\nDone \x1b]0;title\x07 here.";
    let model = Script::new([write("sums.txt", "40"), say(answer), say("Second.")]);
    let mut terminal = chat(&scene, &model, &[]);
    let shown = enter(&mut terminal, "Sum @rep\tm\t and\x1b\rsave it\\\rnow");
    for part in [
        "• Write sums.txt",
        "\x1b[1mTotals\x1b[0m",
        "Rent  40",
        "created  sums.txt",
        "context ",
        "nothing has left this machine",
    ] {
        assert!(shown.contains(part), "no {part:?} in {shown}");
    }
    assert!(
        !shown.contains("\x1b]0;")
            && model.context().contains("Sum reports/March 26.txt and\nsave it\nnow"),
        "{}",
        model.context()
    );
    for (command, told) in [
        ("/und\t", "Took back"),
        ("/help", "/compact"),
        ("/skills", "spreadsheets"),
        ("/model", "local"),
        ("/compact", "short already"),
        ("/nope", "no command"),
    ] {
        assert!(enter(&mut terminal, command).contains(told), "{command}");
    }
    terminal.types("\x04");
    terminal.exits(0);
    assert_eq!(scene.read("sums.txt"), None);

    let mut terminal = chat(&scene, &model, &[("NO_COLOR", "1")]);
    let id = scene.conversations().remove(0);
    assert!(
        enter(&mut terminal, "/resume").contains(&id)
            && enter(&mut terminal, &format!("/resume {id}")).contains("Totals")
    );
    assert!(
        enter(&mut terminal, "More").contains("Second.") && model.context().contains("save it")
    );
    assert!(!["\x1b[1m", "\x1b[2m"].iter().any(|style| terminal.screen().contains(style)));
}

#[test]
fn during_a_turn_a_line_steers_an_approval_is_asked_and_esc_stops() {
    let provider = web::provider(Vec::new());
    let scene = web::scene(&provider.url, "ask");
    let long = |step| bash(&format!("echo {step}; seq 700"));
    let steps = [
        bash("until [ -e go ]; do sleep 0.05; done"),
        bash("alcove web search herons"),
        long(1),
        long(2),
        long(3),
        Turn::stalling("Half a thought"),
    ];
    let model = Script::new(steps);
    let mut terminal = chat(&scene, &model, &[]);
    terminal.types("Begin\r");
    terminal.shows("• Run until");
    terminal.types("In Dutchx\x7f\r");
    terminal.shows("› In Dutch\x1b[0m");
    terminal.types("a\tb\rc\td");
    terminal.shows("a b↵c d");
    terminal.types("\r");
    terminal.shows("c\td\x1b[0m");
    scene.write("go", "");
    assert!(terminal.answers("y").contains("│ herons"));
    terminal.shows("Half a thought");
    terminal.types("\x1b");
    let shown = until_prompt(&mut terminal);
    assert!(
        shown.contains("Stopped.")
            && shown.contains("left this machine: 1")
            && model.context().contains("\nIn Dutch\na\tb\nc\td\n"),
        "{shown}"
    );
    assert!(enter(&mut terminal, "/compact").contains("Compacted the context"));
    assert!(enter(&mut terminal, "Go on").contains("Done."));
}

#[test]
fn piped_input_is_one_task_and_shells_get_completions() {
    let (scene, model) = (Scene::new(), Script::new([say("**Four**")]));
    let task = std::fs::File::open(scene.write("../outside/task", "Add two\nand two")).unwrap();
    assert_eq!(scene.alcove(&["--server", &model.url]).stdin(task).succeeds().stdout, "**Four**\n");
    scene.write("complete.sh", scene.alcove(&["completions", "bash"]).succeeds().stdout);
    let line = "source complete.sh; COMP_WORDS=(alcove mail se); COMP_CWORD=2; _alcove alcove se mail; echo ${COMPREPLY[@]}";
    assert_eq!(scene.command("bash").args(["-c", line]).succeeds().stdout, "search send\n");
}
