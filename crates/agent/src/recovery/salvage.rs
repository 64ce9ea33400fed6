//! Finds the calls that a reply ends in when the server has passed them on as text.

use alcove_protocol::{ToolCall, ToolSpec};
use serde_json::{Map, Value};

use super::arguments::{WRAPPERS, tool_named};
use super::json;

const OPENERS: &[&str] = &["<tool_call>", "[TOOL_CALLS]", "<|python_tag|>"];
/// In the sentence before a call, these say that it is shown and not made.
const QUOTING: &[&str] = &[
    "example",
    "e.g",
    "such as",
    "like this",
    "looks like",
    "look like",
    "for instance",
    "would be",
    "you would",
    "you can",
    "you could",
];
const FORBIDDING: &[&str] = &["do not run", "don't run", "not be run", "won't run", "will not run"];
/// These say that it is made.
const ANNOUNCING: &[&str] = &[
    "i'll",
    "i will",
    "let me",
    "let's",
    "i need to",
    "going to",
    "now",
    "running",
    "calling",
    "checking",
];
const MOST_CANDIDATES: usize = 64;

#[derive(Debug)]
pub(super) enum Salvage {
    Calls { start: usize, calls: Vec<ToolCall> },
    Malformed { start: usize },
}

impl Salvage {
    pub(super) fn start(&self) -> usize {
        let (Self::Calls { start, .. } | Self::Malformed { start }) = self;
        *start
    }
}

pub(super) fn starts_a_call(text: &str) -> bool {
    tag_starts(text).next().is_some()
}

pub(super) fn find(text: &str, tools: &[ToolSpec]) -> Option<Salvage> {
    let text = text.trim_end();
    let line_starts = text.split_inclusive('\n').scan(0, |next, line| {
        Some(std::mem::replace(next, *next + line.len()) + line.len() - line.trim_start().len())
    });
    let blocks = line_starts
        .filter(|&start| text[start..].starts_with(['{', '[']) || text[start..].starts_with("```"));
    let inline = text.match_indices("{\"name\"").map(|(start, _)| start);
    let mut starts: Vec<_> = tag_starts(text)
        .take(MOST_CANDIDATES)
        .chain(blocks.take(MOST_CANDIDATES))
        .chain(inline.take(MOST_CANDIDATES))
        .collect();
    starts.sort_unstable();

    let starts_line = |start: &usize| {
        text[..*start].trim_end_matches(' ').chars().next_back().is_none_or(|last| last == '\n')
    };
    let opened = tag_starts(text)
        .filter(starts_line)
        .min()
        .filter(|&start| !Lead::of(&text[..start]).quotes());
    let whole = starts
        .into_iter()
        .find_map(|start| Some((start, calls_to_the_end(&text[start..], tools)?)));
    if let Some((start, calls)) = whole {
        let lead = Lead::of(&text[..start]);
        let is_tagged = tag_starts(text).any(|tag| tag == start);
        return match (lead.quotes(), lead.says(ANNOUNCING) || lead.sentence.is_empty() || is_tagged)
        {
            (true, _) => None,
            // It lies inside a broken call, or comes after one that it may depend on.
            _ if opened.is_some_and(|opened| opened < start) => {
                opened.map(|start| Salvage::Malformed { start })
            }
            (false, true) => Some(Salvage::Calls { start, calls }),
            // Set off from words that do not announce it, it is shown, or in doubt.
            _ if text[start..].starts_with("```") => None,
            _ if text[..start].trim_end().ends_with([':', '：']) => {
                Some(Salvage::Malformed { start })
            }
            _ => Some(Salvage::Calls { start, calls }),
        };
    }
    // A tag that starts a line was meant as a call, unless the words after it go on to explain.
    let start = opened?;
    let closed =
        ["</tool_call>", "</function>"].iter().find_map(|end| text[start..].rsplit_once(end));
    closed
        .is_none_or(|(_, after)| after.is_empty() || Lead::of(after).says(ANNOUNCING))
        .then_some(Salvage::Malformed { start })
}

fn tag_starts(text: &str) -> impl Iterator<Item = usize> {
    OPENERS
        .iter()
        .chain(&["<function="])
        .flat_map(|tag| text.match_indices(tag))
        .map(|(start, _)| start)
}

