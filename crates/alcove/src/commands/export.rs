use alcove_protocol::Result;

use crate::app::App;
use crate::cli::CommonFlags;
use crate::{export, terminal};

#[derive(clap::Args)]
pub struct Export {
    /// The conversation, or the start of its id
    id: String,
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Markdown)]
    format: Format,
    #[command(flatten)]
    flags: CommonFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    #[value(alias = "md")]
    Markdown,
    /// Harbor's Agent Trajectory Interchange Format
    Atif,
}

impl Export {
    pub fn run(self) -> Result<()> {
        let conversations = App::new(&self.flags)?.conversations();
        let conversation = conversations.peek(&conversations.resolve(&self.id)?)?;
        if let lines @ 1.. = conversation.damaged_lines() {
            terminal::print_aside(&format!("{lines} damaged line(s) of the log are left out.\n"));
        }
        match self.format {
            Format::Markdown => terminal::say(export::markdown(&conversation).trim_end()),
            Format::Atif => terminal::print(&format!("{:#}\n", export::atif(&conversation))),
        }
        Ok(())
    }
}
