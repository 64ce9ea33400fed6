//! A conversation's whole log in other people's formats. Compaction hides nothing from these.

mod atif;
mod markdown;

pub use atif::atif;
pub use markdown::markdown;
pub use markdown::{code as as_code, text as as_text};
