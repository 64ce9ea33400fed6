//! `mail`, `calendar` and `github`, as the person gives them.

use std::process::ExitCode;

use alcove_protocol::Result;
use alcove_services::connectors::Command;
use clap::{ArgMatches, Args, FromArgMatches, Subcommand};

use crate::app::App;
use crate::cli::CommonFlags;
use crate::outside::{Services, files};

const NAMES: [&str; 3] = ["mail", "calendar", "github"];

/// The same commands as a tool has, each with the common flags too.
pub struct Connector {
    command: Command,
    flags: CommonFlags,
}

impl FromArgMatches for Connector {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let own = matches.subcommand().map_or(matches, |(_, own)| own);
        Ok(Self {
            flags: CommonFlags::from_arg_matches(own)?,
            command: Command::from_arg_matches(matches)?,
        })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|new| *self = new)
    }
}

impl Subcommand for Connector {
    fn augment_subcommands(all: clap::Command) -> clap::Command {
        // The flags' own description would replace the command's.
        let with_flags = |one: clap::Command| {
            let about = one.get_about().cloned().unwrap_or_default();
            CommonFlags::augment_args(one).about(about)
        };
        NAMES.iter().fold(Command::augment_subcommands(all), |all, name| {
            all.mut_subcommand(name, with_flags)
        })
    }

    fn augment_subcommands_for_update(all: clap::Command) -> clap::Command {
        Self::augment_subcommands(all)
    }

    fn has_subcommand(name: &str) -> bool {
        Command::has_subcommand(name)
    }
}

impl Connector {
    pub fn run(self) -> Result<ExitCode> {
        // Read before Ctrl-C is taken over, since standard input may be among them.
        let folder = self.flags.workspace()?;
        let given = files::load(&folder, self.command.files())?;
        let app = App::new(&self.flags)?;
        let reply = Services::new(&app, None, None)?.connectors.run(&self.command, &given)?;
        app.as_the_person(|| files::deliver(&folder, &reply, self.command.is_json()))
    }
}
