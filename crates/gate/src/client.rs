//! What every HTTP client here starts from.

use std::sync::Arc;
use std::time::Duration;

use alcove_protocol::{Cancel, Context, Result};
use tokio::runtime::Runtime;

#[allow(clippy::disallowed_methods, reason = "this is the gate")]
pub(crate) fn builder() -> reqwest::ClientBuilder {
    reqwest::Client::builder()
        .user_agent("alcove")
        .referer(false)
        .connect_timeout(Duration::from_secs(20))
        // Notices a dead peer without putting a deadline on a slow one.
        .tcp_keepalive(Duration::from_secs(30))
}

/// Runs futures for callers that block, and gives up on them when the person says stop.
#[derive(Clone)]
pub(crate) struct Executor {
    runtime: Arc<Background>,
    cancel: Cancel,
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
        })
    }

    pub(crate) fn run<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let runtime = self.runtime.0.as_ref().expect("it is taken only when dropped");
        runtime.block_on(async {
            let mut work = std::pin::pin!(work);
            loop {
                self.cancel.check()?;
                if let Ok(result) = tokio::time::timeout(Cancel::POLL, &mut work).await {
                    return Ok(result);
                }
            }
        })
    }
}
