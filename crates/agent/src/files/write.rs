use std::fs;

use serde::{Deserialize, Serialize};

use super::guard::{Guard, hash};
use super::{Verdict, lines_in, resolve, trouble};

#[derive(Serialize, Deserialize)]
pub(crate) struct Arguments {
    pub path: String,
    content: String,
}

pub(super) fn run(
    Arguments { path, content }: &Arguments,
    guard: &Guard<'_>,
) -> Result<Verdict, Verdict> {
    guard.check_overwrite(content.as_bytes())?;
    save(path, content.as_bytes())?;
    let sighting = guard.sighting(hash(content.as_bytes()), None);
    Ok(Verdict::Done(format!("Wrote {path} ({}).", lines_in(content)), Some(sighting)))
}

/// In place, which keeps the file's mode, owner and links. Undo has the old bytes.
pub(super) fn save(path: &str, bytes: &[u8]) -> Result<(), Verdict> {
    let file = resolve(path);
    if file.metadata().is_ok_and(|status| !status.is_file() && !status.is_dir()) {
        return Err(Verdict::Failed(format!("{path} is a pipe or a device, not a file.")));
    }
    file.parent()
        .map(fs::create_dir_all)
        .transpose()
        .and_then(|_| fs::write(&file, bytes))
        .map_err(|error| trouble(path, &error))
}
