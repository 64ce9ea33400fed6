//! A tool call in plain words, for every interface.

use serde_json::Value;

use crate::terminal::one_line;

const WIDTH: usize = 70;
/// A longer command says nothing at a glance.
const READABLE_COMMAND: usize = 60;
/// What a command is for, by what it holds. The first that fits counts.
const COMMANDS: &[(&str, &str, &str)] = &[
    ("alcove web", "fetch", "Look on the web"),
    ("from alcove import web", "fetch", "Look on the web"),
    ("alcove mail send", "other", "Send mail"),
    ("alcove mail reply", "other", "Write a reply"),
    ("alcove mail draft", "other", "Draft a mail"),
    ("alcove mail", "fetch", "Look at the mail"),
    ("alcove calendar", "fetch", "Use the calendar"),
    ("alcove github", "fetch", "Use GitHub"),
    ("alcove mcp", "other", "Use a connected tool"),
    ("alcove find", "search", "Search the folder"),
    ("alcove map", "read", "Ask the same of many files"),
    ("alcove task", "think", "Hand off a side task"),
    ("alcove convert", "edit", "Make a document"),
    ("alcove dashboard", "edit", "Make a dashboard"),
    ("python", "execute", "Run a Python script"),
    ("alcove check", "read", "Check the result"),
    ("alcove read", "read", "Read a document"),
];

pub struct Step {
    pub title: String,
    /// As the Agent Client Protocol names the kinds.
    pub kind: &'static str,
    /// The command, or the arguments.
    pub detail: String,
}

impl Step {
    pub fn of(tool: &str, arguments: &Value) -> Self {
        let text = |name: &str| arguments[name].as_str().unwrap_or_default();
        let (kind, title) = match tool {
            "read" if text("pages").is_empty() => ("read", format!("Read {}", text("path"))),
            "read" => ("read", format!("Read {} ({})", text("path"), text("pages"))),
            "write" => ("edit", format!("Write {}", text("path"))),
            "edit" => ("edit", format!("Edit {}", text("path"))),
            "skill" => ("think", format!("Load the {} skill", text("name"))),
            "verify" => ("think", "Check the work against the request".to_owned()),
            "advisor" => ("think", "Ask the advisor".to_owned()),
            "bash" => match COMMANDS.iter().find(|known| text("command").contains(known.0)) {
                Some((start, kind, title)) => {
                    let line = text("command")
                        .split_once(start)
                        .and_then(|(_, rest)| rest.lines().next())
                        .filter(|_| ["fetch", "search"].contains(kind));
                    let subject = line
                        .and_then(|line| line.split(['"', '\'']).nth(1))
                        .map(|words| format!(" for “{words}”"));
                    (*kind, format!("{title}{}", subject.unwrap_or_default()))
                }
                None if text("command").len() > READABLE_COMMAND => {
                    ("execute", "Run a command".to_owned())
                }
                None => ("execute", format!("Run {}", text("command"))),
            },
            other => ("other", format!("Use {other}")),
        };
        let field = |(name, value): (&String, &Value)| {
            format!("{name}: {}\n", value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        };
        let detail = arguments["command"].as_str().map_or_else(
            || arguments.as_object().into_iter().flatten().map(field).collect(),
            str::to_owned,
        );
        Self { title: one_line(&title, WIDTH), kind, detail }
    }
}
