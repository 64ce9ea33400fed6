use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use alcove_documents::Text;
use alcove_pii::{Finding, Placeholders, Scanner};
use alcove_protocol::{Context, Problem, Result};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::app::App;
use crate::cli::CommonFlags;
use crate::terminal;

const LARGEST_INPUT: u64 = 20_000_000;
/// Lines of JSON that are scanned, and answered, together.
const BATCH: usize = 500;

#[derive(clap::Args)]
pub struct Pii {
    /// A text file [default: standard input]
    file: Option<PathBuf>,
    /// Print the text with placeholders, in place of a list
    #[arg(long, conflicts_with = "jsonl")]
    mask: bool,
    /// Read {"text"} lines, and print a {"spans"} line for each
    #[arg(long)]
    jsonl: bool,
    #[command(flatten)]
    flags: CommonFlags,
}

#[derive(Deserialize)]
struct Record {
    text: String,
}

impl Pii {
    pub fn run(self) -> Result<()> {
        // Before the app takes Ctrl-C over.
        let input = self.input();
        let app = App::new(&self.flags)?;
        // Whatever the input turned out to be.
        if self.flags.yes {
            app.runtime().classifier()?;
        }
        let input = input?;
        let records = self.jsonl.then(|| records(&input)).transpose()?;
        let mut scanner = Scanner::open(&app.runtime().classifier()?, &app.settings.confidential)?;
        if let Some(records) = records {
            for batch in records.chunks(BATCH) {
                let texts = Vec::from_iter(batch.iter().map(|record| &*record.text));
                for (text, findings) in texts.iter().zip(scanner.scan(&texts, &app.cancel)?) {
                    terminal::print(&format!("{}\n", json!({"spans": spans(text, &findings)})));
                }
            }
            return Ok(());
        }
        let findings = scanner.scan(&[&input], &app.cancel)?.concat();
        terminal::print_text(&if self.mask {
            Placeholders::default().mask(&input, &findings)
        } else {
            list(&input, &findings)
        });
        terminal::print_aside(&format!(
            "Found {}. It can miss names and addresses, and cannot see a business secret.\n",
            findings.len()
        ));
        Ok(())
    }

    fn input(&self) -> Result<String> {
        let source: Box<dyn Read> =
            match self.file.as_ref().filter(|path| path.as_os_str() != "-") {
                Some(path) => Box::new(
                    std::fs::File::open(self.flags.workspace()?.join(path))
                        .with_context(|| format!("Cannot open {}", path.display()))?,
                ),
                None if !std::io::stdin().is_terminal() => Box::new(std::io::stdin()),
                None if self.flags.yes => Box::new(std::io::empty()),
                None => {
                    return Err(Problem::new("There is no text to scan")
                        .hint("Name a file, or pipe text in."));
                }
            };
        let mut bytes = Vec::new();
        source.take(LARGEST_INPUT + 1).read_to_end(&mut bytes).context("Cannot read the text")?;
        if bytes.len() as u64 > LARGEST_INPUT {
            return Err(
                Problem::new("The text is over the limit of 20 MB").hint("Scan it in parts.")
            );
        }
        let text = Text::decode(&bytes);
        // A PDF can look like text, and keep all its words packed away.
        if text.is_binary() || bytes.starts_with(b"%PDF-") {
            return Err(Problem::new("This is not plain text")
                .hint("For a document: alcove read --all FILE | alcove pii"));
        }
        Ok(text.content)
    }
}

fn records(input: &str) -> Result<Vec<Record>> {
    let lines = input.lines().zip(1..).filter(|(line, _)| !line.trim().is_empty());
    let record = |(line, number): (&str, usize)| {
        serde_json::from_str(line)
            .with_context(|| format!("Cannot read line {number}"))
            .map_err(|problem| problem.hint(r#"Each line must be like {"text": "..."}."#))
    };
    lines.map(record).collect()
}

/// With offsets in characters.
fn spans(text: &str, findings: &[Finding]) -> Vec<Value> {
    let (mut byte, mut count) = (0, 0);
    let mut offset = |to: usize| {
        count += text[std::mem::replace(&mut byte, to)..to].chars().count();
        count
    };
    findings.iter().map(|Finding { place, kind }| json!({"start": offset(place.start), "end": offset(place.end), "kind": kind})).collect()
}

fn list(text: &str, findings: &[Finding]) -> String {
    let (mut byte, mut line) = (0, 1);
    let entry = |Finding { place, kind }: &Finding| {
        line += text[std::mem::replace(&mut byte, place.start)..place.start].matches('\n').count();
        format!(
            "{line}\t{}\t{}\n",
            format!("{kind:?}").to_lowercase(),
            terminal::one_line(&text[place.clone()], 200)
        )
    };
    findings.iter().map(entry).collect()
}
