use std::sync::Arc;
use std::time::Duration;

use alcove_protocol::{Context, Result};
use reqwest::{header, redirect};
use reqwest_middleware::{ClientBuilder, ClientWithMiddleware, Middleware, Next};
use url::Url;

use crate::client::{self, Executor};
use crate::{Approval, Gate, Ledger, Record, Response, Secret, address};

const MOST_REDIRECTS: usize = 10;
const LONGEST_SILENCE: Duration = Duration::from_secs(300);

/// What Alcove proposes to download: names and sizes in bytes.
#[derive(Clone, Debug, Default)]
pub struct Offer(pub Vec<(String, u64)>);

impl Offer {
    pub fn bytes(&self) -> u64 {
        self.0.iter().map(|(_, bytes)| bytes).sum()
    }

    pub fn names(&self) -> String {
        self.0.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

/// A client that fetches and cannot send. Each request and redirect is written to the ledger.
pub struct Downloader {
    client: ClientWithMiddleware,
    executor: Executor,
}

#[derive(Clone, Copy, Default)]
pub struct Fetch<'a> {
    /// Dropped on a redirect to another host.
    pub token: Option<&'a Secret>,
    pub accept: Option<&'a str>,
    pub from_byte: u64,
}

struct Scribe {
    ledger: Ledger,
    purpose: String,
    approval: Approval,
}

impl Downloader {
    pub(crate) fn new(gate: &Gate, purpose: String, approval: Approval) -> Result<Self> {
        let scribe = Arc::new(Scribe { ledger: gate.ledger.clone(), purpose, approval });
        let on_redirect = Arc::clone(&scribe);
        let policy = redirect::Policy::custom(move |attempt| {
            if attempt.previous().len() > MOST_REDIRECTS {
                return attempt.error("too many redirects");
            }
            match on_redirect.note("GET", attempt.url()) {
                Ok(()) => attempt.follow(),
                Err(problem) => attempt.error(problem),
            }
        });
        let client = client::builder().redirect(policy).read_timeout(LONGEST_SILENCE).build();
        let client = ClientBuilder::new(client.context("Cannot start the HTTP client")?)
            .with_arc(scribe)
            .build();
        Ok(Self { client, executor: Executor::new(2, gate.cancel.clone())? })
    }

    pub fn get(&self, url: &Url, fetch: Fetch<'_>) -> Result<Response> {
        let mut request = self.client.get(url.clone());
        if let Some(token) = fetch.token {
            request = request.bearer_auth(token.expose());
        }
        if let Some(accept) = fetch.accept {
            request = request.header(header::ACCEPT, accept);
        }
        if fetch.from_byte > 0 {
            request = request.header(header::RANGE, format!("bytes={}-", fetch.from_byte));
        }
        let response = self
            .run(async { request.send().await })?
            .map_err(reqwest_middleware::Error::without_url);
        let response = response
            .with_context(|| format!("Cannot reach {}", address::host_of(url)))
            .map_err(|problem| problem.hint("Check the network connection, and try again."))?;
        Ok(Response::new(response, self.executor.clone()))
    }

    /// For a library that does its own fetching. Its futures go to [`Self::run`].
    pub fn client(&self) -> ClientWithMiddleware {
        self.client.clone()
    }

    pub fn run<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.executor.run(work)
    }
}

impl Scribe {
    /// The query is left out, since that is where signed addresses keep their keys.
    fn note(&self, method: &str, url: &Url) -> Result<()> {
        let record = Record::new(&address::host_of(url), &self.purpose, self.approval);
        self.ledger
            .write(Record { request: Some(format!("{method} {}", url.path())), ..record }, None)
    }
}

#[async_trait::async_trait]
impl Middleware for Scribe {
    async fn handle(
        &self,
        request: reqwest::Request,
        extensions: &mut http::Extensions,
        next: Next<'_>,
    ) -> reqwest_middleware::Result<reqwest::Response> {
        if request.body().is_some() {
            return Err(reqwest_middleware::Error::middleware(alcove_protocol::Problem::new(
                "A download may send nothing",
            )));
        }
        self.note(request.method().as_str(), request.url())
            .map_err(reqwest_middleware::Error::middleware)?;
        next.run(request, extensions).await
    }
}
