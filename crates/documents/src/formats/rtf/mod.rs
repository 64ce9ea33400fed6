//! Rich Text Format.

mod story;
mod tokens;

use std::collections::HashMap;

use alcove_protocol::Result;
use encoding_rs::{Encoding, WINDOWS_1252};

use super::xml::too_deep;
use crate::content::{Change, Content, Inline, Script, Style, as_seen};
use crate::origin::damaged;
use story::{Setting, Story};
use tokens::{Token, Tokens};

const DEEPEST: usize = 1000;
/// A font's character set, and its code page.
const CHARACTER_SETS: [(i32, u16); 13] = [
    (77, 10000),
    (128, 932),
    (129, 949),
    (134, 936),
    (136, 950),
    (161, 1253),
    (162, 1254),
    (177, 1255),
    (178, 1256),
    (186, 1257),
    (204, 1251),
    (222, 874),
    (238, 1250),
];
const SIGNS: [(&str, &str); 15] = [
    ("line", "\n"),
    ("tab", "\t"),
    ("emdash", "—"),
    ("endash", "–"),
    ("bullet", "•"),
    ("lquote", "‘"),
    ("rquote", "’"),
    ("ldblquote", "“"),
    ("rdblquote", "”"),
    ("~", " "),
    ("_", "-"),
    ("emspace", " "),
    ("enspace", " "),
    ("nestcell", " | "),
    ("nestrow", "\n"),
];

/// Where a group's text goes.
#[derive(Clone, Copy, Default, PartialEq)]
enum Sink {
    #[default]
    Story,
    Marker,
    Fonts,
    StyleNames,
    Revisers,
    Commenter,
    Choice,
    /// Those of a shape or a field, among which its text or its value may come.
    Settings,
    Nowhere,
}

#[derive(Clone, Default)]
struct Group {
    sink: Sink,
    style: Style,
    setting: Setting,
    font: Option<i32>,
    /// How many characters stand in for each Unicode one, less one.
    extra_stand_ins: i32,
    opens_story: bool,
}

#[derive(Default)]
struct Font {
    name: String,
    encoding: Option<&'static Encoding>,
}

#[derive(Default)]
struct FormField {
    /// 1 for a tick box, and 2 for a list.
    kind: i32,
    /// The result, and the default that a result of 25 stands for.
    results: (i32, i32),
    choices: Vec<String>,
}

#[derive(Default)]
struct Reader {
    group: Group,
    outer: Vec<Group>,
    story: Story,
    outer_stories: Vec<Story>,
    bytes: Vec<u8>,
    units: Vec<u16>,
    stand_ins_to_skip: i32,
    /// The next word names a group that may be skipped if it is unknown.
    is_optional: bool,
    default_encoding: Option<&'static Encoding>,
    fonts: HashMap<i32, Font>,
    form: FormField,
    headings: HashMap<i32, u8>,
    /// The font or style that is being defined.
    defined: i32,
    /// What has been read of a style's name, or of the list of revisers.
    name: String,
    revisers: Vec<String>,
    commenter: String,
    note_count: usize,
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<Content>> {
    let mut reader = Reader::default();
    for token in Tokens(bytes.trim_ascii_start()) {
        match token {
            Token::Byte(_) if reader.stand_ins_to_skip > 0 => reader.stand_ins_to_skip -= 1,
            Token::Byte(_) if reader.group.sink == Sink::Nowhere => {}
            Token::Byte(byte) => reader.bytes.push(byte),
            Token::Open if reader.outer.len() == DEEPEST => return Err(too_deep(DEEPEST)),
            Token::Open => reader.open(),
            Token::Close if reader.outer.len() <= 1 => {
                reader.flush();
                return Ok(reader.story.finish());
            }
            Token::Close => reader.close(),
            Token::Control(word, number) => reader.control(word, number),
        }
    }
    Err(damaged("its end is missing"))
}

impl Reader {
    fn flush(&mut self) {
        if self.bytes.is_empty() && self.units.is_empty() {
            return;
        }
        let font = self.group.font.and_then(|font| self.fonts.get(&font));
        let encoding =
            font.and_then(|font| font.encoding).or(self.default_encoding).unwrap_or(WINDOWS_1252);
        let text = String::from_utf16_lossy(&self.units)
            + &encoding.decode_without_bom_handling(&self.bytes).0;
        let text = as_seen(&text, font.map_or("", |font| font.name.trim_end_matches(';')));
        self.units.clear();
        self.bytes.clear();
        self.write(&text);
    }

