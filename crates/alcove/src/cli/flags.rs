//! The flags that several commands share.

use std::path::PathBuf;
use std::time::Duration;

use alcove_agent::Without;
use alcove_protocol::{Context, Effort, Result};
use alcove_services::connectors::GRANTS;
use alcove_store::ModelChoice;
use clap::{Args, ValueEnum};

/// Taken by every command.
#[derive(Args, Clone, Default)]
pub struct CommonFlags {
    /// The folder to work in [default: the current one]
    #[arg(short = 'C', value_name = "DIR", global = true)]
    pub folder: Option<PathBuf>,
    /// Let nothing leave this machine, downloads included
    #[arg(long, global = true)]
    pub offline: bool,
    /// Agree to downloads (never to sending data)
    #[arg(long, short, global = true)]
    pub yes: bool,
    /// Approve one kind of action for this run, such as web, mail:send or mcp:NAME
    #[arg(long, value_name = "GRANT", global = true, value_parser = parse_grant)]
    pub allow: Vec<String>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Model")]
pub struct ModelFlags {
    /// A catalogue name, a Hugging Face repository, a GGUF file or a model folder; with --server, the server's name for it
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// A server of your own, such as http://127.0.0.1:8000/v1
    #[arg(long, value_name = "URL")]
    server: Option<String>,
    /// A file that holds the server's key
    #[arg(long, value_name = "FILE")]
    key_file: Option<PathBuf>,
    /// The context window [default: the largest that fits]
    #[arg(long, value_name = "TOKENS", value_parser = clap::value_parser!(u32).range(2048..))]
    context: Option<u32>,
    /// How much the model reasons: off, low, medium or high [default: medium]
    #[arg(long, value_name = "LEVEL")]
    effort: Option<Effort>,
}

#[derive(Args, Clone, Default)]
#[command(next_help_heading = "Sandbox")]
pub struct GrantFlags {
    /// Let tools read this folder or file too
    #[arg(long, value_name = "PATH")]
    pub read: Vec<PathBuf>,
    /// Let tools change this folder too, with undo
    #[arg(long, value_name = "DIR")]
    pub write: Vec<PathBuf>,
    /// Let tools use the network for this run. Alcove cannot see what they send
    #[arg(long)]
    pub network: bool,
    /// In a container only: let tools change all of it, use the network, and leave servers running
    #[arg(long, conflicts_with_all = ["read", "write"])]
    pub whole_container: bool,
}

#[derive(Args, Clone)]
pub struct TurnFlags {
    #[command(flatten)]
    pub common: CommonFlags,
    /// Stop after this many requests to the model
    #[arg(long, value_name = "N", default_value_t = alcove_agent::Limits::default().steps, value_parser = clap::value_parser!(u32).range(1..))]
    pub max_steps: u32,
    /// Stop after this many tokens, prompts and replies together
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub max_tokens: Option<u64>,
    /// Stop after this long: seconds, or such as 20m or 1h30m
    #[arg(long, value_name = "TIME", value_parser = parse_duration)]
    pub max_time: Option<Duration>,
    /// The model takes images, though its server does not say so
    #[arg(long)]
    pub vision: bool,
    /// Leave out these parts of the harness, to measure what each adds
    #[arg(long, value_name = "PARTS", value_delimiter = ',')]
    without: Vec<Part>,
    #[command(flatten)]
    pub model: ModelFlags,
    #[command(flatten)]
    pub grants: GrantFlags,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Verification,
    Skills,
    Compaction,
}

impl TurnFlags {
    pub fn model_over(&self, earlier: &ModelChoice) -> Result<ModelChoice> {
        let choice = self.model.over(earlier)?;
        Ok(ModelChoice { vision: choice.vision || self.vision, ..choice })
    }

    pub fn without(&self) -> Without {
        Without {
            verification: self.without.contains(&Part::Verification),
            skills: self.without.contains(&Part::Skills),
            compaction: self.without.contains(&Part::Compaction),
        }
    }
}

fn parse_grant(text: &str) -> Result<String, String> {
    let grant = text.to_lowercase();
    match grant.split_once(':') {
        Some(("host", host)) => alcove_gate::host_name(host)
            .map(|host| format!("host:{host}"))
            .map_err(|problem| problem.cause),
        None if ["advisor", "web"].contains(&&*grant) => Ok(grant),
        Some(("mcp", name)) if !name.is_empty() => Ok(grant),
        _ if GRANTS.contains(&&*grant) => Ok(grant),
        _ => Err(format!(
            "the grants are: advisor, web, host:NAME, {}, mcp:NAME and mcp:NAME:TOOL",
            GRANTS.join(", ")
        )),
    }
}

fn parse_duration(text: &str) -> Result<Duration, &'static str> {
    let with_unit = if text.parse::<f64>().is_ok() { format!("{text}s") } else { text.to_owned() };
    let duration = with_unit
        .parse::<jiff::SignedDuration>()
        .ok()
        .and_then(|duration| Duration::try_from(duration).ok());
    duration
        .filter(|duration| !duration.is_zero())
        .ok_or("give seconds, or a time such as 20m or 1h30m")
}

impl CommonFlags {
    /// Free of links.
    pub fn workspace(&self) -> Result<PathBuf> {
        let folder = self.folder.clone().unwrap_or_else(|| ".".into());
        let resolved = folder
            .canonicalize()
            .with_context(|| format!("Cannot open the folder {}", folder.display()));
        resolved.map_err(|problem| problem.hint("Check the path, or create the folder first."))
    }
}

impl GrantFlags {
    /// `None` if there are none.
    pub fn as_typed(&self) -> Option<String> {
        let paths = [("--read", &self.read), ("--write", &self.write)];
        let paths = paths.iter().flat_map(|(flag, paths)| {
            paths.iter().map(move |path| format!("{flag} {}", path.display()))
        });
        paths
            .chain(self.network.then(|| "--network".to_owned()))
            .chain(self.whole_container.then(|| "--whole-container".to_owned()))
            .reduce(|all, flag| format!("{all} {flag}"))
    }
}

impl ModelFlags {
    /// A name as --model takes it, or an address as --server does.
    pub fn naming(text: &str) -> Self {
        let (server, model) = if text.contains("://") {
            (Some(text.to_owned()), None)
        } else {
            (None, Some(text.to_owned()))
        };
        Self { server, model, ..Self::default() }
    }

    /// Whether they name neither a model nor a server.
    pub fn is_empty(&self) -> bool {
        self.model.is_none() && self.server.is_none()
    }

    /// These flags laid over an earlier choice. A key never follows to another server.
    pub fn over(&self, earlier: &ModelChoice) -> Result<ModelChoice> {
        let Self { model, server, key_file, context, effort } = self.clone();
        let key_file =
            key_file.map(std::path::absolute).transpose().context("Cannot find the key file")?;
        let same_server = server.is_none() || server == earlier.server;
        // A file or a catalogue name means Alcove's own engine, whatever server was saved.
        let names_local_model =
            server.is_none() && model.as_deref().is_some_and(alcove_runtime::is_local_model);
        let base = if same_server && !names_local_model {
            earlier.clone()
        } else {
            ModelChoice { effort: earlier.effort, ..ModelChoice::default() }
        };
        let same_model = model.is_none() || model == base.model;
        Ok(ModelChoice {
            model: model.or(base.model),
            server: server.or(base.server),
            key_file: key_file.or(base.key_file),
            context: context.or(base.context.filter(|_| same_model)),
            effort: effort.or(base.effort),
            vision: base.vision && same_model,
        })
    }
}
