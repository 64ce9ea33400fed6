//! Calls that differ, but neither change a file nor show anything new.

use std::collections::HashSet;

use alcove_protocol::Problem;

use super::{Alert, Step};

const NUDGE_EVERY: usize = 8;
const STOP_AT: usize = 64;

pub(super) fn alert(steps: &[Step]) -> Option<Alert> {
    let mut seen = HashSet::new();
    let mut idle: usize = 0;
    // A silent call may have done its work in the scratch folder, so it counts neither way.
    for step in steps[steps.len().saturating_sub(4 * STOP_AT)..]
        .iter()
        .filter(|step| step.changed_files || !step.silent)
    {
        idle = if seen.insert(step.result) || step.changed_files { 0 } else { idle + 1 };
    }
    if idle >= STOP_AT {
        return Some(Alert::Stop(Problem::new(format!(
            "The model made no progress in its last {idle} calls"
        ))));
    }
    (idle > 0 && idle.is_multiple_of(NUDGE_EVERY) && !steps.last()?.silent).then(|| {
        Alert::Nudge(format!("Your last {idle} calls showed nothing new and changed no file. Take another approach, or answer with what you have."))
    })
}
