//! The model, the folders, the ledger and the settings. A setting is changed by Alcove's own command.

use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::Arc;

use alcove_protocol::{Cancel, Context, Problem, Result, locked};
use alcove_runtime::{Catalogue, Room, rank, size};
use serde_json::{Value, json};

use super::live::Live;
use super::{Backend, Given};
use crate::app::App;
use crate::home;
use crate::settings::Settings;

/// Stands for a conversation, for what the settings have started.
pub(super) const JOB: &str = "job";
const COMMANDS: [&str; 9] =
    ["enable", "disable", "connect", "disconnect", "mcp", "setup", "models", "skills", "trust"];
const MOST_RECORDS: usize = 300;
/// In bytes.
const LONGEST_CONTENT: usize = 40_000;

fn bytes_in(path: &Path) -> u64 {
    let size = |entry: std::fs::DirEntry| {
        entry.metadata().map_or(0, |status| {
            if status.is_dir() { bytes_in(&entry.path()) } else { status.len() }
        })
    };
    path.read_dir().into_iter().flatten().flatten().map(size).sum()
}

impl Backend {
    pub(super) fn what_left(&self) -> Result<Value> {
        let mut tally = locked(&self.tally);
        self.app.ledger().count(&mut tally).map(|()| json!(*tally))
    }

    /// What the page starts from. `offer` is there until a model is.
    pub(super) fn state(&self) -> Result<Value> {
        let app = self.app.refreshed()?;
        let (choice, runtime) = (self.flags.model.over(&app.settings.model)?, app.runtime());
        let model = choice
            .model
            .or(choice.server)
            .or_else(|| runtime.installed_models().into_iter().next().map(|model| model.name));
        let mut state = json!({"model": model, "left": self.what_left()?, "is_offline": app.flags.offline, "folder": app.flags.workspace()?.to_string_lossy()});
        if model.is_none() {
            let hardware = runtime.hardware()?;
            let best = rank(&hardware, None).first().map(|model| json!({"name": model.name, "size": size(model.download_bytes()).to_string()}));
            state["offer"] = json!({"model": best, "hardware": crate::commands::doctor::describe_hardware(&hardware)});
        }
        Ok(state)
    }

    pub(super) fn folders(&self, path: &str) -> Result<Value> {
        let typed = path
            .strip_prefix('~')
            .zip(dirs::home_dir())
            .map_or(PathBuf::from(path), |(rest, home)| home.join(rest.trim_start_matches('/')));
        let folder = typed.canonicalize().with_context(|| format!("Cannot open {path}"))?;
        let entries =
            folder.read_dir().with_context(|| format!("Cannot open {path}"))?.flatten().take(5000);
        let named = entries.filter_map(|entry| {
            Some((
                entry.file_name().into_string().ok().filter(|name| !name.starts_with('.'))?,
                entry.path().is_dir(),
            ))
        });
        let mut named = Vec::from_iter(named);
        named.sort_by_key(|(name, _)| name.to_lowercase());
        let [folders, files] = [true, false].map(|wanted| {
            Value::from_iter(
                named.iter().filter(|(_, is_folder)| *is_folder == wanted).map(|(name, _)| &**name),
            )
        });
        Ok(
            json!({"path": folder.to_string_lossy(), "folders": folders, "files": files, "problem": self.app.grants(&folder, &self.flags.grants).err()}),
        )
    }

    /// The latest, latest first.
    pub(super) fn ledger(&self) -> Result<Value> {
        let (ledger, mut rows) = (self.app.ledger(), Vec::new());
        ledger.replay_last(MOST_RECORDS, |record, sent| {
            let content = sent.map(|sent| {
                let body = &sent.body[..sent.body.floor_char_boundary(LONGEST_CONTENT)];
                format!("{}\n{body}", sent.url).trim().to_owned()
            });
            rows.push(json!({"time": record.time, "destination": record.destination, "purpose": record.purpose, "approval": record.approval.in_words(),
                "cost": record.cost, "gist": sent.map(|sent| sent.gist), "content": content.or(record.request.clone()), "is_cut": record.bytes > LONGEST_CONTENT}));
            Ok(())
        })?;
        rows.reverse();
        let mut tally = locked(&self.tally);
        ledger.count(&mut tally)?;
        Ok(json!({"rows": rows, "total": tally.requests + tally.downloads}))
    }

