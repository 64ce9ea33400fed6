//! `.eml` and Outlook's `.msg`.

use alcove_protocol::{Problem, Result};
use mail_parser::decoders::base64::base64_decode;
use mail_parser::decoders::quoted_printable::quoted_printable_decode;
use mail_parser::{Address, Encoding, MessageParser, MessagePart, MimeHeaders, PartType};
use msg_parser::{Outlook, Person};

use super::bundle::{Bundle, Member};
use super::{Flow, html, rtf};
use crate::content::Content;
use crate::document::Options;
use crate::origin::{Origin, damaged};
use crate::wording::size;

const DEEPEST: usize = 5;
/// Smaller images in a message's body are logos and signatures.
const SMALLEST_INLINE_IMAGE: u64 = 40_000;

struct Message {
    headers: Vec<(&'static str, String)>,
    body: Vec<Content>,
    attachments: Vec<Attachment>,
}

struct Attachment {
    origin: Origin,
    is_inline_image: bool,
}

pub(super) fn read_eml(bytes: &[u8], options: &Options, depth: usize) -> Result<Bundle> {
    // Old Mac programs end lines with CR alone, which the parser takes for one long header.
    if !bytes.contains(&b'\n') && bytes.contains(&b'\r') {
        let mended = bytes.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte });
        return read_eml(&Vec::from_iter(mended), options, depth);
    }
    let mail = MessageParser::default().parse(bytes).filter(|mail| {
        mail.from().is_some() || mail.subject().is_some() || mail.content_type().is_some()
    });
    let mail = mail.ok_or_else(|| damaged("it has no mail headers"))?;
    let people =
        |address: Option<&Address<'_>>| {
            let all = address.into_iter().flat_map(Address::iter);
            Vec::from_iter(all.map(|one| {
                person(one.name().unwrap_or_default(), one.address().unwrap_or_default())
            }))
            .join(", ")
        };
    let mut body = Vec::new();
    for part in mail.html_bodies() {
        match &part.body {
            PartType::Html(markup) => body.extend(html::read(markup)?),
            PartType::Text(text) => body.extend(paragraphs(text)),
            _ => {}
        }
    }
    let attachments = mail.attachments().map(|part| {
        let inner =
            part.message().map(|inner| format!("{}.eml", inner.subject().unwrap_or("message")));
        let unnamed = || {
            format!(
                "unnamed.{}",
                part.content_type().and_then(|kind| kind.subtype()).unwrap_or("bin")
            )
        };
        let name = part.attachment_name().map(str::to_owned).or(inner).unwrap_or_else(unnamed);
        let is_image = part.content_type().is_some_and(|kind| kind.ctype() == "image");
        Attachment {
            origin: Origin::memory(
                &name,
                // The parser would take text that names no encoding for UTF-8.
                match part.content_type().and_then(|kind| kind.attribute("charset")) {
                    Some(_) => part.contents().to_vec(),
                    None => attachment_bytes(part, bytes),
                },
            ),
            is_inline_image: is_image && part.content_id().is_some(),
        }
    });
    let headers = vec![
        ("From", people(mail.from())),
        ("To", people(mail.to())),
        ("Cc", people(mail.cc())),
        ("Bcc", people(mail.bcc())),
        ("Reply-To", people(mail.reply_to())),
        ("Date", mail.date().map(|date| date.to_rfc3339()).unwrap_or_default()),
        ("Subject", mail.subject().unwrap_or_default().to_owned()),
    ];
    Ok(Message { headers, body, attachments: attachments.collect() }.bundle(options, depth))
}

/// As it was attached. The parser itself turns text into UTF-8.
pub fn attachment_bytes(part: &MessagePart<'_>, mail: &[u8]) -> Vec<u8> {
    let raw =
        mail.get(part.offset_body as usize..part.offset_end as usize).filter(|_| part.is_text());
    let decoded = raw.and_then(|raw| match part.encoding {
        Encoding::Base64 => base64_decode(raw),
        Encoding::QuotedPrintable => quoted_printable_decode(raw),
        Encoding::None => Some(raw.to_vec()),
    });
    decoded.unwrap_or_else(|| part.contents().to_vec())
}

