//! Asks about one part of a text, checks the quotes, and puts the parts' answers together.

use alcove_documents::Quotable;
use alcove_protocol::{Answer, BrokerRequest, Question, Result};
use alcove_sandbox::ask_harness;
use serde_json::Value;

use super::fields::{self, Field};
use super::items::Part;

const INSTRUCTIONS: &str = include_str!("../../prompts/map.md");
const TOKENS_A_FIELD: usize = 300;
pub(super) const NOT_FOUND: &str = "not found";
pub(super) const CONFLICT: &str = "conflict";
pub(super) const UNVERIFIED: &str = "unverified";

pub(super) struct Asker<'a> {
    pub question: &'a str,
    pub fields: &'a [Field],
}

pub(super) struct Found {
    value: String,
    quote: String,
    /// `None` if the text does not have the quote. The inner one is its page.
    place: Option<Option<usize>>,
    /// The text has the quote, and the quote has the value's figures.
    is_sure: bool,
}

/// A field's cells in the table.
#[derive(Default)]
pub(super) struct Entry {
    pub value: String,
    pub quote: String,
    pub page: String,
}

impl Asker<'_> {
    pub(super) fn longest_reply(&self) -> usize {
        TOKENS_A_FIELD * (self.fields.len() + 1)
    }

    /// It is the same for every item, and comes first, so that the server keeps it cached.
    pub(super) fn system(&self) -> String {
        let fields = Vec::from_iter(self.fields.iter().map(Field::description)).join("\n");
        format!(
            "{INSTRUCTIONS}\nQuestion: {}\nFields:\n{fields}\nForm: {{\"FIELD\": {{\"quote\": \"...\", \"value\": ...}}}}",
            self.question
        )
    }

    /// One answer for each field. A reply that is unusable or misquotes gets one more try. The inner
    /// error concerns this part alone.
    pub(super) fn ask(
        &self,
        name: &str,
        part: &Part,
    ) -> Result<Result<Vec<Option<Found>>, String>> {
        let marked = |(page, text): &(Option<usize>, String)| {
            page.map_or(String::new(), |page| format!("[Page {page}]\n")) + text
        };
        let text = format!(
            "The text, from {name}:\n\n{}\n\nNow fill in the fields.",
            Vec::from_iter(part.0.iter().map(marked)).join("\n\n")
        );
        let attempt = |text: String| {
            let question = Question {
                system: self.system(),
                text,
                images: Vec::new(),
                schema: Some(fields::schema(self.fields)),
                max_output: self.longest_reply() as u32,
            };
            ask_harness::<Answer>(&BrokerRequest::Ask(question))
                .map(|answer| self.read(&answer.text, part))
        };
        let first = attempt(text.clone())?;
        let misquoted = |answers: &[Option<Found>]| {
            Vec::from_iter(
                self.fields
                    .iter()
                    .zip(answers)
                    .filter(|(_, found)| found.as_ref().is_some_and(|found| !found.is_sure))
                    .map(|(field, _)| &*field.name),
            )
            .join(", ")
        };
        let advice = match &first {
            Ok(answers) if misquoted(answers).is_empty() => return Ok(first),
            Ok(answers) => format!("For {}, quote the words that hold the value, exactly as the text has them, or give null if the text does not say.", misquoted(answers)),
            Err(_) => "Reply with the JSON object alone, with short quotes, and each value in the form asked for.".to_owned(),
        };
        Ok(match (first, attempt(format!("{text} {advice}"))?) {
            (Ok(first), Ok(second)) => Ok(first
                .into_iter()
                .zip(second)
                .map(|(first, second)| {
                    if first.as_ref().is_some_and(|found| !found.is_sure) { second } else { first }
                })
                .collect()),
            (first, second) => first.or(second),
        })
    }

    fn read(&self, reply: &str, part: &Part) -> Result<Vec<Option<Found>>, String> {
        // A server that ignores the schema may let the model put a fence around it.
        let object = reply
            .find('{')
            .zip(reply.rfind('}'))
            .and_then(|(start, end)| serde_json::from_str::<Value>(reply.get(start..=end)?).ok());
        let object = object.ok_or("the model's reply was not the JSON asked for")?;
        let pages = Vec::from_iter(part.0.iter().map(|(page, text)| (*page, Quotable::new(text))));
        let across = |quote: &str| {
            part.0
                .windows(2)
                .find(|pair| Quotable::new(&format!("{} {}", pair[0].1, pair[1].1)).has(quote))
                .map(|pair| pair[0].0)
        };
        let found = |field: &Field| {
            let entry = object.get(&field.name).and_then(|entry| {
                Some((entry.get("value")?, entry["quote"].as_str().unwrap_or_default().trim()))
            });
            let (value, quote) =
                entry.ok_or_else(|| format!("the model left out {}", field.name))?;
            let value = field
                .read(value)
                .map_err(|()| format!("the model gave {value} for {}", field.name))?;
            let place = pages
                .iter()
                .find(|(_, page)| page.has(quote))
                .map(|(page, _)| *page)
                .or_else(|| across(quote));
            Ok(value.map(|value| Found {
                is_sure: place.is_some() && field.is_borne_out(&value, quote),
                value,
                quote: quote.to_owned(),
                place,
            }))
        };
        self.fields.iter().map(found).collect()
    }
}

/// From what each part gave for one field. A value that is not sure is never given as the value.
pub(super) fn entry(all: Vec<Found>) -> Entry {
    let (mut sure, doubtful): (Vec<_>, Vec<_>) = all.into_iter().partition(|found| found.is_sure);
    let mut seen = std::collections::HashSet::new();
    sure.retain(|found| {
        seen.insert(
            found
                .value
                .to_lowercase()
                .replace(|sign: char| !sign.is_alphanumeric() && !".-".contains(sign), "")
                .trim_end_matches('.')
                .to_owned(),
        )
    });
    let page =
        |found: &Found| found.place.flatten().map(|page| page.to_string()).unwrap_or_default();
    let told = |found: &Found| format!("{}: \"{}\"", found.value, found.quote);
    match (&sure[..], doubtful.first()) {
        ([], None) => Entry { value: NOT_FOUND.to_owned(), ..Entry::default() },
        ([], Some(found)) => Entry {
            value: UNVERIFIED.to_owned(),
            quote: match found.place {
                Some(_) => format!("The quote does not state the value {}", told(found)),
                None => format!("The text does not have this quote, given for {}", told(found)),
            },
            page: page(found),
        },
        ([found], _) => {
            Entry { value: found.value.clone(), quote: found.quote.clone(), page: page(found) }
        }
        (several, _) => Entry {
            value: CONFLICT.to_owned(),
            quote: Vec::from_iter(several.iter().map(told)).join(" | "),
            page: Vec::from_iter(several.iter().map(page)).join(" | "),
        },
    }
}
