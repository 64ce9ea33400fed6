//! Anthropic's Messages API, and OpenAI's chat format.

use std::time::Duration;

use alcove_gate::{Credential, Reply, Request, Secret};
use alcove_protocol::Result;
use serde_json::{Value, json};

use super::{Provider, Settings};

/// Thinking counts towards it. Brevity is asked for, so this only stops a runaway.
pub(super) const MOST_OUTPUT: usize = 8_000;
const TIME: Duration = Duration::from_secs(300);

pub(super) struct Advice {
    pub text: String,
    pub is_cut_off: bool,
    /// In and out.
    pub tokens: Option<[usize; 2]>,
}

pub(super) fn request(settings: &Settings, key: Option<Secret>, text: &str) -> Request {
    let mut body =
        json!({"model": settings.model, "messages": [{"role": "user", "content": text}]});
    let at = |route: &str| {
        let mut url = settings.url.clone();
        let base = settings.url.path().trim_end_matches('/').trim_end_matches(route);
        url.set_path(&format!("{}{route}", if base.is_empty() { "/v1" } else { base }));
        Request::once("POST", url)
    };
    let request = match settings.provider {
        Provider::Anthropic => {
            body["max_tokens"] = json!(MOST_OUTPUT);
            body["output_config"] = json!({"effort": "low"});
            let credential = key.map(|key| Credential::Header("x-api-key", key));
            Request { credential, ..at("/messages").header("anthropic-version", "2026-10-21") }
        }
        Provider::Openai => {
            let usual =
                if settings.is_vendors_own() { "max_completion_tokens" } else { "max_tokens" };
            body[settings.limit_field.as_deref().unwrap_or(usual)] = json!(MOST_OUTPUT);
            Request { credential: key.map(Credential::Bearer), ..at("/chat/completions") }
        }
    };
    Request { time: TIME, patience, ..request.json(&body) }
}

/// A 429 that names no wait is a spent quota.
fn patience(reply: &Reply) -> Option<Duration> {
    match reply.status {
        429 => reply.retry_after(),
        503 | 529 => Some(reply.retry_after().unwrap_or_default()),
        _ => None,
    }
}

pub(super) fn advice(provider: Provider, reply: &Reply) -> Result<Advice> {
    let body: Value = reply.json()?;
    let count = |name: &str| body["usage"][name].as_u64().map(|count| count as usize);
    let tokens = |input, output| Some([count(input)?, count(output)?]);
    Ok(match provider {
        Provider::Anthropic => {
            let blocks = body["content"]
                .as_array()
                .into_iter()
                .flatten()
                .filter(|block| block["type"] == "text");
            Advice {
                text: blocks.filter_map(|block| block["text"].as_str()).collect(),
                is_cut_off: body["stop_reason"] != "end_turn",
                tokens: tokens("input_tokens", "output_tokens"),
            }
        }
        Provider::Openai => {
            let choice = &body["choices"][0];
            Advice {
                text: choice["message"]["content"].as_str().unwrap_or_default().to_owned(),
                is_cut_off: matches!(
                    choice["finish_reason"].as_str(),
                    Some("length" | "content_filter")
                ),
                tokens: tokens("prompt_tokens", "completion_tokens"),
            }
        }
    })
}
