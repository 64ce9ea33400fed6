use std::collections::BTreeSet;
use std::sync::Arc;

use alcove_gate::Gate;
use alcove_protocol::{Event, Model, Problem, Result};
use alcove_runtime::{NativeBuild, Program, Ready, Runtime, Trial};
use alcove_store::ModelChoice;

use crate::app::App;
use crate::cli::{CommonFlags, ModelFlags};
use crate::connect;
use crate::settings::Settings;
use crate::terminal::say;

#[derive(clap::Args)]
pub struct Setup {
    /// Save this model or server as the default. With neither, Alcove chooses again
    #[arg(long)]
    default: bool,
    /// Measure which of the engine's settings are fastest with this model here, and keep them
    #[arg(long, conflicts_with_all = ["server", "ocr", "engine", "toolbox", "packages"])]
    tune: bool,
    /// Install Tesseract, which reads scans for a model without vision, and no model
    #[arg(long, conflicts_with_all = ["default", "model", "server"])]
    ocr: bool,
    /// Build an engine for this processor and wait for it, and install no model
    #[arg(long, conflicts_with_all = ["default", "model", "server"])]
    engine: bool,
    /// Install the Python toolbox, and no model
    #[arg(long, conflicts_with_all = ["default", "model", "server"])]
    toolbox: bool,
    /// Add this conda-forge package to the toolbox
    #[arg(long = "package", value_name = "NAME", conflicts_with_all = ["default", "model", "server"])]
    packages: Vec<String>,
    #[command(flatten)]
    flags: CommonFlags,
    #[command(flatten)]
    model: ModelFlags,
}

impl Setup {
    fn programs(&self, app: &App) -> Result<()> {
        if self.engine {
            let runtime = app.runtime();
            runtime.begin_native_build()?;
            if matches!(runtime.native_build(), NativeBuild::Running) {
                say("Building the engine. It takes minutes, and goes on if you press Ctrl-C.");
            }
            runtime.wait_for_native_build()?;
            say("Ready: the engine is built for this processor.");
        }
        if self.ocr {
            app.runtime().install_program(&Program::ocr())?;
            say("Ready: scans are read with Tesseract.");
        }
        if let Some(elsewhere) =
            self.packages.iter().find(|package| package.contains(['/', ':', '[']))
        {
            return Err(Problem::new(format!("{elsewhere} is not the name of a package")).hint(
                "Packages come from conda-forge alone, by name, such as: --package statsmodels",
            ));
        }
        if self.toolbox || !self.packages.is_empty() {
            let packages = Vec::from_iter(BTreeSet::from_iter(
                app.settings.toolbox.packages.iter().chain(&self.packages).cloned(),
            ));
            app.runtime().install_program(&Program::toolbox(&packages))?;
            if packages != app.settings.toolbox.packages {
                Settings::update(&app.home, |settings| settings.toolbox.packages = packages)?;
            }
            say("Ready: the toolbox is installed.");
        }
        Ok(())
    }

    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        if self.engine || self.ocr || self.toolbox || !self.packages.is_empty() {
            return self.programs(&app);
        }
        let mut choice = self.model.over(&if self.default {
            ModelChoice::default()
        } else {
            app.settings.model.clone()
        })?;
        let mut wants_native_build = false;
        if let Some(url) = &choice.server {
            if self.tune {
                return Err(Problem::new(format!(
                    "The model is on {url}, which Alcove cannot tune"
                ))
                .hint("Name a model for Alcove's own engine with --model."));
            }
            let server = connect::server(&app, url, &choice, None)?;
            say(&format!(
                "Ready: {} on {}.",
                super::doctor::describe(server.info()),
                server.kind()
            ));
        } else {
            let ready = app.runtime().install(choice.model.as_deref(), choice.context)?;
            say(&format!(
                "Ready: {} with a window of {} tokens, on llama.cpp b{}.",
                ready.model.name, ready.window, ready.engine.build
            ));
            if self.tune {
                tune(&app, &ready)?;
            }
            wants_native_build = app.settings.offers_native_engine()
                && app.runtime().would_gain_by_native_build(&ready.engine);
            choice.model = choice.model.and(Some(ready.model.name));
        }
        if self.default {
            Settings::update(&app.home, |settings| settings.model = choice)?;
            say("Saved as the default.");
        } else if choice != app.settings.model {
            say("To make this the default, add --default.");
        }
        if self.model.is_empty() && !self.tune {
            offer(&app, "The toolbox", "--toolbox", |runtime| {
                runtime.install_program(&app.toolbox())
            })?;
            offer(&app, "Tesseract", "--ocr", |runtime| runtime.install_program(&Program::ocr()))?;
        }
        if wants_native_build {
            offer(&app, "A faster engine", "--engine", |runtime| {
                runtime.begin_native_build()?;
                say(
                    "A faster engine is being built in the background, and this one serves until then.",
                );
                Ok(())
            })?;
        }
        Ok(())
    }
}

fn tune(app: &App, ready: &Ready) -> Result<()> {
    let name = |arguments: &[String]| match arguments {
        [] => "the engine's own settings".to_owned(),
        _ => arguments.join(" "),
    };
    say("Timing a few settings, in seconds for the same work.\n Reading Writing Copying");
    let runtime = Runtime { events: Arc::new(drop::<Event>), ..app.runtime() };
    let kept = runtime.tune(ready, |Trial { arguments, times }| {
        say(&match times {
            Ok(times) => {
                let columns = times.map(|time| format!("{:8.1}", time.as_secs_f64())).concat();
                format!("{columns}  {}", name(arguments))
            }
            Err(problem) => format!("{:>24}  {}: {}", "failed", name(arguments), problem.cause),
        });
    })?;
    say(&format!("Kept, for this model on this engine: {}.", name(&kept)));
    Ok(())
}

/// The model is of use without it, so a no or a failure is only told.
fn offer(
    app: &App,
    what: &str,
    flag: &str,
    install: impl FnOnce(&Runtime) -> Result<()>,
) -> Result<()> {
    let runtime = app.runtime();
    let runtime = Runtime { gate: Gate { offline: !app.can_consent(), ..runtime.gate }, ..runtime };
    if let Err(problem) = install(&runtime) {
        app.cancel.check()?;
        let why = if app.can_consent() { format!(" {}.", problem.cause) } else { String::new() };
        say(&format!("{what} is left out.{why} `alcove setup {flag}` installs it."));
    }
    Ok(())
}
