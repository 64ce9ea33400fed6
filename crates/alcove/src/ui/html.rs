//! Markdown as HTML that is safe in the page: no tag of its own, no script, and no remote image.

use std::ops::Range;

use alcove_documents::check::citations_in;
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd, TextMergeStream, html};

const DOCUMENT_TAGS: [&str; 13] =
    ["ins", "del", "hidden", "sup", "sub", "b", "i", "s", "br", "table", "tr", "th", "td"];

fn escaped(text: &str) -> String {
    let mut safe = String::new();
    // Writing to a string cannot fail.
    let _ = pulldown_cmark_escape::escape_html(&mut safe, text);
    safe
}

fn opener(path: &str, page: usize) -> Event<'static> {
    Event::InlineHtml(
        format!(
            r#"<button type="button" class="cite" data-path="{}" data-page="{page}">"#,
            escaped(path)
        )
        .into(),
    )
}

fn is_remote(address: &str) -> bool {
    ["http://", "https://", "mailto:"].iter().any(|start| address.starts_with(start))
}

fn decoded(address: &str) -> String {
    percent_encoding::percent_decode_str(address.trim_start_matches("file://"))
        .decode_utf8_lossy()
        .into_owned()
}

/// Each with the file, or the id of a web source, and the page.
fn citations(text: &str) -> Vec<(Range<usize>, &str, usize)> {
    let mut all = Vec::from_iter(citations_in(text).map(|citation| {
        // A name is taken to be one word, unless it stands in brackets.
        let is_bracketed = text[..citation.place.start].ends_with(['(', '[']);
        let name = if is_bracketed {
            citation.name
        } else {
            citation.name.rsplit(' ').next().unwrap_or_default()
        };
        let start = citation.place.start + text[citation.place.clone()].find(name).unwrap_or(0);
        (start..citation.place.end, citation.name, citation.pages.map_or(1, |(first, _)| first))
    }));
    for (at, _) in text.match_indices("[w") {
        let id = text[at + 1..]
            .split(|sign: char| !sign.is_ascii_alphanumeric())
            .next()
            .unwrap_or_default();
        all.extend(id[1..].parse::<u32>().is_ok().then_some((at + 1..at + 1 + id.len(), id, 1)));
    }
    all.sort_by_key(|(place, ..)| place.start);
    all
}

fn with_citations(text: &str) -> Vec<Event<'static>> {
    let (mut events, mut done, plain) =
        (Vec::new(), 0, |text: &str| Event::Text(text.to_owned().into()));
    for (place, path, page) in citations(text) {
        let Some(before) = text.get(done..place.start) else { continue };
        events.extend([
            plain(before),
            opener(path, page),
            plain(&text[place.clone()]),
            Event::InlineHtml("</button>".into()),
        ]);
        done = place.end;
    }
    events.push(plain(&text[done..]));
    events
}

/// A picture in it is one of `conversation`'s files.
pub(super) fn render(markdown: &str, conversation: &str) -> String {
    render_with(&[], markdown, conversation)
}

/// With the reader's marks of tracked changes, and its tables of merged cells.
pub(super) fn render_document(markdown: &str, conversation: &str) -> String {
    render_with(&DOCUMENT_TAGS, markdown, conversation)
}

