//! The harness's [`Launcher`] starts a warden for each call. The warden forks the tool, which
//! confines itself, then answers the tool's supervised system calls and reaps all that it leaves.

#![allow(unsafe_code, reason = "fork, seccomp and descriptor passing have no safe wrappers")]
#![allow(clippy::disallowed_methods, reason = "this is where tools are started")]

mod confine;
mod container;
mod filesystem;
mod job;
mod launcher;
mod metadata;
mod processes;
mod selftest;
mod supervisor;
mod syscalls;
mod warden;

use std::ffi::OsString;
use std::process::ExitCode;

pub(crate) use launcher::Launcher;

const WARDEN: &str = "__warden";
const PROBE: &str = "__probe";

/// Runs one of the sandbox's helper programs, if `arguments` name one. Call it first in `main`,
/// before any thread exists.
pub fn run_helper(arguments: &[OsString]) -> Option<ExitCode> {
    match arguments.split_first()? {
        (name, [control]) if name == WARDEN => Some(warden::main(control)),
        (name, [canary, scratch, rest @ ..]) if name == PROBE => {
            Some(selftest::probe(canary.as_ref(), scratch.as_ref(), !rest.is_empty()))
        }
        _ => None,
    }
}
