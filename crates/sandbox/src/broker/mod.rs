//! Carries `alcove` commands from inside the sandbox to the harness, over named pipes.
//!
//! A client makes the pipes `ID.request` and `ID.reply`, writes `ID` to the pipe `door`, and then
//! sends one line of JSON and reads one. Pipes, unlike inherited descriptors, survive a
//! `subprocess` call, and unlike sockets they obey Landlock.

mod client;
#[cfg(target_os = "linux")]
mod server;

pub use client::{ask_broker, ask_harness, is_inside_sandbox};
#[cfg(target_os = "linux")]
pub(crate) use server::{Desk, Jobs};

pub(crate) const FOLDER_VARIABLE: &str = "ALCOVE_BROKER";
const DOOR: &str = "door";

#[cfg(target_os = "linux")]
fn make_pipe(path: &std::path::Path) -> std::io::Result<()> {
    use rustix::fs::{CWD, Mode, mkfifoat};
    Ok(mkfifoat(CWD, path, Mode::RUSR | Mode::WUSR)?)
}

#[cfg(not(target_os = "linux"))]
fn make_pipe(_: &std::path::Path) -> std::io::Result<()> {
    Err(std::io::ErrorKind::Unsupported.into())
}
