//! Takes a turn back.

use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use alcove_protocol::{Context, FileChange, Problem, Result};

use super::folder::Folder;
use super::node::{self, Change, Node};
use super::restore::restore;
use super::tree::Tree;
use super::turn::Turn;
use super::{TurnName, Undo, listing, reserve};
use crate::disk;

/// The names of the folders under a turn's `kept/`.
const REPLACED: &str = "replaced";
const EARLIER: &str = "earlier";

#[derive(Debug, Default)]
pub struct UndoReport {
    /// The turn's changes that were taken back.
    pub reverted: Vec<FileChange>,
    /// Each path with the reason.
    pub left_alone: Vec<(String, String)>,
    /// Paths that should have gone back but did not. The same undo can be tried again.
    pub failed: Vec<(String, String)>,
    /// The folders that hold what undo replaced.
    pub replaced: Vec<PathBuf>,
    /// The folders that hold the versions from before the turn, where those were not put back.
    pub earlier: Vec<PathBuf>,
}

impl Undo {
    /// The conversation that made the last change in `workspace` that can still be undone.
    pub fn last_conversation_in(&self, workspace: &Path) -> Result<Option<String>> {
        Ok(self
            .last_turn(|turn| turn.is_in(workspace))?
            .map(|(turn, _)| turn.conversation().to_owned()))
    }

    /// Takes back the conversation's last turn that changed files. `None` if there is none.
    pub fn revert(&self, conversation: &str, workspace: &Path) -> Result<Option<UndoReport>> {
        let Some((name, mut folders)) =
            self.last_turn(|turn| turn.conversation() == conversation)?
        else {
            return Ok(None);
        };
        if let Some(gone) = folders.iter().find(|folder| !folder.root().is_dir()) {
            let problem = Problem::new(format!("{} is not there any more", gone.root().display()));
            return Err(problem.hint("If you moved or renamed it, put it back for the undo. If it is gone, make an empty folder there."));
        }
        let _lock = self.lock(&mut folders)?;
        let mut report = UndoReport::default();
        for folder in &folders {
            reserve::release_if_needed(folder.store());
            give_up_if_damaged(folder, &name)?;
        }
        for folder in &mut folders {
            self.revert_in(folder, &name, workspace, &mut report).with_context(|| {
                format!("Cannot undo the changes to {}", folder.root().display())
            })?;
        }
        Ok(Some(report))
    }

    /// The name of the turn that `revert` would take back.
    pub fn revertible_turn(&self, conversation: &str) -> Result<Option<String>> {
        Ok(self.last_turn(|turn| turn.conversation() == conversation)?.map(|(turn, _)| turn.0))
    }

    /// A read-only copy of the file at `path` as it was before `turn`, if it was there.
    pub fn version_before(&self, turn: &str, path: &Path) -> Result<Option<PathBuf>> {
        let (name, folders) = (TurnName(turn.to_owned()), self.folders()?);
        let copy = |folder: &Folder| {
            let turn = folder.turns().ok()?.contains(&name).then(|| folder.turn(&name).ok())??;
            let effect = turn.effects.get(path.strip_prefix(folder.root()).ok()?.as_os_str())?;
            Some(folder.objects.path(effect.before.as_ref()?.content()?))
        };
        Ok(folders.iter().find_map(copy))
    }

    fn last_turn(
        &self,
        wanted: impl Fn(&TurnName) -> bool,
    ) -> Result<Option<(TurnName, Vec<Folder>)>> {
        let mut folders = self.folders()?;
        for folder in folders.iter_mut().filter(|folder| folder.has_open_call(&wanted)) {
            self.with_lock(folder, |_| Ok(()))?;
        }
        let mut search = || -> io::Result<_> {
            let mut names = Vec::new();
            for (position, folder) in folders.iter().enumerate() {
                names.extend(
                    folder.turns()?.into_iter().filter(&wanted).map(|name| (name, position)),
                );
            }
            names.sort();
            for same_turn in names.chunk_by(|left, right| left.0 == right.0).rev() {
                let mut open = Vec::new();
                for (name, position) in same_turn.iter().rev() {
                    let turn = folders[*position].turn(name)?;
                    if turn.is_damaged || (!turn.undone && !turn.effects.is_empty()) {
                        open.push(folders.remove(*position));
                    }
                }
                if !open.is_empty() {
                    return Ok(Some((same_turn[0].0.clone(), open)));
                }
            }
            Ok(None)
        };
        search().context("Cannot read the undo data")
    }

