use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread::Scope;
use std::time::{Duration, Instant};

use alcove_protocol::{Broker, BrokerJob, BrokerReply, Cancel, locked};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::retry_on_intr;
use tempfile::TempDir;

use super::{DOOR, make_pipe};

const MOST_JOBS: usize = 32;
const MOST_REQUEST_BYTES: usize = 64 << 20;
const LONGEST_KNOCK: usize = 64;

/// The harness's end of the broker, for the length of one call.
pub(crate) struct Desk {
    folder: TempDir,
    door: File,
}

/// What the requests in hand are doing, as far as the call's clock cares.
#[derive(Default)]
pub(crate) struct Jobs {
    running: AtomicUsize,
    waiting: AtomicUsize,
    last_progress: Mutex<Option<Instant>>,
    abandoned: AtomicBool,
}

struct Job<'a> {
    all: &'a Jobs,
    waiting: AtomicBool,
}

impl Desk {
    pub(crate) fn open(parent: &Path) -> io::Result<Self> {
        let folder = TempDir::with_prefix_in("broker-", parent)?;
        make_pipe(&folder.path().join(DOOR))?;
        let door = open_pipe(&folder.path().join(DOOR))?;
        Ok(Self { folder, door })
    }

    pub(crate) fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub(crate) fn door(&self) -> &File {
        &self.door
    }

    #[allow(clippy::unbuffered_bytes, reason = "the knocks behind this one must stay in the pipe")]
    fn read_knock(&self) -> Vec<u8> {
        self.door()
            .bytes()
            .take(LONGEST_KNOCK)
            .map_while(io::Result::ok)
            .take_while(|&byte| byte != b'\n')
            .collect()
    }

    /// Takes one knock from the door and serves it on a thread of its own.
    pub(crate) fn admit<'s>(
        &'s self,
        scope: &'s Scope<'s, '_>,
        jobs: &'s Jobs,
        broker: &'s dyn Broker,
    ) {
        let id = self.read_knock();

        if id.is_empty() || !id.iter().all(u8::is_ascii_hexdigit) {
            return;
        }
        let stem = self.folder().join(&*String::from_utf8_lossy(&id));
        jobs.running.fetch_add(1, Ordering::Relaxed);
        scope.spawn(move || {
            let job = Job { all: jobs, waiting: AtomicBool::new(false) };
            // A client that breaks the protocol gets no reply; there is nobody else to tell.
            let _ = job.serve(&stem, broker);
            job.set_waiting(false);
            jobs.running.fetch_sub(1, Ordering::Relaxed);
        });
    }
}

impl Jobs {
    pub(crate) fn has_room(&self) -> bool {
        self.running.load(Ordering::Relaxed) < MOST_JOBS
    }

    pub(crate) fn pause_the_clock(&self, stall: Duration) -> bool {
        let progressing = locked(&self.last_progress).is_some_and(|at| at.elapsed() < stall);
        self.waiting.load(Ordering::Relaxed) > 0
            || (progressing && self.running.load(Ordering::Relaxed) > 0)
    }

    pub(crate) fn abandon(&self) {
        self.abandoned.store(true, Ordering::Relaxed);
    }
}

impl Job<'_> {
    fn serve(&self, stem: &Path, broker: &dyn Broker) -> io::Result<()> {
        let requests = open_pipe(&stem.with_extension("request"))?;
        let replies = open_pipe(&stem.with_extension("reply"))?;
        let reply = match self.read_line(&requests)? {
            None => BrokerReply::refusal(
                "The request is over 64 MiB. Put the data in a file and name the file.",
            ),
            Some(line) => match serde_json::from_slice(&line) {
                Ok(request) => broker.serve(&request, self),
                Err(error) => {
                    BrokerReply::refusal(format_args!("The request is malformed: {error}"))
                }
            },
        };
        let line = format!("{}\n", serde_json::to_string(&reply)?);
        let mut rest = line.as_bytes();
        while !rest.is_empty() {
            rest =
                &rest[self.when_ready(&replies, PollFlags::OUT, |mut pipe| pipe.write(rest))?..];
        }
        Ok(())
    }

    /// `None` for a line over the limit, which is read to its end so that the client can go on.
    fn read_line(&self, pipe: &File) -> io::Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        let mut buffer = [0; 16 << 10];
        loop {
            let count = self.when_ready(pipe, PollFlags::IN, |mut pipe| pipe.read(&mut buffer))?;
            let end = buffer[..count].iter().position(|&byte| byte == b'\n');
            if line.len() <= MOST_REQUEST_BYTES {
                line.extend_from_slice(&buffer[..end.unwrap_or(count)]);
            }
            if end.is_some() {
                return Ok((line.len() <= MOST_REQUEST_BYTES).then_some(line));
            }
        }
    }

    fn when_ready(
        &self,
        pipe: &File,
        wanted: PollFlags,
        mut transfer: impl FnMut(&File) -> io::Result<usize>,
    ) -> io::Result<usize> {
        while !self.is_abandoned() {
            match transfer(pipe) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    let wait = Cancel::POLL.try_into().ok();
                    retry_on_intr(|| poll(&mut [PollFd::new(pipe, wanted)], wait.as_ref()))?;
                }
                result => return result,
            }
        }
        Err(ErrorKind::BrokenPipe.into())
    }
}

impl BrokerJob for Job<'_> {
    fn made_progress(&self) {
        *locked(&self.all.last_progress) = Some(Instant::now());
    }

    fn set_waiting(&self, awaiting: bool) {
        match (self.waiting.swap(awaiting, Ordering::Relaxed), awaiting) {
            (false, true) => self.all.waiting.fetch_add(1, Ordering::Relaxed),
            (true, false) => self.all.waiting.fetch_sub(1, Ordering::Relaxed),
            _ => return,
        };
    }

    fn is_abandoned(&self) -> bool {
        self.all.abandoned.load(Ordering::Relaxed)
    }
}

fn open_pipe(path: &Path) -> io::Result<File> {
    let flags =
        OFlags::RDWR | OFlags::NONBLOCK | OFlags::NOFOLLOW | OFlags::NOCTTY | OFlags::CLOEXEC;
    let file = File::from(rustix::fs::open(path, flags, Mode::empty())?);
    if file.metadata()?.file_type().is_fifo() {
        Ok(file)
    } else {
        Err(ErrorKind::InvalidInput.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_ends_at_its_line_end_whatever_follows() {
        let desk = Desk::open(&std::env::temp_dir()).unwrap();
        desk.door().write_all(b"\"ocr\"\nmore\n").unwrap();
        let job = Job { all: &Jobs::default(), waiting: AtomicBool::new(false) };
        assert_eq!(job.read_line(desk.door()).unwrap().unwrap(), b"\"ocr\"");
    }
}
