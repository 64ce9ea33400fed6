use std::path::{Path, PathBuf};

use alcove_protocol::{Context, Result};
use tempfile::TempDir;

use crate::linux::Launcher;
use crate::{Call, Exit, Grants, Limits, Policy};

/// Confines Alcove's own parsers while they read a file that the person named. They can read only
/// that and what is installed, and change nothing. No tool runs here, so there is no self-test.
pub struct Booth {
    policy: Policy,
    launcher: Launcher,
    _folder: TempDir,
}

impl Booth {
    /// `directory` is where relative paths start from, and `program` is the `alcove` binary.
    pub fn open(
        directory: &Path,
        readable: Vec<PathBuf>,
        program: &Path,
        limits: Limits,
    ) -> Result<Self> {
        let folder = TempDir::with_prefix("alcove-").context("Cannot create a temporary folder")?;
        let policy = Policy {
            grants: Grants::only_reading(directory, readable),
            scratch: folder.path().join("scratch"),
            results: folder.path().join("results"),
            private: folder.path().join("sandbox"),
            installed: Vec::new(),
            toolbox: None,
            variables: Vec::new(),
            program: program.to_owned(),
            aftermath: Vec::new(),
            umask: 0o077,
            limits,
            landlock_cap: None,
        };
        Ok(Self { launcher: Launcher::untested(&policy)?, policy, _folder: folder })
    }

    pub fn run(&self, call: Call<'_>) -> Result<Exit> {
        self.launcher.run(&self.policy, call)
    }
}
