//! Runs `alcove check` on what a turn has made, for verification.

use std::path::Path;

use alcove_documents::Format;
use alcove_documents::check::Report;
use alcove_protocol::{ChangeKind, FileChange, Result};
use alcove_sandbox::Stream;

use crate::{Command, Workbench};

const MOST_FILES: usize = 12;

fn is_deliverable(path: &str) -> bool {
    let (path, formats) = (
        Path::new(path),
        [Format::Pdf, Format::Word, Format::Excel, Format::PowerPoint, Format::Html, Format::Image],
    );
    let is_hidden =
        path.components().any(|part| part.as_os_str().as_encoded_bytes().starts_with(b"."));
    !is_hidden
        && (Format::named_like(path).is_some_and(|format| formats.contains(&format))
            || path.extension().is_some_and(|extension| extension == "md"))
}

/// It can change a workbook, by storing its values. If it cannot finish, nothing is reported.
pub(crate) fn run(
    workbench: &mut Workbench,
    changes: &[FileChange],
    with_previews: bool,
) -> Result<Vec<Report>> {
    let argument = |change: &FileChange| match change.kind {
        ChangeKind::Created if change.path.starts_with('-') => Some(format!("./{}", change.path)),
        ChangeKind::Created => Some(change.path.clone()),
        ChangeKind::Modified => Some(format!("--edited={}", change.path)),
        _ => None,
    };
    let files = Vec::from_iter(
        changes
            .iter()
            .filter(|change| is_deliverable(&change.path))
            .filter_map(argument)
            .take(MOST_FILES),
    );
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let flags = ["check", "--json"]
        .into_iter()
        .chain(with_previews.then_some("--preview"))
        .map(String::from);
    let mut output = Vec::new();
    workbench.run(Command {
        arguments: [workbench.policy().program.clone().into()]
            .into_iter()
            .chain(flags.chain(files).map(Into::into))
            .collect(),
        input: None,
        merge_streams: false,
        on_output: &mut |stream, bytes| {
            output.extend(bytes.iter().filter(|_| stream == Stream::Stdout))
        },
        time: None,
    })?;
    Ok(serde_json::Deserializer::from_slice(&output).into_iter().map_while(Result::ok).collect())
}
