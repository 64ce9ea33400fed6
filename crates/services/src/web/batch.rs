//! Clears and sends many lines at once, each of which is one request.

use std::sync::atomic::{AtomicUsize, Ordering};

use alcove_gate::{Channel, Permit, Request};
use alcove_protocol::{Mark, Problem, Result, parallel};

use crate::scope::errand_of;

const AT_ONCE: usize = 64;

/// So many requests of one kind may be made in a turn.
pub(super) struct Allowance {
    most: usize,
    what: &'static str,
    used: AtomicUsize,
}

impl Allowance {
    pub(super) fn new(most: usize, what: &'static str) -> Self {
        Self { most, what, used: AtomicUsize::new(0) }
    }

    pub(super) fn take(&self) -> Result<()> {
        if self.used.fetch_add(1, Ordering::Relaxed) < self.most {
            return Ok(());
        }
        Err(Problem::new(format!("The limit of {} {} in a turn is reached", self.most, self.what))
            .hint("Work with what you have."))
    }
}

/// Returns each line with its result. The person may have edited the lines; a request's gist is its line.
///
/// In ask mode they are one approval. Otherwise the doubtful ones are, and do not hold up the others.
pub(super) fn run<T: Send>(
    channel: &Channel,
    purpose: &str,
    lines: Vec<(String, Vec<Mark>)>,
    compose: impl Fn(&str) -> Result<Request>,
    send: impl Fn(Permit) -> Result<T> + Sync,
) -> Vec<(String, Result<T>)> {
    let (together, doubtful): (Vec<_>, Vec<_>) =
        lines.into_iter().partition(|(_, marks)| marks.is_empty() || channel.always_asks());
    let mut groups = vec![together];
    if channel.is_attended() {
        groups.push(doubtful);
    } else {
        // Each is then refused for its own reason.
        groups.extend(doubtful.into_iter().map(|line| vec![line]));
    }
    let (mut permits, mut refused) = (Vec::new(), Vec::new());
    for group in groups.iter().filter(|group| !group.is_empty()) {
        let each_line = |text: &str| {
            text.lines().map(str::trim).filter(|line| !line.is_empty()).map(&compose).collect()
        };
        match channel.clear(errand_of(purpose, group), each_line) {
            Ok(cleared) => permits.extend(cleared),
            Err(problem) => {
                refused.extend(group.iter().map(|(line, _)| (line.clone(), Err(problem.clone()))))
            }
        }
    }
    let mut results =
        parallel::each(permits, AT_ONCE, |permit| (permit.parcel().gist.clone(), send(permit)));
    results.extend(refused);
    results
}
