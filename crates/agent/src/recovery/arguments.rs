//! Repairs a call that has one meaning. For any other, it names the field and shows the shape.

use alcove_protocol::{Parameter, ParameterKind, ToolCall, ToolSpec};
use serde_json::{Map, Value};

use super::json;

/// What other harnesses call our tools and arguments, in lower case without separators.
const TOOL_NAMES: &[(&str, &[&str])] = &[
    ("bash", &["shell", "sh", "terminal", "exec", "runcommand", "runshellcommand", "executebash"]),
    ("read", &["readfile", "view"]),
    ("write", &["writefile", "createfile"]),
    ("edit", &["editfile", "strreplace", "replace"]),
    ("skill", &["loadskill", "useskill"]),
];
const ARGUMENT_NAMES: &[(&str, &[&str])] = &[
    ("command", &["cmd", "script"]),
    ("path", &["file", "filepath", "filename"]),
    ("content", &["contents", "text", "filetext"]),
    ("old", &["oldstring", "oldstr", "oldtext"]),
    ("new", &["newstring", "newstr", "newtext"]),
    ("offset", &["startline"]),
    ("pages", &["page", "sheet", "sheetname", "slide", "slides"]),
    ("view", &["region", "zoom"]),
    ("name", &["skill", "skillname"]),
];
/// Arguments that we lack, and without which the call would do something else than was meant.
const MEANINGFUL: &[(&str, &str)] = &[
    ("append", "To add to a file, use bash with >>."),
    ("mode", "To add to a file, use bash with >>."),
    ("replaceall", "To replace every occurrence, use bash with sed."),
    ("cwd", "Start the command with cd."),
    ("workdir", "Start the command with cd."),
    ("directory", "Start the command with cd."),
    ("dryrun", "Every call takes effect."),
];
pub(super) const WRAPPERS: &[&str] = &["arguments", "parameters", "args", "input"];

fn plain(name: &str) -> String {
    name.to_lowercase().replace(['_', '-', ' '], "")
}

fn means(written: &str, ours: &str, others: &[(&str, &[&str])]) -> bool {
    let written = plain(written);
    written == ours
        || others.iter().any(|(name, aliases)| *name == ours && aliases.contains(&&*written))
}

pub(super) fn tool_named<'a>(name: &str, tools: &'a [ToolSpec]) -> Option<&'a ToolSpec> {
    let name = name.trim().rsplit(['.', ':']).next().unwrap_or_default();
    tools.iter().find(|tool| means(name, &tool.name, TOOL_NAMES))
}

/// Puts a call in its proper form where that is possible, so that the model's own history shows it that form.
pub(super) fn mend(call: &mut ToolCall, tools: &[ToolSpec]) {
    if let Some(tool) = tool_named(&call.name, tools) {
        call.name.clone_from(&tool.name);
        if let Ok(arguments) = repair(&call.arguments, tool) {
            call.arguments = Value::Object(arguments).to_string();
        }
    }
}

/// The error tells the model its next move.
pub(crate) fn check(call: &ToolCall, tools: &[ToolSpec]) -> Result<Map<String, Value>, String> {
    let Some(tool) = tools.iter().find(|tool| tool.name == call.name) else {
        let names: Vec<_> = tools.iter().map(|tool| tool.name.as_str()).collect();
        return Err(format!(
            "There is no such tool. The tools are: {}. Run programs with bash.",
            names.join(", ")
        ));
    };
    repair(&call.arguments, tool).map_err(|fault| {
        let shape: Vec<_> =
            tool.required().map(|parameter| format!("\"{}\": \"...\"", parameter.name)).collect();
        format!("Not run: {fault} Call {} with {{{}}}", tool.name, shape.join(", "))
    })
}

fn repair(text: &str, tool: &ToolSpec) -> Result<Map<String, Value>, String> {
    let given = object(text, tool)?;
    let mut repaired = Map::new();
    for (key, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        let Some(parameter) =
            tool.parameters.iter().find(|parameter| means(&key, &parameter.name, ARGUMENT_NAMES))
        else {
            let is_idle = value == false
                || ["", ".", "false", "w", "write", "overwrite"].iter().any(|idle| value == *idle);
            match MEANINGFUL.iter().find(|(name, _)| *name == plain(&key)) {
                Some((_, instead)) if !is_idle => {
                    return Err(format!("there is no `{key}`. {instead}"));
                }
                _ => continue,
            }
        };
        let value = convert(value, parameter)?;
        if repaired
            .insert(parameter.name.clone(), value.clone())
            .is_some_and(|earlier| earlier != value)
        {
            return Err(format!("`{}` was given twice.", parameter.name));
        }
    }
    match tool.required().find(|parameter| !repaired.contains_key(&parameter.name)) {
        Some(missing) => Err(format!("`{}` is missing.", missing.name)),
        None => Ok(repaired),
    }
}

