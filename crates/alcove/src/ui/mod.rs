//! `alcove ui`: what the page can ask for. Runs belong to this process, and the page only looks on.

mod conversations;
mod files;
mod html;
mod live;
mod machine;
mod preview;
mod transcript;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use alcove_gate::Tally;
use alcove_protocol::{Cancel, Context, Problem, Result, locked};
use alcove_store::Conversation;
use alcove_webapp::{Answer, Call, Server};
use serde_json::{Value, json};

use crate::app::App;
use crate::cli::TurnFlags;
use crate::terminal;
use live::Live;
pub use preview::run_helper;

#[derive(clap::Args)]
pub struct Ui {
    /// [default: any that is free]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the address
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    flags: TurnFlags,
}

struct Backend {
    app: App,
    flags: TurnFlags,
    /// The latest run of each conversation, and the latest job of the settings.
    runs: Mutex<HashMap<String, Arc<Live>>>,
    tally: Mutex<Tally>,
    /// The log of each run that is being watched, so that a step need not read all before it again.
    logs: Mutex<HashMap<String, Conversation>>,
}

/// A call's query and JSON body, as one.
struct Given(Value);

impl Given {
    fn text(&self, name: &str) -> &str {
        self.0[name].as_str().unwrap_or_default()
    }

    fn number(&self, name: &str) -> usize {
        self.0[name]
            .as_u64()
            .map(|number| number as usize)
            .or_else(|| self.text(name).parse().ok())
            .unwrap_or(0)
    }
}

impl Ui {
    pub fn run(self) -> Result<()> {
        let (app, server) = (
            App::new(&self.flags.common)?,
            Server::bind(self.port.unwrap_or(0), &alcove_gate::random_token()?)?,
        );
        terminal::say(&server.url);
        terminal::print_aside(
            "Anyone on this machine who has that address can use Alcove as you. Ctrl-C ends it.\n",
        );
        if !self.no_open {
            terminal::open_browser(&server.url);
        }
        if let Ok(folder) = app.flags.workspace() {
            crate::warming::begin(&app, &self.flags, &folder);
        }
        let backend = Arc::new(Backend {
            app: app.clone(),
            flags: self.flags,
            runs: Mutex::default(),
            tally: Mutex::default(),
            logs: Mutex::default(),
        });
        let api = backend.clone();
        server.serve(Arc::new(move |call| api.answer(call)), &app.cancel)?;
        let runs = Vec::from_iter(backend.runs().values().cloned());
        runs.iter().for_each(|run| run.cancel.request());
        while runs.iter().any(|run| run.state().is_running) {
            std::thread::sleep(Cancel::POLL);
        }
        Ok(())
    }
}

impl Backend {
    fn runs(&self) -> std::sync::MutexGuard<'_, HashMap<String, Arc<Live>>> {
        locked(&self.runs)
    }

    fn run(&self, id: &str) -> Option<Arc<Live>> {
        self.runs().get(id).cloned()
    }

    /// Only a whole id that exists, since it becomes part of a path.
    fn id(&self, given: &Given) -> Result<String> {
        self.app.conversations().resolve(given.text("id"))
    }

    fn answer(&self, Call { name, is_post, query, body }: Call) -> Result<Answer> {
        let given = Given(if is_post && name != "upload" {
            serde_json::from_slice(&body).context("The request is malformed")?
        } else {
            json!(query)
        });
        let done = |result: Result<()>| result.map(|()| json!({}));
        let running =
            || self.run(given.text("id")).ok_or_else(|| Problem::new("Nothing is running"));
        let value = match (is_post, &*name) {
            (false, "state") => self.state(),
            (false, "settings") => self.settings(),
            (false, "folders") => self.folders(given.text("path")),
            (false, "left") => self.what_left(),
            (false, "ledger") => self.ledger(),
            (false, "history") => self.history(given.text("words")),
            (false, "watch") => self.watch(&given),
            (false, "preview") => self.preview(&given),
            (false, "changes") => self.changes(&given),
            (false, "file") => return self.file(&given),
            (false, "frame") => return self.frame(&given),
            (true, "send") => self.send(&given),
            (true, "stop") => done(running().map(|run| run.cancel.request())),
            (true, "verdict") => done(running()?.decide(
                given.number("question"),
                serde_json::from_value(given.0.clone()).context("The verdict is malformed")?,
            )),
            (true, "undo") => self.undo(&given),
            (true, "branch") => self.branch(&given),
            (true, "forget") => done(self.id(&given).and_then(|id| self.forget(&id))),
            (true, "upload") => self.upload(&given, &body),
            (true, "open") => done(self.open(&given)),
            (true, "install") => done(self.install(given.text("model"))),
            (true, "command") => done(self.command(&given)),
            _ => Err(Problem::new(format!("There is no {name} to ask for"))),
        };
        value.map(Answer::Json)
    }
}
