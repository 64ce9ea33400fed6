//! Finds personal data in text, on the device.

mod finding;
mod network;
mod patterns;
mod placeholders;
mod scanner;
mod tagging;

pub use finding::{Finding, Kind};
pub use placeholders::Placeholders;
pub use scanner::Scanner;
pub use tagging::Tagger;
