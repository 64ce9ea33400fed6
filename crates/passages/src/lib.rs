//! Splits documents into passages, indexes them, ranks them, and packs them into a budget.
//!
//! [`extract`] parses a file, and so runs only inside the sandbox. The rest sees only its text.

mod extract;
mod index;
mod pack;
mod rank;
mod runs;
mod terms;

pub use extract::{Extracted, Passage, extract};
pub use index::{Index, Source, Update};
pub use pack::{Hit, pack};
pub use runs::Run;
