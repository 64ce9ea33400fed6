//! `read`, `write` and `edit`, as a program that runs inside the sandbox. The harness itself never
//! opens a path that the model named.

mod edit;
mod guard;
mod inspect;
mod lines;
mod read;
mod replace;
mod text;
mod write;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alcove_protocol::{Image, names};
use alcove_store::Sighting;
use serde::{Deserialize, Serialize};

use guard::Guard;
pub(crate) use inspect::Facts;
pub(crate) use read::Arguments as ReadArguments;

pub(crate) const HELPER: &str = "__file";

#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub operation: Operation,
    /// In tokens.
    pub budget: usize,
    /// Whether the model takes images.
    pub sees: bool,
    /// The versions of files that the model has seen.
    pub known: Vec<Sighting>,
    /// The files that the model's own calls have made in this turn.
    pub created: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Operation {
    Read(read::Arguments),
    Write(write::Arguments),
    Edit(edit::Arguments),
    Inspect { names: Vec<String>, folders: Vec<PathBuf> },
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) enum Verdict {
    Done(String, Option<Sighting>),
    Shown {
        text: String,
        images: Vec<Image>,
        sighting: Option<Sighting>,
    },
    Found(Vec<Facts>),
    Failed(String),
    /// Most likely by the sandbox.
    Denied(String),
}

/// Does one job from standard input, if `arguments` say so.
pub fn run_helper(arguments: &[OsString]) -> Option<ExitCode> {
    if arguments != [HELPER] {
        return None;
    }
    let done = serde_json::from_reader(io::stdin().lock()).and_then(|job: Job| {
        let guard = |path| Guard::new(path, &job);
        let verdict = match &job.operation {
            Operation::Read(arguments) => read::run(arguments, &job, &guard(&arguments.path)),
            Operation::Write(arguments) => write::run(arguments, &guard(&arguments.path)),
            Operation::Edit(arguments) => edit::run(arguments, &guard(&arguments.path)),
            Operation::Inspect { names, folders } => {
                Ok(Verdict::Found(inspect::run(names, folders)))
            }
        };
        serde_json::to_writer(io::stdout().lock(), &verdict.unwrap_or_else(|refusal| refusal))
    });
    Some(if done.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Expands what the shell would, since the model learns these names there.
fn resolve(path: &str) -> PathBuf {
    for (prefix, variable) in [
        ("$SCRATCH", "SCRATCH"),
        ("${SCRATCH}", "SCRATCH"),
        ("$RESULTS", "RESULTS"),
        ("$TMPDIR", "TMPDIR"),
        ("$HOME", "HOME"),
        ("~", "HOME"),
    ] {
        if let (Ok(rest), Some(folder)) =
            (Path::new(path).strip_prefix(prefix), std::env::var_os(variable))
        {
            return Path::new(&folder).join(rest);
        }
    }
    // A name that is not UTF-8 was shown with escapes.
    let is_there = |meant: &PathBuf| {
        meant.ancestors().any(|part| part.to_str().is_none() && part.exists()) || meant.exists()
    };
    let meant = Some(names::to_path(path)).filter(is_there);
    meant.unwrap_or_else(|| PathBuf::from(if path.is_empty() { "." } else { path }))
}

fn trouble(path: &str, error: &io::Error) -> Verdict {
    match error.kind() {
        ErrorKind::PermissionDenied => Verdict::Denied(format!("{path}: permission denied.")),
        ErrorKind::NotFound => {
            Verdict::Failed(format!("{path} does not exist. {}", nearest_name(&resolve(path))))
        }
        ErrorKind::IsADirectory => {
            Verdict::Failed(format!("{path} is a folder. Name a file in it."))
        }
        _ => Verdict::Failed(format!("{path}: {error}")),
    }
}

fn nearest_name(path: &Path) -> String {
    let wanted = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let folder = path.parent().unwrap_or(Path::new(""));
    let entries =
        Path::new(".").join(folder).read_dir().into_iter().flatten().flatten().take(20_000);
    let scored = entries.map(|entry| {
        (
            strsim::normalized_levenshtein(
                &wanted,
                &entry.file_name().to_string_lossy().to_lowercase(),
            ),
            entry.file_name(),
        )
    });
    match scored.filter(|(score, _)| *score >= 0.6).max_by(|left, right| left.0.total_cmp(&right.0))
    {
        Some((_, name)) => format!("Did you mean {}?", names::to_text(folder.join(name))),
        None => "Use ls or find to see what does.".to_owned(),
    }
}

fn lines_in(text: &str) -> String {
    match text.lines().count() {
        1 => "1 line".to_owned(),
        count => format!("{count} lines"),
    }
}
