//! Gives each address its short id, and keeps what was retrieved where tools can read it.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use alcove_documents::WebPage;
use alcove_documents::check::{Retrieved, WebSource};
use alcove_protocol::{Context, Result};
use url::Url;

use super::UNTRUSTED;
use super::providers::Found;
use crate::scope::brief;

const CANNOT: &str = "Cannot keep the web's sources";

/// Locked for as long as it is open, so that no id is given twice.
pub(super) struct Shelf {
    pub retrieved: Retrieved,
    list: File,
    indexes: HashMap<String, usize>,
}

/// The same for addresses that differ only in what leads to the same page.
pub(super) fn identity(url: &Url) -> String {
    let is_tracking = |pair: &&str| {
        ["utm_", "fbclid=", "gclid=", "msclkid="].iter().any(|start| pair.starts_with(start))
    };
    let query = Vec::from_iter(
        url.query().unwrap_or_default().split('&').filter(|pair| !is_tracking(pair)),
    )
    .join("&");
    let host = url.host_str().unwrap_or_default().trim_start_matches("www.");
    format!("{host}:{}{}?{query}", url.port().unwrap_or_default(), url.path().trim_end_matches('/'))
}

impl Shelf {
    pub(super) fn open(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder).context(CANNOT)?;
        let list = File::options()
            .append(true)
            .create(true)
            .open(folder.join(Retrieved::LIST))
            .context(CANNOT)?;
        list.lock().context(CANNOT)?;
        let retrieved = Retrieved::open(folder).unwrap_or_else(|| Retrieved::empty(folder));
        let indexes = retrieved
            .sources
            .iter()
            .zip(0..)
            .filter_map(|(source, index)| Some((identity(&source.url.parse().ok()?), index)));
        Ok(Self { indexes: indexes.collect(), retrieved, list })
    }

    pub(super) fn add_found(&mut self, found: &Found) -> Result<WebSource> {
        self.change(&found.url, |source| {
            if !source.is_fetched {
                source.title.clone_from(&found.title);
            }
            source.date = source.date.take().or(found.date.map(|date| date.to_string()));
            // Each snippet that the model has seen can be quoted.
            if !source.snippet.contains(&found.snippet) && source.snippet.len() < 10_000 {
                source.snippet = format!("{}\n{}", source.snippet, found.snippet).trim().to_owned();
            }
        })
    }

    pub(super) fn add_page(&mut self, url: &Url, page: &WebPage) -> Result<WebSource> {
        let source = self.change(url, |source| {
            source.title = Some(brief(&page.title, 30))
                .filter(|title| !title.is_empty())
                .unwrap_or(source.title.clone());
            source.date = page
                .date
                .as_ref()
                .and_then(|date| date.get(..10)?.parse::<jiff::civil::Date>().ok())
                .map(|date| date.to_string())
                .or(source.date.take());
            source.is_fetched = true;
        })?;
        let links = String::from_iter(
            page.links.iter().map(|(address, words)| format!("{address} {words}\n")),
        );
        fs::write(self.retrieved.path(&source, "links"), links).context(CANNOT)?;
        fs::write(self.retrieved.path(&source, "md"), format!("{UNTRUSTED}\n{}", page.text))
            .context(CANNOT)?;
        Ok(source)
    }

    fn change(&mut self, url: &Url, change: impl FnOnce(&mut WebSource)) -> Result<WebSource> {
        let sources = &mut self.retrieved.sources;
        let index = *self.indexes.entry(identity(url)).or_insert(sources.len());
        let before = sources.get(index).cloned();
        if before.is_none() {
            sources.push(WebSource::new(
                sources.last().map_or(1, |last| last.number + 1),
                url.to_string(),
            ));
        }
        change(&mut sources[index]);
        if before.as_ref() != Some(&sources[index]) {
            // The first line end closes whatever a crash left.
            self.list
                .write_all(
                    format!("\n{}\n", serde_json::to_string(&sources[index]).context(CANNOT)?)
                        .as_bytes(),
                )
                .context(CANNOT)?;
        }
        Ok(sources[index].clone())
    }

    /// The address as a result or a fetched page gave it. Nothing of the model's spelling is sent.
    pub(super) fn known(&self, url: &Url) -> Option<Url> {
        let wanted = identity(url);
        if let Some(&index) = self.indexes.get(&wanted) {
            return self.retrieved.sources[index].url.parse().ok();
        }
        self.retrieved.sources.iter().rev().filter(|source| source.is_fetched).find_map(|source| {
            let links = self.retrieved.file(source, "links");
            let likely =
                links.lines().filter(|line| line.contains(url.path().trim_end_matches('/')));
            likely
                .filter_map(|line| line.split(' ').next()?.parse().ok())
                .find(|link| identity(link) == wanted)
        })
    }
}
