//! `alcove check`, which runs inside the sandbox, whoever asked.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{ExitCode, Stdio};

use alcove_documents::check::{Figures, Report, Retrieved, Sources, check};
use alcove_documents::{Format, Scans};
use alcove_protocol::{BrokerRequest, Result, names};
use alcove_sandbox::ask_harness;

use crate::finding::files_within;
use crate::terminal;

const MOST_FIGURES_LISTED: usize = 15;

#[derive(clap::Args, Clone)]
pub struct Checking {
    #[arg(required_unless_present = "edited")]
    pub files: Vec<PathBuf>,
    /// A file that was only changed: check its formulas and layout, and not what it says
    #[arg(long, value_name = "FILE")]
    edited: Vec<PathBuf>,
    /// Also draw each Office file as a PDF in $SCRATCH, where LibreOffice is installed
    #[arg(long)]
    preview: bool,
    /// Print one object a file
    #[arg(long)]
    json: bool,
}

impl Checking {
    /// The command line that gives the same inside the sandbox.
    pub fn arguments(&self) -> Vec<OsString> {
        let flags = [("--preview", self.preview), ("--json", self.json)]
            .into_iter()
            .filter(|flag| flag.1)
            .map(|flag| flag.0.into());
        let edited = self
            .edited
            .iter()
            .map(|path| OsString::from_iter(["--edited=".as_ref(), path.as_os_str()]));
        ["check".into()]
            .into_iter()
            .chain(flags)
            .chain(edited)
            .chain(["--".into()])
            .chain(self.files.iter().map(Into::into))
            .collect()
    }

    pub fn run(&self) -> Result<ExitCode> {
        let all = [&self.files[..], &self.edited].concat();
        let mut sources = Sources::new(
            citable(),
            &all,
            known_figures(&self.files),
            Scans::Recognise(&crate::reading::tesseract),
        );
        sources.web =
            std::env::var_os("RESULTS").and_then(|folder| Retrieved::open(folder.as_ref()));
        let mut has_faults = false;
        for (index, path) in all.iter().enumerate() {
            let mut report = check(path, &mut sources, index >= self.files.len());
            report.preview = self.preview.then(|| preview(path)).flatten();
            has_faults |= !report.faults.is_empty();
            terminal::print(
                &(if self.json {
                    serde_json::to_string(&report).unwrap_or_default()
                } else {
                    in_words(&report)
                } + "\n"),
            );
        }
        Ok(if has_faults { ExitCode::FAILURE } else { ExitCode::SUCCESS })
    }
}

/// The files of the folder, and of whatever else was granted.
fn citable() -> Vec<PathBuf> {
    let granted = std::env::var_os(crate::app::GRANTED).unwrap_or_default();
    let roots = [PathBuf::from(".")]
        .into_iter()
        .chain(std::env::split_paths(&granted).filter(|path| path.is_absolute()));
    roots.flat_map(|root| files_within(&root).unwrap_or_default()).collect()
}

/// From the conversation, and from the results that have left it.
fn known_figures(deliverables: &[PathBuf]) -> Figures {
    let names = deliverables.iter().filter_map(|path| path.file_name()).map(names::to_text);
    let mut figures: Figures =
        ask_harness(&BrokerRequest::Figures(names.collect())).unwrap_or_default();
    let results = std::env::var_os("RESULTS").and_then(|folder| Path::new(&folder).read_dir().ok());
    for result in results
        .into_iter()
        .flatten()
        .flatten()
        .filter(|result| result.metadata().is_ok_and(|status| status.len() < 5 << 20))
    {
        figures.add(&std::fs::read_to_string(result.path()).unwrap_or_default());
    }
    figures
}

fn preview(path: &Path) -> Option<String> {
    match Format::of_file(path).ok()? {
        Format::Pdf | Format::Image => Some(path.display().to_string()),
        Format::Word | Format::PowerPoint | Format::Excel => {
            let name = format!("preview-{}.pdf", path.file_name()?.display());
            let pdf = Path::new(&std::env::var_os("SCRATCH")?).join(&name);
            let _ = std::fs::remove_file(&pdf);
            let rendered = crate::broker::kit()?
                .arg("render")
                .arg(Path::new(".").join(path))
                .arg("--pdf")
                .arg(pdf)
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .status();
            rendered.ok()?.success().then(|| format!("$SCRATCH/{name}"))
        }
        _ => None,
    }
}

fn in_words(report: &Report) -> String {
    let verdict = match report.faults.len() {
        0 => "no faults".to_owned(),
        1 => "1 fault".to_owned(),
        count => format!("{count} faults"),
    };
    let facts = if report.facts.is_empty() {
        String::new()
    } else {
        format!(" ({})", report.facts.join("; "))
    };
    let mut lines = vec![format!("{}: {verdict}{facts}.", report.file)];
    lines.extend(report.faults.iter().map(|fault| format!("- Fault: {fault}")));
    lines.extend(report.notes.iter().map(|note| format!("- Note: {note}")));
    lines.extend(
        report
            .unsourced_in_words(MOST_FIGURES_LISTED)
            .map(|figures| format!("- To confirm: {figures}")),
    );
    lines.extend(report.preview.as_ref().map(|preview| format!("- How it looks: {preview}")));
    lines.join("\n")
}
