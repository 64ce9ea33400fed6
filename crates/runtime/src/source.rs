use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use alcove_protocol::{Context, Problem, Result};
use sha2::{Digest, Sha256};

use crate::catalogue::{Catalogue, CatalogueModel};

/// What `--model` named.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    Catalogue(&'static CatalogueModel),
    /// `OWNER/NAME`, or `OWNER/NAME:QUANTISATION`.
    Hub {
        repository: String,
        quantisation: Option<String>,
    },
    /// A GGUF file, or a folder of GGUF or safetensors files.
    Local(PathBuf),
}

impl Source {
    pub(crate) fn parse(text: &str) -> Result<Self> {
        if let Some(model) = Catalogue::built_in().find(text) {
            return Ok(Self::Catalogue(model));
        }
        if Path::new(text).exists() {
            // Links stay: in the hub's cache, a file's real name says nothing about it.
            let path = std::path::absolute(text).with_context(|| format!("Cannot open {text}"))?;
            return Ok(Self::Local(path.components().collect()));
        }
        let name = ["https://huggingface.co/", "huggingface.co/", "hf.co/"]
            .iter()
            .find_map(|prefix| text.strip_prefix(prefix))
            .unwrap_or(text);
        let (repository, quantisation) = name
            .split_once(':')
            .map_or((name, None), |(repository, rest)| (repository, Some(rest.to_owned())));
        let repository = repository.trim_end_matches('/');
        let is_word = |word: &str| {
            word.starts_with(|first: char| first.is_ascii_alphanumeric())
                && word
                    .chars()
                    .all(|letter| letter.is_ascii_alphanumeric() || "-_.".contains(letter))
        };
        if repository.split_once('/').is_some_and(|(owner, name)| is_word(owner) && is_word(name))
            && !repository.ends_with(".gguf")
        {
            return Ok(Self::Hub { repository: repository.to_owned(), quantisation });
        }
        Err(Problem::new(format!("`{text}` is not a catalogue model, a Hugging Face repository (OWNER/NAME), or a file or folder that exists"))
            .hint("`alcove models` lists the catalogue. For a model on a server of your own, add --server URL."))
    }

    /// A name that `--model` takes, from any folder.
    pub(crate) fn name(&self) -> String {
        match self {
            Self::Catalogue(model) => model.name.clone(),
            Self::Hub { repository, quantisation: None } => repository.clone(),
            Self::Hub { repository, quantisation: Some(quantisation) } => {
                format!("{repository}:{quantisation}")
            }
            Self::Local(path) => path.to_string_lossy().into_owned(),
        }
    }

    /// Changes when a local model's files do.
    pub(crate) fn version(&self) -> String {
        let Self::Local(path) = self else { return String::new() };
        let mut files: Vec<_> = path
            .read_dir()
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .chain([path.clone()])
            .collect();
        files.sort();
        let stamps = files.iter().filter_map(|file| {
            let status = file.metadata().ok().filter(|status| status.is_file())?;
            Some((file, status.len(), status.mtime(), status.mtime_nsec()))
        });
        short_hash(&format!("{:?}", Vec::from_iter(stamps)))
    }
}

pub(crate) fn short_hash(text: &str) -> String {
    hex::encode(&Sha256::digest(text)[..6])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_taken_as_people_paste_them() {
        let name = |text| Source::parse(text).map(|source| source.name()).ok();
        assert_eq!(name("Qwen3.5-9B").unwrap(), "qwen3.5-9b");
        assert_eq!(name("https://huggingface.co/a/b-GGUF/").unwrap(), "a/b-GGUF");
        assert_eq!(name("hf.co/a/b:Q8_0").unwrap(), "a/b:Q8_0");
        for wrong in ["llama", "models/missing.gguf", "../a/missing", "a/b/c", "a/b?x=1", ""] {
            assert_eq!(name(wrong), None, "{wrong}");
        }
    }
}
