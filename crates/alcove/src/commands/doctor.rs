use std::path::PathBuf;
use std::process::ExitCode;

use alcove_protocol::{Context, Model, ModelInfo, Result};
use alcove_runtime::{Engine, Hardware, NativeBuild, rank, size};
use alcove_sandbox::{Policy, Sandbox};

use alcove_skills::Library;

use crate::app::App;
use crate::cli::{CommonFlags, GrantFlags, ModelFlags};
use crate::connect;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Doctor {
    #[command(flatten)]
    flags: CommonFlags,
    #[command(flatten)]
    model: ModelFlags,
}

impl Doctor {
    /// Downloads nothing, and starts no engine.
    pub fn run(self) -> Result<ExitCode> {
        let app = App::new(&self.flags)?;
        let hardware = app.runtime().hardware()?;
        let mut healthy = true;
        let mut report = |subject: &str, finding: Result<String>| {
            healthy &= finding.is_ok();
            let text = finding.unwrap_or_else(|problem| format!("PROBLEM: {problem}"));
            say(&format!("{subject:9} {}", text.replace('\n', "\n          ")));
        };
        report(
            "Alcove",
            Ok(format!("{}, with its state in {}", env!("CARGO_PKG_VERSION"), app.home.display())),
        );
        report("Sandbox", check_sandbox(&app));
        report("Hardware", Ok(describe_hardware(&hardware)));
        let choice = self.model.over(&app.settings.model)?;
        if let Some(url) = &choice.server {
            let server = connect::server(&app, url, &choice, None);
            report(
                "Model",
                server.map(|server| {
                    format!("{} on {} at {url}", describe(server.info()), server.kind())
                }),
            );
        } else {
            report("Engine", Ok(describe_engines(&app, &hardware)));
            report("Model", Ok(describe_models(&app, &hardware, choice.model)));
        }
        let cap = size(app.settings.undo.storage.0);
        report("Undo", app.undo().usage().map(|bytes| format!("{} of {cap} in use", size(bytes))));
        let features = app
            .settings
            .features()
            .into_iter()
            .map(|(name, mode)| format!("{name}: {mode:?}").to_lowercase());
        let outside = Vec::from_iter(
            features
                .chain(app.settings.mcp.keys().map(|name| format!("mcp: {name}")))
                .chain(app.settings.trusted.iter().map(|host| format!("trusted: {host}"))),
        );
        report(
            "Outside",
            Ok(if outside.is_empty() {
                "all is off, and no host is trusted".into()
            } else {
                outside.join("\n")
            }),
        );
        Ok(if healthy { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }
}

fn check_sandbox(app: &App) -> Result<String> {
    let what = || format!("Cannot write in {}", app.home.display());
    let own = std::fs::create_dir_all(&app.home)
        .and_then(|()| tempfile::tempdir_in(&app.home))
        .with_context(what)?;
    let elsewhere = tempfile::tempdir().context("Cannot make a temporary folder")?;
    let grants = |folder: &std::path::Path| app.grants(folder, &GrantFlags::default());
    // People run this from their home folder, which is no workspace and no fault.
    let grants = match grants(&app.flags.workspace()?) {
        Err(_) if app.flags.folder.is_none() => grants(elsewhere.path())?,
        other => other?,
    };
    let folder = grants.workspace().to_owned();
    let kernel = Sandbox::start(app.policy(grants, own.path(), &Library::default())?)?.kernel();
    let lacking = if kernel.supervised {
        ""
    } else {
        "\nThis kernel gives no seccomp notifications, so tools cannot use chmod or touch."
    };
    Ok(format!(
        "passed its self-test in {} (Landlock ABI {}, seccomp){lacking}",
        folder.display(),
        kernel.landlock_abi
    ))
}

fn describe_engines(app: &App, hardware: &Hardware) -> String {
    let describe = |engine: Engine| {
        let state = match (engine.build >= Engine::OLDEST_BUILD, engine.uses_gpu) {
            (false, _) => "too old to use",
            (true, true) => "on the GPU",
            (true, false) if engine.is_native() => "or later, built for this processor",
            (true, false) => "on the processor",
        };
        format!("llama.cpp b{}, {state}: {}", engine.build, engine.program.display())
    };
    let mut engines: Vec<_> =
        app.runtime().present_engines(hardware.gpu.is_some()).into_iter().map(describe).collect();
    match app.runtime().native_build() {
        NativeBuild::Running => engines.push("a faster one is being built".to_owned()),
        NativeBuild::Failed(problem) => engines.push(problem.to_string()),
        NativeBuild::NotBegun | NativeBuild::Done => {}
    }
    if engines.is_empty() {
        "none yet; `alcove setup` or the first run installs one".into()
    } else {
        engines.join("\n")
    }
}

fn describe_models(app: &App, hardware: &Hardware, chosen: Option<String>) -> String {
    let runtime = app.runtime();
    let first = match (chosen, rank(hardware, None).first()) {
        (Some(name), _) => format!("chosen: {name}"),
        (None, Some(best)) => format!("best fit: {} ({})", best.name, size(best.download_bytes())),
        (None, None) => "none in the catalogue fits the free memory".to_owned(),
    };
    let installed =
        runtime.installed_models().into_iter().map(|model| format!("\ninstalled: {}", model.name));
    let running = runtime
        .running_engines()
        .into_iter()
        .map(|engine| format!("\nrunning: {}, {} tokens", engine.model, engine.window));
    std::iter::once(first).chain(installed).chain(running).collect()
}

pub fn describe_hardware(hardware: &Hardware) -> String {
    let gpu = hardware.gpu.as_ref().map_or("no GPU".to_owned(), |gpu| match gpu.memory {
        Some(free) => format!("{} with {} free", gpu.name, size(free)),
        None => format!("shared with {}", gpu.name),
    });
    format!("{} of memory free, {gpu}", size(hardware.memory))
}

pub fn describe(model: &ModelInfo) -> String {
    let window =
        model.window.map_or("window unknown".to_owned(), |tokens| format!("{tokens} tokens"));
    let vision = if model.vision { "vision" } else { "text only" };
    let tools = if model.native_tools { "its own tool calls" } else { "the action format" };
    let place =
        model.remote.as_ref().map_or("local".to_owned(), |host| format!("remote at {host}"));
    format!("{} ({window}, {vision}, {tools}, {place})", model.name)
}

/// What `alcove doctor` says inside the sandbox.
pub fn allowances(policy: &Policy) -> String {
    let list = |paths: &[PathBuf]| {
        paths.iter().map(|path| format!("{}, ", path.display())).collect::<String>()
    };
    let (grants, limits) = (&policy.grants, &policy.limits);
    let memory = limits
        .memory_bytes
        .map_or("half of the memory".to_owned(), |bytes| format!("{} of memory", size(bytes)));
    let container = if grants.is_whole_container() { "the whole container, " } else { "" };
    format!(
        "Write: {container}{}$SCRATCH\nRead too: {}$RESULTS, installed programs\nNetwork: {}\nEach command: {} s, {memory}, {} processes\n",
        list(grants.writable()),
        list(grants.readable()),
        if grants.network() { "on" } else { "off" },
        limits.time.as_secs(),
        limits.processes,
    )
}
