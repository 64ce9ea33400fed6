//! The same call with the same result, alone or in a cycle with others.

use alcove_protocol::Problem;

use super::{Alert, Step};

/// The longest cycle that is noticed.
const MEMORY: usize = 8;
const NUDGE_AT: usize = 2;
const REFUSE_AT: usize = 3;
const STOP_AT: usize = 7;
/// For one call that does something new each time, which may be meant, but not for ever.
const BUSY_NUDGE_EVERY: usize = 8;
const BUSY_REFUSE_AT: usize = 24;
const BUSY_STOP_AT: usize = 28;

/// How many steps at the end brought nothing new.
fn streak(steps: &[Step]) -> usize {
    let is_repeat = |position: &usize| {
        let (step, earlier) =
            (steps[*position], &steps[position.saturating_sub(MEMORY)..*position]);
        // One command that changes files each time is working through something.
        let works_on = step.changed_files && !step.failed && earlier.last() == Some(&step);
        step.refused
            || (!works_on
                && earlier
                    .iter()
                    .any(|other| (other.call, other.result) == (step.call, step.result)))
    };
    (0..steps.len()).rev().take_while(is_repeat).count()
}

fn in_a_row(steps: &[Step], call: u64) -> usize {
    steps.iter().rev().take_while(|step| step.call == call).count()
}

pub(super) fn refusal(steps: &[Step], call: u64) -> Option<&'static str> {
    let is_in_loop =
        streak(steps) >= REFUSE_AT && steps.iter().rev().take(MEMORY).any(|step| step.call == call);
    (is_in_loop || in_a_row(steps, call) >= BUSY_REFUSE_AT)
        .then_some("Not run: you keep repeating this call. Do something different, or answer with what is done and what is not.")
}

pub(super) fn alert(steps: &[Step]) -> Option<Alert> {
    match (streak(steps), in_a_row(steps, steps.last()?.call)) {
        (STOP_AT.., _) | (_, BUSY_STOP_AT..) => Some(Alert::Stop(Problem::new("The model kept repeating the same calls"))),
        (NUDGE_AT.., _) => Some(Alert::Nudge("You have made this call before, with the same result. Use that result or change your approach.".into())),
        (_, times) if times.is_multiple_of(BUSY_NUDGE_EVERY) => {
            Some(Alert::Nudge(format!("You have made this call {times} times in a row. If that is meant, do the rest in one loop.")))
        }
        _ => None,
    }
}
