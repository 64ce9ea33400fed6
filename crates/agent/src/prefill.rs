//! Has a model read the prompt's fixed top ahead of time, so that its server holds it cached.

use alcove_protocol::{Cancel, Message, Model, Said};
use alcove_skills::Library;

use crate::Without;
use crate::prompt::Prompt;

/// Nothing of the person's is sent.
pub fn prefill(
    model: &mut dyn Model,
    skills: &Library,
    has_advisor: bool,
    without: Without,
    cancel: &Cancel,
) {
    let Prompt { system, tools, mut examples } =
        Prompt::new(model.info(), skills, has_advisor, without, None);
    // Templates refuse a conversation that has no message.
    examples.push(Message::User(Said::by_person(".")));
    model.read_ahead(&system, &examples, &tools, true, cancel);
}
