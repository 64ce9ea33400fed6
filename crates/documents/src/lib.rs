//! A file in; Markdown, page images and table profiles out. It knows no model.
//!
//! The files are untrusted, so Alcove calls this crate only inside the sandbox.

pub mod check;
pub mod content;
mod document;
mod excerpt;
mod formats;
mod layout;
mod origin;
mod pdf;
mod picture;
mod quoting;
mod selection;
mod stating;
mod tabular;
mod text;
mod transcript;
mod web_page;
mod wording;

pub use content::markdown::Tables;
pub use document::{Document, Options, Page, Scans, Sight, Unit};
pub use excerpt::{Excerpt, Voice, Wanted};
pub use formats::{Format, attachment_bytes, overview};
pub use picture::Region;
pub use quoting::Quotable;
pub use selection::Selection;
pub use stating::Stated;
pub use tabular::{Records, date_readings};
pub use text::Text;
pub use transcript::Transcript;
pub use web_page::{WebPage, addresses_in};

/// The hint of a locked file's error, by which a front end knows to ask for the password.
pub const NEEDS_PASSWORD: &str = "Give its password with --password.";
