//! Text with the marks that change its meaning.

use std::sync::Arc;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Style {
    pub bold: bool,
    pub italic: bool,
    pub struck: bool,
    pub script: Option<Script>,
    /// In the file, but not seen by a person who opens it.
    pub hidden: bool,
    pub change: Option<Change>,
    pub link: Option<Arc<str>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Script {
    Above,
    Below,
}

/// A tracked change, with its author.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Inserted(Arc<str>),
    Deleted(Arc<str>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Span {
    pub text: String,
    pub style: Style,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inline(pub Vec<Span>);

impl Inline {
    pub fn push(&mut self, text: &str, style: &Style) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(last) if last.style == *style => last.text += text,
            _ => self.0.push(Span { text: text.to_owned(), style: style.clone() }),
        }
    }

    pub fn push_plain(&mut self, text: &str) {
        self.push(text, &Style::default());
    }

    /// Adds `more`, after `separator` if there is text on both sides.
    pub fn join(&mut self, separator: &str, more: Self) {
        if let (Some(last), Some(first)) = (self.0.last(), more.0.first()) {
            let shared = (last.style == first.style && !separator.contains('\n'))
                .then(|| last.style.clone());
            self.push(separator, &shared.unwrap_or_default());
        }
        more.0.iter().for_each(|span| self.push(&span.text, &span.style));
    }

    pub fn plain(&self) -> String {
        self.0.iter().map(|span| &*span.text).collect()
    }

    pub fn is_blank(&self) -> bool {
        self.0.iter().all(|span| span.text.trim().is_empty())
    }

    pub fn trimmed(mut self) -> Self {
        let is_blank = |span: &&Span| span.text.trim().is_empty();
        self.0.drain(..self.0.iter().take_while(is_blank).count());
        self.0.truncate(self.0.len() - self.0.iter().rev().take_while(is_blank).count());
        if let Some(first) = self.0.first_mut() {
            first.text.drain(..first.text.len() - first.text.trim_start().len());
        }
        if let Some(last) = self.0.last_mut() {
            last.text.truncate(last.text.trim_end().len());
        }
        self
    }

    pub fn restyled(self, change: impl Fn(&mut Style)) -> Self {
        let mut restyled = Self::default();
        for Span { text, mut style } in self.0 {
            change(&mut style);
            restyled.push(&text, &style);
        }
        restyled
    }
}

impl<T: Into<String>> From<T> for Inline {
    fn from(text: T) -> Self {
        let text = text.into();
        Self(Vec::from_iter((!text.is_empty()).then(|| Span { text, style: Style::default() })))
    }
}
