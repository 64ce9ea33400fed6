//! What stands at the top of every request. It never changes within a conversation.

use std::path::Path;

use alcove_protocol::{Message, ModelInfo, Reply, Said, ToolCall, ToolResult, ToolSpec};
use alcove_sandbox::Grants;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::tokens;

/// Enough to save the model its first `ls` in most folders.
const LISTING_TOKENS: usize = 150;

pub(crate) struct Prompt {
    pub system: String,
    pub tools: Vec<ToolSpec>,
    pub examples: Vec<Message>,
}

#[derive(Deserialize)]
struct Tools {
    tool: Vec<ToolSpec>,
}

#[derive(Deserialize)]
struct Examples {
    example: Vec<Example>,
}

#[derive(Deserialize)]
struct Example {
    task: String,
    tool: String,
    arguments: Map<String, Value>,
    result: String,
    answer: String,
}

impl Prompt {
    pub(crate) fn for_model(model: &ModelInfo) -> Self {
        let tools = toml::from_str::<Tools>(include_str!("../prompts/tools.toml"))
            .expect("every run parses this file")
            .tool;
        if model.native_tools {
            return Self {
                system: include_str!("../prompts/system.md").trim_end().to_owned(),
                tools,
                examples: Vec::new(),
            };
        }
        let examples = toml::from_str::<Examples>(include_str!("../prompts/examples.toml"))
            .expect("the tests parse this file");
        let examples = examples.example.into_iter().flat_map(Example::into_messages).collect();
        Self { system: include_str!("../prompts/brief.md").trim_end().to_owned(), tools, examples }
    }
}

impl Example {
    fn into_messages(self) -> [Message; 4] {
        let call = ToolCall {
            id: String::new(),
            name: self.tool.clone(),
            arguments: Value::Object(self.arguments).to_string(),
        };
        [
            Message::User(Said::by_person(self.task)),
            Message::Assistant(Reply { calls: vec![call], ..Reply::default() }),
            Message::Tool(ToolResult {
                id: String::new(),
                name: self.tool,
                text: self.result,
                failed: false,
            }),
            Message::Assistant(Reply { text: self.answer, ..Reply::default() }),
        ]
    }
}

/// What differs from run to run goes with the person's message, so that the prompt's top stays cached.
pub(crate) fn situation(grants: &Grants, is_first_turn: bool) -> String {
    let mut note = format!("Today is {}.", jiff::ZonedDateTime::now().strftime("%A %Y-%m-%d"));
    if is_first_turn {
        note += &listing(grants.workspace());
    }
    let writable = grants.writable().iter().filter(|folder| *folder != grants.workspace());
    note.extend(writable.map(|folder| format!(" You may also write in {}.", folder.display())));
    note.extend(
        grants.readable().iter().map(|path| format!(" You may also read {}.", path.display())),
    );
    if grants.network() {
        note += " Commands can use the network.";
    }
    note
}

fn listing(folder: &Path) -> String {
    let entries = folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    let named = |entry: std::fs::DirEntry| {
        let slash = if entry.file_type().is_ok_and(|kind| kind.is_dir()) { "/" } else { "" };
        format!("{}{slash}", entry.file_name().to_string_lossy())
    };
    let mut names: Vec<_> = entries.take(LISTING_TOKENS).map(named).collect();
    names.sort();
    // As JSON, so that no name can pass for the person's words.
    let listed = Value::from(names).to_string();
    // Part of a list would mislead.
    if tokens::estimate(&listed) > LISTING_TOKENS {
        String::new()
    } else {
        format!(" The folder holds {listed}.")
    }
}
