//! Installs the weights of the classifier of personal data.

use std::path::PathBuf;

use alcove_gate::Offer;
use alcove_protocol::{Problem, Result};

use crate::hub::Repository;
use crate::{Runtime, download};

const REPOSITORY: &str = "openai/privacy-filter";
const WEIGHTS: &str = "model.safetensors";

/// `None` unless the hub's cache has the weights.
pub fn installed_classifier() -> Result<Option<PathBuf>> {
    Repository::cached_file(REPOSITORY, WEIGHTS)
}

impl Runtime {
    /// With consent, unless the hub's cache has them. Then nothing leaves the machine.
    pub fn classifier(&self) -> Result<PathBuf> {
        if let Some(weights) = installed_classifier()? {
            return Ok(weights);
        }
        let repository = Repository::open(self, REPOSITORY)?;
        let names = [&WEIGHTS.to_owned()];
        let bytes = repository.missing_bytes(&names);
        download::check_space(&repository.folder(), bytes)?;
        let offer = Offer(vec![(format!("{REPOSITORY}, to find personal data"), bytes)]);
        let downloader = (bytes > 0).then(|| self.gate.download(&offer)).transpose()?;
        repository.fetch(self, downloader.as_ref(), &names)?;
        Some(repository.folder().join(WEIGHTS)).filter(|path| path.exists()).ok_or_else(|| {
            Problem::new(format!("The weights of {REPOSITORY} could not be fetched"))
                .hint("Run `alcove pii --yes` while online.")
        })
    }
}
