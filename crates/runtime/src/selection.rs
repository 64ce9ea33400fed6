//! Picks a model's files out of a repository or a folder.

use std::collections::BTreeMap;

use alcove_protocol::{Problem, Result};

/// When the person names none: about four bits loses little, and fits most.
const USUAL_QUANTISATIONS: &[&str] =
    &["Q4_K_M", "UD-Q4_K_XL", "Q4_K_S", "Q4_0", "MXFP4", "Q5_K_M", "Q6_K", "Q8_0", "BF16", "F16"];

#[derive(Debug, PartialEq)]
pub(crate) enum Selection {
    /// `parts` has the first part first.
    Gguf { parts: Vec<String>, projector: Option<String> },
    /// The weights and what describes them. Never a program.
    Safetensors(Vec<String>),
}

impl Selection {
    pub(crate) fn files(&self) -> Vec<&String> {
        match self {
            Self::Gguf { parts, projector } => parts.iter().chain(projector).collect(),
            Self::Safetensors(files) => files.iter().collect(),
        }
    }
}

/// `origin` names the repository or folder, for messages.
pub(crate) fn select(
    origin: &str,
    names: &[String],
    quantisation: Option<&str>,
) -> Result<Selection> {
    let models = gguf_models(names);
    let has = |wanted: &str| {
        let wanted = wanted.to_uppercase();
        let wanted = wanted.trim_end_matches(".GGUF");
        // The shortest name, so that `Q4_K_M` is not taken for `UD-Q4_K_M`.
        let matching = models.iter().filter(|(stem, _)| {
            stem.to_uppercase()
                .strip_suffix(wanted)
                .is_some_and(|rest| rest.is_empty() || rest.ends_with(['-', '.', '_', '/']))
        });
        matching.min_by_key(|(stem, _)| stem.len()).map(|(_, parts)| parts)
    };
    let parts = match quantisation {
        Some(wanted) => has(wanted),
        None if models.len() == 1 => models.values().next(),
        None => USUAL_QUANTISATIONS.iter().find_map(|usual| has(usual)),
    };
    if let Some(parts) = parts {
        return Ok(Selection::Gguf { parts: parts.clone(), projector: projector(names) });
    }
    if !models.is_empty() {
        let offered = models.keys().copied().collect::<Vec<_>>().join(", ");
        return Err(Problem::new(format!(
            "{origin} has no {} file. It has: {offered}",
            quantisation.unwrap_or("usual")
        ))
        .hint(
            "Name one: --model OWNER/NAME:Q8_0 for a repository, or the file itself for a folder.",
        ));
    }
    let top = || names.iter().filter(|name| !name.contains('/'));
    let is_weights = |name: &str| name.starts_with("model") && name.ends_with(".safetensors");
    if top().any(|name| name == "config.json") && top().any(|name| is_weights(name)) {
        let describes = |name: &str| {
            [".json", ".txt", ".model", ".jinja", ".tiktoken"].iter().any(|end| name.ends_with(end))
        };
        return Ok(Selection::Safetensors(
            top().filter(|name| is_weights(name) || describes(name)).cloned().collect(),
        ));
    }
    Err(Problem::new(format!("{origin} holds no model that Alcove can use")).hint(
        "It needs a .gguf file, or config.json with model*.safetensors and the tokenizer's files.",
    ))
}

/// The parts of the model that `file` belongs to, and the projector if it can be no other model's.
pub(crate) fn select_file(file: &str, siblings: &[String]) -> Selection {
    let models = gguf_models(siblings);
    let parts = models.values().find(|parts| parts.iter().any(|part| part == file)).cloned();
    let alone = parts.is_some() && models.len() == 1;
    Selection::Gguf {
        parts: parts.unwrap_or_else(|| vec![file.to_owned()]),
        projector: projector(siblings).filter(|_| alone),
    }
}

/// Each model's parts, by its name without `-00001-of-00003.gguf`.
fn gguf_models(names: &[String]) -> BTreeMap<&str, Vec<String>> {
    let mut models: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let is_helper = |name: &str| {
        ["mmproj", "imatrix", "mtp-"].iter().any(|mark| file_name(name).starts_with(mark))
            || is_projector(name)
    };
    for name in names.iter().filter(|name| !is_helper(name)) {
        let Some(stem) = name.strip_suffix(".gguf") else { continue };
        let numbered = stem.rsplit_once("-of-").and_then(|(start, _)| start.rsplit_once('-'));
        let stem = numbered
            .filter(|(_, part)| part.len() == 5 && part.parse::<u32>().is_ok())
            .map_or(stem, |(stem, _)| stem);
        models.entry(stem).or_default().push(name.clone());
    }
    models.values_mut().for_each(|parts| parts.sort());
    models
}

fn projector(names: &[String]) -> Option<String> {
    let precision = |name: &&String| {
        ["-f16", "bf16", "q8_0", ""].iter().position(|mark| file_name(name).contains(mark))
    };
    names.iter().filter(|name| is_projector(name)).min_by_key(precision).cloned()
}

fn is_projector(name: &str) -> bool {
    name.ends_with(".gguf") && file_name(name).contains("mmproj")
}

fn file_name(path: &str) -> String {
    path.rsplit('/').next().unwrap_or(path).to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<String> {
        text.split_whitespace().map(str::to_owned).collect()
    }

    fn files(listing: &str, quantisation: Option<&str>) -> Result<Vec<String>> {
        Ok(select("it", &names(listing), quantisation)?.files().into_iter().cloned().collect())
    }

    const REPOSITORY: &str = "M-UD-Q4_K_M.gguf M-Q4_K_M.gguf M-IQ4_0.gguf BF16/M-BF16-00002-of-00002.gguf BF16/M-BF16-00001-of-00002.gguf \
                              mmproj-BF16.gguf mmproj-F16.gguf imatrix.gguf README.md";

    #[test]
    fn a_quantisation_is_matched_whole_and_brings_its_parts_and_projector() {
        assert_eq!(files(REPOSITORY, None).unwrap(), names("M-Q4_K_M.gguf mmproj-F16.gguf"));
        assert_eq!(files(REPOSITORY, Some("ud-q4_k_m")).unwrap()[0], "M-UD-Q4_K_M.gguf");
        assert_eq!(
            files(REPOSITORY, Some("BF16")).unwrap()[..2],
            names("BF16/M-BF16-00001-of-00002.gguf BF16/M-BF16-00002-of-00002.gguf")
        );
        assert!(files(REPOSITORY, Some("Q4_0")).unwrap_err().cause.contains("M-IQ4_0"));
    }

    #[test]
    fn no_program_or_pickle_comes_with_safetensors() {
        let listing = "config.json model.safetensors modeling_x.py pytorch_model.bin tokenizer.json onnx/config.json";
        assert_eq!(
            files(listing, None).unwrap(),
            names("config.json model.safetensors tokenizer.json")
        );
        assert!(files("config.json pytorch_model.bin", None).is_err());
    }

    #[test]
    fn a_projector_among_several_models_is_nobodys() {
        assert_eq!(select_file("a.gguf", &names("a.gguf mmproj.gguf")).files().len(), 2);
        assert_eq!(select_file("a.gguf", &names("a.gguf b.gguf mmproj.gguf")).files().len(), 1);
    }
}
