//! Has a model read the prompt's fixed top ahead of time, so that its server holds it cached.

use std::ops::ControlFlow;

use alcove_protocol::{Cancel, Message, Model, Request, Said};
use alcove_skills::Library;

use crate::Without;
use crate::prompt::Prompt;

/// Nothing of the person's is sent. If it fails, the first step is only slower.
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
    let request = Request {
        system: &system,
        messages: &examples,
        tools: &tools,
        may_call: true,
        may_think: true,
        max_output: 1,
        schema: None,
    };
    let _ = model.complete(&request, &mut |_| ControlFlow::Continue(()), cancel);
}
