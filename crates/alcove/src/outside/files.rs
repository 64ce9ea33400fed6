//! The files that go with a connector's command, and those that come of it. Whoever gave the command
//! reads and writes them, so a tool gets no further than its sandbox.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use alcove_protocol::{BrokerReply, Context, FileCopy, Problem, Result};
use base64::prelude::{BASE64_STANDARD, Engine};

use crate::terminal;

const LARGEST: u64 = 25_000_000;

/// `-` is standard input.
pub fn load(folder: &Path, paths: Vec<String>) -> Result<Vec<FileCopy>> {
    let mut left = LARGEST;
    let load = |path: String| {
        let open = || -> io::Result<Box<dyn Read>> {
            Ok(if path == "-" {
                Box::new(io::stdin())
            } else {
                Box::new(File::open(folder.join(&path))?)
            })
        };
        let mut bytes = Vec::new();
        open()
            .and_then(|source| source.take(left + 1).read_to_end(&mut bytes))
            .with_context(|| format!("Cannot read {path}"))?;
        left = left.checked_sub(bytes.len() as u64).ok_or_else(|| {
            Problem::new("The files are over the limit of 25 MB")
                .hint("Send them in several messages.")
        })?;
        Ok(FileCopy { path, base64: BASE64_STANDARD.encode(bytes) })
    };
    paths.into_iter().map(load).collect()
}

/// Prints a reply, and saves its files. `as_json` says how they are reported.
pub fn deliver(folder: &Path, reply: &BrokerReply, as_json: bool) -> Result<ExitCode> {
    let status = terminal::show_reply(reply);
    for file in &reply.files {
        let bytes = BASE64_STANDARD.decode(&file.base64).context("A file arrived damaged")?;
        let path = save(folder, Path::new(file.path.trim_start_matches("./")), &bytes, None)
            .with_context(|| format!("Cannot save {}", file.path))?;
        terminal::say(&if as_json {
            serde_json::json!({"saved": path, "bytes": bytes.len()}).to_string()
        } else {
            format!("Saved {path}")
        });
    }
    Ok(status)
}

/// It replaces nothing: another file of the same name gives it a number.
pub fn save(
    folder: &Path,
    wanted: &Path,
    bytes: &[u8],
    permissions: Option<fs::Permissions>,
) -> io::Result<String> {
    folder.join(wanted).parent().map(fs::create_dir_all).transpose()?;
    let (stem, ending) = (
        wanted.file_stem().unwrap_or_default().display(),
        wanted.extension().map(|ending| format!(".{}", ending.display())).unwrap_or_default(),
    );
    for path in [wanted.to_owned()]
        .into_iter()
        .chain((2..).map(|number| wanted.with_file_name(format!("{stem}-{number}{ending}"))))
    {
        match File::create_new(folder.join(&path)) {
            Ok(mut file) => file.write_all(bytes).and_then(|()| {
                permissions.map_or(Ok(()), |permissions| file.set_permissions(permissions))
            })?,
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            Err(_)
                if folder.join(&path).is_file()
                    && fs::read(folder.join(&path)).is_ok_and(|there| there == bytes) => {}
            Err(_) => continue,
        }
        return Ok(path.display().to_string());
    }
    Err(ErrorKind::AlreadyExists.into())
}
