//! Small, separate, deterministic rules that watch a turn. Each escalates from a nudge to a
//! refusal to a stop. None asks the model anything.

mod failures;
pub(crate) mod finish;
mod limits;
pub(crate) mod mentions;
mod progress;
pub(crate) mod received;
mod repeats;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use alcove_protocol::{Problem, ToolCall};

pub use limits::Limits;

/// What the hooks know of the turn so far.
#[derive(Default)]
pub(crate) struct Trajectory {
    pub steps: Vec<Step>,
    pub spent: Spent,
    /// Whether the model has been told that a limit is near.
    warned: bool,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Spent {
    pub requests: u32,
    pub tokens: u64,
    pub time: Duration,
}

/// One call and what came of it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Step {
    call: u64,
    result: u64,
    failed: bool,
    /// A hook kept it from running.
    refused: bool,
    changed_files: bool,
    /// Its result is so short that many different calls would give the same.
    terse: bool,
}

pub(crate) enum Alert {
    /// Goes at the end of the step's result.
    Nudge(String),
    /// So does this, which says that a limit is near.
    Warning(String),
    Stop(Problem),
}

fn fingerprint(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// The same whatever the order of the arguments.
fn fingerprint_call(call: &ToolCall) -> u64 {
    let mut arguments = call.arguments_object();
    arguments.sort_keys();
    if arguments.is_empty() {
        fingerprint((&call.name, &call.arguments))
    } else {
        fingerprint((&call.name, arguments))
    }
}

impl Step {
    pub(crate) fn ran(call: &ToolCall, result: &str, failed: bool, changed_files: bool) -> Self {
        // Two long outputs that are the same are still saved under different names.
        let (start, rest) = result.rsplit_once("$RESULTS/").unwrap_or((result, ""));
        let parts = (start, rest.trim_start_matches(|letter: char| letter.is_ascii_lowercase()));
        let terse = result.len() <= crate::tools::NO_OUTPUT.len();
        Self {
            call: fingerprint_call(call),
            result: fingerprint(parts),
            failed,
            refused: false,
            changed_files,
            terse,
        }
    }

    pub(crate) fn refused(call: &ToolCall) -> Self {
        Self { refused: true, ..Self::ran(call, "", true, false) }
    }
}

impl Trajectory {
    /// Why this call must not run, if it must not.
    pub(crate) fn refusal(&self, call: &ToolCall) -> Option<&'static str> {
        let call = fingerprint_call(call);
        [repeats::refusal, failures::refusal].iter().find_map(|hook| hook(&self.steps, call))
    }

    /// Adds a step, and returns the gravest thing that any hook has to say.
    pub(crate) fn record(&mut self, step: Step, limits: &Limits) -> Option<Alert> {
        self.steps.push(step);
        let mut alerts: Vec<_> = [repeats::alert, failures::alert, progress::alert]
            .iter()
            .filter_map(|hook| hook(&self.steps))
            .collect();
        if let Some(warning) = limits.warning(self.spent).filter(|_| !self.warned) {
            self.warned = true;
            alerts.insert(0, Alert::Warning(warning));
        }
        alerts.into_iter().min_by_key(|alert| !matches!(alert, Alert::Stop(_)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays `step(n) = (call, result, failed, changed)` until a stop. `.` ran quietly, `n` was
    /// nudged, `r` was refused, `S` stopped the turn.
    fn play(most: usize, step: impl Fn(usize) -> (usize, usize, bool, bool)) -> String {
        let (mut trajectory, mut story) = (Trajectory::default(), String::new());
        for (call, result, failed, changed) in (0..most).map(step) {
            let call = ToolCall::new("bash", format!("{{\"command\": \"{call}\"}}"));
            let refused = trajectory.refusal(&call).is_some();
            let step = if refused {
                Step::refused(&call)
            } else {
                Step::ran(&call, &format!("the result numbered {result}"), failed, changed)
            };
            story.push(match trajectory.record(step, &Limits::default()) {
                Some(Alert::Stop(_)) => return story + "S",
                _ if refused => 'r',
                Some(Alert::Nudge(_) | Alert::Warning(_)) => 'n',
                None => '.',
            });
        }
        story
    }

    #[test]
    fn loops_go_from_a_nudge_to_a_refusal_to_a_stop() {
        assert_eq!(play(99, |_| (0, 0, true, false)), "..nnrrrS");
        assert_eq!(play(99, |_| (0, 0, false, false)), "..nnrrrS");
        assert_eq!(play(99, |n| (n % 2, n % 2, false, false)), "...nnrrrS");
        assert_eq!(play(99, |n| (n % 2, 0, false, true)), "...nnrrrS");
        assert_eq!(play(99, |n| (n % 3, n % 3, n % 3 == 0, false)), "....nnrrrS");
        assert_eq!(play(99, |n| (0, n, true, true)), "...nrrrS");
    }

    #[test]
    fn varied_failure_and_varied_idling_end_too() {
        assert_eq!(play(99, |n| (n, n, true, false)), "...n...n...n...n...S");
        assert_eq!(play(99, |_| (0, 0, false, true)), ".......n.......n.......nrrrS");
        let idling = play(99, |n| (n, 0, false, false));
        assert!(idling.starts_with("..........n") && idling.ends_with('S'), "{idling}");
    }

    #[test]
    fn real_work_is_left_alone() {
        let quiet = ".".repeat(90);
        assert_eq!(play(90, |n| (n, n, false, false)), quiet, "reading one file after another");
        assert_eq!(
            play(7, |_| (0, 0, false, true)),
            quiet[..7],
            "one command that works through a queue"
        );
        assert_eq!(play(7, |n| (0, n, false, false)), quiet[..7], "watching something change");
        assert_eq!(
            play(90, |n| if n % 2 == 0 { (0, 0, true, false) } else { (n, 1, false, true) }),
            quiet,
            "editing until a test passes"
        );
    }
}
