//! Files that other programs run or obey, outside the sandbox and without being asked. Landlock
//! cannot make part of a folder read-only, so changes to them are found afterwards and put back.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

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
    ".codex",
    ".cursor",
    ".cursorrules",
    ".gemini",
    ".hermes",
    ".mcp.json",
    ".pi",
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

/// Judges one call's changes.
pub(super) struct Judge<'a> {
    /// The folder after the call.
    index: &'a Index,
    objects: &'a Objects,
    changes: HashMap<&'a OsStr, &'a Change>,
    /// What the protected links pointed at before the call.
    link_targets: Vec<PathBuf>,
    /// The protected files before the call, by their path within their project.
    known: HashSet<(PathBuf, blake3::Hash)>,
}

impl<'a> Judge<'a> {
    pub(super) fn new(
        root: &Path,
        index: &'a Index,
        objects: &'a Objects,
        changes: &'a [Change],
    ) -> Self {
        let by_path: HashMap<_, _> =
            changes.iter().map(|change| (change.path.as_os_str(), change)).collect();
        let mut judge = Self {
            index,
            objects,
            changes: by_path,
            link_targets: Vec::new(),
            known: HashSet::new(),
        };
        let wants_known =
            changes.iter().any(|change| change.before.is_none() && may_be_protected(&change.path));
        let relevant = |node: &Node| wants_known || matches!(node, Node::Link { .. });
        let unchanged = index
            .nodes()
            .filter(|(path, node)| relevant(node) && !judge.changes.contains_key(path));
        let changed = changes
            .iter()
            .filter_map(|change| Some((change.path.as_os_str(), change.before.as_ref()?)));
        let earlier: Vec<_> =
            unchanged.chain(changed).filter(|(path, _)| may_be_protected(path)).collect();
        for (path, node) in earlier.into_iter().map(|(path, node)| (Path::new(path), node)) {
            let Some(project) = judge.project_of(path) else { continue };
            if let Node::Link { target } = node {
                judge.link_targets.extend(target_within(root, path, target));
            }
            judge
                .known
                .extend(path.strip_prefix(project).ok().map(Path::to_owned).zip(node.content()));
        }
        judge
    }

    pub(super) fn refuses(&self, change: &Change) -> bool {
        let path = Path::new(&change.path);
        if self.link_targets.iter().any(|target| path.starts_with(target)) {
            return true;
        }
        if !may_be_protected(&change.path) {
            return false;
        }
        let in_git = path.iter().any(|name| is_one_of(name, &[".git"]));
        let name = path.file_name().unwrap_or_default();
        let folder_or_nothing = |node: &Option<Node>| node.as_ref().is_none_or(Node::is_folder);
        let only_a_folder = folder_or_nothing(&change.before) && folder_or_nothing(&change.after);
        // With a `HEAD`, git takes any folder for a repository, and obeys the `config` in it.
        if name == "HEAD" && change.before.is_none() && !in_git && !only_a_folder {
            return true;
        }
        let Some(project) = self.project_of(path) else { return false };
        if only_a_folder && (in_git || self.is_new(project)) {
            return false;
        }
        match (&change.before, &change.after) {
            // Deleting a whole project or repository is ordinary work, and can be undone.
            (Some(_), None) => {
                let repository = path.ancestors().find(|folder| folder.ends_with(".git"));
                self.index.node(repository.unwrap_or(project).as_os_str()).is_some()
            }
            // So is moving or copying one.
            (None, Some(after)) if self.is_new(project) && self.was_known(path, project, after) => {
                false
            }
            _ => !(in_git && name == "config" && self.is_harmless_config(change)),
        }
    }

    /// The folder that a protected path serves. `None` if the path is not protected.
    fn project_of<'p>(&self, path: &'p Path) -> Option<&'p Path> {
        let protected = path.ancestors().filter_map(|part| {
            let (name, parent) = (part.file_name()?, part.parent()?);
            if is_one_of(name, NAMES) || (part == path && is_one_of(name, &[".git"])) {
                return Some(parent);
            }
            if !is_one_of(name, GIT_NAMES)
                || path.extension().is_some_and(|extension| extension == "sample")
            {
                return None;
            }
            let is_git =
                |folder: &&Path| folder.file_name().is_some_and(|name| is_one_of(name, &[".git"]));
            match parent.ancestors().find(is_git) {
                // A branch may be called `config` or `hooks`.
                Some(git)
                    if part
                        .strip_prefix(git)
                        .is_ok_and(|rest| rest.starts_with("refs") || rest.starts_with("logs")) =>
                {
                    None
                }
                Some(git) => git.parent(),
                None => self.index.node(parent.join("HEAD").as_os_str()).map(|_| parent),
            }
        });
        protected.last()
    }

    fn is_new(&self, folder: &Path) -> bool {
        self.changes.get(folder.as_os_str()).is_some_and(|change| change.before.is_none())
    }

    fn was_known(&self, path: &Path, project: &Path, node: &Node) -> bool {
        let key = path.strip_prefix(project).ok().map(Path::to_owned).zip(node.content());
        key.is_some_and(|key| self.known.contains(&key))
    }

    fn is_harmless_config(&self, change: &Change) -> bool {
        let text = |node: &Option<Node>| match node {
            None => Some(String::new()),
            Some(Node::File { size: ..LARGEST_CONFIG, content, .. }) => {
                std::fs::read_to_string(self.objects.path((*content)?)).ok()
            }
            Some(_) => None,
        };
        text(&change.before)
            .zip(text(&change.after))
            .is_some_and(|(before, after)| git_config::is_harmless_change(&before, &after))
    }
}

/// Letter case is ignored, since some file systems ignore it.
fn is_one_of(name: &OsStr, names: &[&str]) -> bool {
    names.iter().any(|candidate| name.eq_ignore_ascii_case(candidate))
}

/// Where a link leads, if that is to something inside `root`.
fn target_within(root: &Path, link: &Path, target: &OsStr) -> Option<PathBuf> {
    let mut resolved = PathBuf::new();
    for component in root.join(link.parent()?).join(target).components() {
        match component {
            Component::ParentDir => drop(resolved.pop()),
            other => resolved.push(other),
        }
    }
    resolved.strip_prefix(root).ok().filter(|inside| !link.starts_with(inside)).map(Path::to_owned)
}
