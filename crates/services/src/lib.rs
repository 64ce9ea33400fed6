//! The outside features. Each decides what to send and reads the reply; the gate does the sending.

pub mod advisor;
pub mod connectors;
mod local;
pub mod mcp;
mod scope;
pub mod web;
mod when;

pub use local::{Local, is_error_line};
pub use scope::Scope;
