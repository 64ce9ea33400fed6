//! A message to be sent. What the person is shown reads back as the letter itself.

use std::sync::{Arc, LazyLock};

use alcove_protocol::{Context, FileCopy, Problem, Result};
use mail_builder::MessageBuilder;
use mail_builder::headers::message_id::MessageId;
use mail_parser::Message;
use regex::Regex;

use super::command::Writing;
use super::message::{self, Attachment, addresses};
use crate::connectors::listing::bytes_of;
use crate::scope::brief;

const LARGEST_ATTACHMENTS: usize = 25_000_000;
const FIELDS: [&str; 3] = ["To", "Cc", "Bcc"];

#[derive(Clone, Default)]
pub(super) struct Letter {
    pub from: String,
    /// In the order of `FIELDS`. Bare addresses, since a name could pass for another.
    recipients: [Vec<String>; 3],
    pub subject: String,
    pub body: String,
    attachments: Arc<Vec<Attachment>>,
    /// The ids of its thread's messages, the one that it answers last.
    references: Vec<String>,
}

/// Takes `a@b.c, Name <d@e.f>`.
pub(crate) fn address_list(text: &str) -> Result<Vec<String>> {
    static RULES: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r#"(?:"[^"\r\n]*"|[^<>@,;\r\n]*) *<([^<>]*)>"#,
            r"^[\pL0-9._%+'=/&#~!$*?^-]+@[\pL0-9_-]+(?:\.[\pL0-9_-]+)*$",
        ]
        .map(|rule| Regex::new(rule).expect("it is tested"))
    });
    let check = |address: &str| match RULES[1].is_match(address) {
        true => Ok(address.to_owned()),
        false => Err(Problem::new(format!("{address:?} is not a mail address"))
            .hint("Write it like anna@example.org. A search of the mail may show it.")),
    };
    RULES[0]
        .replace_all(text, " $1")
        .split([',', ';', ' '])
        .filter(|part| !part.is_empty())
        .map(check)
        .collect()
}

fn ids(field: &mail_parser::HeaderValue<'_>) -> Vec<String> {
    let is_sound = |id: &String| {
        id.len() < 900 && id.bytes().all(|byte| byte.is_ascii_graphic() && !b"<>".contains(&byte))
    };
    field.as_text_list().into_iter().flatten().map(|id| id.to_string()).filter(is_sound).collect()
}

/// The ids of the messages before it, oldest first.
pub(super) fn ancestors(mail: &Message<'_>) -> Vec<String> {
    Some(ids(mail.references()))
        .filter(|ids| !ids.is_empty())
        .unwrap_or_else(|| ids(mail.in_reply_to()))
}

impl Letter {
    pub(super) fn new(from: &str) -> Self {
        Self { from: from.to_owned(), ..Self::default() }
    }

    pub(super) fn reply(from: &str, parent: &Message<'_>, to_all: bool) -> Result<Self> {
        let others = |field| {
            Vec::from_iter(
                addresses(field).into_iter().filter(|address| !address.eq_ignore_ascii_case(from)),
            )
        };
        // A reply to one's own message follows it up.
        let is_own =
            addresses(parent.from()).iter().any(|address| address.eq_ignore_ascii_case(from));
        let to = others(if is_own { parent.to() } else { parent.reply_to().or(parent.from()) });
        let cc = Vec::from_iter(
            [parent.to(), parent.cc()]
                .into_iter()
                .flat_map(others)
                .filter(|address| to_all && !to.contains(address)),
        );
        let (subject, own_id) = (
            brief(parent.subject().unwrap_or_default(), 300),
            parent.header("Message-ID").map(ids).unwrap_or_default(),
        );
        Ok(Self {
            recipients: [address_list(&to.join(","))?, address_list(&cc.join(","))?, Vec::new()],
            subject: if subject.to_lowercase().starts_with("re:") {
                subject
            } else {
                format!("Re: {subject}")
            },
            references: [ancestors(parent), own_id].concat(),
            ..Self::new(from)
        })
    }

