//! Each search provider's request and reply.

use std::time::Duration;

use alcove_gate::{Credential, Mode, Reply, Request, Secret};
use alcove_protocol::{Problem, Result};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::query::Query;
use crate::scope::brief;

const RESULTS: usize = 10;
const TIME: Duration = Duration::from_secs(20);
/// In dollars, at Perplexity and at Brave.
const PRICE: f64 = 0.005;
const SNIPPET_TOKENS: usize = 400;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    pub provider: Provider,
    pub url: Url,
    #[serde(default)]
    pub approve: Mode,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Provider {
    Tavily,
    Perplexity,
    Brave,
    #[value(alias = "searx")]
    Searxng,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Found {
    pub url: Url,
    pub title: String,
    pub snippet: String,
    pub date: Option<Date>,
}

impl Provider {
    /// Its own server, and the path there.
    fn address(self) -> (Option<&'static str>, &'static str) {
        match self {
            Self::Tavily => (Some("https://api.tavily.com"), "/search"),
            Self::Perplexity => (Some("https://api.perplexity.ai"), "/search"),
            Self::Brave => (Some("https://api.search.brave.com"), "/res/v1/web/search"),
            Self::Searxng => (None, "/search"),
        }
    }

    pub fn needs_key(self) -> bool {
        matches!(self, Self::Perplexity | Self::Brave)
    }
}

impl Settings {
    pub fn new(provider: Provider, url: Option<&str>, approve: Mode) -> Result<Self> {
        let nowhere =
            || Problem::new("SearXNG needs the address of an instance").hint("Give it with --url.");
        Ok(Self {
            provider,
            url: alcove_gate::service_url(url.or(provider.address().0).ok_or_else(nowhere)?)?,
            approve,
        })
    }

    /// It holds the server's origin, so that a key never follows to another.
    pub fn key_name(&self) -> String {
        format!("{} {}", super::FEATURE, self.url.origin().ascii_serialization())
    }

    pub(super) fn request(
        &self,
        query: &Query,
        key: Option<Secret>,
        today: Date,
    ) -> Result<Request> {
        let (mut url, route) = (self.url.clone(), self.provider.address().1);
        url.set_path(&format!(
            "{}{route}",
            self.url.path().trim_end_matches('/').trim_end_matches(route)
        ));
        let last = query.before.and_then(|end| end.yesterday().ok());
        let get = |mut url: Url, pairs: &[(&str, Option<String>)]| {
            url.query_pairs_mut().extend_pairs(
                pairs.iter().filter_map(|(name, value)| Some((name, value.as_ref()?))),
            );
            Request::get(url).header("accept", "application/json")
        };
        let post = |url, mut body: Value| {
            body.as_object_mut()
                .into_iter()
                .for_each(|body| body.retain(|_, value| !value.is_null() && *value != json!([])));
            Request {
                method: "POST",
                credential: key.clone().map(Credential::Bearer),
                ..Request::get(url).json(&body)
            }
        };
        let request = match self.provider {
            Provider::Tavily => {
                let body = json!({"query": query.words, "max_results": RESULTS, "include_domains": query.sites,
                    "exclude_domains": query.excluded, "start_date": query.after, "end_date": last});
                let request = Request { patience: tavily_patience, ..post(url, body) };
                if key.is_some() {
                    request
                } else {
                    request.header("x-tavily-access-mode", "keyless")
                }
            }
            Provider::Perplexity => {
                // It takes sites to keep or sites to drop, and never both.
                let dropped = query
                    .excluded
                    .iter()
                    .filter(|_| query.sites.is_empty())
                    .map(|site| format!("-{site}"));
                let sites = Vec::from_iter(query.sites.iter().cloned().chain(dropped).take(20));
                let american =
                    |day: Option<Date>| day.map(|day| day.strftime("%m/%d/%Y").to_string());
                let body = json!({"query": query.words, "max_results": RESULTS, "search_context_size": "low", "search_domain_filter": sites,
                    "search_after_date_filter": american(query.after), "search_before_date_filter": american(query.before)});
                Request { cost: Some(PRICE), ..post(url, body) }
            }
            Provider::Brave => {
                let words = query.with_sites(" OR ");
                if words.chars().count() > 400 || words.split(' ').count() > 50 {
                    return Err(Problem::new(
                        "Brave takes at most 50 words and 400 characters, with the sites",
                    ));
                }
                let freshness = query.after.or(last).map(|_| {
                    format!(
                        "{}to{}",
                        query.after.unwrap_or(Date::constant(1990, 1, 1)),
                        last.unwrap_or(today)
                    )
                });
                let pairs = [
                    ("q", Some(words)),
                    ("count", Some(RESULTS.to_string())),
                    ("text_decorations", Some("false".into())),
                    ("freshness", freshness),
                ];
                let credential =
                    key.clone().map(|key| Credential::Header("x-subscription-token", key));
                // An old key allows one request a second, so a batch has to queue.
                Request {
                    credential,
                    cost: Some(PRICE),
                    patience: brave_patience,
                    most_tries: 30,
                    ..get(url, &pairs)
                }
            }
            Provider::Searxng => {
                // A word that starts so would switch the engine or the language.
                let words = Vec::from_iter(
                    query
                        .with_sites(" OR ")
                        .split(' ')
                        .map(|word| word.trim_start_matches(['!', '?', ':', '<']).to_owned()),
                );
                let age = query.after.map(|first| (today - first).get_days());
                let range = [(1, "day"), (7, "week"), (30, "month"), (365, "year")]
                    .into_iter()
                    .find(|range| age.is_some_and(|age| age <= range.0));
                get(
                    url,
                    &[
                        ("q", Some(words.join(" "))),
                        ("format", Some("json".into())),
                        ("time_range", range.map(|range| range.1.into())),
                    ],
                )
            }
        };
        Ok(Request { gist: query.line(), time: TIME, ..request })
    }

    pub(super) fn results(&self, reply: Reply) -> Result<Vec<Found>> {
        let body: Value = match (self.provider, reply.status) {
            (Provider::Searxng, 403) => {
                return Err(reply
                    .problem()
                    .hint("Its operator must add json to search.formats in its settings."));
            }
            (_, 401) | (Provider::Brave, 422) => {
                return Err(reply.problem().hint(
                    "If the key is wrong, the user can give another to `alcove enable web`.",
                ));
            }
            _ => reply.successful()?.json()?,
        };
        let (list, snippet, date) = match self.provider {
            Provider::Tavily => (&body["results"], "content", "published_date"),
            Provider::Perplexity => (&body["results"], "snippet", "date"),
            Provider::Brave => (&body["web"]["results"], "description", "page_age"),
            Provider::Searxng => (&body["results"], "content", "publishedDate"),
        };
        let found = |result: &Value| {
            let text = |name: &str| result[name].as_str().unwrap_or_default();
            Some(Found {
                url: text("url")
                    .parse()
                    .ok()
                    .filter(|url: &Url| matches!(url.scheme(), "http" | "https"))?,
                title: brief(text("title"), 30),
                snippet: brief(text(snippet), SNIPPET_TOKENS),
                date: text(date).get(..10).and_then(|day| day.parse().ok()),
            })
        };
        let found = Vec::from_iter(list.as_array().into_iter().flatten().filter_map(found));
        match body["unresponsive_engines"]
            .as_array()
            .filter(|engines| found.is_empty() && !engines.is_empty())
        {
            Some(engines) => Err(Problem::new(format!(
                "The search engines are down: {}",
                brief(&json!(engines).to_string(), 40)
            ))),
            None => Ok(found),
        }
    }
}

fn tavily_patience(reply: &Reply) -> Option<Duration> {
    let asked = reply
        .json::<Value>()
        .ok()
        .filter(|_| !reply.is_success())
        .and_then(|body| body["error"]["retry_after_seconds"].as_u64());
    reply.usual_wait().map(|usual| asked.map_or(usual, Duration::from_secs))
}

/// Its headers hold two values each: for the second, and for the month.
fn brave_patience(reply: &Reply) -> Option<Duration> {
    let values = |name| {
        Vec::from_iter(
            reply
                .header(name)
                .unwrap_or_default()
                .split(',')
                .filter_map(|value| value.trim().parse::<u64>().ok()),
        )
    };
    let is_spent = values("x-ratelimit-remaining").get(1) == Some(&0)
        && values("x-ratelimit-limit").get(1) != Some(&0);
    (reply.status == 429 && !is_spent)
        .then(|| Duration::from_secs(values("x-ratelimit-reset").first().copied().unwrap_or(1)))
}
