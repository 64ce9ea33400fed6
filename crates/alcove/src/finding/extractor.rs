//! Has confined readers turn files into passages, one reader for each core.

use std::ffi::OsString;
use std::io::{self, Cursor, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use alcove_documents::{Format, Scans};
use alcove_passages::{Extracted, Source, Update, extract};
use alcove_protocol::{BrokerJob, Context, Event, Problem, Result, names, parallel};
use alcove_sandbox::{Call, Stream};
use serde::{Deserialize, Serialize};

use crate::app::App;
use crate::broker::Desk;
use crate::reading::Watchdog;

const HELPER: &str = "__extract";
const FILES_A_READER: usize = 100;
/// After this long, a search leaves further scans to the next one.
const TIME_FOR_SCANS: Duration = Duration::from_secs(60);
const FILES_WORTH_TELLING: usize = 300;

#[derive(Serialize, Deserialize)]
struct Batch {
    paths: Vec<String>,
    tesseract: Option<PathBuf>,
    time_for_scans: Duration,
}

/// Prints a line for each file of the batch on standard input: its passages, or null to put it off.
pub fn run_helper(arguments: &[OsString]) -> Option<ExitCode> {
    let batch: Batch =
        (arguments == [HELPER]).then(|| serde_json::from_reader(io::stdin().lock()).ok())??;
    let (started, watchdog) = (Instant::now(), Watchdog::start("a file".to_owned()));
    for path in &batch.paths {
        let path = &names::to_path(path);
        let (is_late, is_put_off) =
            (started.elapsed() >= batch.time_for_scans, AtomicBool::new(false));
        let tesseract = || {
            is_put_off.store(is_late && batch.tesseract.is_some(), Ordering::Relaxed);
            watchdog.reset();
            batch
                .tesseract
                .clone()
                .filter(|_| !is_late)
                .ok_or_else(|| Problem::new("it has a scan, and OCR is not installed"))
        };
        let mut extracted = extract(path, Scans::Recognise(&tesseract));
        // Programs, sound and photos are in most folders, and nobody expects to find words in them.
        if extracted.passages.is_empty() && Format::named_like(path).is_none()
            || batch.tesseract.is_some() && Format::named_like(path) == Some(Format::Image)
        {
            extracted.trouble = None;
        }
        watchdog.reset();
        let line = serde_json::to_string(&(!is_put_off.into_inner()).then_some(extracted)).ok()?;
        writeln!(io::stdout().lock(), "{line}").ok()?;
    }
    Some(ExitCode::SUCCESS)
}

pub(super) struct Extractor<'a> {
    pub app: &'a App,
    pub roots: &'a [PathBuf],
    pub tesseract: Option<PathBuf>,
    pub job: Option<&'a dyn BrokerJob>,
}

impl Extractor<'_> {
    /// Returns how many files were put off.
    pub(super) fn read(&self, sources: &[&Source], update: &Update<'_>) -> Result<usize> {
        if sources.len() >= FILES_WORTH_TELLING {
            (self.app.events)(Event::notice(format!(
                "Reading {} files into the search index.",
                sources.len()
            )));
        }
        let cores =
            std::thread::available_parallelism().map_or(1, usize::from).min(8).min(sources.len());
        let batches = Vec::from_iter(
            sources.chunks((sources.len() / (4 * cores.max(1))).clamp(1, FILES_A_READER)),
        );
        let (failure, deadline) = (OnceLock::new(), Instant::now() + TIME_FOR_SCANS);
        let put_off = parallel::each(batches, cores, |mut rest| {
            let mut put_off = 0;
            while !rest.is_empty() && failure.get().is_none() {
                match self.read_batch(rest, update, deadline, &mut put_off) {
                    Ok(done) => rest = &rest[done..],
                    Err(problem) => _ = failure.set(problem),
                }
            }
            put_off
        });
        failure.into_inner().map_or_else(|| Ok(put_off.iter().sum()), Err)
    }

    /// Returns how many files it dealt with. One that ends the reader is the last of them.
    fn read_batch(
        &self,
        sources: &[&Source],
        update: &Update<'_>,
        deadline: Instant,
        put_off: &mut usize,
    ) -> Result<usize> {
        if self.job.is_some_and(BrokerJob::is_abandoned) {
            return Err(Problem::new("The search was given up"));
        }
        let batch = Batch {
            paths: sources.iter().map(|source| source.path.clone()).collect(),
            tesseract: self.tesseract.clone(),
            time_for_scans: deadline.saturating_duration_since(Instant::now()),
        };
        let (mut line, mut done, mut added) = (Vec::new(), 0, Ok(()));
        let mut on_output = |stream, bytes: &[u8]| {
            for piece in
                bytes.split_inclusive(|&byte| byte == b'\n').filter(|_| stream == Stream::Stdout)
            {
                line.extend_from_slice(piece);
                let Some(source) = sources.get(done).filter(|_| line.ends_with(b"\n")) else {
                    continue;
                };
                match serde_json::from_slice(&std::mem::take(&mut line))
                    .unwrap_or(Some(Extracted::failed("it made the reader fail")))
                {
                    Some(extracted) => {
                        added = added.clone().and_then(|()| update.add(source, extracted))
                    }
                    None => *put_off += 1,
                }
                self.job.inspect(|job| job.made_progress());
                done += 1;
            }
        };

        self.app.booth(&self.roots[0], self.roots.to_vec())?.run(Call {
            command: vec![self.app.program().into(), HELPER.into()],
            input: Some(Box::new(Cursor::new(
                serde_json::to_vec(&batch).context("Cannot encode the request")?,
            ))),
            merge_streams: false,
            on_output: &mut on_output,
            time: None,
            witnesses: &[],
            broker: &Desk::for_reading(self.app, Default::default()),
            cancel: &self.app.cancel,
        })?;
        self.app.cancel.check().and(added)?;
        match sources.get(done) {
            Some(culprit) => {
                update.add(culprit, Extracted::failed("it made the reader fail")).map(|()| done + 1)
            }
            None => Ok(done),
        }
    }
}
