use std::error::Error;
use std::fmt;

use serde::{Deserialize, Serialize};

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// Known by their words, since libraries often pass the system's error on as text alone.
const DISK_IS_FULL: [&str; 2] = ["No space left on device", "Disk quota exceeded"];

/// The one error that a person sees: what went wrong, and what to do next.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    pub cause: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), hint: None }
    }

    /// Sets the next step, unless a more particular one is there already.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint.get_or_insert_with(|| hint.into());
        self
    }

    /// For a failure to write to Alcove's own folder.
    pub fn in_own_folder(self) -> Self {
        self.hint("Check that you can write to Alcove's own folder, or set ALCOVE_HOME to another.")
    }

    /// Describes `error` and all its sources as the reason why `what` failed.
    pub fn because(what: impl fmt::Display, error: &(dyn Error + 'static)) -> Self {
        let mut problem = Self::new(what.to_string());
        for source in std::iter::successors(Some(error), |&error| error.source()) {
            let text = match source.downcast_ref::<Self>() {
                Some(inner) => {
                    problem.hint.clone_from(&inner.hint);
                    inner.cause.clone()
                }
                None => source.to_string(),
            };
            if !problem.cause.contains(&text) {
                problem.cause = format!("{}: {text}", problem.cause);
            }
        }
        if DISK_IS_FULL.iter().any(|words| problem.cause.contains(words)) {
            return problem.hint("Free some disk space and try again.");
        }
        problem
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.cause)?;
        self.hint.iter().try_for_each(|hint| write!(out, "\n{hint}"))
    }
}

impl Error for Problem {}

/// Turns any error into a [`Problem`] that says what was being done.
pub trait Context<T> {
    fn with_context(self, what: impl FnOnce() -> String) -> Result<T>;

    fn context(self, what: &str) -> Result<T>
    where
        Self: Sized,
    {
        self.with_context(|| what.to_owned())
    }
}

impl<T, E: Error + 'static> Context<T> for Result<T, E> {
    fn with_context(self, what: impl FnOnce() -> String) -> Result<T> {
        self.map_err(|error| Problem::because(what(), &error))
    }
}
