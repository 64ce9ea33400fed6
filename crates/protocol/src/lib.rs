//! The words that Alcove's parts share: messages, events, errors, and the traits between the
//! parts. Nothing here does I/O.

mod advisor;
mod broker;
mod cancel;
mod consent;
mod event;
mod locking;
mod message;
mod model;
pub mod names;
pub mod parallel;
mod problem;
pub mod tokens;

pub use advisor::{Advisor, Attempt, Consultation};
pub use broker::{
    Answer, Broker, BrokerJob, BrokerReply, BrokerRequest, Capacity, FileCopy, Question,
};
pub use cancel::Cancel;
pub use consent::{Mark, Person, Proposal, Verdict};
pub use event::{ChangeKind, Compaction, Event, EventSink, FileChange, Outcome};
pub use locking::locked;
pub use message::{
    Image, Message, Parameter, ParameterKind, Reply, Said, ToolCall, ToolResult, ToolSpec,
};
pub use model::{
    Completion, Delta, Effort, Finish, Model, ModelError, ModelInfo, OnDelta, Request, Sampling,
    Tuning, Usage,
};
pub use problem::{Context, Problem, Result};
