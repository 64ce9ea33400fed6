//! `alcove` in a terminal.

mod editor;
mod keyboard;
mod markdown;
mod screen;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Arc, Mutex};

use alcove_agent::Inbox;
use alcove_protocol::{Context, Outcome, Problem, Result, locked};
use alcove_store::{Conversation, Entry, Summary};
use rustyline::error::ReadlineError;

use crate::app::App;
use crate::cli::{ModelFlags, TurnFlags};
use crate::commands::{self, run::Run};
use crate::session;
use crate::terminal::{self, one_line, say};
use keyboard::Keyboard;
use markdown::{BOLD, DIM};
use screen::{Screen, look};

const COMMANDS: [(&str, &str); 8] = [
    ("/undo", "Take back the last turn's changes to files"),
    ("/compact", "Shorten the context now"),
    ("/skills", "List the skills"),
    ("/model [NAME or URL]", "Show the model, or use another from now on"),
    ("/resume [ID]", "List this folder's conversations, or go on with one"),
    ("/new", "Start a new conversation"),
    ("/help", "Show this"),
    ("/quit", "Leave, as Ctrl-D does"),
];
const MOST_WORDS_IN_A_PATH: usize = 20;
const KEYS: &str = "Alt-Enter or a last backslash starts a new line. Tab completes @file names.\nDuring a turn, type a line to steer it, or press Esc to stop it.";

#[derive(clap::Args)]
pub struct Chat {
    #[command(flatten)]
    flags: TurnFlags,
}

struct Sitting {
    app: App,
    flags: TurnFlags,
    folder: PathBuf,
    conversation: Option<String>,
    screen: Arc<Mutex<Screen>>,
    /// Typed during a turn, and too late for it.
    left_over: String,
}

/// As opposed to a message, which may start with a path.
fn is_command(line: &str) -> bool {
    let name = line.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    name.is_some_and(|name| !name.contains(['/', '.']))
}

impl Chat {
    pub fn run(self) -> Result<ExitCode> {
        if !std::io::stdin().is_terminal() || !std::io::stdout().is_terminal() {
            return Ok(Run::of_standard_input(self.flags).run());
        }
        let app = App::new(&self.flags.common)?;
        let folder =
            app.grants(&app.flags.workspace()?, &self.flags.grants)?.workspace().to_owned();
        crate::warming::begin(&app, &self.flags, &folder);
        let mut sitting = Sitting {
            app,
            flags: self.flags,
            folder,
            conversation: None,
            screen: Arc::default(),
            left_over: String::new(),
        };
        let mut editor = editor::open(
            sitting.folder.clone(),
            sitting.earlier()?.into_iter().rev().map(|summary| summary.task),
        )?;
        terminal::print(&format!(
            "{} in {}\n{}\n",
            look().styled(BOLD, "Alcove"),
            one_line(&sitting.folder.display().to_string(), 200),
            look().styled(DIM, "Say what you want done. /help lists the commands.")
        ));
        loop {
            terminal::print(&format!(
                "\n{}\n",
                look().styled(DIM, &locked(&sitting.screen).status())
            ));
            let line = match editor
                .readline_with_initial("› ", (&std::mem::take(&mut sitting.left_over), ""))
            {
                Err(ReadlineError::Interrupted) => continue,
                Err(ReadlineError::Eof) => break,
                other => other.context("Cannot read the terminal")?.replace("\\\n", "\n"),
            };
            sitting.app.cancel.withdraw();
            match sitting.take(line.trim()) {
                Ok(false) => break,
                Ok(true) => editor
                    .helper_mut()
                    .into_iter()
                    .for_each(|helper| helper.folder.clone_from(&sitting.folder)),
                Err(problem) => terminal::show_problem(&problem),
            }
        }
        if let Some(id) = &sitting.conversation {
            say(&format!("To go on: alcove, and then /resume {id}"));
        }
        Ok(ExitCode::SUCCESS)
    }
}

impl Sitting {
    /// This folder's, latest first.
    fn earlier(&self) -> Result<Vec<Summary>> {
        Ok(self
            .app
            .conversations()
            .list()?
            .into_iter()
            .filter(|summary| summary.has_model && summary.workspace == self.folder)
            .collect())
    }

