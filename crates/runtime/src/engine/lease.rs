//! A run's hold on a shared engine.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use alcove_gate::{Gate, Link};
use alcove_protocol::{
    Cancel, Completion, Context, Event, EventSink, Model, ModelError, ModelInfo, OnDelta, Problem,
    Request, Result,
};

use super::crash::Crash;
use super::folder::{ALIVE, EXIT, Folder, HOLDER, LOG, SOCKET, SPEC, Spec, USERS, is_held};
use super::slot::Claim;
use super::supervisor::HELPER;
use crate::source::Source;
use crate::{Catalogue, Ready, Runtime};

const MOST_RESTARTS: u32 = 2;

/// While this lives, the engine is not idle.
pub struct Lease {
    folder: Folder,
    claim: Claim,
    _users: File,
    spec: Spec,
    supervisor: PathBuf,
    gate: Gate,
    events: EventSink,
    restarts: u32,
}

/// An engine that is up.
pub struct Running {
    pub model: String,
    pub window: u32,
}

impl Runtime {
    pub fn running_engines(&self) -> Vec<Running> {
        let specs = self
            .engine_folders()
            .filter(|folder| is_alive(folder))
            .filter_map(|folder| Spec::read(&folder).ok());
        specs.map(|spec| Running { model: spec.model, window: spec.window }).collect()
    }

    /// Frees their memory, and with it the prompts that they have cached.
    pub fn stop_idle_engines(&self) -> Result<()> {
        for folder in self.engine_folders() {
            let Ok(users) = File::open(folder.join(USERS)) else { continue };
            // The supervisor takes this lock for a moment at each of its looks.
            let idle = (0..3).any(|attempt| {
                (attempt == 0 || self.gate.cancel.sleep(Duration::from_millis(5)).is_ok())
                    && users.try_lock().is_ok()
            });
            if idle {
                let _ = fs::remove_file(folder.join(SPEC));
                while is_alive(&folder) {
                    self.gate.cancel.sleep(Duration::from_millis(10))?;
                }
                let _ = fs::remove_dir_all(&folder);
            }
        }
        Ok(())
    }

    /// With no `source`, any model from the catalogue will do.
    pub(crate) fn join_warm_engine(
        &self,
        source: Option<&Source>,
        window: Option<u32>,
    ) -> Result<Option<Lease>> {
        let suits = |spec: &Spec| {
            let is_model = source.map_or_else(
                || Catalogue::built_in().find(&spec.model).is_some(),
                |source| spec.model == source.name() && spec.made_from == source.version(),
            );
            is_model
                && window.map_or(spec.asked_for.is_none(), |window| {
                    window <= spec.window || spec.asked_for == Some(window)
                })
        };
        let mut folders = self
            .engine_folders()
            .filter(|folder| Spec::read(folder).is_ok_and(|spec| suits(&spec)));
        // One that has crashed and is still in use is about to be restarted, so it is joined too.
        Ok(folders.find_map(|folder| {
            (is_alive(&folder) || is_in_use(&folder)).then(|| self.lease(folder).ok())?
        }))
    }

    /// `tuned` are the arguments that make it faster.
    pub(crate) fn new_engine(
        &self,
        ready: &Ready,
        asked_for: Option<u32>,
        tuned: &[String],
    ) -> Result<Lease> {
        let spec = Spec {
            model: ready.model.name.clone(),
            made_from: ready.model.made_from.clone(),
            window: ready.window,
            asked_for,
            program: ready.engine.program.clone(),
            arguments: [&arguments(ready), tuned].concat(),
            keep_warm: self.keep_warm,
            pairing: ready.pairing(),
            cache_per_token: ready.model.header().map_or(0, |header| header.cache_per_token),
        };
        let create = || {
            fs::create_dir_all(self.folder.join("running"))?;
            let folder =
                tempfile::TempDir::with_prefix_in("engine-", self.folder.join("running"))?.keep();
            File::create(folder.join(ALIVE))?;
            let users = File::create(folder.join(USERS))?;
            users.lock_shared()?;
            fs::write(folder.join(SPEC), serde_json::to_vec(&spec)?)?;
            self.lease(folder)
        };
        create().context("Cannot start the engine")
    }

    fn lease(&self, path: PathBuf) -> io::Result<Lease> {
        let users = File::open(path.join(USERS))?;
        users.lock_shared()?;
        users.set_modified(SystemTime::now())?;
        // Read under the lock: an engine that was stopped meanwhile has none.
        let spec = Spec::read(&path)?;
        let (supervisor, gate, events) =
            (self.program.clone(), self.gate.clone(), self.events.clone());
        Ok(Lease {
            folder: Folder::open(path)?,
            claim: Claim::new(spec.cache_per_token),
            _users: users,
            spec,
            supervisor,
            gate,
            events,
            restarts: 0,
        })
    }

    /// Its cache goes to the disk when the engine would lose it, and comes back with the next request.
    pub fn cache_conversation(&self, lease: &mut Lease, id: &str) {
        lease.claim.cache = Some(self.caches_of(id).join(&lease.spec.pairing));
    }

