use std::collections::BTreeMap;

use alcove_gate::Mode;
use alcove_protocol::{Problem, Result};
use serde::{Deserialize, Serialize};
use url::Url;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub model: String,
    pub provider: Provider,
    pub url: Url,
    #[serde(default)]
    pub approve: Mode,
    /// Dollars for a million tokens, in and out.
    pub price: Option<[f64; 2]>,
    /// What an OpenAI-compatible server calls the limit on a reply.
    pub limit_field: Option<String>,
    #[serde(default)]
    pub caps: Caps,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Anthropic,
    Openai,
}

/// In dollars, or in calls where the price is unknown.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Caps {
    pub conversation: f64,
    pub day: f64,
    pub conversation_calls: usize,
    pub day_calls: usize,
}

impl Default for Caps {
    fn default() -> Self {
        Self { conversation: 1.0, day: 5.0, conversation_calls: 10, day_calls: 50 }
    }
}

impl Provider {
    pub(super) fn own_url(self) -> &'static str {
        match self {
            Self::Anthropic => "https://api.anthropic.com/v1",
            Self::Openai => "https://api.openai.com/v1",
        }
    }
}

impl Settings {
    pub fn new(model: &str, provider: Option<Provider>, url: Option<&str>) -> Result<Self> {
        let url = url.map(alcove_gate::service_url).transpose()?;
        let provider = match (provider, &url) {
            (Some(provider), _) => provider,
            (None, Some(url)) if url.host_str() == Some("api.anthropic.com") => Provider::Anthropic,
            (None, Some(_)) => Provider::Openai,
            (None, None) if model.starts_with("claude") => Provider::Anthropic,
            (None, None) if model.starts_with("gpt") => Provider::Openai,
            (None, None) => {
                return Err(Problem::new(format!("Alcove cannot tell who serves {model}"))
                    .hint("Give the server with --url, or the vendor with --provider."));
            }
        };
        let url = url.map_or_else(|| alcove_gate::server_url(provider.own_url()), Ok)?;
        Ok(Self {
            model: model.to_owned(),
            provider,
            url,
            approve: Mode::Ask,
            price: None,
            limit_field: None,
            caps: Caps::default(),
        })
    }

    /// It holds the server's origin, so that a key never follows to another.
    pub fn key_name(&self) -> String {
        format!("{} {}", super::FEATURE, self.url.origin().ascii_serialization())
    }

    pub fn is_vendors_own(&self) -> bool {
        self.provider
            .own_url()
            .starts_with(&format!("{}/", self.url.origin().ascii_serialization()))
    }

    /// The person's own figure, or the listed one.
    pub fn known_price(&self) -> Option<[f64; 2]> {
        let listed: BTreeMap<String, [f64; 2]> =
            toml::from_str(include_str!("../../data/prices.toml")).expect("it is tested");
        self.price.or(listed.get(&self.model).copied())
    }
}
