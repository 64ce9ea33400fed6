//! The models that are ready to load, so that a later run needs no network to find them.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use alcove_protocol::{Context, Problem, Result};
use serde::{Deserialize, Serialize};

use crate::Runtime;
use crate::gguf::{self, Header};
use crate::source::{Source, short_hash};

const VERSION: u32 = 1;
const RECORD: &str = "model.json";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Installed {
    version: u32,
    pub name: String,
    /// The [`Source::version`] that it was made from.
    pub(crate) made_from: String,
    /// The first part comes first.
    pub(crate) parts: Vec<PathBuf>,
    pub(crate) projector: Option<PathBuf>,
}

impl Installed {
    pub(crate) fn new(source: &Source, parts: Vec<PathBuf>, projector: Option<PathBuf>) -> Self {
        Self {
            version: VERSION,
            name: source.name(),
            made_from: source.version(),
            parts,
            projector,
        }
    }

    fn files(&self) -> impl Iterator<Item = &PathBuf> {
        self.parts.iter().chain(&self.projector)
    }

    pub fn bytes(&self) -> u64 {
        self.files().filter_map(|file| file.metadata().ok()).map(|status| status.len()).sum()
    }

    pub(crate) fn header(&self) -> Result<Header> {
        let first = &self.parts[0];
        File::open(first)
            .and_then(|file| gguf::read_header(BufReader::new(file)))
            .with_context(|| format!("Cannot read the model {}", first.display()))
            .map_err(|problem| problem.hint("Check that the file is a whole GGUF model."))
    }
}

fn read(folder: &Path) -> Option<Installed> {
    let model: Installed = serde_json::from_slice(&fs::read(folder.join(RECORD)).ok()?).ok()?;
    (!model.parts.is_empty() && model.files().all(|file| file.exists())).then_some(model)
}

impl Runtime {
    pub fn installed_models(&self) -> Vec<Installed> {
        let folders = self.folder.join("models").read_dir().into_iter().flatten().flatten();
        let mut models: Vec<_> = folders.filter_map(|folder| read(&folder.path())).collect();
        models.sort_by(|left, right| left.name.cmp(&right.name));
        models
    }

    /// Removes what Alcove made of a model. Returns the files that lie elsewhere, which stay.
    pub fn remove_model(&self, name: &str) -> Result<Vec<PathBuf>> {
        let name = Source::parse(name).map_or_else(|_| name.to_owned(), |source| source.name());
        let folder = self.model_folder(&name);
        if !folder.exists() {
            return Err(Problem::new(format!("{name} is not installed"))
                .hint("`alcove models` lists what is."));
        }
        let elsewhere = read(&folder)
            .iter()
            .flat_map(Installed::files)
            .filter(|file| !file.starts_with(&folder))
            .cloned()
            .collect();
        self.stop_idle_engines()?;
        fs::remove_dir_all(&folder)
            .with_context(|| format!("Cannot remove {}", folder.display()))?;
        Ok(elsewhere)
    }

    pub(crate) fn installed(&self, source: &Source) -> Option<Installed> {
        read(&self.model_folder(&source.name())).filter(|model| model.made_from == source.version())
    }

    pub(crate) fn model_folder(&self, name: &str) -> PathBuf {
        self.folder.join("models").join(short_hash(name))
    }

    pub(crate) fn remember(&self, model: &Installed) -> Result<()> {
        let folder = self.model_folder(&model.name);
        let record = serde_json::to_vec_pretty(model).context("Cannot record the model")?;
        fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join(RECORD), record))
            .context("Cannot record the model")
    }
}
