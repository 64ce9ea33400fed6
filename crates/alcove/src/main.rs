//! The `alcove` binary: flags, wiring, and the terminal.

mod acp;
mod aftermath;
mod app;
mod broker;
mod chat;
mod checking;
mod cli;
mod commands;
mod connect;
mod export;
mod finding;
mod home;
mod mapping;
mod outside;
mod reading;
mod session;
mod settings;
mod steps;
mod terminal;
mod ui;
mod warming;

use std::process::ExitCode;

fn main() -> ExitCode {
    run().and_then(|status| terminal::check_output().map(|()| status)).unwrap_or_else(|problem| {
        terminal::show_problem(&problem);
        ExitCode::FAILURE
    })
}

fn run() -> alcove_protocol::Result<ExitCode> {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let helpers = [
        alcove_sandbox::run_helper,
        alcove_agent::run_helper,
        alcove_runtime::run_helper,
        aftermath::run_helper,
        reading::run_helper,
        finding::run_helper,
        mapping::run_helper,
        outside::run_helper,
        ui::run_helper,
    ];
    if let Some(status) = helpers.iter().find_map(|run| run(&arguments)) {
        return Ok(status);
    }
    if alcove_sandbox::is_inside_sandbox() {
        broker::run_inside(&arguments)
    } else {
        cli::Cli::of(arguments).command.run()
    }
}
