mod classifier;
mod http;
mod model;
mod scene;
mod terminal;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use classifier::install_blind_classifier;
pub use http::{Http, Incoming, Outgoing};
pub use model::{Script, Turn, bash, cache_breaks, call, edit, read, say, think, write};
pub use scene::{Ended, Finish, Running, Scene, User, signal};
pub use terminal::{Terminal, pty};

pub fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// For a server that cannot choose one itself.
pub fn free_port() -> u16 {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

pub fn wait_for_port(port: u16) {
    wait_until("the server listens", || std::net::TcpStream::connect(("127.0.0.1", port)).is_ok());
}

/// Everything beneath a folder. Links are not followed.
pub fn walk(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().into_iter().flatten().flatten();
    entries
        .flat_map(|entry| {
            [
                if entry.file_type().unwrap().is_dir() { walk(&entry.path()) } else { vec![] },
                vec![entry.path()],
            ]
            .concat()
        })
        .collect()
}

/// The files beneath a folder whose name or content holds `text`.
pub fn files_holding(folder: &Path, text: &str) -> Vec<PathBuf> {
    let holds = |path: &PathBuf| {
        path.to_string_lossy().contains(text)
            || String::from_utf8_lossy(&std::fs::read(path).unwrap()).contains(text)
    };
    walk(folder)
        .into_iter()
        .filter(|path| path.symlink_metadata().unwrap().is_file() && holds(path))
        .collect()
}

/// The processes with `text` in their command line.
pub fn processes_with(text: &str) -> Vec<u32> {
    let processes = Path::new("/proc").read_dir().unwrap().flatten();
    let matching = processes.filter(|process| {
        std::fs::read(process.path().join("cmdline"))
            .is_ok_and(|line| String::from_utf8_lossy(&line).contains(text))
    });
    matching.filter_map(|process| process.file_name().to_str()?.parse().ok()).collect()
}

/// Runs one of the scripts in `tests/python` on some JSON, and returns the JSON that it prints.
pub fn python(scene: &Scene, script: &str, input: &serde_json::Value) -> serde_json::Value {
    let input =
        std::fs::File::open(scene.write("../outside/input.json", input.to_string())).unwrap();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/python").join(script);
    scene.command(tool("python")).arg(script).stdin(input).succeeds().events().remove(0)
}

/// A program that `scripts/tools` installed.
pub fn tool(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/tools/env/bin").join(name);
    path.canonicalize()
        .unwrap_or_else(|_| panic!("{name} is missing: run scripts/test, which installs it"))
}