    pub(super) fn settings(&self) -> Result<Value> {
        let app = self.app.refreshed()?;
        let (runtime, settings) = (app.runtime(), &app.settings);
        let (room, installed) = (Room::of(&runtime.hardware()?), runtime.installed_models());
        let model = |name: &str, bytes, fits: bool| json!({"name": name, "size": size(bytes).to_string(), "fits": fits, "is_installed": installed.iter().any(|own| own.name == name)});
        let catalogue = Catalogue::built_in();
        let listed = catalogue.models.iter().map(|one| {
            model(&one.name, one.download_bytes(), room.window_for_model(one).is_some())
        });
        let others = installed
            .iter()
            .filter(|own| catalogue.find(&own.name).is_none())
            .map(|own| model(&own.name, own.bytes(), true));
        let skills = app.skills(&app.flags.workspace()?);
        let parts = [
            ("Conversations", &[home::CONVERSATIONS][..]),
            ("Undo history", &[home::UNDO]),
            (
                "Search index and caches",
                &[home::INDEX, home::ANSWERS, home::WEB_CACHE, home::COMMANDS],
            ),
            ("Ledger", &[home::LEDGER]),
            ("Engine and toolbox", &[home::RUNTIME]),
        ];
        let used = parts.map(|(name, parts)| {
            (name, parts.iter().map(|part| bytes_in(&part.within(&app.home))).sum())
        });
        let used = used
            .into_iter()
            .chain([("Models", installed.iter().map(|model| model.bytes()).sum::<u64>())]);
        Ok(json!({
            "model": settings.model, "models": Value::from_iter(listed.chain(others)), "web": settings.web, "advisor": settings.advisor,
            "has_toolbox": app.runtime().toolbox()?.is_some(),
            "accounts": Value::from_iter(settings.accounts.iter().map(|account| json!({"name": account.name(), "write": account.write}))),
            "servers": Value::from_iter(settings.mcp.keys().map(String::as_str)), "skills_folder": app.skills_folder().to_string_lossy(),
            "skills": Value::from_iter(skills.skills().map(|skill| json!({"name": skill.name, "description": skill.description, "is_on": skill.advertised}))),
            "disk": Value::from_iter(used.map(|(name, bytes)| json!([name, size(bytes).to_string()]))), "home": app.home.to_string_lossy(),
        }))
    }

    fn start_job(
        &self,
        work: impl FnOnce(&App, &Live) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (mut runs, live) = (self.runs(), Live::started(None));
        if runs.get(JOB).is_some_and(|job| job.state().is_running) {
            return Err(
                Problem::new("Another change is still under way").hint("Wait for it, or stop it.")
            );
        }
        let app = live.app(&self.app)?;
        runs.insert(JOB.to_owned(), Arc::clone(&live));
        std::thread::spawn(move || {
            let problem = work(&app, &live).err();
            live.change(|state| (state.problem, state.is_running) = (problem, false));
        });
        Ok(())
    }

    /// The button that leads here names the download, and so is the consent to it.
    pub(super) fn install(&self, model: &str) -> Result<()> {
        let model = model.to_owned();
        self.start_job(move |app, _| {
            let mut agreed = app.clone();
            agreed.flags.yes = true;
            let name = agreed.runtime().install(Some(&model), None)?.model.name;
            Settings::update(&app.home, |settings| {
                settings.model =
                    alcove_store::ModelChoice { model: Some(name), ..Default::default() }
            })
        })
    }

    /// A `key` goes to its standard input, where no other process can see it.
    #[allow(
        clippy::disallowed_methods,
        reason = "it is Alcove's own command, which the person gave"
    )]
    pub(super) fn command(&self, given: &Given) -> Result<()> {
        let arguments: Vec<String> = serde_json::from_value(given.0["arguments"].clone())
            .context("The request is malformed")?;
        let Some((name, rest)) =
            arguments.split_first().filter(|(name, _)| COMMANDS.contains(&name.as_str()))
        else {
            return Err(Problem::new("That command is not for the settings"));
        };
        let (key, mut command) = (given.text("key").to_owned(), Command::new(self.app.program()));
        command
            .arg(name)
            .args(self.app.flags.offline.then_some("--offline"))
            .args(rest)
            .env("ALCOVE_HOME", &self.app.home)
            .current_dir(self.app.flags.workspace()?);
        self.start_job(move |app, live| {
            let start = || {
                let (output, writer) = std::io::pipe()?;
                let mut child = command
                    .stdin(Stdio::piped())
                    .stdout(writer.try_clone()?)
                    .stderr(writer)
                    .spawn()?;
                drop(command);
                child.stdin.take().map(|mut input| input.write_all(key.as_bytes()));
                Ok::<_, std::io::Error>((child, output))
            };
            let (mut child, output) = start().context("Cannot start the command")?;
            let status = std::thread::scope(|scope| {
                let reader = scope.spawn(|| {
                    BufReader::new(output)
                        .lines()
                        .map_while(std::io::Result::ok)
                        .for_each(|line| live.change(|state| state.notices.push(line)))
                });
                while !reader.is_finished() && app.cancel.sleep(Cancel::POLL).is_ok() {}
                app.cancel.is_requested().then(|| child.kill());
                child.wait()
            });
            if status.is_ok_and(|status| status.success()) {
                Ok(())
            } else {
                Err(Problem::new("That did not work"))
            }
        })
    }
}
