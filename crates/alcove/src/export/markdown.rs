use alcove_protocol::{Message, Outcome, ToolCall};
use alcove_store::{Conversation, Entry};

use crate::steps::Step;
use crate::terminal::change_lines;

pub fn markdown(conversation: &Conversation) -> String {
    let mut blocks = vec![
        format!("# Conversation {}", conversation.id()),
        format!("Folder: {}", text(&conversation.workspace().to_string_lossy())),
    ];
    let (mut last_words, mut wrote_no_call) = ("", false);
    for (entry, &time) in conversation.entries().iter().zip(conversation.times()) {
        match entry {
            Entry::Message(Message::User(said)) if said.text.is_empty() => {
                blocks.push(format!("*Alcove to the model:* {}", text(&said.note)))
            }
            Entry::Message(Message::User(said)) => {
                blocks.extend([
                    format!("## You, {}", crate::commands::local_time(time, "%Y-%m-%d %H:%M")),
                    text(&said.text),
                    "## Alcove".into(),
                ]);
            }
            Entry::Message(Message::Assistant(reply)) => {
                if !reply.reasoning.trim().is_empty() {
                    blocks.push(format!(
                        "> *Thinking:* {}",
                        text(&reply.reasoning).replace('\n', "\n> ")
                    ));
                }
                last_words = reply.text.trim();
                blocks.push(text(last_words));
                let alcove_called = std::mem::take(&mut wrote_no_call)
                    && reply.calls.iter().any(|call| call.name == "verify");
                blocks.extend(if alcove_called {
                    vec!["*Alcove answered this itself.*".to_owned()]
                } else {
                    reply.calls.iter().map(call).collect()
                });
            }
            Entry::Message(Message::Tool(result)) => blocks.push(format!(
                "{}:\n\n{}",
                if result.failed { "Failed" } else { "Result" },
                code(&result.text)
            )),
            Entry::Compacted { summary, .. } if summary.is_empty() => {
                blocks.push("*The context was compacted here.*".into())
            }
            Entry::Compacted { summary, .. } => blocks.push(format!(
                "*The context was compacted here, to these notes:*\n\n{}",
                code(summary)
            )),
            Entry::Original(reply) => wrote_no_call = reply.calls.is_empty(),
            Entry::Undone { paths } => {
                blocks.push(format!("*You undid the changes to:* {}", text(&paths.join(", "))))
            }
            Entry::TurnEnded { outcome, changes } => {
                blocks.push(match outcome {
                    Outcome::Finished { answer } | Outcome::Stopped { answer, .. } => {
                        text(answer.strip_prefix(last_words).unwrap_or(answer))
                    }
                    Outcome::Failed { error } => format!("*Failed:* {}", text(&error.cause)),
                    Outcome::Interrupted => "*Interrupted.*".into(),
                });
                blocks.extend(
                    (!changes.is_empty())
                        .then(|| format!("Changed files:\n\n{}", code(&change_lines(changes)))),
                );
            }
            _ => {}
        }
    }
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

fn call(call: &ToolCall) -> String {
    let arguments = call.arguments_object();
    let shown = if arguments.is_empty() && call.arguments != "{}" {
        call.arguments.clone()
    } else {
        Step::of(&call.name, &arguments.into()).detail
    };
    let title = format!("**{}**", text(&call.name));
    if shown.is_empty() { title } else { format!("{title}\n\n{}", code(&shown)) }
}

/// In a fence longer than any that it holds.
pub fn code(content: &str) -> String {
    let longest = content.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat((longest + 1).max(3));
    format!("{fence}\n{}\n{fence}", content.trim_end())
}

/// Markdown stays Markdown, but a viewer must not run its HTML or fetch its images. Text with an
/// open fence, a tag or an image is therefore shown as it was written.
pub fn text(content: &str) -> String {
    let has_tag = content.split('<').skip(1).any(|rest| {
        rest.starts_with(|next: char| next.is_ascii_alphabetic() || "/!?".contains(next))
    });
    let has_open_fence = ["```", "~~~"].iter().any(|fence| content.matches(fence).count() % 2 == 1);
    if has_tag || has_open_fence || content.contains("![") {
        format!("\n{}", code(content.trim()))
    } else {
        content.trim().to_owned()
    }
}
