use std::fs;
use std::path::Path;
use std::process::Command;

use alcove_protocol::{Context, Result};
use bytesize::MIB;
use sysinfo::System;

use crate::Runtime;

#[derive(Clone, Debug, PartialEq)]
pub struct Hardware {
    /// Bytes of ordinary memory that are free now, within any container's limit.
    pub memory: u64,
    pub gpu: Option<Gpu>,
}

/// All of one maker's cards, taken together.
#[derive(Clone, Debug, PartialEq)]
pub struct Gpu {
    pub name: String,
    pub is_nvidia: bool,
    /// Bytes free now. `None` if it shares the ordinary memory, as on a DGX Spark.
    pub memory: Option<u64>,
}

/// Less than this is the slice that an integrated GPU borrows.
const SMALLEST_CARD: u64 = 2500 * MIB;

impl Runtime {
    pub fn hardware(&self) -> Result<Hardware> {
        let mut system = System::new().context("Cannot find out how much memory is free")?;
        system.refresh_memory();
        let in_container =
            system.cgroup_limits().map(|limits| limits.total_memory.saturating_sub(limits.rss));
        let memory = system.available_memory().min(in_container.unwrap_or(u64::MAX));
        let nvidia = self.program_on_path("nvidia-smi").and_then(|program| nvidia(&program));
        Ok(Hardware { memory, gpu: nvidia.or_else(|| amd(Path::new("/sys/class/drm"))) })
    }
}

impl Hardware {
    pub(crate) fn without_gpu(&self) -> Self {
        Self { memory: self.memory, gpu: None }
    }
}

fn nvidia(program: &Path) -> Option<Gpu> {
    let output = Command::new(program)
        .args(["--query-gpu=name,memory.free", "--format=csv,noheader,nounits"])
        .output()
        .ok()?;
    output.status.success().then(|| parse_nvidia(&String::from_utf8_lossy(&output.stdout)))?
}

fn parse_nvidia(listing: &str) -> Option<Gpu> {
    let cards: Vec<_> = listing.lines().filter_map(|line| line.rsplit_once(',')).collect();
    let memory = cards
        .iter()
        .map(|(_, free)| free.trim().parse::<u64>().ok().map(|mebibytes| mebibytes * MIB))
        .sum();
    let name = cards.iter().map(|(name, _)| name.trim()).collect::<Vec<_>>().join(" + ");
    (!cards.is_empty()).then_some(Gpu { name, is_nvidia: true, memory })
}

fn amd(cards: &Path) -> Option<Gpu> {
    let free = fs::read_dir(cards).ok()?.filter_map(|card| {
        let card =
            card.ok().filter(|card| card.file_name().to_string_lossy().starts_with("card"))?;
        let read = |name| {
            fs::read_to_string(card.path().join("device").join(name))
                .ok()?
                .trim()
                .parse::<u64>()
                .ok()
        };
        read("mem_info_vram_total")
            .filter(|&total| total >= SMALLEST_CARD)?
            .checked_sub(read("mem_info_vram_used")?)
    });
    free.reduce(|sum, more| sum + more).map(|free| Gpu {
        name: "AMD GPU".to_owned(),
        is_nvidia: false,
        memory: Some(free),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cards_add_up_and_a_spark_shares_memory() {
        assert_eq!(
            parse_nvidia("NVIDIA RTX 4090, 20000\nNVIDIA RTX 3090, 4000\n").unwrap().memory,
            Some(24000 * MIB)
        );
        assert_eq!(
            parse_nvidia("NVIDIA GB10, [N/A]\n"),
            Some(Gpu { name: "NVIDIA GB10".into(), is_nvidia: true, memory: None })
        );
        assert_eq!(parse_nvidia(""), None);
    }

    #[test]
    fn an_integrated_amd_gpu_does_not_count() {
        let cards = tempfile::tempdir().unwrap();
        for (card, total) in
            [("card0", 512 * MIB), ("card1", 16000 * MIB), ("renderD128", 16000 * MIB)]
        {
            let device = cards.path().join(card).join("device");
            fs::create_dir_all(&device).unwrap();
            fs::write(device.join("mem_info_vram_total"), format!("{total}\n")).unwrap();
            fs::write(device.join("mem_info_vram_used"), format!("{}\n", 100 * MIB)).unwrap();
        }
        assert_eq!(amd(cards.path()).unwrap().memory, Some(15900 * MIB));
    }
}
