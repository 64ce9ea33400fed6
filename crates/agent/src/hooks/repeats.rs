//! The same call with the same result, alone or in a cycle with others.

use alcove_protocol::Problem;

use super::{Alert, Step};

/// The longest cycle that is noticed.
const MEMORY: usize = 8;
const NUDGE_AT: usize = 2;
const REFUSE_AT: usize = 3;
const STOP_AT: usize = 7;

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

pub(super) fn refusal(steps: &[Step], call: u64) -> Option<&'static str> {
    (streak(steps) >= REFUSE_AT && steps.iter().rev().take(MEMORY).any(|step| step.call == call))
        .then_some("Not run: you keep repeating this call, and its result does not change. Do something different, or answer with what is done and what is not.")
}

pub(super) fn alert(steps: &[Step]) -> Option<Alert> {
    match streak(steps) {
        STOP_AT.. => Some(Alert::Stop(Problem::new("The model kept repeating the same calls"))),
        NUDGE_AT.. => Some(Alert::Nudge("You have made this call before, with the same result. Use that result or change your approach.".into())),
        _ => None,
    }
}
