use std::fs::{self, File};
use std::io::{self, PipeReader, Read, Write};
use std::net::Shutdown;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use alcove_protocol::{Cancel, Context, Problem, Result};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::{Errno, FdFlags, fcntl_setfd};

use super::job::{Job, Report};
use super::{WARDEN, selftest};
use crate::broker::{Desk, Jobs};
use crate::{Call, Exit, Kernel, Policy, Stream};

/// The harness's side of a call: starts the warden, carries output, and keeps the clock.
pub(crate) struct Launcher {
    /// Held open, so that the warden is this very binary even if its path is replaced.
    program: File,
    programs: PathBuf,
}

struct Warden {
    process: Child,
    /// Closing it, which dying does too, makes the warden end the call.
    control: UnixStream,
    outputs: Vec<(Stream, PipeReader)>,
}

impl Launcher {
    pub(crate) fn tested(policy: &Policy) -> Result<(Self, Kernel)> {
        let launcher = Self::untested(policy)?;
        let kernel = selftest::run(&launcher, policy)?;
        Ok((launcher, kernel))
    }

    pub(crate) fn untested(policy: &Policy) -> Result<Self> {
        Self::new(policy).context("Cannot prepare the sandbox's folders")
    }

    fn new(policy: &Policy) -> io::Result<Self> {
        // What is there was left by a run that was killed.
        let _ = fs::remove_dir_all(&policy.private);
        let programs = policy.private.join("bin");
        [&programs, &policy.scratch, &policy.results]
            .into_iter()
            .try_for_each(fs::create_dir_all)?;
        std::os::unix::fs::symlink(&policy.program, programs.join("alcove"))?;
        Ok(Self { program: File::open(&policy.program)?, programs })
    }

    pub(crate) fn run(&self, policy: &Policy, call: Call<'_>) -> Result<Exit> {
        self.run_reporting(policy, call).map(|(exit, _)| exit)
    }

    pub(super) fn run_reporting(
        &self,
        policy: &Policy,
        mut call: Call<'_>,
    ) -> Result<(Exit, Kernel)> {
        let desk = Desk::open(&policy.private).context("Cannot open the broker's pipes")?;
        let job = Job::new(
            policy,
            std::mem::take(&mut call.command),
            &self.programs,
            desk.folder(),
            call.witnesses,
        );
        let mut warden = self.spawn(&job, &mut call).context("Cannot start the sandbox")?;
        let stopped =
            warden.attend(policy, &mut call, &desk).context("Lost touch with the sandbox");
        let (exit, kernel) =
            warden.finish().context("The sandbox's warden died")?.map_err(Problem::new)?;
        Ok((stopped?.unwrap_or(exit), kernel))
    }

    fn spawn(&self, job: &Job, call: &mut Call<'_>) -> io::Result<Warden> {
        let (mut control, wardens_end) = UnixStream::pair()?;
        let (stdout, stdout_writer) = io::pipe()?;
        let mut outputs = vec![(Stream::Stdout, stdout)];
        let stderr_writer = if call.merge_streams {
            stdout_writer.try_clone()?
        } else {
            let (stderr, writer) = io::pipe()?;
            outputs.push((Stream::Stderr, stderr));
            writer
        };
        let mut command = Command::new(format!("/proc/self/fd/{}", self.program.as_raw_fd()));
        command.arg0("alcove").arg(WARDEN).arg(wardens_end.as_raw_fd().to_string()).env_clear();
        command.stdin(if call.input.is_some() { Stdio::piped() } else { Stdio::null() });
        command.stdout(stdout_writer).stderr(stderr_writer);
        // SAFETY: the closure makes two system calls and allocates nothing.
        unsafe {
            command.pre_exec(move || {
                rustix::process::setsid()?;
                Ok(fcntl_setfd(&wardens_end, FdFlags::empty())?)
            });
        }
        let mut process = command.spawn()?;
        drop(command);
        control.write_all(format!("{}\n", serde_json::to_string(job)?).as_bytes())?;
        if let (Some(mut input), Some(mut stdin)) = (call.input.take(), process.stdin.take()) {
            // Not joined: the source may never end. The copy stops when the pipe closes.
            std::thread::spawn(move || io::copy(&mut input, &mut stdin));
        }
        Ok(Warden { process, control, outputs })
    }
}

