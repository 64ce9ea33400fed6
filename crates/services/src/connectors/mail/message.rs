//! A received message: who wrote it, what is new in it, and its attachments.

use std::sync::LazyLock;

use alcove_protocol::{Problem, Result};
use mail_parser::decoders::html::html_to_text;
use mail_parser::{Address, Message, MessageParser, MessagePart, MimeHeaders, PartType};
use regex::Regex;

use super::mailbox::Summary;
use crate::scope::brief;

#[derive(Clone)]
pub(super) struct Attachment {
    pub name: String,
    pub media_type: String,
    pub bytes: Vec<u8>,
}

pub(super) fn parse(raw: &[u8]) -> Result<Message<'_>> {
    MessageParser::default().parse(raw).ok_or_else(|| Problem::new("The message cannot be read"))
}

/// With their names, on one line.
pub(super) fn people(field: Option<&Address<'_>>) -> String {
    let person = |one: &mail_parser::Addr<'_>| match (one.name(), one.address().unwrap_or_default())
    {
        (Some(name), address) if name != address => format!("{} <{address}>", brief(name, 15)),
        (_, address) => address.to_owned(),
    };
    brief(&Vec::from_iter(field.into_iter().flat_map(Address::iter).map(person)).join(", "), 150)
}

pub(super) fn addresses(field: Option<&Address<'_>>) -> Vec<String> {
    field
        .into_iter()
        .flat_map(Address::iter)
        .filter_map(|one| one.address())
        .map(str::to_owned)
        .collect()
}

/// From the header alone, which tells of attachments only by its type.
pub(super) fn summary(header: &[u8]) -> Summary {
    let Ok(mail) = parse(header) else { return Summary::default() };
    let has_attachments = mail
        .content_type()
        .is_some_and(|kind| kind.subtype() == Some("mixed") || kind.ctype() == "application");
    Summary {
        from: people(mail.from()),
        to: people(mail.to()),
        subject: mail.subject().unwrap_or_default().to_owned(),
        has_attachments,
        ..Summary::default()
    }
}

/// Ornaments are small pictures within the text, such as logos.
pub(super) fn attachments(mail: &Message<'_>, with_ornaments: bool) -> Vec<Attachment> {
    let is_ornament = |part: &MessagePart<'_>| {
        let is_inline = part.content_id().is_some()
            && part.content_disposition().is_none_or(|place| !place.is_attachment());
        is_inline
            && part.content_type().is_some_and(|kind| kind.ctype() == "image")
            && part.len() < 30_000
    };
    let attachment = |part: &MessagePart<'_>| {
        let media_type = part
            .content_type()
            .and_then(|kind| Some(format!("{}/{}", kind.ctype(), kind.subtype()?)));
        let name = part.attachment_name().unwrap_or(if part.is_message() {
            "message.eml"
        } else {
            "attachment"
        });
        Attachment {
            name: file_name(name),
            media_type: media_type.unwrap_or("application/octet-stream".into()),
            bytes: alcove_documents::attachment_bytes(part, mail.raw_message()),
        }
    };
    mail.attachments().filter(|part| with_ornaments || !is_ornament(part)).map(attachment).collect()
}

/// A sender chose it, so it may name no folder, hidden file or flag, and none that Alcove obeys.
pub(super) fn file_name(name: &str) -> String {
    let last = name.rsplit(['/', '\\']).next().unwrap_or_default();
    let plain = last
        .replace(|sign: char| sign.is_control() || ('\u{202a}'..='\u{202e}').contains(&sign), "");
    match plain.trim_start_matches(['.', '-', ' ']).trim_end() {
        "" => "attachment".to_owned(),
        name if name.eq_ignore_ascii_case("AGENTS.md") => format!("attached-{name}"),
        name => name[name.ceil_char_boundary(name.len().saturating_sub(150))..].to_owned(),
    }
}

/// The parser's own conversion runs a table's cells and a list's items together.
fn plain(markup: &str, with_links: bool) -> String {
    static RULES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"(?i)</t[dh]>",
            r"(?i)</(?:tr|div|li|h[1-6])>",
            r#"(?i)<a\s[^>]*href="(https?:[^"<>]*)"[^>]*>"#,
            r"\n\s*\n\s*",
        ]
        .map(|rule| Regex::new(rule).expect("it is tested"))
    });
    let parted = RULES[1].replace_all(&RULES[0].replace_all(markup, "&#32;"), "<br>").into_owned();
    RULES[3]
        .replace_all(
            &html_to_text(&RULES[2].replace_all(&parted, if with_links { "($1) " } else { "" })),
            "\n\n",
        )
        .into_owned()
}

