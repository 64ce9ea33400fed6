//! Runs commands confined by Landlock and seccomp, under a parent that outlives and reaps them.
//! This is the only place that spawns a tool.

mod booth;
mod broker;
mod call;
mod grants;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "linux"))]
#[path = "unsupported.rs"]
mod linux;
mod policy;
mod sandbox;

pub use booth::Booth;
pub use broker::{ask_broker, ask_harness, is_inside_sandbox};
pub use call::{Call, Exit, Input, Stream};
pub use grants::Grants;
pub use linux::run_helper;
pub use policy::{Limits, Policy};
pub use sandbox::{Kernel, Sandbox};