    pub fn forget_conversation(&self, id: &str) -> Result<()> {
        match fs::remove_dir_all(self.caches_of(id)) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed.context("Cannot remove the conversation's cache"),
        }
    }

    fn caches_of(&self, conversation: &str) -> PathBuf {
        self.folder.join("caches").join(conversation)
    }

    fn engine_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.folder
            .join("running")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    }
}

fn arguments(ready: &Ready) -> Vec<String> {
    let model = &ready.model;
    let text = |path: &PathBuf| path.to_string_lossy().into_owned();
    let help = ready.engine.help();
    let mut pairs = vec![
        ("--model", text(&model.parts[0])),
        ("--alias", model.name.replace(',', " ")),
        ("--host", SOCKET.to_owned()),
        ("--ctx-size", ready.window.to_string()),
        // One slot has the whole window. Runs take turns, and the prompt cache keeps their places.
        ("--parallel", "1".to_owned()),
        ("--cache-ram", (ready.prompt_cache >> 20).to_string()),
        // Each is a copy of a hybrid model's state, and the default of 32 takes gigabytes.
        ("--ctx-checkpoints", "8".to_owned()),
        ("--slot-save-path", ".".to_owned()),
    ];
    pairs.extend(model.projector.as_ref().map(|projector| ("--mmproj", text(projector))));
    let switches = [
        "--jinja",
        "--offline",
        "--no-slots",
        if help.contains("--no-webui") { "--no-webui" } else { "--no-ui" },
    ];
    pairs
        .into_iter()
        .flat_map(|(flag, value)| [flag.to_owned(), value])
        .chain(switches.map(str::to_owned))
        .collect()
}

fn is_alive(folder: &Path) -> bool {
    is_held(&folder.join(ALIVE))
}

fn is_in_use(folder: &Path) -> bool {
    File::open(folder.join(USERS)).is_ok_and(|file| file.try_lock().is_err())
}

impl Drop for Lease {
    fn drop(&mut self) {
        let _ = self.claim.leave(&self.folder);
    }
}

impl Lease {
    /// A name that `--model` takes.
    pub fn model(&self) -> &str {
        &self.spec.model
    }

    pub fn link(&self) -> Result<Link> {
        self.gate.engine(&self.folder.socket())
    }

    /// Starts the engine if it is down, and waits for it to load. Loading has no deadline.
    pub(crate) fn wait_until_ready(&mut self) -> Result<()> {
        let mut link = self.link()?;
        let mut started_here = false;
        while !link.ask("/health", None).is_ok_and(|response| response.is_success()) {
            self.gate.cancel.check()?;
            let alive =
                File::open(self.folder.path.join(ALIVE)).context("The engine's folder is gone")?;
            if alive.try_lock().is_ok() {
                if self.folder.path.join(LOG).exists() {
                    let crash = Crash::examine(&self.folder.path, &self.spec);
                    if started_here || crash.is_final || self.restarts == MOST_RESTARTS {
                        return Err(crash.problem);
                    }
                    self.restarts += 1;
                    (self.events)(Event::notice(format!(
                        "{}. Restarting it.",
                        crash.problem.cause
                    )));
                } else {
                    (self.events)(Event::notice(format!("Loading {}.", self.spec.model)));
                }
                self.start_supervisor(alive).context("Cannot start the engine")?;
                started_here = true;
            }
            self.gate.cancel.sleep(Duration::from_millis(20))?;
        }
        Ok(())
    }

    fn start_supervisor(&self, alive: File) -> io::Result<()> {
        for stale in [SOCKET, EXIT, HOLDER] {
            let _ = fs::remove_file(self.folder.path.join(stale));
        }
        let log = File::create(self.folder.path.join(LOG))?;
        let mut command = Command::new(&self.supervisor);
        command
            .arg(HELPER)
            .arg(&self.folder.path)
            .current_dir("/")
            .stdin(alive)
            .stdout(log.try_clone()?)
            .stderr(log);
        let mut supervisor = command.spawn()?;
        std::thread::spawn(move || supervisor.wait());
        Ok(())
    }
}

/// A model on Alcove's own engine, which is brought back if it crashes.
pub struct Supervised<M> {
    pub lease: Lease,
    pub model: M,
}

impl<M: Model> Model for Supervised<M> {
    fn info(&self) -> &ModelInfo {
        self.model.info()
    }

    fn complete(
        &mut self,
        request: &Request<'_>,
        on_delta: OnDelta<'_>,
        cancel: &Cancel,
    ) -> Result<Completion, ModelError> {
        let Lease { claim, folder, .. } = &mut self.lease;
        let _ = claim.take(folder, cancel);
        let result = self.model.complete(request, on_delta, cancel);
        let usage = result.as_ref().ok().and_then(|completion| completion.usage);
        claim.tokens = usage.map_or(0, |usage| usage.prompt_tokens);
        if let Err(ModelError::Transient(problem)) = result {
            self.lease.wait_until_ready()?;
            return Err(ModelError::Transient(Problem::new(problem.cause).hint(
                "`alcove models stop` stops the engine, and the next run starts it afresh.",
            )));
        }
        result
    }
}
