//! Starting, watching, finding, branching and undoing conversations.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use alcove_protocol::{Message, Outcome, Problem, Result, locked};
use alcove_store::{Conversation, Entry, Summary};
use serde_json::{Value, json};

use super::live::Live;
use super::{Backend, Given, html, transcript};
use crate::app::App;
use crate::cli::TurnFlags;
use crate::{commands, session, terminal};

const LONGEST_WATCH: Duration = Duration::from_secs(20);
const GLANCE: Duration = Duration::from_millis(40);
const MOST_LISTED: usize = 200;

/// Words that came too late for one turn begin the next.
fn work(
    base: &App,
    flags: &TurnFlags,
    live: &Arc<Live>,
    conversation: Conversation,
    mut message: Option<String>,
) -> Result<()> {
    let (id, mut opened) = (conversation.id().to_owned(), Some(conversation));
    loop {
        let (app, typing) = (live.app(base)?, live.clone());
        let take = |state: &mut super::live::State| {
            Some(std::mem::take(&mut state.waiting).join("\n")).filter(|words| !words.is_empty())
        };
        let conversation = opened.take().map_or_else(|| app.conversations().open(&id), Ok)?;
        let outcome = session::turn(
            &app,
            flags,
            conversation,
            message,
            Box::new(move || typing.change(take)),
        )?;
        // In one step, so that nothing is queued for a run that has ended.
        message = live.change(|state| {
            let next = if outcome == Outcome::Interrupted { None } else { take(state) };
            (state.is_running, state.opening) = (next.is_some(), next.clone());
            next
        });
        if message.is_none() {
            return Ok(());
        }
    }
}

impl Backend {
    /// With no text, it goes on with an unfinished turn. During a turn, it steers.
    pub(super) fn send(&self, given: &Given) -> Result<Value> {
        let message = Some(given.text("text").trim().to_owned()).filter(|text| !text.is_empty());
        let steer = |run: Arc<Live>| {
            run.change(|state| state.is_running.then(|| state.waiting.extend(message.clone())))
        };
        let conversation = match given.text("id") {
            id if self.run(id).and_then(steer).is_some() => return Ok(json!({"id": id})),
            "" if message.is_none() => return Err(Problem::new("The message is empty")),
            "" => session::begin(&self.app, &self.flags, Path::new(given.text("folder")))?,
            _ => self.app.conversations().open(&self.id(given)?)?,
        };
        let (id, live, app, flags) = (
            conversation.id().to_owned(),
            Live::started(message.clone()),
            self.app.clone(),
            self.flags.clone(),
        );
        let answer = json!({"id": id});
        self.runs().insert(id, live.clone());
        std::thread::spawn(move || {
            if let Err(problem) = work(&app, &flags, &live, conversation, message) {
                live.change(|state| (state.problem, state.is_running) = (Some(problem), false));
            }
        });
        Ok(answer)
    }

    /// Waits until there is something that the page has not `seen`. The items are those from `count` on.
    pub(super) fn watch(&self, given: &Given) -> Result<Value> {
        let id = if given.text("id") == super::machine::JOB {
            super::machine::JOB.to_owned()
        } else {
            self.id(given)?
        };
        let stamps = || {
            (
                self.run(&id).map_or(0, |run| run.state().version),
                self.app.conversations().size(&id),
                self.app.ledger().size(),
            )
        };
        let (seen, started): (Option<(usize, u64, u64)>, _) =
            (serde_json::from_str(given.text("seen")).ok(), Instant::now());
        while seen == Some(stamps()) && started.elapsed() < LONGEST_WATCH {
            self.app.cancel.sleep(GLANCE)?;
        }
        // Taken first, so that whatever happens from here on is news next time.
        let (now, live) =
            (stamps(), self.run(&id).map(|run| run.state().clone()).unwrap_or_default());
        let mut answer = json!({"seen": json!(now).to_string(), "html": html::render(&live.text, &id), "live": live});
        if now.1 > 0 && (seen.is_none_or(|seen| seen.1 != now.1) || !live.is_running) {
            let kept = locked(&self.logs).remove(&id);
            let mut log = kept.map_or_else(|| self.app.conversations().peek_at_header(&id), Ok)?;
            log.catch_up()?;
            answer["log"] = json!({"items": transcript::items(&log, given.number("count")), "count": log.entries().len(), "folder": log.workspace().to_string_lossy()});
            let mut logs = locked(&self.logs);
            logs.insert(id.clone(), log);
            logs.retain(|id, _| self.run(id).is_some_and(|run| run.state().is_running));
        }
        if !live.is_running {
            answer["revertible"] = json!(self.app.undo().revertible_turn(&id).ok().flatten());
        }
        if seen.is_none_or(|seen| seen.2 != now.2) {
            answer["left"] = self.what_left()?;
        }
        Ok(answer)
    }

    /// Each of `words` must be in something that the person said, or in an answer.
    pub(super) fn history(&self, words: &str) -> Result<Value> {
        let (conversations, words) = (self.app.conversations(), words.to_lowercase());
        let said = |entry: &Entry| match entry {
            Entry::Message(Message::User(said)) => said.text.to_lowercase(),
            Entry::TurnEnded { outcome: Outcome::Finished { answer }, .. } => answer.to_lowercase(),
            _ => String::new(),
        };
        let has_words = |summary: &Summary| {
            let text = conversations
                .peek(&summary.id)
                .map(|log| Vec::from_iter(log.entries().iter().map(said)).join("\n"))
                .unwrap_or_default();
            words.split_whitespace().all(|word| text.contains(word))
        };
        let row = |summary: Summary| {
            json!({"id": summary.id, "task": terminal::one_line(summary.task.lines().next().unwrap_or_default(), 120), "updated": summary.updated,
                "status": commands::history::status(&summary), "folder": summary.workspace.to_string_lossy()})
        };
        Ok(conversations
            .list()?
            .into_iter()
            .filter(|summary| summary.has_model && (words.trim().is_empty() || has_words(summary)))
            .take(MOST_LISTED)
            .map(row)
            .collect())
    }

    pub(super) fn undo(&self, given: &Given) -> Result<Value> {
        let id = self.id(given)?;
        let report = session::undo(&self.app, &id, Some(given.text("turn")))?.unwrap_or_default();
        Ok(
            json!({"left": Value::from_iter(report.left_alone.iter().chain(&report.failed).map(|(path, why)| format!("{path} was left alone: {why}.")))}),
        )
    }

    /// The branch ends just before the person's message at `index`, and before that turn's own opening.
    pub(super) fn branch(&self, given: &Given) -> Result<Value> {
        let log = self.app.conversations().peek(&self.id(given)?)?;
        let before = &log.entries()[..given.number("index").min(log.entries().len())];
        let opening = before
            .iter()
            .rev()
            .take_while(|entry| matches!(entry, Entry::TurnStarted { .. }))
            .count();
        Ok(json!({"id": self.app.conversations().branch(log.id(), before.len() - opening)?}))
    }

    pub(super) fn forget(&self, id: &str) -> Result<()> {
        session::forget(&self.app, id)?;
        self.runs().remove(id);
        locked(&self.logs).remove(id);
        self.app.runtime().stop_idle_engines()
    }
}
