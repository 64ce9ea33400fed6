//! Installs conda-forge packages into a folder, for the project's own scripts:
//! `conda_env FOLDER SPEC...`. The packages land in `FOLDER/env`.

use std::path::PathBuf;
use std::sync::Arc;

use alcove_gate::{Approval, Gate, Keys, Ledger, Offer};
use alcove_protocol::{Cancel, Context, Problem, Result};
use alcove_runtime::{Forge, Runtime};

fn main() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let folder = arguments.next().ok_or_else(|| Problem::new("usage: conda_env FOLDER SPEC..."))?;
    let folder = std::path::absolute(folder).context("Cannot find the folder")?;
    let gate = Gate {
        ledger: Ledger::new(folder.join("ledger")),
        offline: false,
        trusted: [].into(),
        features: [].into(),
        allowed: [].into(),
        person: None,
        keys: Keys::new(folder.join("keys")),
        events: Arc::new(drop),
        ask_to_download: Arc::new(|_| Ok(Approval::Command)),
        cancel: Cancel::default(),
    };
    let runtime = Runtime {
        folder,
        program: PathBuf::new(),
        keep_warm: Default::default(),
        untrusted: Vec::new(),
        toolbox: None,
        gate,
        events: Arc::new(drop),
    };
    let environment = Forge::open(&runtime, "tools")?.solve(&Vec::from_iter(arguments))??;
    let downloader =
        runtime.gate.download(&Offer(vec![("tools".into(), environment.download_bytes())]))?;
    environment.install(&runtime, &downloader, "tools", &runtime.folder.join("env"))
}