/// The words before a call.
struct Lead {
    in_code: bool,
    /// The last of each, in lower case.
    line: String,
    sentence: String,
}

impl Lead {
    fn of(before: &str) -> Self {
        let this_line = before.rsplit('\n').next().unwrap_or_default();
        let in_code = before.matches("```").count() % 2 == 1
            || this_line.matches('`').count() % 2 == 1
            || this_line.starts_with('>');
        let line = before
            .trim_end()
            .trim_end_matches(['.', ':'])
            .rsplit('\n')
            .next()
            .unwrap_or_default()
            .to_lowercase()
            .replace('’', "'");
        Self { in_code, sentence: line.rsplit(". ").next().unwrap_or_default().to_owned(), line }
    }

    /// Whole words, so that a file called example.txt is no cue.
    fn says(&self, cues: &[&str]) -> bool {
        let spaced = format!(" {} ", self.sentence.replace([',', '(', ')'], " "));
        cues.iter().any(|cue| spaced.contains(&format!(" {cue} ")))
    }

    fn quotes(&self) -> bool {
        self.in_code || self.says(QUOTING) || FORBIDDING.iter().any(|cue| self.line.contains(cue))
    }
}

/// `None` unless all of `text` is whole calls to declared tools.
fn calls_to_the_end(text: &str, tools: &[ToolSpec]) -> Option<Vec<ToolCall>> {
    let fenced =
        text.strip_prefix("```").and_then(|block| block.split_once('\n')?.1.strip_suffix("```"));
    let mut rest = fenced.unwrap_or(text).trim();
    let mut calls = Vec::new();
    while !rest.is_empty() {
        rest = OPENERS
            .iter()
            .find_map(|opener| rest.strip_prefix(opener))
            .unwrap_or(rest)
            .trim_start();
        rest = if rest.starts_with("<function=") {
            xml_call(rest, &mut calls)?
        } else {
            json_calls(rest, &mut calls)?
        }
        .trim_start();
        rest = rest.strip_prefix("</tool_call>").unwrap_or(rest).trim_start();
    }
    (!calls.is_empty() && calls.iter().all(|call| tool_named(&call.name, tools).is_some()))
        .then_some(calls)
}

/// Returns what follows the call.
fn xml_call<'a>(text: &'a str, calls: &mut Vec<ToolCall>) -> Option<&'a str> {
    let (name, mut rest) = text.strip_prefix("<function=")?.split_once('>')?;
    let mut arguments = Map::new();
    while let Some(parameter) = rest.trim_start().strip_prefix("<parameter=") {
        let (key, value) = parameter.split_once('>')?;
        // The value may hold the closing tag itself. The real one has another tag after it.
        let mut ends =
            value.match_indices("</parameter>").map(|(end, tag)| (end, &value[end + tag.len()..]));
        let (end, after) = ends.find(|(_, after)| {
            ["<parameter=", "</function>"].iter().any(|tag| after.trim_start().starts_with(tag))
        })?;
        // A value that was never closed would run on into the next argument or call.
        if value[..end].contains("\n<parameter=") {
            return None;
        }
        let value = value[..end].strip_prefix('\n').unwrap_or(&value[..end]);
        arguments.insert(
            key.trim_matches(['"', ' ']).to_owned(),
            value.strip_suffix('\n').unwrap_or(value).into(),
        );
        rest = after;
    }
    // Llama's form has JSON between the tags.
    let (inner, after) = rest.split_once("</function>")?;
    let arguments = if inner.trim().is_empty() {
        Value::Object(arguments)
    } else {
        json::parse(inner).filter(|_| arguments.is_empty())?
    };
    calls.push(ToolCall::new(name.trim_matches(['"', ' ']), arguments.to_string()));
    Some(after)
}