/// Takes off any layers of encoding and wrapping.
fn object(text: &str, tool: &ToolSpec) -> Result<Map<String, Value>, String> {
    let invalid = |text: &str| {
        let why = serde_json::from_str::<Value>(text)
            .err()
            .map(|error| format!(" ({error})"))
            .unwrap_or_default();
        format!("the arguments are not a JSON object{why}.")
    };
    if text.trim().is_empty() {
        return Ok(Map::new());
    }
    let mut value = json::parse(text).ok_or_else(|| invalid(text))?;
    loop {
        value = match (value, &Vec::from_iter(tool.required())[..]) {
            (Value::String(inner), _) if inner.trim_start().starts_with(['{', '"']) => {
                json::parse(&inner).ok_or_else(|| invalid(&inner))?
            }
            (only @ Value::String(_), [parameter]) => {
                return Ok(Map::from_iter([(parameter.name.clone(), only)]));
            }
            (Value::Object(mut fields), _) => match WRAPPERS
                .iter()
                .find(|wrapper| fields.len() == 1 && fields.contains_key(**wrapper))
            {
                Some(wrapper) => fields.remove(*wrapper).unwrap_or_default(),
                None => return Ok(fields),
            },
            (Value::Null, _) => return Ok(Map::new()),
            _ => return Err(invalid(text)),
        };
    }
}

fn convert(value: Value, parameter: &Parameter) -> Result<Value, String> {
    let as_text =
        value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_lowercase());
    let (converted, wanted) = match (parameter.kind, value) {
        (ParameterKind::String, text @ Value::String(_)) => (Some(text), ""),
        // A decimal has been parsed by now, and 10.50 would be written as 10.5.
        (ParameterKind::String, value) if has_decimal(&value) => (None, "one string, in quotes"),
        (ParameterKind::String, Value::Number(_) | Value::Bool(_)) => (Some(as_text.into()), ""),
        // A JSON file's content, which the server has parsed.
        (ParameterKind::String, data @ Value::Object(_)) if parameter.name == "content" => {
            (Some(format!("{data:#}\n").into()), "")
        }
        (ParameterKind::String, _) => (None, "one string"),
        (ParameterKind::Integer, _) => {
            let number = as_text
                .parse::<f64>()
                .ok()
                .filter(|number| number.fract() == 0.0 && *number >= 0.0);
            (number.map(|number| (number as u32).into()), "a whole number, 0 or more")
        }
        (ParameterKind::Boolean, _) => {
            (as_text.parse::<bool>().ok().map(Value::from), "true or false")
        }
    };
    converted.ok_or_else(|| format!("`{}` must be {wanted}.", parameter.name))
}

fn has_decimal(value: &Value) -> bool {
    match value {
        Value::Object(fields) => fields.values().any(has_decimal),
        Value::Array(items) => items.iter().any(has_decimal),
        other => other.is_f64(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn mended(name: &str, arguments: &str) -> Result<String, String> {
        let (tools, mut call) = (crate::prompt::tools(), ToolCall::new(name, arguments));
        mend(&mut call, &tools);
        check(&call, &tools).map(|_| format!("{} {}", call.name, call.arguments))
    }

    #[test]
    fn what_has_one_meaning_is_repaired() {
        for (name, arguments) in [
            ("read", r#""{\"path\": \"a\", \"offset\": 2}""#),
            ("Read", r#"{"Path": "a", "offset": "2",}"#),
            (
                "functions.read_file",
                r#"{"file_path": "a", "offset": 2.0, "why": "to see", "limit": null}"#,
            ),
            ("read", r#"{"arguments": "{'path': 'a', 'start_line': 2}"}"#),
        ] {
            assert_eq!(mended(name, arguments).unwrap(), r#"read {"path":"a","offset":2}"#);
        }
        assert_eq!(mended("verify", "").unwrap(), "verify {}");
        assert_eq!(
            mended("write", r#"{"path": "a", "content": 7, "append": false}"#).unwrap(),
            r#"write {"path":"a","content":"7"}"#
        );
    }

    #[test]
    fn the_rest_is_refused_by_the_fields_name() {
        for (name, arguments, named) in [
            ("write", r#"{"path": "a"}"#, "`content` is missing"),
            ("write", r#"{"path": "a", "content": "x", "append": true}"#, "no `append`"),
            ("write", r#"{"path": "a", "file": "b", "content": "x"}"#, "`path` was given twice"),
            ("write", r#"{"path": "a", "content": "half"#, "not a JSON object"),
            ("edit", r#"{"path": "a", "old": "1", "new": 10.50}"#, "`new` must be one string"),
            ("bash", r#"{"command": "rm *", "cwd": "tmp"}"#, "with cd"),
            ("bash", r#"{"command": ["ls", "-l"]}"#, "`command` must be one string"),
            ("read", r#"{"path": "a", "offset": "end"}"#, "`offset` must be a whole number"),
        ] {
            let refusal = mended(name, arguments).unwrap_err();
            assert!(
                refusal.contains(named) && refusal.contains(&format!("Call {name} with {{\"")),
                "{refusal}"
            );
        }
    }
}
