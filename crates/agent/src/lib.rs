//! The loop and its tools. It reaches the model through a trait, so it has no path to the network.

mod checks;
mod context;
mod files;
mod hooks;
mod prefill;
mod prompt;
mod recovery;
mod sizing;
mod tools;
mod turn;
mod verify;
mod without;
mod workbench;

pub use context::page_tokens;
pub use files::run_helper;
pub use hooks::Limits;
pub use prefill::prefill;
pub use recovery::runaway::Watch;
pub use turn::{Agent, Inbox, Parts};
pub use without::Without;
pub use workbench::{Command, Ran, Workbench};
