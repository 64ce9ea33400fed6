use std::ops::Range;

use serde::Serialize;

/// Where findings overlap, the kind that is listed first names them all.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    Term,
    Email,
    Card,
    Iban,
    Id,
    Host,
    User,
    Secret,
    Address,
    Phone,
    Account,
    Person,
    Url,
    Date,
}

impl Kind {
    pub fn in_words(self) -> &'static str {
        match self {
            Self::File => "a file's name",
            Self::Term => "a confidential term",
            Self::Email => "a mail address",
            Self::Card => "a card number",
            Self::Iban | Self::Account => "an account number",
            Self::Id => "an identity number",
            Self::Host => "a machine's address",
            Self::User => "a user name",
            Self::Secret => "a secret",
            Self::Address => "a postal address",
            Self::Phone => "a phone number",
            Self::Person => "a name",
            Self::Url => "a personal link",
            Self::Date => "a personal date",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// In bytes.
    pub place: Range<usize>,
    pub kind: Kind,
}

/// In the order of the text, and none overlapping.
pub fn merged(mut findings: Vec<Finding>) -> Vec<Finding> {
    findings.sort_by_key(|finding| finding.place.start);
    findings.dedup_by(|next, last| {
        let overlaps = next.place.start < last.place.end;
        if overlaps {
            last.place.end = last.place.end.max(next.place.end);
            last.kind = last.kind.min(next.kind);
        }
        overlaps
    });
    findings
}
