//! The harness's side of `read`, `write` and `edit`. The work is done inside the sandbox.

use alcove_protocol::{Context, Result};

use super::{Answer, bash};
use crate::files::{HELPER, Job, Operation, Verdict};
use crate::{Command, Workbench};

pub(super) fn run(
    workbench: &mut Workbench,
    operation: Operation,
    budget: usize,
) -> Result<Answer> {
    let only_reads = matches!(operation, Operation::Read(_));
    let job = serde_json::to_vec(&Job { operation, budget }).context("Cannot encode the call")?;
    let mut output = Vec::new();
    let command = Command {
        arguments: vec![workbench.policy().program.clone().into(), HELPER.into()],
        input: Some(Box::new(std::io::Cursor::new(job))),
        merge_streams: true,
        on_output: &mut |_, bytes| output.extend_from_slice(bytes),
        time: None,
    };
    let ran = if only_reads { workbench.look(command) } else { workbench.run(command) }?;
    let mut answer = match serde_json::from_slice(&output) {
        Ok(Verdict::Done(text)) => Answer::success(text),
        Ok(Verdict::Failed(text)) => Answer::failure(text),
        Ok(Verdict::Denied(text)) => {
            Answer::failure(format!("{text} {}", bash::boundary(workbench.policy())))
        }
        Err(_) => {
            let why = ran.exit.explanation().unwrap_or_else(|| {
                crate::tokens::prefix(&String::from_utf8_lossy(&output), 100).to_owned()
            });
            Answer::failure(format!("The call did not finish: {why}"))
        }
    };
    answer.failed |= !ran.notes.is_empty();
    ran.notes.iter().for_each(|note| answer.note(note));
    Ok(answer)
}
