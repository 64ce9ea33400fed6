//! One file a command.

pub mod connect;
pub mod connectors;
mod credentials;
pub mod disable;
pub mod doctor;
pub mod enable;
pub mod export;
pub mod find;
pub mod forget;
pub mod history;
pub mod inside;
pub mod ledger;
pub mod mcp;
pub mod models;
pub mod pii;
pub mod read;
pub mod resume;
pub mod run;
pub mod sandbox;
pub mod setup;
pub mod skills;
pub mod trust;
pub mod undo;
pub mod uninstall;
pub mod web;

pub fn local_time(time: jiff::Timestamp, format: &str) -> String {
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime(format).to_string()
}