/// `tag` is what stands between the brackets. Only a cell's spans are kept of its attributes.
fn bare_tag(tag: &str, allowed: &[&str]) -> Option<String> {
    let mut words = tag.split(' ');
    let name =
        words.next().filter(|name| allowed.contains(&name.strip_prefix('/').unwrap_or(name)))?;
    let spans = words.filter_map(|word| {
        let (span, count) =
            word.split_once('=').filter(|(span, _)| ["rowspan", "colspan"].contains(span))?;
        Some(format!(r#" {span}="{}""#, count.trim_matches('"').parse::<u16>().ok()?))
    });
    Some(format!("<{}{}>", name.replace("hidden", "mark"), String::from_iter(spans)))
}

fn with_tags_alone(allowed: &[&str], markup: &str) -> String {
    let mut pieces = markup.split('<');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |done, piece| {
        let kept =
            piece.split_once('>').and_then(|(tag, text)| Some(bare_tag(tag, allowed)? + text));
        done + &kept.unwrap_or_else(|| format!("&lt;{piece}"))
    })
}

fn render_with(allowed: &[&str], markdown: &str, conversation: &str) -> String {
    let (mut events, mut closers, mut is_code) = (Vec::new(), Vec::new(), false);
    let raw = |markup: String| Event::InlineHtml(markup.into());
    for event in TextMergeStream::new(Parser::new_ext(
        markdown,
        Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH,
    )) {
        match event {
            Event::InlineHtml(tag) if &*tag == "<br>" => events.push(Event::HardBreak),
            Event::Html(text) | Event::InlineHtml(text) => {
                events.push(raw(with_tags_alone(allowed, &text)))
            }
            Event::SoftBreak => events.push(Event::HardBreak),
            Event::Start(Tag::HtmlBlock) => events.push(Event::Start(Tag::Paragraph)),
            Event::End(TagEnd::HtmlBlock) => events.push(Event::End(TagEnd::Paragraph)),
            // The library would align cells with a style, which the page's policy forbids.
            Event::Start(Tag::Table(columns)) => events.push(Event::Start(Tag::Table(vec![
                    pulldown_cmark::Alignment::None;
                    columns.len()
                ]))),
            Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. })
                if is_remote(&dest_url) =>
            {
                events.push(raw(format!(
                    r#"<a href="{0}" title="{0}" target="_blank" rel="noopener noreferrer">"#,
                    escaped(&dest_url)
                )));
                closers.push("</a>");
            }
            Event::Start(Tag::Link { dest_url, .. }) => {
                events.push(opener(&decoded(&dest_url), 1));
                closers.push("</button>");
            }
            Event::Start(Tag::Image { dest_url, .. }) => {
                let query = url::form_urlencoded::Serializer::new(String::new())
                    .append_pair("id", conversation)
                    .append_pair("path", &decoded(&dest_url))
                    .finish();
                events.push(raw(format!(
                    r#"<span class="figure"><img alt="" loading="lazy" src="/api/file?{}">"#,
                    escaped(&query)
                )));
                closers.push("</span>");
            }
            Event::End(TagEnd::Link | TagEnd::Image) => {
                events.extend(closers.pop().map(|closer| raw(closer.to_owned())))
            }
            Event::Text(text) if !is_code && closers.is_empty() => {
                events.extend(with_citations(&text))
            }
            other => {
                is_code ^= matches!(
                    other,
                    Event::Start(Tag::CodeBlock(_)) | Event::End(TagEnd::CodeBlock)
                );
                events.push(other);
            }
        }
    }
    let mut markup = String::new();
    html::push_html(&mut markup, events.into_iter());
    markup
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_citation_becomes_a_button_for_its_page() {
        let markup = render("It rose (Q2 report.pdf, p. 3), as \"said\" [w12].", "1");
        assert!(
            markup.contains(
                r#"data-path="Q2 report.pdf" data-page="3">Q2 report.pdf, p. 3</button>"#
            ) && markup.contains(">w12</button>"),
            "{markup}"
        );
    }

    #[test]
    fn tracked_changes_are_drawn_in_a_document_alone() {
        let text = "In <del by=\"A\" onclick=\"x\">30</del> <hidden>days</hidden><img>";
        assert_eq!(
            render_document(text, "1"),
            "<p>In <del>30</del> <mark>days</mark>&lt;img></p>\n"
        );
        assert!(render(text, "1").contains("&lt;del"));
        assert!(
            render_document("<table>\n<tr><td colspan=\"2\" id=a>A</td></tr>\n</table>", "1")
                .contains("<tr><td colspan=\"2\">A</td></tr>")
        );
    }

    #[test]
    fn whatever_is_written_only_our_own_tags_and_addresses_come_out() {
        let mut random = fastrand::Rng::with_seed(5);
        let pieces = [
            "<script>",
            "<td onclick=a colspan=\"2>",
            "<img src=x onerror=a>",
            "![a](",
            "[a](",
            "<",
            ">",
            "javascript:a",
            "https://a.example/\"onclick=\"a",
            "//a.example",
            ")",
            "\n\n",
            "```",
            "(a\".pdf, p. 1)",
            "[w1",
            "é",
        ];
        for _ in 0..3000 {
            let markup = render_document(
                &String::from_iter((0..random.usize(..8)).map(|_| random.choice(pieces).unwrap())),
                "1",
            );
            for tag in markup.split('<').skip(1) {
                let parts = Vec::from_iter(tag.split('"'));
                let name = tag.trim_start_matches('/').split([' ', '>']).next().unwrap();
                assert!(
                    ["p", "a", "button", "span", "img", "br", "pre", "code", "blockquote", "td"]
                        .contains(&name),
                    "{markup}"
                );
                for pair in parts.chunks(2).take_while(|pair| !pair[0].contains('>')) {
                    let is_sound = match pair[0].rsplit(' ').next().unwrap() {
                        "href=" => is_remote(pair[1]),
                        "src=" => pair[1].starts_with("/api/file?"),
                        attribute => !attribute.starts_with("on"),
                    };
                    assert!(is_sound, "{markup}");
                }
            }
        }
    }
}
