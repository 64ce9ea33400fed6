use std::path::Path;

use alcove_protocol::Result;
use serde::{Deserialize, Serialize};

use crate::linux::Launcher;
use crate::{Call, Exit, Policy};

/// A value of this type exists only after the self-test passed for its workspace.
pub struct Sandbox {
    policy: Policy,
    launcher: Launcher,
    kernel: Kernel,
}

/// What the kernel gave the sandbox to work with.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Kernel {
    pub landlock_abi: u8,
    /// Without seccomp notifications (WSL2), `chmod`, `touch` and `kill` are refused everywhere.
    pub supervised: bool,
}

impl Sandbox {
    pub fn start(policy: Policy) -> Result<Self> {
        let (launcher, kernel) = Launcher::tested(&policy)?;
        Ok(Self { policy, launcher, kernel })
    }

    /// Returns once every process that the command started is gone, unless the whole container is granted.
    pub fn run(&self, call: Call<'_>) -> Result<Exit> {
        self.launcher.run(&self.policy, call)
    }

    pub fn policy(&self) -> &Policy {
        &self.policy
    }

    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    /// Makes `folder` read-only, and `output` writable in its place.
    pub fn redirect_writes(&mut self, folder: &Path, output: &Path) {
        self.policy.grants.redirect_writes(folder, output);
    }
}
