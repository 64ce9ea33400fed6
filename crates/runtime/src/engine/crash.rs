//! Says why the engine ended, from its last words.

use std::fs;
use std::path::Path;

use alcove_protocol::Problem;

use super::folder::{EXIT, LOG, Spec};

const KILLED: i32 = 9;
const ILLEGAL_INSTRUCTION: i32 = 4;
const OUT_OF_MEMORY: &[&str] = &[
    "out of memory",
    "failed to allocate",
    "bad_alloc",
    "cannot allocate memory",
    "outofdevicememory",
    "insufficient memory",
];

pub(super) struct Crash {
    pub problem: Problem,
    /// It would only happen again.
    pub is_final: bool,
}

impl Crash {
    pub(super) fn examine(folder: &Path, spec: &Spec) -> Self {
        let log = fs::read(folder.join(LOG)).unwrap_or_default();
        let signal =
            fs::read_to_string(folder.join(EXIT)).ok().and_then(|signal| signal.parse().ok());
        let mut crash =
            Self::explain(&String::from_utf8_lossy(&log), signal, &spec.model, spec.window);
        crash.problem = crash.problem.hint(format!("Its log is {}", folder.join(LOG).display()));
        crash
    }

    fn explain(log: &str, signal: Option<i32>, model: &str, window: u32) -> Self {
        let last_lines: Vec<_> = log.lines().rev().take(40).map(str::trim).collect();
        let says = |phrases: &[&str]| {
            last_lines
                .iter()
                .rev()
                .find(|line| phrases.iter().any(|phrase| line.to_lowercase().contains(phrase)))
        };
        let smaller = format!(
            "Close other programs, use a smaller window (--context {}), or choose a smaller model from `alcove models`.",
            (window / 2).max(2048)
        );
        let (problem, is_final) = if says(OUT_OF_MEMORY).is_some() {
            (
                Problem::new(format!(
                    "The engine ran out of memory with {model} and a window of {window} tokens"
                ))
                .hint(smaller),
                true,
            )
        } else if signal == Some(KILLED) {
            (
                Problem::new(
                    "The engine was killed, which usually means that the system ran out of memory",
                )
                .hint(smaller),
                false,
            )
        } else if signal == Some(ILLEGAL_INSTRUCTION) {
            (
                Problem::new("The engine was built for a newer processor than this one")
                    .hint("Put a llama-server built on this machine on PATH."),
                true,
            )
        } else {
            let by_signal =
                signal.filter(|&signal| signal > 0).map(|signal| format!("signal {signal}"));
            let reason = says(&["error", "assert"])
                .map(|line| line.chars().take(300).collect())
                .or(by_signal);
            (
                Problem::new(format!(
                    "The engine stopped{}",
                    reason.map(|reason| format!(": {reason}")).unwrap_or_default()
                )),
                false,
            )
        };
        Self { problem, is_final }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn running_out_of_gpu_memory_is_final_and_suggests_half_the_window() {
        let log = "load_tensors: ok\nggml_backend_cuda_buffer_type_alloc_buffer: cudaMalloc failed: out of memory\nmain: exiting due to model loading error";
        let crash = Crash::explain(log, Some(0), "m", 65_536);
        assert!(crash.is_final && crash.problem.hint.unwrap().contains("--context 32768"));
    }

    #[test]
    fn another_failure_is_told_in_the_engines_first_words_about_it() {
        let crash = Crash::explain(
            "error loading model: tensor data is not within the file\nexiting due to error",
            Some(0),
            "m",
            8,
        );
        assert_eq!(
            crash.problem.cause,
            "The engine stopped: error loading model: tensor data is not within the file"
        );
    }
}
