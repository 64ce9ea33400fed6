//! Short ids such as `m12` for the services' long ones. They hold for every conversation.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::Path;

use alcove_protocol::{Context, Problem, Result};

const CANNOT: &str = "Cannot keep the short ids";

/// One line each, after a version line: the account and the service's own id, as JSON.
pub(super) struct Ids {
    letter: char,
    file: File,
    lines: Vec<String>,
}

impl Ids {
    /// It is locked until it is dropped.
    pub(super) fn open(folder: &Path, letter: char) -> Result<Self> {
        let (path, mut text) = (folder.join(format!("ids-{letter}")), String::new());
        let mut open = || {
            fs::create_dir_all(folder)?;
            let mut file = File::options().read(true).append(true).create(true).open(&path)?;
            file.lock()?;
            file.read_to_string(&mut text)?;
            let missing = if text.is_empty() {
                "version 1\n"
            } else if text.ends_with('\n') {
                ""
            } else {
                "\n"
            };
            text += missing;
            file.write_all(missing.as_bytes()).map(|()| file)
        };
        let file = open().context(CANNOT)?;
        Ok(Self { letter, file, lines: text.lines().map(str::to_owned).collect() })
    }

    pub(super) fn shorten(&mut self, account: &str, id: &str) -> Result<String> {
        let line = serde_json::to_string(&[account, id]).context(CANNOT)?;
        if let Some(number) = self.lines.iter().position(|known| *known == line) {
            return Ok(format!("{}{number}", self.letter));
        }
        self.file.write_all(format!("{line}\n").as_bytes()).context(CANNOT)?;
        self.lines.push(line);
        Ok(format!("{}{}", self.letter, self.lines.len() - 1))
    }

    /// The account, and the service's own id.
    pub(super) fn lengthen(&self, short: &str) -> Result<[String; 2]> {
        let number = short
            .trim_matches(['[', ']', ','])
            .to_lowercase()
            .strip_prefix(self.letter)
            .and_then(|number| number.parse::<usize>().ok());
        number.and_then(|number| serde_json::from_str(self.lines.get(number)?).ok()).ok_or_else(
            || {
                let listing = if self.letter == 'm' {
                    "alcove mail search"
                } else {
                    "alcove calendar agenda"
                };
                Problem::new(format!("{short} is not a known id"))
                    .hint(format!("Use one such as {}1, from `{listing}`.", self.letter))
            },
        )
    }
}
