//! An order to Alcove's own engine. It stays on this machine, so the engine's supervisor, which has no gate, may give one.

use std::path::Path;
use std::time::Duration;

use alcove_protocol::{Cancel, Context, Problem, Result};
use reqwest::header;

use crate::address;
use crate::client::{Executor, Route};

/// Enough to move gigabytes to a slow disk.
const PATIENCE: Duration = Duration::from_mins(3);

/// `target` is a path with its query, and `body` is JSON.
pub fn order_engine(socket: &Path, target: &str, body: String, cancel: &Cancel) -> Result<()> {
    let what = "Cannot reach the engine";
    let url = address::server_url("localhost")?.join(target).context(what)?;
    let client = Route::to(&url).builder().unix_socket(socket).build().context(what)?;
    let request = client.post(url).header(header::CONTENT_TYPE, "application/json").body(body);
    let sending = async { request.timeout(PATIENCE).send().await };
    match Executor::new(1, cancel.clone())?.run(sending)?.context(what)?.status() {
        status if status.is_success() => Ok(()),
        status => Err(Problem::new(format!("The engine answered {status}"))),
    }
}
