use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use alcove_protocol::{BrokerReply, BrokerRequest, Context, Problem, Result};
use serde::de::DeserializeOwned;

use super::{DOOR, FOLDER_VARIABLE, make_pipe};

/// A convenience, not a guard: a tool that unsets the variable is still confined.
pub fn is_inside_sandbox() -> bool {
    std::env::var_os(FOLDER_VARIABLE).is_some()
}

pub fn ask_broker(request: &BrokerRequest) -> Result<BrokerReply> {
    let folder = PathBuf::from(std::env::var_os(FOLDER_VARIABLE).unwrap_or_default());
    exchange(&folder, request).context("Cannot reach Alcove from inside the sandbox")
}

/// For a request that is answered with a `Result`.
pub fn ask_harness<T: DeserializeOwned>(request: &BrokerRequest) -> Result<T> {
    let reply = ask_broker(request)?;
    serde_json::from_str(&reply.stdout).unwrap_or_else(|_| Err(Problem::new(reply.stderr.trim())))
}

fn exchange(folder: &Path, request: &BrokerRequest) -> io::Result<BrokerReply> {
    let id = format!("{:016x}", fastrand::u64(..));
    let paths = ["request", "reply"].map(|end| folder.join(format!("{id}.{end}")));
    let mut requests = new_pipe(&paths[0])?;
    let replies = new_pipe(&paths[1])?;
    // A write this small is atomic. The first line end closes any scrap that lies before it.
    File::options()
        .write(true)
        .open(folder.join(DOOR))?
        .write_all(format!("\n{id}\n").as_bytes())?;
    requests.write_all(format!("{}\n", serde_json::to_string(request)?).as_bytes())?;
    let mut line = String::new();
    BufReader::new(replies).read_line(&mut line)?;
    paths.iter().try_for_each(fs::remove_file)?;
    Ok(serde_json::from_str(&line)?)
}

/// Opened both ways, so that neither side waits for the other to open it.
fn new_pipe(path: &Path) -> io::Result<File> {
    make_pipe(path)?;
    File::options().read(true).write(true).open(path)
}
