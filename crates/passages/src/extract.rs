//! From a file to its passages.

use std::path::Path;

use alcove_documents::{Document, Format, Options, Scans, Tables, Unit};
use alcove_protocol::Problem;
use serde::{Deserialize, Serialize};

use crate::terms;

/// In bytes. A passage ends at a block, a line or a sentence once it has this many.
const PASSAGE: usize = 900;
/// Of one file. What has more is data, for code to search.
const MOST_TEXT: usize = 20 << 20;
const LARGEST_TEXT_FILE: u64 = 100 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Passage {
    /// The number of its page, slide, sheet or part.
    pub page: usize,
    /// The last heading before it.
    pub heading: String,
    pub text: String,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Extracted {
    /// `page`, `slide`, `sheet` or `part`, or nothing for a file in one part.
    pub unit: String,
    pub language: String,
    pub passages: Vec<Passage>,
    /// Why some or all of it is not among the passages.
    pub trouble: Option<String>,
}

impl Extracted {
    pub fn failed(why: impl Into<String>) -> Self {
        Self { trouble: Some(why.into()), ..Self::default() }
    }

    pub(crate) fn of_markdown(text: &str) -> Self {
        let (mut splitter, mut unit) = (Splitter::default(), "");
        let mut pages = text.split("\n[Page ");
        splitter.add(1, pages.next().unwrap_or_default());
        for page in pages {
            let (number, text) = page.split_once("]\n").unwrap_or(("", page));
            splitter.add(number.parse().unwrap_or(1), text);
            unit = Unit::Page.name();
        }
        Self {
            unit: unit.to_owned(),
            language: terms::language(text),
            passages: splitter.passages,
            trouble: None,
        }
    }
}

pub fn extract(path: &Path, scans: Scans<'_>) -> Extracted {
    let document = match Document::open(path, &Options::default()) {
        Ok(document)
            if document.format.is_text()
                && path.metadata().is_ok_and(|status| status.len() > LARGEST_TEXT_FILE) =>
        {
            return Extracted::failed("it is over 100 MB");
        }
        Ok(document) => document,
        Err(problem) => return Extracted::failed(problem.cause),
    };
    let (mut splitter, mut trouble, mut length) = (Splitter::default(), None, 0);
    let numbers = Vec::from_iter(1..=document.count());
    let read = document.each_page(
        &numbers,
        1,
        scans,
        |number, page| (number, page),
        |(number, mut page)| {
            trouble = page.unread.take().map(|why| why.cause).or(trouble.take());
            splitter.heading = page.title.clone().unwrap_or(std::mem::take(&mut splitter.heading));
            let mut text = page.markdown(Tables::Plain);
            if document.format == Format::Json {
                text = without_escaped_gaps(&text);
            }
            splitter.add(number, &text[..text.floor_char_boundary(MOST_TEXT - length)]);
            length += text.len();
            if length < MOST_TEXT {
                Ok(())
            } else {
                Err(Problem::new("only its first 20 MB are searched"))
            }
        },
    );
    let sample: String = splitter.passages.iter().take(6).map(|passage| &*passage.text).collect();
    Extracted {
        unit: if document.count() > 1 || document.unit() != Unit::Part {
            document.unit().name()
        } else {
            ""
        }
        .to_owned(),
        language: terms::language(&sample),
        passages: splitter.passages,
        trouble: read.err().map(|why| why.cause).or(trouble),
    }
}

/// In `one\ntwo`, the second word would be taken for `ntwo`.
fn without_escaped_gaps(json: &str) -> String {
    let spaced = |part: &str| part.replace(r"\n", " ").replace(r"\r", " ").replace(r"\t", " ");
    Vec::from_iter(json.split(r"\\").map(spaced)).join(r"\\")
}

#[derive(Default)]
struct Splitter {
    passages: Vec<Passage>,
    heading: String,
    text: String,
    /// The length of the headings and the table's header that `text` begins with.
    lead: usize,
}

impl Splitter {
    fn add(&mut self, page: usize, markdown: &str) {
        for block in
            markdown.split("\n\n").filter(|block| !block.trim().is_empty() && *block != "[Blank]")
        {
            let title = block
                .strip_prefix('#')
                .and_then(|rest| rest.trim_start_matches('#').strip_prefix(' '))
                .filter(|title| !title.contains('\n'));
            if self.text.len() > self.lead
                && (title.is_some() || self.text.len() + block.len() > PASSAGE * 3 / 2)
            {
                self.close(page);
            }
            self.add_block(page, block);
            if let Some(title) = title {
                (self.heading, self.lead) =
                    (title[..title.floor_char_boundary(200)].to_owned(), self.text.len());
            }
        }
        self.close(page);
    }

    /// Each piece of a table gets its header.
    fn add_block(&mut self, page: usize, block: &str) {
        let header =
            block.lines().next().filter(|line| line.starts_with('|') && line.len() < PASSAGE / 2);
        let mut rest = block.replace("|---", "").replace("\n|\n", "\n");
        let mut done = 0;
        while rest.len() - done > PASSAGE * 3 / 2 {
            let window = &rest[done..rest.floor_char_boundary(done + PASSAGE * 3 / 2)];
            let gap = ["\n", ". ", "。", " "].into_iter().find_map(|gap| {
                window.rfind(gap).filter(|&at| at > PASSAGE / 2).map(|at| at + gap.len())
            });
            self.text += &window[..gap.unwrap_or(window.len())];
            done += gap.unwrap_or(window.len());
            self.close(page);
            self.text.extend(header.map(|header| format!("{header}\n")));
        }
        self.text += &rest.split_off(done);
        self.text.push('\n');
    }

    fn close(&mut self, page: usize) {
        let text = std::mem::take(&mut self.text).trim().to_owned();
        self.lead = 0;
        self.passages.extend((!text.is_empty()).then(|| Passage {
            page,
            heading: self.heading.clone(),
            text,
        }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_word_is_in_one_passage_and_no_passage_is_long() {
        let mut random = fastrand::Rng::with_seed(6);
        for _ in 0..200 {
            let count = random.usize(1..2000);
            let gaps = [" ", " ", " ", " ", " é ", ". ", "\n", "\n\n", "\n\n## T\n\n"];
            let reach = random.usize(4..=gaps.len());
            let text: String = (0..count)
                .map(|word| {
                    format!(
                        "w{word}w{}",
                        gaps[if random.u8(..20) == 0 { random.usize(..reach) } else { 0 }]
                    )
                })
                .collect();
            let mut splitter = Splitter::default();
            splitter.add(1, &text);
            let all =
                Vec::from_iter(splitter.passages.iter().map(|passage| &*passage.text)).join(" ");
            assert_eq!(
                Vec::from_iter(
                    all.split('w').skip(1).step_by(2).map(|word| word.parse::<usize>().unwrap())
                ),
                Vec::from_iter(0..count)
            );
            assert!(splitter.passages.iter().all(|passage| passage.text.len() < 2 * PASSAGE));
        }
    }
}
