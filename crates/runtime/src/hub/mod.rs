//! The Hugging Face hub, with the variables and the cache that its own clients use.

mod cache;

use std::path::{Component, Path, PathBuf};

use alcove_gate::{Downloader, Fetch, Response, Secret};
use alcove_protocol::{Context, Problem, Result};
use serde::Deserialize;
use url::Url;

use crate::Runtime;
use crate::download::{self, Checksum, Download, Meter};
use cache::Cache;

const MOST_PAGES: usize = 50;

/// One revision of one repository.
pub(crate) struct Repository {
    hub: Hub,
    commit: String,
    files: Vec<File>,
}

struct Hub {
    name: String,
    endpoint: Url,
    token: Option<Secret>,
    cache: Cache,
}

struct File {
    path: String,
    bytes: u64,
    /// `None` for one that was listed from the cache.
    checksum: Option<Checksum>,
}

#[derive(Deserialize)]
struct Revision {
    sha: String,
}

#[derive(Deserialize)]
struct TreeEntry {
    r#type: String,
    path: String,
    oid: String,
    #[serde(default)]
    size: u64,
    lfs: Option<LargeFile>,
}

#[derive(Deserialize)]
struct LargeFile {
    oid: String,
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_set(name: &str) -> bool {
    variable(name)
        .is_some_and(|value| ["1", "true", "yes", "on"].contains(&value.to_lowercase().as_str()))
}

impl Repository {
    /// Asks the hub what the repository holds. Offline, the cache answers.
    pub(crate) fn open(runtime: &Runtime, name: &str) -> Result<Self> {
        let hub = Hub::from_environment(name)?;
        let downloader = if is_set("HF_HUB_OFFLINE") {
            Err(Problem::new(format!(
                "{name} is not in the Hugging Face cache, and HF_HUB_OFFLINE is set"
            ))
            .hint("Unset it to download the model."))
        } else {
            runtime.gate.look_up(name)
        };
        let listed = downloader.and_then(|downloader| hub.list(&downloader));
        runtime.gate.cancel.check()?;
        let (commit, files) = listed.or_else(|problem| hub.cache.list().ok_or(problem))?;
        Ok(Self { hub, commit, files })
    }

    /// Without asking the hub.
    pub(crate) fn cached_file(name: &str, file: &str) -> Result<Option<PathBuf>> {
        let cache = Hub::from_environment(name)?.cache;
        Ok(cache
            .list()
            .map(|(commit, _)| cache.snapshot(&commit).join(file))
            .filter(|path| path.exists()))
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.files.iter().map(|file| file.path.clone()).collect()
    }

    /// Where the files are, or will be.
    pub(crate) fn folder(&self) -> PathBuf {
        self.hub.cache.snapshot(&self.commit)
    }

    pub(crate) fn bytes(&self, names: &[&String]) -> u64 {
        self.among(names).map(|file| file.bytes).sum()
    }

    /// What is still to be downloaded, less what an earlier try left.
    pub(crate) fn missing_bytes(&self, names: &[&String]) -> u64 {
        let missing = self.among(names).filter_map(|file| Some((file, self.missing_blob(file)?)));
        let arrived =
            |blob: &Path| download::partial_of(blob).metadata().map_or(0, |status| status.len());
        missing.map(|(file, blob)| file.bytes.saturating_sub(arrived(&blob)).max(1)).sum()
    }

    /// Starts to read a file without keeping it.
    pub(crate) fn peek(&self, runtime: &Runtime, name: &str) -> Result<Response> {
        self.hub.get(&runtime.gate.look_up(&self.hub.name)?, &self.url_of(name))
    }

    /// `downloader` may be `None` when nothing is missing.
    pub(crate) fn fetch(
        &self,
        runtime: &Runtime,
        downloader: Option<&Downloader>,
        names: &[&String],
    ) -> Result<()> {
        let cache = &self.hub.cache;
        let meter = Meter::new(
            &runtime.events,
            format!("Downloading {}", self.hub.name),
            self.bytes(names),
        );
        let (mut done, mut downloaded) = (0, false);
        for file in self.among(names) {
            let Some(checksum) = &file.checksum else { continue };
            if let Some(downloader) = downloader.filter(|_| self.missing_blob(file).is_some()) {
                let _lock = runtime.lock(
                    &cache.prepare_lock(checksum)?,
                    "Waiting for another program that is downloading this model.",
                )?;
                if let Some(blob) = self.missing_blob(file) {
                    let refused = |response: &Response| self.hub.refusal(response);
                    let download = Download {
                        url: self.url_of(&file.path),
                        token: self.hub.token.as_ref(),
                        bytes: file.bytes,
                        checksum,
                        refused: &refused,
                    };
                    download.save(downloader, &blob, &runtime.gate.cancel, &|bytes| {
                        meter.show(done + bytes)
                    })?;
                    downloaded = true;
                }
            }
            cache
                .link(&self.commit, &file.path, checksum)
                .context("Cannot write to the Hugging Face cache")?;
            done += file.bytes;
        }
        if downloaded {
            meter.finish();
        }
        cache.set_main(&self.commit).context("Cannot write to the Hugging Face cache")
    }

