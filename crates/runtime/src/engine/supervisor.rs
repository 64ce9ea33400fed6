//! The detached process that owns one `llama-server`, and ends it once nobody has used it for a while.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use super::folder::{EXIT, Folder, SPEC, Spec, USERS};
use super::slot;

pub(super) const HELPER: &str = "__engine";
const LOOK_EVERY: Duration = Duration::from_millis(200);

/// Becomes the supervisor, if `arguments` say so. Its standard input is the lock that says it is alive.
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
    let _ = Folder::open(folder.to_owned()).and_then(|folder| slot::save_before_stopping(&folder));
    server.kill()?;
    server.wait()?;
    fs::remove_dir_all(folder)
}
