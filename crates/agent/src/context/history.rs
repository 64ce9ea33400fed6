//! The log, and the context that it stands for.

use std::collections::{BTreeMap, BTreeSet};

use alcove_protocol::{Message, Outcome, Result, ToolCall, ToolResult};
use alcove_store::{Conversation, Entry, Sighting};

use super::{cost, markers, total_cost};

const NO_RESULT: &str = "Alcove stopped before this call had a result. It may have run in part, so check before you repeat it.";
/// Keeps the template's own tokens, which weigh on a short prompt, out of the ratio.
const STEADYING_TOKENS: usize = 2_000;

pub(crate) struct History {
    pub conversation: Conversation,
    context: Context,
}

#[derive(Default)]
struct Context {
    /// Valid for any server: markers are neutralised, and each call is followed by its result.
    messages: Vec<Message>,
    /// How many of them are the prompt's examples.
    examples: usize,
    /// The estimated cost of the prompt with its examples.
    fixed: usize,
    /// The estimated cost of the other messages.
    estimated: usize,
    /// The server's last count, and our estimate for the same request.
    counted: Option<(usize, usize)>,
    /// In hundredths: how much more the server counts than we estimate. Never under 100.
    ratio: usize,
    /// Calls that still await a result.
    open: Vec<ToolCall>,
    files: BTreeMap<String, Sighting>,
}

impl History {
    /// `prompt_cost` is that of the system prompt and the tools.
    pub(crate) fn new(
        conversation: Conversation,
        examples: Vec<Message>,
        prompt_cost: usize,
    ) -> Self {
        let fixed = prompt_cost + total_cost(&examples);
        let mut context = Context {
            examples: examples.len(),
            messages: examples,
            fixed,
            ratio: 100,
            ..Context::default()
        };
        let entries = conversation.entries();
        let start =
            entries.iter().rposition(|entry| matches!(entry, Entry::Compacted { .. })).unwrap_or(0);
        let lasting = entries[..start].iter().filter(|entry| matches!(entry, Entry::Seen(_)));
        lasting.chain(&entries[start..]).for_each(|entry| context.take_in(entry));
        Self { conversation, context }
    }

    /// It is in the log before anything acts on it.
    pub(crate) fn add(&mut self, entry: Entry) -> Result<()> {
        self.conversation.append(entry)?;
        self.conversation
            .entries()
            .last()
            .into_iter()
            .for_each(|entry| self.context.take_in(entry));
        Ok(())
    }

    pub(crate) fn push(&mut self, message: Message) -> Result<()> {
        self.add(Entry::Message(message))
    }

    pub(crate) fn with_examples(&self) -> &[Message] {
        &self.context.messages
    }

    pub(crate) fn messages(&self) -> &[Message] {
        &self.context.messages[self.context.examples..]
    }

    /// The tokens that the next request takes: the server's last count, and an estimate of the rest.
    pub(crate) fn used(&self) -> usize {
        let Context { fixed, estimated, counted, ratio, .. } = self.context;
        let (counted, covered) = counted.unwrap_or((0, 0));
        counted + (fixed + estimated - covered) * ratio / 100
    }

    /// Turns the server's tokens into ours.
    pub(crate) fn to_estimated(&self, tokens: usize) -> usize {
        tokens * 100 / self.context.ratio
    }

    pub(crate) fn to_counted(&self, estimated: usize) -> usize {
        estimated * self.context.ratio / 100
    }

    pub(crate) fn fixed_cost(&self) -> usize {
        self.context.fixed
    }

    pub(crate) fn files_seen(&self) -> Vec<Sighting> {
        self.context.files.values().cloned().collect()
    }

    /// All that the person has said, oldest first.
    pub(crate) fn persons_words(&self) -> Vec<&str> {
        words_in(self.entries())
    }

