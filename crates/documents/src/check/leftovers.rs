//! What a draft leaves behind.

use std::path::Path;
use std::sync::LazyLock;

use alcove_protocol::Result;
use regex::Regex;

use super::{Passage, Report};
use crate::wording::shorten;
use crate::{Format, picture};

static PLACEHOLDER: LazyLock<Regex> = LazyLock::new(|| {
    let kinds = [
        r"(?i:lorem ipsum|click to (?:add|edit) \w+)",
        r"\b(?:TODO|TBD|FIXME)\b|[$€£]XX+\b|\bXX+%",
        r"\{\{[^{}]*\}\}|\{[a-z_]{2,}(?::[^{} ]*)?\}",
        r"\[(?i:insert|your|placeholder|not filled in|add |name\]|date\]|company|client)[^\]\n]{0,40}\]?",
        // What Python prints for a value that was missing.
        r"\| (?:nan|NaN|NaT|None|inf) \||[$€£]nan\b|\bnan%|\bnp\.(?:float|int)64\(",
    ];
    Regex::new(&kinds.join("|")).expect("it is tested")
});
static CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)```.*?```|`[^`\n]*`").expect("it is tested"));

pub(super) fn in_text(passages: &[Passage], format: Format, report: &mut Report) {
    let mut placeholders = Vec::new();
    for Passage { place, text } in passages {
        let prose = CODE.replace_all(text, "");
        let is_link = |end: usize| prose[end..].starts_with('(');
        let found = PLACEHOLDER
            .find_iter(&prose)
            .filter(|found| !(found.as_str().starts_with('[') && is_link(found.end())));
        placeholders.extend(found.map(|found| {
            format!("a placeholder is left{place}: {}", found.as_str().trim_matches(['|', ' ']))
        }));
    }
    placeholders.dedup();
    report.add_faults(placeholders);
    if format.is_text() {
        return;
    }
    let marked = |open: &'static str, close: char| {
        passages.iter().flat_map(move |Passage { place, text }| {
            let unescaped = text.match_indices(open).filter(|(at, _)| !text[..*at].ends_with('\\'));
            unescaped.map(move |(at, _)| {
                (place, shorten(text[at + 1..].split(close).next().unwrap_or_default(), 70))
            })
        })
    };
    report.add_faults(marked("<hidden>", '<').map(|(place, text)| {
        format!("there is hidden text{place}: {}", text.trim_start_matches("hidden>"))
    }));
    // Beside tracked changes, comments are the work itself.
    if passages
        .iter()
        .any(|passage| passage.text.contains("</ins>") || passage.text.contains("</del>"))
    {
        report.facts.push(format!(
            "tracked changes and {}",
            crate::wording::counted(marked("[Comment", ']').count(), "comment")
        ));
    } else {
        report.add_faults(marked("[Comment", ']').map(|(place, text)| {
            format!("a comment is left{place}, unless it was asked for: {text}")
        }));
    }
}

/// Those that Markdown or HTML names, and that are not beside it.
pub(super) fn missing_pictures(path: &Path, source: &str) -> Vec<String> {
    static PICTURE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"!\[[^\]]*\]\(<?([^)>"]+)|<(?:img|script)[^>]*\ssrc=["']([^"']+)"#)
            .expect("it is tested")
    });
    let source = CODE.replace_all(source, "");
    let fault = |found: regex::Captures<'_>| {
        let address = found.get(1).or(found.get(2))?.as_str().trim();
        let file = path
            .with_file_name(&*percent_encoding::percent_decode_str(address).decode_utf8_lossy());
        match address.split_once(':') {
            Some(("data", _)) => None,
            Some(_) => found.get(2).map(|_| {
                format!(
                    "it loads {} from the network, and will not work offline",
                    shorten(address, 60)
                )
            }),
            None => (!file.exists()).then(|| format!("the picture or script {address} is missing")),
        }
    };
    PICTURE.captures_iter(&source).filter_map(fault).collect()
}

/// A chart without data is bare axes: a little ink, all near its edges, and no colour.
pub(super) fn in_picture(bytes: &[u8]) -> Result<Option<String>> {
    let picture = picture::decode(bytes)?;
    let (width, height) = picture.dimensions();
    let middle = || {
        picture.enumerate_pixels().filter(|(x, y, _)| {
            (width / 4..width * 17 / 20).contains(x) && (height / 5..height * 3 / 4).contains(y)
        })
    };
    let paper = picture[(width / 2, height / 2)].0;
    // Grid lines are faint.
    let is_ink =
        |pixel: [u8; 3]| pixel.iter().zip(paper).any(|(one, other)| one.abs_diff(other) > 85);
    let is_bare =
        paper.iter().all(|&shade| shade > 200) && !middle().any(|(.., pixel)| is_ink(pixel.0));
    let has_colour = picture.pixels().any(|pixel| {
        pixel
            .0
            .iter()
            .max()
            .zip(pixel.0.iter().min())
            .is_some_and(|(most, least)| most - least > 60)
    });
    Ok((is_bare && !has_colour).then(|| "it is blank, or a chart with no data".to_owned()))
}
