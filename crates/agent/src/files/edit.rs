use serde::{Deserialize, Serialize};

use super::guard::{Guard, hash};
use super::replace::replace;
use super::{Verdict, text, write};

#[derive(Serialize, Deserialize)]
pub(crate) struct Arguments {
    pub path: String,
    old: String,
    new: String,
}

pub(super) fn run(
    Arguments { path, old, new }: &Arguments,
    guard: &Guard<'_>,
) -> Result<Verdict, Verdict> {
    let (text, before) = text::load(path)?;
    guard.check_edit(&before)?;
    if text.damaged {
        return Err(Verdict::Failed(format!(
            "{path} holds bytes that are not valid text, which an edit would lose. Change it with sed, through bash."
        )));
    }
    let (content, line) = replace(&text.content, old, new)
        .map_err(|why| Verdict::Failed(format!("{path} was not changed. {why}")))?;
    let bytes = text.encode(&content).map_err(|why| {
        Verdict::Failed(format!("{why}. Use another character, or convert it with iconv."))
    })?;
    write::save(path, &bytes)?;
    let sighting = guard.sighting(hash(&bytes), guard.lines_seen(&before));
    Ok(Verdict::Done(format!("Edited {path} at line {line}."), Some(sighting)))
}
