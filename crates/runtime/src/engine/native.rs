//! Builds an engine with this processor's vector instructions, which conda-forge's does without.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use alcove_gate::Offer;
use alcove_protocol::{Cancel, Context, Problem, Result};
use bytesize::GIB;
use serde::Deserialize;

use super::folder::is_held;
use crate::conda::{self, Forge};
use crate::source::short_hash;
use crate::source_package::SourcePackage;
use crate::{Runtime, download};

pub(super) const PREFIX: &str = "native-";
const RECIPE: &str = include_str!("../../data/native.toml");
const TOOLCHAIN: &str = "a compiler";
const SOURCE: &str = "llama.cpp's source";
/// The build writes it, and holds its lock for as long as it runs.
const LOG: &str = "build.log";
const MEMORY_FOR_A_COMPILER: u64 = 2 * GIB;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recipe {
    environment: Vec<String>,
    build: u32,
    source: SourcePackage,
}

pub enum NativeBuild {
    NotBegun,
    Running,
    Failed(Problem),
    Done,
}

impl Runtime {
    /// It is named for the processor, since a home folder may be shared with a machine that it would crash on.
    pub(super) fn native_prefix(&self) -> PathBuf {
        let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let features = processors
            .lines()
            .find(|line| line.starts_with("flags") || line.starts_with("Features"));
        let name = short_hash(&format!("{features:?} {RECIPE}"));
        self.folder.join("engines").join(format!("{PREFIX}{name}"))
    }

    fn building_folder(&self) -> PathBuf {
        self.folder.join("building")
    }

    pub fn native_build(&self) -> NativeBuild {
        let log = self.building_folder().join(LOG);
        // Before the look for the engine, so that a build which ends between the two is not taken to have failed.
        let is_running = log.exists().then(|| is_held(&log));
        match is_running {
            _ if conda::is_complete(&self.native_prefix()) => NativeBuild::Done,
            Some(true) => NativeBuild::Running,
            Some(false) => NativeBuild::Failed(
                Problem::new(format!(
                    "The engine's build did not finish. {} says how far it came",
                    log.display()
                ))
                .hint(
                    "`alcove setup --engine` goes on with it. The stock engine works without it.",
                ),
            ),
            None => NativeBuild::NotBegun,
        }
    }

    pub fn would_gain_by_native_build(&self, engine: &super::Engine) -> bool {
        engine.lacks_vector_instructions()
            && matches!(self.native_build(), NativeBuild::NotBegun | NativeBuild::Failed(_))
    }

    /// Downloads what it takes, with consent, and leaves the build running. It outlasts this process.
    pub fn begin_native_build(&self) -> Result<()> {
        let _turn = self.wait_for_turn()?;
        if matches!(self.native_build(), NativeBuild::Running | NativeBuild::Done) {
            return Ok(());
        }
        let recipe: Recipe = toml::from_str(RECIPE).context("Cannot read the engine's recipe")?;
        let folder = self.building_folder();
        let (toolchain, source) = (folder.join("toolchain"), folder.join("source"));
        if !conda::is_complete(&toolchain) || !source.exists() {
            let packages = Forge::open(self, TOOLCHAIN)?.solve(&recipe.environment)??;
            download::check_space(&self.folder, packages.disk_bytes() + GIB)?;
            let downloader = self.gate.download(&Offer(vec![
                (
                    "A compiler, to build a faster engine for this processor".to_owned(),
                    packages.download_bytes(),
                ),
                (SOURCE.to_owned(), recipe.source.bytes),
            ]))?;
            packages.install(self, &downloader, TOOLCHAIN, &toolchain)?;
            recipe.source.fetch(self, &downloader, &toolchain, SOURCE, &source)?;
        }
        let cores = std::thread::available_parallelism().map_or(1, usize::from) as u64;
        let compilers = (self.hardware()?.memory / MEMORY_FOR_A_COMPILER).clamp(1, cores);
        let start = || -> io::Result<()> {
            let log = File::create(folder.join(LOG))?;
            log.lock()?;
            let mut build = Command::new("/bin/sh");
            build
                .args(["-c", include_str!("../../data/build_engine.sh"), "build_engine"])
                .arg(self.native_prefix());
            build.args([
                recipe.build.to_string(),
                conda::COMPLETE.to_owned(),
                compilers.to_string(),
            ]);
            build.env_clear().env("PATH", format!("{}/bin:/usr/bin:/bin", toolchain.display()));
            build
                .current_dir(&folder)
                .stdin(File::open("/dev/null")?)
                .stdout(log.try_clone()?)
                .stderr(log);
            #[allow(
                unsafe_code,
                reason = "there is no safe way to give a child a session of its own"
            )]
            // SAFETY: the closure makes one system call and allocates nothing.
            unsafe {
                build.pre_exec(|| Ok(rustix::process::setsid().map(drop)?));
            }
            build.spawn().map(drop)
        };
        start().context("Cannot start the engine's build")
    }

    pub fn wait_for_native_build(&self) -> Result<()> {
        loop {
            match self.native_build() {
                NativeBuild::Running => self.gate.cancel.sleep(Cancel::POLL)?,
                NativeBuild::Failed(problem) => return Err(problem),
                NativeBuild::Done | NativeBuild::NotBegun => return self.stop_idle_engines(),
            }
        }
    }
}