    /// What the person has said since the last turn that finished.
    pub(crate) fn request(&self) -> Vec<&str> {
        let is_finish = |entry: &Entry| {
            matches!(entry, Entry::TurnEnded { outcome: Outcome::Finished { .. }, .. })
        };
        words_in(&self.entries()[self.entries().iter().rposition(is_finish).unwrap_or(0)..])
    }

    /// Undo's name for the last turn, unless that was taken back.
    pub(crate) fn last_turn(&self) -> Option<String> {
        self.entries().iter().rev().find_map(|entry| match entry {
            Entry::TurnStarted { name, .. } => Some(Some(name.clone())),
            Entry::Undone { .. } => Some(None),
            _ => None,
        })?
    }

    /// The files that the person has restored since the last message.
    pub(crate) fn just_undone(&self) -> Vec<&str> {
        let recent =
            self.entries().iter().rev().take_while(|entry| !matches!(entry, Entry::Message(_)));
        recent
            .flat_map(|entry| if let Entry::Undone { paths } = entry { &paths[..] } else { &[] })
            .map(String::as_str)
            .collect()
    }

    /// The files that earlier turns changed, less those that were restored.
    pub(crate) fn changed_earlier(&self) -> BTreeSet<&str> {
        let mut changed = BTreeSet::new();
        for entry in self.entries() {
            match entry {
                Entry::TurnEnded { changes, .. } => {
                    changed.extend(changes.iter().map(|change| change.path.as_str()))
                }
                Entry::Undone { paths } => {
                    paths.iter().for_each(|path| _ = changed.remove(path.as_str()))
                }
                _ => {}
            }
        }
        changed
    }

    pub(crate) fn last_summary(&self) -> &str {
        let summaries = self.entries().iter().rev().filter_map(|entry| {
            if let Entry::Compacted { summary, .. } = entry { Some(summary) } else { None }
        });
        summaries.map(String::as_str).find(|summary| !summary.is_empty()).unwrap_or_default()
    }

    fn entries(&self) -> &[Entry] {
        self.conversation.entries()
    }
}

fn words_in(entries: &[Entry]) -> Vec<&str> {
    let said = entries.iter().filter_map(|entry| {
        if let Entry::Message(Message::User(said)) = entry {
            Some(said.text.as_str())
        } else {
            None
        }
    });
    said.filter(|text| !text.is_empty()).collect()
}

impl Context {
    fn take_in(&mut self, entry: &Entry) {
        match entry {
            Entry::Message(message @ Message::Tool(result)) => {
                if let Some(position) = self.open.iter().position(|call| call.id == result.id) {
                    self.open.remove(position);
                    self.append(message.clone());
                }
            }
            Entry::Message(message) => {
                for call in std::mem::take(&mut self.open) {
                    self.append(Message::Tool(ToolResult {
                        id: call.id,
                        name: call.name,
                        text: NO_RESULT.into(),
                        failed: true,
                        images: Vec::new(),
                    }));
                }
                if let Message::Assistant(reply) = message {
                    self.open.clone_from(&reply.calls);
                }
                self.append(message.clone());
            }
            Entry::Compacted { messages, .. } => {
                self.messages.truncate(self.examples);
                self.messages.extend_from_slice(messages);
                (self.estimated, self.counted) = (total_cost(messages), None);
            }
            Entry::Usage(usage) => {
                let estimate = self.fixed + self.estimated;
                // Some servers count only what was not cached.
                let counted = (usage.prompt_tokens.min(u32::MAX.into()) as usize).max(estimate / 3);
                self.counted = Some((counted, estimate));
                self.ratio = ((counted + STEADYING_TOKENS) * 100 / (estimate + STEADYING_TOKENS))
                    .clamp(100, 400);
            }
            Entry::Seen(sighting) => {
                drop(self.files.insert(sighting.path.clone(), sighting.clone()))
            }
            _ => {}
        }
    }

    fn append(&mut self, message: Message) {
        let message = markers::neutralised(message);
        self.estimated += cost(&message);
        self.messages.push(message);
    }
}
