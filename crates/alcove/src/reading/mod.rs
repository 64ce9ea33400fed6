//! `alcove read`, where it does its work: inside the sandbox, whoever asked.

mod output;
mod vision;
mod watchdog;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;

use alcove_documents::{Document, NEEDS_PASSWORD, Options, Scans, Tables, Voice, Wanted};
use alcove_protocol::{BrokerRequest, Problem, Result};
use alcove_sandbox::ask_harness;
use serde::{Deserialize, Serialize};

use crate::terminal;
use output::Output;
pub use watchdog::Watchdog;

pub const HELPER: &str = "__read";
/// Exit statuses.
const INCOMPLETE: u8 = 3;
pub const LOCKED: u8 = 4;

#[derive(clap::Args, Clone, Serialize, Deserialize)]
pub struct Reading {
    /// A document, a table, a message, an image, a zip or a folder
    #[serde(skip)]
    pub file: PathBuf,
    /// Print all of it, and not what a model should get at once
    #[arg(long)]
    all: bool,
    /// Only these pages, slides or sheets, such as 2-5,9 or a sheet's name
    #[arg(long, value_name = "PAGES", allow_hyphen_values = true)]
    pages: Option<String>,
    /// Begin at this line of the first page
    #[arg(long, value_name = "LINE", conflicts_with_all = ["all", "json", "vision", "find"])]
    offset: Option<usize>,
    /// Print the lines that hold these words, with their pages
    #[arg(long, value_name = "WORDS", conflicts_with = "json", allow_hyphen_values = true)]
    find: Option<String>,
    /// Have a vision model convert each page
    #[arg(long)]
    vision: bool,
    /// Print one JSON object a page, with its blocks and their boxes
    #[arg(long)]
    json: bool,
    /// The password of a locked file. A terminal asks for it
    #[arg(long, allow_hyphen_values = true)]
    pub password: Option<String>,
    /// The encoding of a text file, such as windows-1252 [default: guessed]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The language of scans, such as deu or jpn+eng [default: guessed]
    #[arg(long, value_name = "CODE")]
    language: Option<String>,
}

/// The harness is asked once, and only when there is a scan.
pub fn tesseract() -> Result<PathBuf> {
    static PROGRAM: OnceLock<Result<PathBuf>> = OnceLock::new();
    PROGRAM.get_or_init(|| ask_harness(&BrokerRequest::Ocr)).clone()
}

/// To the person, and not into the model's context.
pub fn show_progress(done: usize, total: usize) {
    let _ = ask_harness::<()>(&BrokerRequest::Progress { done, total });
}

/// Reads the file that `arguments` name, if they say so. The rest comes on standard input, where
/// no other process can see a password.
pub fn run_helper(arguments: &[OsString]) -> Option<ExitCode> {
    let [helper, file] = arguments else { return None };
    let reading = (helper == HELPER)
        .then(|| serde_json::from_reader::<_, Reading>(std::io::stdin().lock()))?;
    Some(reading.map_or(ExitCode::FAILURE, |reading| {
        Reading { file: file.into(), ..reading }.run(Reading::TOKENS)
    }))
}

impl Reading {
    const TOKENS: usize = 4000;

    pub fn run(&self, budget: usize) -> ExitCode {
        let shown = self.file.display();
        let watchdog = Watchdog::start(shown.to_string());
        let (problem, status) = match self.read(budget, &watchdog) {
            Ok(None) => return ExitCode::SUCCESS,
            Ok(Some(unread)) => (unread, INCOMPLETE),
            Err(problem) => {
                let status =
                    if problem.hint.as_deref() == Some(NEEDS_PASSWORD) { LOCKED } else { 1 };
                (
                    Problem { cause: format!("Cannot read {shown}: {}", problem.cause), ..problem },
                    status,
                )
            }
        };
        terminal::show_problem(&problem);
        status.into()
    }

    /// What a tool sends to a file is for its programs, which would take a part for the whole.
    pub fn whole_if_redirected(mut self) -> Self {
        let is_file = rustix::fs::fstat(std::io::stdout())
            .is_ok_and(|status| rustix::fs::FileType::from_raw_mode(status.st_mode).is_file());
        self.all |= is_file && self.offset.is_none();
        self
    }

    /// Gives the reason, if some pages were not read.
    fn read(&self, budget: usize, watchdog: &Watchdog) -> Result<Option<Problem>> {
        let options = Options {
            password: self.password.clone(),
            encoding: self.encoding.clone(),
            language: self.language.clone(),
        };
        let document = Document::open(&self.file, &options)?;
        let scans = if self.vision { Scans::Leave } else { Scans::Recognise(&tesseract) };
        let Ok(pages) = self.pages.as_deref().map(str::parse).transpose();
        let unread = if self.all || self.json || self.vision || self.find.is_some() {
            let numbers = pages.map_or_else(
                || Ok((1..=document.count()).collect()),
                |pages: alcove_documents::Selection| pages.within(&document),
            )?;
            self.read_whole(&document, &numbers, scans, watchdog)?
        } else {
            let excerpt = document.excerpt(&Wanted {
                pages,
                offset: self.offset,
                view: None,
                budget,
                voice: Voice::Command,
                scans,
            })?;
            terminal::print(&format!("{}\n", excerpt.text));
            excerpt.unread
        };
        let what = match (&unread[..], document.count()) {
            (_, 1) => self.file.display().to_string(),
            ([(number, _)], _) => {
                format!("{} {number} of {}", document.unit().name(), self.file.display())
            }
            (several, _) => {
                format!("{} {}s of {}", several.len(), document.unit().name(), self.file.display())
            }
        };
        Ok(unread.into_iter().next().map(|(_, why)| Problem {
            cause: format!("Did not read {what}: {}", why.cause),
            ..why
        }))
    }

    fn read_whole(
        &self,
        document: &Document,
        numbers: &[usize],
        scans: Scans<'_>,
        watchdog: &Watchdog,
    ) -> Result<Vec<(usize, Problem)>> {
        let sight = self.vision.then(vision::capacity).transpose()?;

        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(8);
        let threads = sight.as_ref().map_or(cores, |sight| sight.model.slots);
        let tables = if self.vision { Tables::Html } else { Tables::Shortest };
        let output = match &self.find {
            Some(words) => Output::Matches(
                words.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase(),
            ),
            None if self.json => Output::Json,
            None => Output::Markdown,
        };
        let work = |number, page| {
            let page = match &sight {
                Some(sight) => vision::transcribed(document, number, page, sight),
                None => Ok(page),
            };
            watchdog.reset();
            page.map(|page| {
                (output.of(document, number, &page, tables), page.unread.map(|why| (number, why)))
            })
        };
        let mut printer = output.printer(document, self.all);
        let (mut unread, mut finished) = (Vec::new(), 0);
        document.each_page(numbers, threads, scans, work, |done| {
            let (text, why) = done?;
            unread.extend(why);
            printer.print(&text);
            finished += 1;
            if self.vision {
                show_progress(finished, numbers.len());
            }
            Ok(())
        })?;
        printer.finish();
        Ok(unread)
    }
}
