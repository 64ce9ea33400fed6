//! Which model and window fit this machine.

use bytesize::{GB, MB};

use crate::catalogue::{Catalogue, CatalogueModel, Pace};
use crate::hardware::Hardware;

/// These models degrade past about 100,000 tokens, so more would only cost memory.
const WINDOWS: [u32; 7] = [102_400, 65_536, 49_152, 32_768, 16_384, 8_192, 4_096];
/// A smaller model with this much room does better than a larger one with less.
const GOOD_WINDOW: u32 = 32_768;
const BEARABLE_WINDOW: u32 = 8_192;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Needs {
    /// The weights and the projector.
    pub files: u64,
    pub cache_per_token: u64,
    pub longest_window: u32,
}

/// The bytes that a model may take.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    on_gpu: u64,
    pub in_all: u64,
    /// Ordinary memory left for tools and for the engine's cache of past prompts.
    pub(crate) reserve: u64,
}

impl Needs {
    pub(crate) fn bytes(&self, window: u32) -> u64 {
        let working_buffers = 400 * MB + (self.files / 20).min(GB);
        self.files
            .saturating_add(self.cache_per_token.saturating_mul(window.into()))
            .saturating_add(working_buffers)
    }

    fn window_within(&self, bytes: u64) -> Option<u32> {
        WINDOWS
            .iter()
            .map(|&window| window.min(self.longest_window))
            .find(|&window| self.bytes(window) <= bytes)
    }
}

impl Room {
    pub fn of(hardware: &Hardware) -> Self {
        let reserve = (hardware.memory / 8).min(4 * GB);
        let ordinary = hardware.memory - reserve;
        match hardware.gpu.as_ref().map(|gpu| gpu.memory) {
            None => Self { on_gpu: 0, in_all: ordinary, reserve },
            Some(None) => Self { on_gpu: ordinary, in_all: ordinary, reserve },
            Some(Some(free)) => Self { on_gpu: free, in_all: ordinary + free, reserve },
        }
    }

    /// The largest window, but one that keeps the model on the GPU if that is large enough.
    pub(crate) fn window_for(&self, needs: &Needs) -> Option<u32> {
        let on_gpu = needs
            .window_within(self.on_gpu)
            .filter(|&window| window >= (GOOD_WINDOW / 2).min(needs.longest_window));
        on_gpu.or_else(|| needs.window_within(self.in_all))
    }

    pub fn window_for_model(&self, model: &CatalogueModel) -> Option<u32> {
        self.window_for(&model.needs())
    }
}

/// The models that suit this machine, best first. `window` is one that the person insists on.
pub fn rank(hardware: &Hardware, window: Option<u32>) -> Vec<&'static CatalogueModel> {
    let room = Room::of(hardware);
    let tier = |model: &CatalogueModel| {
        let fast = if model.pace == Pace::Sparse { room.in_all } else { room.on_gpu };
        let slow = if model.pace == Pace::NeedsGpu { room.on_gpu } else { room.in_all };
        let tiers = [(fast, GOOD_WINDOW), (slow, GOOD_WINDOW), (slow, BEARABLE_WINDOW)];
        tiers
            .iter()
            .position(|&(bytes, least)| model.needs().bytes(window.unwrap_or(least)) <= bytes)
    };
    let mut ranked: Vec<_> = Catalogue::built_in()
        .models
        .iter()
        .filter_map(|model| Some((tier(model)?, model)))
        .collect();
    ranked.sort_by_key(|&(tier, _)| tier);
    ranked.into_iter().map(|(_, model)| model).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Gpu;

    fn machine(memory: u64, gpu: Option<Option<u64>>) -> Hardware {
        let gpu = gpu.map(|memory| Gpu {
            name: String::new(),
            is_nvidia: true,
            memory: memory.map(|free| free * GB),
        });
        Hardware { memory: memory * GB, gpu }
    }

    fn best(hardware: Hardware) -> Option<(&'static str, u32)> {
        rank(&hardware, None).first().map(|model| {
            (model.name.as_str(), Room::of(&hardware).window_for_model(model).unwrap())
        })
    }

    #[test]
    fn usual_machines_get_the_model_that_suits_them() {
        assert_eq!(best(machine(120, Some(None))), Some(("qwen3.8-27b", 102_400)));
        assert_eq!(best(machine(30, Some(Some(24)))), Some(("qwen3.8-27b", 65_536)));
        assert_eq!(best(machine(30, Some(Some(18)))), Some(("qwen3.8-27b-q3", 32_768)));
        assert_eq!(best(machine(60, None)), Some(("qwen3.6-35b-a3b", 102_400)));
        assert_eq!(best(machine(12, Some(Some(10)))), Some(("qwen3.5-9b", 65_536)));
        assert_eq!(best(machine(6, None)), Some(("qwen3.5-4b", 32_768)));
        assert_eq!(best(machine(3, None)), None);
    }

    #[test]
    fn a_busy_gpu_counts_for_what_is_free() {
        assert_eq!(best(machine(14, Some(Some(1)))).unwrap().0, "qwen3.5-9b");
    }

    #[test]
    fn whatever_is_chosen_fits_with_its_cache_and_projector() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..2000 {
            let gpu = [None, Some(None), Some(Some(random.u64(..100)))][random.usize(..3)];
            let hardware = machine(random.u64(..140), gpu);
            let room = Room::of(&hardware);
            for model in rank(&hardware, None) {
                let window = room.window_for_model(model).unwrap();
                let bytes =
                    model.download_bytes() + model.needs().cache_per_token * u64::from(window);
                assert!(
                    window >= BEARABLE_WINDOW
                        && bytes < hardware.memory + gpu.flatten().unwrap_or(0) * GB
                );
            }
        }
    }
}
