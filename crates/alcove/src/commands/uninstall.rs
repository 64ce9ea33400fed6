use alcove_protocol::{Context, Problem, Result};
use alcove_runtime::NativeBuild;

use crate::app::App;
use crate::cli::CommonFlags;
use crate::home::{self, Part, Worth};
use crate::terminal::{self, say};

#[derive(clap::Args)]
pub struct Uninstall {
    /// Your conversations, undo history, ledger, keys and settings too
    #[arg(long)]
    all: bool,
    /// Do it. Without this, it only lists
    #[arg(long)]
    confirm: bool,
    #[command(flatten)]
    flags: CommonFlags,
}

impl Uninstall {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        let (going, staying): (Vec<&Part>, Vec<_>) = home::PARTS
            .iter()
            .filter(|part| part.within(&app.home).symlink_metadata().is_ok())
            .partition(|part| {
                part.worth == Worth::Replaceable || self.all && part.worth == Worth::Personal
            });
        if self.confirm {
            check_idle(&app)?;
            if self.all {
                app.keys().remove_all("")?;
            }
            for path in going.iter().map(|part| part.within(&app.home)) {
                let removed = if path.is_dir() {
                    alcove_store::remove_all(&path)
                } else {
                    std::fs::remove_file(&path)
                };
                removed.with_context(|| format!("Cannot remove {}", path.display()))?;
            }
            // Only if it is empty.
            let _ = std::fs::remove_dir(&app.home);
        }
        for (verb, parts) in [
            (if self.confirm { "Removed" } else { "It would remove" }, &going),
            ("It keeps", &staying),
        ] {
            if !parts.is_empty() {
                let rows = parts
                    .iter()
                    .map(|part| vec![format!("  {}", part.name), part.holds.to_owned()]);
                say(&format!("{verb}, in {}:\n{}", app.home.display(), terminal::table(rows)));
            }
        }
        say("Downloaded models stay in the Hugging Face cache, which other programs share.");
        say(&match self.confirm {
            true => format!("Last, delete the program: {}", app.program().display()),
            false => "Nothing was removed. Add --confirm to do it.".to_owned(),
        });
        Ok(())
    }
}

fn check_idle(app: &App) -> Result<()> {
    let runtime = app.runtime();
    runtime.stop_idle_engines()?;
    let is_at_work = app.conversations().list()?.iter().any(|summary| summary.running)
        || !runtime.running_engines().is_empty()
        || matches!(runtime.native_build(), NativeBuild::Running);
    match is_at_work {
        true => Err(Problem::new("Alcove is at work, so nothing was removed")
            .hint("End its runs, and let an engine's build finish.")),
        false => Ok(()),
    }
}
