//! A run of calls that fail.

use alcove_protocol::Problem;

use super::{Alert, Step};

const NUDGE_EVERY: usize = 4;
const STOP_AT: usize = 20;
/// For one call within the run, however its output varies.
const REFUSE_SAME_AT: usize = 4;
const STOP_SAME_AT: usize = 8;

fn run(steps: &[Step]) -> impl Iterator<Item = &Step> {
    steps.iter().rev().take_while(|step| step.failed)
}

fn tries(steps: &[Step], call: u64) -> usize {
    run(steps).filter(|step| step.call == call).count()
}

pub(super) fn refusal(steps: &[Step], call: u64) -> Option<&'static str> {
    (tries(steps, call) >= REFUSE_SAME_AT).then_some("Not run: this call has failed again and again. Fix the cause first, or answer with what is done and what is not.")
}

pub(super) fn alert(steps: &[Step]) -> Option<Alert> {
    let length = run(steps).count();
    if length >= STOP_AT || tries(steps, steps.last()?.call) >= STOP_SAME_AT {
        return Some(Alert::Stop(Problem::new(format!(
            "The model's last {length} calls all failed"
        ))));
    }
    (length > 0 && length.is_multiple_of(NUDGE_EVERY))
        .then(|| Alert::Nudge(format!("{length} calls in a row have failed. Read the error, check your assumption with a small call, and try another way.")))
}
