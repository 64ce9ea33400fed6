//! Finds personal data in text, on the device.

mod finding;
mod network;
mod patterns;
mod placeholders;
mod scanner;
mod screen;
mod tagging;

pub use finding::{Finding, Kind, merged};
pub use placeholders::Placeholders;
pub use scanner::Scanner;
pub use screen::Screen;
pub use tagging::Tagger;
