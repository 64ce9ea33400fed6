//! Fetches one large file: resumed, checked, and only then given its name.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use alcove_gate::{Downloader, Fetch, Response, Secret};
use alcove_protocol::{Cancel, Context, Event, EventSink, Problem, Result, locked};
use bytesize::MB;
use sha1::Sha1;
use sha2::Sha256;
use sha2::digest::{Digest, DynDigest};
use url::Url;

use crate::size;

/// Tries in a row that bring no new byte.
const PATIENCE: u32 = 3;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Checksum {
    Sha256(String),
    /// Git's name for a file, which is how the hub lists small ones.
    GitBlob(String),
}

impl Checksum {
    pub(crate) fn hex(&self) -> &str {
        let (Self::Sha256(hex) | Self::GitBlob(hex)) = self;
        hex
    }
}

pub(crate) struct Download<'a> {
    pub url: Url,
    pub token: Option<&'a Secret>,
    pub bytes: u64,
    pub checksum: &'a Checksum,
    /// Explains a status other than success.
    pub refused: &'a dyn Fn(&Response) -> Problem,
}

/// Reports progress a few times a second, from any thread.
pub(crate) struct Meter {
    events: EventSink,
    label: String,
    total: u64,
    last: Mutex<Option<Instant>>,
}

impl Meter {
    pub(crate) fn new(events: &EventSink, label: String, total: u64) -> Self {
        Self { events: events.clone(), label, total, last: Mutex::new(None) }
    }

    pub(crate) fn show(&self, done: u64) {
        let mut last = locked(&self.last);
        if done < self.total && last.is_none_or(|at| at.elapsed() > Duration::from_millis(250)) {
            *last = Some(Instant::now());
            (self.events)(Event::Progress { label: self.label.clone(), done, total: self.total });
        }
    }

    pub(crate) fn finish(&self) {
        (self.events)(Event::Progress {
            label: self.label.clone(),
            done: self.total,
            total: self.total,
        });
    }
}

/// Where the bytes gather. The hub's own client uses the same name, so either can resume the other.
pub(crate) fn partial_of(destination: &Path) -> std::path::PathBuf {
    destination.with_added_extension("incomplete")
}

pub(crate) fn check_space(folder: &Path, needed: u64) -> Result<()> {
    let disk = folder.ancestors().find_map(|folder| rustix::fs::statvfs(folder).ok());
    let free = disk.map_or(u64::MAX, |disk| disk.f_bavail.saturating_mul(disk.f_frsize));
    if needed > 0 && needed.saturating_add(200 * MB) > free {
        return Err(Problem::new(format!("{} needs {} of disk space, and has {} free", folder.display(), size(needed), size(free)))
            .hint("Free some space, or use a larger disk: HF_HOME says where models go, and ALCOVE_HOME where the rest does."));
    }
    Ok(())
}

impl Download<'_> {
    pub(crate) fn save(
        &self,
        downloader: &Downloader,
        destination: &Path,
        cancel: &Cancel,
        progress: &dyn Fn(u64),
    ) -> Result<()> {
        let partial = partial_of(destination);
        let what = || format!("Cannot write {}", partial.display());
        let mut file = File::options()
            .read(true)
            .append(true)
            .create(true)
            .open(&partial)
            .with_context(what)?;
        let mut fruitless = 0;
        loop {
            let before = file.metadata().with_context(what)?.len();
            if before >= self.bytes {
                break;
            }
            let broke_off = self.fetch_rest(downloader, &mut file, before, progress)?;
            cancel.check()?;
            fruitless =
                if file.metadata().with_context(what)?.len() > before { 0 } else { fruitless + 1 };
            if fruitless == PATIENCE {
                let problem = broke_off.unwrap_or_else(|| Problem::new("The download ended early"));
                return Err(
                    problem.hint("Run the command again: it goes on from where it stopped.")
                );
            }
            cancel.sleep(Duration::from_millis(500) * fruitless)?;
        }
        if !self
            .matches(&mut file, cancel)
            .with_context(|| format!("Cannot check {}", partial.display()))?
        {
            fs::remove_file(&partial).with_context(what)?;
            let name = self.url.path().rsplit('/').next().unwrap_or_default();
            return Err(Problem::new(format!("{name} arrived damaged: its hash is not the published one. It was removed"))
                .hint("Run the command again. If this keeps happening, a proxy or mirror is changing the file."));
        }
        file.sync_data().and_then(|()| fs::rename(&partial, destination)).with_context(what)
    }

    /// An error is final. A problem inside `Ok` is the network's, and worth another try.
    fn fetch_rest(
        &self,
        downloader: &Downloader,
        file: &mut File,
        from_byte: u64,
        progress: &dyn Fn(u64),
    ) -> Result<Option<Problem>> {
        let mut response =
            match downloader.get(&self.url, Fetch { token: self.token, accept: None, from_byte }) {
                Ok(response) => response,
                Err(problem) => return Ok(Some(problem)),
            };
        let mut done = match response.status() {
            206 => from_byte,
            200 => file.set_len(0).map(|()| 0).context("Cannot restart the download")?,
            429 | 500.. => return Ok(Some((self.refused)(&response))),
            _ => return Err((self.refused)(&response)),
        };
        while done <= self.bytes {
            let chunk = match response.fill_buf() {
                Ok([]) => break,
                Ok(chunk) => chunk,
                Err(error) => return Ok(Some(Problem::because("The download broke off", &error))),
            };
            file.write_all(chunk).context("Cannot save the download")?;
            let count = chunk.len();
            response.consume(count);
            done += count as u64;
            progress(done);
        }
        Ok(None)
    }

    fn matches(&self, file: &mut File, cancel: &Cancel) -> io::Result<bool> {
        let mut digest: Box<dyn DynDigest> = match self.checksum {
            Checksum::Sha256(_) => Box::new(Sha256::new()),
            Checksum::GitBlob(_) => {
                Box::new(Sha1::new_with_prefix(format!("blob {}\0", self.bytes)))
            }
        };
        file.rewind()?;
        let mut reader = BufReader::with_capacity(1 << 20, file);
        while let chunk @ [_, ..] = reader.fill_buf()? {
            cancel.check().map_err(io::Error::other)?;
            digest.update(chunk);
            let count = chunk.len();
            reader.consume(count);
        }
        Ok(hex::encode(digest.finalize()) == self.checksum.hex())
    }
}
