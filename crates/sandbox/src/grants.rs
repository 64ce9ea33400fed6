use std::path::{Path, PathBuf};

use alcove_protocol::{Context, Problem, Result};

/// Installed programs and libraries, which every tool may read and run.
pub(crate) const SYSTEM_FOLDERS: &[&str] =
    &["/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store", "/gnu/store"];

/// In the home folder.
const KEY_FOLDERS: &[&str] = &[".ssh", ".gnupg", ".aws", ".kube", ".local/share/keyrings"];

/// The folders and the network that the person granted, checked and free of links.
#[derive(Clone, Debug)]
pub struct Grants {
    workspace: PathBuf,
    readable: Vec<PathBuf>,
    writable: Vec<PathBuf>,
    network: bool,
    /// With the whole container granted: Alcove's state, which alone is not.
    all_but: Option<PathBuf>,
}

impl Grants {
    /// `state` is Alcove's own folder, free of links, which no grant may touch.
    pub fn new(
        workspace: &Path,
        read: &[PathBuf],
        write: &[PathBuf],
        network: bool,
        state: &Path,
    ) -> Result<Self> {
        if let Some(system) = SYSTEM_FOLDERS.iter().find(|system| state.starts_with(system)) {
            return Err(Problem::new(format!(
                "Alcove's own state, {}, lies in {system}, which tools can read",
                state.display()
            ))
            .hint("Set ALCOVE_HOME to a folder elsewhere."));
        }
        let workspace = checked(workspace, state)?;
        let mut writable = vec![workspace.clone()];
        for folder in write {
            writable.push(checked(folder, state)?);
        }
        if let Some(file) = writable.iter().find(|path| !path.is_dir()) {
            return Err(Problem::new(format!("{} is not a folder", file.display()))
                .hint("Name the folder that holds it."));
        }
        let readable = read.iter().map(|path| checked(path, state)).collect::<Result<_>>()?;
        // Sorting puts each folder before those inside it, which it covers.
        writable.sort();
        writable.dedup_by(|inner, outer| inner.starts_with(outer));
        Ok(Self { workspace, readable, writable, network, all_but: None })
    }

    /// Everything but `state`. Only the workspace counts as [`writable`](Self::writable), for undo.
    pub fn whole_container(workspace: &Path, state: &Path) -> Result<Self> {
        if !is_in_container() {
            return Err(Problem::new(
                "--whole-container is only for a container, and this does not look like one",
            )
            .hint("Use --read, --write and --network instead."));
        }
        // No folder above the state can be written to, so there must be just the one.
        if state.parent() != Some(Path::new("/")) {
            return Err(Problem::new(format!(
                "--whole-container cannot keep tools out of {}",
                state.display()
            ))
            .hint("Set ALCOVE_HOME to a folder directly in /, such as /alcove-home."));
        }
        let workspace = apart_from(state, resolved(workspace)?)?;
        let (writable, all_but) = (vec![workspace.clone()], Some(state.to_owned()));
        Ok(Self { workspace, readable: Vec::new(), writable, network: true, all_but })
    }

    /// Unchecked: for what was granted already, and for Alcove's own parsers, which tell what they read
    /// to the person alone.
    pub(crate) fn only_reading(directory: &Path, readable: Vec<PathBuf>) -> Self {
        Self {
            workspace: directory.to_owned(),
            readable,
            writable: Vec::new(),
            network: false,
            all_but: None,
        }
    }

    /// With nothing writable, and no network.
    pub fn into_read_only(self) -> Self {
        Self::only_reading(&self.workspace, [self.readable, self.writable].concat())
    }

    pub fn workspace(&self) -> &Path {
        &self.workspace
    }

    /// What may be read but not written.
    pub fn readable(&self) -> &[PathBuf] {
        &self.readable
    }

    /// None of these lies inside another.
    pub fn writable(&self) -> &[PathBuf] {
        &self.writable
    }

    pub fn network(&self) -> bool {
        self.network
    }

    pub fn is_whole_container(&self) -> bool {
        self.all_but.is_some()
    }

    pub(crate) fn all_but(&self) -> Option<&Path> {
        self.all_but.as_deref()
    }

    /// Whether a tool could read `path`.
    pub fn exposes(&self, path: &Path) -> bool {
        let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if let Some(state) = &self.all_but {
            return !path.starts_with(state);
        }
        let granted = self.readable.iter().chain(&self.writable).map(PathBuf::as_path);
        granted.chain(SYSTEM_FOLDERS.iter().map(Path::new)).any(|folder| path.starts_with(folder))
    }

    pub(crate) fn redirect_writes(&mut self, from: &Path, to: &Path) {
        self.writable.retain(|folder| folder != from && folder != to);
        self.writable.push(to.to_owned());
        self.readable.push(from.to_owned());
    }
}

fn is_in_container() -> bool {
    let first_process = std::fs::read("/proc/1/environ").unwrap_or_default();
    ["/.dockerenv", "/run/.containerenv"].iter().any(|marker| Path::new(marker).exists())
        || std::env::var_os("container").is_some()
        || first_process
            .split(|&byte| byte == 0)
            .any(|variable| variable.starts_with(b"container="))
}

fn resolved(path: &Path) -> Result<PathBuf> {
    path.canonicalize()
        .with_context(|| format!("Cannot open {}", path.display()))
        .map_err(|problem| problem.hint("Check the path, or create the folder first."))
}

fn apart_from(state: &Path, path: PathBuf) -> Result<PathBuf> {
    if state.starts_with(&path) || path.starts_with(state) {
        return Err(Problem::new(format!(
            "{} would expose Alcove's own state in {}",
            path.display(),
            state.display()
        ))
        .hint("Use another folder, or set ALCOVE_HOME to a place apart from this one."));
    }
    Ok(path)
}

fn checked(path: &Path, state: &Path) -> Result<PathBuf> {
    let path = resolved(path)?;
    let shown = path.display();
    let home = dirs::home_dir().and_then(|home| home.canonicalize().ok());
    let holds_keys = |home: &PathBuf| {
        path == home.join(".config")
            || KEY_FOLDERS.iter().any(|keys| path.starts_with(home.join(keys)))
    };
    if home.as_ref().is_some_and(holds_keys) {
        return Err(Problem::new(format!(
            "{shown} is where programs keep your keys, so Alcove will not open it to tools"
        ))
        .hint("Copy the files that the task needs into a folder of their own."));
    }
    if let Some(home) = home.filter(|home| home.starts_with(&path)) {
        let relation = if home == path { "is" } else { "holds" };
        return Err(Problem::new(format!("{shown} {relation} your home folder, with your keys and settings, so Alcove will not open it to tools"))
            .hint("Use the folder that holds the files for this task, such as: alcove run -C ~/Documents/project \"...\""));
    }
    if ["/proc", "/sys", "/etc"].iter().any(|system| path.starts_with(system))
        || path == Path::new("/dev")
    {
        return Err(Problem::new(format!(
            "{shown} belongs to the system, so Alcove will not open it to tools"
        ))
        .hint("Copy the files that the task needs into a folder of their own."));
    }
    apart_from(state, path)
}
