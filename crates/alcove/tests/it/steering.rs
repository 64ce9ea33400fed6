use std::fs::File;
use std::io::Write;
use std::process::Stdio;
use std::sync::Arc;

use crate::support::{Finish, Scene, Script, bash, cache_breaks, pty, say};

fn terminal() -> (File, Stdio) {
    let (keyboard, screen) = pty();
    (keyboard, screen.into())
}

fn pipe() -> (File, Stdio) {
    let (reader, writer) = std::io::pipe().unwrap();
    (std::os::fd::OwnedFd::from(writer).into(), reader.into())
}

/// Returns the roles in the last request, with the text of the person's later messages.
fn steered((keyboard, input): (File, Stdio), flags: &[&str]) -> Vec<String> {
    let keyboard = Arc::new(keyboard);
    let typing = |text: &'static str| {
        let keyboard = keyboard.clone();
        move || {
            (&*keyboard).write_all(text.as_bytes()).unwrap();
            // A terminal hands its input over a moment later.
            std::thread::sleep(std::time::Duration::from_millis(200));
        }
    };
    let model = Script::new([
        bash("cat").after(typing("Use euros.\nAnd ")),
        say("In euros.").after(typing("round them.\n")),
    ]);
    Scene::new().run(&model).args(flags).stdin(input).succeeds();
    assert_eq!(cache_breaks(&model.chats()), 0);
    let shown = |message: &serde_json::Value| {
        message[if message["role"] == "user" { "content" } else { "role" }]
            .as_str()
            .unwrap()
            .to_owned()
    };
    model.messages()[2..].iter().map(shown).collect()
}

#[test]
fn a_typed_message_reaches_the_next_step_and_even_reopens_an_answer() {
    let expected = ["assistant", "tool", "Use euros.", "assistant", "And round them."];
    assert_eq!(steered(terminal(), &[]), expected);
    assert_eq!(steered(pipe(), &["--json"]), expected);
}

#[test]
fn a_shell_loops_pipe_is_left_alone() {
    assert_eq!(steered(pipe(), &[]), ["assistant", "tool"]);
}
