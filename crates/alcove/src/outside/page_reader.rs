//! Has fetched bytes parsed where they can reach no file and no network.

use std::ffi::OsString;
use std::io::{self, Read};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use alcove_documents::WebPage;
use alcove_protocol::{Problem, Result};
use alcove_sandbox::Booth;
use alcove_services::web::PageReader;

use crate::app::App;
use crate::broker::ask_helper;

const HELPER: &str = "__page";
const TIME: Duration = Duration::from_secs(30);

/// Takes the address and the media type, and the bytes on standard input. Prints a result as JSON.
pub fn run_helper(arguments: &[OsString]) -> Option<ExitCode> {
    let [helper, url, media_type] = arguments else { return None };
    let (url, mut bytes) = (url.to_str().filter(|_| helper == HELPER)?.parse().ok()?, Vec::new());
    io::stdin().read_to_end(&mut bytes).ok()?;
    crate::terminal::print(
        &serde_json::to_string(&WebPage::read(bytes, &url, media_type.to_str()?)).ok()?,
    );
    Some(ExitCode::SUCCESS)
}

pub fn page_reader(app: &App) -> PageReader {
    let (app, booth, count) = (app.clone(), OnceLock::<Result<Booth>>::new(), AtomicUsize::new(0));
    // Pages arrive by the dozen, and only so many are parsed at once.
    let seats = Vec::from_iter(
        (0..2 * std::thread::available_parallelism().map_or(1, usize::from))
            .map(|_| Mutex::new(())),
    );
    Box::new(move |bytes, url, media_type| {
        let _seat = seats[count.fetch_add(1, Ordering::Relaxed) % seats.len()].lock();
        let booth = booth
            .get_or_init(|| app.booth(&app.programs_folder(), Vec::new()))
            .as_ref()
            .map_err(Problem::clone)?;
        let page = ask_helper(
            &app,
            booth,
            [HELPER, url.as_str(), media_type].map(Into::into),
            bytes,
            TIME,
        );
        page.map_err(|problem| Problem::new(format!("It cannot be read: {}", problem.cause)))
    })
}
