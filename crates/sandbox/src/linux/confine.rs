//! What the forked child does to itself before it becomes the tool.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::Command;

use procfs::{Current, LoadAverage};
use rustix::fs::Mode;
use rustix::process::{
    Resource, Rlimit, Signal, getrlimit, set_parent_process_death_signal, setrlimit, setsid, umask,
};

use super::job::Job;
use super::{container, filesystem, syscalls};

/// Returns the descriptor on which the supervised system calls arrive, if the kernel gave one.
pub(super) fn confine(job: &Job, landlock_abi: u8) -> io::Result<Option<OwnedFd>> {
    setsid()?;
    set_parent_process_death_signal(Some(Signal::KILL))?;
    // SAFETY: only marks descriptors as close-on-exec, so those in use stay valid until then.
    if unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } != 0
    {
        return Err(io::Error::last_os_error());
    }
    umask(Mode::from_raw_mode(job.umask));
    std::env::set_current_dir(&job.directory).map_err(|error| {
        let note = if rustix::process::geteuid().is_root() {
            " (tools run without root's privileges)"
        } else {
            ""
        };
        io::Error::other(format!("cannot enter {}: {error}{note}", job.directory.display()))
    })?;
    // So that the kernel, when short of memory, kills a tool before the model server.
    std::fs::write("/proc/self/oom_score_adj", "1000")?;
    set_limits(job)?;
    rustix::thread::set_no_new_privs(true)?;
    filesystem::restrict(job, landlock_abi).map_err(io::Error::other)?;
    if job.all_but.is_some() {
        container::drop_other_powers()?;
    }
    syscalls::restrict(job, landlock_abi)
}

/// Returns only if the command could not be started.
pub(super) fn execute(job: &Job) -> io::Error {
    let Some((program, arguments)) = job.command.split_first() else {
        return io::ErrorKind::InvalidInput.into();
    };
    Command::new(program).args(arguments).env_clear().envs(job.environment.iter().cloned()).exec()
}

fn set_limits(job: &Job) -> io::Result<()> {
    // The kernel counts all of the user's threads, and none of root's, so this is only a backstop
    // between the warden's own counts.
    let threads_now = u64::from(LoadAverage::current().map_err(io::Error::other)?.max);
    let limits = [
        (Resource::Core, 0),
        // Not the address space: runtimes reserve far more of it than they use.
        (Resource::Data, job.limits.memory()),
        (Resource::Fsize, job.limits.file_bytes),
        (Resource::Nproc, threads_now + 2 * job.limits.processes),
    ];
    for (resource, wanted) in limits {
        let limit = Some(getrlimit(resource).maximum.map_or(wanted, |most| most.min(wanted)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    Ok(())
}
