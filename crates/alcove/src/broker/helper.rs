use std::ffi::OsString;
use std::io::Cursor;
use std::time::Duration;

use alcove_protocol::{Problem, Result};
use alcove_sandbox::{Booth, Call, Stream};
use serde::de::DeserializeOwned;

use super::Desk;
use crate::app::App;

/// Runs one of the binary's own helpers, which prints a `Result` as JSON.
pub fn ask_helper<T: DeserializeOwned>(
    app: &App,
    booth: &Booth,
    arguments: [OsString; 3],
    input: Vec<u8>,
    time: Duration,
) -> Result<T> {
    let mut output = Vec::new();
    let exit = booth.run(Call {
        command: [app.program().into()].into_iter().chain(arguments).collect(),
        input: Some(Box::new(Cursor::new(input))),
        merge_streams: false,
        on_output: &mut |stream, bytes| {
            output.extend_from_slice(if stream == Stream::Stdout { bytes } else { &[] })
        },
        time: Some(time),
        witnesses: &[],
        broker: &Desk::for_reading(app, Default::default()),
        cancel: &app.cancel,
    })?;
    serde_json::from_slice(&output).unwrap_or_else(|_| {
        Err(Problem::new(exit.explanation().unwrap_or("it made the reader fail".to_owned())))
    })
}