/// Each quotation, with those within it, becomes one empty quoted line.
fn unquoted(markup: &str) -> String {
    static TAG: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?i)</?blockquote[^>]*>").expect("it is tested"));
    let (mut kept, mut done, mut depth) = (String::new(), 0, 0_usize);
    for tag in TAG.find_iter(markup) {
        kept.extend(
            [&markup[done..tag.start()], "<br>&gt;<br>"].into_iter().filter(|_| depth == 0),
        );
        depth = if tag.as_str().starts_with("</") { depth.saturating_sub(1) } else { depth + 1 };
        done = tag.end();
    }
    kept + &markup[done..]
}

pub(super) fn text(mail: &Message<'_>, with_history: bool) -> String {
    static RULES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
        [
            r"(?i)^\s*(?:fwd?|wg|tr|rv):",
            r"(?i)<div[^>]*(?:divRplyFwdMsg|yahoo_quoted)",
            r"(?mi)^(?:-{2,} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine)|(?:_{10,}\s+)?\*?(?:From|Von|De|Van) ?:.*\n\*?(?:Sent|Date|Gesendet|Envoyé|Enviado|Verzonden) ?:)",
            r"(?m)^(?:(?:On|Am|Le|El|Op|Il) .*(?:\n.*)?|.*[0-9].*):[ \t]*\n\s*^>|^>",
        ]
        .map(|rule| Regex::new(rule).expect("it is tested"))
    });
    let subject = mail.subject().unwrap_or_default();
    // In a forward, what is quoted is the point.
    let is_reply =
        mail.in_reply_to().as_text_list().is_some() || subject.to_lowercase().starts_with("re:");
    let cuts = !with_history && is_reply && !RULES[0].is_match(subject);
    let before = |rule: usize, text: &str| {
        text[..RULES[rule].find(text).filter(|_| cuts).map_or(text.len(), |found| found.start())]
            .to_owned()
    };
    let part_text = |part: &MessagePart<'_>| match &part.body {
        PartType::Text(text) => text.to_string(),
        PartType::Html(markup) if cuts => plain(&unquoted(&before(1, markup)), false),
        PartType::Html(markup) => plain(markup, with_history),
        _ => String::new(),
    };
    let text = before(
        2,
        &Vec::from_iter(mail.text_bodies().map(part_text)).join("\n").replace("\r\n", "\n"),
    );
    if !cuts {
        return text.trim().to_owned();
    }
    // Answers between quoted lines stay.
    let marked = RULES[3].replace_all(&text, ">");
    Vec::from_iter(marked.lines().filter(|line| !line.starts_with('>')))
        .join("\n")
        .trim()
        .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(header: &str, body: &[u8]) -> String {
        text(
            &parse(&[format!("From: a@example.org\r\n{header}\r\n\r\n").as_bytes(), body].concat())
                .unwrap(),
            false,
        )
    }

    #[test]
    fn history_goes_and_new_words_and_forwards_stay() {
        for (body, new) in [
            (
                "Yes.\n\nOn Mon, 4 Jan 2027 at 10:00, Anna\n<a@example.org> wrote:\n\n> Well?\n> > Old",
                "Yes.",
            ),
            (
                "Am 4.1.2027 schrieb Anna:\n> Price?\n40 euros.\n> When?\nFriday.",
                "40 euros.\nFriday.",
            ),
            ("Fine.\n________________________________\nFrom: Anna\nSent: Monday\n\nOld", "Fine."),
            ("On reflection, these:\n1. One", "On reflection, these:\n1. One"),
        ] {
            assert_eq!(read("Subject: Re: x", body.as_bytes()), new);
        }
        assert!(
            read(
                "Subject: Fwd: x\r\nIn-Reply-To: <a@b>",
                b"See.\nFrom: Anna\nDate: Monday\n\n> Old"
            )
            .contains("Old")
        );
        assert_eq!(
            read(
                "Subject: Re: x\r\nContent-Type: text/html",
                b"<div>On Monday, Anna wrote:</div><blockquote>Old<blockquote>Older</blockquote>Old</blockquote><p>New</p>"
            ),
            "New"
        );
    }

    #[test]
    fn text_is_decoded_once() {
        assert_eq!(
            read(
                "Content-Type: text/html",
                b"<table><tr><td>4</td><td>50</td></tr><tr><td>&lt;7</td></tr></table>"
            ),
            "4 50 \n<7"
        );
        assert_eq!(
            read("Content-Type: text/plain; charset=ISO-2022-JP", b"\x1b$BF|K\\\x1b(B"),
            "日本"
        );
        assert_eq!(
            read("Content-Transfer-Encoding: quoted-printable", b"https://a.example/?n=3D24"),
            "https://a.example/?n=24"
        );
    }

    #[test]
    fn an_attachments_name_is_only_a_name() {
        let names = ["../../.bashrc", "C:\\x\\-rf", "a\nb.pdf", "..", "agents.MD"].map(file_name);
        assert_eq!(names, ["bashrc", "rf", "ab.pdf", "attachment", "attached-agents.MD"]);
    }
}
