//! What is asked for, and the form that each answer must have.

use std::str::FromStr;

use alcove_documents::Stated;
use alcove_protocol::Problem;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    kind: Kind,
    hint: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum Kind {
    Text,
    Number,
    Date,
    Choice(Vec<String>),
}

/// `NAME[:TYPE[:HINT]]`.
impl FromStr for Field {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let mut parts = text.splitn(3, ':').map(str::trim);
        let (name, kind) = (parts.next().unwrap_or_default(), parts.next().unwrap_or("text"));
        let kind = match &*kind.to_lowercase() {
            _ if name.is_empty() || ["file", "row", "problems"].contains(&name) => {
                return Err(Problem::new(
                    "a field needs a name of its own, such as notice_days:number",
                ));
            }
            "text" | "string" | "str" | "" => Kind::Text,
            "number" | "integer" | "int" | "float" => Kind::Number,
            "date" => Kind::Date,
            "yesno" | "bool" | "boolean" => Kind::Choice(vec!["yes".to_owned(), "no".to_owned()]),
            _ if kind.contains(['/', '|']) => Kind::Choice(
                kind.split(['/', '|']).map(|choice| choice.trim().to_owned()).collect(),
            ),
            _ => {
                return Err(Problem::new(
                    "the types are text, number, date, yesno, and choices such as low/medium/high",
                ));
            }
        };
        Ok(Self { name: name.to_owned(), kind, hint: parts.next().unwrap_or_default().to_owned() })
    }
}

impl Field {
    pub(super) fn answer() -> Self {
        Self { name: "answer".to_owned(), kind: Kind::Text, hint: String::new() }
    }

    pub(super) fn description(&self) -> String {
        let form = match &self.kind {
            Kind::Text => "a few words".to_owned(),
            Kind::Number => "a number".to_owned(),
            Kind::Date => "a date as YYYY-MM-DD".to_owned(),
            Kind::Choice(choices) => format!("one of: {}", choices.join(", ")),
        };
        format!(
            "- {} ({form}){}{}",
            self.name,
            if self.hint.is_empty() { "" } else { ": " },
            self.hint
        )
    }

    /// As it goes in the table. The error is for a value of the wrong kind, from a server that
    /// ignores the schema.
    pub(super) fn read(&self, value: &Value) -> Result<Option<String>, ()> {
        let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
        match &self.kind {
            _ if ["null", "", "not found"].contains(&&*text.to_lowercase()) => return Ok(None),
            Kind::Text => Some(text),
            Kind::Number => text
                .parse::<f64>()
                .ok()
                .filter(|number| number.is_finite())
                .map(|number| number.to_string()),
            Kind::Date => text.parse::<jiff::civil::Date>().ok().map(|date| date.to_string()),
            Kind::Choice(choices) => {
                let text = value.as_bool().map_or(&*text, |truth| if truth { "yes" } else { "no" });
                choices.iter().find(|choice| choice.eq_ignore_ascii_case(text)).cloned()
            }
        }
        .map(Some)
        .ok_or(())
    }

    /// `value` is as `read` gives it. A choice is a judgement, which no code can hold to a quote.
    pub(super) fn is_borne_out(&self, value: &str, quote: &str) -> bool {
        let stated = Stated::in_quote(quote);
        match self.kind {
            Kind::Text => stated.has_figures_of(value),
            Kind::Number => value.parse().is_ok_and(|number| stated.has_number(number)),
            Kind::Date => value.parse().is_ok_and(|date| stated.has_date(date)),
            Kind::Choice(_) => true,
        }
    }
}

/// The quote comes first, so that the model has the words before it when it gives the value.
pub(super) fn schema(fields: &[Field]) -> Value {
    let object = |properties: Map<String, Value>| json!({"type": "object", "required": Vec::from_iter(properties.keys()), "properties": properties, "additionalProperties": false});
    let entry = |field: &Field| {
        let value = match &field.kind {
            Kind::Text => json!({"type": "string"}),
            Kind::Number => json!({"type": "number"}),
            Kind::Date => json!({"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"}),
            Kind::Choice(choices) => json!({"type": "string", "enum": choices}),
        };
        let parts = [
            ("quote", json!({"type": "string"})),
            ("value", json!({"anyOf": [value, {"type": "null"}]})),
        ];
        (
            field.name.clone(),
            object(parts.into_iter().map(|(name, part)| (name.to_owned(), part)).collect()),
        )
    };
    object(fields.iter().map(entry).collect())
}
