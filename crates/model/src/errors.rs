//! Sorts what servers say when they refuse into what the loop can do about it.

use alcove_gate::{Link, Response};
use alcove_protocol::{ModelError, Problem};
use serde_json::Value;

/// How llama-server, vLLM, SGLang, LM Studio, Ollama and OpenAI each put it.
const OVERFLOW: &[&str] = &[
    "exceed_context_size",
    "context size",
    "context length",
    "context_length",
    "context window",
    "prompt is too long",
];
/// The server could not read what the model wrote. Another try will be sampled differently.
const UNPARSED_REPLY: &[&str] = &["failed to parse input", "error parsing tool call"];
const OUT_OF_MEMORY: &[&str] = &["out of memory", "more system memory", "failed to allocate"];

pub(crate) fn from_response(link: &Link, response: Response) -> ModelError {
    let status = response.status();
    let location = response.header("location").map(str::to_owned);
    let body = link.redact(&response.text().unwrap_or_default());
    let error = serde_json::from_str(&body).unwrap_or(Value::String(body));
    let said = Problem::new(format!("{} answered {status}: {}", link.name(), message(&error)));
    match (status, location) {
        (300..=399, Some(location)) => Problem::new(format!(
            "{} redirects to {location}, and Alcove follows no redirect",
            link.name()
        ))
        .hint("Give that address to --server, if you mean to use it.")
        .into(),
        (401 | 403, _) => {
            said.hint("Put the server's key in a file, and name that with --key-file.").into()
        }
        (404 | 405, _) => said
            .hint("Check the address, which usually ends in /v1, and the name given to --model.")
            .into(),
        // Not 500: that is llama-server's answer to a request that can never work.
        _ => classify(said, &error, matches!(status, 408 | 409 | 429 | 502..=504 | 529)),
    }
}

/// An error that arrived inside a reply that began well.
pub(crate) fn from_stream(error: &Value) -> ModelError {
    classify(
        Problem::new(format!(
            "The model server failed in the middle of a reply: {}",
            message(error)
        )),
        error,
        true,
    )
}

pub(crate) fn redacted(link: &Link, mut error: ModelError) -> ModelError {
    let (ModelError::Transient(problem)
    | ModelError::Overflow { problem, .. }
    | ModelError::Fatal(problem)) = &mut error;
    problem.cause = link.redact(&problem.cause);
    error
}

fn classify(problem: Problem, error: &Value, transient: bool) -> ModelError {
    let text = error.to_string().to_lowercase();
    let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| text.contains(phrase));
    if mentions(OVERFLOW) {
        ModelError::Overflow { problem, window: window_in(&text) }
    } else if mentions(OUT_OF_MEMORY) {
        problem.hint("The server ran out of memory. Use a smaller model, or a smaller window with --context.").into()
    } else if mentions(&["enable-auto-tool-choice"]) {
        problem.hint("Start vLLM with --enable-auto-tool-choice and the model's --tool-call-parser (for Qwen: qwen3_coder).").into()
    } else if transient || mentions(UNPARSED_REPLY) {
        ModelError::Transient(problem)
    } else {
        problem.hint("The server's own log may say more.").into()
    }
}

fn window_in(error: &str) -> Option<u32> {
    ["\"n_ctx\":", "context length is ", "context length of ", "context length (", "context size ("]
        .iter()
        .find_map(|lead| {
            error
                .split_once(lead)?
                .1
                .split(|letter: char| !letter.is_ascii_digit())
                .next()?
                .parse()
                .ok()
        })
}

fn message(error: &Value) -> String {
    match error.get("error").or(error.get("message")).or(error.get("detail")) {
        Some(inner) => message(inner),
        None => error
            .as_str()
            .map_or_else(|| error.to_string(), str::to_owned)
            .trim()
            .chars()
            .take(400)
            .collect(),
    }
}
