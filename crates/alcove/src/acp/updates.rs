//! Events and approvals, as the protocol has them.

use std::sync::{Arc, Mutex};

use alcove_protocol::{
    Cancel, Event, Message, Person, Proposal, Result, ToolResult, Verdict, locked,
};
use alcove_store::{Conversation, Entry};
use serde_json::{Value, json};

use super::wire::{self, Wire};
use crate::export::{as_code, as_text};
use crate::steps::Step;

/// One turn's way to the editor.
pub(super) struct Editor {
    pub wire: Arc<Wire>,
    pub session: String,
    /// What has not been passed on of the reply, and all of it.
    pub reply: Mutex<(String, String)>,
}

fn block(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn chunk(session: &str, kind: &str, text: &str) {
    if !text.is_empty() {
        wire::update(
            session,
            json!({"sessionUpdate": format!("{kind}_chunk"), "content": block(text)}),
        );
    }
}

/// An editor would fetch a Markdown image, or one in a tag.
fn without_images(text: &str) -> String {
    text.replace("![", "!\u{200b}[").replace('<', "<\u{200b}").replace("<\u{200b}http", "<http")
}

fn start_call(session: &str, id: &str, tool: &str, arguments: &Value) {
    let Step { title, kind, .. } = Step::of(tool, arguments);
    wire::update(
        session,
        json!({"sessionUpdate": "tool_call", "toolCallId": id, "title": title, "kind": kind, "status": "in_progress", "rawInput": arguments}),
    );
}

fn end_call(session: &str, ToolResult { id, text, failed, .. }: &ToolResult) {
    let (status, content) = (
        if *failed { "failed" } else { "completed" },
        json!([{"type": "content", "content": block(&as_code(text))}]),
    );
    wire::update(
        session,
        json!({"sessionUpdate": "tool_call_update", "toolCallId": id, "status": status, "content": content}),
    );
}

pub(super) fn replay(conversation: &Conversation) {
    let session = conversation.id();
    for entry in conversation.entries() {
        match entry {
            Entry::Message(Message::User(said)) => chunk(session, "user_message", &said.text),
            Entry::Message(Message::Assistant(reply)) => {
                chunk(session, "agent_message", &without_images(&reply.text));
                reply.calls.iter().for_each(|call| {
                    start_call(session, &call.id, &call.name, &call.arguments_object().into())
                });
            }
            Entry::Message(Message::Tool(result)) => end_call(session, result),
            _ => {}
        }
    }
}

impl Editor {
    pub(super) fn show(&self, event: Event) {
        let (session, (held, whole)) = (&*self.session, &mut *locked(&self.reply));
        let say = |text: &str| chunk(session, "agent_message", &without_images(text));
        if let Event::Text { text } = &event {
            (*held, *whole) = (format!("{held}{text}"), format!("{whole}{text}"));
            // The start of an image's mark waits for the rest.
            let ready = held.trim_end_matches(['!', '<']).len();
            return say(held.drain(..ready).as_str());
        }
        say(&std::mem::take(held));
        match event {
            Event::Reasoning { text } => {
                chunk(session, "agent_thought", &text.replace(['[', '<'], "("))
            }
            Event::Notice { text } => say(&format!("\n\n{}\n\n", as_text(&text))),
            Event::Retry { reason } => say(&format!("\n\n*{reason}. Trying again.*\n\n")),
            Event::Sending { destination, purpose } => {
                say(&format!("\n\n*Leaving this machine, to {purpose}: {destination}*\n\n"))
            }
            Event::Usage { usage, window } => wire::update(
                session,
                json!({"sessionUpdate": "usage_update", "used": usage.prompt_tokens + usage.output_tokens, "size": window}),
            ),
            Event::Started { model, .. } => model
                .remote
                .iter()
                .for_each(|host| say(&format!("*The conversation goes to {host}.*\n\n"))),
            Event::ToolCall { id, name, arguments } => {
                whole.clear();
                start_call(session, &id, &name, &arguments);
            }
            Event::ToolResult(result) => end_call(session, &result),
            Event::Finished { ref outcome, .. } if let Some(answer) = outcome.answer() => {
                say(&answer
                    .strip_prefix(whole.trim())
                    .map_or(format!("\n\n{answer}"), str::to_owned))
            }
            _ => {}
        }
    }

    fn permits(&self, title: &str, text: &str, cancel: &Cancel) -> Result<bool> {
        let call = json!({"toolCallId": alcove_gate::random_token()?, "title": title, "kind": "fetch", "status": "pending", "content": [{"type": "content", "content": block(text)}]});
        let options = json!([{"optionId": "allow", "name": "Allow once", "kind": "allow_once"}, {"optionId": "refuse", "name": "Refuse", "kind": "reject_once"}]);
        let answer = self.wire.request(
            "session/request_permission",
            json!({"sessionId": self.session, "toolCall": call, "options": options}),
            cancel,
        )?;
        let is_allowed =
            answer["outcome"]["outcome"] == "selected" && answer["outcome"]["optionId"] == "allow";
        wire::update(
            &self.session,
            json!({"sessionUpdate": "tool_call_update", "toolCallId": call["toolCallId"], "status": if is_allowed { "completed" } else { "failed" }}),
        );
        Ok(is_allowed)
    }
}

impl Person for Editor {
    fn approve(&self, proposal: &Proposal, cancel: &Cancel) -> Result<Verdict> {
        let mut text =
            as_code(&String::from_iter(proposal.pieces().into_iter().map(|(piece, _)| piece)));
        text.extend(
            proposal.reason.iter().map(|reason| format!("\n\nYou are asked because {reason}.")),
        );
        text.extend(proposal.cost.iter().map(|cost| format!("\n\nCost: {cost}.")));
        let title = format!("To {}, send this to {}?", proposal.purpose, proposal.destination);
        Ok(if self.permits(&title, &text, cancel)? { Verdict::Approved } else { Verdict::Refused })
    }

    fn agrees_to_download(&self, listing: &str, cancel: &Cancel) -> Result<bool> {
        self.permits("Download this?", &as_code(listing), cancel)
    }
}
