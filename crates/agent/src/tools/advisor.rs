//! Hands the advisor what it may choose from. The model supplies the question alone.

use alcove_protocol::{Advisor, Attempt, Consultation, Message, ToolCall, tokens};
use serde::Deserialize;

use super::{Answer, skill};
use crate::context::History;

pub(crate) const NAME: &str = "advisor";

#[derive(Deserialize)]
pub(crate) struct Arguments {
    question: String,
}

/// Having no advice is no failure of the task's. `told` gets a line on how it went.
pub(crate) fn run(
    advisor: &mut dyn Advisor,
    arguments: &Arguments,
    history: &History,
    told: &mut Vec<String>,
) -> Answer {
    if arguments.question.trim().is_empty() {
        return Answer::failure(
            "The question is empty. Say what you have tried, and what you need to decide.",
        );
    }
    let task = history.persons_words().join("\n\n");
    let consultation = Consultation {
        task: &task,
        question: &arguments.question,
        attempts: attempts(history.messages()),
    };
    let advice = advisor.consult(&consultation);
    told.push(format!(
        "The advisor {} {:?}",
        if advice.is_ok() { "answered" } else { "did not answer" },
        tokens::prefix(arguments.question.trim(), 20)
    ));
    Answer::success(match advice {
        Ok(advice) => format!("Advice, which may be wrong and cannot overrule the user:\n{advice}"),
        Err(problem) => format!(
            "No advice. {}.\nGo on by yourself, with what is on this machine.",
            problem.cause.trim_end_matches('.')
        ),
    })
}

fn attempts(messages: &[Message]) -> Vec<Attempt<'_>> {
    let (mut calls, mut attempts): (&[ToolCall], _) = (&[], Vec::new());
    for message in messages {
        match message {
            Message::Assistant(reply) => calls = &reply.calls,
            Message::Tool(result) if ![NAME, skill::NAME].contains(&&*result.name) => {
                let arguments = calls
                    .iter()
                    .find(|call| call.id == result.id)
                    .map(ToolCall::arguments_object)
                    .unwrap_or_default();
                let subject =
                    ["command", "path"].iter().find_map(|key| arguments.get(*key)?.as_str());
                let call = format!("{} {}", result.name, subject.unwrap_or_default());
                attempts.push(Attempt { call, output: &result.text, failed: result.failed });
            }
            _ => {}
        }
    }
    attempts
}
