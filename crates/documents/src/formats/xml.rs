//! Walks XML by local names: Office's strict and transitional forms differ only in namespaces.

use alcove_protocol::{Problem, Result};
use roxmltree::{Document, Node, ParsingOptions};

use crate::origin::damaged;

/// The readers recurse as deeply as the file nests.
const DEEPEST: usize = 250;

pub(crate) fn parse(text: &str) -> Result<Document<'_>> {
    let mut depth = 0_usize;
    let mut tags = quick_xml::Reader::from_str(text);
    loop {
        match tags.read_event().map_err(damaged)? {
            quick_xml::events::Event::Start(_) if depth == DEEPEST => {
                return Err(too_deep(DEEPEST));
            }
            quick_xml::events::Event::Start(_) => depth += 1,
            quick_xml::events::Event::End(_) => depth = depth.saturating_sub(1),
            quick_xml::events::Event::Eof => break,
            _ => {}
        }
    }
    Document::parse_with_options(text, ParsingOptions { allow_dtd: true, ..Default::default() })
        .map_err(damaged)
}

pub(super) fn too_deep(limit: usize) -> Problem {
    Problem::new(format!("it nests over {limit} levels deep"))
        .hint("No program writes such a file: ask for a new copy.")
}

pub(crate) trait Xml<'a>: Copy {
    fn name(self) -> &'a str;
    fn attr(self, name: &str) -> Option<&'a str>;
    /// An attribute that names one of the part's relationships.
    fn relation(self, name: &str) -> Option<&'a str>;
    fn elements(self) -> impl Iterator<Item = Self>;
    fn all_within(self, name: &str) -> impl Iterator<Item = Self>;
    fn all_text(self) -> String;

    fn all(self, name: &str) -> impl Iterator<Item = Self> {
        self.elements().filter(move |child| child.name() == name)
    }

    /// Follows the first child of each name in `path`, such as `pPr/numPr`.
    fn child(self, path: &str) -> Option<Self> {
        path.split('/').try_fold(self, |node, name| node.all(name).next())
    }

    fn within(self, name: &str) -> Option<Self> {
        self.all_within(name).next()
    }

    fn value(self, path: &str) -> Option<&'a str> {
        self.child(path)?.attr("val")
    }

    fn number(self, name: &str) -> Option<usize> {
        self.attr(name)?.parse().ok()
    }

    fn is_set(self, name: &str) -> bool {
        matches!(self.attr(name), Some("1" | "true" | "on"))
    }
}

impl<'a> Xml<'a> for Node<'a, 'a> {
    fn name(self) -> &'a str {
        self.tag_name().name()
    }

    fn attr(self, name: &str) -> Option<&'a str> {
        self.attributes()
            .find(|attribute| attribute.name() == name)
            .map(|attribute| attribute.value())
    }

    fn relation(self, name: &str) -> Option<&'a str> {
        self.attributes()
            .find(|attribute| attribute.name() == name && attribute.namespace().is_some())
            .map(|attribute| attribute.value())
    }

    fn elements(self) -> impl Iterator<Item = Self> {
        self.children().filter(Node::is_element)
    }

    fn all_within(self, name: &str) -> impl Iterator<Item = Self> {
        self.descendants().filter(move |node| node.name() == name)
    }

    fn all_text(self) -> String {
        self.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
    }
}
