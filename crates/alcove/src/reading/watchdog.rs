//! Ends a reading that a file has sent into a loop. A limit on the whole would also end long work.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::time::Duration;

use alcove_protocol::Problem;
use rustix::time::{ClockId, clock_gettime};

/// Of this process's own time on the processors, so that waiting for a model or for OCR is free.
const SECONDS_A_PAGE: i64 = 120;

/// When a page was last finished.
pub struct Watchdog(Arc<AtomicI64>);

fn busy_seconds() -> i64 {
    clock_gettime(ClockId::ProcessCPUTime).tv_sec
}

impl Watchdog {
    pub fn start(file: String) -> Self {
        let last = Arc::new(AtomicI64::new(0));
        let watched = Arc::clone(&last);
        std::thread::spawn(move || {
            while busy_seconds() - watched.load(Ordering::Relaxed) < SECONDS_A_PAGE {
                std::thread::sleep(Duration::from_secs(1));
            }
            let cause = format!("Cannot read {file}: one page took over {SECONDS_A_PAGE} s");
            crate::terminal::show_problem(
                &Problem::new(cause).hint("Leave that page out with --pages, or get a new copy."),
            );
            std::process::exit(1);
        });
        Self(last)
    }

    pub fn reset(&self) {
        self.0.store(busy_seconds(), Ordering::Relaxed);
    }
}