    /// Returns whether to go on.
    fn take(&mut self, line: &str) -> Result<bool> {
        let (command, rest) = line
            .split_once(char::is_whitespace)
            .map_or((line, ""), |(command, rest)| (command, rest.trim()));
        let current = || {
            self.conversation.clone().ok_or_else(|| Problem::new("The conversation has not begun"))
        };
        match command {
            "" => {}
            "/quit" | "/exit" => return Ok(false),
            "/help" => say(&format!(
                "{}\n{KEYS}",
                terminal::table(
                    COMMANDS.map(|(usage, purpose)| vec![usage.to_owned(), purpose.to_owned()])
                )
            )),
            "/undo" => commands::undo::take_back(&self.app, &current()?)?,
            "/skills" => terminal::print(&terminal::table(
                self.app
                    .refreshed()?
                    .skills(&self.folder)
                    .skills()
                    .filter(|skill| skill.advertised)
                    .map(commands::skills::row),
            )),
            "/new" => (self.conversation, *locked(&self.screen)) = Default::default(),
            "/compact" => {
                let id = current()?;
                let conversation = self.app.conversations().open(&id)?;
                self.attended(|app, flags, inbox| {
                    session::agent(app, flags, conversation, inbox)?.compact()
                })??;
                if !matches!(
                    self.app.conversations().peek(&id)?.entries().last(),
                    Some(Entry::Compacted { .. })
                ) {
                    say("The context is short already.");
                }
            }
            "/model" if rest.is_empty() => say(&locked(&self.screen).model.as_ref().map_or(
                "The model is chosen at the first message. `alcove models` lists them.".into(),
                commands::doctor::describe,
            )),
            "/model" => {
                self.flags.model = ModelFlags::naming(rest);
                say(&format!("The next message goes to {rest}."));
            }
            "/resume" if rest.is_empty() => {
                let row = |summary: Summary| {
                    vec![
                        summary.id,
                        commands::local_time(summary.updated, "%Y-%m-%d %H:%M"),
                        one_line(&summary.task, 60),
                    ]
                };
                say(&format!(
                    "{}Choose one with /resume ID.",
                    terminal::table(self.earlier()?.into_iter().take(15).map(row))
                ));
            }
            "/resume" => self.resume(
                &self.app.conversations().peek(&self.app.conversations().resolve(rest)?)?,
            )?,
            _ if is_command(line) => {
                return Err(Problem::new(format!("There is no command {command}"))
                    .hint("/help lists them."));
            }
            _ => self.turn(line)?,
        }
        Ok(true)
    }

    fn resume(&mut self, log: &Conversation) -> Result<()> {
        (self.conversation, self.folder, *locked(&self.screen)) =
            (Some(log.id().to_owned()), log.workspace().to_owned(), Screen::default());
        say(&format!("Going on in {}.", self.folder.display()));
        let answer = |entry: &Entry| {
            if let Entry::TurnEnded { outcome: Outcome::Finished { answer }, .. } = entry {
                Some(look().render(answer))
            } else {
                None
            }
        };
        log.entries()
            .iter()
            .rev()
            .find_map(answer)
            .into_iter()
            .for_each(|answer| terminal::print(&format!("\n{answer}\n")));
        self.count_what_left()
    }

    fn count_what_left(&self) -> Result<()> {
        let is_own = |record: &&alcove_gate::Record| {
            self.conversation.is_some() && record.conversation == self.conversation
        };
        locked(&self.screen).left = self.app.ledger().records()?.iter().filter(is_own).count();
        Ok(())
    }

    /// The `@` was only for completing the name.
    fn without_marks(&self, line: &str) -> String {
        let starts_with_file = |rest: &str| {
            let ends = rest.match_indices([',', '.', '?', '!', ':', ' ', '\n']).map(|(at, _)| at);
            ends.take(MOST_WORDS_IN_A_PATH)
                .chain([rest.len()])
                .any(|end| end > 0 && self.folder.join(&rest[..end]).exists())
        };
        let is_mark = |at: usize| {
            line[..at].chars().next_back().is_none_or(char::is_whitespace)
                && starts_with_file(&line[at + 1..])
        };
        line.char_indices()
            .filter(|&(at, sign)| sign != '@' || !is_mark(at))
            .map(|(_, sign)| sign)
            .collect()
    }

    fn turn(&mut self, line: &str) -> Result<()> {
        let conversation = match &self.conversation {
            Some(id) => self.app.conversations().open(id)?,
            None => session::begin(&self.app, &self.flags, &self.folder)?,
        };
        let (id, message) = (conversation.id().to_owned(), self.without_marks(line));
        let has_begun = self.attended(|app, flags, inbox| {
            let result = session::turn(app, flags, conversation, Some(message), inbox);
            (result.is_ok(), session::concluded(result, &app.events, app.cancel.is_requested())).0
        })?;
        if has_begun {
            self.conversation = Some(id);
        } else {
            session::drop_if_empty(&self.app, &id);
        }
        self.count_what_left()
    }

    /// Does `work` with its events on the screen, and the keys listened to.
    fn attended<T>(&mut self, work: impl FnOnce(&App, &TurnFlags, Inbox) -> T) -> Result<T> {
        let person = self.app.person.clone().ok_or_else(|| Problem::new("The terminal is gone"))?;
        let (keyboard, screen) = (
            Arc::new(Keyboard::new(self.screen.clone(), person, self.app.cancel.clone())?),
            self.screen.clone(),
        );
        let app = self.app.for_turn(
            Arc::new(move |event| locked(&screen).draw(event)),
            keyboard.clone(),
            self.app.cancel.clone(),
        )?;
        let typing = keyboard.clone();
        let inbox = Box::new(move || {
            Some(std::mem::take(&mut *locked(&typing.lines)).join("\n"))
                .filter(|lines| !lines.is_empty())
        });
        locked(&self.screen).begin();
        let result = keyboard.listen_during(|| work(&app, &self.flags, inbox));
        terminal::print("\r\x1b[K");
        self.left_over =
            [locked(&keyboard.lines).join("\n"), std::mem::take(&mut locked(&self.screen).typed)]
                .join(" ")
                .trim()
                .to_owned();
        Ok(result)
    }
}