    fn write(&mut self, text: &str) {
        match self.group.sink {
            Sink::Story => self.story.text.push(text, &self.group.style),
            Sink::Marker => self.story.marker += text,
            Sink::Commenter => self.commenter += text,
            Sink::StyleNames | Sink::Revisers => self.name += text,
            Sink::Fonts => self.fonts.entry(self.defined).or_default().name += text,
            Sink::Choice => self.form.choices.push(text.to_owned()),
            Sink::Settings | Sink::Nowhere => {}
        }
        if let Some(name) = self.name.strip_suffix(';') {
            match (
                self.group.sink,
                name.trim()
                    .to_lowercase()
                    .strip_prefix("heading ")
                    .and_then(|level| level.parse().ok()),
            ) {
                (Sink::Revisers, _) => self.revisers.push(name.trim().to_owned()),
                (_, Some(level)) => drop(self.headings.insert(self.defined, level)),
                _ => {}
            }
            self.name.clear();
        }
    }

    fn open(&mut self) {
        self.flush();
        self.outer.push(self.group.clone());
        (self.group.opens_story, self.stand_ins_to_skip) = (false, 0);
    }

    fn close(&mut self) {
        self.flush();
        if let Some(outer) = self.outer_stories.pop_if(|_| self.group.opens_story) {
            let inner = std::mem::replace(&mut self.story, outer);
            self.story
                .asides
                .extend(Content::aside(inner.label.clone().unwrap_or_default(), inner.finish()));
        }
        (self.group, self.stand_ins_to_skip) = (self.outer.pop().unwrap_or_default(), 0);
    }

    fn write_form_value(&mut self) {
        let FormField { kind, results: (result, default), choices } =
            std::mem::take(&mut self.form);
        match (kind, if result == 25 { default } else { result }) {
            (1, result) => self.write(if result == 0 { "☐" } else { "☒" }),
            (2, result) => self.write(choices.get(result as usize).map_or("", String::as_str)),
            _ => {}
        }
    }

    fn begin_story(&mut self, label: String) {
        if !self.group.opens_story {
            self.outer_stories.push(std::mem::take(&mut self.story));
        }
        self.story.label = Some(label);
        self.group = Group {
            opens_story: true,
            font: self.group.font,
            extra_stand_ins: self.group.extra_stand_ins,
            ..Group::default()
        };
    }

    fn control(&mut self, word: &str, number: Option<i32>) {
        if self.group.sink == Sink::Nowhere {
            return;
        }
        // The two halves of a surrogate pair must be decoded together.
        if word != "u" || !self.bytes.is_empty() {
            self.flush();
        }
        let is_optional = std::mem::replace(&mut self.is_optional, word == "*");
        if !(self.destination(word) || self.property(word, number.unwrap_or(1))) && is_optional {
            self.group.sink = Sink::Nowhere;
        }
    }

