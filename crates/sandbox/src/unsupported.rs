//! Stands in for the Linux sandbox on every other system, by refusing.

use std::ffi::OsString;
use std::process::ExitCode;

use alcove_protocol::{Problem, Result};

use crate::{Call, Exit, Kernel, Policy};

pub(crate) enum Launcher {}

impl Launcher {
    pub(crate) fn tested(policy: &Policy) -> Result<(Self, Kernel)> {
        match Self::untested(policy)? {}
    }

    pub(crate) fn untested(_: &Policy) -> Result<Self> {
        let system = std::env::consts::OS;
        Err(Problem::new(format!(
            "Alcove runs no tool and reads no document without its sandbox, which needs Linux. This system is {system}"
        ))
        .hint("Run Alcove in a Linux virtual machine."))
    }

    pub(crate) fn run(&self, _: &Policy, _: Call<'_>) -> Result<Exit> {
        match *self {}
    }
}

pub fn run_helper(_: &[OsString]) -> Option<ExitCode> {
    None
}
