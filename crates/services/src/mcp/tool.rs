//! A tool's schema as a command line: its flags, its help, and the arguments that they give.

use alcove_protocol::{Problem, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::scope::brief;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    pub name: String,
    #[serde(default)]
    description: Option<String>,
    #[serde(default)]
    input_schema: Value,
}

/// `dryRun`, `dry_run` and `--dry-run` are one name.
pub(super) fn folded(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}

impl Tool {
    /// Looks through a reference, and through "this or null".
    fn resolved<'a>(&'a self, mut schema: &'a Value) -> &'a Value {
        for _ in 0..4 {
            let target = schema["$ref"]
                .as_str()
                .and_then(|place| self.input_schema.pointer(place.trim_start_matches('#')));
            let choices = ["anyOf", "oneOf", "allOf"].iter().find_map(|key| schema[key].as_array());
            schema = target
                .or(choices.and_then(|all| all.iter().find(|choice| choice["type"] != "null")))
                .unwrap_or(schema);
        }
        schema
    }

    fn kind<'a>(&'a self, schema: &'a Value) -> &'a str {
        let kind = &self.resolved(schema)["type"];
        kind.as_str()
            .or_else(|| {
                kind.as_array()?.iter().filter_map(Value::as_str).find(|kind| *kind != "null")
            })
            .unwrap_or_default()
    }

    fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.input_schema["properties"].as_object().into_iter().flatten()
    }

    fn is_required(&self, name: &str) -> bool {
        self.input_schema["required"]
            .as_array()
            .is_some_and(|names| names.iter().any(|required| required == name))
    }

    fn flag(&self, name: &str, schema: &Value) -> String {
        let choices = self.resolved(schema)["enum"].as_array().map(|all| {
            Vec::from_iter(
                all.iter().map(|one| one.as_str().map_or(one.to_string(), str::to_owned)),
            )
            .join("|")
        });
        let value = match self.kind(schema) {
            "boolean" => "",
            "integer" | "number" => " N",
            "array"
                if ["object", "array"].contains(&self.kind(&self.resolved(schema)["items"])) =>
            {
                " JSON"
            }
            "array" => " X...",
            "object" => " JSON",
            _ => " TEXT",
        };
        format!(
            "--{}{}",
            brief(name, 20),
            choices.map_or(value.to_owned(), |choices| format!(" {}", brief(&choices, 25)))
        )
    }

    pub(super) fn usage(&self, with_optional: bool) -> String {
        let flags = self.fields().filter_map(|(name, schema)| match self.is_required(name) {
            true => Some(format!(" {}", self.flag(name, schema))),
            false => with_optional.then(|| format!(" [{}]", self.flag(name, schema))),
        });
        brief(&self.name, 20) + &String::from_iter(flags)
    }

    pub(super) fn purpose(&self, tokens: usize) -> String {
        brief(
            self.description.as_deref().unwrap_or_default().split(". ").next().unwrap_or_default(),
            tokens,
        )
    }

    pub(super) fn help(&self, server: &str) -> String {
        let field = |(name, schema): (&String, &Value)| {
            let flag = self.flag(name, schema);
            let shape = if flag.ends_with("JSON") {
                format!(" {}", brief(&self.resolved(schema).to_string(), 150))
            } else {
                String::new()
            };
            format!(
                "  {flag}  {}{shape}\n",
                brief(schema["description"].as_str().unwrap_or_default(), 50)
            )
        };
        format!(
            "alcove mcp {server} {}\n{}\n{}",
            self.usage(true),
            brief(self.description.as_deref().unwrap_or_default(), 200),
            String::from_iter(self.fields().map(field))
        )
    }

    pub(super) fn has_field(&self, name: &str) -> bool {
        self.fields().any(|(own, _)| folded(own) == folded(name))
    }

    fn value(&self, schema: &Value, text: &str) -> Option<Value> {
        let parsed = serde_json::from_str::<Value>(text).ok();
        let value = match self.kind(schema) {
            "string" => Some(text.into()),
            "integer" => parsed.filter(|value| value.is_i64() || value.is_u64()),
            "number" => parsed.filter(Value::is_number),
            "boolean" => text.to_lowercase().parse::<bool>().ok().map(Value::from),
            "object" => parsed.filter(Value::is_object),
            "array" => parsed.filter(Value::is_array).or_else(|| {
                Some(
                    vec![
                        self.value(
                            Some(&self.resolved(schema)["items"])
                                .filter(|items| self.kind(items) != "array")?,
                            text,
                        )?,
                    ]
                    .into(),
                )
            }),
            _ => parsed.or(Some(text.into())),
        };
        value.filter(|value| {
            self.resolved(schema)["enum"].as_array().is_none_or(|choices| choices.contains(value))
        })
    }

    pub(super) fn arguments(&self, server: &str, words: &[String]) -> Result<Map<String, Value>> {
        let wrong = |cause: String| {
            Problem::new(cause)
                .hint(format!("Call it like this: alcove mcp {server} {}", self.usage(true)))
        };
        let (mut arguments, mut words, mut last) = (Map::new(), words.iter().peekable(), None);
        while let Some(word) = words.next() {
            let ((name, schema), text) = match word.strip_prefix("--") {
                Some(flag) => {
                    let (flag, attached) = flag
                        .split_once('=')
                        .map_or((flag, None), |(flag, value)| (flag, Some(value)));
                    let field = self
                        .fields()
                        .find(|(name, _)| *name == flag)
                        .or_else(|| self.fields().find(|(name, _)| folded(name) == folded(flag)));
                    let field =
                        field.ok_or_else(|| wrong(format!("{} has no --{flag}", self.name)))?;
                    let is_switch = self.kind(field.1) == "boolean";
                    let following = attached.or_else(|| {
                        words
                            .next_if(|next| !is_switch || !next.starts_with("--"))
                            .map(String::as_str)
                    });
                    (
                        field,
                        following
                            .or(is_switch.then_some("true"))
                            .ok_or_else(|| wrong(format!("--{flag} needs a value")))?,
                    )
                }
                // A bare word goes on with a list, or fills the next field that is required.
                None => {
                    let next = || {
                        self.fields().find(|(name, _)| {
                            self.is_required(name) && !arguments.contains_key(*name)
                        })
                    };
                    (
                        last.filter(|(_, schema): &(&String, &Value)| self.kind(schema) == "array")
                            .or_else(next)
                            .ok_or_else(|| wrong(format!("`{word}` belongs to no flag")))?,
                        &**word,
                    )
                }
            };
            last = Some((name, schema));
            match (
                arguments.get_mut(name),
                self.value(schema, text).ok_or_else(|| {
                    wrong(format!("`{text}` does not fit {}", self.flag(name, schema)))
                })?,
            ) {
                (Some(Value::Array(known)), Value::Array(more)) => known.extend(more),
                (_, value) => drop(arguments.insert(name.clone(), value)),
            }
        }
        match self
            .fields()
            .find(|(name, _)| self.is_required(name) && !arguments.contains_key(*name))
        {
            Some((name, _)) => Err(wrong(format!("--{name} is missing"))),
            None => Ok(arguments),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn tool() -> Tool {
        let properties = json!({"path": {"type": "string"}, "maxDepth": {"anyOf": [{"type": "null"}, {"type": "integer"}]}, "dry_run": {"type": "boolean"},
            "tags": {"type": "array", "items": {"type": "string"}}, "mode": {"$ref": "#/$defs/mode"}, "where": {"type": "object"}, "loop": {"$ref": "#/$defs/loop"}});
        let definitions = json!({"mode": {"type": "string", "enum": ["a", "b"]}, "loop": {"type": "array", "items": {"$ref": "#/$defs/loop"}}});
        serde_json::from_value(json!({"name": "scan", "inputSchema": {"properties": properties, "required": ["path"], "$defs": definitions}})).unwrap()
    }

    fn arguments(line: &str) -> Result<Value> {
        tool().arguments("s", &Vec::from_iter(line.split(' ').map(str::to_owned))).map(Value::from)
    }

    #[test]
    fn flags_give_typed_arguments_and_a_mistake_shows_the_right_call() {
        let expected = json!({"path": "007", "maxDepth": -2, "dry_run": true, "tags": ["x", "1", "z"], "mode": "b", "where": {"a": 1}});
        assert_eq!(
            arguments(
                r#"007 --max-depth -2 --dryRun --tags x 1 --tags ["z"] --mode=b --where {"a":1}"#
            ),
            Ok(expected)
        );
        for line in [
            "--mode a",
            "x --mode c",
            "x --max_depth 1.5",
            "x --depth 1",
            "x y",
            "--path",
            "x --loop y",
        ] {
            assert!(arguments(line).unwrap_err().hint.unwrap().contains("alcove mcp s scan --path TEXT [--maxDepth N] [--dry_run] [--tags X...] [--mode a|b]"), "{line}");
        }
    }

    #[test]
    fn whatever_is_accepted_has_what_is_required_and_only_known_fields() {
        let mut random = fastrand::Rng::with_seed(3);
        let words =
            ["--path", "--tags", "--dry-run", "--", "--=", "--loop", "é", "[]", "true", "--mode=a"];
        for _ in 0..3000 {
            let line =
                Vec::from_iter((0..random.usize(1..6)).map(|_| random.choice(words).unwrap()))
                    .join(" ");
            if let Ok(given) = arguments(&line) {
                assert!(
                    given["path"].is_string()
                        && given.as_object().unwrap().keys().all(|name| tool().has_field(name)),
                    "{line}"
                );
            }
        }
    }
}
