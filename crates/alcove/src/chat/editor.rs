//! The line that the person types a message in.

use std::path::PathBuf;

use alcove_protocol::{Context as _, Result};
use rustyline::completion::Completer;
use rustyline::history::DefaultHistory;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Cmd, CompletionType, Config, Context, KeyCode, KeyEvent, Modifiers};

pub(super) type Editor = rustyline::Editor<Helper, DefaultHistory>;

pub(super) struct Helper {
    pub folder: PathBuf,
}

/// `earlier` are messages for the up arrow, oldest first. They come from the conversations, so that
/// forgetting one leaves no copy.
pub(super) fn open(folder: PathBuf, earlier: impl Iterator<Item = String>) -> Result<Editor> {
    let mut editor = Editor::with_config(
        Config::builder().completion_type(CompletionType::List).auto_add_history(true).build(),
    )
    .context("Cannot use the terminal")?;
    editor.set_helper(Some(Helper { folder }));
    editor.bind_sequence(KeyEvent(KeyCode::Enter, Modifiers::ALT), Cmd::Newline);
    earlier.for_each(|message| drop(editor.add_history_entry(crate::terminal::harmless(&message))));
    Ok(editor)
}

impl Completer for Helper {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        position: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let typed = &line[..position];
        if typed.starts_with('/') && !typed.contains(' ') {
            let names = super::COMMANDS.iter().filter_map(|(usage, _)| usage.split(' ').next());
            return Ok((
                0,
                names.filter(|name| name.starts_with(typed)).map(str::to_owned).collect(),
            ));
        }
        let Some((before, path)) = typed.rsplit_once('@') else {
            return Ok((position, Vec::new()));
        };
        let (folder, start) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        let name = |entry: std::fs::DirEntry| {
            Some(
                entry.file_name().into_string().ok()?
                    + if entry.path().is_dir() { "/" } else { "" },
            )
        };
        let fits = |name: &String| {
            name.to_lowercase().starts_with(&start.to_lowercase())
                && name.starts_with('.') == start.starts_with('.')
                && !name.contains(char::is_control)
        };
        let mut names = Vec::from_iter(
            self.folder
                .join(folder)
                .read_dir()
                .into_iter()
                .flatten()
                .flatten()
                .filter_map(name)
                .filter(fits),
        );
        names.sort();
        Ok((before.len() + 1 + folder.len(), names))
    }
}

impl Validator for Helper {
    fn validate(&self, context: &mut ValidationContext<'_>) -> rustyline::Result<ValidationResult> {
        Ok(if context.input().ends_with('\\') {
            ValidationResult::Incomplete
        } else {
            ValidationResult::Valid(None)
        })
    }
}

impl rustyline::hint::Hinter for Helper {
    type Hint = String;
}
impl rustyline::highlight::Highlighter for Helper {}
impl rustyline::Helper for Helper {}