    /// Whether `word` says where its group's text goes.
    fn destination(&mut self, word: &str) -> bool {
        match word {
            "fonttbl" => self.group.sink = Sink::Fonts,
            "stylesheet" => self.group.sink = Sink::StyleNames,
            "revtbl" => self.group.sink = Sink::Revisers,
            "listtext" | "pntext" => self.group.sink = Sink::Marker,
            "atnauthor" => (self.group.sink, self.commenter) = (Sink::Commenter, String::new()),
            "shpinst" | "fldinst" | "formfield" => self.group.sink = Sink::Settings,
            "ffl" => self.group.sink = Sink::Choice,
            "field" => self.form = FormField::default(),
            "fldrslt" => self.write_form_value(),
            "nesttableprops" => self.write("\n"),
            "pict" => self.story.asides.push(Content::Picture(Inline::default(), None)),
            "shppict" => {}
            "footnote" => {
                self.note_count += 1;
                self.story.text.push_plain(&format!("[^{}]", self.note_count));
                self.begin_story(format!("^{}", self.note_count));
            }
            "annotation" => self.begin_story(Content::comment_label(&self.commenter, "")),
            "shptxt" => self.begin_story("Text box".to_owned()),
            "header" | "headerl" | "headerr" | "headerf" => self.begin_story("Header".to_owned()),
            "footer" | "footerl" | "footerr" | "footerf" => self.begin_story("Footer".to_owned()),
            "colortbl" | "info" | "nonshppict" | "shprslt" | "sp" | "nonesttables" | "xe"
            | "tc" | "pn" => self.group.sink = Sink::Nowhere,
            _ => return false,
        }
        if matches!(word, "pict" | "nesttableprops") {
            self.group.sink = Sink::Nowhere;
        }
        true
    }

    /// Whether `word` is known.
    fn property(&mut self, word: &str, number: i32) -> bool {
        let (is_on, Group { sink, style, setting, .. }) = (number != 0, &mut self.group);
        let reviser = || self.revisers.get(number as usize).map_or("", String::as_str).into();
        let code_page = |page: i32| codepage::to_encoding(page.try_into().ok()?);
        match word {
            "u" => {
                self.units.push(number as u16);
                self.stand_ins_to_skip = self.group.extra_stand_ins.saturating_add(1);
            }
            "uc" => self.group.extra_stand_ins = number.saturating_sub(1),
            "ansicpg" => self.default_encoding = code_page(number),
            "f" | "s" if matches!((word, *sink), ("f", Sink::Fonts) | ("s", Sink::StyleNames)) => {
                self.defined = number
            }
            "fcharset" => {
                self.fonts.entry(self.defined).or_default().encoding = CHARACTER_SETS
                    .iter()
                    .find(|set| set.0 == number)
                    .and_then(|set| code_page(set.1.into()))
            }
            "f" => self.group.font = Some(number),
            "fftype" => self.form.kind = number,
            "ffres" => self.form.results.0 = number,
            "ffdefres" => self.form.results.1 = number,
            _ if *sink != Sink::Story && *sink != Sink::Marker => return false,
            "s" => setting.heading = self.headings.get(&number).copied(),
            "outlinelevel" => setting.heading = (0..9).contains(&number).then(|| number as u8 + 1),
            "ilvl" => setting.depth = number.clamp(0, 8) as u8,
            "intbl" => setting.in_table = true,
            "pard" => *setting = Setting::default(),
            "plain" => (*style, self.group.font) = (Style::default(), None),
            "b" => style.bold = is_on,
            "i" => style.italic = is_on,
            "strike" | "striked" => style.struck = is_on,
            "v" => style.hidden = is_on,
            "super" => style.script = Some(Script::Above),
            "sub" => style.script = Some(Script::Below),
            "nosupersub" => style.script = None,
            "revised" => style.change = is_on.then(|| Change::Inserted("".into())),
            "deleted" => style.change = is_on.then(|| Change::Deleted("".into())),
            "revauth" if matches!(style.change, Some(Change::Inserted(_))) => {
                style.change = Some(Change::Inserted(reviser()))
            }
            "revauthdel" if matches!(style.change, Some(Change::Deleted(_))) => {
                style.change = Some(Change::Deleted(reviser()))
            }
            "par" | "sect" | "page" => self.story.end_paragraph(*setting),
            "cell" => self.story.end_cell(*setting),
            "row" => self.story.end_row(),
            "trowd" => self.story.slots.clear(),
            "clmrg" => self.story.next_slot.joins_left = true,
            "clvmrg" => self.story.next_slot.joins_above = true,
            "cellx" => self
                .story
                .slots
                .push(story::Slot { right: number, ..std::mem::take(&mut self.story.next_slot) }),
            _ => {
                return SIGNS
                    .iter()
                    .find(|sign| sign.0 == word)
                    .inspect(|sign| self.write(sign.1))
                    .is_some();
            }
        }
        true
    }
}
