//! Files that other programs run or obey, outside the sandbox and without being asked. Landlock
//! cannot make part of a folder read-only, so changes to them are found afterwards and put back.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use blake3::Hash;

use super::git_config;
use super::index::Index;
use super::node::{Change, Node};
use super::objects::Objects;

/// Protected at any depth, with all that is in them.
const NAMES: &[&str] = &[
    // Editors.
    ".vscode",
    ".idea",
    ".zed",
    ".devcontainer",
    ".dir-locals.el",
    ".exrc",
    ".nvim.lua",
    // Shells.
    ".envrc",
    ".direnv",
    "mise.toml",
    ".mise.toml",
    ".bashrc",
    ".bash_profile",
    ".profile",
    ".zshrc",
    ".zshenv",
    // Git's helpers.
    ".gitconfig",
    ".githooks",
    ".husky",
    ".pre-commit-config.yaml",
    // Agents.
    ".agents",
    ".alcove",
    ".claude",
    ".clinerules",
    ".codex",
    ".cursor",
    ".cursorrules",
    ".gemini",
    ".hermes",
    ".mcp.json",
    ".pi",
    ".windsurf",
    ".windsurfrules",
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    "SKILL.md",
    "copilot-instructions.md",
];

/// Protected inside a repository's own folder.
const GIT_NAMES: &[&str] = &["hooks", "config", "config.worktree", "commondir"];

const LARGEST_CONFIG: u64 = 1 << 20;

/// Whether a path's name alone says that it may be protected.
pub(super) fn may_be_protected(path: &OsStr) -> bool {
    Path::new(path).iter().any(|name| {
        is_one_of(name, NAMES) || is_one_of(name, GIT_NAMES) || is_one_of(name, &[".git", "HEAD"])
    })
}

/// Which of one call's changes must be put back. `index` is the folder after the call.
pub(super) fn refusals(
    root: &Path,
    index: &Index,
    objects: &Objects,
    changes: &[Change],
) -> Vec<bool> {
    let judge = Judge::new(root, index, objects, changes);
    let refused: Vec<_> = changes.iter().map(|change| judge.refuses(change)).collect();
    // A file that may not arrive somewhere does not leave its old place either.
    let arrivals = changes.iter().zip(&refused).filter(|(_, refused)| **refused);
    let turned_away: HashSet<_> =
        arrivals.filter_map(|(change, _)| identity(change.after.as_ref()?)).collect();
    let was_moved = |change: &Change| {
        let left = change
            .before
            .as_ref()
            .filter(|_| change.after.is_none() && may_be_protected(&change.path));
        left.and_then(identity).is_some_and(|identity| turned_away.contains(&identity))
    };
    changes.iter().zip(refused).map(|(change, refused)| refused || was_moved(change)).collect()
}

/// Where a protected path stands.
struct Place<'p> {
    /// The folder that it serves.
    project: &'p Path,
    /// The repository's own folder, if the path is part of one.
    repository: Option<&'p Path>,
    /// The path from the repository on, or else from the project.
    role: &'p Path,
}

struct Judge<'a> {
    index: &'a Index,
    objects: &'a Objects,
    changes: HashMap<&'a OsStr, &'a Change>,
    /// What protected links and `core.hooksPath` pointed at before the call.
    targets: Vec<PathBuf>,
    /// The projects that had a protected file of this role and content before the call.
    known: HashMap<(&'a Path, Hash), Vec<&'a Path>>,
}

impl<'a> Judge<'a> {
    fn new(root: &Path, index: &'a Index, objects: &'a Objects, changes: &'a [Change]) -> Self {
        let by_path = changes.iter().map(|change| (change.path.as_os_str(), change)).collect();
        let mut judge =
            Self { index, objects, changes: by_path, targets: Vec::new(), known: HashMap::new() };
        // Most calls create nothing protected, and then only a few of the other files matter.
        let wants_known =
            changes.iter().any(|change| change.before.is_none() && may_be_protected(&change.path));
        let is_config = |path: &OsStr| path.as_encoded_bytes().ends_with(b"config");
        let matters = |&(path, node): &(&OsStr, &Node)| {
            (wants_known || is_config(path) || matches!(node, Node::Link { .. }))
                && may_be_protected(path)
        };
        let unchanged =
            index.nodes().filter(matters).filter(|(path, _)| !judge.changes.contains_key(path));
        let changed = changes
            .iter()
            .filter_map(|change| Some((change.path.as_os_str(), change.before.as_ref()?)));
        for (path, node) in Vec::from_iter(unchanged.chain(changed.filter(matters))) {
            let path = Path::new(path);
            let Some(place) = judge.place_of(path) else { continue };
            if let Some(identity) = identity(node) {
                judge.known.entry((place.role, identity)).or_default().push(place.project);
            }
            let target = match node {
                _ if !judge.exists(place.project) => None,
                Node::Link { target } => Some(path.with_file_name(target)),
                _ if place.role == "config" => judge
                    .text(Some(node))
                    .and_then(|text| Some(place.project.join(git_config::hooks_path(&text)?))),
                _ => None,
            };
            judge.targets.extend(
                target
                    .and_then(|target| within(root, &target))
                    .filter(|target| !path.starts_with(target)),
            );
        }
        judge
    }

