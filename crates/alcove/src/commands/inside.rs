//! The commands that do their work inside the sandbox, as the person gives them. Each runs as
//! `alcove sandbox` would run it, so that what it changes can be undone.

use std::ffi::OsString;
use std::process::ExitCode;

use alcove_protocol::{Problem, Result};

use super::sandbox::{Kind, Sandbox};
use crate::app::App;
use crate::checking::Checking;
use crate::cli::{CommonFlags, GrantFlags, ModelFlags};
use crate::mapping::Mapping;

#[derive(clap::Args)]
pub struct Map {
    #[command(flatten)]
    mapping: Mapping,
    #[command(flatten)]
    flags: CommonFlags,
    #[command(flatten)]
    grants: GrantFlags,
    #[command(flatten)]
    model: ModelFlags,
}

#[derive(clap::Args)]
pub struct Check {
    #[command(flatten)]
    checking: Checking,
    #[command(flatten)]
    flags: CommonFlags,
    #[command(flatten)]
    grants: GrantFlags,
}

fn in_sandbox(
    arguments: Vec<OsString>,
    flags: CommonFlags,
    grants: GrantFlags,
    model: ModelFlags,
) -> Result<ExitCode> {
    let typed =
        Vec::from_iter(std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()))
            .join(" ");
    let has = |word: &str| arguments.iter().any(|given| given == word);
    let renders = arguments.first().is_some_and(|command| command == "render");
    let draws =
        has("--preview") || renders && !["--out", "--pdf", "--help", "-h"].into_iter().any(has);
    let kind = if draws { Kind::Drawing } else { Kind::Alcoves };
    Sandbox { command: [vec!["alcove".into()], arguments].concat(), flags, grants, model }
        .run_as(&format!("alcove {typed}"), kind)
}

impl Map {
    pub fn run(self) -> Result<ExitCode> {
        in_sandbox(self.mapping.arguments()?, self.flags, self.grants, self.model)
    }
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
        let workspace = self.flags.workspace()?;
        let grants = App::new(&self.flags)?.grants(&workspace, &self.grants)?;
        let mut present =
            self.checking.files.iter().filter_map(|file| workspace.join(file).canonicalize().ok());
        if let Some(outside) = present.find(|file| !grants.exposes(file)) {
            return Err(Problem::new(format!(
                "{} lies outside {}",
                outside.display(),
                workspace.display()
            ))
            .hint("Name its folder with -C, or add it with --read."));
        }
        in_sandbox(self.checking.arguments(), self.flags, self.grants, ModelFlags::default())
    }
}

/// Its arguments are all the kit's own.
pub fn kit() -> Result<ExitCode> {
    in_sandbox(
        std::env::args_os().skip(1).collect(),
        CommonFlags::default(),
        GrantFlags::default(),
        ModelFlags::default(),
    )
}
