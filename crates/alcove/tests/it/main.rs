//! The binary as a person uses it. Each test has its own home, folder and servers.

#![allow(clippy::disallowed_methods, reason = "tests start programs and listeners of their own")]

mod acp;
mod advisor;
mod architecture;
mod boundary;
mod broker;
mod chat;
mod checking;
mod connectors;
mod container;
mod context;
mod conversations;
mod downloads;
mod export;
mod faults;
mod finding;
mod guards;
mod keys;
mod mapping;
mod protected;
mod reading;
mod real_engine;
mod real_pii;
mod real_sight;
mod real_toolbox;
mod recovery;
mod run;
mod servers;
mod skills;
mod steering;
mod support;
mod templates;
mod tools;
mod ui;
mod undo;
mod uninstall;
mod verification;
mod web;
mod without;
