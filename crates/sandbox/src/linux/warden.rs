use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, FromRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant, SystemTime};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags, recvmsg, sendmsg,
};
use rustix::process::{
    Pid, PidfdFlags, WaitOptions, getpid, pidfd_open, set_child_subreaper, wait,
};
use rustix::thread::{CapabilitySet, CapabilitySets, set_capabilities};

use super::job::{Job, Report};
use super::{confine, container, filesystem, processes, supervisor};
use crate::{Exit, Kernel};

/// How often the command's memory and processes are counted.
const TICK: Duration = Duration::from_millis(200);

pub(super) fn main(control: &OsStr) -> ExitCode {
    let Some(descriptor) = control.to_str().and_then(|number| number.parse().ok()) else {
        return ExitCode::FAILURE;
    };
    // SAFETY: the launcher left this descriptor open for us, and nothing else here owns it.
    let mut control = unsafe { UnixStream::from_raw_fd(descriptor) };
    let Ok(job) = read_job(&control) else { return ExitCode::FAILURE };
    let report: Report = serve(&job, &control).map_err(|error| error.to_string());
    if serde_json::to_vec(&report).is_ok_and(|report| control.write_all(&report).is_ok()) {
        return ExitCode::SUCCESS;
    }
    if !job.aftermath.is_empty() {
        let _ = Command::new("/proc/self/exe").arg0("alcove").args(&job.aftermath).exec();
    }
    ExitCode::FAILURE
}

fn read_job(control: &UnixStream) -> io::Result<Job> {
    let mut line = String::new();
    BufReader::new(control).read_line(&mut line)?;
    Ok(serde_json::from_str(&line)?)
}

fn serve(job: &Job, control: &UnixStream) -> io::Result<(Exit, Kernel)> {
    let landlock_abi = filesystem::usable_abi(job.landlock_cap)?;
    let mut witnesses = job.witnesses.iter().map(File::open).collect::<io::Result<Vec<_>>>()?;
    witnesses.iter().try_for_each(File::lock)?;

    // The warden acts for the tool, so it must hold no power that the tool lacks. In a container
    // it needs the harness's, to know that process when it sees it.
    if job.all_but.is_none() {
        let none = CapabilitySet::empty();
        set_capabilities(
            None,
            CapabilitySets { effective: none, permitted: none, inheritable: none },
        )?;
    }
    set_child_subreaper(Some(getpid()))?;

    let (ours, theirs) = UnixStream::pair()?;
    // SAFETY: this process has one thread, so the child may do anything.
    let tool = match unsafe { libc::fork() } {
        -1 => return Err(io::Error::last_os_error()),
        0 => become_tool(job, landlock_abi, &theirs),
        pid => Pid::from_raw(pid).ok_or(io::ErrorKind::InvalidData)?,
    };
    drop(theirs);
    let mut is_kept = false;
    let ending = receive_listener(&ours).and_then(|listener| {
        let kernel = Kernel { landlock_abi, supervised: listener.is_some() };
        let exit = watch(job, tool, control, listener.as_ref(), &witnesses)?;
        let may_stay = job.all_but.is_some() && matches!(exit, Exit::Code(_));
        if let Some(listener) = listener.filter(|_| may_stay && processes::are_any_left()) {
            container::leave_keeper(job, control, &listener, &mut witnesses)?;
            is_kept = true;
        }
        Ok((exit, kernel))
    });
    if !is_kept {
        processes::kill_all(tool);
    }
    touch(&witnesses);
    ending
}

fn become_tool(job: &Job, landlock_abi: u8, warden: &UnixStream) -> ! {
    let status = match confine::confine(job, landlock_abi)
        .and_then(|listener| send_listener(warden, listener))
    {
        Ok(()) => {
            let error = confine::execute(job);
            eprintln!(
                "{}: {error}",
                job.command.first().map(|program| program.to_string_lossy()).unwrap_or_default()
            );
            if error.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
        }
        Err(error) => {
            let _ = (&*warden).write_all(error.to_string().as_bytes());
            1
        }
    };
    // SAFETY: ends the forked child without running the parent's exit handlers.
    unsafe { libc::_exit(status) }
}

const CONFINED: &[u8] = b"\0";

fn send_listener(warden: &UnixStream, listener: Option<OwnedFd>) -> io::Result<()> {
    let descriptors: Vec<_> = listener.iter().map(AsFd::as_fd).collect();
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut ancillary = SendAncillaryBuffer::new(&mut space);
    ancillary.push(SendAncillaryMessage::ScmRights(&descriptors));
    sendmsg(warden, &[IoSlice::new(CONFINED)], &mut ancillary, SendFlags::empty())?;
    Ok(())
}

fn receive_listener(tool: &UnixStream) -> io::Result<Option<OwnedFd>> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(1))];
    let mut ancillary = RecvAncillaryBuffer::new(&mut space);
    let mut text = [0; 4096];
    let count =
        recvmsg(tool, &mut [IoSliceMut::new(&mut text)], &mut ancillary, RecvFlags::CMSG_CLOEXEC)?
            .bytes;
    if &text[..count] != CONFINED {
        return Err(io::Error::other(format!(
            "Cannot confine the command: {}",
            String::from_utf8_lossy(&text[..count])
        )));
    }
    Ok(ancillary.drain().find_map(|message| match message {
        RecvAncillaryMessage::ScmRights(mut descriptors) => descriptors.next(),
        _ => None,
    }))
}

/// Serves the tool until its first process ends, it passes a limit, or the harness hangs up.
fn watch(
    job: &Job,
    tool: Pid,
    control: &UnixStream,
    listener: Option<&OwnedFd>,
    witnesses: &[File],
) -> io::Result<Exit> {
    let tool_ended = pidfd_open(tool, PidfdFlags::empty())?;
    let mut last_count = Instant::now();
    loop {
        let descriptors =
            [control.as_fd(), tool_ended.as_fd()].into_iter().chain(listener.map(AsFd::as_fd));
        let mut watched: Vec<_> =
            descriptors.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
        rustix::io::retry_on_intr(|| poll(&mut watched, TICK.try_into().ok().as_ref()))?;
        while let Ok(Some((pid, status))) = wait(WaitOptions::NOHANG) {
            if pid == tool {
                return Ok(match status.terminating_signal() {
                    Some(signal) => Exit::Signal(signal),
                    None => Exit::Code(status.exit_status().unwrap_or(1)),
                });
            }
        }
        if !watched[0].revents().is_empty() {
            return Ok(Exit::Cancelled);
        }
        if let Some(listener) = listener.filter(|_| watched[2].revents().contains(PollFlags::IN)) {
            supervisor::answer_next(listener, job);
        }
        if last_count.elapsed() >= TICK {
            touch(witnesses);
            if let Some(excess) = processes::excess(job) {
                return Ok(excess);
            }
            last_count = Instant::now();
        }
    }
}

fn touch(witnesses: &[File]) {
    for witness in witnesses {
        // At worst a change is later taken for the person's, and left alone.
        let _ = witness.set_modified(SystemTime::now());
    }
}
