//! The commands that do their work inside the sandbox, as the person gives them. Each runs as
//! `alcove sandbox` would run it, so that what it changes can be undone.

use std::ffi::OsString;
use std::process::ExitCode;

use alcove_protocol::Result;

use super::sandbox::Sandbox;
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
    Sandbox { command: [vec!["alcove".into()], arguments].concat(), flags, grants, model }
        .run_as(&format!("alcove {typed}"), false)
}

impl Map {
    pub fn run(self) -> Result<ExitCode> {
        in_sandbox(self.mapping.arguments()?, self.flags, self.grants, self.model)
    }
}

impl Check {
    pub fn run(self) -> Result<ExitCode> {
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
