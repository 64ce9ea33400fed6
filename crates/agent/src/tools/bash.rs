use std::fs::{self, File};
use std::io::Write;
use std::time::Duration;

use alcove_protocol::Result;
use alcove_sandbox::{Exit, Policy};
use serde::Deserialize;

use super::{Answer, NO_OUTPUT};
use crate::sizing::Spool;
use crate::{Command, Ran, Workbench};

/// Linux takes no longer argument.
const LONGEST_COMMAND: usize = 131_000;
/// How many times the usual time limit the model may ask for.
const MOST_PATIENCE: u32 = 6;

const REFUSED: &[&str] = &["Permission denied", "Operation not permitted"];
const NO_NETWORK: &[&str] = &[
    "resolve host",
    "name resolution",
    "Name or service not known",
    "getaddrinfo",
    "Failed to connect",
    "urlopen error",
];

#[derive(Deserialize)]
pub(crate) struct Arguments {
    command: String,
    timeout: Option<u64>,
}

pub(crate) fn run(
    workbench: &mut Workbench,
    arguments: Arguments,
    (output, page): (usize, usize),
    has_web: bool,
) -> Result<Answer> {
    if arguments.command.len() > LONGEST_COMMAND || arguments.command.contains('\0') {
        return Ok(Answer::failure(
            "The command is too long, or holds a NUL character. Write it to a file in $SCRATCH, and run that.",
        ));
    }
    let longest = workbench.policy().limits.time * MOST_PATIENCE;
    // To cut what nearly fits only makes the model ask again. Research has sized its own output.
    let whole =
        if arguments.command.contains("alcove web") { page } else { (output * 4).min(page) };
    let ends_in = last_program(&arguments.command);
    let (path, name) = workbench.new_result();
    // A check looks among the results for where a figure came from, and so needs this one so far.
    let so_far =
        arguments.command.contains("alcove check").then(|| path.with_file_name(".running"));
    let mut spool = Spool::new(path);
    let mut copy = so_far.as_ref().and_then(|path| File::create(path).ok());
    let ran = workbench.run(Command {
        arguments: vec!["bash".into(), "-c".into(), arguments.command.into()],
        input: None,
        merge_streams: true,
        on_output: &mut |_, bytes| {
            spool.push(bytes);
            copy.take_if(|file| file.write_all(bytes).is_err());
        },
        time: arguments
            .timeout
            .filter(|&seconds| seconds > 0)
            .map(|seconds| Duration::from_secs(seconds).min(longest)),
    });
    so_far.map(fs::remove_file);
    let Ran { exit, changed, was_refused, notes } = ran?;
    // For these programs, 1 is an answer.
    let finding = match ends_in.as_str() {
        "grep" | "egrep" | "rg" => Some("no match"),
        "diff" | "cmp" => Some("they differ"),
        _ => None,
    };
    let finding = finding.filter(|_| exit == Exit::Code(1));
    let failed = (exit != Exit::Code(0) && finding.is_none()) || was_refused;
    let mut answer = Answer {
        images: Vec::new(),
        text: spool.finish((output, whole), &name),
        failed,
        changed_files: changed,
        sighting: None,
    };
    let advice = advice(&answer.text, workbench.policy(), has_web);
    match (&exit, exit.explanation()) {
        (Exit::Code(0), _) if answer.text.trim().is_empty() => answer.text = NO_OUTPUT.to_owned(),
        (Exit::Code(0), _) => {}
        (Exit::Code(_), _) if finding.is_some() => answer.note(finding.unwrap_or_default()),
        (Exit::Code(code), _) => answer.note(&format!("exit code {code}")),
        (Exit::OutOfTime(_), Some(why)) => answer.note(&format!(
            "{why}. Do less in one call, or set timeout, up to {}.",
            longest.as_secs()
        )),
        (Exit::OutOfMemory(_) | Exit::TooManyProcesses(_), Some(why)) => {
            answer.note(&format!("{why}. Work in smaller pieces."))
        }
        (_, why) => answer.note(&why.unwrap_or_default()),
    }
    advice.into_iter().chain(notes).for_each(|note| answer.note(&note));
    Ok(answer)
}

/// The program whose status a command line ends with. After `&&` or `||` that could be any of them.
fn last_program(command: &str) -> String {
    // What is quoted separates nothing.
    let mut quote = None;
    let mut bare = command.trim().to_owned();
    bare.retain(|letter| {
        match (quote, letter) {
            (None, '"' | '\'') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            _ => {}
        }
        quote.is_none()
    });
    let last = bare.rsplit([';', '\n']).next().unwrap_or_default();
    let last = last
        .rsplit('|')
        .next()
        .filter(|_| quote.is_none() && !last.contains("&&") && !last.contains("||"));
    last.and_then(|last| last.split_whitespace().next()).unwrap_or_default().to_owned()
}

/// Explains the sandbox at the moment when the model runs into it.
fn advice(output: &str, policy: &Policy, has_web: bool) -> Option<String> {
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| output.contains(phrase));
    if mentions(NO_NETWORK) && !policy.grants.network() {
        let instead = if has_web {
            "To read the web, load the web skill."
        } else {
            "Work with what is here."
        };
        Some(format!("There is no network, so nothing can be downloaded or installed. {instead}"))
    } else if mentions(REFUSED) {
        Some(boundary(policy))
    } else {
        output.contains('\u{fffd}').then(|| "\u{fffd} stands for bytes that are not UTF-8. For a text file, read names the encoding.".to_owned())
    }
}

pub(super) fn boundary(policy: &Policy) -> String {
    let grants = &policy.grants;
    if grants.is_whole_container() {
        return "The sandbox refuses only mounts, namespaces, Alcove's own state, and making or removing a file directly in /.".to_owned();
    }
    let name = |folder: &std::path::PathBuf| {
        if folder == grants.workspace() {
            "this folder".to_owned()
        } else {
            folder.display().to_string()
        }
    };
    if grants.workspace().metadata().is_ok_and(|status| status.permissions().readonly()) {
        return "This folder's own permissions make it read-only. Put your files in $SCRATCH, and tell the user.".to_owned();
    }
    let writable = grants.writable().iter().map(name).collect::<Vec<_>>().join(", ");
    format!(
        "You are in a sandbox: you can write only in {writable} and $SCRATCH, and cannot read the user's other folders. Only the user can allow more, with --read or --write."
    )
}

#[cfg(test)]
mod tests {
    use super::last_program;

    #[test]
    fn another_programs_failure_is_never_taken_for_greps_no_match() {
        for command in ["grep a f", "cd x; cat f|grep 'a|b;c'", "ls\ngrep \"it's\" f"] {
            assert_eq!(last_program(command), "grep", "{command}");
        }
        for command in [
            "grep a f|python3 x.py",
            "grep a f || false",
            "cd x && grep a f",
            "python3 -c 'x; grep '",
        ] {
            assert_ne!(last_program(command), "grep", "{command}");
        }
    }
}
