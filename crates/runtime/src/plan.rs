//! From a name, or none, to an engine and a model on the disk. Everything is checked and sized
//! before the person is asked, and they are asked once.

use std::path::PathBuf;

use alcove_gate::{Downloader, Offer};
use alcove_protocol::{Problem, Result};

use crate::acquire::Acquisition;
use crate::download::check_space;
use crate::engine::{Engine, Finder, Found};
use crate::fit::{Needs, Room, rank};
use crate::hardware::Hardware;
use crate::library::Installed;
use crate::programs::Planned;
use crate::source::{Source, short_hash};
use crate::{Runtime, size};

pub struct Ready {
    pub model: Installed,
    pub engine: Engine,
    pub window: u32,
    /// Bytes for the engine's cache of past prompts.
    pub(crate) prompt_cache: u64,
}

impl Ready {
    /// Names this model on this engine.
    pub(crate) fn pairing(&self) -> String {
        let Self { model, engine, .. } = self;
        short_hash(&format!("{:?}", (&model.parts, &model.made_from, model.bytes(), engine)))
    }
}

struct Planner<'a> {
    runtime: &'a Runtime,
    hardware: Hardware,
    window: Option<u32>,
    finder: Finder<'a>,
    /// The catalogue models that no engine can serve here.
    passed_over: Vec<String>,
}

pub(crate) fn make_ready(
    runtime: &Runtime,
    source: Option<Source>,
    window: Option<u32>,
) -> Result<Ready> {
    let hardware = runtime.hardware()?;
    let mut planner = Planner {
        runtime,
        finder: Finder::new(runtime, hardware.gpu.clone()),
        hardware,
        window,
        passed_over: Vec::new(),
    };
    loop {
        let chosen = source.clone().map_or_else(|| planner.choose(), Ok)?;
        // `None` means that the new engine cannot use the GPU after all, so another model may suit better.
        match planner.prepare(&chosen, source.is_none()) {
            Ok(Some(ready)) => return Ok(ready),
            Ok(None) => {}
            Err(problem) => return Err(problem.hint(planner.alternatives(&chosen))),
        }
    }
}

