//! What a tool gave, as a command prints it.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::connectors::listing::Listing;

/// Pictures and other bytes become files, since they would fill a context.
pub(super) fn listing(tool: &str, result: &Value) -> Listing {
    let (mut listing, mut text) = (Listing::default(), String::new());
    for block in result["content"].as_array().into_iter().flatten() {
        let block = if block["resource"].is_object() { &block["resource"] } else { block };
        match block["data"]
            .as_str()
            .or(block["blob"].as_str())
            .and_then(|data| BASE64_STANDARD.decode(data).ok())
        {
            Some(bytes) => {
                let ending = block["mimeType"]
                    .as_str()
                    .and_then(|kind| kind.split_once('/'))
                    .map(|(_, ending)| ending)
                    .filter(|ending| ["png", "jpeg", "gif", "webp", "pdf", "wav"].contains(ending));
                listing.attach(
                    format!(
                        "mcp-{}.{}",
                        tool.replace(|sign: char| !sign.is_alphanumeric(), "-"),
                        ending.unwrap_or("bin")
                    ),
                    &bytes,
                );
            }
            None => text.extend([
                block["text"].as_str().or(block["uri"].as_str()).unwrap_or_default(),
                "\n",
            ]),
        }
    }
    text.extend(
        Some(&result["structuredContent"])
            .filter(|value| text.is_empty() && !value.is_null())
            .map(Value::to_string),
    );
    listing.item(&text, result.clone());
    listing
}
