use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

/// Up to this many files are flushed one by one; more, by flushing the file system.
const FEW: usize = 32;

/// Replaces a file whole or not at all. The caller holds the lock that makes the name its own.
pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let partial = path.with_extension("partial");
    fs::write(&partial, bytes).inspect_err(|_| _ = fs::remove_file(&partial))?;
    fs::rename(partial, path)
}

/// Returns once the file would outlast a power cut.
pub(crate) fn flush(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_data()
}

/// The same for many files within `folder`, each of which is opened only if need be.
pub(crate) fn flush_all(
    folder: &Path,
    mut files: impl ExactSizeIterator<Item = io::Result<File>>,
) -> io::Result<()> {
    #[cfg(target_os = "linux")]
    if files.len() > FEW {
        return Ok(rustix::fs::syncfs(File::open(folder)?)?);
    }
    files.try_for_each(|file| file?.sync_data())
}

pub(crate) fn free_space(folder: &Path) -> u64 {
    rustix::fs::statvfs(folder).map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize))
}

/// The names in a folder, sorted. A missing folder has none.
pub(crate) fn names(folder: &Path) -> io::Result<Vec<String>> {
    let Some(entries) = if_present(fs::read_dir(folder))? else { return Ok(Vec::new()) };
    let mut names = entries
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Removes a folder even if a tool made parts of it read-only.
pub fn remove_all(folder: &Path) -> io::Result<()> {
    if if_present(fs::remove_dir_all(folder)).is_ok() {
        return Ok(());
    }
    let mut pending = vec![folder.to_owned()];
    while let Some(next) = pending.pop() {
        fs::set_permissions(&next, Permissions::from_mode(0o700))?;
        for entry in fs::read_dir(&next)? {
            let entry = entry?;
            if entry.file_type()?.is_dir() {
                pending.push(entry.path());
            }
        }
    }
    fs::remove_dir_all(folder)
}
