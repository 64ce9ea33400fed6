use std::collections::{BTreeMap, BTreeSet};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use alcove_gate::Mode;
use alcove_protocol::{Context, Problem, Result};
use alcove_sandbox::Limits;
use alcove_services::connectors::Account;
use alcove_services::{advisor, mcp, web};
use alcove_store::{Capacity, ModelChoice};
use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

/// `settings.toml` in `ALCOVE_HOME`. Nothing is ever read from a workspace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    version: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub trusted: BTreeSet<String>,
    /// The workspaces whose own skills are loaded.
    #[serde(skip_serializing_if = "is_default")]
    pub trusted_folders: BTreeSet<PathBuf>,
    /// Masked as personal data is.
    #[serde(skip_serializing_if = "is_default")]
    pub confidential: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    keep_warm_seconds: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    offer_native_engine: Option<bool>,
    #[serde(skip_serializing_if = "is_default")]
    pub model: ModelChoice,
    #[serde(skip_serializing_if = "is_default")]
    pub undo: Capacity,
    #[serde(skip_serializing_if = "is_default")]
    tools: Tools,
    #[serde(skip_serializing_if = "is_default")]
    pub toolbox: Toolbox,
    pub advisor: Option<advisor::Settings>,
    pub web: Option<web::Settings>,
    #[serde(skip_serializing_if = "is_default")]
    pub accounts: Vec<Account>,
    #[serde(skip_serializing_if = "is_default")]
    pub mcp: BTreeMap<String, mcp::Server>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Toolbox {
    /// Whether it is offered together with a model.
    pub offer: bool,
    /// From conda-forge, besides Alcove's own.
    pub packages: Vec<String>,
}

impl Default for Toolbox {
    fn default() -> Self {
        Self { offer: true, packages: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Tools {
    seconds: Option<u32>,
    memory: Option<ByteSize>,
    processes: Option<u32>,
    file_size: Option<ByteSize>,
    output: Option<ByteSize>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Settings {
    pub fn path(home: &Path) -> PathBuf {
        crate::home::SETTINGS.within(home)
    }

    pub fn load(home: &Path) -> Result<Self> {
        let path = Self::path(home);
        let text = match std::fs::read_to_string(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Self::default()),
            other => other.with_context(|| format!("Cannot read {}", path.display()))?,
        };
        let unreadable = |error: toml::de::Error| {
            Problem::new(format!(
                "{} has a mistake: {}",
                path.display(),
                error.to_string().trim_end()
            ))
            .hint("Correct it, or delete the file to use the defaults.")
        };
        let table: toml::Table = text.parse().map_err(unreadable)?;
        if table
            .get("version")
            .and_then(toml::Value::as_integer)
            .is_some_and(|version| version > VERSION.into())
        {
            return Err(Problem::new(format!("A newer Alcove wrote {}", path.display()))
                .hint("Upgrade Alcove to use it."));
        }
        toml::from_str(&text).map_err(unreadable)
    }

    /// Changes the saved settings whole or not at all, and after any other run that is doing so.
    pub fn update(home: &Path, change: impl FnOnce(&mut Self)) -> Result<()> {
        let what = || format!("Cannot save {}", Self::path(home).display());
        let folder = std::fs::create_dir_all(home)
            .and_then(|()| std::fs::File::open(home))
            .with_context(what)?;
        folder.lock().with_context(what)?;
        let mut settings = Self { version: VERSION, ..Self::load(home)? };
        change(&mut settings);
        let text = toml::to_string(&settings).with_context(what)?;
        let mut file = tempfile::NamedTempFile::new_in(home)
            .with_context(what)
            .map_err(Problem::in_own_folder)?;
        file.write_all(text.as_bytes())
            .and_then(|()| file.as_file().sync_data())
            .with_context(what)?;
        file.persist(Self::path(home)).map(drop).with_context(what)
    }

    /// The outside features that are on.
    pub fn features(&self) -> BTreeMap<String, Mode> {
        let advisor =
            self.advisor.iter().map(|advisor| (advisor::FEATURE.to_owned(), advisor.approve));
        let web = self.web.iter().map(|web| (web::FEATURE.to_owned(), web.approve));
        // Connecting approves reading.
        let connected = self
            .accounts
            .iter()
            .flat_map(|account| &account.features)
            .map(|feature| (feature.clone(), Mode::Auto));
        advisor.chain(web).chain(connected).collect()
    }

    pub fn offers_native_engine(&self) -> bool {
        self.offer_native_engine.unwrap_or(true)
    }

    pub fn keep_warm(&self) -> Duration {
        Duration::from_secs(self.keep_warm_seconds.unwrap_or(600))
    }

    pub fn tool_limits(&self) -> Limits {
        let (usual, tools) = (Limits::default(), &self.tools);
        Limits {
            time: tools.seconds.map_or(usual.time, |seconds| Duration::from_secs(seconds.into())),
            memory_bytes: tools.memory.map(|size| size.0),
            processes: tools.processes.map_or(usual.processes, u64::from),
            file_bytes: tools.file_size.map_or(usual.file_bytes, |size| size.0),
            output_bytes: tools.output.map_or(usual.output_bytes, |size| size.0),
            ..usual
        }
    }
}
