//! `alcove map`: one question to each of many files or rows. It runs inside the sandbox, and asks
//! the harness for each answer.

mod answers;
mod fields;
mod items;
mod table;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};

use alcove_documents::Scans;
use alcove_protocol::{BrokerRequest, Capacity, Context, Problem, Result, parallel, tokens};
use alcove_sandbox::ask_harness;
use serde::{Deserialize, Serialize};

use crate::terminal;
use answers::Asker;
use fields::Field;
use items::Item;
use table::{Row, Table};

const HELPER: &str = "__map";
/// In tokens. Small models find things less well in more.
const LONGEST_PART: usize = 12_000;
const SHORTEST_PART: usize = 300;
/// After so many in a row, the model is taken to be gone, and the rest are not asked.
const MOST_FAILURES: usize = 5;
const INCOMPLETE: u8 = 3;

#[derive(clap::Args, Clone, Serialize, Deserialize)]
pub struct Mapping {
    /// What to find in each
    question: String,
    /// Files, or folders of them
    #[arg(required = true)]
    #[serde(skip)]
    files: Vec<PathBuf>,
    /// A column to fill. TYPE is text, number, date, yesno, or choices such as low/high [default: answer:text]
    #[arg(long = "field", value_name = "NAME:TYPE[:HINT]")]
    fields: Vec<Field>,
    /// Ask of each row of one table
    #[arg(long)]
    rows: bool,
    /// The sheet that has those rows
    #[arg(long, value_name = "NAME", requires = "rows")]
    sheet: Option<String>,
    /// Write the table to this CSV file, and print only a summary
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
}

/// Runs a `Mapping` that the person gave outside the sandbox.
pub fn run_helper(arguments: &[OsString]) -> Option<ExitCode> {
    let [helper, mapping, files @ ..] = arguments else { return None };
    let mut mapping: Mapping =
        (helper == HELPER).then(|| serde_json::from_slice(mapping.as_encoded_bytes()).ok())??;
    mapping.files = files.iter().map(PathBuf::from).collect();
    Some(mapping.run().inspect_err(terminal::show_problem).unwrap_or(ExitCode::FAILURE))
}

struct Job<'a> {
    asker: Asker<'a>,
    budget: usize,
    scans: Scans<'a>,
    failures: AtomicUsize,
}

impl Mapping {
    /// For `run_helper`. The files go one by one: an argument has a limit, and JSON takes only text.
    pub fn arguments(&self) -> Result<Vec<OsString>> {
        let rest = serde_json::to_string(self).context("Cannot encode the request")?;
        let files = self.files.iter().map(OsString::from);
        Ok([HELPER.into(), rest.into()].into_iter().chain(files).collect())
    }

    pub fn run(mut self) -> Result<ExitCode> {
        self.fields.extend(self.fields.is_empty().then(Field::answer));
        if let Some(twice) = self.fields.iter().enumerate().find(|(index, field)| {
            self.fields[..*index].iter().any(|other| other.name == field.name)
        }) {
            return Err(Problem::new(format!("Two fields are called {}", twice.1.name))
                .hint("Give each its own name."));
        }
        let (header, items) =
            items::list(&self.files, self.rows, self.sheet.as_deref(), self.out.as_deref())?;
        if let Some(Field { name, .. }) =
            self.fields.iter().find(|field| header.contains(&field.name))
        {
            return Err(Problem::new(format!("The table has a column {name} already"))
                .hint("Give the new one another name, with --field."));
        }
        let capacity: Capacity = ask_harness(&BrokerRequest::Capacity)?;
        let asker = Asker { question: &self.question, fields: &self.fields };
        let room = (capacity.window * 4 / 5)
            .saturating_sub(tokens::estimate(&asker.system()) + asker.longest_reply());
        if room < SHORTEST_PART {
            return Err(Problem::new("The question and its fields leave no room for the text")
                .hint("Ask for fewer fields at once, or use a larger --context."));
        }
        self.out.as_deref().map(table::check_destination).transpose()?;
        let job = Job {
            asker,
            budget: room.min(LONGEST_PART),
            scans: Scans::Recognise(&crate::reading::tesseract),
            failures: AtomicUsize::new(0),
        };
        let table = Table {
            header,
            fields: &self.fields,
            has_pages: items[0].has_pages(),
            rows: job.rows(&items, capacity.model.slots),
        };
        match &self.out {
            Some(path) => {
                std::fs::write(path, table.csv()?)
                    .with_context(|| format!("Cannot write {}", path.display()))?;
                terminal::print(&format!(
                    "Wrote {}: {} rows.\n{}\n",
                    path.display(),
                    items.len(),
                    table.summary()
                ));
            }
            None => {
                terminal::print(&String::from_utf8_lossy(&table.csv()?));
                terminal::print_aside(&(table.summary() + "\n"));
            }
        }
        Ok(if table.rows.iter().all(|row| row.problems.is_empty()) {
            ExitCode::SUCCESS
        } else {
            INCOMPLETE.into()
        })
    }
}

impl Job<'_> {
    fn rows(&self, items: &[Item], slots: usize) -> Vec<Row> {
        let done = AtomicUsize::new(0);
        parallel::each(items.iter().collect(), slots, |item| {
            let row = self.row(item);
            crate::reading::show_progress(done.fetch_add(1, Ordering::Relaxed) + 1, items.len());
            row
        })
    }

    /// If any part fails the whole item does, since that part might have disagreed.
    fn row(&self, item: &Item) -> Row {
        let mut problems = Vec::new();
        let entries = item
            .parts(self.budget, self.scans, &mut problems)
            .map_err(|why| why.cause)
            .and_then(|parts| {
                let mut found = Vec::from_iter(self.asker.fields.iter().map(|_| Vec::new()));
                for part in parts {
                    if self.failures.load(Ordering::Relaxed) >= MOST_FAILURES {
                        return Err(
                            "it was not asked, as the model had stopped answering".to_owned()
                        );
                    }
                    let name = if item.has_pages() { &item.cells[0] } else { "a table" };
                    let answers = self
                        .asker
                        .ask(name, &part)
                        .inspect_err(|_| _ = self.failures.fetch_add(1, Ordering::Relaxed))
                        .map_err(|why| why.cause)?;
                    self.failures.store(0, Ordering::Relaxed);
                    found.iter_mut().zip(answers?).for_each(|(all, answer)| all.extend(answer));
                }
                Ok(found.into_iter().map(answers::entry).collect())
            });
        let entries = entries.map_err(|why| problems.insert(0, why)).unwrap_or_default();
        Row { cells: item.cells.clone(), entries, problems }
    }
}
