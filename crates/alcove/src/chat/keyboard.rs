//! The keys while a turn runs: Esc stops it, and a line steers it.

use std::io::stdin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use alcove_protocol::{Cancel, Context, Person, Proposal, Result, Verdict, locked};
use rustix::termios::{
    LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr,
};

use super::screen::Screen;
use crate::terminal::has_input;

const GLANCE: Duration = Duration::from_millis(20);
const ESCAPE: &str = "\x1b";

pub(super) struct Keyboard {
    pub screen: Arc<Mutex<Screen>>,
    pub cancel: Cancel,
    /// Lines that the model has not had yet.
    pub lines: Mutex<Vec<String>>,
    /// Asks as it does for any command.
    person: Arc<dyn Person>,
    /// The terminal's usual mode. Whoever holds it has the keys.
    usual: Mutex<Termios>,
    is_over: AtomicBool,
}

fn set_key_by_key(usual: &Termios) {
    let mut mode = usual.clone();
    mode.local_modes -= LocalModes::ICANON | LocalModes::ECHO;
    mode.special_codes[SpecialCodeIndex::VMIN] = 1;
    let _ = tcsetattr(stdin(), OptionalActions::Now, &mode);
}

impl Keyboard {
    pub(super) fn new(
        screen: Arc<Mutex<Screen>>,
        person: Arc<dyn Person>,
        cancel: Cancel,
    ) -> Result<Self> {
        let usual = tcgetattr(stdin()).context("Cannot use the terminal")?.into();
        Ok(Self { screen, cancel, lines: Mutex::default(), person, usual, is_over: false.into() })
    }

    pub(super) fn listen_during<T>(&self, work: impl FnOnce() -> T) -> T {
        set_key_by_key(&locked(&self.usual));
        let result = std::thread::scope(|scope| {
            scope.spawn(|| self.listen());
            let result = work();
            self.is_over.store(true, Ordering::Relaxed);
            result
        });
        let _ = tcsetattr(stdin(), OptionalActions::Now, &locked(&self.usual));
        result
    }

    fn listen(&self) {
        let mut buffer = [0; 4096];
        while !self.is_over.load(Ordering::Relaxed) {
            let Some(_keys) = has_input(GLANCE)
                .then(|| locked(&self.usual))
                .filter(|_| has_input(Duration::ZERO))
            else {
                continue;
            };
            match rustix::io::read(stdin(), &mut buffer) {
                Ok(count @ 1..) => self.take(&String::from_utf8_lossy(&buffer[..count])),
                _ => return self.cancel.request(),
            }
        }
    }

    fn take(&self, keys: &str) {
        if keys.split(ESCAPE).all(str::is_empty) {
            return self.cancel.request();
        }
        let mut screen = locked(&self.screen);
        // What follows an escape is an arrow, or the like.
        let keys = keys.split(ESCAPE).next().unwrap_or_default();
        let is_paste = keys.find('\n').is_some_and(|at| at + 1 < keys.len());
        for key in keys.chars() {
            match key {
                '\n' if is_paste => screen.typed.push(key),
                '\n' if screen.typed.ends_with('\\') => {
                    screen.typed.pop();
                    screen.typed.push(key);
                }
                '\n' if super::is_command(&screen.typed) => {
                    screen.aside("A command waits for the end of the turn.")
                }
                '\n' if !screen.typed.trim().is_empty() => {
                    let line = std::mem::take(&mut screen.typed);
                    screen.aside(&format!("› {line}"));
                    locked(&self.lines).push(line);
                }
                '\x7f' | '\x08' => _ = screen.typed.pop(),
                '\x15' => screen.typed.clear(),
                _ => screen.typed.extend((key == '\t' || !key.is_control()).then_some(key)),
            }
        }
        screen.redraw();
    }

    /// Nothing else is drawn in the meantime.
    fn with_usual_mode<T>(&self, ask: impl FnOnce() -> T) -> T {
        let (usual, _screen) = (locked(&self.usual), locked(&self.screen));
        crate::terminal::print("\r\x1b[K");
        let _ = tcsetattr(stdin(), OptionalActions::Now, &usual);
        let answer = ask();
        set_key_by_key(&usual);
        answer
    }
}

impl Person for Keyboard {
    fn approve(&self, proposal: &Proposal, cancel: &Cancel) -> Result<Verdict> {
        self.with_usual_mode(|| self.person.approve(proposal, cancel))
    }

    fn agrees_to_download(&self, listing: &str, cancel: &Cancel) -> Result<bool> {
        self.with_usual_mode(|| self.person.agrees_to_download(listing, cancel))
    }
}
