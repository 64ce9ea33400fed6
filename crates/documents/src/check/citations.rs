//! `"quoted words" (report.pdf, p. 3)`: the file and the page must exist, and hold the words.

use std::sync::LazyLock;

use regex::Regex;

use super::{Passage, Report, Sources};
use crate::wording::{counted, shorten};

static CITATION: LazyLock<Regex> = LazyLock::new(|| {
    let name = r#"(?<name>[^(\[;|"“”\n]*?\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|rtf|epub|html?|eml|msg|csv|txt|md))\b[`*]*"#;
    let pages =
        r"(?:,?\s*(?:pp?\.|pages?|slides?|sheet|part)\s*(?<first>\d+)(?:\s*[-–]\s*(?<last>\d+))?)?";
    let after = r#"(?::\s*["“](?<after>[^"“”]+)["”])?(?<close>[)\];])?"#;
    Regex::new(&format!("(?i){name}{pages}{after}")).expect("it is tested")
});
static QUOTE_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    let (marked, set_off) =
        (r#"["“„«]([^"“”„«»]{3,})["”“»][.,*]*"#, r#"(?m:^)> ([^"“”„«»\n]{3,})"#);
    Regex::new(&format!(r"(?:{marked}|{set_off})\s*[(\[]$")).expect("it is tested")
});

pub struct Citation<'a> {
    /// In bytes.
    pub place: std::ops::Range<usize>,
    /// It may have words before it.
    pub name: &'a str,
    pub pages: Option<(usize, usize)>,
    pub quote: Option<&'a str>,
}

/// The quotation that ends at the bracket before `position`.
pub(super) fn quote_before(text: &str, position: usize) -> Option<&str> {
    let before = &text[text.floor_char_boundary(position.saturating_sub(1500))..position];
    QUOTE_BEFORE.captures(before)?.iter().skip(1).flatten().next().map(|quote| quote.as_str())
}

/// A file's name is a citation only with a page, or alone in brackets.
pub fn in_text(text: &str) -> impl Iterator<Item = Citation<'_>> {
    CITATION.captures_iter(text).filter_map(|found| {
        let (name, number) =
            (found.name("name")?, |group| found.name(group)?.as_str().parse().ok());
        let before = &text[..name.start()];
        let quote = found
            .name("after")
            .map(|quote| quote.as_str())
            .or_else(|| quote_before(text, name.start()));
        let pages = number("first").map(|first| (first, number("last").unwrap_or(first)));
        let is_bracketed = before.ends_with(['(', '['])
            && !before.ends_with("](")
            && found.name("close").is_some();
        (!name.as_str().contains("://")
            && (pages.is_some()
                || is_bracketed && (quote.is_some() || !name.as_str().contains(' '))))
        .then(|| Citation {
            place: name.start()..found.name("last").or(found.name("first")).unwrap_or(name).end(),
            name: name.as_str().trim(),
            pages,
            quote,
        })
    })
}

pub(super) fn check(passages: &[Passage], sources: &mut Sources<'_>, report: &mut Report) {
    let (mut faults, mut count, mut quoted) = (Vec::new(), 0, 0);
    for Passage { place, text } in passages {
        for citation in in_text(&text.replace('\\', "")) {
            let verdicts = Vec::from_iter(
                sources
                    .named_by(citation.name)
                    .iter()
                    .map(|path| (path.display().to_string(), verdict(&citation, sources, path))),
            );
            match verdicts.iter().find(|(_, verdict)| verdict.is_ok()).or(verdicts.first()) {
                None => faults.push(format!(
                    "a citation{place} names {}, which is not in the folder",
                    shorten(citation.name.rsplit(' ').next().unwrap_or_default(), 60)
                )),
                Some((file, Err(why))) => {
                    faults.push(format!("a citation{place} of {file}: {why}"))
                }
                Some((file, Ok(false))) => report.notes.push(format!(
                    "a quotation from {file} is unchecked, since its page cannot be read"
                )),
                Some(_) => {
                    (count, quoted) = (count + 1, quoted + usize::from(citation.quote.is_some()))
                }
            }
        }
    }
    if let Some(web) = &sources.web {
        let text =
            String::from_iter(passages.iter().map(|passage| passage.text.replace('\\', "") + "\n"));
        faults.extend(web.faults_in(&text));
        let cited = Some(web.cited_in(&text).len()).filter(|&count| count > 0);
        report.facts.extend(cited.map(|count| {
            format!("{} cited, each quotation sought there", counted(count, "web source"))
        }));
        // A page may break an address across lines.
        let joined = text.replace(char::is_whitespace, "");
        let unlisted = web.cited_in(&text).into_iter().find(|source| !joined.contains(&source.url));
        faults.extend(unlisted.map(|source| {
            format!("it cites [{}] without its address; add the list to the Markdown: alcove web sources FILE.md >> FILE.md", source.id())
        }));
    }
    faults.dedup();
    report.add_faults(faults);
    report.facts.extend((count > 0).then(|| {
        let words = (quoted > 0).then(|| format!(", {quoted} with quoted words found there"));
        format!("{} to real places{}", counted(count, "citation"), words.unwrap_or_default())
    }));
}

/// `false` if it cannot be told.
fn verdict(
    citation: &Citation<'_>,
    sources: &mut Sources<'_>,
    path: &std::path::Path,
) -> Result<bool, String> {
    let Ok(cited) = sources.open(path) else { return Ok(false) };
    let (unit, count) = (cited.unit.name(), cited.pages.len());
    let (first, last) = citation.pages.unwrap_or((1, count));
    let pages = first
        .checked_sub(1)
        .and_then(|first| cited.pages.get(first..last))
        .filter(|pages| !pages.is_empty());
    let pages = pages.ok_or_else(|| {
        format!(
            "it has no {unit} {}, only {}",
            if first == 0 { 0 } else { last },
            counted(count, unit)
        )
    })?;
    let Some(quote) = citation.quote else { return Ok(true) };
    let has = |index: usize| {
        cited.pages.get(index).is_some_and(|page| page.as_ref().is_some_and(|page| page.has(quote)))
    };
    // A sentence may run on to the next page, past whatever stands between the two.
    let runs_on = |index: usize| {
        let holds = |index: usize, words: &str| matches!(cited.pages.get(index), Some(Some(page)) if page.has(words));
        !has(index + 1)
            && quote.match_indices(' ').any(|(at, _)| {
                at > 12
                    && quote.len() - at > 12
                    && holds(index, &quote[..at])
                    && holds(index + 1, &quote[at..])
            })
    };
    if (first - 1..last).any(|index| has(index) || runs_on(index)) {
        return Ok(true);
    }
    match (0..count).find(|&index| has(index)) {
        Some(index) => {
            Err(format!("\"{}\" is on {unit} {}, not {first}", shorten(quote, 50), index + 1))
        }
        None if pages.iter().any(Option::is_none) => Ok(false),
        None => Err(format!("it does not have the words \"{}\"", shorten(quote, 80))),
    }
}
