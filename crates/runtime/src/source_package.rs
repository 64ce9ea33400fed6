//! llama.cpp's source, which no conda package holds, but a Python source package does.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use alcove_gate::{Downloader, Fetch, Response};
use alcove_protocol::{Context, Problem, Result};
use serde::Deserialize;
use serde_json::Value;
use url::Url;

use crate::Runtime;
use crate::download::{Checksum, Download, Meter};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SourcePackage {
    package: String,
    file: String,
    pub bytes: u64,
    pub sha256: String,
    /// What is unpacked: these parts of this folder.
    folder: PathBuf,
    parts: Vec<PathBuf>,
}

impl SourcePackage {
    /// `python` is an environment with pip. `destination` appears only once it is whole.
    pub(crate) fn fetch(
        &self,
        runtime: &Runtime,
        downloader: &Downloader,
        python: &Path,
        name: &str,
        destination: &Path,
    ) -> Result<()> {
        let archive = destination.with_extension("tar.gz");
        let refused = |response: &Response| {
            Problem::new(format!(
                "The Python package index answered {} for {}",
                response.status(),
                self.file
            ))
        };
        let download = Download {
            url: self.locate(downloader, python)?,
            token: None,
            bytes: self.bytes,
            checksum: &Checksum::Sha256(self.sha256.clone()),
            refused: &refused,
        };
        let meter = Meter::new(&runtime.events, format!("Downloading {name}"), self.bytes);
        download.save(downloader, &archive, &runtime.gate.cancel, &|bytes| meter.show(bytes))?;
        meter.finish();
        self.unpack(&archive, destination).with_context(|| format!("Cannot unpack {name}"))
    }

    fn locate(&self, downloader: &Downloader, python: &Path) -> Result<Url> {
        let mut asking = Command::new(python.join("bin/python"));
        asking.args(["-I", "-c", include_str!("../data/package_index.py")]);
        let index = asking.output().context("Cannot ask pip for its index")?.stdout;
        let page = format!(
            "{}/{}/",
            String::from_utf8_lossy(&index).trim().trim_end_matches('/'),
            self.package
        );
        let response = downloader.get(
            &Url::parse(&page).context("Cannot read pip's index address")?,
            Fetch { accept: Some("application/vnd.pypi.simple.v1+json"), ..Fetch::default() },
        )?;
        let base = response.url().clone();
        let listing: Value = response.json().unwrap_or_default();
        let file = listing["files"]
            .as_array()
            .and_then(|files| files.iter().find(|file| file["filename"] == self.file));
        file.and_then(|file| base.join(file["url"].as_str()?).ok()).ok_or_else(|| {
            Problem::new(format!("The Python package index does not list {}", self.file))
                .hint("Set PIP_INDEX_URL to an index that has it.")
        })
    }

    fn unpack(&self, archive: &Path, destination: &Path) -> io::Result<()> {
        let staging = tempfile::tempdir_in(destination.parent().unwrap_or(destination))?;
        for entry in
            tar::Archive::new(flate2::read::GzDecoder::new(File::open(archive)?)).entries()?
        {
            let mut entry = entry?;
            let path = entry.path()?.into_owned();
            if self.parts.iter().any(|part| path.starts_with(self.folder.join(part))) {
                entry.unpack_in(staging.path())?;
            }
        }
        fs::rename(staging.path().join(&self.folder), destination)?;
        fs::remove_file(archive)
    }
}
