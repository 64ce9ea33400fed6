use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use bytesize::{GIB, MIB};
use serde::{Deserialize, Serialize};

use crate::Grants;

/// Everything that a tool may do. It is made from the person's flags and nothing else.
#[derive(Clone, Debug)]
pub struct Policy {
    pub grants: Grants,
    /// Writable, outside the workspace, and kept between calls.
    pub scratch: PathBuf,
    /// Readable: where the harness leaves long results.
    pub results: PathBuf,
    /// Readable: the folders of the person's skills, and of the programs that Alcove installs.
    pub installed: Vec<PathBuf>,
    /// A folder of programs that comes before the system's on `PATH`, and further variables.
    pub toolbox: Option<PathBuf>,
    pub variables: Vec<(String, OsString)>,
    /// The sandbox's own files. No tool can read the folder itself.
    pub private: PathBuf,
    /// The `alcove` binary, which is also the warden and the self-test.
    pub program: PathBuf,
    /// Arguments for that binary, which the warden becomes if the harness dies during a call that
    /// has witnesses.
    pub aftermath: Vec<OsString>,
    /// The person's own, so that new files get their usual permissions.
    pub umask: u32,
    pub limits: Limits,
    /// Treats the kernel as no newer than this Landlock ABI, to try what older systems do.
    pub landlock_cap: Option<u8>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    pub time: Duration,
    /// How long the clock stays paused after a broker job last made progress.
    pub stall: Duration,
    /// For all of a command's processes together. `None` is half of the machine's memory.
    pub memory_bytes: Option<u64>,
    /// Threads count too.
    pub processes: u64,
    pub file_bytes: u64,
    pub output_bytes: u64,
}

impl Limits {
    /// In bytes.
    pub fn memory(&self) -> u64 {
        self.memory_bytes.unwrap_or_else(|| {
            let system = rustix::system::sysinfo();
            system.totalram * u64::from(system.mem_unit) / 2
        })
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            time: Duration::from_secs(300),
            stall: Duration::from_secs(60),
            memory_bytes: None,
            processes: 1024,
            file_bytes: 16 * GIB,
            output_bytes: 128 * MIB,
        }
    }
}
