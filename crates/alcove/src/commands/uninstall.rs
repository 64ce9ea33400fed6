use alcove_gate::Ledger;
use alcove_protocol::{Context, Problem, Result};
use alcove_runtime::NativeBuild;

use crate::app::App;
use crate::cli::CommonFlags;
use crate::terminal::{self, say};

/// By name, since the home folder may hold other things.
const REPLACEABLE: [(&str, &str); 4] = [
    ("runtime", "engines, converted models and the toolbox"),
    ("index", "the search index"),
    ("answers", "what `alcove map` was answered"),
    ("web-cache", "a day of searches and pages"),
];
const THE_PERSONS: [(&str, &str); 8] = [
    ("conversations", "your conversations"),
    ("undo", "the earlier versions of your files"),
    ("ledger", "the record of what left this machine"),
    ("keys", "your keys, those in the keyring too"),
    ("connectors", "the short ids of mail and events"),
    ("mcp", "MCP servers' own folders"),
    (Ledger::COMMANDS, "the pages that your own commands fetched"),
    ("settings.toml", "your settings"),
];
const NEVER_REMOVED: [(&str, &str); 2] =
    [("output", "files that were made for you"), ("skills", "your own skills")];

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
        let (mut going, mut staying) = (REPLACEABLE.to_vec(), NEVER_REMOVED.to_vec());
        if self.all { &mut going } else { &mut staying }.extend(THE_PERSONS);
        for parts in [&mut going, &mut staying] {
            parts.retain(|(name, _)| app.home.join(name).symlink_metadata().is_ok());
        }
        if self.confirm {
            check_idle(&app)?;
            if self.all {
                app.keys().remove_all("")?;
            }
            for path in going.iter().map(|(name, _)| app.home.join(name)) {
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
                let rows =
                    parts.iter().map(|(name, what)| vec![format!("  {name}"), (*what).to_owned()]);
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
