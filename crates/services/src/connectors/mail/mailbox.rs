//! What the three kinds of mailbox have in common.

use alcove_gate::{Failure, Parcel, Permit};
use alcove_protocol::{Problem, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::command::Filters;
use super::letter::Letter;
use crate::when::{self, Tense};

#[derive(Clone, Default)]
pub(super) struct Search {
    /// Each must be there. One with a space in it is a phrase.
    pub words: Vec<String>,
    pub from: Option<String>,
    pub to: Option<String>,
    pub subject: Option<String>,
    pub after: Option<Timestamp>,
    pub before: Option<Timestamp>,
    pub is_unread: bool,
    pub has_attachments: bool,
    /// In lower case.
    pub folder: Option<String>,
    pub label: Option<String>,
    /// So many of the first results are not shown, and may be left blank.
    pub passed_over: usize,
}

#[derive(Clone, Default)]
pub(super) struct Summary {
    pub id: String,
    pub time: Timestamp,
    pub from: String,
    pub to: String,
    pub subject: String,
    pub is_unread: bool,
    pub has_attachments: bool,
}

pub(super) trait Mailbox {
    /// What sending hands to the gate.
    type Outgoing: Parcel;

    /// The latest `count`, latest first.
    fn search(&self, search: &Search, count: usize) -> Result<Vec<Summary>>;
    /// The very bytes, which are then decoded once.
    fn raw(&self, id: &str) -> Result<Vec<u8>>;
    fn is_draft(&self, id: &str) -> Result<bool>;
    /// Oldest first.
    fn thread(&self, id: &str) -> Result<Vec<String>>;
    /// `parent` is the message that it answers, or the draft that it was.
    fn save_draft(&self, letter: &Letter, parent: Option<&str>) -> Result<String>;
    fn discard_draft(&self, id: &str) -> Result<()>;
    fn outgoing(&self, letter: &Letter, parent: Option<&str>) -> Result<Self::Outgoing>;
    fn deliver(&self, permit: Permit<Self::Outgoing>) -> Result<(), Failure>;
    fn label(&self, id: &str, label: &str, is_on: bool) -> Result<()>;
    fn archive(&self, id: &str) -> Result<()>;
}

impl Search {
    pub(super) fn of(typed: &[String], filters: &Filters) -> Result<Self> {
        let (mut filters, mut words) = (filters.clone(), Vec::new());
        for word in typed.iter().flat_map(|text| split(text)) {
            let (name, value) = word.split_once(':').unwrap_or_default();
            let field = match (&*name.to_lowercase(), value) {
                ("is", "unread") => &mut filters.unread,
                ("has", "attachment" | "attachments") => &mut filters.attachments,
                (name, value) => {
                    let fields = [
                        ("from", &mut filters.from),
                        ("to", &mut filters.to),
                        ("subject", &mut filters.subject),
                        ("after", &mut filters.after),
                        ("newer_than", &mut filters.during),
                        ("before", &mut filters.before),
                        ("in", &mut filters.folder),
                        ("label", &mut filters.label),
                    ];
                    match fields.into_iter().find(|field| field.0 == name) {
                        Some((_, field)) => *field = Some(value.to_owned()),
                        None if word == "OR" => {
                            return Err(
                                Problem::new("OR is not supported").hint("Search once for each.")
                            );
                        }
                        None => words.push(word.clone()),
                    }
                    continue;
                }
            };
            *field = true;
        }
        let (zone, today) = (TimeZone::system(), jiff::ZonedDateTime::now().date());
        let days = |text: &Option<String>| {
            text.as_ref().map(|text| when::days(text, today, Tense::Past)).transpose()
        };
        let during = days(&filters.during)?;
        let after = days(&filters.after)?.or(during.clone()).map(|days| days.start);
        let before = days(&filters.before)?.map(|days| days.start).or(during.map(|days| days.end));
        let [after, before] =
            [after, before].map(|day| day.map(|day| when::start_of(day, &zone)).transpose());
        let Filters { from, to, subject, unread, attachments, folder, label, .. } = filters;
        Ok(Self {
            words,
            from,
            to,
            subject,
            after: after?,
            before: before?,
            is_unread: unread,
            has_attachments: attachments,
            folder: folder.map(|name| name.to_lowercase()),
            label,
            passed_over: 0,
        })
    }

    /// Some services know only whole days, in a zone of their own.
    pub(super) fn admits(&self, summary: &Summary) -> bool {
        self.after.is_none_or(|start| summary.time >= start)
            && self.before.is_none_or(|end| summary.time < end)
            && (summary.is_unread || !self.is_unread)
    }

    /// The words and the named fields, as Gmail's and Outlook's searches take them.
    pub(super) fn terms(&self) -> Vec<String> {
        let quoted = |text: &String| {
            let text = text.replace(['"', '\\'], " ");
            if text.chars().all(|sign| sign.is_alphanumeric() || "@.".contains(sign)) {
                text
            } else {
                format!("\"{text}\"")
            }
        };
        let fields = [("from", &self.from), ("to", &self.to), ("subject", &self.subject)];
        let fields = fields
            .into_iter()
            .filter_map(|(name, value)| Some(format!("{name}:{}", quoted(value.as_ref()?))));
        self.words.iter().map(quoted).chain(fields).collect()
    }
}

/// At spaces, except between double quotes.
fn split(text: &str) -> Vec<String> {
    let mut is_quoted = false;
    let words = text.split(move |sign: char| {
        is_quoted ^= sign == '"';
        sign.is_whitespace() && !is_quoted
    });
    words.map(|word| word.replace('"', "")).filter(|word| !word.is_empty()).collect()
}
