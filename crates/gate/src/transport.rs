//! Sends what a permit holds. Each try is written to the ledger first.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::Duration;

use alcove_protocol::{Context, Problem, Result, locked};
use base64::prelude::{BASE64_STANDARD, Engine};
use reqwest::header::{AUTHORIZATION, HeaderValue};
use reqwest::{Client, Method};

use crate::client::{self, Executor, Route};
use crate::public::PublicOnly;
use crate::{Channel, Credential, Failure, Gate, Parcel, Permit, Reply, Request, Secret, Sent};

const MOST_REDIRECTS: usize = 5;
const LARGEST_PAGE: usize = 25_000_000;
const FIRST_PAUSE: Duration = Duration::from_millis(400);
/// A service that asks for more has its refusal passed on.
const LONGEST_WAIT: Duration = Duration::from_secs(20);
/// After unpacking. A mail of 35 MB is encoded twice on its way here.
const LARGEST_REPLY: usize = 80_000_000;

pub(crate) struct Transport {
    pub executor: Executor,
    pub public_only: PublicOnly,
    clients: Mutex<HashMap<(Route, bool), Client>>,
}

impl Transport {
    pub(crate) fn new(gate: &Gate) -> Result<Self> {
        Ok(Self {
            executor: Executor::new(2, gate.cancel.clone())?,
            public_only: PublicOnly::new(gate),
            clients: Mutex::default(),
        })
    }

    fn client(&self, request: &Request) -> Result<Client> {
        let (route, mut clients) = (Route::to(&request.url), locked(&self.clients));
        let key = (route, request.is_page);
        if let Some(client) = clients.get(&key) {
            return Ok(client.clone());
        }
        let mut builder = route.builder().gzip(true);
        if request.is_page {
            // A proxy would look the name up itself.
            builder = builder
                .no_proxy()
                .dns_resolver(self.public_only.clone())
                .user_agent("Mozilla/5.0 (compatible; Alcove)");
        }
        Ok(clients
            .entry(key)
            .or_insert(builder.build().context("Cannot start the HTTP client")?)
            .clone())
    }
}

impl Credential {
    /// Also returns the secret in it.
    fn header(&self, channel: &Channel) -> Result<(&'static str, HeaderValue, Secret)> {
        let (name, value, secret) = match self {
            Self::Bearer(key) => {
                (AUTHORIZATION.as_str(), format!("Bearer {}", key.expose()), key.clone())
            }
            Self::Header(name, key) => (*name, key.expose().to_owned(), key.clone()),
            Self::Password(user, password) => (
                AUTHORIZATION.as_str(),
                format!(
                    "Basic {}",
                    BASE64_STANDARD.encode(format!("{user}:{}", password.expose()))
                ),
                password.clone(),
            ),
            Self::OAuth(login) => {
                return Self::Bearer(login.access(channel, None)?).header(channel);
            }
        };
        let mut value = HeaderValue::try_from(value).context("The key cannot be sent")?;
        value.set_sensitive(true);
        Ok((name, value, secret))
    }
}

impl Permit<Request> {
    /// Any status is a reply.
    pub fn send(mut self) -> Result<Reply, Failure> {
        for _ in 0..MOST_REDIRECTS {
            let reply = self.send_patiently()?;
            let from = &self.parcel.url;
            let is_upgrade = |to: &url::Url| {
                to.scheme() == "https"
                    && to.host() == from.host()
                    && to.port().or(from.port()).is_none()
            };
            match reply.redirect().filter(|to| {
                self.parcel.is_read && (to.origin() == from.origin() || is_upgrade(to))
            }) {
                Some(to) => self.parcel.url = to,
                None => return Ok(reply),
            }
        }
        Err(Problem::new(format!("{} keeps redirecting", self.parcel.destination())).into())
    }

    fn send_patiently(&self) -> Result<Reply, Failure> {
        if self.parcel.is_page {
            self.channel.transport.public_only.check(&self.parcel.url)?;
        }
        let mut tries = 1;
        loop {
            let outcome = self.try_signed_in();
            let wait = match &outcome {
                Ok(reply) => (self.parcel.patience)(reply),
                Err(Broken::Connection(_)) if self.parcel.is_read => Some(Duration::ZERO),
                Err(_) => None,
            };
            let Some(wait) =
                wait.filter(|wait| *wait <= LONGEST_WAIT && tries < self.parcel.most_tries)
            else {
                return outcome
                    .map_err(|(Broken::Connection(failure) | Broken::ForGood(failure))| failure);
            };
            let pause = (FIRST_PAUSE * tries.min(3)).mul_f64(0.5 + fastrand::f64());
            self.channel.gate.cancel.sleep(wait + pause)?;
            tries += 1;
        }
    }

