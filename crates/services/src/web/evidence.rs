//! The passages of pages that answer a question, chosen as `alcove find` chooses them.

use alcove_documents::check::WebSource;
use alcove_passages::{Hit, Index, pack};
use alcove_protocol::{Problem, Result, parallel, tokens};
use serde_json::json;

use super::printout::{Printout, heading};
use super::query::Query;
use super::shelf::Shelf;
use super::{UNTRUSTED, Web};

/// In tokens: a short passage, and the label and the source's line that go with each.
const SHORT_PASSAGE: usize = 100;
const LABEL: usize = 45;
/// Of those fetched so far, the latest.
const MOST_PAGES: usize = 100;

/// A source with its text.
type Reading = (WebSource, String);

fn best(question: &str, readings: &[Reading], budget: usize) -> Result<Vec<Hit>> {
    let titled = Vec::from_iter(
        readings
            .iter()
            .map(|(source, text)| (source.id(), format!("# {}\n\n{text}", source.title))),
    );
    let mut hits = Index::of_texts(titled.iter().map(|(id, text)| (id.clone(), &**text)))?
        .search(question, budget / SHORT_PASSAGE + 1)?;
    // Mirrors and reprints say the same.
    let mut seen = std::collections::HashSet::new();
    hits.retain(|hit| {
        hit.text.lines().any(|line| !line.starts_with('#')) && seen.insert(hit.text.clone())
    });
    // A few whole ones say more than many cut ones: the answer is often the sentence after the match.
    let (mut room, mut is_first) = (budget, true);
    hits.retain(|hit| {
        let left = room.checked_sub(tokens::estimate(&hit.text) + LABEL).or(is_first.then_some(0));
        (room, is_first) = (left.unwrap_or(room), false);
        left.is_some()
    });
    Ok(hits)
}

impl Printout {
    fn passages(&mut self, question: &str, hits: &[Hit], readings: &[Reading], budget: usize) {
        let source_of = |hit: &Hit| {
            readings.iter().map(|reading| &reading.0).find(|source| source.id() == hit.path)
        };
        let mut headings = String::new();
        for (hit, source) in hits.iter().filter_map(|hit| Some((hit, source_of(hit)?))) {
            self.row(source, json!({"question": question, "page": hit.page, "heading": hit.heading, "text": hit.text}));
            headings.extend(
                Some(heading(source))
                    .filter(|line| !headings.contains(line) && !self.text.contains(line)),
            );
        }
        self.text += &match hits.is_empty() {
            true => "[No passage has these words. Try others.]\n".to_owned(),
            false => format!(
                "{}\n\n{headings}",
                pack(hits, question, budget.saturating_sub(tokens::estimate(&headings)))
            ),
        };
        self.has_worked = true;
    }
}

impl Web {
    pub(super) fn passages(
        &self,
        question: &str,
        targets: &[String],
        budget: usize,
    ) -> Result<Printout> {
        let (mut printout, mut readings) = (Printout::default(), Vec::new());
        if targets.is_empty() {
            let retrieved = Shelf::open(&self.folder)?.retrieved;
            let fetched =
                retrieved.sources.iter().rev().filter(|source| source.is_fetched).take(MOST_PAGES);
            readings.extend(fetched.map(|source| {
                (source.clone(), retrieved.file(source, "md").replacen(UNTRUSTED, "", 1))
            }));
            if readings.is_empty() {
                return Err(Problem::new("No page has been fetched").hint(format!(
                    "To search and read in one step: alcove web research {question:?}"
                )));
            }
        } else {
            for (line, outcome) in self.fetch(targets)? {
                readings.extend(
                    outcome
                        .map(|(source, page)| (source, page.text))
                        .inspect_err(|problem| printout.fail("url", &line, problem)),
                );
            }
        }
        if !readings.is_empty() {
            printout.passages(question, &best(question, &readings, budget)?, &readings, budget);
        }
        Ok(printout)
    }

    /// `budget` is for each question.
    pub(super) fn research(
        &self,
        lines: &[String],
        pages: usize,
        budget: usize,
    ) -> Result<Printout> {
        let (mut printout, mut questions) = (Printout::default(), Vec::new());
        let searched = self.search(lines)?;
        let mut shelf = Shelf::open(&self.folder)?;
        for (line, found) in searched {
            let Ok(found) = found.inspect_err(|problem| printout.fail("query", &line, problem))
            else {
                continue;
            };
            let sources = found
                .iter()
                .take(pages)
                .map(|found| shelf.add_found(found))
                .collect::<Result<Vec<_>>>()?;
            questions
                .push((Query::parse(&line, jiff::ZonedDateTime::now().date())?.words, sources));
        }
        drop(shelf);
        let fetched = self.fetch(&Vec::from_iter(
            questions.iter().flat_map(|(_, sources)| sources).map(WebSource::id),
        ))?;
        for (line, outcome) in &fetched {
            outcome
                .as_ref()
                .err()
                .into_iter()
                .for_each(|problem| printout.fail("url", line, problem));
        }
        // Of a page that could not be had, the search's snippet is still something.
        let reading = |source: &WebSource| {
            let page = fetched
                .iter()
                .flat_map(|(_, page)| page)
                .find(|(fetched, _)| fetched.number == source.number);
            page.map_or_else(
                || (source.clone(), source.snippet.clone()),
                |(source, page)| (source.clone(), page.text.clone()),
            )
        };
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let answered = parallel::each(questions, cores, |(question, mut sources)| {
            sources.sort_by_key(|source| source.number);
            sources.dedup_by_key(|source| source.number);
            let readings = Vec::from_iter(sources.iter().map(reading));
            (best(&question, &readings, budget), question, readings)
        });
        for (hits, question, readings) in answered {
            printout.text += &format!("\n# {question}\n");
            printout.passages(&question, &hits?, &readings, budget);
        }
        Ok(printout)
    }
}
