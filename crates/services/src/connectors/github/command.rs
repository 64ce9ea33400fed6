use std::str::FromStr;

use alcove_protocol::Problem;

use crate::connectors::listing::{Body, Paging};

#[derive(Clone, clap::Subcommand)]
pub enum Action {
    /// Search issues, or pull requests, code or repositories
    Search {
        /// With GitHub's qualifiers, such as is:open or author:anna
        #[arg(required = true)]
        words: Vec<String>,
        #[arg(long, value_name = "OWNER/NAME")]
        repo: Option<Repo>,
        #[arg(long, default_value = "issues", value_parser = ["issues", "prs", "code", "repos"])]
        kind: String,
        #[command(flatten)]
        paging: Paging,
    },
    /// List a repository's issues
    Issues(Several),
    /// List its pull requests
    #[command(alias = "pulls")]
    Prs(Several),
    /// Print an issue or a pull request, with its comments
    Issue {
        #[command(flatten)]
        item: Item,
        /// Cut no text short
        #[arg(long)]
        all: bool,
        #[command(flatten)]
        paging: Paging,
    },
    /// Print a pull request, with a summary of its files
    #[command(alias = "pull")]
    Pr {
        #[command(flatten)]
        item: Item,
        #[arg(long)]
        all: bool,
    },
    /// Print a pull request's changes, as far as they fit
    Diff {
        #[command(flatten)]
        item: Item,
        /// Only the files whose path has this in it
        #[arg(long, value_name = "PATH")]
        file: Option<String>,
        #[arg(long)]
        all: bool,
    },
    /// List a pull request's reviews, and their comments
    Reviews(Item),
    /// List a pull request's checks, failed ones first
    Checks(Item),
    /// Print a file, or list a folder
    File {
        repo: Repo,
        #[arg(default_value = "")]
        path: String,
        /// A branch, a tag or a commit
        #[arg(long = "ref", default_value = "")]
        revision: String,
        #[arg(long)]
        all: bool,
    },
    /// List unread notifications
    Notifications(Paging),
    /// Comment on an issue or a pull request
    Comment {
        #[command(flatten)]
        item: Item,
        #[command(flatten)]
        body: Body,
    },
    /// Open an issue, or with --head and --base, a pull request
    Create {
        repo: Repo,
        #[arg(long)]
        title: String,
        #[command(flatten)]
        body: Body,
        #[arg(long, value_name = "BRANCH", requires = "base")]
        head: Option<String>,
        #[arg(long, value_name = "BRANCH", requires = "head")]
        base: Option<String>,
    },
}

#[derive(Clone, clap::Args)]
pub struct Several {
    pub(super) repo: Repo,
    #[arg(long, default_value = "open", value_parser = ["open", "closed", "all"])]
    pub(super) state: String,
    #[command(flatten)]
    pub(super) paging: Paging,
}

#[derive(Clone, clap::Args)]
pub struct Item {
    /// Such as owner/name#12, or its address
    #[arg(value_name = "OWNER/NAME#N")]
    pub(super) repo: Repo,
    #[arg(hide = true)]
    number: Option<String>,
}

/// With the number that followed it, if one did.
#[derive(Clone)]
pub struct Repo {
    owner: String,
    name: String,
    number: Option<u64>,
}

impl FromStr for Repo {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let path =
            text.split_once("://").map_or(text.trim_start_matches("github.com/"), |(_, rest)| {
                rest.split_once('/').unwrap_or_default().1
            });
        let mut parts = path.split(['/', '#', '?']);
        let mut name = || {
            parts.next().filter(|name| {
                name.contains(char::is_alphanumeric)
                    && name
                        .bytes()
                        .all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
            })
        };
        let (owner, name) =
            name().zip(name()).ok_or("write it like owner/name, or owner/name#12")?;
        Ok(Self {
            owner: owner.to_owned(),
            name: name.trim_end_matches(".git").to_owned(),
            number: parts.find_map(|part| part.parse().ok()),
        })
    }
}

impl std::fmt::Display for Repo {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}/{}", self.owner, self.name)
    }
}

impl Repo {
    pub(super) fn path<'a>(&'a self, rest: &[&'a str]) -> Vec<&'a str> {
        [&["repos", &self.owner, &self.name], rest].concat()
    }
}

impl Item {
    pub(super) fn number(&self) -> Result<String, Problem> {
        let number = self.repo.number.or(self
            .number
            .as_ref()
            .and_then(|number| number.trim_start_matches('#').parse().ok()));
        number.map(|number| number.to_string()).ok_or_else(|| {
            Problem::new("There is no number").hint(format!("Write it like {}#12.", self.repo))
        })
    }
}

impl Action {
    pub(crate) fn files(&self) -> Vec<String> {
        match self {
            Self::Comment { body, .. } | Self::Create { body, .. } => Vec::from_iter(body.file()),
            _ => Vec::new(),
        }
    }
}
