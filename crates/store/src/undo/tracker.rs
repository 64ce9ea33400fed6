use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use alcove_protocol::{Context, Event, FileChange, Result};

use super::folder::{Folder, Pending, Refusal};
use super::tree::Tree;
use super::{Lock, TurnName, Undo, listing};

/// A first copy smaller than this is over before a progress bar could be read.
const WORTH_SHOWING: u64 = 64 << 20;

/// Records one conversation's changes, call by call.
pub struct Tracker {
    undo: Undo,
    workspace: PathBuf,
    conversation: String,
    pending: Pending,
    /// Those that are writable now come first.
    folders: Vec<Folder>,
}

pub enum Begun {
    Ready(Step),
    /// No tool may write to this folder, since its changes could not be undone.
    TooLarge {
        folder: PathBuf,
        reason: String,
    },
}

/// A call in hand. Other runs wait until it is given to [`Tracker::end`].
pub struct Step {
    _lock: Lock,
    witnesses: Vec<PathBuf>,
}

pub struct Ended {
    pub changed: bool,
    pub refusals: Vec<Refusal>,
}

impl Step {
    /// For the sandbox to keep locked and touched while the call lives.
    pub fn witnesses(&self) -> &[PathBuf] {
        &self.witnesses
    }
}

impl Tracker {
    pub fn new(undo: Undo, workspace: &Path, conversation: &str) -> Self {
        let pending = Pending { turn: TurnName::new(workspace, conversation), step: 0 };
        Self {
            undo,
            workspace: workspace.to_owned(),
            conversation: conversation.to_owned(),
            pending,
            folders: Vec::new(),
        }
    }

    /// Returns the name by which the turn can be taken up again.
    pub fn start_turn(&mut self) -> String {
        self.pending.turn = TurnName::new(&self.workspace, &self.conversation);
        self.pending.turn.0.clone()
    }

    /// Adds what follows to a turn that was cut short, so that one undo takes back both parts.
    pub fn continue_turn(&mut self, name: &str) -> Result<()> {
        self.pending.turn = TurnName(name.to_owned());
        self.folders = self.undo.folders()?;
        self.folders.retain(|folder| folder.is_used_by(&self.conversation));
        Ok(())
    }

    /// Makes sure that there is a copy of everything in `roots`.
    pub fn begin(&mut self, roots: &[PathBuf]) -> Result<Begun> {
        for root in roots {
            if self.folders.iter().all(|folder| folder.root() != root) {
                self.folders.push(Folder::open(&self.undo.home, root)?);
            }
        }
        self.folders.sort_by_key(|folder| !roots.iter().any(|root| root == folder.root()));
        let folders = &mut self.folders[..roots.len()];
        let lock = self.undo.lock(folders)?;
        for folder in folders.iter_mut() {
            let objection = protect(&self.undo, folder, &self.conversation);
            self.undo.cancel.check()?;
            if let Some(reason) = objection
                .with_context(|| format!("Cannot copy {} for undo", folder.root().display()))?
            {
                return Ok(Begun::TooLarge { folder: folder.root().to_owned(), reason });
            }
        }
        self.pending.step = fastrand::u32(1..);
        let witnesses = folders
            .iter_mut()
            .map(|folder| folder.begin_call(&self.pending))
            .collect::<io::Result<_>>();
        Ok(Begun::Ready(Step {
            _lock: lock,
            witnesses: witnesses.context("Cannot save the undo data")?,
        }))
    }

    /// Records what the call changed, and puts protected files back.
    pub fn end(&mut self, step: Step) -> Result<Ended> {
        let folders = &mut self.folders[..step.witnesses.len()];
        let mut refusals = Vec::new();
        let mut grew = false;
        for folder in folders.iter_mut() {
            let refusal = folder.end_call(&self.pending, &self.undo.capacity, None);
            refusals.extend(refusal.with_context(|| {
                format!("Cannot record the changes to {}", folder.root().display())
            })?);
            grew |= std::mem::take(&mut folder.grew);
        }
        refusals.iter().for_each(|refusal| (self.undo.events)(Event::notice(refusal.to_string())));
        if grew {
            self.undo.make_room(folders, &self.pending.turn)?;
        }
        Ok(Ended { changed: folders.iter().any(|folder| folder.changed), refusals })
    }

    /// What this turn has changed so far.
    pub fn changes(&self) -> Result<Vec<FileChange>> {
        let mut changes = Vec::new();
        for folder in &self.folders {
            let turn = folder.turn(&self.pending.turn).context("Cannot read the undo data")?;
            let effects = turn.effects.iter().map(|(path, effect)| {
                (path.as_os_str(), effect.before.as_ref(), effect.after.as_ref())
            });
            changes.extend(listing::describe(folder.root(), &self.workspace, effects));
        }
        Ok(changes)
    }
}

/// Brings the folder's copy up to date, or says why that cannot be done.
fn protect(undo: &Undo, folder: &mut Folder, conversation: &str) -> io::Result<Option<String>> {
    let tree = Tree::open(folder.root())?;
    let Some(scan) = folder.index.scan(&tree, undo.capacity.folder_files)? else {
        return Ok(Some(undo.capacity.too_many_files()));
    };
    if let Some(objection) = undo.capacity.objection(&scan, folder.store()) {
        return Ok(Some(objection));
    }
    folder.add_user(conversation)?;
    let total: u64 = scan.files_to_read().sum();
    let progress = |done| {
        (undo.events)(Event::Progress { label: "Copying the folder for undo".into(), done, total })
    };
    let started = AtomicU64::new(0);
    folder.take_in(scan, &tree, true, &|_, size| {
        let done = started.fetch_add(size, Ordering::Relaxed);
        if total > WORTH_SHOWING && done / (total / 100) != (done + size) / (total / 100) {
            progress(done);
        }
        undo.cancel.check().map(|()| true).map_err(io::Error::other)
    })?;
    if total > WORTH_SHOWING {
        progress(total);
    }
    Ok(None)
}
