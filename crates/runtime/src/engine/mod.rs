//! llama.cpp's `llama-server`: finding one, and keeping it running.

mod builds;
mod crash;
mod finder;
mod folder;
mod lease;
mod native;
mod slot;
mod supervisor;
mod tuning;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) use finder::{Finder, Found};
pub use lease::{Lease, Running, Supervised};
pub use native::NativeBuild;
pub use supervisor::run_helper;
pub use tuning::Trial;

#[derive(Clone, Debug)]
pub struct Engine {
    pub program: PathBuf,
    pub build: u32,
    pub uses_gpu: bool,
}

impl Engine {
    /// Older builds do not place layers by themselves, nor say whether a template has tools.
    pub const OLDEST_BUILD: u32 = 7700;

    /// `None` if the program does not run, or does not say which build it is.
    fn examine(program: &Path, machine_has_gpu: bool) -> Option<Self> {
        let program = program.canonicalize().ok()?;
        let reported = parse_version(&ask(&program, "--version")?);
        let build = packaged_build(&program).or(reported)?;
        let uses_gpu = machine_has_gpu
            && ask(&program, "--list-devices").is_some_and(|devices| lists_gpu(&devices));
        Some(Self { program, build, uses_gpu })
    }

    /// Whether Alcove built it for this processor.
    pub fn is_native(&self) -> bool {
        self.program.ancestors().nth(2).is_some_and(is_native_prefix)
    }

    /// Whether it is conda-forge's, on the processor.
    pub fn lacks_vector_instructions(&self) -> bool {
        !self.uses_gpu && packaged_build(&self.program).is_some()
    }

    /// Whether this build can load an architecture. It has no way to be asked, but the names of
    /// those that it can are in its library.
    pub(crate) fn knows(&self, architecture: &str) -> bool {
        let folders = self
            .program
            .ancestors()
            .skip(1)
            .take(2)
            .flat_map(|folder| ["", "lib", "lib64"].map(|part| folder.join(part)));
        let libraries = folders
            .flat_map(|folder| ["libllama.so", "libllama.so.0"].map(|name| folder.join(name)));
        let holds = |bytes: &[u8], name: &str| {
            memchr::memmem::find(bytes, format!("{name}\0").as_bytes()).is_some()
        };
        let mut files =
            libraries.chain([self.program.clone()]).filter_map(|file| std::fs::read(file).ok());
        // Where the list is not to be found, loading will tell.
        files
            .find(|bytes| holds(bytes, "starcoder2"))
            .is_none_or(|bytes| holds(&bytes, architecture))
    }

    fn help(&self) -> String {
        ask(&self.program, "--help").unwrap_or_default()
    }
}

fn is_native_prefix(prefix: &Path) -> bool {
    prefix
        .file_name()
        .is_some_and(|name| name.as_encoded_bytes().starts_with(native::PREFIX.as_bytes()))
}

/// The engine takes settings from `LLAMA_*` variables, which could open it to the network.
fn command(program: &Path) -> Command {
    let mut command = Command::new(program);
    for (name, _) in
        std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"LLAMA_"))
    {
        command.env_remove(name);
    }
    command.stdin(Stdio::null());
    command
}

fn ask(program: &Path, flag: &str) -> Option<String> {
    let output = command(program)
        .arg(flag)
        .current_dir("/")
        .output()
        .ok()
        .filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
}

/// conda-forge's builds all call themselves version 1, but their package knows better.
fn packaged_build(program: &Path) -> Option<u32> {
    let mut records = program.parent()?.parent()?.join("conda-meta").read_dir().ok()?.flatten();
    records.find_map(|record| {
        record.file_name().to_str()?.strip_prefix("llama.cpp-")?.split('-').next()?.parse().ok()
    })
}

fn parse_version(output: &str) -> Option<u32> {
    let version = output.lines().find_map(|line| line.strip_prefix("version:"))?;
    let build = version.split_once("build ").map_or(version, |(_, build)| build);
    build
        .trim_start_matches([' ', 'b'])
        .split(|letter: char| !letter.is_ascii_digit())
        .next()?
        .parse()
        .ok()
}

fn lists_gpu(devices: &str) -> bool {
    let mut lines = devices
        .lines()
        .skip_while(|line| !line.starts_with("Available devices"))
        .map(str::trim_start);
    lines.any(|line| {
        ["CUDA", "Vulkan", "ROCm", "SYCL"].iter().any(|kind| line.starts_with(kind))
            && line.contains("MiB free")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_build_is_read_from_either_form_of_version() {
        assert_eq!(
            parse_version("ggml_cuda_init: found 1\nversion: 9222 (3c585b3)\nbuilt with GNU"),
            Some(9222)
        );
        assert_eq!(parse_version("version: 0.2.1 (build 10448, commit abc)"), Some(10448));
        assert_eq!(parse_version("usage"), None);
    }

    #[test]
    fn blas_is_no_gpu() {
        assert!(!lists_gpu("Available devices:\n  BLAS: MKL (0 MiB, 0 MiB free)\n"));
        assert!(lists_gpu(
            "Available devices:\n  CUDA0: NVIDIA GB10 (122000 MiB, 115000 MiB free)\n"
        ));
    }
}
