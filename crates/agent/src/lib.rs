//! The loop and its tools. It reaches the model through a trait, so it has no path to the network.

mod agent;
mod files;
mod history;
mod prompt;
mod sizing;
mod tokens;
mod tools;
mod workbench;

pub use agent::{Agent, Limits};
pub use files::run_helper;
pub use workbench::{Command, Ran, Workbench};
