//! What Alcove keeps so that nothing is lost: the conversation log, and undo.

mod answers;
mod conversation;
mod dealings;
mod disk;
mod undo;

pub use answers::Answers;
pub use conversation::{Conversation, Conversations, Entry, ModelChoice, Sighting, Summary};
pub use dealings::{Dealing, Dealings};
pub use disk::remove_all;
pub use undo::{Begun, Capacity, Ended, Refusal, Step, Tracker, Undo, UndoReport};
