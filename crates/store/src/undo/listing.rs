//! Says what changed, in the way that a person would.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::path::Path;

use alcove_protocol::{ChangeKind, FileChange, names};

use super::node::{self, Node};

/// A path, what stood there before, and what stands there after.
type Difference<'a> = (&'a OsStr, Option<&'a Node>, Option<&'a Node>);

pub(super) fn show(root: &Path, workspace: &Path, path: &OsStr) -> String {
    let whole = root.join(path);
    match names::to_text(whole.strip_prefix(workspace).unwrap_or(&whole)).trim_end_matches('/') {
        "" => ".".to_owned(),
        shown => shown.to_owned(),
    }
}

pub(super) fn describe<'a>(
    root: &Path,
    workspace: &Path,
    differences: impl Iterator<Item = Difference<'a>>,
) -> Vec<FileChange> {
    let show = |path: &OsStr| show(root, workspace, path);
    let mut listed = Vec::new();
    let mut repositories = HashSet::new();
    let mut plain = Vec::new();
    for (path, before, after) in
        differences.filter(|(_, before, after)| !node::same(*before, *after))
    {
        // A repository's inner workings are one line.
        match Path::new(path).ancestors().filter(|folder| folder.ends_with(".git")).last() {
            Some(git) if repositories.insert(git) => {
                let kind = if git == path { kind_of(before, after) } else { ChangeKind::Modified };
                listed.push(FileChange { path: show(git.as_os_str()) + "/", kind });
            }
            Some(_) => {}
            None => plain.push((path, before, after)),
        }
    }

    let parents: HashSet<_> =
        plain.iter().filter_map(|&(path, ..)| Path::new(path).parent()).collect();
    let content = |node: Option<&Node>| {
        node.filter(|node| !matches!(node, Node::File { size: 0, .. }))?.content()
    };
    let mut deleted: HashMap<_, Vec<_>> = HashMap::new();
    for &(path, before, _) in plain.iter().rev().filter(|(.., after)| after.is_none()) {
        deleted.entry(content(before)).or_default().push(path);
    }
    deleted.remove(&None);
    let created = plain.iter().filter(|(_, before, _)| before.is_none());
    let renamed: HashMap<_, _> = created
        .filter_map(|&(path, _, after)| Some((path, deleted.get_mut(&content(after))?.pop()?)))
        .collect();
    let sources: HashSet<_> = renamed.values().collect();

    for &(path, before, after) in plain.iter().filter(|(path, ..)| !sources.contains(path)) {
        let is_folder = before.is_none_or(Node::is_folder) && after.is_none_or(Node::is_folder);
        let kind = renamed.get(path).map_or_else(
            || kind_of(before, after),
            |from| ChangeKind::Renamed { from: show(from) },
        );
        // A folder that came or went with its files needs no line of its own.
        if !(is_folder && kind != ChangeKind::Modified && parents.contains(Path::new(path))) {
            listed.push(FileChange { path: show(path) + if is_folder { "/" } else { "" }, kind });
        }
    }
    listed.sort_by(|left, right| left.path.cmp(&right.path));
    listed
}

fn kind_of(before: Option<&Node>, after: Option<&Node>) -> ChangeKind {
    match (before, after) {
        (None, _) => ChangeKind::Created,
        (_, None) => ChangeKind::Deleted,
        _ => ChangeKind::Modified,
    }
}
