//! Calls that differ, but neither change a file nor show anything new.

use std::collections::HashSet;

use alcove_protocol::Problem;

use super::{Alert, Step};

const NUDGE_AT: [usize; 2] = [10, 40];
const STOP_AT: usize = 64;

pub(super) fn alert(steps: &[Step]) -> Option<Alert> {
    let recent = &steps[steps.len().saturating_sub(4 * STOP_AT)..];
    let mut seen = HashSet::new();
    let is_new: Vec<_> =
        recent.iter().map(|step| seen.insert(step.result) || step.changed_files).collect();
    let idle = &recent[is_new.iter().rposition(|&new| new).map_or(0, |last| last + 1)..];
    // Seventy files may well give the same count, so terse results are never a reason to stop.
    if idle.iter().filter(|step| !step.terse).count() >= STOP_AT {
        return Some(Alert::Stop(Problem::new(format!(
            "The model made no progress in its last {} calls",
            idle.len()
        ))));
    }
    NUDGE_AT.contains(&idle.len()).then(|| {
        Alert::Nudge(format!("Your last {} calls showed nothing new and changed no file. Do such work in one loop, try another way, or answer.", idle.len()))
    })
}
