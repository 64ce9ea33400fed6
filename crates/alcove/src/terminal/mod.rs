//! Draws events, and asks questions. Text from files or the model never reaches the terminal raw.

mod consent;
mod inbox;
mod progress;
mod text;
mod view;

use std::io::{self, IsTerminal, Write};
use std::process::{ExitCode, Stdio};
use std::sync::{Arc, Mutex, OnceLock, mpsc};
use std::time::Duration;

use alcove_protocol::{
    BrokerReply, Cancel, Context, Event, EventSink, FileChange, Problem, Result,
};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::termios::{LocalModes, OptionalActions, tcgetattr, tcsetattr};

pub use consent::person;
pub use inbox::inbox;
pub use progress::width;
pub use text::{change_lines, harmless, one_line, table};
use view::View;

pub fn events(json: bool) -> EventSink {
    if json {
        return Arc::new(|event| {
            // Those who read only the exit status and stderr still learn why.
            if let Event::Finished { outcome, .. } = &event {
                outcome.problem().into_iter().for_each(show_problem);
            }
            print(&(serde_json::to_string(&event).unwrap_or_default() + "\n"));
        });
    }
    let view = Mutex::new(View::new());
    Arc::new(move |event| {
        if let Ok(mut view) = view.lock() {
            view.draw(event);
        }
    })
}

static LOST_OUTPUT: OnceLock<Problem> = OnceLock::new();

/// A failure does not stop the work. `check_output` tells of it at the end.
pub fn print(text: &str) {
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()).inspect_err(note_loss);
}

/// A closed pipe is no loss: it is the reader's way to say that it has seen enough.
pub fn note_loss(error: &io::Error) {
    if error.kind() != io::ErrorKind::BrokenPipe {
        LOST_OUTPUT.get_or_init(|| Problem::because("Cannot write all of the output", error));
    }
}

/// So that a file which a full disk cut short never passes for whole.
pub fn check_output() -> Result<()> {
    LOST_OUTPUT.get().cloned().map_or(Ok(()), Err)
}

/// Text from files, which a terminal must not obey and a pipe must get unchanged.
pub fn print_text(text: &str) {
    if io::stdout().is_terminal() { print(&harmless(text)) } else { print(text) }
}

/// To standard error.
pub fn print_aside(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Whether standard error is a terminal that obeys control sequences.
fn can_draw() -> bool {
    io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb")
}

/// Whether standard error may be styled.
pub fn has_colour() -> bool {
    can_draw() && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

pub fn say(text: &str) {
    print(&format!("{}\n", harmless(text)));
}

pub fn show_reply(reply: &BrokerReply) -> ExitCode {
    print_text(&reply.stdout);
    print_aside(&harmless(&reply.stderr));
    reply.status.into()
}

pub fn show_changes(changes: &[FileChange]) {
    print_aside(&format!(
        "Changed files (`alcove undo` takes them back):\n{}",
        change_lines(changes)
    ));
}

pub fn show_problem(problem: &Problem) {
    let stop = if problem.cause.ends_with('.') { "" } else { "." };
    let hint = problem.hint.as_ref().map(|hint| format!("{hint}\n")).unwrap_or_default();
    print_aside(&harmless(&format!("error: {}{stop}\n{hint}", problem.cause)));
}

/// The person's message from standard input: a line from a terminal, or all of a pipe.
pub fn read_message(cancel: &Cancel) -> Result<String> {
    if io::stdin().is_terminal() {
        return ask("> ", cancel);
    }
    from_input(cancel, || io::read_to_string(io::stdin()))
}

/// Hands an address or a file to the desktop, and says whether there is one.
#[allow(clippy::disallowed_methods, reason = "the browser is the person's own, and no tool")]
pub fn open_browser(address: &str) -> bool {
    let mut opener = std::process::Command::new("xdg-open");
    opener
        .arg(address)
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    ["DISPLAY", "WAYLAND_DISPLAY"].iter().any(|name| std::env::var_os(name).is_some())
        && opener.spawn().is_ok()
}

/// What is typed is not shown.
pub fn ask_secret(question: &str, cancel: &Cancel) -> Result<String> {
    let usual = tcgetattr(io::stdin()).context("Cannot use the terminal")?;
    let mut quiet = usual.clone();
    quiet.local_modes = (quiet.local_modes - LocalModes::ECHO) | LocalModes::ECHONL;
    tcsetattr(io::stdin(), OptionalActions::Now, &quiet).context("Cannot use the terminal")?;
    let secret = ask(&harmless(question), cancel);
    tcsetattr(io::stdin(), OptionalActions::Now, &usual).context("Cannot use the terminal")?;
    secret
}

/// Whether standard input can be read, now or within `patience`.
pub fn has_input(patience: Duration) -> bool {
    let (stdin, patience) = (io::stdin(), patience.try_into().ok());
    poll(&mut [PollFd::new(&stdin, PollFlags::IN)], patience.as_ref()) == Ok(1)
}

/// It reads nothing until a whole line waits, so that Ctrl-C leaves no reader behind.
pub fn ask(question: &str, cancel: &Cancel) -> Result<String> {
    print_aside(question);
    while !has_input(Cancel::POLL) {
        cancel.check()?;
    }
    let mut line = [0; 4096];
    let count = rustix::io::read(io::stdin(), &mut line).context("Cannot read standard input")?;
    Ok(String::from_utf8_lossy(&line[..count]).trim().to_owned())
}

/// Reads on a thread of its own, so that Ctrl-C still works.
fn from_input(cancel: &Cancel, read: fn() -> io::Result<String>) -> Result<String> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || sender.send(read()));
    loop {
        cancel.check()?;
        if let Ok(text) = receiver.recv_timeout(Cancel::POLL) {
            return Ok(text.context("Cannot read standard input")?.trim().to_owned());
        }
    }
}
