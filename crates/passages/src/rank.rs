//! Chooses passages one at a time. The first is the best match. Each of the next few is sought with
//! more weight on the words that are still unanswered, and on the names that the chosen ones mention:
//! a question often needs one passage to name what another describes.

use std::collections::BTreeSet;

use alcove_protocol::{Context, Result};
use tantivy::collector::TopDocs;
use tantivy::query::{
    BooleanQuery, BoostQuery, DisjunctionMaxQuery, PhraseQuery, Query, RegexQuery, TermQuery,
};
use tantivy::schema::{Field, IndexRecordOption, Value};
use tantivy::{DocAddress, ReloadPolicy, Searcher, TantivyDocument, Term};

use crate::index::Fields;
use crate::terms::{self, DEFAULT_LANGUAGE, Stems};
use crate::{Hit, Index};

/// Weights, against 1 for a word in the text.
const IN_TITLE: f32 = 0.5;
const AS_WRITTEN: f32 = 0.15;
const NEIGHBOURS: f32 = 0.15;
const WHOLE_QUERY: f32 = 1.0;
const ANSWERED: f32 = 0.5;
const NAMES_IT: f32 = 1.0;
const MENTIONS_IT: f32 = 0.3;
/// So many are chosen with an eye on those before.
const FOLLOWED: usize = 5;
const MOST_WORDS: usize = 64;
const MOST_NAMES: usize = 30;
/// A word in more than this share of the passages says little, and is slow to seek in a phrase.
const COMMON: f32 = 0.2;

struct Word {
    written: String,
    stems: BTreeSet<String>,
    is_common: bool,
    is_answered: bool,
}

struct Search {
    searcher: Searcher,
    fields: Fields,
    stemmers: Vec<Stems>,
    words: Vec<Word>,
    names: Vec<Vec<String>>,
}

fn term(field: Field, text: &str) -> Box<dyn Query> {
    Box::new(TermQuery::new(Term::from_field_text(field, text), IndexRecordOption::WithFreqs))
}

pub(crate) fn phrase<'a>(field: Field, words: impl Iterator<Item = &'a String>) -> Box<dyn Query> {
    match Vec::from_iter(words.map(|word| Term::from_field_text(field, word))) {
        terms if terms.len() == 1 => {
            Box::new(TermQuery::new(terms[0].clone(), IndexRecordOption::WithFreqs))
        }
        terms => Box::new(PhraseQuery::new(terms)),
    }
}

fn weighted(weight: f32, query: Box<dyn Query>) -> Box<dyn Query> {
    Box::new(BoostQuery::new(query, weight))
}

fn best_of(queries: impl Iterator<Item = Box<dyn Query>>) -> Box<dyn Query> {
    let mut queries = Vec::from_iter(queries);
    if queries.len() == 1 { queries.remove(0) } else { Box::new(DisjunctionMaxQuery::new(queries)) }
}

impl Index {
    pub fn search(&self, query: &str, limit: usize) -> Result<Vec<Hit>> {
        self.ranked(query, limit).context("Cannot search the index")
    }

    pub(crate) fn searcher(&self) -> tantivy::Result<Searcher> {
        let reader: tantivy::IndexReader =
            self.store.reader_builder().reload_policy(ReloadPolicy::Manual).try_into()?;
        Ok(reader.searcher())
    }

    pub(crate) fn hit(&self, searcher: &Searcher, address: DocAddress) -> tantivy::Result<Hit> {
        let document: TantivyDocument = searcher.doc(address)?;
        Ok(serde_json::from_str(
            document.get_first(self.fields.hit).and_then(|hit| hit.as_str()).unwrap_or_default(),
        )?)
    }

    fn ranked(&self, query: &str, limit: usize) -> tantivy::Result<Vec<Hit>> {
        let searcher = self.searcher()?;
        let stemmers = Vec::from_iter(
            BTreeSet::from_iter(self.languages().chain([DEFAULT_LANGUAGE]))
                .into_iter()
                .map(Stems::of),
        );
        let mut search = Search {
            searcher,
            fields: self.fields,
            stemmers,
            words: Vec::new(),
            names: Vec::new(),
        };
        search.words = terms::sought(query)
            .into_iter()
            .take(MOST_WORDS)
            .map(|word| search.word(word))
            .collect();
        let (mut chosen, mut hits) = (Vec::new(), Vec::new());
        let mut candidates = search.top(limit)?;
        while let Some(address) = candidates
            .iter()
            .copied()
            .find(|address| !chosen.contains(address))
            .filter(|_| hits.len() < limit)
        {
            let hit = self.hit(&search.searcher, address)?;
            chosen.push(address);
            if chosen.len() < FOLLOWED.min(limit) && search.follow(&hit) {
                candidates = search.top(limit)?;
            }
            hits.push(hit);
        }
        Ok(hits)
    }
}

