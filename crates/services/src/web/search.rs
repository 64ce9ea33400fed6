//! Many queries at once, and their results fused.

use std::collections::HashMap;

use alcove_protocol::{Problem, Result};
use jiff::ZonedDateTime;

use super::providers::Found;
use super::query::Query;
use super::shelf::identity;
use super::{FEATURE, Web, batch};

/// The usual constant of reciprocal rank fusion.
const DAMPING: f64 = 60.0;

/// A query as it was sent, with what it found.
pub(super) type Searched = (String, Result<Vec<Found>>);

pub(super) struct Fused<'a> {
    pub found: &'a Found,
    pub queries: Vec<&'a str>,
    pub score: f64,
}

impl Web {
    /// In the order of `lines`, and then any that the person wrote instead.
    pub(super) fn search(&self, lines: &[String]) -> Result<Vec<Searched>> {
        let (channel, settings, today) =
            (self.scope.channel(FEATURE)?, self.settings()?, ZonedDateTime::now().date());
        let key = self.scope.gate.keys.load(&settings.key_name())?;
        let compose = |line: &str| match Query::parse(line, today)? {
            query if query.words.is_empty() => Err(Problem::new("The query has no words")),
            query => settings.request(&query, key.clone(), today),
        };
        let cached_as = |line: &str| format!("search {} {line}", settings.url);
        let (mut order, mut searched, mut new) = (Vec::new(), Vec::new(), Vec::new());
        for line in lines {
            let request = compose(line);
            let line = request.as_ref().map_or(line, |request| &request.gist).clone();
            if order.contains(&line) {
                continue;
            }
            order.push(line.clone());
            match self
                .recall(&cached_as(&line))
                .map(Ok)
                .or_else(|| request.and_then(|_| self.searches.take()).err().map(Err))
            {
                Some(outcome) => searched.push((line, outcome)),
                None => new.push(line),
            }
        }
        let marked = Vec::from_iter(new.iter().cloned().zip(self.scope.doubts(&new)?));
        searched.extend(batch::run(&channel, "search the web", marked, compose, |permit| {
            let line = permit.parcel().gist.clone();
            let (query, mut found) =
                (Query::parse(&line, today)?, settings.results(permit.send()?)?);
            found.retain(|found| query.admits(&found.url, found.date));
            self.keep(&cached_as(&line), &found);
            Ok(found)
        }));
        searched.sort_by_key(|(line, _)| {
            order.iter().position(|asked| asked == line).unwrap_or(order.len())
        });
        channel.cancel().check().map(|()| searched)
    }
}

/// Best first. A page that several queries found counts once, and for more.
pub(super) fn fuse(searched: &[Searched]) -> Vec<Fused<'_>> {
    let (mut fused, mut indexes) = (Vec::<Fused<'_>>::new(), HashMap::new());
    for (query, results) in searched {
        for (found, rank) in results.iter().flatten().zip(1_u32..) {
            let index = *indexes.entry(identity(&found.url)).or_insert(fused.len());
            if index == fused.len() {
                fused.push(Fused { found, queries: Vec::new(), score: 0.0 });
            }
            if !fused[index].queries.contains(&&**query) {
                fused[index].queries.push(query);
                fused[index].score += 1.0 / (DAMPING + f64::from(rank));
            }
        }
    }
    fused.sort_by(|one, other| other.score.total_cmp(&one.score));
    fused
}
