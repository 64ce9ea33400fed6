//! The binary as a person uses it. Each test has its own home, folder and servers.

#![allow(clippy::disallowed_methods, reason = "tests start programs and listeners of their own")]

mod architecture;
mod boundary;
mod broker;
mod conversations;
mod downloads;
mod guards;
mod protected;
mod real_engine;
mod run;
mod servers;
mod support;
mod tools;
mod undo;
