//! The log, and the messages that it stands for.

use alcove_protocol::{Message, Result, ToolCall, ToolResult};
use alcove_store::{Conversation, Entry};

const NO_RESULT: &str = "Alcove stopped before this call had a result. It may have run in part, so check before you repeat it.";

pub(crate) struct History {
    pub conversation: Conversation,
    /// Valid for any server: each call is followed by its result.
    messages: Vec<Message>,
    /// Calls that still await a result.
    open: Vec<ToolCall>,
    /// The files that the person restored since their last message.
    pub undone: Vec<String>,
    /// Undo's name for the last turn, unless that was taken back.
    pub turn: Option<String>,
}

impl History {
    /// `examples` go before the conversation.
    pub(crate) fn new(conversation: Conversation, examples: Vec<Message>) -> Self {
        let entries = conversation.entries().to_vec();
        let mut history = Self {
            conversation,
            messages: examples,
            open: Vec::new(),
            undone: Vec::new(),
            turn: None,
        };
        entries.into_iter().for_each(|entry| history.take_in(entry));
        history
    }

    /// It is in the log before anything acts on it.
    pub(crate) fn add(&mut self, entry: Entry) -> Result<()> {
        self.conversation.append(entry.clone())?;
        self.take_in(entry);
        Ok(())
    }

    pub(crate) fn push(&mut self, message: Message) -> Result<()> {
        self.add(Entry::Message(message))
    }

    pub(crate) fn messages(&self) -> &[Message] {
        &self.messages
    }

    pub(crate) fn has_begun(&self) -> bool {
        self.conversation.entries().iter().any(|entry| matches!(entry, Entry::Message(_)))
    }

    fn take_in(&mut self, entry: Entry) {
        match entry {
            Entry::Message(Message::Tool(result)) => {
                if let Some(position) = self.open.iter().position(|call| call.id == result.id) {
                    self.open.remove(position);
                    self.messages.push(Message::Tool(result));
                }
            }
            Entry::Message(message) => {
                let unanswered = self.open.drain(..);
                self.messages.extend(unanswered.map(|call| {
                    Message::Tool(ToolResult {
                        id: call.id,
                        name: call.name,
                        text: NO_RESULT.into(),
                        failed: true,
                    })
                }));
                match &message {
                    Message::Assistant(reply) => self.open.clone_from(&reply.calls),
                    _ => self.undone.clear(),
                }
                self.messages.push(message);
            }
            Entry::TurnStarted { name } => self.turn = Some(name),
            Entry::Undone { paths } => {
                self.turn = None;
                self.undone.extend(paths);
            }
            Entry::Model(_) | Entry::Widened { .. } | Entry::Usage(_) | Entry::TurnEnded { .. } => {
            }
        }
    }
}
