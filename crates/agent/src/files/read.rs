//! The `read` tool: text as it is written, and any other file through the document reader.

use std::sync::OnceLock;

use alcove_documents::{Document, Format, NEEDS_PASSWORD, Options, Scans, Voice, Wanted, overview};
use alcove_protocol::{BrokerRequest, Problem, tokens};
use serde::{Deserialize, Serialize};

use super::guard::Guard;
use super::{Job, Verdict, lines, resolve, text, trouble};

/// A table or a web page of up to so many tokens is shown as it is written.
const SMALL_FILE: usize = 1000;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Arguments {
    pub path: String,
    pages: Option<String>,
    /// The first line, counted from 1: of the first of `pages`, or else of the file.
    offset: Option<usize>,
    view: Option<String>,
    password: Option<String>,
}

impl Arguments {
    pub(crate) fn whole(path: &str) -> Self {
        Self { path: path.to_owned(), ..Self::default() }
    }

    pub(crate) fn view(path: &str) -> Self {
        Self { view: Some("page".to_owned()), ..Self::whole(path) }
    }

    /// Some models fill in every argument, if only with nothing.
    fn given(value: &Option<String>) -> Option<&str> {
        value
            .as_deref()
            .filter(|value| !["", "none", "false"].contains(&&*value.trim().to_lowercase()))
    }

    fn refusal(&self, problem: Problem) -> Verdict {
        let hint = match problem.hint.as_deref() {
            Some(NEEDS_PASSWORD) => {
                "If the user gave its password, pass it as password. If not, tell the user: do not guess."
            }
            hint => hint.unwrap_or_default(),
        };
        Verdict::Failed(
            format!("Cannot read {}: {}. {hint}", self.path, problem.cause).trim_end().to_owned(),
        )
    }
}

pub(super) fn run(arguments: &Arguments, job: &Job, guard: &Guard<'_>) -> Result<Verdict, Verdict> {
    let (path, file) = (&arguments.path, resolve(&arguments.path));
    let status = file.metadata().map_err(|error| trouble(path, &error))?;
    if status.is_file() {
        std::fs::File::open(&file).map_err(|error| trouble(path, &error))?;
    }
    let format = Format::of_file(&file).map_err(|problem| arguments.refusal(problem))?;
    let fits = |budget: usize| {
        status.len() < 16 * budget as u64
            && text::load(path).is_ok_and(|(text, _)| tokens::estimate(&text.content) < budget)
    };
    let as_written = match format {
        Format::Folder => {
            let listing = overview(&file).map_err(|error| trouble(path, &error))?;
            return Ok(Verdict::Done(page(arguments, &listing, job.budget)?.0, None));
        }
        Format::Text => true,
        _ if !format.is_text()
            || Arguments::given(&arguments.pages).is_some()
                && format != Format::Delimited
                && format != Format::Json =>
        {
            false
        }
        _ if arguments.offset.is_some() => true,
        Format::Json => fits(job.budget),
        Format::Delimited | Format::Html => fits(SMALL_FILE.min(job.budget)),
        _ => false,
    };
    if as_written {
        read_text(arguments, format, job.budget, guard)
    } else {
        read_document(arguments, job, guard).map_err(|problem| arguments.refusal(problem))
    }
}

fn page(
    arguments: &Arguments,
    content: &str,
    budget: usize,
) -> Result<(String, Option<usize>), Verdict> {
    lines::page(content, arguments.offset.unwrap_or(1).max(1), budget)
        .map_err(|why| Verdict::Failed(format!("{} {why}", arguments.path)))
}

fn read_text(
    arguments: &Arguments,
    format: Format,
    budget: usize,
    guard: &Guard<'_>,
) -> Result<Verdict, Verdict> {
    let (text, hash) = text::load(&arguments.path)?;
    let (mut shown, last) = page(arguments, &text.content, budget)?;
    let first = arguments.offset.unwrap_or(1).max(1);
    let seen = guard.lines_seen(&hash).and_then(|seen| {
        if seen + 1 >= first { last.map(|last| last.max(seen)) } else { Some(seen) }
    });
    if let Some(name) = text.guessed_encoding() {
        shown = format!("[Not UTF-8: read as {name}, which is a guess.]\n{shown}");
    }
    if format == Format::Delimited && arguments.offset.is_none() {
        let table = Document::open(&resolve(&arguments.path), &Options::default());
        shown.extend(
            table.ok().and_then(|table| table.pitfalls()).map(|pitfalls| format!("\n[{pitfalls}]")),
        );
    }
    Ok(Verdict::Done(shown, Some(guard.sighting(hash, seen))))
}

fn read_document(arguments: &Arguments, job: &Job, guard: &Guard<'_>) -> Result<Verdict, Problem> {
    let options = Options {
        password: arguments.password.clone().filter(|password| !password.is_empty()),
        ..Options::default()
    };
    let document = Document::open(&resolve(&arguments.path), &options)?;
    let program = OnceLock::new();
    let tesseract =
        || program.get_or_init(|| alcove_sandbox::ask_harness(&BrokerRequest::Ocr)).clone();
    let Ok(pages) = Arguments::given(&arguments.pages).map(str::parse).transpose();
    let excerpt = document.excerpt(&Wanted {
        pages,
        offset: arguments.offset,
        view: Arguments::given(&arguments.view).map(str::parse).transpose()?,
        budget: job.budget,
        voice: Voice::Tool,
        scans: if job.sees { Scans::Leave } else { Scans::Recognise(&tesseract) },
    })?;
    let source = if document.format == Format::Html {
        "\n[This is its text. For its source, give offset=1 without pages.]"
    } else {
        ""
    };
    Ok(Verdict::Shown {
        text: excerpt.text + source,
        images: excerpt.pictures,
        sighting: guard.glimpse(),
    })
}
