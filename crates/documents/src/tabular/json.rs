//! JSON and JSON Lines. A large file is described by its paths, in one pass that keeps no tree.

use std::fmt;
use std::io::{BufReader, Read};
use std::sync::LazyLock;

use alcove_protocol::{Context, Problem, Result, tokens};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use foldhash::HashMap;
use regex::{Captures, Regex};
use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};

use super::column::{Column, Finding};
use super::loading::with_conversions;
use super::profile::{Named, details};
use super::quoted;
use crate::Tables;
use crate::content::{Content, markdown};
use crate::document::{Options, Page, Pager, Source, Unit};
use crate::origin::Origin;
use crate::text::{Text, encoding_of};
use crate::wording::{counted, shorten};

/// An object with more keys is a look-up table, whose further keys are taken together as `*`.
const MOST_KEYS: usize = 200;
const MOST_PATHS: usize = 5000;
/// What [`PythonJson`] writes for it.
const INFINITY: f64 = 1e308;

pub(crate) struct Json {
    origin: Origin,
    encoding: &'static Encoding,
}

#[derive(Default)]
struct Path {
    name: String,
    keys: HashMap<Box<str>, usize>,
    item: Option<usize>,
    parent: usize,
    /// Values of any kind, and objects.
    seen: usize,
    objects: usize,
    values: Column,
    has_strings: bool,
}

struct Walk<'a> {
    paths: &'a mut Vec<Path>,
    at: usize,
}

impl Json {
    pub(crate) fn open(origin: Origin, options: &Options) -> Result<Self> {
        Ok(Self { encoding: encoding_of(&origin, options.encoding.as_deref())?, origin })
    }

    /// The first path is the file's own.
    fn paths(&self) -> Result<Vec<Path>> {
        let text = DecodeReaderBytesBuilder::new()
            .encoding(Some(self.encoding))
            .bom_override(true)
            .strip_bom(true)
            .build(self.origin.open()?);
        let mut values = serde_json::Deserializer::from_reader(BufReader::with_capacity(
            64 << 10,
            PythonJson { text, in_string: false, is_escaped: false, stand_in: &[] },
        ));
        let mut paths = vec![Path::default()];
        while values.end().is_err() {
            let walked = Walk { paths: &mut paths, at: 0 }
                .deserialize(&mut values)
                .context("it is not valid JSON");
            walked.map_err(|problem: Problem| problem.hint("Look at that line, and mend it."))?;
        }
        Ok(paths)
    }

    fn profile(&self, budget: usize) -> Result<Vec<Content>> {
        let paths = self.paths()?;
        let is_lines = paths[0].seen > 1;
        let lists = paths.iter().filter_map(|path| Some((path, &paths[path.item?])));
        let mut facts = Vec::from_iter(
            lists
                .clone()
                .take(8)
                .map(|(path, item)| format!("{}[]: {}.", path.name, counted(item.seen, "item"))),
        );
        facts.insert(
            0,
            if is_lines {
                format!("{} lines, profiled over all of them.", paths[0].seen)
            } else {
                "Profiled over the whole file.".to_owned()
            },
        );
        let columns = Vec::from_iter(
            paths
                .iter()
                .filter(|path| !path.values.is_empty() || path.item.is_none() && path.objects == 0)
                .map(|path| Named {
                    index: 0,
                    name: path.name.clone(),
                    is_numbered: false,
                    finding: Finding {
                        is_quoted: path.has_strings,
                        ..path.values.finding(
                            &path.name,
                            path.seen.max(paths[path.parent].objects),
                            Some(0),
                            None,
                        )
                    },
                }),
        );
        let name = quoted(&self.origin.name);
        let records = lists
            .filter(|(path, item)| item.objects > 0 && !path.name.contains(['[', '*']))
            .max_by_key(|(_, item)| item.objects);
        let source = match records {
            _ if is_lines => Some((
                format!("[json.loads(line) for line in open({name}, \"rb\") if line.strip()]"),
                String::new(),
            )),
            Some((path, item)) => {
                let keys: String = path
                    .name
                    .split('.')
                    .filter(|key| !key.is_empty())
                    .map(|key| format!("[{}]", quoted(key)))
                    .collect();
                Some((format!("json.load(open({name}, \"rb\")){keys}"), format!("{}.", item.name)))
            }
            None => None,
        };
        let loading =
            source.map_or(format!("data = json.load(open({name}, \"rb\"))"), |(source, prefix)| {
                let own = |column: &Named| {
                    Some(Named {
                        name: column
                            .name
                            .strip_prefix(&prefix)
                            .filter(|name| !name.contains('['))?
                            .to_owned(),
                        ..column.clone()
                    })
                };
                let own = Vec::from_iter(columns.iter().filter_map(own));
                // With one value missing, pandas would make floats of long ids, and round them.
                let has_codes =
                    own.iter().any(|column| column.finding.is_code && column.finding.blanks > 0);
                let source = if has_codes {
                    source
                        .replace("(line)", "(line, parse_int=long)")
                        .replace("\"rb\"))", "\"rb\"), parse_int=long)")
                } else {
                    source
                };
                let long = has_codes.then(|| {
                    "long = lambda digits: digits if len(digits) > 15 else int(digits)".to_owned()
                });
                with_conversions(
                    long.into_iter().chain([format!("df = pd.json_normalize({source})")]).collect(),
                    &own,
                    false,
                )
            });
        let mut start = String::new();
        self.origin.open()?.take(1000).read_to_string(&mut start).ok();
        let mut shown = columns.len().min(budget / 8);
        loop {
            let mut contents =
                [vec![Content::Paragraph(facts.join("\n").into())], details(&columns[..shown])]
                    .concat();
            contents.extend((shown < columns.len()).then(|| {
                Content::Note(format!(
                    "Not described: {}.",
                    counted(columns.len() - shown, "more path")
                ))
            }));
            contents.extend((!start.is_empty()).then(|| {
                Content::Paragraph(format!("It begins: {}", shorten(&start, 200)).into())
            }));
            contents.push(Content::Code(loading.clone()));
            if shown <= 1
                || tokens::estimate(&markdown::write(&contents, Tables::Shortest)) <= budget
            {
                return Ok(contents);
            }
            shown -= shown.div_ceil(10);
        }
    }
}

