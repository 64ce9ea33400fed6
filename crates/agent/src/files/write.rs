use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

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
        .and_then(|_| overwrite(&file, bytes))
        .map_err(|error| trouble(path, &error))
}

/// What needs new space is written first, so that a full disk leaves the file as it was.
fn overwrite(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let is_new = path.symlink_metadata().is_err();
    let file = File::options().write(true).create(true).truncate(false).open(path)?;
    let length = file.metadata()?.len();
    let (start, growth) = bytes.split_at(bytes.len().min(length as usize));
    file.write_all_at(growth, length).inspect_err(|_| {
        let _ = if is_new { fs::remove_file(path) } else { file.set_len(length) };
    })?;
    file.write_all_at(start, 0)?;
    file.set_len(bytes.len() as u64)
}