    /// A request that is refused for its token has done nothing, so even a send can be made again.
    fn try_signed_in(&self) -> Result<Reply, Broken> {
        let Some(Credential::OAuth(login)) = &self.parcel.credential else {
            return self.try_once();
        };
        let token = login.access(&self.channel, None)?;
        match self.try_once()? {
            reply if reply.status == 401 => login
                .access(&self.channel, Some(&token))
                .map_err(Broken::from)
                .and_then(|_| self.try_once()),
            reply => Ok(reply),
        }
    }

    fn try_once(&self) -> Result<Reply, Broken> {
        let (request, transport) = (&self.parcel, &self.channel.transport);
        let method =
            Method::from_bytes(request.method.as_bytes()).context("There is no such method")?;
        let mut builder =
            transport.client(request)?.request(method, request.url.clone()).timeout(request.time);
        for (name, value) in &request.headers {
            builder = builder.header(*name, value);
        }
        let mut secret = None;
        if let Some((name, value, key)) = request
            .credential
            .as_ref()
            .map(|credential| credential.header(&self.channel))
            .transpose()?
        {
            (builder, secret) = (builder.header(name, value), Some(key));
        }
        if let Some(body) = &request.body {
            builder = builder.body(body.clone());
        }
        let sent = Sent {
            gist: &request.gist,
            url: request.url.as_str(),
            body: request.body.as_deref().filter(|_| !request.has_secret_body).unwrap_or_default(),
        };
        let record = self.record(request.method, sent, request.cost)?;
        let ledger = self.channel.gate.ledger.clone();
        let largest = if request.is_page { LARGEST_PAGE } else { LARGEST_REPLY };
        let exchange = async {
            let mut response = builder.send().await?;
            let mut body = Vec::new();
            while let Some(chunk) = response.chunk().await?.filter(|_| body.len() <= largest) {
                body.extend_from_slice(&chunk);
            }
            let (status, url, headers) =
                (response.status().as_u16(), response.url().clone(), response.headers().clone());
            Ok(Reply { status, url, body, headers, ledger: ledger.clone(), record: record.clone() })
        };
        let outcome = transport
            .executor
            .run(exchange)
            .map_err(|stopped| Broken::ForGood(Failure::Unknown(stopped)))?;
        let outcome = outcome.map_err(|error| self.broken(error));
        let is_free = match &outcome {
            Ok(reply) => !reply.is_success(),
            Err(Broken::Connection(failure) | Broken::ForGood(failure)) => {
                matches!(failure, Failure::Unsent(_))
            }
        };
        if is_free && request.cost.is_some() {
            ledger.settle(&record, 0.0)?;
        }
        let mut reply = outcome?;
        if reply.body.len() > largest {
            let cause = format!(
                "The reply of {} is over the limit of {} MB",
                request.destination(),
                largest / 1_000_000
            );
            return Err(Broken::ForGood(Failure::Unknown(Problem::new(cause))));
        }
        if let Some(secret) = secret.filter(|_| !reply.is_success()) {
            reply.body = secret.redact(&reply.text()).into_bytes();
        }
        Ok(reply)
    }

    fn broken(&self, error: reqwest::Error) -> Broken {
        let (host, error) = (self.parcel.destination(), error.without_url());
        let cause = client::root_cause(&error);
        if error.is_connect() || error.is_builder() {
            Broken::ForGood(Failure::Unsent(Problem::new(format!("Cannot reach {host}: {cause}"))))
        } else if error.is_timeout() {
            let cause = format!("{host} did not answer within {} s", self.parcel.time.as_secs());
            Broken::ForGood(Failure::Unknown(Problem::new(cause)))
        } else {
            Broken::Connection(Failure::Unknown(Problem::new(format!(
                "The connection to {host} broke: {cause}"
            ))))
        }
    }
}

enum Broken {
    /// Another try may well work.
    Connection(Failure),
    ForGood(Failure),
}

impl From<Problem> for Broken {
    fn from(problem: Problem) -> Self {
        Self::ForGood(Failure::Unsent(problem))
    }
}
