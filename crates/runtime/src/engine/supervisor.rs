//! The detached process that owns one `llama-server`, and ends it once nobody has used it for a while.
//!
//! They share a private folder, whose files are the whole protocol. Locks die with their holder,
//! so a crash on either side leaves nothing stale.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

pub(super) const HELPER: &str = "__engine";
/// What to run. Removing it tells the supervisor to stop.
pub(super) const SPEC: &str = "spec.json";
/// Locked by the supervisor for as long as it lives.
pub(super) const ALIVE: &str = "alive";
/// Each run holds a shared lock on it. Its time is that of the last use.
pub(super) const USERS: &str = "users";
/// Holds the signal that killed the server, or 0, once it has ended by itself.
pub(super) const EXIT: &str = "exit";
pub(super) const LOG: &str = "engine.log";
pub(super) const SOCKET: &str = "engine.sock";

const LOOK_EVERY: Duration = Duration::from_millis(200);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Spec {
    pub model: String,
    pub made_from: String,
    pub window: u32,
    /// The window that the person asked for. Without one, it is the largest that fitted.
    pub asked_for: Option<u32>,
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub keep_warm: Duration,
}

impl Spec {
    pub(super) fn read(folder: &Path) -> io::Result<Self> {
        Ok(serde_json::from_slice(&fs::read(folder.join(SPEC))?)?)
    }
}

/// Becomes the supervisor, if `arguments` say so. Its standard input is the lock on [`ALIVE`].
pub fn run_helper(arguments: &[OsString]) -> Option<ExitCode> {
    let [name, folder] = arguments else { return None };
    (name == HELPER).then(|| {
        supervise(folder.as_ref()).map_or_else(
            |error| {
                eprintln!("error: {error}");
                ExitCode::FAILURE
            },
            |()| ExitCode::SUCCESS,
        )
    })
}

fn supervise(folder: &Path) -> io::Result<()> {
    // Out of the terminal's reach: Ctrl-C ends a run, not the engine that others share.
    rustix::process::setsid()?;
    let spec = Spec::read(folder)?;
    let users = File::open(folder.join(USERS))?;
    let mut command = super::command(&spec.program);
    // The socket's path is relative, since a whole one may be too long for a socket.
    command.args(&spec.arguments).current_dir(folder);
    #[cfg(target_os = "linux")]
    #[allow(unsafe_code, reason = "there is no safe way to set a child's death signal")]
    // SAFETY: the closure makes one system call and allocates nothing.
    unsafe {
        command.pre_exec(|| {
            Ok(rustix::process::set_parent_process_death_signal(Some(
                rustix::process::Signal::KILL,
            ))?)
        });
    }
    let mut server = command.spawn()?;
    while folder.join(SPEC).exists() {
        if let Some(status) = server.try_wait()? {
            return fs::write(folder.join(EXIT), status.signal().unwrap_or(0).to_string());
        }
        if users.try_lock().is_err() {
            users.set_modified(SystemTime::now())?;
        } else if users.metadata()?.modified()?.elapsed().is_ok_and(|idle| idle >= spec.keep_warm) {
            // The lock is kept, so that no run joins an engine on its way out.
            break;
        } else {
            users.unlock()?;
        }
        std::thread::sleep(LOOK_EVERY);
    }
    server.kill()?;
    server.wait()?;
    fs::remove_dir_all(folder)
}