    fn among(&self, names: &[&String]) -> impl Iterator<Item = &File> {
        self.files.iter().filter(move |file| names.contains(&&file.path))
    }

    fn missing_blob(&self, file: &File) -> Option<PathBuf> {
        let blob = self.hub.cache.blob(file.checksum.as_ref()?);
        let is_whole = |path: &Path| path.metadata().is_ok_and(|status| status.len() == file.bytes);
        (!is_whole(&blob) && !is_whole(&self.folder().join(&file.path))).then_some(blob)
    }

    fn url_of(&self, path: &str) -> Url {
        self.hub.url(&format!("{}/resolve/{}/{path}", self.hub.name, self.commit))
    }
}

impl Hub {
    fn from_environment(name: &str) -> Result<Self> {
        let cache_home = variable("XDG_CACHE_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(dirs::home_dir()?.join(".cache")));
        let home = variable("HF_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(cache_home?.join("huggingface")));
        let home = home.ok_or_else(|| {
            Problem::new("There is no home folder for the model cache").hint("Set HF_HOME.")
        })?;
        let cache = variable("HF_HUB_CACHE")
            .or_else(|| variable("HUGGINGFACE_HUB_CACHE"))
            .map_or_else(|| home.join("hub"), PathBuf::from);
        let token_file =
            variable("HF_TOKEN_PATH").map_or_else(|| home.join("token"), PathBuf::from);
        let token = variable("HF_TOKEN")
            .map_or_else(|| Secret::read(&token_file).ok(), |token| Secret::new(&token));
        Ok(Self {
            name: name.to_owned(),
            endpoint: alcove_gate::server_url(
                &variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".to_owned()),
            )?,
            token: token.filter(|_| !is_set("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            cache: Cache::new(
                &std::path::absolute(cache).context("Cannot find the Hugging Face cache")?,
                name,
            ),
        })
    }

    fn list(&self, downloader: &Downloader) -> Result<(String, Vec<File>)> {
        let what = || format!("Cannot read the hub's listing of {}", self.name);
        let revision =
            self.get(downloader, &self.url(&format!("api/models/{}/revision/main", self.name)))?;
        let commit = revision.json::<Revision>().with_context(what)?.sha;
        let mut page = self.url(&format!("api/models/{}/tree/{commit}", self.name));
        page.set_query(Some("recursive=true"));
        let mut files = Vec::new();
        for _ in 0..MOST_PAGES {
            let response = self.get(downloader, &page)?;
            let next = response
                .header("link")
                .and_then(next_page)
                .filter(|next| next.origin() == page.origin());
            let entries = response.json::<Vec<TreeEntry>>().with_context(what)?;
            files.extend(entries.into_iter().filter(|entry| entry.r#type == "file").map(|entry| {
                let checksum = entry
                    .lfs
                    .map_or(Checksum::GitBlob(entry.oid), |large| Checksum::Sha256(large.oid));
                File { path: entry.path, bytes: entry.size, checksum: Some(checksum) }
            }));
            let Some(next) = next else { break };
            page = next;
        }
        // These become paths in the cache. A gated repository lists stars where the hashes belong.
        let is_hex =
            |text: &str| text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_plain = |path: &str| {
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        };
        if !is_hex(&commit)
            || !files.iter().all(|file| {
                is_plain(&file.path) && file.checksum.as_ref().is_some_and(|sum| is_hex(sum.hex()))
            })
        {
            return Err(Problem::new(format!(
                "The hub refused to list the files of {} properly; it may need you to accept its terms and set HF_TOKEN",
                self.name
            )));
        }
        Ok((commit, files))
    }

    fn get(&self, downloader: &Downloader, url: &Url) -> Result<Response> {
        let response =
            downloader.get(url, Fetch { token: self.token.as_ref(), ..Fetch::default() })?;
        if response.is_success() { Ok(response) } else { Err(self.refusal(&response)) }
    }

    /// Has no hint where another model is the way forward: the planner knows which ones fit.
    fn refusal(&self, response: &Response) -> Problem {
        let (name, status) = (&self.name, response.status());
        match status {
            401 | 403 => Problem::new(format!(
                "The hub refused {name} ({status}). It may be misspelled, blocked on this network, or gated: then accept its terms and set HF_TOKEN"
            )),
            404 => Problem::new(format!("The hub refused {name}: it has no such model (404)")),
            _ => Problem::new(format!("The hub answered {status} for {name}"))
                .hint("Try again in a while."),
        }
    }

    fn url(&self, path: &str) -> Url {
        let mut url = self.endpoint.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path.split('/'));
        }
        url
    }
}

fn next_page(links: &str) -> Option<Url> {
    let link = links.split(',').find(|link| link.contains("rel=\"next\""))?;
    link.split_once('<')?.1.split_once('>')?.0.parse().ok()
}
