//! The first stage of compaction, which needs no model: old results and reasoning are cleared.

use std::collections::HashSet;

use alcove_protocol::{Message, tokens};

use super::step_starts;
use crate::tools::skill;

/// A result this short costs little more than what would replace it.
const WORTH_MASKING: usize = 90;
const KEPT_START: usize = 36;

/// Clears all but the last step and as many more as cost `recent` tokens. `save` keeps a result's
/// text where the model can find it, and returns that place.
pub(crate) fn mask(
    messages: &[Message],
    recent: usize,
    mut save: impl FnMut(&str) -> Option<String>,
) -> Vec<Message> {
    let mut starts = step_starts(messages);
    let last_step = starts.next().map_or(0, |(start, _)| start);
    let kept_from =
        starts.take_while(|&(_, cost)| cost <= recent).last().map_or(last_step, |(start, _)| start);
    let loaded: HashSet<_> =
        skill::loaded(messages).into_values().map(|result| &result.id).collect();
    let mut masked = messages.to_vec();
    for (position, message) in masked.iter_mut().enumerate() {
        if let Message::Tool(result) = message
            && position < kept_from
            && !result.images.is_empty()
        {
            result.images.clear();
            result
                .text
                .insert_str(0, "[Its images are cleared. Read the page again to see them.]\n");
        }
        match message {
            Message::Tool(result) if loaded.contains(&result.id) => {}
            Message::Tool(result) if skill::holds_instructions(result) => {
                result.text = "[Unloaded.]".to_owned()
            }
            Message::Tool(result)
                if position < kept_from
                    && tokens::prefix(&result.text, WORTH_MASKING).len() < result.text.len() =>
            {
                let place = save(&result.text)
                    .map(|place| format!(" To see it again, read {place}"))
                    .unwrap_or_default();
                result.text = format!("{}\n[Cleared.{place}]", opening(&result.text));
            }
            Message::Assistant(reply) if position < kept_from => reply.reasoning.clear(),
            _ => {}
        }
    }
    masked
}

/// Whole lines where there are any, and else whole words: half a name would mislead.
fn opening(text: &str) -> &str {
    let start = tokens::prefix(text, KEPT_START);
    start.rsplit_once('\n').or(start.rsplit_once(' ')).map_or(start, |(whole, _)| whole.trim_end())
}
