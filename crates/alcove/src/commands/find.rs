use std::path::PathBuf;

use alcove_protocol::Result;

use crate::app::App;
use crate::cli::{CommonFlags, GrantFlags};
use crate::finding::Finding;
use crate::terminal;

const TOKENS: usize = 3000;

#[derive(clap::Args)]
pub struct Find {
    #[command(flatten)]
    finding: Finding,
    /// Search this folder or file too
    #[arg(long, value_name = "PATH")]
    read: Vec<PathBuf>,
    #[command(flatten)]
    flags: CommonFlags,
}

impl Find {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        let grants = app.grants(
            &self.flags.workspace()?,
            &GrantFlags { read: self.read, ..GrantFlags::default() },
        )?;
        let reply = self.finding.run(&app, grants.workspace(), grants.readable(), TOKENS, None)?;
        terminal::show_reply(&reply);
        Ok(())
    }
}
