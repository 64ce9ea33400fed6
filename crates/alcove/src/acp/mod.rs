//! `alcove acp`: the Agent Client Protocol on standard input and output. The editor's own file and
//! terminal methods are never used, so tools run in the sandbox as they always do.

mod updates;
mod wire;

use std::collections::HashMap;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread::JoinHandle;

use alcove_protocol::{Cancel, Outcome, Problem, Result};
use serde_json::{Value, json};

use crate::app::App;
use crate::cli::TurnFlags;
use crate::{session, terminal};
use updates::Editor;
use wire::Wire;

#[derive(clap::Args)]
pub struct Acp {
    #[command(flatten)]
    flags: TurnFlags,
}

struct Agent {
    app: App,
    flags: TurnFlags,
    wire: Arc<Wire>,
    /// Each with its latest turn.
    sessions: HashMap<String, Option<(Cancel, JoinHandle<()>)>>,
}

impl Acp {
    pub fn run(self) -> Result<()> {
        let mut agent = Agent {
            app: App::new(&self.flags.common)?,
            flags: self.flags,
            wire: Arc::default(),
            sessions: HashMap::new(),
        };
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            std::io::stdin()
                .lines()
                .map_while(std::io::Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        while !agent.app.cancel.is_requested() {
            match lines.recv_timeout(Cancel::POLL) {
                Ok(line) if line.trim().is_empty() => {}
                Ok(line) => serde_json::from_str(&line).map_or_else(
                    |error| wire::refuse(&Value::Null, wire::NOT_JSON, &error.to_string()),
                    |message| agent.take(message),
                ),
                Err(mpsc::RecvTimeoutError::Timeout) => {}
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
            }
        }
        for (id, turn) in agent.sessions {
            turn.map(|(cancel, thread)| (cancel.request(), thread.join()));
            session::drop_if_empty(&agent.app, &id);
        }
        Ok(())
    }
}

/// A file is named by its path, so that the model can read it, and a selection is quoted.
fn message_of(prompt: &Value) -> String {
    let place = |uri: &Value| {
        let uri = uri.as_str().unwrap_or_default();
        url::Url::parse(uri)
            .ok()
            .and_then(|url| url.to_file_path().ok())
            .map_or(uri.to_owned(), |path| path.display().to_string())
    };
    let part = |block: &Value| match block["type"].as_str() {
        Some("resource_link") => place(&block["uri"]),
        Some("resource") => format!(
            "{}:\n{}",
            place(&block["resource"]["uri"]),
            crate::export::as_code(block["resource"]["text"].as_str().unwrap_or_default())
        ),
        _ => block["text"].as_str().unwrap_or_default().to_owned(),
    };
    Vec::from_iter(prompt.as_array().into_iter().flatten().map(part)).join("\n").trim().to_owned()
}

impl Agent {
    fn take(&mut self, message: Value) {
        let (id, given) = (&message["id"], &message["params"]);
        let session = given["sessionId"].as_str().unwrap_or_default();
        let result = match message["method"].as_str() {
            None if message.is_object() => return self.wire.take_response(message),
            Some("initialize") => {
                let capabilities = json!({"loadSession": true, "promptCapabilities": {"embeddedContext": true}, "sessionCapabilities": {"list": {}}});
                Ok(
                    json!({"protocolVersion": 1, "agentCapabilities": capabilities, "agentInfo": {"name": "alcove", "version": env!("CARGO_PKG_VERSION")}, "authMethods": []}),
                )
            }
            Some("session/new") => self.begin(given),
            Some("session/load") => self.load(session),
            Some("session/list") => self.list(given["cwd"].as_str()),
            Some("session/prompt") => {
                match self.prompt(id.clone(), session, message_of(&given["prompt"])) {
                    Ok(()) => return,
                    Err(problem) => Err(problem),
                }
            }
            Some("session/cancel") => {
                return self
                    .sessions
                    .get(session)
                    .into_iter()
                    .flatten()
                    .for_each(|(cancel, _)| cancel.request());
            }
            _ if id.is_null() => return,
            _ => return wire::refuse(id, wire::NO_METHOD, "Alcove has no such method"),
        };
        wire::respond(id, result);
    }

    fn begin(&mut self, given: &Value) -> Result<Value> {
        let folder =
            given["cwd"].as_str().ok_or_else(|| Problem::new("The session has no folder"))?;
        let id = session::begin(&self.app, &self.flags, Path::new(folder))?.id().to_owned();
        if given["mcpServers"].as_array().is_some_and(|servers| !servers.is_empty()) {
            terminal::print_aside(
                "The editor's MCP servers are not used. Add them with `alcove mcp add`.\n",
            );
        }
        self.sessions.insert(id.clone(), None);
        Ok(json!({"sessionId": id}))
    }

    fn load(&mut self, session: &str) -> Result<Value> {
        let id = self.app.conversations().resolve(session)?;
        updates::replay(&self.app.conversations().peek(&id)?);
        self.sessions.entry(id).or_default();
        Ok(json!({}))
    }

    fn list(&self, folder: Option<&str>) -> Result<Value> {
        let all = self.app.conversations().list()?.into_iter().filter(|summary| {
            summary.has_model && folder.is_none_or(|folder| summary.workspace == Path::new(folder))
        });
        let sessions = all.map(|summary| json!({"sessionId": summary.id, "cwd": summary.workspace.to_string_lossy(), "title": terminal::one_line(&summary.task, 80), "updatedAt": summary.updated}));
        Ok(json!({"sessions": Value::from_iter(sessions)}))
    }

    /// It is answered when the turn ends.
    fn prompt(&mut self, request: Value, session: &str, message: String) -> Result<()> {
        let turn = self.sessions.get_mut(session).ok_or_else(|| {
            Problem::new("There is no such session").hint("Start or load one first.")
        })?;
        if message.is_empty() {
            return Err(Problem::new("The message has no text"));
        }
        let (conversation, cancel, flags) =
            (self.app.conversations().open(session)?, Cancel::default(), self.flags.clone());
        let editor = Arc::new(Editor {
            wire: self.wire.clone(),
            session: session.to_owned(),
            reply: Default::default(),
        });
        let shown = editor.clone();
        let app =
            self.app.for_turn(Arc::new(move |event| shown.show(event)), editor, cancel.clone())?;
        let work = move || {
            let result =
                session::turn(&app, &flags, conversation, Some(message), Box::new(|| None));
            let reason = match session::concluded(result, &app.events, app.cancel.is_requested()) {
                Outcome::Finished { .. } => Ok("end_turn"),
                Outcome::Stopped { .. } => Ok("max_turn_requests"),
                Outcome::Interrupted => Ok("cancelled"),
                Outcome::Failed { error } => Err(error),
            };
            wire::respond(&request, reason.map(|reason| json!({"stopReason": reason})));
        };
        *turn = Some((cancel, std::thread::spawn(work)));
        Ok(())
    }
}
