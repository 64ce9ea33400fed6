use std::process::ExitCode;

use alcove_protocol::{Event, Outcome, Problem, Result};
use alcove_store::{Conversation, Entry};

use crate::app::App;
use crate::cli::TurnFlags;
use crate::{session, terminal};

#[derive(clap::Args)]
pub struct Resume {
    /// The conversation, or the start of its id [default: the latest in this folder]
    id: Option<String>,
    /// What to do next. Without it, an unfinished turn goes on
    message: Vec<String>,
    /// Print one JSON event a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: TurnFlags,
}

impl Resume {
    pub fn run(self) -> ExitCode {
        session::attend(&self.flags, self.json, |app| {
            // A first word that is neither an id nor a slip for one starts the message.
            let is_id = |word: &&String| {
                let looks_like_one = word.len() >= 6
                    && word.bytes().filter(|byte| !byte.is_ascii_hexdigit()).count()
                        <= word.len() / 10;
                looks_like_one || (word.len() >= 4 && app.conversations().resolve(word).is_ok())
            };
            let id = self.id.as_ref().filter(is_id);
            let words: Vec<_> = self
                .id
                .iter()
                .filter(|_| id.is_none())
                .chain(&self.message)
                .map(String::as_str)
                .collect();
            let conversation = open(app, id)?;
            let message = next_message(app, &conversation, words.join(" "))?;

            let widened = conversation.entries().iter().rev().find_map(|entry| {
                if let Entry::Widened { flags } = entry { Some(flags) } else { None }
            });
            if let (Some(flags), None) = (widened, self.flags.grants.as_typed()) {
                (app.events)(Event::notice(format!(
                    "An earlier run had {flags}. Each run needs that again, and this one goes without."
                )));
            }
            session::turn(app, &self.flags, conversation, message, terminal::inbox(self.json))
        })
    }
}

fn open(app: &App, id: Option<&String>) -> Result<Conversation> {
    let conversations = app.conversations();
    let id = match id {
        Some(prefix) => conversations.resolve(prefix)?,
        None => {
            let workspace = app.flags.workspace()?;
            let latest = conversations
                .list()?
                .into_iter()
                .find(|summary| summary.has_model && summary.workspace == workspace);
            let none = || {
                Problem::new(format!("There is no conversation in {}", workspace.display()))
                    .hint("`alcove history` lists those in every folder.")
            };
            latest.ok_or_else(none)?.id
        }
    };
    let conversation = conversations.open(&id)?;
    if app.flags.folder.is_some() && app.flags.workspace()? != conversation.workspace() {
        return Err(Problem::new(format!(
            "Conversation {id} works in {}",
            conversation.workspace().display()
        ))
        .hint("Leave out -C, or add the other folder with --read or --write."));
    }
    if conversation.damaged_lines() > 0 {
        (app.events)(Event::notice(format!(
            "{} damaged line(s) of this conversation's log were passed over.",
            conversation.damaged_lines()
        )));
    }
    Ok(conversation)
}

/// `None` goes on with a turn that was left unfinished.
fn next_message(app: &App, conversation: &Conversation, given: String) -> Result<Option<String>> {
    let unfinished = conversation.entries().iter().rev().find_map(|entry| match entry {
        Entry::TurnEnded { outcome: Outcome::Finished { .. }, .. } => Some(false),
        Entry::Message(_) => Some(true),
        _ => None,
    });
    let message = match given.trim() {
        "" if unfinished == Some(true) => return Ok(None),
        "" | "-" => terminal::read_message(&app.cancel)?,
        _ => given,
    };
    if message.is_empty() {
        let id = conversation.id();
        return Err(Problem::new(format!("Conversation {id} has no unfinished turn"))
            .hint(format!("Say what to do next: alcove resume {id} \"...\"")));
    }
    Ok(Some(message))
}
