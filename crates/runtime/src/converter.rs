//! Turns safetensors into GGUF with llama.cpp's own converter.

use std::fs;
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use alcove_gate::Downloader;
use alcove_protocol::{Cancel, Context, Problem, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::Runtime;
use crate::conda::{self, Environment, Forge};
use crate::source_package::SourcePackage;

pub(crate) const NAME: &str = "llama.cpp's converter";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Recipe {
    source: SourcePackage,
    environment: Vec<String>,
}

pub(crate) struct Converter<'a> {
    runtime: &'a Runtime,
    recipe: Recipe,
    python: PathBuf,
    source: PathBuf,
    /// What is to be installed, unless it is there.
    packages: Option<Environment>,
}

impl<'a> Converter<'a> {
    /// Finds out what is missing, and installs nothing.
    pub(crate) fn plan(runtime: &'a Runtime) -> Result<Self> {
        let recipe: Recipe = toml::from_str(include_str!("../data/converter.toml"))
            .context("Cannot read the converter's recipe")?;
        let folder = runtime.folder.join("converter");
        let (python, source) = (folder.join("python"), folder.join(&recipe.source.sha256[..12]));
        let packages = if conda::is_complete(&python) {
            None
        } else {
            Some(Forge::open(runtime, NAME)?.solve(&recipe.environment)??)
        };
        Ok(Self { runtime, recipe, python, source, packages })
    }

    pub(crate) fn download_bytes(&self) -> u64 {
        self.packages.as_ref().map_or(0, Environment::download_bytes)
            + if self.source.exists() { 0 } else { self.recipe.source.bytes }
    }

    pub(crate) fn disk_bytes(&self) -> u64 {
        self.packages.as_ref().map_or(0, Environment::disk_bytes)
    }

    pub(crate) fn install(&mut self, downloader: &Downloader) -> Result<()> {
        if let Some(packages) = self.packages.take() {
            packages.install(self.runtime, downloader, "Python for the converter", &self.python)?;
        }
        if self.source.exists() {
            return Ok(());
        }
        self.recipe.source.fetch(self.runtime, downloader, &self.python, NAME, &self.source)
    }

    /// llama.cpp's name for the architecture that a `config.json` describes.
    pub(crate) fn architecture(&self, model: &str, config: &Value) -> Result<String> {
        let class = [&config["text_config"], config]
            .iter()
            .find_map(|part| part["architectures"][0].as_str())
            .unwrap_or("unnamed");
        let mut command = self.python();
        command.arg("-c").arg(include_str!("../data/ask_converter.py")).arg(class);
        let architecture = self.run(command)?.lines().last().unwrap_or_default().to_owned();
        if architecture.is_empty() {
            return Err(Problem::new(format!("llama.cpp cannot convert {model}: it does not know the architecture {class}"))
                .hint("Look for a GGUF version of the model on the hub, or serve it with vLLM and use --server."));
        }
        Ok(architecture)
    }

    /// Eight bits lose next to nothing, and halve the size.
    pub(crate) fn convert(&self, model: &Path, output: &Path, projector: bool) -> Result<()> {
        // The converter puts `mmproj-` before a projector's name unless it is there.
        let partial = output.with_extension("partial.gguf");
        let mut command = self.python();
        command.arg("convert_hf_to_gguf.py").arg(model).arg("--outfile").arg(&partial);
        command.args(if projector {
            ["--mmproj", "--outtype=f16"]
        } else {
            ["--use-temp-file", "--outtype=q8_0"]
        });
        command.env("TMPDIR", output.parent().unwrap_or(model));
        let converted = self
            .run(command)
            .and_then(|_| fs::rename(&partial, output).context("Cannot save the converted model"));
        if converted.is_err() {
            let _ = fs::remove_file(&partial);
        }
        converted
    }

    fn python(&self) -> Command {
        let mut command = Command::new(self.python.join("bin/python"));
        // -E and -s keep out the person's own Python set-up.
        command.args(["-E", "-s"]).current_dir(&self.source).env_remove("NO_LOCAL_GGUF");
        command.envs([("HF_HUB_OFFLINE", "1"), ("HF_HUB_DISABLE_TELEMETRY", "1")]);
        command
    }

    /// Returns what the command printed.
    fn run(&self, mut command: Command) -> Result<String> {
        let cancel = &self.runtime.gate.cancel;
        let mut attend = || -> io::Result<Result<String, String>> {
            let (stdout, stderr) = (
                tempfile::tempfile_in(&self.runtime.folder)?,
                tempfile::tempfile_in(&self.runtime.folder)?,
            );
            let mut child = command
                .stdin(Stdio::null())
                .stdout(stdout.try_clone()?)
                .stderr(stderr.try_clone()?)
                .spawn()?;
            while child.try_wait()?.is_none() {
                if cancel.sleep(Cancel::POLL).is_err() {
                    child.kill()?;
                }
            }
            let status = child.wait()?;
            let mut file = if status.success() { stdout } else { stderr };
            let mut bytes = Vec::new();
            file.rewind().and_then(|()| file.read_to_end(&mut bytes))?;
            let text = String::from_utf8_lossy(&bytes).into_owned();
            Ok(if status.success() {
                Ok(text)
            } else {
                Err(format!("{status}: {}", text.trim().lines().last().unwrap_or_default()))
            })
        };
        let ending = attend().context("Cannot run the converter")?;
        cancel.check()?;
        ending.map_err(|why| {
            Problem::new(format!("The converter failed ({why})"))
                .hint("Check that the model's files are whole, or look for a GGUF version of it.")
        })
    }
}
