//! Makes of each reply what the model plainly meant, or says why it cannot be used.

pub(crate) mod arguments;
mod json;
pub(crate) mod runaway;
mod salvage;

use alcove_protocol::{Completion, Finish, Message, Reply, ToolSpec, tokens};

use crate::context::markers;
use salvage::Salvage;

/// Of a reply that ran away, this much stays in the context.
const KEPT_OF_RUNAWAY: usize = 300;
const MOST_CALLS: usize = 100;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reading {
    Calls,
    Answer,
    Unusable(Fault),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    CutOffCall,
    CutOffText,
    /// Nothing, or nothing but thinking.
    Empty,
    MalformedCall,
    TooManyCalls,
}

impl Fault {
    pub(crate) fn advice(self) -> &'static str {
        match self {
            Self::CutOffCall => {
                "Not run: your reply was cut off at the output limit. Send a shorter call; write a long file in parts, adding each with bash and >>."
            }
            Self::CutOffText => {
                "Your answer was cut off as too long or repetitive, and the user has not seen it. Give it again, whole and shorter; put a long text in a file."
            }
            Self::TooManyCalls => {
                "Not run: that is too many calls for one reply. Make a few at a time, or use one loop in bash."
            }
            Self::Empty => {
                "Your reply had no call and no answer. Think less: make the next call now, or answer."
            }
            Self::MalformedCall => {
                "Your tool call could not be read, so it was not run. Send it again as a real call to one of your tools, with nothing after it. If it was only an example, put it in a code block."
            }
        }
    }
}

/// `context` is what the model was sent: a call that it only repeats from there is a quotation.
pub(crate) fn read(
    completion: Completion,
    tools: &[ToolSpec],
    context: &[Message],
) -> (Reply, Reading) {
    let mut reply = completion.reply;
    separate_thinking(&mut reply);
    if completion.finish == Finish::CutOff {
        let fault = match (reply.calls.is_empty(), reply.text.trim().is_empty()) {
            (false, _) => Fault::CutOffCall,
            (true, true) => Fault::Empty,
            (true, false) if salvage::starts_a_call(&reply.text) => Fault::CutOffCall,
            (true, false) => Fault::CutOffText,
        };

        return (shortened(reply), Reading::Unusable(fault));
    }
    if reply.calls.is_empty() {
        let source =
            if reply.text.trim().is_empty() { &mut reply.reasoning } else { &mut reply.text };
        match salvage::find(source, tools)
            .filter(|found| !is_echo(&source[found.start()..], context))
        {
            Some(Salvage::Calls { start, calls }) => {
                source.truncate(source[..start].trim_end().len());
                reply.calls = calls;
            }
            Some(Salvage::Malformed { .. }) => {
                return (shortened(reply), Reading::Unusable(Fault::MalformedCall));
            }
            None => {}
        }
    }
    if reply.calls.len() > MOST_CALLS {
        return (shortened(reply), Reading::Unusable(Fault::TooManyCalls));
    }
    for call in &mut reply.calls {
        arguments::mend(call, tools);
        call.arguments = markers::restore(&call.arguments).into_owned();
    }
    reply.text = markers::restore(&reply.text).into_owned();
    match (reply.calls.is_empty(), reply.text.trim().is_empty()) {
        (false, _) => (reply, Reading::Calls),
        (true, false) => (reply, Reading::Answer),
        (true, true) => (shortened(reply), Reading::Unusable(Fault::Empty)),
    }
}

/// A server with no reasoning parser leaves the tags in the text, perhaps without the first.
fn separate_thinking(reply: &mut Reply) {
    let text = reply.text.trim_start();
    let opened = text.strip_prefix("<think>");
    let closed = opened.unwrap_or(text).split_once(if opened.is_some() {
        "</think>"
    } else {
        "\n</think>\n"
    });
    if let Some((thinking, rest)) = closed.or(opened.map(|all| (all, ""))).filter(|(before, _)| {
        opened.is_some() || (reply.reasoning.is_empty() && before.matches("```").count() % 2 == 0)
    }) {
        reply.reasoning += thinking.trim();
        reply.text = rest.trim_start().to_owned();
    }
}

fn is_echo(text: &str, context: &[Message]) -> bool {
    let text = markers::restore(text.trim());
    context.iter().any(|message| matches!(message, Message::Tool(result) if markers::restore(&result.text).contains(&*text)))
}

fn shortened(mut reply: Reply) -> Reply {
    reply.calls.truncate(1);
    reply.calls.iter_mut().for_each(|call| call.arguments = "{}".to_owned());
    for text in [&mut reply.text, &mut reply.reasoning] {
        text.truncate(tokens::prefix(text, KEPT_OF_RUNAWAY).len());
    }
    reply
}
