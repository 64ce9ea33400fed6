//! The outside features. Each decides what to send and reads the reply; the gate does the sending.

pub mod advisor;
mod local;

pub use local::{Local, is_error_line};
