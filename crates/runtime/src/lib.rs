//! Chooses, installs and supervises the engine and the model. It downloads through the gate only.

#![allow(
    clippy::disallowed_methods,
    reason = "it starts the engine and the converter, and never a tool"
)]

mod acquire;
mod catalogue;
mod classifier;
mod conda;
mod converter;
mod download;
mod engine;
mod fit;
mod gguf;
mod hardware;
mod hub;
mod library;
mod plan;
mod programs;
mod selection;
mod source;
mod source_package;

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::Duration;

use alcove_gate::Gate;
use alcove_protocol::{Cancel, Context, Event, EventSink, Result};

pub use catalogue::{Catalogue, CatalogueModel};
pub use classifier::installed_classifier;
pub use conda::{Environment, Forge};
pub use engine::{Engine, Lease, NativeBuild, Running, Supervised, Trial, run_helper};
pub use fit::{Room, rank};
pub use hardware::{Gpu, Hardware};
pub use library::Installed;
pub use plan::Ready;
pub use programs::{Program, Toolbox};
use source::Source;

pub struct Runtime {
    /// Holds `engines/`, `models/`, `converter/`, `building/`, `programs/`, `packages/`, `caches/` and `running/`.
    pub folder: PathBuf,
    /// The `alcove` binary, which is also the engine's supervisor.
    pub program: PathBuf,
    pub keep_warm: Duration,
    /// Folders that tools can write to. No program found there is ever run.
    pub untrusted: Vec<PathBuf>,
    /// It is offered together with a model that has to be downloaded.
    pub toolbox: Option<Program>,
    pub gate: Gate,
    pub events: EventSink,
}

impl Runtime {
    /// Installs whatever `model` needs. `None` is the best that fits.
    pub fn install(&self, model: Option<&str>, window: Option<u32>) -> Result<Ready> {
        let source = model.map(Source::parse).transpose()?;
        let _turn = self.wait_for_turn()?;
        self.stop_idle_engines()?;
        plan::make_ready(self, source, window)
    }

    /// With no `model`, whether any of the catalogue's is.
    pub fn has_installed(&self, model: Option<&str>) -> bool {
        match model {
            Some(name) => Source::parse(name).is_ok_and(|source| self.installed(&source).is_some()),
            None => self
                .installed_models()
                .iter()
                .any(|model| Catalogue::built_in().find(&model.name).is_some()),
        }
    }

    /// Joins the engine that serves `model`, after installing and starting it if need be.
    pub fn serve(&self, model: Option<&str>, window: Option<u32>) -> Result<Lease> {
        let source = model.map(Source::parse).transpose()?;
        let mut lease = match self.join_warm_engine(source.as_ref(), window)? {
            Some(lease) => lease,
            None => {
                let _turn = self.wait_for_turn()?;
                match self.join_warm_engine(source.as_ref(), window)? {
                    Some(lease) => lease,
                    None => {
                        // First, so that the memory which they hold counts as free.
                        self.stop_idle_engines()?;
                        let ready = plan::make_ready(self, source, window)?;
                        if self.would_gain_by_native_build(&ready.engine) {
                            self.say("This engine uses none of the processor's vector instructions. `alcove setup --engine` builds a faster one.");
                        }
                        self.new_engine(&ready, window, &self.tuned_arguments(&ready))?
                    }
                }
            }
        };
        lease.wait_until_ready()?;
        Ok(lease)
    }

    /// One run at a time installs or starts anything.
    fn wait_for_turn(&self) -> Result<File> {
        fs::create_dir_all(&self.folder).context("Cannot create Alcove's folder")?;
        self.lock(
            &self.folder.join("install.lock"),
            "Waiting for another run that is installing something.",
        )
    }

    fn lock(&self, path: &Path, waiting: &str) -> Result<File> {
        let what = || format!("Cannot lock {}", path.display());
        let file = File::options().append(true).create(true).open(path).with_context(what)?;
        for attempt in 0.. {
            match file.try_lock() {
                Err(TryLockError::WouldBlock) if attempt == 20 => self.say(waiting),
                Err(TryLockError::WouldBlock) => self.gate.cancel.sleep(Cancel::POLL)?,
                other => {
                    other.with_context(what)?;
                    break;
                }
            }
        }
        Ok(file)
    }

    fn program_on_path(&self, name: &str) -> Option<PathBuf> {
        which::which_all_global(name).into_iter().flatten().find(|program| {
            let real = program.canonicalize().unwrap_or_default();
            program.is_absolute()
                && !self
                    .untrusted
                    .iter()
                    .any(|folder| real.starts_with(folder) || program.starts_with(folder))
        })
    }

    fn say(&self, text: impl Into<String>) {
        (self.events)(Event::notice(text));
    }
}

/// A size as people read it.
pub fn size(bytes: u64) -> impl std::fmt::Display {
    bytesize::ByteSize(bytes).display().si()
}

/// Whether `name` can only mean a model for Alcove's own engine.
pub fn is_local_model(name: &str) -> bool {
    matches!(Source::parse(name), Ok(Source::Catalogue(_) | Source::Local(_)))
}