impl Planner<'_> {
    /// The best model that fits and that some engine can load. One that is installed comes first,
    /// so that a little more or less free memory never starts a download.
    fn choose(&mut self) -> Result<Source> {
        let mut ranked = rank(&self.hardware, self.window);
        ranked.sort_by_key(|model| self.runtime.installed(&Source::Catalogue(model)).is_none());
        for model in &ranked {
            match self.finder.find(model.minimum_build, None)? {
                Some(found) if rank(&self.usable(found.uses_gpu()), self.window).iter().any(|other| other.name == model.name) => {
                    return Ok(Source::Catalogue(model));
                }
                Some(_) => self.runtime.say(format!("Passing over {}: no engine that can load it uses this GPU.", model.name)),
                None => self.runtime.say(format!("Passing over {}: it needs llama.cpp b{}, which conda-forge does not have for this machine.", model.name, model.minimum_build)),
            }
            self.passed_over.push(model.name.clone());
        }
        let cause = if ranked.is_empty() {
            format!(
                "No model in the catalogue fits the {} of memory that is free",
                size(Room::of(&self.hardware).in_all)
            )
        } else {
            "No engine is to be had that can load a model from the catalogue".to_owned()
        };
        Err(Problem::new(cause).hint("Close other programs, name a smaller model with --model, put a recent llama-server on PATH, or use a server with --server URL."))
    }

    fn prepare(&mut self, source: &Source, chosen_by_us: bool) -> Result<Option<Ready>> {
        let runtime = self.runtime;
        let name = source.name();
        let minimum = if let Source::Catalogue(model) = source { model.minimum_build } else { 0 };
        let mut acquisition = Acquisition::plan(runtime, source)?;
        let mut found = self.engine_for(&name, minimum, acquisition.architecture())?;
        self.window_for(&name, &acquisition.needs(), found.uses_gpu())?;

        let mut offer = Offer(Vec::from_iter(found.download()));
        offer.0.extend(acquisition.downloads());
        // The model is of use without it, so nothing that goes wrong with it stops the rest.
        let without = |problem: Problem| {
            runtime.say(format!(
                "The toolbox is left out. {}. `alcove setup --toolbox` tries again.",
                problem.cause
            ))
        };
        let toolbox = runtime
            .toolbox
            .as_ref()
            .filter(|_| !offer.0.is_empty())
            .and_then(|toolbox| runtime.plan_program(toolbox).map_err(without).ok()?);
        offer.0.extend(toolbox.as_ref().map(Planned::download));
        let mut space = acquisition.disk_needs();
        space.push((runtime.folder.clone(), toolbox.as_ref().map_or(0, Planned::disk_bytes)));
        space.push((runtime.folder.clone(), found.disk_bytes()));
        check_disks(&space)?;
        let mut downloader =
            if offer.0.is_empty() { None } else { Some(runtime.gate.download(&offer)?) };

        // The model comes last: it is the largest, and no use unless the rest can load it.
        acquisition.install_converter(downloader.as_ref())?;
        let engine = loop {
            let promised_gpu = found.uses_gpu();
            let engine = self.finder.install(found, downloader.as_ref())?;
            if promised_gpu && !engine.uses_gpu && chosen_by_us {
                return Ok(None);
            }
            if acquisition.architecture().is_none_or(|architecture| engine.knows(architecture)) {
                break engine;
            }
            runtime.say(format!(
                "llama.cpp b{} cannot load {name}, so Alcove looks for a newer build.",
                engine.build
            ));
            found = self.engine_for(&name, engine.build + 1, acquisition.architecture())?;
            downloader = self.agree_to(found.download(), downloader)?;
        };
        let (model, needs) = acquisition.finish(downloader.as_ref())?;
        if let Some((toolbox, downloader)) = toolbox.zip(downloader) {
            toolbox.install(runtime, &downloader).unwrap_or_else(without);
        }
        let window = self.window_for(&name, &needs, engine.uses_gpu)?;
        Ok(Some(Ready {
            model,
            engine,
            window,
            prompt_cache: Room::of(&self.hardware).reserve / 2,
        }))
    }

    fn agree_to(
        &self,
        more: Option<(String, u64)>,
        agreed: Option<Downloader>,
    ) -> Result<Option<Downloader>> {
        more.map_or(Ok(agreed), |item| self.runtime.gate.download(&Offer(vec![item])).map(Some))
    }

    fn engine_for(
        &mut self,
        name: &str,
        minimum: u32,
        architecture: Option<&str>,
    ) -> Result<Found> {
        let found = self.finder.find(minimum, architecture)?.ok_or_else(|| {
            let needs = architecture.map(|architecture| format!(" and knows the architecture `{architecture}`")).unwrap_or_default();
            let build = minimum.max(Engine::OLDEST_BUILD);
            Problem::new(format!("No engine is to be had for {name}, so it was not downloaded. It needs a llama-server that is b{build} or later{needs}; one on PATH would be used"))
        })?;
        found.compromise().into_iter().for_each(|compromise| self.runtime.say(compromise));
        Ok(found)
    }

    fn window_for(&self, name: &str, needs: &Needs, uses_gpu: bool) -> Result<u32> {
        // The person's own choice is tried even against our estimate.
        if let Some(window) = self.window {
            return Ok(window.min(needs.longest_window));
        }
        let room = Room::of(&self.usable(uses_gpu));
        room.window_for(needs).ok_or_else(|| {
            Problem::new(format!(
                "{name} needs about {} of memory, and {} is free. --context 4096 tries it anyway",
                size(needs.bytes(4096)),
                size(room.in_all)
            ))
        })
    }

    fn usable(&self, uses_gpu: bool) -> Hardware {
        if uses_gpu { self.hardware.clone() } else { self.hardware.without_gpu() }
    }

    fn alternatives(&self, failed: &Source) -> String {
        let others = rank(&self.hardware, self.window)
            .into_iter()
            .filter(|model| model.name != failed.name() && !self.passed_over.contains(&model.name));
        let commands: String = others
            .map(|model| format!("  alcove setup --default --model {}\n", model.name))
            .collect();
        format!(
            "To use another model instead:\n{commands}  alcove setup --default --server URL\n`alcove models` says more about them."
        )
    }
}

/// Folders on one disk draw on the same space.
fn check_disks(needs: &[(PathBuf, u64)]) -> Result<()> {
    use std::os::unix::fs::MetadataExt;
    let disk = |folder: &PathBuf| {
        folder.ancestors().find_map(|folder| folder.metadata().ok()).map(|status| status.dev())
    };
    needs.iter().try_for_each(|(folder, _)| {
        check_space(
            folder,
            needs
                .iter()
                .filter(|(other, _)| disk(other) == disk(folder))
                .map(|(_, bytes)| bytes)
                .sum(),
        )
    })
}
