//! Opens a file for the tools that work on its text as it is written.

use std::fs;

use alcove_documents::{Format, Text};
use bytesize::{ByteSize, MB};

use super::{Verdict, guard, resolve, trouble};

const LARGEST_FILE: u64 = 500 * MB;

/// Also gives the hash of its bytes.
pub(super) fn load(path: &str) -> Result<(Text, String), Verdict> {
    let status = fs::metadata(resolve(path)).map_err(|error| trouble(path, &error))?;
    let size = ByteSize(status.len()).display().si();
    if !status.is_file() && !status.is_dir() {
        return Err(Verdict::Failed(format!("{path} is a pipe or a device, not a file.")));
    }
    if status.len() > LARGEST_FILE {
        return Err(Verdict::Failed(format!(
            "{path} is {size}, too large for this tool. Use bash: head, grep or sed."
        )));
    }
    let bytes = fs::read(resolve(path)).map_err(|error| trouble(path, &error))?;
    let is_document = Format::of_file(&resolve(path)).is_ok_and(|format| !format.is_text());
    match (!is_document).then(|| Text::decode(&bytes)).filter(|text| !text.is_binary()) {
        Some(text) => Ok((text, guard::hash(&bytes))),
        None => Err(Verdict::Failed(format!(
            "{path} ({size}) is not a text file. Use a program on it, through bash."
        ))),
    }
}
