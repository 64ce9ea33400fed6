//! The one line at the bottom that says what is going on, and is then wiped.

use std::time::Instant;

use alcove_runtime::size;

use super::{one_line, print_aside};

pub struct Progress {
    /// Whether standard error is a terminal that can redraw a line.
    pub live: bool,
    showing: bool,
    job: Option<Job>,
}

struct Job {
    label: String,
    started: Instant,
    done_at_start: u64,
    quarters_told: u64,
}

pub fn width() -> usize {
    rustix::termios::tcgetwinsize(std::io::stderr())
        .ok()
        .map(|size| usize::from(size.ws_col))
        .filter(|&width| width > 20)
        .unwrap_or(120)
}

impl Progress {
    pub fn new() -> Self {
        Self { live: super::can_draw(), showing: false, job: None }
    }

    pub fn show(&mut self, text: &str) {
        if self.live {
            print_aside(&format!("\r\x1b[K{}", one_line(text, width() - 2)));
            self.showing = true;
        }
    }

    pub fn wipe(&mut self) {
        if std::mem::take(&mut self.showing) {
            print_aside("\r\x1b[K");
        }
    }

    /// Without a terminal, it prints a line at each quarter.
    pub fn advance(&mut self, label: String, done: u64, total: u64) {
        self.job.take_if(|job| job.label != label);
        let job = self.job.get_or_insert_with(|| Job {
            label,
            started: Instant::now(),
            done_at_start: done,
            quarters_told: 0,
        });
        let percent = (done * 100).checked_div(total).unwrap_or(100);
        let mut line = format!("{}: {percent}% of {}", job.label, size(total));
        let is_new_quarter = percent / 25 > std::mem::replace(&mut job.quarters_told, percent / 25);
        if done >= total || (is_new_quarter && !self.live) {
            self.wipe();
            return print_aside(&(one_line(&line, usize::MAX) + "\n"));
        }
        let rate = done.saturating_sub(job.done_at_start) / job.started.elapsed().as_secs().max(1);
        if let Some(seconds) = (total - done).checked_div(rate) {
            line += &format!(", {}/s, {}:{:02} left", size(rate), seconds / 60, seconds % 60);
        }
        self.show(&line);
    }
}
