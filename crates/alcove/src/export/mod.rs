//! A conversation's whole log in other people's formats. Compaction hides nothing from these.

mod atif;
mod markdown;

pub use atif::atif;
pub use markdown::markdown;