    /// Whether a `sent` copy is of this letter. Such a copy may lack the blind recipients.
    pub(super) fn is_same_as(&self, sent: &Self) -> bool {
        let essence = |letter: &Self| {
            let files = Vec::from_iter(letter.attachments.iter().map(|file| file.name.clone()));
            (letter.recipients[..2].to_vec(), letter.subject.clone(), letter.body.clone(), files)
        };
        essence(self) == essence(sent)
    }

    pub(super) fn of_draft(from: &str, draft: &Message<'_>) -> Result<Self> {
        let [to, cc, bcc] = [draft.to(), draft.cc(), draft.bcc()]
            .map(|field| address_list(&addresses(field).join(",")));
        Ok(Self {
            from: from.to_owned(),
            recipients: [to?, cc?, bcc?],
            subject: brief(draft.subject().unwrap_or_default(), 300),
            body: message::text(draft, true),
            attachments: message::attachments(draft, true).into(),
            references: ancestors(draft),
        })
    }

    /// Recipients are added to those that it has.
    pub(super) fn with(mut self, writing: &Writing, files: &[FileCopy]) -> Result<Self> {
        for (known, more) in
            self.recipients.iter_mut().zip([&writing.to, &writing.cc, &writing.bcc])
        {
            let more = Vec::from_iter(
                address_list(&more.join(","))?
                    .into_iter()
                    .filter(|address| !known.contains(address)),
            );
            known.extend(more);
        }
        let attachment = |path: &String| {
            let media_type = mime_guess::from_path(path).first_or_octet_stream().to_string();
            Ok(Attachment {
                name: message::file_name(path),
                media_type,
                bytes: bytes_of(files, path)?,
            })
        };
        let attachments = writing.attach.iter().map(attachment).collect::<Result<Vec<_>>>()?;
        if attachments.iter().map(|file| file.bytes.len()).sum::<usize>() > LARGEST_ATTACHMENTS {
            return Err(Problem::new("The attachments are over the limit of 25 MB")
                .hint("Send them in several messages."));
        }
        let subject = writing.subject.clone().unwrap_or(self.subject);
        if subject.trim().is_empty() || subject.contains(char::is_control) {
            return Err(Problem::new("The subject must be one line of text")
                .hint("Give it with --subject \"...\"."));
        }
        Ok(Self {
            subject: subject.trim().to_owned(),
            body: writing.body.text(files)?,
            attachments: attachments.into(),
            ..self
        })
    }

    pub(super) fn recipients(&self) -> Vec<String> {
        self.recipients.concat()
    }

    pub(super) fn gist(&self) -> String {
        format!("{} to {}", self.subject, self.recipients().join(", "))
    }

    pub(super) fn shown(&self) -> String {
        let people = FIELDS
            .iter()
            .zip(&self.recipients)
            .filter(|(_, all)| !all.is_empty())
            .map(|(name, all)| format!("{name}: {}\n", all.join(", ")));
        let files = self.attachments.iter().map(|file| format!("{}\n", attached(file)));
        format!(
            "From: {}\n{}Subject: {}\n{}\n{}\n",
            self.from,
            String::from_iter(people),
            self.subject,
            String::from_iter(files),
            self.body
        )
    }

    /// As `shown` gave it, or as the person changed it. An attachment goes only while its line stays.
    pub(super) fn as_in(&self, text: &str) -> Result<Self> {
        let (header, body) = text.split_once("\n\n").unwrap_or((text, ""));
        let field = |name: &str| {
            let values = header.lines().filter_map(|line| {
                line.split_once(':').filter(|(key, _)| key.eq_ignore_ascii_case(name))
            });
            Vec::from_iter(values.map(|(_, value)| value.trim())).join(" ")
        };
        let [to, cc, bcc] = FIELDS.map(|name| address_list(&field(name)));
        let kept = self
            .attachments
            .iter()
            .filter(|file| header.lines().any(|line| line == attached(file)));
        let letter = Self {
            recipients: [to?, cc?, bcc?],
            subject: field("Subject"),
            body: body.trim().to_owned(),
            attachments: Arc::new(kept.cloned().collect()),
            ..self.clone()
        };
        if letter.recipients().is_empty() {
            Err(Problem::new("There is no recipient").hint("Add --to ADDRESS."))
        } else {
            Ok(letter)
        }
    }

