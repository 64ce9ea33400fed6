use std::path::Path;

use alcove_protocol::{Context, Problem, Result};

/// A key. Only the gate can read it, and it has no way to be printed.
#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// `None` unless `text` is one word that a header can carry.
    pub fn new(text: &str) -> Option<Self> {
        let key = text.trim_start_matches('\u{feff}').trim();
        (!key.is_empty() && key.bytes().all(|byte| byte.is_ascii_graphic()))
            .then(|| Self(key.to_owned()))
    }

    pub fn read(file: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(file)
            .with_context(|| format!("Cannot read the key file {}", file.display()))?;
        Self::new(&text).ok_or_else(|| {
            Problem::new(format!("{} does not hold a key", file.display()))
                .hint("It should hold the key alone, on one line.")
        })
    }

    /// Unlike a key, it may hold spaces and any letter.
    pub fn password(text: &str) -> Option<Self> {
        let password = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        (!password.is_empty() && !password.contains(char::is_control))
            .then(|| Self(password.to_owned()))
    }

    pub(crate) fn unchecked(text: String) -> Self {
        Self(text)
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }

    /// Takes it out of something that a server said.
    pub(crate) fn redact(&self, text: &str) -> String {
        text.replace(&self.0, "[key]")
    }
}