    fn refuses(&self, change: &Change) -> bool {
        let path = Path::new(&change.path);
        if self.targets.iter().any(|target| path.starts_with(target)) {
            return true;
        }
        let Some(place) = may_be_protected(&change.path).then(|| self.place_of(path)).flatten()
        else {
            return false;
        };
        let only_a_folder = [&change.before, &change.after]
            .iter()
            .all(|node| node.as_ref().is_none_or(Node::is_folder));
        if only_a_folder
            && (place.repository.is_some() || path.ends_with(".git") || self.is_new(place.project))
        {
            return false;
        }
        match (&change.before, &change.after) {
            // Deleting a whole project or repository is ordinary work, and can be undone.
            (Some(_), None) => self.exists(place.repository.unwrap_or(place.project)),
            (None, Some(after)) if self.came_along(&place, after) => false,
            // A `HEAD` matters only when it arrives beside files that nobody has judged.
            (before, _) if place.role == "HEAD" => {
                before.is_none() && !place.repository.is_some_and(|folder| self.is_new(folder))
            }
            _ => !(place.role == "config" && self.is_harmless_config(change)),
        }
    }

    /// Whether a file was moved or copied with its whole project, or its repository was renamed.
    fn came_along(&self, place: &Place<'_>, node: &Node) -> bool {
        identity(node).and_then(|identity| self.known.get(&(place.role, identity))).is_some_and(
            |projects| {
                self.is_new(place.project)
                    || (place.repository.is_some_and(|folder| self.is_new(folder))
                        && projects.contains(&place.project))
            },
        )
    }

    /// `None` if the path is not protected.
    fn place_of<'p>(&self, path: &'p Path) -> Option<Place<'p>> {
        let places = path.ancestors().filter_map(|part| {
            let (name, parent) = (part.file_name()?, part.parent()?);
            if is_one_of(name, NAMES) || (part == path && is_one_of(name, &[".git"])) {
                return Some(Place {
                    project: parent,
                    repository: None,
                    role: path.strip_prefix(parent).ok()?,
                });
            }
            if path.extension().is_some_and(|extension| extension == "sample") {
                return None;
            }
            let has = |name: &str| self.existed_or_exists(&parent.join(name));
            let is_git =
                |folder: &&Path| folder.file_name().is_some_and(|name| is_one_of(name, &[".git"]));
            let repository = match parent.ancestors().find(is_git) {
                // A branch may be called `config` or `hooks`.
                Some(git)
                    if ["refs", "logs"].iter().any(|inner| part.starts_with(git.join(inner))) =>
                {
                    None
                }
                Some(git) => is_one_of(name, GIT_NAMES).then_some(git),
                // With a `HEAD`, git takes any folder for a repository, and obeys the `config` in it.
                None if name == "HEAD" => GIT_NAMES.iter().copied().any(has).then_some(parent),
                None => (is_one_of(name, GIT_NAMES) && has("HEAD")).then_some(parent),
            }?;
            Some(Place {
                project: repository.parent().unwrap_or(repository),
                repository: Some(repository),
                role: path.strip_prefix(repository).ok()?,
            })
        });
        places.last()
    }

    fn exists(&self, path: &Path) -> bool {
        self.index.node(path.as_os_str()).is_some()
    }

    fn existed_or_exists(&self, path: &Path) -> bool {
        self.exists(path) || self.changes.contains_key(path.as_os_str())
    }

    fn is_new(&self, folder: &Path) -> bool {
        self.changes.get(folder.as_os_str()).is_some_and(|change| change.before.is_none())
    }

    fn is_harmless_config(&self, change: &Change) -> bool {
        let texts = self.text(change.before.as_ref()).zip(self.text(change.after.as_ref()));
        texts.is_some_and(|(before, after)| git_config::is_harmless_change(&before, &after))
    }

    /// A missing file reads as empty.
    fn text(&self, node: Option<&Node>) -> Option<String> {
        match node {
            None => Some(String::new()),
            Some(Node::File { size: ..LARGEST_CONFIG, content, .. }) => {
                std::fs::read_to_string(self.objects.path((*content)?)).ok()
            }
            Some(_) => None,
        }
    }
}

fn identity(node: &Node) -> Option<Hash> {
    match node {
        Node::Link { target } => {
            Some(blake3::derive_key("a link's target", target.as_encoded_bytes()).into())
        }
        _ => node.content(),
    }
}

/// Letter case is ignored, since some file systems ignore it.
fn is_one_of(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|candidate| name.eq_ignore_ascii_case(candidate))
}

/// `path` without its `..`, if it lies inside `root`.
fn within(root: &Path, path: &Path) -> Option<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in root.join(path).components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved.strip_prefix(root).ok().map(Path::to_owned)
}