    /// Gmail and Outlook take blind copies from the header, and remove it. An SMTP server would not.
    pub(super) fn mime(&self, with_bcc: bool) -> Result<String> {
        let id = format!(
            "{}@{}",
            alcove_gate::random_token()?,
            self.from.rsplit('@').next().unwrap_or_default()
        );
        let mut mail = MessageBuilder::new()
            .message_id(id)
            .from(&*self.from)
            .subject(&*self.subject)
            .text_body(format!("{}\n", self.body));
        for (name, all) in FIELDS
            .into_iter()
            .zip(&self.recipients)
            .filter(|(name, all)| !all.is_empty() && (with_bcc || *name != "Bcc"))
        {
            mail = mail.header(
                name,
                mail_builder::headers::address::Address::from(Vec::from_iter(
                    all.iter().map(String::as_str),
                )),
            );
        }
        if let Some(parent) = self.references.last() {
            mail = mail
                .in_reply_to(&**parent)
                .references(MessageId::new_list(self.references.iter().map(String::as_str)));
        }
        for file in self.attachments.iter() {
            mail = mail.attachment(&*file.media_type, &*file.name, &file.bytes[..]);
        }
        mail.write_to_string().context("Cannot write the message")
    }
}

fn attached(file: &Attachment) -> String {
    format!("Attached: {} ({} bytes)", file.name, file.bytes.len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_a_parent_holds_the_reply_goes_to_whom_it_shows_and_says_what_it_shows() {
        let mut random = fastrand::Rng::with_seed(8);
        let pieces = ["=0D=0ABcc:_x@evil.example", "=0A=0A", "=E2=80=93", "a", "_", "Re:"];
        for _ in 0..300 {
            let mut hostile = || {
                format!(
                    "=?utf-8?q?{}?=",
                    String::from_iter(
                        (0..random.usize(1..6)).map(|_| random.choice(pieces).unwrap())
                    )
                )
            };
            let raw = format!(
                "From: {} <anna@example.org>\r\nTo: me@example.org, bo@example.org\r\nSubject: {}\r\nMessage-ID: <1@a>\r\nReferences: <0@a>\r\n\r\nHi",
                hostile(),
                hostile()
            );
            let body =
                String::from_iter((0..random.usize(1..9)).map(|_| {
                    random.choice(["Bcc: x@evil.example", "\n", "\n\n", ".", "é–"]).unwrap()
                })) + "end";
            let letter = Letter {
                body: body.trim().into(),
                ..Letter::reply("me@example.org", &message::parse(raw.as_bytes()).unwrap(), true)
                    .unwrap()
            };
            let mime = letter.as_in(&letter.shown()).unwrap().mime(true).unwrap();
            let sent = message::parse(mime.as_bytes()).unwrap();
            assert_eq!(
                [sent.to(), sent.cc(), sent.bcc()].map(addresses).concat(),
                ["anna@example.org", "bo@example.org"]
            );
            assert_eq!(
                (sent.subject().unwrap(), message::text(&sent, true), ancestors(&sent)),
                (letter.subject.trim(), letter.body, vec!["0@a".into(), "1@a".into()])
            );
            assert!(mime.is_ascii());
        }
    }

    #[test]
    fn a_reply_goes_to_the_sender_or_to_nobody() {
        let reply = |from: &str| {
            let raw = format!("From: {from}\r\nTo: me@example.org, rival@example.org\r\n\r\nHi");
            Letter::reply("me@example.org", &message::parse(raw.as_bytes()).unwrap(), false)
                .map(|letter| letter.recipients())
        };
        assert_eq!(
            (reply("jürgen@firma.example").unwrap(), reply("ME@example.org").unwrap()),
            (vec!["jürgen@firma.example".into()], vec!["rival@example.org".into()])
        );
        assert!(reply("<a{b@firma.example>").is_err());
    }

    #[test]
    fn addresses_are_taken_as_people_write_them() {
        assert_eq!(
            address_list("\"Roe, Anna\" <a@b.example>; Bo Li <c@d.example>, e@f.example").unwrap(),
            ["a@b.example", "c@d.example", "e@f.example"]
        );
        assert!(
            ["anna", "a@b.example\nBcc: c@d.example", "a@b@c"]
                .iter()
                .all(|text| address_list(text).is_err())
        );
    }
}
