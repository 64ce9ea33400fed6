//! Lists the files to search. It opens none, and follows no link.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use alcove_passages::Source;
use alcove_protocol::{Problem, Result, names};

const MOST_FILES: usize = 300_000;
/// Besides these, all that begins with a dot is passed over.
const PROGRAMS_FOLDERS: [&str; 4] = ["node_modules", "__pycache__", "venv", "site-packages"];

/// Named from where `root` is, which may be a file itself.
pub fn files_within(root: &Path) -> Result<Vec<PathBuf>> {
    let found = files(&[root.to_owned()], false)?.into_iter().map(|source| {
        if source.path.is_empty() {
            root.to_owned()
        } else {
            root.join(names::to_path(&source.path))
        }
    });
    Ok(found.map(|path| path.strip_prefix(".").map_or(path.clone(), Path::to_owned)).collect())
}

/// Those of the first root are named from there, and the others in full.
pub(super) fn files(roots: &[PathBuf], has_ocr: bool) -> Result<Vec<Source>> {
    let mut found = Vec::new();
    let mut add = |path: &Path, status: fs::Metadata| {
        // The time of the last change of status cannot be set back, as the other can.
        let stamp = format!(
            "{}.{}.{}{}",
            status.len(),
            status.ctime(),
            status.ctime_nsec(),
            if has_ocr { "+" } else { "" }
        );
        if status.is_file() && status.len() > 0 {
            let path = names::to_text(path.strip_prefix(&roots[0]).unwrap_or(path));
            found.push(Source { path, stamp });
        }
        match found.len() {
            ..=MOST_FILES => Ok(()),
            _ => Err(Problem::new(format!("There are over {MOST_FILES} files to search"))
                .hint("Work in a smaller folder.")),
        }
    };
    let mut pending = Vec::new();
    for root in roots {
        match root.symlink_metadata() {
            Ok(status) if status.is_file() => add(root, status)?,
            _ => pending.push(root.clone()),
        }
    }
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            match entry.metadata() {
                // The second is Office's lock on an open file.
                _ if name.starts_with('.') || name.starts_with("~$") => {}
                Ok(status) if status.is_dir() => pending.extend(
                    (!PROGRAMS_FOLDERS.contains(&&*name)
                        && !entry.path().join("CACHEDIR.TAG").exists())
                    .then(|| entry.path()),
                ),
                Ok(status) => add(&entry.path(), status)?,
                Err(_) => {}
            }
        }
    }
    found.sort_by(|one, other| one.path.cmp(&other.path));
    found.dedup();
    Ok(found)
}
