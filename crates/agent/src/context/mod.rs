//! What the model is sent. It grows only at its end, until it is compacted, rarely and in bulk.

mod budget;
mod history;
pub(crate) mod markers;
pub(crate) mod mask;
pub(crate) mod summary;

use alcove_protocol::{Message, tokens};

pub(crate) use budget::Budget;
pub use budget::page_tokens;
pub(crate) use history::History;

/// About what a template puts around a message, and around a call.
const PER_MESSAGE: usize = 8;
const PER_CALL: usize = 16;

pub(crate) fn cost(message: &Message) -> usize {
    PER_MESSAGE
        + message.images().iter().map(|image| image.tokens).sum::<usize>()
        + match message {
            Message::User(said) => tokens::estimate(&said.text) + tokens::estimate(&said.note),
            Message::Tool(result) => tokens::estimate(&result.text) + PER_MESSAGE,
            Message::Assistant(reply) => {
                let calls: usize = reply
                    .calls
                    .iter()
                    .map(|call| PER_CALL + tokens::estimate(&call.arguments))
                    .sum();
                tokens::estimate(&reply.text) + tokens::estimate(&reply.reasoning) + calls
            }
        }
}

pub(crate) fn total_cost(messages: &[Message]) -> usize {
    messages.iter().map(cost).sum()
}

/// Where each step starts, the latest first, with the cost of all from there on.
fn step_starts(messages: &[Message]) -> impl Iterator<Item = (usize, usize)> {
    let running = messages.iter().enumerate().rev().scan(0, |sum, (position, message)| {
        *sum += cost(message);
        Some((position, *sum))
    });
    running.filter(|&(position, _)| matches!(messages[position], Message::Assistant(_)))
}
