use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use rustix::pty::{OpenptFlags, ioctl_tiocgptpeer, openpt, unlockpt};

/// The person's end, and the program's.
pub fn pty() -> (File, OwnedFd) {
    let flags = OpenptFlags::RDWR | OpenptFlags::NOCTTY | OpenptFlags::CLOEXEC;
    let keyboard = openpt(flags).unwrap();
    unlockpt(&keyboard).unwrap();
    let screen = ioctl_tiocgptpeer(&keyboard, flags).unwrap();
    (keyboard.into(), screen)
}

/// A program in a real terminal, with a person at it.
pub struct Terminal {
    child: Child,
    keyboard: File,
    screen: Arc<Mutex<Vec<u8>>>,
    reader: Option<JoinHandle<()>>,
    read_up_to: usize,
}

impl Terminal {
    pub fn open(mut command: Command) -> Self {
        let (keyboard, end) = pty();
        let size = rustix::termios::Winsize { ws_row: 40, ws_col: 100, ws_xpixel: 0, ws_ypixel: 0 };
        rustix::termios::tcsetwinsize(&keyboard, size).unwrap();
        command
            .env("TERM", "xterm")
            .stdin(end.try_clone().unwrap())
            .stdout(end.try_clone().unwrap())
            .stderr(end);
        let child = command.process_group(0).spawn().unwrap();
        let screen = Arc::<Mutex<Vec<u8>>>::default();
        let (mut source, shown) = (keyboard.try_clone().unwrap(), screen.clone());
        let reader = std::thread::spawn(move || {
            let mut buffer = [0; 4096];
            while let Ok(count @ 1..) = source.read(&mut buffer) {
                shown.lock().unwrap().extend_from_slice(&buffer[..count]);
            }
        });
        Self { child, keyboard, screen, reader: Some(reader), read_up_to: 0 }
    }

    pub fn screen(&self) -> String {
        String::from_utf8_lossy(&self.screen.lock().unwrap()).replace("\r\n", "\n")
    }

    /// Waits for `text`, and returns what has come since the last wait.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> String {
        let start = Instant::now();
        loop {
            let screen = self.screen();
            if let Some(at) = screen[self.read_up_to..].find(text) {
                let from = self.read_up_to;
                self.read_up_to += at + text.len();
                return screen[from..self.read_up_to].to_owned();
            }
            assert!(start.elapsed() < Duration::from_secs(90), "no {text:?} in:\n{screen}");
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn types(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Answers the next approval, and returns what it showed.
    #[track_caller]
    pub fn answers(&mut self, answer: &str) -> String {
        let card = self.shows("[N]o: ");
        self.types(&format!("{answer}\n"));
        card
    }

    #[track_caller]
    pub fn exits(mut self, code: i32) -> String {
        super::wait_until("the program ends", || self.child.try_wait().unwrap().is_some());
        self.reader.take().unwrap().join().unwrap();
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.screen());
        self.screen()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
    }
}