impl Source for Json {
    fn unit(&self) -> Unit {
        Unit::Part
    }

    fn count(&self) -> usize {
        1
    }

    fn pager(&self) -> Pager<'_> {
        Box::new(|_, budget| {
            let text = || {
                let text = Text::decode_as(&self.origin.bytes()?, self.encoding).content;
                Ok::<_, Problem>(with_letters(&text.replace("\r\n", "\n").replace('\r', "\n")))
            };
            match budget {
                Some(budget)
                    if self.origin.length > 16 * budget.rows as u64
                        || tokens::estimate(&text()?) > budget.rows =>
                {
                    Ok(Page { is_profile: true, ..Page::of(self.profile(budget.profile)?) })
                }
                _ => {
                    let fault = self
                        .paths()
                        .err()
                        .map(|problem| Content::Note(format!("As it stands, {}.", problem.cause)));
                    Ok(Page::of(fault.into_iter().chain([Content::Code(text()?)])))
                }
            }
        })
    }
}

/// Python writes `Söhne` as `S\u00f6hne`, which no search finds. What is not seen stays escaped.
fn with_letters(json: &str) -> String {
    static ESCAPES: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\\\\|(?:\\u[0-9a-fA-F]{4})+").expect("it is a valid pattern")
    });
    let spelled = |found: &Captures<'_>| {
        let letters = serde_json::from_str::<String>(&format!("\"{}\"", &found[0]));
        let is_seen = |letters: &String| {
            !letters.contains(|c: char| c.is_control() || "\"\\\u{2028}\u{2029}".contains(c))
        };
        letters.ok().filter(is_seen).unwrap_or_else(|| found[0].to_owned())
    };
    ESCAPES.replace_all(json, spelled).into_owned()
}

/// Python writes `NaN` and `Infinity`, which JSON lacks. Each is overwritten with as many bytes.
struct PythonJson<R> {
    text: R,
    in_string: bool,
    is_escaped: bool,
    /// What is left to write over the word in hand.
    stand_in: &'static [u8],
}

impl<R: Read> Read for PythonJson<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let count = self.text.read(buffer)?;
        for byte in &mut buffer[..count] {
            match *byte {
                _ if !self.stand_in.is_empty() || std::mem::take(&mut self.is_escaped) => {}
                b'\\' => self.is_escaped = true,
                b'"' => self.in_string = !self.in_string,
                b'N' if !self.in_string => self.stand_in = b"\"?\"",
                b'I' if !self.in_string => self.stand_in = b"1e308   ",
                _ => {}
            }
            *byte = *self.stand_in.split_off_first().unwrap_or(byte);
        }
        Ok(count)
    }
}

impl Walk<'_> {
    fn below(&mut self, name: String) -> usize {
        if self.paths.len() < MOST_PATHS {
            self.paths.push(Path { name, parent: self.at, ..Path::default() });
        }
        self.paths.len() - 1
    }

    fn scalar<E>(self, text: &str) -> Result<(), E> {
        self.paths[self.at].values.add(text);
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Walk<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, values: D) -> Result<(), D::Error> {
        self.paths[self.at].seen += 1;
        values.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Walk<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.scalar(if value { "true" } else { "false" })
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.scalar(&value.to_string())
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.scalar(&value.to_string())
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        match value.abs() {
            INFINITY => self.scalar("Infinity"),
            _ => self.scalar(&super::plain_number(value)),
        }
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.paths[self.at].has_strings = true;
        self.scalar(value)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        let at = self.paths[self.at]
            .item
            .unwrap_or_else(|| self.below(format!("{}[]", self.paths[self.at].name)));
        self.paths[self.at].item = Some(at);
        while items.next_element_seed(Walk { paths: self.paths, at })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut entries: A) -> Result<(), A::Error> {
        self.paths[self.at].objects += 1;
        while let Some(key) = entries.next_key::<String>()? {
            let keys = &self.paths[self.at].keys;
            let key = if keys.len() < MOST_KEYS || keys.contains_key(&*key) { &*key } else { "*" };
            let at = keys.get(key).copied().unwrap_or_else(|| {
                let at = self.below(
                    format!("{}.{key}", self.paths[self.at].name)
                        .trim_start_matches('.')
                        .to_owned(),
                );
                self.paths[self.at].keys.insert(key.into(), at);
                at
            });
            entries.next_value_seed(Walk { paths: self.paths, at })?;
        }
        Ok(())
    }
}
