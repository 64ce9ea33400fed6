use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User(Said),
    Assistant(Reply),
    Tool(ToolResult),
}

impl Message {
    pub fn images(&self) -> &[Image] {
        match self {
            Self::User(Said { images, .. }) | Self::Tool(ToolResult { images, .. }) => images,
            Self::Assistant(_) => &[],
        }
    }
}

/// A turn in the user's role.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Said {
    /// The person's own words. Empty when only Alcove speaks.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// What Alcove adds, such as the date.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

impl Said {
    pub fn by_person(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    pub fn by_alcove(note: impl Into<String>) -> Self {
        Self { note: note.into(), ..Self::default() }
    }

    /// As the model reads it.
    pub fn content(&self) -> String {
        match (&*self.text, &*self.note) {
            (text, "") => text.to_owned(),
            ("", note) => format!("[{note}]"),
            (text, note) => format!("{text}\n\n[{note}]"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reasoning: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<ToolCall>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// As the model wrote them, which need not be valid JSON.
    pub arguments: String,
}

impl ToolCall {
    /// Its id is nine letters and digits, which is what the strictest templates demand.
    pub fn new(name: impl Into<String>, arguments: impl Into<String>) -> Self {
        let id = std::iter::repeat_with(fastrand::alphanumeric).take(9).collect();
        Self { id, name: name.into(), arguments: arguments.into() }
    }
    /// The arguments as an object, or an empty one: servers reject a history that holds anything else.
    pub fn arguments_object(&self) -> Map<String, Value> {
        serde_json::from_str(&self.arguments).unwrap_or_default()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub id: String,
    pub name: String,
    pub text: String,
    pub failed: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    pub media_type: String,
    pub base64: Arc<str>,
    /// About what it costs a model.
    pub tokens: usize,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ToolSpec {
    pub name: String,
    pub description: String,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Parameter {
    pub name: String,
    #[serde(default)]
    pub kind: ParameterKind,
    #[serde(default)]
    pub optional: bool,
    pub description: Option<String>,
}

/// Only scalars: small models get nested arguments wrong.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ParameterKind {
    #[default]
    String,
    Integer,
    Boolean,
}

impl ToolSpec {
    pub fn required(&self) -> impl Iterator<Item = &Parameter> {
        self.parameters.iter().filter(|parameter| !parameter.optional)
    }

    /// The definition in the form that chat servers take.
    pub fn definition(&self) -> Value {
        let mut properties = Map::new();
        for parameter in &self.parameters {
            let mut property = json!({"type": parameter.kind});
            if let Some(description) = &parameter.description {
                property["description"] = json!(description);
            }
            properties.insert(parameter.name.clone(), property);
        }
        let required: Vec<_> = self.required().map(|parameter| &parameter.name).collect();
        let parameters = json!({"type": "object", "properties": properties, "required": required});
        let function =
            json!({"name": self.name, "description": self.description, "parameters": parameters});
        json!({"type": "function", "function": function})
    }
}
