use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use alcove_protocol::{Broker, Cancel};
use bytesize::ByteSize;
use serde::{Deserialize, Serialize};

/// One command to run in the sandbox.
pub struct Call<'a> {
    pub command: Vec<OsString>,
    pub input: Input,
    /// Sends standard error down [`Stream::Stdout`], so that the two keep their order.
    pub merge_streams: bool,
    pub on_output: &'a mut dyn FnMut(Stream, &[u8]),
    /// Replaces the policy's time limit.
    pub time: Option<Duration>,
    /// Files that stay locked and freshly touched for as long as any process of the call lives.
    /// After a crash they tell which changes to a folder were the tool's.
    pub witnesses: &'a [PathBuf],
    pub broker: &'a dyn Broker,
    pub cancel: &'a Cancel,
}

/// Reaches the command through a pipe: it never holds a terminal or a file of ours.
pub type Input = Option<Box<dyn std::io::Read + Send>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stream {
    Stdout,
    Stderr,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Exit {
    Code(i32),
    Signal(i32),
    Cancelled,
    OutOfTime(Duration),
    OutOfMemory(u64),
    TooManyProcesses(u64),
    TooMuchOutput(u64),
}

impl Exit {
    /// Why the command was ended, unless it ended by itself.
    pub fn explanation(&self) -> Option<String> {
        Some(match self {
            Self::Code(_) => return None,
            Self::Signal(signal) => format!("killed by signal {signal}"),
            Self::Cancelled => "interrupted".to_owned(),
            Self::OutOfTime(limit) => {
                format!("stopped at the time limit of {} s", limit.as_secs_f64())
            }
            Self::OutOfMemory(limit) => {
                format!("stopped at the memory limit of {}", ByteSize(*limit))
            }
            Self::TooManyProcesses(limit) => {
                format!("stopped at the limit of {limit} processes and threads")
            }
            Self::TooMuchOutput(limit) => {
                format!("stopped at the output limit of {}", ByteSize(*limit))
            }
        })
    }
}
