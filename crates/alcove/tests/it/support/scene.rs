use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, lchown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

use rustix::process::{Pid, Signal, geteuid, kill_process};
use serde_json::Value;

use super::{Http, walk};

const NOBODY: u32 = 65534;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum User {
    Current,
    Nobody,
}

impl User {
    /// Root can also test as an ordinary user. Anyone else is one.
    pub fn all() -> Vec<Self> {
        if geteuid().is_root() { vec![Self::Current, Self::Nobody] } else { vec![Self::Current] }
    }
}

/// The binary, at a place that any user can reach.
static PROGRAM: LazyLock<PathBuf> = LazyLock::new(|| {
    let built = Path::new(env!("CARGO_BIN_EXE_alcove"));
    if !geteuid().is_root()
        || built.ancestors().all(|path| path.metadata().unwrap().permissions().mode() & 1 == 1)
    {
        return built.to_owned();
    }
    let copy = std::env::temp_dir().join("alcove-under-test");
    assert!(Command::new("install").arg(built).arg(&copy).status().unwrap().success());
    copy
});

/// A home, a workspace, Alcove's state, and a folder outside them all.
pub struct Scene {
    _folder: tempfile::TempDir,
    pub root: PathBuf,
    pub work: PathBuf,
    pub state: PathBuf,
    pub outside: PathBuf,
    /// For every command.
    pub variables: Vec<(&'static str, std::ffi::OsString)>,
    user: User,
}

impl Scene {
    pub fn new() -> Self {
        Self::of(User::Current)
    }

    pub fn of(user: User) -> Self {
        let folder = tempfile::TempDir::with_prefix("alcove-test-").unwrap();
        let root = folder.path().canonicalize().unwrap();
        let [work, state, outside, home] =
            ["work", "state", "outside", "home"].map(|name| root.join(name));
        [&work, &outside, &home].into_iter().for_each(|folder| fs::create_dir(folder).unwrap());
        let scene =
            Self { _folder: folder, root, work, state, outside, variables: Vec::new(), user };
        scene.hand_over();
        scene
    }

    /// Gives everything in the scene to its user.
    pub fn hand_over(&self) {
        if self.user == User::Nobody {
            walk(&self.root)
                .iter()
                .chain([&self.root])
                .for_each(|path| lchown(path, Some(NOBODY), Some(NOBODY)).unwrap());
        }
    }

    /// `path` is relative to the workspace.
    pub fn write(&self, path: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.work.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        self.hand_over();
        path
    }

    pub fn executable(&self, path: impl AsRef<Path>, script: &str) {
        // Through another process: a file that this one has open for writing cannot be run.
        let source = self.write(self.outside.join("script"), script);
        assert!(
            Command::new("install")
                .arg("-D")
                .arg(source)
                .arg(self.work.join(path))
                .status()
                .unwrap()
                .success()
        );
        self.hand_over();
    }

    pub fn read(&self, path: impl AsRef<Path>) -> Option<String> {
        fs::read_to_string(self.work.join(path)).ok()
    }

    pub fn mode(&self, path: impl AsRef<Path>) -> u32 {
        self.work.join(path).metadata().unwrap().permissions().mode() & 0o7777
    }

    pub fn set_mode(&self, path: impl AsRef<Path>, mode: u32) {
        fs::set_permissions(self.work.join(path), Permissions::from_mode(mode)).unwrap();
    }

    pub fn settings(&self, text: &str) {
        self.write(self.state.join("settings.toml"), text);
    }

    /// Unconfined, as the scene's user.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().env("PATH", format!("{}/bin:/usr/bin:/bin", self.outside.display()));
        command
            .env("HOME", self.root.join("home"))
            .env("ALCOVE_HOME", &self.state)
            .current_dir(&self.work);
        command
            .envs(self.variables.clone())
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        if self.user == User::Nobody {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub fn program(&self) -> &'static Path {
        &PROGRAM
    }

    pub fn alcove(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(self.program());
        command.args(arguments);
        command
    }

    pub fn run(&self, server: &Http) -> Command {
        self.alcove(&["run", "--server", &server.url, "Do the task."])
    }

    pub fn shell(&self, line: &str) -> Command {
        self.alcove(&["sandbox", "--", "bash", "-c", line])
    }

    /// The latest first.
    pub fn conversations(&self) -> Vec<String> {
        let lines = self.alcove(&["history", "--json"]).succeeds().events();
        lines.iter().map(|line| line["id"].as_str().unwrap().to_owned()).collect()
    }
}

#[derive(Debug)]
pub struct Ended {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Ended {
    pub fn of(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in {self:#?}"
        );
        self
    }
}

pub trait Finish {
    fn ends(&mut self) -> Ended;

    #[track_caller]
    fn exits(&mut self, code: i32) -> Ended {
        let ended = self.ends();
        assert_eq!(ended.code, Some(code), "{ended:#?}");
        ended
    }

    #[track_caller]
    fn succeeds(&mut self) -> Ended {
        self.exits(0)
    }
}

impl Finish for Command {
    fn ends(&mut self) -> Ended {
        Ended::of(self.spawn().unwrap())
    }
}

pub fn signal(process: u32, signal: Signal) {
    kill_process(Pid::from_raw(process as i32).unwrap(), signal).unwrap();
}

/// A server that ends with its test.
pub struct Running(Child);

impl Running {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().expect("scripts/test installs this server"))
    }
}

impl std::ops::Deref for Running {
    type Target = Child;

    fn deref(&self) -> &Child {
        &self.0
    }
}

impl std::ops::DerefMut for Running {
    fn deref_mut(&mut self) -> &mut Child {
        &mut self.0
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if self.0.try_wait().unwrap().is_none() {
            signal(self.0.id(), Signal::TERM);
            self.0.wait().unwrap();
        }
    }
}
