//! The person's own material in a conversation: the granted files, and what tools have printed.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::path::PathBuf;

use alcove_documents::check::Retrieved;
use alcove_passages::Run;
use alcove_protocol::{Context, Message, Result};
use alcove_sandbox::{Grants, Policy};
use alcove_services::{Local, is_error_line};
use alcove_store::{Conversation, Dealings, Entry};
use jiff::Timestamp;

use crate::app::App;
use crate::finding::{self, FolderIndex};

#[derive(Clone)]
pub struct Material {
    pub app: App,
    pub grants: Grants,
    pub conversation: String,
    pub results: PathBuf,
    /// A place in the conversation's folder, beside which no tool can read.
    private: PathBuf,
}

/// Where a run of words was first seen.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    /// The person or the model wrote it.
    Typed,
    Printed,
}

impl Material {
    pub fn new(app: &App, policy: &Policy, conversation: &str) -> Self {
        Self {
            app: app.clone(),
            grants: policy.grants.clone(),
            conversation: conversation.to_owned(),
            results: policy.results.clone(),
            private: policy.private.clone(),
        }
    }

    /// What a connector gave is the person's too, even if it was piped on and never shown.
    pub fn remember(&self, text: &str) -> Result<()> {
        let file = File::options().append(true).create(true).open(self.connected());
        file.and_then(|mut file| writeln!(file, "{}", text.replace("\\n", " ")))
            .context("Cannot note what was read")
    }

    fn connected(&self) -> PathBuf {
        self.private.with_file_name("connected.txt")
    }

    fn roots(&self) -> Vec<PathBuf> {
        finding::roots(
            self.grants.workspace(),
            &[self.grants.readable(), self.grants.writable()].concat(),
        )
    }

    fn are_copies(&self, runs: &[Run]) -> Result<Vec<bool>> {
        if runs.is_empty() {
            return Ok(Vec::new());
        }
        let log = self.app.conversations().peek(&self.conversation)?;
        let began = log.times().first().copied().unwrap_or_else(Timestamp::now);
        let is_new = |file: &String| {
            let made =
                self.grants.workspace().join(file).metadata().and_then(|status| status.created());
            made.is_ok_and(|made| Timestamp::try_from(made).is_ok_and(|made| made >= began))
        };
        let files =
            FolderIndex::refreshed(&self.app, &self.roots(), None)?.index.files_with(runs)?;
        // The model's own notes are no secret of the person's.
        let is_copy = |(origin, files): (Option<Origin>, Vec<String>)| match origin {
            Some(Origin::Printed) => true,
            Some(Origin::Typed) => !files.iter().all(is_new),
            None => !files.is_empty(),
        };
        let mut copies = Vec::from_iter(origins(runs, &log).into_iter().zip(files).map(is_copy));
        let connected =
            Run::held_by(runs, &std::fs::read_to_string(self.connected()).unwrap_or_default());
        copies
            .iter_mut()
            .zip(connected)
            .for_each(|(is_copy, is_connected)| *is_copy |= is_connected);
        // What came from the web is public already.
        if let Some(web) = Retrieved::open(&self.results) {
            for source in web.sources.iter().rev() {
                if copies.contains(&true) {
                    let text = [&source.title, &source.snippet, &web.file(source, "md")]
                        .map(String::as_str)
                        .join("\n");
                    copies
                        .iter_mut()
                        .zip(Run::held_by(runs, &text))
                        .for_each(|(is_copy, is_public)| *is_copy &= !is_public);
                }
            }
        }
        Ok(copies)
    }
}

fn origins(runs: &[Run], log: &Conversation) -> Vec<Option<Origin>> {
    let mut origins = vec![None; runs.len()];
    for entry in log.entries() {
        let Entry::Message(message) = entry else { continue };
        let (origin, text) = match message {
            Message::User(said) => (Origin::Typed, said.text.clone()),
            Message::Assistant(reply) => {
                let arguments =
                    reply.calls.iter().flat_map(|call| call.arguments_object().into_values());
                (
                    Origin::Typed,
                    arguments
                        .map(|value| format!("{}\n", value.as_str().unwrap_or_default()))
                        .collect(),
                )
            }
            Message::Tool(result) if ["skill", "advisor"].contains(&&*result.name) => {
                (Origin::Typed, result.text.clone())
            }
            Message::Tool(result) => {
                let lines = result
                    .text
                    .split_inclusive('\n')
                    .filter(|line| !(result.failed && is_error_line(line)));
                (Origin::Printed, lines.collect())
            }
        };
        for (first, is_held) in origins.iter_mut().zip(Run::held_by(runs, &text)) {
            *first = first.or(is_held.then_some(origin));
        }
    }
    origins
}

impl Local for Material {
    fn copies_in(&self, texts: &[&str]) -> Result<Vec<Vec<Range<usize>>>> {
        let (owners, runs): (Vec<_>, Vec<_>) = texts
            .iter()
            .enumerate()
            .flat_map(|(owner, text)| Run::all_in(text).into_iter().map(move |run| (owner, run)))
            .unzip();
        let mut copies = vec![Vec::<Range<usize>>::new(); texts.len()];
        for ((owner, run), _) in owners
            .into_iter()
            .zip(&runs)
            .zip(self.are_copies(&runs)?)
            .filter(|(_, is_copy)| *is_copy)
        {
            match copies[owner].last_mut().filter(|last| last.end + 1 >= run.place.start) {
                Some(last) => last.end = run.place.end,
                None => copies[owner].push(run.place.clone()),
            }
        }
        Ok(copies)
    }

    fn persons_words(&self) -> Result<String> {
        let log = self.app.conversations().peek(&self.conversation)?;
        let words = |entry: &Entry| {
            if let Entry::Message(Message::User(said)) = entry {
                Some(format!("{}\n", said.text))
            } else {
                None
            }
        };
        Ok(log.entries().iter().filter_map(words).collect())
    }

    fn dealings(&self) -> Dealings {
        Dealings::of(self.private.parent().unwrap_or(&self.private))
    }

    fn paths(&self) -> Vec<PathBuf> {
        let files = self
            .roots()
            .into_iter()
            .flat_map(|root| finding::files_within(&root).unwrap_or_default());
        [self.grants.workspace().to_owned()].into_iter().chain(files).collect()
    }
}
