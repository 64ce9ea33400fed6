//! What the person types while a turn runs.

use std::io::{self, IsTerminal};
use std::time::Duration;

use alcove_agent::Inbox;
use rustix::fs::FileType;

const MOST_AT_ONCE: usize = 1 << 20;

/// Reads a terminal. A pipe is read only for a program that asked for events: in a shell loop,
/// what waits there is meant for another command.
pub fn inbox(is_driven: bool) -> Inbox {
    let kind = rustix::fs::fstat(io::stdin()).map(|status| FileType::from_raw_mode(status.st_mode));
    let listens = io::stdin().is_terminal()
        || (is_driven && matches!(kind, Ok(FileType::Fifo | FileType::Socket)));
    let mut typed = Vec::new();
    Box::new(move || {
        let mut buffer = [0; 4096];
        while listens && typed.len() < MOST_AT_ONCE && has_input() {
            match rustix::io::read(io::stdin(), &mut buffer) {
                Ok(count @ 1..) => typed.extend_from_slice(&buffer[..count]),
                // The end of the input ends its last line.
                _ => {
                    typed.push(b'\n');
                    break;
                }
            }
        }
        let end = typed.iter().rposition(|&byte| byte == b'\n')?;
        let lines = String::from_utf8_lossy(typed.drain(..=end).as_slice()).trim().to_owned();
        (!lines.is_empty()).then_some(lines)
    })
}

fn has_input() -> bool {
    let stdin = io::stdin();
    // A job in the background that read its terminal would be suspended.
    let in_background =
        rustix::termios::tcgetpgrp(&stdin).is_ok_and(|group| group != rustix::process::getpgrp());
    !in_background && super::has_input(Duration::ZERO)
}
