//! Answers the system calls whose target a filter cannot judge.

use std::os::fd::{AsRawFd, OwnedFd};

use rustix::io::Errno;

use super::job::Job;
use super::syscalls::{PRIORITIES, PROCESS_SETTINGS, SIGNALS};
use super::{container, metadata, processes};

pub(super) fn answer_next(listener: &OwnedFd, job: &Job) {
    // SAFETY: the struct is plain integers, and the kernel wants it zeroed.
    let mut call: libc::seccomp_notif = unsafe { std::mem::zeroed() };
    // SAFETY: this request fills in one `seccomp_notif`.
    if unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &mut call) } != 0
    {
        return; // The caller died or was interrupted.
    }
    let mut answer = libc::seccomp_notif_resp { id: call.id, val: 0, error: 0, flags: 0 };
    let let_through = |()| answer.flags = libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32;
    let verdict = match (process_verdict(&call.data, job), &job.all_but) {
        // Safe to let through: a process id is in a register, which the caller cannot swap.
        (Some(verdict), _) => verdict.map(let_through),
        // A path is in memory, which it can. So the warden makes the change itself.
        (None, None) => metadata::carry_out(&call, &job.writable),
        (None, Some(_))
            if metadata::new_folder(&call).is_some_and(|(path, mode)| {
                container::make_top_folder(&path, mode & !job.umask)
            }) =>
        {
            Ok(())
        }
        // In a container it cannot: the caller may have become another user.
        (None, Some(state)) => {
            metadata::check_outside(&call, state.as_ref(), &job.writable).map(let_through)
        }
    };
    if let Err(errno) = verdict {
        answer.error = -errno.raw_os_error();
    }
    // SAFETY: this request reads one `seccomp_notif_resp`. It fails only if the caller is gone.
    unsafe { libc::ioctl(listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &mut answer) };
}

/// Whether a call aimed at a process stays inside the sandbox. `None` for other calls.
fn process_verdict(call: &libc::seccomp_data, job: &Job) -> Option<Result<(), Errno>> {
    let number = libc::c_long::from(call.nr);
    let [first, second] = [call.args[0] as i32, call.args[1] as i32];
    let check = |target: i32| match target {
        _ if job.all_but.is_some() => container::check_target(target),
        -1 => Err(Errno::PERM),
        group if group < 0 => processes::check_group_inside(group.saturating_neg()),
        process => processes::check_inside(process),
    };
    if number == libc::SYS_fcntl {
        return Some(check(call.args[2] as i32));
    }
    if let Some(&(_, one_process)) = PRIORITIES.iter().find(|(call, _)| *call == number) {
        return Some(if i64::from(first) == one_process {
            // Here a negative number names no group.
            check(second.max(0))
        } else {
            Err(Errno::PERM)
        });
    }
    (SIGNALS.contains(&number) || PROCESS_SETTINGS.contains(&number)).then(|| match first {
        // The caller's own group. Every session in the sandbox was made inside it.
        0 => Ok(()),
        target => check(target),
    })
}
