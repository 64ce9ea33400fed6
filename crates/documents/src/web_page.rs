//! What a fetch brought: a page's main text without its menus, or a document's whole text.

use std::collections::HashSet;
use std::sync::LazyLock;

use alcove_protocol::{Context, Problem, Result};
use dom_smoothie::Readability;
use regex::Regex;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::content::{Content, Inline, markdown};
use crate::origin::Origin;
use crate::text::encoding_of;
use crate::{Document, Options, Scans, Tables, Text, Unit, formats};

/// In bytes.
const MOST_TEXT: usize = 4 << 20;
const MOST_LINKS: usize = 2000;
const FURNITURE: &str = "nav, script, style, noscript, svg, [role=navigation], [role=search], [role=banner], [role=contentinfo], body > header, body > footer";

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WebPage {
    pub title: String,
    pub date: Option<String>,
    /// Markdown, with a line such as `[Page 2]` before each page of a document.
    pub text: String,
    /// Each address, with its words.
    pub links: Vec<(String, String)>,
}

/// The addresses that are written out in `text`.
pub fn addresses_in(text: &str) -> impl Iterator<Item = &str> {
    static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"https?://(?:[^\s<>"'`()\[\]]|\([^\s()]*\))+"#).expect("it is tested")
    });
    ADDRESS
        .find_iter(text)
        .map(|found| found.as_str().trim_end_matches(['.', ',', ';', ':', '!', '?', '*', '”']))
}

impl WebPage {
    /// `media_type` is the whole `Content-Type` header.
    pub fn read(bytes: Vec<u8>, url: &Url, media_type: &str) -> Result<Self> {
        let media_type = media_type.to_lowercase();
        let name = url.path_segments().and_then(|mut parts| parts.next_back()).unwrap_or_default();
        let mut page = if media_type.contains("html") && !bytes.starts_with(b"%PDF-") {
            let charset = media_type
                .split_once("charset=")
                .map(|(_, name)| name.trim_matches(['"', ' ', ';']));
            let origin = Origin::memory(name, bytes);
            let encoding = encoding_of(&origin, charset).or_else(|_| encoding_of(&origin, None))?;
            Self::of_html(&Text::decode_as(&origin.bytes()?, encoding).content, url)?
        } else {
            Self {
                title: name.to_owned(),
                text: text_of(Origin::memory(name, bytes))?,
                ..Self::default()
            }
        };
        if page.text.trim().is_empty() {
            return Err(Problem::new(
                "it has no text; it may be a scan, or need a browser to run its scripts",
            ));
        }
        if page.text.len() > MOST_TEXT {
            page.text
                .replace_range(page.text.floor_char_boundary(MOST_TEXT).., "\n\n[Cut at 4 MB.]");
        }
        page.links
            .extend(addresses_in(&page.text).map(|address| (address.to_owned(), String::new())));
        let mut seen = HashSet::from([url.to_string()]);
        page.links.retain(|(address, _)| seen.len() <= MOST_LINKS && seen.insert(address.clone()));
        Ok(page)
    }

    fn of_html(markup: &str, url: &Url) -> Result<Self> {
        formats::check_nesting(markup)?;
        let mut reader =
            Readability::new(markup, Some(url.as_str()), None).context("it cannot be parsed")?;
        let links = reader.doc.select("a[href]").iter().filter_map(|link| {
            let mut address = url
                .join(&link.attr("href")?)
                .ok()
                .filter(|address| address.scheme().starts_with("http"))?;
            address.set_fragment(None);
            Some((
                address.into(),
                Vec::from_iter(link.text().split_whitespace().take(12)).join(" "),
            ))
        });
        let (links, about) = (links.collect(), reader.get_article_metadata(reader.parse_json_ld()));
        reader.doc.select(FURNITURE).remove();
        let body = reader.doc.select("body");
        let (whole, length) =
            (body.html(), body.text().split_whitespace().map(str::len).sum::<usize>());
        // On a list or a reference page, the best article is only one of many parts.
        let article = reader.parse().ok().filter(|article| {
            article.text_content.split_whitespace().map(str::len).sum::<usize>() * 2 > length
        });
        let mut contents = formats::read_html(&article.map_or(whole, |article| article.content))?;
        contents.iter_mut().for_each(plainly);
        contents.retain(|content| !matches!(content, Content::Paragraph(text) | Content::Item { text, .. } if text.is_blank()));
        Ok(Self {
            title: about.title,
            date: about.published_time,
            text: markdown::write(&contents, Tables::Plain),
            links,
        })
    }
}

/// Links and emphasis cost tokens, and hidden words are meant for a model and not for the reader.
fn plainly(content: &mut Content) {
    let strip = |text: &mut Inline| {
        text.0.retain(|span| !span.style.hidden && span.text != "¶");
        *text = std::mem::take(text)
            .restyled(|style| (style.link, style.bold, style.italic) = (None, false, false));
    };
    match content {
        Content::Heading(_, text) | Content::Paragraph(text) | Content::Item { text, .. } => {
            strip(text)
        }
        Content::Table(table) => {
            table.rows.iter_mut().flatten().for_each(|cell| strip(&mut cell.text))
        }
        _ => {}
    }
}

fn text_of(origin: Origin) -> Result<String> {
    let (document, mut text) = (Document::of(origin, &Options::default())?, String::new());
    let mut has_words = false;
    let read = document.each_page(
        &Vec::from_iter(1..=document.count()),
        1,
        Scans::Leave,
        |number, page| (number, page),
        |(number, page)| {
            let words = page.markdown(Tables::Plain);
            has_words |= !matches!(words.trim(), "" | "[Blank]");
            text.extend((document.unit() != Unit::Part).then(|| format!("\n[Page {number}]\n")));
            text.extend([&words, "\n\n"]);
            if text.len() > MOST_TEXT { Err(Problem::new("it is too long")) } else { Ok(()) }
        },
    );
    read.or_else(|problem| if text.len() > MOST_TEXT { Ok(()) } else { Err(problem) })?;
    Ok(if has_words { text } else { String::new() })
}
