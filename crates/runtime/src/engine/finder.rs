use std::collections::HashSet;
use std::path::PathBuf;

use alcove_gate::Downloader;
use alcove_protocol::{Problem, Result};

use super::Engine;
use super::builds::{self, Backend, Build};
use crate::Runtime;
use crate::conda::{self, Environment, Forge};
use crate::hardware::Gpu;

const PACKAGE: &str = "llama.cpp";
const PROGRAM: &str = "llama-server";

/// Finds an engine: on `PATH`, installed earlier, or else on conda-forge.
pub(crate) struct Finder<'a> {
    runtime: &'a Runtime,
    gpu: Option<Gpu>,
    present: Vec<Engine>,
    forge: Option<(Forge, Vec<Build>)>,
}

pub(crate) enum Found {
    Present(Engine),
    Available(Box<Package>),
}

pub(crate) struct Package {
    build: Build,
    environment: Environment,
    uses_gpu: bool,
    compromise: Option<String>,
}

impl Runtime {
    /// The one on `PATH` first, then Alcove's own, best first.
    pub fn present_engines(&self, machine_has_gpu: bool) -> Vec<Engine> {
        let examine = |program: PathBuf| Engine::examine(&program, machine_has_gpu);
        let on_path = self.program_on_path(PROGRAM).and_then(examine);
        let prefixes = self
            .folder
            .join("engines")
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut own: Vec<_> = prefixes
            .filter(|prefix| conda::is_complete(prefix))
            .filter(|prefix| !super::is_native_prefix(prefix) || *prefix == self.native_prefix())
            .filter_map(|prefix| examine(prefix.join("bin").join(PROGRAM)))
            .collect();
        own.sort_by_key(|engine| {
            std::cmp::Reverse((engine.uses_gpu, engine.is_native(), engine.build))
        });
        // conda-forge's is no faster for being on PATH.
        let (last, first): (Vec<_>, Vec<_>) = on_path.into_iter().partition(|engine| {
            engine.lacks_vector_instructions() && own.iter().any(Engine::is_native)
        });
        [first, own, last].concat()
    }
}

impl<'a> Finder<'a> {
    pub(crate) fn new(runtime: &'a Runtime, gpu: Option<Gpu>) -> Self {
        Self { runtime, present: runtime.present_engines(gpu.is_some()), gpu, forge: None }
    }

    /// `None` if no build to be had is recent enough. Installs nothing.
    pub(crate) fn find(
        &mut self,
        minimum: u32,
        architecture: Option<&str>,
    ) -> Result<Option<Found>> {
        let mut minimum = minimum.max(Engine::OLDEST_BUILD);
        for engine in &self.present {
            if engine.build >= minimum
                && architecture.is_none_or(|architecture| engine.knows(architecture))
            {
                return Ok(Some(Found::Present(engine.clone())));
            }
        }
        // What is here is too old, so anything no newer is too.
        minimum = self.present.iter().map(|engine| engine.build + 1).fold(minimum, u32::max);
        let (forge, builds) = match &mut self.forge {
            Some(opened) => opened,
            unopened => {
                let forge = Forge::open(self.runtime, PACKAGE)?;
                let builds = forge
                    .builds(PACKAGE)?
                    .iter()
                    .filter_map(|record| Build::of(&record.package_record))
                    .collect();
                unopened.insert((forge, builds))
            }
        };
        // Builds of one kind, such as `cuda130`, all fail for the same reason, such as an old driver.
        let mut kinds = HashSet::new();
        for build in builds::candidates(builds, self.gpu.as_ref(), minimum) {
            if kinds.insert(build.variant.split('_').next())
                && let Ok(environment) =
                    forge.solve(&[format!("{PACKAGE} =={} {}", build.number, build.variant)])?
            {
                let compromise = match (&self.gpu, build.backend) {
                    (Some(gpu), Backend::Vulkan) if gpu.is_nvidia => {
                        Some("takes the Vulkan build, which is slower")
                    }
                    (Some(_), Backend::Cpu) => Some("takes the build for the processor alone"),
                    _ => None,
                };
                let compromise = compromise.map(|what| format!("conda-forge has no llama.cpp b{minimum} or later that is made for this GPU and its driver, so Alcove {what}."));
                let uses_gpu = self.gpu.is_some() && build.backend != Backend::Cpu;
                return Ok(Some(Found::Available(Box::new(Package {
                    build: build.clone(),
                    environment,
                    uses_gpu,
                    compromise,
                }))));
            }
        }
        Ok(None)
    }

    pub(crate) fn install(
        &mut self,
        found: Found,
        downloader: Option<&Downloader>,
    ) -> Result<Engine> {
        let package = match found {
            Found::Present(engine) => return Ok(engine),
            Found::Available(package) => package,
        };
        let downloader =
            downloader.ok_or_else(|| Problem::new("The engine's download was not agreed to"))?;
        let name = package.name();
        let prefix = self
            .runtime
            .folder
            .join("engines")
            .join(format!("{}-{}", package.build.number, package.build.variant));
        package.environment.install(self.runtime, downloader, &name, &prefix)?;
        let program = prefix.join("bin").join(PROGRAM);
        let engine = Engine::examine(&program, self.gpu.is_some()).ok_or_else(|| {
            Problem::new(format!("{name} was installed, but does not run"))
                .hint(format!("`{} --version` may say why.", program.display()))
        })?;
        if package.uses_gpu && !engine.uses_gpu {
            self.runtime.say(format!("{name} does not see the GPU, so the model will run on the processor. Check the GPU's driver."));
        }
        self.present.push(engine.clone());
        Ok(engine)
    }
}

impl Package {
    fn name(&self) -> String {
        format!("llama.cpp b{}", self.build.number)
    }
}

impl Found {
    fn package(&self) -> Option<&Package> {
        if let Self::Available(package) = self { Some(package) } else { None }
    }

    pub(crate) fn uses_gpu(&self) -> bool {
        match self {
            Self::Present(engine) => engine.uses_gpu,
            Self::Available(package) => package.uses_gpu,
        }
    }

    /// How this engine falls short of the hardware, if it does.
    pub(crate) fn compromise(&self) -> Option<&str> {
        self.package()?.compromise.as_deref()
    }

    pub(crate) fn download(&self) -> Option<(String, u64)> {
        self.package().map(|package| (package.name(), package.environment.download_bytes()))
    }

    pub(crate) fn disk_bytes(&self) -> u64 {
        self.package().map_or(0, |package| package.environment.disk_bytes())
    }
}
