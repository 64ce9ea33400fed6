use std::collections::HashMap;
use std::sync::LazyLock;

use alcove_protocol::{Effort, Sampling, Tuning};
use bytesize::ByteSize;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::fit::Needs;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    /// Best first.
    #[serde(rename = "model")]
    pub models: Vec<CatalogueModel>,
    #[serde(rename = "family")]
    families: Vec<Family>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CatalogueModel {
    pub name: String,
    pub repository: String,
    pub quantisation: String,
    weights: ByteSize,
    projector: ByteSize,
    cache_per_token: ByteSize,
    pub minimum_build: u32,
    pub(crate) pace: Pace,
}

/// Where a model runs fast enough to be worth choosing.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Pace {
    /// Only wholly on a GPU.
    NeedsGpu,
    /// Best wholly on a GPU, but bearable without.
    Dense,
    /// Few parameters are active, so ordinary memory will do.
    Sparse,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Family {
    matches: String,
    thinking: Option<Sampling>,
    plain: Option<Sampling>,
    #[serde(default)]
    template: Map<String, Value>,
    effort: HashMap<Effort, Map<String, Value>>,
}

impl Catalogue {
    pub fn built_in() -> &'static Self {
        static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
            toml::from_str(include_str!("../data/catalogue.toml"))
                .expect("the tests parse this file")
        });
        &CATALOGUE
    }

    pub fn find(&self, name: &str) -> Option<&CatalogueModel> {
        self.models.iter().find(|model| model.name.eq_ignore_ascii_case(name))
    }

    /// The sampling and template settings for a model, going by its name.
    pub fn tuning(&self, model: &str, effort: Option<Effort>) -> Tuning {
        let name = model.to_lowercase().replace(['-', '_', ' '], "");
        let Some(family) = self.families.iter().find(|family| name.contains(&family.matches))
        else {
            return Tuning { effort, ..Tuning::default() };
        };
        let level = effort.unwrap_or_default();
        let mut template_arguments = family.template.clone();
        template_arguments.extend(family.effort.get(&level).cloned().unwrap_or_default());
        Tuning {
            effort,
            plain_sampling: family.plain,
            sampling: if level == Effort::Off { family.plain } else { family.thinking },
            template_arguments,
        }
    }
}

impl CatalogueModel {
    pub fn download_bytes(&self) -> u64 {
        self.weights.0 + self.projector.0
    }

    pub fn has_vision(&self) -> bool {
        self.projector.0 > 0
    }

    pub(crate) fn needs(&self) -> Needs {
        Needs {
            files: self.download_bytes(),
            cache_per_token: self.cache_per_token.0,
            longest_window: u32::MAX,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_model_has_its_own_sampling_at_every_effort() {
        let catalogue = Catalogue::built_in();
        for model in &catalogue.models {
            for effort in [None, Some(Effort::Off), Some(Effort::High)] {
                assert!(catalogue.tuning(&model.name, effort).sampling.is_some(), "{}", model.name);
                assert_eq!(
                    catalogue.tuning(&model.name, effort),
                    catalogue.tuning(&model.repository, effort)
                );
            }
        }
    }

    #[test]
    fn efforts_are_spelled_as_the_template_wants() {
        let effort = |effort| {
            Catalogue::built_in().tuning("Qwen/Qwen3.8-27B-FP8", effort).template_arguments
        };
        assert_eq!(effort(None)["reasoning_effort"], "medium");
        assert_eq!(effort(Some(Effort::High))["reasoning_effort"], "xhigh");
        assert_eq!(effort(Some(Effort::Off))["enable_thinking"], false);
    }

    #[test]
    fn qwen3_at_8b_is_not_qwen3_8() {
        assert_eq!(Catalogue::built_in().tuning("Qwen/Qwen3-8B", None).sampling, None);
    }
}
