//! The harness's side of the file tools. The work is done inside the sandbox.

use alcove_protocol::{ChangeKind, Context, Result, tokens};
use alcove_store::Sighting;

use super::{Answer, bash};
use crate::files::{Facts, HELPER, Job, Operation, Verdict};
use crate::{Command, Ran, Workbench};

pub(crate) fn run(
    workbench: &mut Workbench,
    operation: Operation,
    budget: usize,
    sees: bool,
    known: Vec<Sighting>,
) -> Result<Answer> {
    let only_reads = matches!(operation, Operation::Read(_));
    let changes = if matches!(operation, Operation::Write(_)) {
        workbench.tracker.changes()?
    } else {
        Vec::new()
    };
    let created = changes
        .into_iter()
        .filter(|change| change.kind == ChangeKind::Created)
        .map(|change| change.path)
        .collect();
    let program = workbench.policy().program.clone();
    let launch = |command: Command<'_>| {
        if only_reads { workbench.look(command) } else { workbench.run(command) }
    };
    let (verdict, ran) =
        ask_helper(&program, &Job { operation, budget, sees, known, created }, launch)?;
    let mut answer = match verdict {
        Verdict::Done(text, sighting) => Answer { sighting, ..Answer::success(text) },
        Verdict::Shown { text, images, sighting } => {
            Answer { images, sighting, ..Answer::success(text) }
        }
        Verdict::Failed(text) => Answer::failure(text),
        Verdict::Denied(text) => {
            Answer::failure(format!("{text} {}", bash::boundary(workbench.policy())))
        }
        Verdict::Found(_) => Answer::failure("The call did not finish."),
    };
    answer.changed_files = ran.changed;
    if ran.was_refused {
        (answer.failed, answer.sighting) = (true, None);
    }
    ran.notes.iter().for_each(|note| answer.note(note));
    Ok(answer)
}

/// Finds nothing if the helper cannot finish, so that no file is called missing in error.
pub(crate) fn inspect(workbench: &Workbench, names: Vec<String>) -> Result<Vec<Facts>> {
    let grants = &workbench.policy().grants;
    let others = grants
        .writable()
        .iter()
        .chain(grants.readable())
        .filter(|folder| *folder != grants.workspace() && folder.to_str().is_some());
    let job = Job {
        operation: Operation::Inspect { names, folders: others.cloned().collect() },
        budget: 0,
        sees: false,
        known: Vec::new(),
        created: Vec::new(),
    };
    let (verdict, _) =
        ask_helper(&workbench.policy().program, &job, |command| workbench.look(command))?;
    Ok(if let Verdict::Found(facts) = verdict { facts } else { Vec::new() })
}

fn ask_helper(
    program: &std::path::Path,
    job: &Job,
    launch: impl FnOnce(Command<'_>) -> Result<Ran>,
) -> Result<(Verdict, Ran)> {
    let job = serde_json::to_vec(job).context("Cannot encode the call")?;
    let mut output = Vec::new();
    let ran = launch(Command {
        arguments: vec![program.into(), HELPER.into()],
        input: Some(Box::new(std::io::Cursor::new(job))),
        merge_streams: true,
        on_output: &mut |_, bytes| output.extend_from_slice(bytes),
        time: None,
    })?;
    let verdict = serde_json::from_slice(&output).unwrap_or_else(|_| {
        let why = ran
            .exit
            .explanation()
            .unwrap_or_else(|| tokens::prefix(&String::from_utf8_lossy(&output), 100).to_owned());
        Verdict::Failed(format!("The call did not finish: {why}. The file may be damaged or too large. Try it with bash."))
    });
    Ok((verdict, ran))
}
