//! A request to an outside service, and its reply.

use std::time::Duration;

use alcove_protocol::{Context, Problem, Result};
use jiff::Timestamp;
use reqwest::header::HeaderMap;
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use crate::{Ledger, Login, Parcel, Secret, address};

const USUAL_TIME: Duration = Duration::from_secs(60);

/// Says how long to wait before a refused request is repeated, or that it is not.
pub type Patience = fn(&Reply) -> Option<Duration>;

#[derive(Clone)]
pub struct Request {
    pub method: &'static str,
    pub url: Url,
    pub headers: Vec<(&'static str, String)>,
    pub body: Option<String>,
    pub credential: Option<Credential>,
    /// A few words for the ledger's list.
    pub gist: String,
    /// The most that it can cost, in dollars.
    pub cost: Option<f64>,
    pub time: Duration,
    pub patience: Patience,
    /// It changes nothing and costs little, so it is repeated if the connection breaks, and
    /// follows a redirect within its own server.
    pub is_read: bool,
    pub most_tries: u32,
    /// The model or a page chose its address, which must therefore be a public one.
    pub is_page: bool,
    /// The body is then kept out of the ledger.
    pub has_secret_body: bool,
}

#[derive(Clone)]
pub enum Credential {
    Bearer(Secret),
    Header(&'static str, Secret),
    Password(String, Secret),
    OAuth(std::sync::Arc<Login>),
}

pub struct Reply {
    pub status: u16,
    /// The address that answered.
    pub url: Url,
    pub body: Vec<u8>,
    pub(crate) headers: HeaderMap,
    pub(crate) ledger: Ledger,
    pub(crate) record: String,
}

/// Why there is no reply.
#[derive(Debug)]
pub enum Failure {
    Unsent(Problem),
    /// The service may have acted on it.
    Unknown(Problem),
}

impl Request {
    pub fn get(url: Url) -> Self {
        Self {
            method: "GET",
            url,
            headers: Vec::new(),
            body: None,
            credential: None,
            gist: String::new(),
            cost: None,
            time: USUAL_TIME,
            patience: Reply::usual_wait,
            is_read: true,
            most_tries: 3,
            is_page: false,
            has_secret_body: false,
        }
    }

    /// One that is never repeated.
    pub fn once(method: &'static str, url: Url) -> Self {
        Self { method, patience: |_| None, is_read: false, ..Self::get(url) }
    }

    pub fn header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }

    pub fn body(self, media_type: &str, body: String) -> Self {
        Self { body: Some(body), ..self.header("content-type", media_type) }
    }

    pub fn json(self, body: &Value) -> Self {
        self.body("application/json", body.to_string())
    }
}

impl Parcel for Request {
    fn destination(&self) -> String {
        address::host_and_port(&self.url)
    }
}

impl Reply {
    pub fn is_success(&self) -> bool {
        (200..300).contains(&self.status)
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.body)
    }

    /// An empty body counts as an empty object.
    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        let body = if self.body.trim_ascii().is_empty() { b"{}" } else { &self.body[..] };
        serde_json::from_slice(body).with_context(|| {
            format!("{} gave a reply that cannot be read", address::host_of(&self.url))
        })
    }

    /// What `Retry-After` asks for, in seconds or as a date.
    pub fn retry_after(&self) -> Option<Duration> {
        let value = self.header("retry-after")?.trim();
        let until = || {
            let time = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
            Some(Timestamp::now().duration_until(time).try_into().unwrap_or_default())
        };
        value
            .parse()
            .ok()
            .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
            .or_else(until)
    }

    pub fn redirect(&self) -> Option<Url> {
        let place = self
            .headers
            .get("location")
            .filter(|_| matches!(self.status, 301..=303 | 307 | 308))?;
        self.url.join(&String::from_utf8_lossy(place.as_bytes())).ok()
    }

    pub fn usual_wait(&self) -> Option<Duration> {
        matches!(self.status, 429 | 500 | 502..=504).then(|| self.retry_after().unwrap_or_default())
    }

    /// A refusal, in the service's own words. Each vendor keeps those in another field.
    pub fn problem(&self) -> Problem {
        let body = self.json::<Value>().unwrap_or_default();
        let places = [
            "/error/message",
            "/error/detail",
            "/error_description",
            "/detail/error",
            "/detail/0/msg",
            "/detail",
            "/message",
            "/error",
        ];
        let said = places.iter().find_map(|place| body.pointer(place)?.as_str());
        let said = said
            .map(|words| format!(": {}", &words[..words.floor_char_boundary(300)]))
            .unwrap_or_default();
        let problem = Problem::new(format!(
            "{} answered {}{}",
            address::host_of(&self.url),
            self.status,
            said.trim_end_matches('.')
        ));
        match self.retry_after() {
            Some(wait) => problem.hint(format!("It asks to be left for {} s.", wait.as_secs())),
            None => problem,
        }
    }

    pub fn successful(self) -> Result<Self> {
        if self.is_success() { Ok(self) } else { Err(self.problem()) }
    }

    /// Notes in the ledger what the request really cost.
    pub fn settle(&self, dollars: f64) -> Result<()> {
        self.ledger.settle(&self.record, dollars)
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Unsent(problem)
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        let (Failure::Unsent(problem) | Failure::Unknown(problem)) = failure;
        problem
    }
}
