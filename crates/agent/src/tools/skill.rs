//! Loads a skill as a tool result, so that the prompt's top never changes. Which skills are loaded
//! is read from the context itself, and so survives a resume.

use std::collections::BTreeMap;

use alcove_protocol::{Message, Reply, ToolCall, ToolResult, tokens};
use alcove_skills::{Library, Skill};
use serde::Deserialize;
use serde_json::json;

use super::Answer;

pub(crate) const NAME: &str = "skill";
const LOADED: &str = "Skill loaded: ";
const UNLOADED: &str = "Skill unloaded: ";
const MOST_MATCHES: usize = 8;
/// What the list of skills may add to the prompt.
const LISTING_TOKENS: usize = 220;
/// More for each that is there because the person connected something.
const TOKENS_A_CONNECTION: usize = 30;
const WORDS_EACH: usize = 8;

#[derive(Deserialize)]
pub(crate) struct Arguments {
    name: String,
    #[serde(default)]
    unload: bool,
}

/// `save` keeps instructions that are too long where the model can find them, and returns that place.
pub(crate) fn run(
    library: &Library,
    arguments: &Arguments,
    context: &[Message],
    budget: usize,
    save: impl FnOnce(&str) -> Option<String>,
) -> Answer {
    let Some(skill) = library.find(&arguments.name) else {
        return suggest(library, &arguments.name);
    };
    let name = &skill.name;
    match (arguments.unload, loaded(context).contains_key(name)) {
        (true, _) => Answer::success(format!("{UNLOADED}{name}")),
        (false, true) => {
            Answer::success(format!("{name} is loaded already: its instructions are above."))
        }
        (false, false) => {
            let folder = skill
                .folder
                .as_ref()
                .map(|folder| format!("Its own files are in {}\n", folder.display()))
                .unwrap_or_default();
            let start = tokens::prefix(&skill.instructions, budget);
            let mut answer = Answer::success(format!("{LOADED}{name}\n{folder}{start}"));
            if start.len() < skill.instructions.len() {
                let (place, line) = (
                    save(&skill.instructions).unwrap_or_else(|| "its SKILL.md".into()),
                    start.lines().count(),
                );
                answer.note(&format!("Cut to fit. For the rest, read {place} with offset={line}."));
            }
            answer
        }
    }
}

fn suggest(library: &Library, query: &str) -> Answer {
    let matches = library.search(query);
    if matches.is_empty() {
        return Answer::success("No skill has that name or those words. Go on without one.");
    }
    let lines = matches
        .iter()
        .take(MOST_MATCHES)
        .map(|skill| format!("\n{}: {}", skill.name, tokens::prefix(&skill.description, 40)));
    Answer::success(format!(
        "No skill has that name. Load one of these by its name, if it fits:{}",
        String::from_iter(lines)
    ))
}

pub(crate) fn holds_instructions(result: &ToolResult) -> bool {
    result.name == NAME && result.text.starts_with(LOADED)
}

/// The skills in force, each with the result that holds it.
pub(crate) fn loaded(context: &[Message]) -> BTreeMap<String, &ToolResult> {
    let mut loaded = BTreeMap::new();
    for message in context {
        let Message::Tool(result @ ToolResult { name, text, .. }) = message else { continue };
        let first_line = text.lines().next().filter(|_| name == NAME).unwrap_or_default();
        loaded.extend(first_line.strip_prefix(LOADED).map(|skill| (skill.to_owned(), result)));
        first_line.strip_prefix(UNLOADED).and_then(|skill| loaded.remove(skill));
    }
    loaded
}

/// The call and the result that loaded a skill, to carry it over a compaction.
pub(crate) fn as_step(name: &str, result: &ToolResult) -> [Message; 2] {
    let call = ToolCall {
        id: result.id.clone(),
        name: NAME.into(),
        arguments: json!({"name": name}).to_string(),
    };
    [
        Message::Assistant(Reply { calls: vec![call], ..Reply::default() }),
        Message::Tool(result.clone()),
    ]
}

/// For the prompt: a few words on each skill, or with many, names alone and the way to search.
pub(crate) fn listing(library: &Library) -> String {
    let mut skills: Vec<_> = library.skills().filter(|skill| skill.advertised).collect();
    let described = String::from_iter(
        skills.iter().map(|skill| format!("\n{}: {}", skill.name, few_words(skill))),
    );
    let connections = skills.iter().filter(|skill| skill.is_connection()).count();
    if tokens::estimate(&described) <= LISTING_TOKENS + connections * TOKENS_A_CONNECTION {
        return format!("Skills:{described}");
    }
    // The folder's own are the likeliest to matter.
    skills.sort_by_key(|skill| skill.origin != alcove_skills::Origin::Workspace);
    let names = Vec::from_iter(skills.iter().map(|skill| skill.name.as_str())).join(", ") + ",";
    let shown =
        tokens::prefix(&names, LISTING_TOKENS - 20).rsplit_once(',').map_or("", |(whole, _)| whole);
    match skills.len() - shown.split(", ").count() {
        0 => format!("Skills: {shown}"),
        more => {
            format!("Skills: {shown}, and {more} more. To search them, call skill with a keyword.")
        }
    }
}

fn few_words(skill: &Skill) -> String {
    let sentence = skill.description.split(". ").next().unwrap_or_default();
    // Many descriptions open with these words, which say nothing.
    let openings = [
        "Use this skill whenever ",
        "Use this skill when ",
        "Use this skill to ",
        "Use this skill for ",
        "This skill should be used when ",
        "Use when ",
        "the user wants to ",
        "the user asks to ",
    ];
    let gist =
        openings.iter().fold(sentence, |rest, opening| rest.strip_prefix(opening).unwrap_or(rest));
    let words = Vec::from_iter(gist.split(' ').take(WORDS_EACH)).join(" ");
    tokens::prefix(&words, 3 * WORDS_EACH).trim_end_matches(['.', ',']).to_owned()
}