pub(super) fn read_msg(bytes: &[u8], options: &Options, depth: usize) -> Result<Bundle> {
    let mail = Outlook::from_slice(bytes).map_err(damaged)?;
    let people = |all: &[Person]| {
        Vec::from_iter(all.iter().map(|one| person(&one.name, &one.email))).join(", ")
    };
    let markup = Some(mail.html.clone())
        .filter(|markup| markup.contains('<'))
        .or_else(|| mail.html_from_rtf());
    let body = match (markup, mail.rtf_decompressed()) {
        (Some(markup), _) => html::read(&markup)?,
        (None, Some(rich)) if mail.body.trim().is_empty() => rtf::read(&rich)?,
        _ => paragraphs(&mail.body),
    };
    let attachments = mail.attachments.iter().map(|file| {
        let name = [&file.long_file_name, &file.file_name, &file.display_name]
            .into_iter()
            .find(|name| !name.is_empty());
        let name = name.map_or("unnamed", String::as_str).trim_end_matches('\0');
        Attachment {
            origin: Origin::memory(name, &file.payload_bytes[..]),
            is_inline_image: !file.content_id.is_empty() && file.mime_tag.starts_with("image"),
        }
    });
    let dates = [&mail.client_submit_time, &mail.headers.date, &mail.message_delivery_time];
    let headers = vec![
        ("From", people(std::slice::from_ref(&mail.sender))),
        ("To", people(&mail.to)),
        ("Cc", people(&mail.cc)),
        ("Bcc", people(&mail.bcc)),
        ("Date", dates.into_iter().find(|date| !date.is_empty()).cloned().unwrap_or_default()),
        ("Subject", mail.subject.clone()),
    ];
    Ok(Message { headers, body, attachments: attachments.collect() }.bundle(options, depth))
}

fn person(name: &str, address: &str) -> String {
    if name.is_empty() || address.is_empty() || name == address {
        name.max(address).to_owned()
    } else {
        format!("{name} <{address}>")
    }
}

fn paragraphs(text: &str) -> Vec<Content> {
    let text = text.replace("\r\n", "\n");
    text.split("\n\n")
        .filter(|text| !text.trim().is_empty())
        .map(|text| Content::Paragraph(text.trim_matches('\n').trim_end().into()))
        .collect()
}

impl Message {
    fn bundle(mut self, options: &Options, depth: usize) -> Bundle {
        let (mut members, mut listed) = (Vec::new(), Vec::new());
        for Attachment { origin, is_inline_image } in self.attachments {
            let (name, mut notes) = (origin.name.clone(), Vec::new());
            let mut remark = size(origin.length).to_string();
            let opened = match depth {
                _ if is_inline_image && origin.length < SMALLEST_INLINE_IMAGE => {
                    Err(Problem::new("it is a small image in the text"))
                }
                DEEPEST.. => {
                    Err(Problem::new(format!("it lies within {DEEPEST} other attachments")))
                }
                _ => super::open(origin, options, &mut notes, depth + 1),
            };
            match opened {
                Ok((_, source)) => members.push(Member { name: Some(name.clone()), notes, source }),
                Err(problem) => remark += &format!(", not read: {}", problem.cause),
            }
            listed.push(format!("{name} ({remark})"));
        }
        self.headers.push(("Attachments", listed.join(", ")));
        let lines = self
            .headers
            .iter()
            .filter(|header| !header.1.is_empty())
            .map(|(name, value)| format!("{name}: {}", value.replace(['\r', '\n'], " ")));
        self.body.insert(0, Content::Paragraph(Vec::from_iter(lines).join("\n").into()));
        members.insert(
            0,
            Member { name: None, notes: Vec::new(), source: Box::new(Flow::in_parts(self.body)) },
        );
        Bundle(members)
    }
}
