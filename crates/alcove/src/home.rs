//! What lies in Alcove's home folder. The folder may hold other things too, so each part goes by name.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq)]
pub enum Worth {
    /// It can be downloaded or worked out again.
    Replaceable,
    Personal,
    /// Alcove never removes it.
    Work,
}

#[derive(Clone, Copy)]
pub struct Part {
    pub name: &'static str,
    pub holds: &'static str,
    pub worth: Worth,
}

impl Part {
    pub fn within(self, home: &Path) -> PathBuf {
        home.join(self.name)
    }
}

/// So that no part can be named without `uninstall` knowing of it.
macro_rules! parts {
    ($($part:ident: $name:expr, $worth:ident, $holds:literal;)*) => {
        $(pub const $part: Part = Part { name: $name, holds: $holds, worth: Worth::$worth };)*
        pub const PARTS: &[Part] = &[$($part),*];
    };
}

parts! {
    RUNTIME: "runtime", Replaceable, "engines, their caches, converted models and the toolbox";
    INDEX: "index", Replaceable, "the search index";
    ANSWERS: "answers", Replaceable, "what `alcove map` was answered";
    WEB_CACHE: "web-cache", Replaceable, "a day of searches and pages";
    CONVERSATIONS: "conversations", Personal, "your conversations";
    UNDO: "undo", Personal, "the earlier versions of your files";
    LEDGER: "ledger", Personal, "the record of what left this machine";
    KEYS: "keys", Personal, "your keys, those in the keyring too";
    CONNECTORS: "connectors", Personal, "the short ids of mail and events";
    MCP: "mcp", Personal, "MCP servers' own folders";
    COMMANDS: alcove_gate::Ledger::COMMANDS, Personal, "the pages that your own commands fetched";
    SETTINGS: "settings.toml", Personal, "your settings";
    OUTPUT: "output", Work, "files that were made for you";
    SKILLS: "skills", Work, "your own skills";
}