/// Returns what follows the object, or the list of them.
fn json_calls<'a>(text: &'a str, calls: &mut Vec<ToolCall>) -> Option<&'a str> {
    let mut strict = serde_json::Deserializer::from_str(text).into_iter::<Value>();
    let (value, end) = match strict.next()? {
        Ok(value) => (value, strict.byte_offset()),
        Err(_) => {
            let end = text.find("</tool_call>").unwrap_or(text.len());
            (json::parse(&text[..end])?, end)
        }
    };
    for item in value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice) {
        let item = item.get("function").filter(|inner| inner.is_object()).unwrap_or(item);
        let name = ["name", "tool"].iter().find_map(|key| item[key].as_str())?;
        let arguments = WRAPPERS.iter().find_map(|key| item.get(key))?;
        // With a description it is a tool's definition.
        item.get("description")
            .is_none()
            .then(|| calls.push(ToolCall::new(name, arguments.to_string())))?;
    }
    Some(&text[end..])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const XML: &str = "<tool_call>\n<function=bash>\n<parameter=command>\nls\n</parameter>\n</function>\n</tool_call>";
    const JSON: &str = r#"{"name": "bash", "arguments": {"command": "ls"}}"#;

    fn found(text: &str) -> Option<Salvage> {
        find(text, &crate::prompt::tools())
    }

    fn calls(text: &str) -> Vec<Value> {
        let Some(Salvage::Calls { calls, .. }) = found(text) else { return Vec::new() };
        calls.iter().map(|call| json!([call.name, call.arguments_object()])).collect()
    }

    #[test]
    fn a_reply_that_ends_in_a_whole_call_is_one() {
        for form in [
            XML.to_owned(),
            XML.replace("<tool_call>", ""),
            XML.replace("</tool_call>", ""),
            XML.replace('\n', ""),
            JSON.to_owned(),
            format!("<tool_call>\n{JSON}\n</tool_call>\n"),
            format!("{JSON}</tool_call>"),
            format!("[TOOL_CALLS][{JSON}]"),
            format!("```json\n{JSON}\n```"),
            format!("<tool_call>{}</tool_call>", JSON.replace('"', "'")),
            r#"<function=bash>{"command": "ls"}</function>"#.to_owned(),
        ] {
            for lead in ["", "I'll check the format of example.txt.\n\n"] {
                assert_eq!(
                    calls(&format!("{lead}{form}")),
                    [json!(["bash", {"command": "ls"}])],
                    "{lead}{form}"
                );
            }
        }
        assert_eq!(calls(&format!("The folder contains three files. {XML}\n{XML}")).len(), 2);
    }

    #[test]
    fn a_quoted_example_is_not() {
        for text in [
            format!("{XML}\nThat is how a call is written."),
            format!("For example:\n{XML}"),
            format!("A call looks like this: {JSON}"),
            format!("Here it is:\n```xml\n{XML}\n```"),
            format!("Write `{JSON}`"),
            format!("> {JSON}"),
            format!("Do not run this yet. The call is:\n{JSON}"),
            r#"{"name": "Ada", "arguments": 3}"#.to_owned(),
            "The tag <tool_call> opens a call.".to_owned(),
        ] {
            assert!(found(&text).is_none(), "{text}");
        }
    }

    #[test]
    fn a_broken_call_is_neither_run_nor_an_answer() {
        for text in [
            &format!("Ein Beispiel:\n{JSON}"),
            &format!("{XML}\nI will wait for the result."),
            &XML[..40],
            &format!("{}\n{XML}", XML.replace("</parameter>", "")),
            &format!("<function=write>\n<parameter=content>\n{JSON}"),
            &XML.replace("bash", "teleport"),
            "Looking.\n<tool_call>\n{\"name\": \"bash\", \"argu",
        ] {
            assert!(matches!(found(text), Some(Salvage::Malformed { .. })), "{text}");
        }
    }

    #[test]
    fn any_content_comes_through_exactly_and_no_part_of_a_call_is_a_call() {
        let mut random = fastrand::Rng::with_seed(16);
        let pieces =
            ["\n", " ", "a", "語", "{\"name\"", "</parameter>x", "<b>", "\"", "```", "}", "\\"];
        for _ in 0..150 {
            let content: String =
                (0..random.usize(..8)).map(|_| random.choice(pieces).unwrap()).collect();
            let xml = format!(
                "<function=write>\n<parameter=path>\nf\n</parameter>\n<parameter=content>\n{content}\n</parameter>\n</function>"
            );
            for text in [
                xml,
                json!({"name": "write", "arguments": {"path": "f", "content": content}})
                    .to_string(),
            ] {
                assert_eq!(
                    calls(&text),
                    [json!(["write", {"path": "f", "content": content}])],
                    "{text}"
                );
                assert!(
                    text.char_indices().all(|(end, _)| calls(&text[..end]).is_empty()),
                    "{text}"
                );
            }
        }
    }
}
