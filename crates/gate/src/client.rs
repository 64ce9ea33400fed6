//! What every HTTP client here starts from.

use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use alcove_protocol::{Cancel, Context, Problem, Result};
use tokio::runtime::Runtime;
use url::Url;

use crate::address;

const PULSE_EVERY: Duration = Duration::from_secs(5);
const PULSE_PATIENCE: Duration = Duration::from_secs(40);
const MISSED_PULSES: u32 = 3;

#[allow(clippy::disallowed_methods, reason = "this is the gate")]
pub(crate) fn builder() -> reqwest::ClientBuilder {
    reqwest::Client::builder()
        .user_agent("alcove")
        .referer(false)
        // A download is resumed and checked by its bytes, and a stream must not wait in a buffer.
        .no_gzip()
        .connect_timeout(Duration::from_secs(20))
        // Notices a dead peer without putting a deadline on a slow one.
        .tcp_keepalive(Duration::from_secs(30))
}

/// What a client must know of the address that it serves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Route {
    is_plain: bool,
    is_local: bool,
}

impl Route {
    pub(crate) fn to(url: &Url) -> Self {
        Self { is_plain: url.scheme() == "http", is_local: address::is_this_machine(url) }
    }

    /// Its client follows no redirect.
    pub(crate) fn builder(self) -> reqwest::ClientBuilder {
        let loopback = [
            SocketAddr::from((Ipv4Addr::LOCALHOST, 0)),
            SocketAddr::from((Ipv6Addr::LOCALHOST, 0)),
        ];
        let mut builder = builder()
            .redirect(reqwest::redirect::Policy::none())
            .resolve_to_addrs("localhost", &loopback);
        // A proxy could read plain HTTP, and would take a local request off the machine.
        if self.is_plain || self.is_local {
            builder = builder.no_proxy();
        }
        // Loading the system's certificates would double the time to start.
        if self.is_plain { builder.tls_certs_only([]) } else { builder }
    }
}

/// The outer errors name the address, which may hold a query.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let sources = std::iter::successors(Some(error), |error| error.source());
    sources.last().map(ToString::to_string).unwrap_or_default()
}

/// Runs futures for callers that block, and gives up on them when the person says stop.
#[derive(Clone)]
pub(crate) struct Executor {
    runtime: Arc<Background>,
    cancel: Cancel,
    pulse: Option<Pulse>,
}

/// A request that a living server answers at once.
#[derive(Clone)]
pub(crate) struct Pulse {
    pub client: reqwest::Client,
    pub url: url::Url,
}

/// A runtime that does not wait for its work when dropped, so that Ctrl-C is prompt.
struct Background(Option<Runtime>);

impl Drop for Background {
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(Runtime::shutdown_background);
    }
}

impl Executor {
    pub(crate) fn new(threads: usize, cancel: Cancel) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(threads)
            .enable_all()
            .build();
        Ok(Self {
            runtime: Arc::new(Background(Some(runtime.context("Cannot start the HTTP client")?))),
            cancel,
            pulse: None,
        })
    }

    /// Has any long wait ask whether the server still lives, and end if it does not.
    pub(crate) fn watching(&self, pulse: Option<Pulse>) -> Self {
        Self { pulse, ..self.clone() }
    }

    pub(crate) fn run<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let runtime = self.runtime.0.as_ref().expect("it is taken only when dropped");
        let cancelled = async {
            loop {
                self.cancel.check()?;
                tokio::time::sleep(Cancel::POLL).await;
            }
        };
        runtime.block_on(async {
            tokio::select! {
                biased;
                stopped = cancelled => stopped,
                result = work => Ok(result),
                () = self.server_died() => Err(Problem::new("The server has stopped answering").hint("Check on it, and restart it if need be.")),
            }
        })
    }

    async fn server_died(&self) {
        let Some(Pulse { client, url }) = &self.pulse else { return std::future::pending().await };
        let mut missed = 0;
        while missed < MISSED_PULSES {
            tokio::time::sleep(PULSE_EVERY).await;
            // Any status will do, so no key is needed.
            let answered = client.get(url.clone()).timeout(PULSE_PATIENCE).send().await.is_ok();
            missed = if answered { 0 } else { missed + 1 };
        }
    }
}