impl Search {
    fn word(&self, written: String) -> Word {
        let stems = self.stemmers.iter().map(|stemmer| stemmer.stem(&written).into_owned());
        let stems = stems
            .filter(|stem| {
                [self.fields.stems, self.fields.title]
                    .iter()
                    .any(|&field| self.share(field, stem) > 0.0)
            })
            .collect();
        Word { is_common: self.is_common(&written), written, stems, is_answered: false }
    }

    fn share(&self, field: Field, text: &str) -> f32 {
        self.searcher.doc_freq(&Term::from_field_text(field, text)).unwrap_or(0) as f32
            / self.searcher.num_docs().max(50) as f32
    }

    fn is_common(&self, word: &str) -> bool {
        self.share(self.fields.words, word) > COMMON
    }

    /// Whether to search again. If one passage has all that was asked for, its like come next.
    fn follow(&mut self, hit: &Hit) -> bool {
        let written = terms::words(&format!("{} {} {}", hit.path, hit.heading, hit.text));
        let has = BTreeSet::from_iter(
            self.stemmers.iter().flat_map(|stemmer| written.iter().map(|word| stemmer.stem(word))),
        );
        let is_held = |word: &Word| word.stems.iter().any(|stem| has.contains(&**stem));
        if self.names.is_empty()
            && self
                .words
                .iter()
                .all(|word| is_held(word) || word.is_common || word.stems.is_empty())
        {
            return false;
        }
        self.words.iter_mut().for_each(|word| word.is_answered |= is_held(word));
        let is_new = |name: &Vec<String>| {
            !name.iter().all(|part| {
                self.is_common(part) || self.words.iter().any(|word| word.written == *part)
            })
        };
        let own = terms::words(&hit.heading);
        let names = Vec::from_iter(
            terms::names(&hit.text)
                .into_iter()
                .filter(|name| is_new(name) && *name != own)
                .take(MOST_NAMES),
        );
        self.names.extend(names);
        true
    }

    fn top(&self, limit: usize) -> tantivy::Result<Vec<DocAddress>> {
        let Fields { words, stems, title, name, .. } = self.fields;
        let weight = |word: &Word| if word.is_answered { ANSWERED } else { 1.0 };
        let mut parts = Vec::new();
        for word in &self.words {
            if terms::is_lone_letter(&word.written) {
                parts.push(Box::new(RegexQuery::from_pattern(
                    &format!("{}.?", word.written),
                    words,
                )?) as _);
            }
            let stemmed = |field| best_of(word.stems.iter().map(|stem| term(field, stem)));
            parts.extend(
                [
                    (1.0, stemmed(stems)),
                    (IN_TITLE, stemmed(title)),
                    (AS_WRITTEN, term(words, &word.written)),
                ]
                .map(|(share, query)| weighted(share * weight(word), query)),
            );
        }
        for pair in self.words.windows(2).filter(|pair| pair.iter().any(|word| !word.is_common)) {
            parts.push(weighted(
                NEIGHBOURS * weight(&pair[0]).min(weight(&pair[1])),
                phrase(words, pair.iter().map(|word| &word.written)),
            ));
        }
        if self.words.len() > 1 {
            parts.push(weighted(
                WHOLE_QUERY,
                phrase(words, self.words.iter().map(|word| &word.written)),
            ));
        }
        parts.push(weighted(
            NAMES_IT,
            best_of(self.names.iter().map(|words| term(name, &words.join("_")))),
        ));
        parts.push(weighted(
            MENTIONS_IT,
            best_of(self.names.iter().map(|name| phrase(words, name.iter()))),
        ));
        let found = self.searcher.search(
            &BooleanQuery::union(parts),
            &TopDocs::with_limit(limit.max(1)).order_by_score(),
        )?;
        Ok(found.into_iter().map(|(_, address)| address).collect())
    }
}
