//! One account's HTTP interface: its base, its headers, and how it says that it is busy.

use std::time::Duration;

use alcove_gate::{Channel, Credential, Errand, Failure, Patience, Permit, Reply, Request};
use alcove_protocol::{Context, Problem, Result};
use serde_json::Value;
use url::Url;

use super::{Account, MAIL, Service};

/// Of one listing. An empty page with a cursor is not the end, but this is.
const MOST_PAGES: usize = 100;

pub(super) struct Api {
    pub channel: Channel,
    base: Url,
    credential: Credential,
    service: Service,
    purpose: String,
    gist: String,
}

/// A string field, or nothing.
pub(super) fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// A list that is missing is empty.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl Api {
    pub(super) fn new(
        account: &Account,
        feature: &str,
        channel: Channel,
        credential: Credential,
    ) -> Result<Self> {
        let (own, path) = match account.service {
            Service::Google if feature == MAIL => {
                ("https://gmail.googleapis.com", "gmail/v1/users/me")
            }
            Service::Google => ("https://www.googleapis.com", "calendar/v3"),
            Service::Outlook => ("https://graph.microsoft.com", "v1.0/me"),
            _ => ("https://api.github.com", ""),
        };
        let base = account.url.as_ref().map_or(own, Url::as_str);
        let base = if path.is_empty() {
            base.to_owned()
        } else {
            format!("{}/{path}", base.trim_end_matches('/'))
        };
        let base = base.parse().context("The account's address is wrong")?;
        Ok(Self {
            channel,
            base,
            credential,
            service: account.service,
            purpose: format!("use {feature}"),
            gist: account.user.clone(),
        })
    }

    /// Each of `path` is one segment, whatever it holds. An empty value is left out of the query.
    pub(super) fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        let mut url = self.base.clone();
        if let Some(mut segments) = url.path_segments_mut().ok().filter(|_| !path.is_empty()) {
            segments.pop_if_empty().extend(path);
        }
        // Graph takes a plus for itself, and its parameters' dollars only as they are.
        let encode = |value: &str| {
            percent_encoding::utf8_percent_encode(value, percent_encoding::NON_ALPHANUMERIC)
                .to_string()
        };
        let pairs = Vec::from_iter(
            query
                .iter()
                .filter(|pair| !pair.1.is_empty())
                .map(|(name, value)| format!("{name}={}", encode(value))),
        );
        url.set_query(Some(&*pairs.join("&")).filter(|query| !query.is_empty()));
        url
    }

    /// An address that the service gave. The credential goes to its own server alone.
    pub(super) fn own(&self, address: &str) -> Result<Url> {
        let is_own = |url: &Url| {
            url.origin() == self.base.origin()
                || self.service == Service::Caldav && is_icloud(url) && is_icloud(&self.base)
        };
        self.base.join(address).ok().filter(is_own).ok_or_else(|| {
            Problem::new(format!("The service pointed to another server, {address}"))
                .hint("If that is right, the user can connect with it as --url.")
        })
    }

    pub(super) fn request(&self, method: &'static str, url: Url) -> Request {
        let patience: Patience = match self.service {
            Service::Google => google_patience,
            Service::Github => github_patience,
            _ => Reply::usual_wait,
        };
        let request = match method {
            "GET" | "PROPFIND" | "REPORT" => Request { method, patience, ..Request::get(url) },
            _ => Request::once(method, url),
        };
        let request = match self.service {
            Service::Outlook => request.header(
                "prefer",
                r#"IdType="ImmutableId", outlook.timezone="UTC", outlook.body-content-type="text""#,
            ),
            Service::Github => request
                .header("accept", "application/vnd.github+json")
                .header("x-github-api-version", "2022-11-28"),
            _ => request,
        };
        Request { credential: Some(self.credential.clone()), gist: self.gist.clone(), ..request }
    }

    /// For what nobody else will see, which connecting has approved. Any status is a reply.
    pub(super) fn exchange(&self, request: Request) -> Result<Reply> {
        let errand = Errand { purpose: self.purpose.clone(), ..Errand::default() };
        Ok(self.channel.clear_one(errand, |_| Ok(request.clone()))?.send()?)
    }

    pub(super) fn send(&self, request: Request) -> Result<Reply> {
        successful(self.exchange(request)?)
    }

    pub(super) fn get(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Value> {
        self.send(self.request("GET", self.url(path, query)))?.json()
    }

    pub(super) fn post(&self, path: &[&str], body: &Value) -> Result<Value> {
        self.send(self.request("POST", self.url(path, &[])).json(body))?.json()
    }

    /// Visits each item of the list in `field`, page by page, for as long as `visit` wants more.
    pub(super) fn each(
        &self,
        first: Url,
        field: &str,
        mut visit: impl FnMut(&Value) -> bool,
    ) -> Result<()> {
        let mut url = first.clone();
        for _ in 0..MOST_PAGES {
            let page: Value = self.send(self.request("GET", url))?.json()?;
            url = match (
                items(&page[field]).iter().all(&mut visit),
                page["nextPageToken"].as_str(),
                page["@odata.nextLink"].as_str(),
            ) {
                (true, Some(token), _) => {
                    Url::parse_with_params(first.as_str(), [("pageToken", token)])
                        .context("The next page has no address")?
                }
                (true, _, Some(link)) => self.own(link)?,
                _ => return Ok(()),
            };
        }
        Err(Problem::new(format!("The list goes on for over {MOST_PAGES} pages"))
            .hint("Ask for less."))
    }
}

/// iCloud keeps each person's calendars on a numbered server of its own.
fn is_icloud(url: &Url) -> bool {
    url.scheme() == "https"
        && url.host_str().is_some_and(|host| host.ends_with("caldav.icloud.com"))
}

pub(super) fn successful(reply: Reply) -> Result<Reply> {
    let hint = match reply.status {
        401 => "The user must connect the account again, with `alcove connect`.",
        403 if reply.header("x-ratelimit-remaining") == Some("0") => {
            "The limit on requests is spent. Try again later."
        }
        403 => "The account may lack the permission for this.",
        404 | 410 => "It does not exist, or this account cannot see it.",
        412 => "It has changed in the meantime. Look at it again.",
        _ => return reply.successful(),
    };
    Err(reply.problem().hint(hint))
}

/// For what others will see. A server that fails may have done it all the same.
pub(super) fn deliver(permit: Permit) -> Result<Reply, Failure> {
    match permit.send()? {
        reply if reply.status >= 500 => Err(Failure::Unknown(reply.problem())),
        reply => Ok(successful(reply)?),
    }
}

fn google_patience(reply: &Reply) -> Option<Duration> {
    let is_throttled = |body: Value| {
        matches!(
            body["error"]["errors"][0]["reason"].as_str(),
            Some("rateLimitExceeded" | "userRateLimitExceeded")
        )
    };
    reply.usual_wait().or((reply.status == 403 && reply.json().is_ok_and(is_throttled))
        .then_some(Duration::from_secs(1)))
}

fn github_patience(reply: &Reply) -> Option<Duration> {
    let until_reset = || {
        let reset: u64 = reply
            .header("x-ratelimit-reset")
            .filter(|_| reply.header("x-ratelimit-remaining") == Some("0"))?
            .parse()
            .ok()?;
        Some(Duration::from_secs(
            reset.saturating_sub(jiff::Timestamp::now().as_second().unsigned_abs()),
        ))
    };
    if matches!(reply.status, 403 | 429) {
        reply.retry_after().or_else(until_reset)
    } else {
        reply.usual_wait()
    }
}