    fn revert_in(
        &self,
        folder: &mut Folder,
        name: &TurnName,
        workspace: &Path,
        report: &mut UndoReport,
    ) -> io::Result<()> {
        let root = folder.root().to_owned();
        let show = |path: &OsStr| listing::show(&root, workspace, path);
        let tree = Tree::open(&root)?;
        folder.look(&tree, &self.capacity)?;
        let mut turn = folder.turn(name)?;
        let (mut kept_replaced, mut kept_earlier) = (false, false);
        let mut changes = Vec::new();
        for (path, effect) in turn.effects.clone() {
            let now = folder.index.node(&path).cloned();
            let mut earlier = effect.original.as_ref();
            if node::same(now.as_ref(), effect.before.as_ref()) {
                // Back as it was already.
            } else if !effect.accounts_for(now.as_ref()) {
                report.left_alone.push((show(&path), "it has changed since".into()));
                earlier = earlier.or(effect.before.as_ref());
            } else {
                match keep_current(folder, &tree, &mut turn, &path, now.as_ref()) {
                    Ok(kept) => {
                        kept_replaced |= kept;
                        turn.effects
                            .entry(path.clone())
                            .and_modify(|effect| effect.is_being_undone = true);
                        changes.push(Change {
                            path: path.clone(),
                            before: effect.before.clone(),
                            after: now,
                        });
                    }
                    Err(error) => {
                        report.failed.push((show(&path), format!("no copy could be kept: {error}")))
                    }
                }
            }
            if let Some(earlier) = earlier {
                kept_earlier |= turn.keep(&folder.objects, EARLIER, &path, earlier)?;
            }
        }
        // The kept copies are on record before anything is replaced.
        turn.save()?;

        let mut results = restore(&tree, &folder.objects, &changes).into_iter();
        changes.retain(|change| {
            let Some(Err(error)) = results.next() else { return true };
            // Our own refusals are for good. The system's, such as a full disk, may pass.
            let list = if error.raw_os_error().is_some() {
                &mut report.failed
            } else {
                &mut report.left_alone
            };
            list.push((show(&change.path), error.to_string()));
            false
        });
        // They are on the disk before the turn counts as undone.
        let written =
            changes.iter().filter(|change| matches!(change.before, Some(Node::File { .. })));
        let written =
            Vec::from_iter(written).into_iter().map(|change| tree.open_file(&change.path));
        disk::flush_all(&root, written)?;
        drop(tree);
        folder.index.roll_back(&changes);
        folder.save_index()?;
        turn.undone = report.failed.is_empty();
        turn.save()?;

        let reverted = changes
            .iter()
            .map(|change| (change.path.as_os_str(), change.before.as_ref(), change.after.as_ref()));
        report.reverted.extend(listing::describe(&root, workspace, reverted));
        report.replaced.extend(kept_replaced.then(|| turn.kept_folder(REPLACED)));
        report.earlier.extend(kept_earlier.then(|| turn.kept_folder(EARLIER)));
        Ok(())
    }
}

/// It fails once, so that the person knows, and the turns before can then be reached.
fn give_up_if_damaged(folder: &Folder, name: &TurnName) -> Result<()> {
    let turn = folder.turn(name).context("Cannot read the undo data")?;
    if !turn.is_damaged {
        return Ok(());
    }
    folder.account_for_copies().and_then(|_| turn.save()).context("Cannot save the undo data")?;
    let problem = Problem::new(format!(
        "The record of the last turn's changes to {} is damaged, so nothing was undone",
        folder.root().display()
    ));
    Err(problem.hint(format!(
        "The earlier versions of its files lie under {}, without their names. Another `alcove undo` takes back any other folder of this turn, or else the turn before.",
        turn.kept_folder(super::folder::NAMELESS).display()
    )))
}

/// Keeps what undo is about to replace, even a file that was too large to copy until now, or whose
/// copy has been damaged.
fn keep_current(
    folder: &Folder,
    tree: &Tree,
    turn: &mut Turn,
    path: &OsStr,
    now: Option<&Node>,
) -> io::Result<bool> {
    let Some(mut node) = now.cloned() else { return Ok(false) };
    if let Node::File { content, .. } = &mut node
        && content.is_none_or(|content| folder.objects.open(content).is_err())
    {
        content.map(|content| folder.objects.discard(content)).transpose()?;
        *content = Some(folder.objects.add(tree.open_file(path)?)?.0);
    }
    turn.keep(&folder.objects, REPLACED, path, &node)
}
