//! What a service must know of the person's own material, to keep it from leaving.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::LazyLock;

use alcove_protocol::Result;
use alcove_store::Dealings;
use regex::Regex;

pub trait Local: Send + Sync {
    /// For each text, the stretches that are copied from a file or a mail, in order.
    fn copies_in(&self, texts: &[&str]) -> Result<Vec<Vec<Range<usize>>>>;

    /// All that the person has typed.
    fn persons_words(&self) -> Result<String>;

    /// The workspace, and then the files in it and in the other granted folders.
    fn paths(&self) -> Vec<PathBuf>;

    fn dealings(&self) -> Dealings;
}

/// Whether a line of a failed call is a program's complaint, and not something that it printed.
pub fn is_error_line(line: &str) -> bool {
    static ERROR: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"(?:[\w.]*(?:Error|Exception)|\w+ Error)(?::|$)",
            r"(?:\S+: ){0,3}(?i:error|fatal)(?:\[\w+\])?:",
            r"(?:.*: )?(?:No such file or directory|Permission denied|command not found|syntax error)",
            r"\[(?:exit code|stopped at|killed by)",
        ];
        Regex::new(&format!(r"^\s*(?:{})", forms.join("|"))).expect("it is tested")
    });
    ERROR.is_match(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn complaints_are_told_from_prose_about_errors() {
        for line in [
            "KeyError: 'total'",
            "a.c:3:1: error: expected ';'",
            "cat: x: No such file or directory",
            "[exit code 2]",
        ] {
            assert!(is_error_line(line), "{line}");
        }
        for line in [
            "The merger failed by an error: ours",
            "Errors in the audit cost 4m",
            "    raise ValueError(plan)",
        ] {
            assert!(!is_error_line(line), "{line}");
        }
    }
}
