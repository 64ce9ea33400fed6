//! What a web command prints: a few lines for a model, or JSON for a script.

use alcove_documents::check::WebSource;
use alcove_protocol::{BrokerReply, Problem};
use serde_json::{Value, json};

use super::UNTRUSTED;
use crate::scope::brief;

#[derive(Default)]
pub(super) struct Printout {
    pub text: String,
    rows: Vec<Value>,
    /// Each reason, with what failed for it.
    failures: Vec<(Problem, Vec<String>)>,
    /// Whether anything worked, even if it found nothing.
    pub has_worked: bool,
}

pub(super) fn heading(source: &WebSource) -> String {
    let date = source.date.as_ref().map(|date| format!(" ({date})")).unwrap_or_default();
    format!("[{}] {}{date} {}\n", source.id(), source.title, source.url)
}

impl Printout {
    pub(super) fn row(&mut self, source: &WebSource, more: Value) {
        let mut row = json!({"id": source.id(), "title": source.title, "url": source.url, "date": source.date});
        more.as_object().into_iter().flatten().for_each(|(name, value)| row[name] = value.clone());
        self.rows.push(row);
    }

    /// `kind` is the field that names what failed.
    pub(super) fn fail(&mut self, kind: &str, what: &str, problem: &Problem) {
        self.rows.push(json!({kind: what, "error": problem.to_string()}));
        match self.failures.iter_mut().find(|(known, _)| known == problem) {
            Some((_, all)) => all.push(what.to_owned()),
            None => self.failures.push((problem.clone(), vec![what.to_owned()])),
        }
    }

    /// `next` says what can be done with the results.
    pub(super) fn finish(self, as_json: bool, next: &str) -> BrokerReply {
        let status = u8::from(!self.has_worked && !self.failures.is_empty());
        if as_json {
            return BrokerReply {
                status,
                ..BrokerReply::success(String::from_iter(
                    self.rows.iter().map(|row| format!("{row}\n")),
                ))
            };
        }
        let has_results = self.rows.iter().any(|row| row["id"].is_string());
        let mut text = if has_results { format!("{UNTRUSTED}\n{}", self.text) } else { self.text };
        for (problem, all) in &self.failures {
            let named = Vec::from_iter(all.iter().map(|what| format!("\"{}\"", brief(what, 40))))
                .join(", ");
            text += &format!(
                "[Failed: {}. {}. {}]\n",
                brief(&named, 120),
                brief(&problem.cause, 100),
                problem.hint.as_deref().unwrap_or_default()
            )
            .replace(". ]", ".]");
        }
        text.extend((has_results && !next.is_empty()).then(|| format!("[{next}]\n")));
        BrokerReply { status, ..BrokerReply::success(text) }
    }
}
