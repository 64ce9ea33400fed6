use alcove_protocol::Result;

use crate::when::{self, Tense};

#[derive(Clone, clap::Args)]
pub struct Command {
    #[command(subcommand)]
    pub action: Action,
    /// Print one object a line, with all of its text
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Clone, clap::Subcommand)]
pub enum Action {
    /// Search, and fetch the best pages, and print the passages that answer each question
    Research {
        /// Each in quotes, and each about one thing
        #[arg(required = true, value_name = "QUESTION")]
        questions: Vec<String>,
        /// Pages to read for each
        #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..=10))]
        pages: u8,
        /// Tokens for each
        #[arg(long, value_name = "N", default_value_t = 1500, value_parser = clap::value_parser!(u16).range(100..))]
        tokens: u16,
        #[command(flatten)]
        filters: Filters,
    },
    /// List the results of many queries together, best first
    Search {
        /// Each in quotes
        #[arg(required = true, value_name = "QUERY")]
        queries: Vec<String>,
        /// How many results [default: 8 to 12; with --json, all]
        #[arg(long, value_name = "N")]
        limit: Option<usize>,
        #[command(flatten)]
        filters: Filters,
    },
    /// Save pages or documents as text, and print their start
    Fetch {
        /// Addresses, or ids such as w3
        #[arg(required = true, value_name = "URL")]
        targets: Vec<String>,
        /// Print the whole text
        #[arg(long)]
        all: bool,
        /// Print the page's links instead
        #[arg(long)]
        links: bool,
    },
    /// Print the parts of pages that answer a question
    Passages {
        question: String,
        /// Addresses, or ids such as w3 [default: the pages fetched so far]
        #[arg(value_name = "URL")]
        targets: Vec<String>,
        #[arg(long, value_name = "N", default_value_t = 1500, value_parser = clap::value_parser!(u16).range(100..))]
        tokens: u16,
    },
    /// List the sources that a Markdown file cites, or all that were fetched
    Sources { file: Option<std::path::PathBuf> },
}

#[derive(Clone, clap::Args)]
pub struct Filters {
    /// Only this domain
    #[arg(long, alias = "domain", value_name = "DOMAIN", value_delimiter = ',')]
    site: Vec<String>,
    /// Not this domain
    #[arg(long, value_name = "DOMAIN", value_delimiter = ',')]
    exclude: Vec<String>,
    /// From this day on, such as 2026-03-01, 30d or "last month"
    #[arg(long, alias = "since", value_name = "DAY")]
    after: Option<String>,
    /// Before this day
    #[arg(long, value_name = "DAY")]
    before: Option<String>,
}

impl Filters {
    /// Each query with these as its operators.
    pub(super) fn on(&self, queries: &[String]) -> Result<Vec<String>> {
        let mut operators =
            String::from_iter(self.site.iter().map(|site| format!(" site:{}", site.trim())));
        operators.extend(self.exclude.iter().map(|site| format!(" -site:{}", site.trim())));
        for (name, day) in [("after", &self.after), ("before", &self.before)] {
            if let Some(day) = day {
                operators += &format!(
                    " {name}:{}",
                    when::days(day, jiff::ZonedDateTime::now().date(), Tense::Past)?.start
                );
            }
        }
        Ok(queries.iter().map(|query| format!("{query}{operators}")).collect())
    }
}
