//! Carries out the model's calls. Whatever goes wrong, the result says what to do next.

pub(crate) mod advisor;
mod bash;
mod file;
pub(crate) mod skill;

use alcove_protocol::{Context, Image, Result};
use alcove_store::Sighting;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(crate) use bash::run as bash;
pub(crate) use file::{inspect, run as file};

pub(crate) const NO_OUTPUT: &str = "[done, no output]";

#[derive(Debug, Default)]
pub(crate) struct Answer {
    pub text: String,
    pub images: Vec<Image>,
    pub failed: bool,
    pub changed_files: bool,
    /// The version of a file that the model now knows.
    pub sighting: Option<Sighting>,
}

impl Answer {
    pub(crate) fn success(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub(crate) fn failure(text: impl Into<String>) -> Self {
        Self { failed: true, ..Self::success(text) }
    }

    /// Adds a remark of Alcove's own, on a line of its own.
    pub(crate) fn note(&mut self, note: &str) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        self.text += &format!("[{note}]");
    }
}

/// For arguments that have been checked against the tool's definition.
pub(crate) fn typed<T: DeserializeOwned>(arguments: Map<String, Value>) -> Result<T> {
    serde_json::from_value(Value::Object(arguments))
        .context("A tool's definition does not match its code")
}