impl Warden {
    /// Carries output and broker requests until the call ends. Returns the reason if we ended it.
    fn attend(
        &mut self,
        policy: &Policy,
        call: &mut Call<'_>,
        desk: &Desk,
    ) -> io::Result<Option<Exit>> {
        let jobs = Jobs::default();
        let limits = &policy.limits;
        let time_limit = call.time.unwrap_or(limits.time);
        let broker = call.broker;
        std::thread::scope(|scope| {
            let (mut used, mut last_look) = (Duration::ZERO, Instant::now());
            let mut output_bytes = 0;
            let mut buffer = vec![0; 64 << 10];
            let mut attend_once = || -> io::Result<Option<Exit>> {
                let door = jobs.has_room().then(|| desk.door().as_fd());
                // In a container, servers that the call leaves hold the pipes open, so the warden's
                // report ends it. That is looked at first: all earlier output is then in the pipes.
                let report = policy.grants.is_whole_container().then(|| self.control.as_fd());
                let pipes = self.outputs.iter().map(|(_, pipe)| pipe.as_fd());
                let mut ready = readable(report.into_iter().chain(pipes).chain(door))?;
                let has_reported = report.is_some() && ready.remove(0);
                let has_knock = ready.get(self.outputs.len()) == Some(&true);
                for index in (0..self.outputs.len()).rev().filter(|&index| ready[index]) {
                    let (stream, pipe) = &mut self.outputs[index];
                    match pipe.read(&mut buffer)? {
                        0 => drop(self.outputs.remove(index)),
                        count => {
                            output_bytes += count as u64;
                            (call.on_output)(*stream, &buffer[..count]);
                        }
                    }
                }
                // After the output, so that a request finds all that was printed before it.
                if has_knock {
                    desk.admit(scope, &jobs, broker);
                }
                let since = std::mem::replace(&mut last_look, Instant::now());
                if !jobs.pause_the_clock(limits.stall) {
                    used += last_look - since;
                }
                Ok(if call.cancel.is_requested() {
                    Some(Exit::Cancelled)
                } else if output_bytes > limits.output_bytes {
                    Some(Exit::TooMuchOutput(limits.output_bytes))
                } else if self.outputs.is_empty() || has_reported {
                    // The warden holds the pipes too, so they close only when it is done.
                    Some(Exit::Code(0))
                } else {
                    (used > time_limit).then_some(Exit::OutOfTime(time_limit))
                })
            };
            let ending = loop {
                if let Some(ending) = attend_once().transpose() {
                    break ending;
                }
            };
            jobs.abandon();
            // Before the scope waits for the jobs, so that a slow one cannot keep the tool alive.
            let _ = self.control.shutdown(Shutdown::Write);
            ending.map(|exit| (exit != Exit::Code(0)).then_some(exit))
        })
    }

    fn finish(mut self) -> io::Result<Report> {
        let mut report = Vec::new();
        let read = self.control.read_to_end(&mut report);
        let status = self.process.wait()?;
        read?;
        serde_json::from_slice(&report).map_err(|_| io::Error::other(status.to_string()))
    }
}

fn readable<'a>(descriptors: impl Iterator<Item = BorrowedFd<'a>>) -> io::Result<Vec<bool>> {
    let mut watched: Vec<_> =
        descriptors.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN)).collect();
    match poll(&mut watched, Cancel::POLL.try_into().ok().as_ref()) {
        Ok(_) | Err(Errno::INTR) => Ok(watched.iter().map(|fd| !fd.revents().is_empty()).collect()),
        Err(errno) => Err(errno.into()),
    }
}
