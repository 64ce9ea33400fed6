//! What stands at the top of every request. It never changes within a conversation.

use std::path::Path;

use alcove_protocol::{
    Event, Message, ModelInfo, Reply, Result, Said, ToolCall, ToolResult, ToolSpec, tokens,
};
use alcove_sandbox::Policy;
use alcove_skills::Library;
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::context::markers;
use crate::files::{Operation, ReadArguments};
use crate::tools::{advisor, skill};
use crate::{Without, Workbench, verify};

const STANDING_INSTRUCTIONS: &str = "AGENTS.md";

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

pub(crate) fn tools() -> Vec<ToolSpec> {
    toml::from_str::<Tools>(include_str!("../prompts/tools.toml"))
        .expect("every run parses this file")
        .tool
}

impl Prompt {
    /// What is the same in every folder comes first, so that a server's cache of it serves them all.
    pub(crate) fn new(
        model: &ModelInfo,
        skills: &Library,
        has_advisor: bool,
        without: Without,
        standing_instructions: Option<String>,
    ) -> Self {
        let (mut tools, mut examples) = (tools(), Vec::new());
        tools.retain(|tool| match tool.name.as_str() {
            advisor::NAME => has_advisor,
            skill::NAME => model.native_tools && !without.skills,
            verify::TOOL => model.native_tools && !without.verification,
            _ => true,
        });
        if !model.vision {
            tools
                .iter_mut()
                .for_each(|tool| tool.parameters.retain(|parameter| parameter.name != "view"));
        }
        let mut parts = Vec::new();
        if model.native_tools {
            parts.push(include_str!("../prompts/system.md").trim_end().to_owned());
            parts.extend((!without.skills).then(|| skill::listing(skills)));
        } else {
            parts.push(include_str!("../prompts/brief.md").trim_end().to_owned());
        }
        if !model.native_tools && !model.knows_actions {
            let file = toml::from_str::<Examples>(include_str!("../prompts/examples.toml"))
                .expect("the tests parse this file");
            examples.extend(file.example.into_iter().flat_map(Example::into_messages));
        }
        parts.extend(standing_instructions.map(|text| {
            format!(
                "The user's standing instructions, from {STANDING_INSTRUCTIONS}:\n{}",
                text.trim()
            )
        }));
        Self { system: markers::neutralise(&parts.join("\n\n")).into_owned(), tools, examples }
    }

    /// Estimated, without the examples. The JSON's punctuation stands in for the template's own words.
    pub(crate) fn cost(&self) -> usize {
        tokens::estimate(&self.system)
            + self
                .tools
                .iter()
                .map(|tool| tokens::estimate(&tool.definition().to_string()))
                .sum::<usize>()
    }
}

/// Read inside the sandbox, since the file may be a link to anything.
pub(crate) fn standing_instructions(
    workbench: &mut Workbench,
    budget: usize,
) -> Result<Option<String>> {
    if !workbench.policy().grants.workspace().join(STANDING_INSTRUCTIONS).is_file() {
        return Ok(None);
    }
    let answer = crate::tools::file(
        workbench,
        Operation::Read(ReadArguments::whole(STANDING_INSTRUCTIONS)),
        budget,
        false,
        Vec::new(),
    )?;
    let trouble = match &answer.sighting {
        None => Some("could not be read as text from inside the sandbox, and is left out"),
        Some(sighting) => sighting.lines.map(
            |_| "is long for this window, so the model is given its start and told how to read on",
        ),
    };
    trouble.into_iter().for_each(|trouble| {
        (workbench.events)(Event::notice(format!("{STANDING_INSTRUCTIONS} {trouble}.")))
    });
    Ok((!answer.failed && !matches!(answer.text.trim(), "" | "[empty]")).then_some(answer.text))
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
                name: self.tool,
                text: self.result,
                ..ToolResult::default()
            }),
            Message::Assistant(Reply { text: self.answer, ..Reply::default() }),
        ]
    }
}

/// What differs from run to run goes with the person's message, so that the prompt's top stays cached.
pub(crate) fn situation(policy: &Policy, with_listing: bool) -> String {
    let grants = &policy.grants;
    let mut note =
        format!("The clock says {}.", jiff::ZonedDateTime::now().strftime("%A %Y-%m-%d"));
    if with_listing {
        note += &listing(grants.workspace());
    }
    let writable = grants.writable().iter().filter(|folder| *folder != grants.workspace());
    note.extend(writable.map(|folder| format!(" You may also write in {}.", folder.display())));
    note.extend(
        grants.readable().iter().map(|path| format!(" You may also read {}.", path.display())),
    );
    if with_listing && policy.toolbox.is_none() && !grants.is_whole_container() {
        note += " The toolbox is not installed, so there is no pandas or alcove convert. If you need it, tell the user to run `alcove setup --toolbox`.";
    }
    if grants.is_whole_container() {
        note += " You are in a container, and may change any of it and install packages. Background processes keep running.";
    }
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
        format!("{}{slash}", alcove_protocol::names::to_text(entry.file_name()))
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
