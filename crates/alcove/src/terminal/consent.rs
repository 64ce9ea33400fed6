//! Puts approvals to the person at the terminal.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use alcove_protocol::{Cancel, Context, Person, Proposal, Result, Verdict, locked};
use rustix::termios::{QueueSelector, tcflush};

use super::{ask, harmless, has_colour, one_line, print_aside, show_problem};

/// Commands may run side by side, and an answer must not go to the wrong question.
static ASKING: Mutex<()> = Mutex::new(());

struct AtTerminal {
    /// Where no tool can reach a text that is being edited.
    home: PathBuf,
}

pub fn person(home: &Path) -> Option<Arc<dyn Person>> {
    io::stdin().is_terminal().then(|| Arc::new(AtTerminal { home: home.to_owned() }) as _)
}

impl Person for AtTerminal {
    fn approve(&self, proposal: &Proposal, cancel: &Cancel) -> Result<Verdict> {
        let _turn = locked(&ASKING);
        let question = if proposal.is_editable {
            "Send it? [y]es, [e]dit, [N]o: "
        } else {
            "Send it? [y]es, [N]o: "
        };
        let mut shown = proposal.clone();
        loop {
            print_aside(&card(&shown, has_colour()));
            // What was typed before the question was seen is no answer to it.
            let _ = tcflush(io::stdin(), QueueSelector::IFlush);
            match ask(question, cancel)?.to_lowercase().as_str() {
                "y" | "yes" if shown.text == proposal.text => return Ok(Verdict::Approved),
                "y" | "yes" => return Ok(Verdict::Edited { text: shown.text }),
                "e" | "edit" if proposal.is_editable => match self.edit(&shown.text) {
                    Ok(text) if text.trim_end() == shown.text.trim_end() => {}
                    Ok(text) => {
                        (shown.text, shown.marks) = (text.trim_end().to_owned(), Vec::new())
                    }
                    Err(problem) => show_problem(&problem),
                },
                _ => return Ok(Verdict::Refused),
            }
        }
    }

    /// The listing is on the screen already, as a notice.
    fn agrees_to_download(&self, _listing: &str, cancel: &Cancel) -> Result<bool> {
        let _turn = locked(&ASKING);
        Ok(matches!(ask("Download now? [y/N] ", cancel)?.to_lowercase().as_str(), "y" | "yes"))
    }
}

impl AtTerminal {
    #[allow(clippy::disallowed_methods, reason = "the editor is the person's own, and no tool")]
    fn edit(&self, text: &str) -> Result<String> {
        let edit = || {
            let folder = tempfile::tempdir_in(&self.home)?;
            let file = folder.path().join("to-send.txt");
            std::fs::write(&file, format!("{}\n", text.trim_end()))?;
            let mut shell = std::process::Command::new("/bin/sh");
            shell
                .args(["-c", "${VISUAL:-${EDITOR:-vi}} \"$0\""])
                .arg(&file)
                .current_dir(folder.path());
            match shell.status()? {
                status if status.success() => std::fs::read_to_string(&file),
                status => Err(io::Error::other(status.to_string())),
            }
        };
        edit()
            .context("The editor failed")
            .map_err(|problem| problem.hint("Set EDITOR to one that is installed."))
    }
}

/// Each line of the text has a bar before it, so that none can pass for Alcove's own.
fn card(proposal: &Proposal, has_colour: bool) -> String {
    let (marked, normal, wipe) =
        if has_colour { ("\x1b[7m", "\x1b[0m", "\r\x1b[K") } else { ("", "", "") };
    let (mut text, mut legend) = (String::new(), BTreeSet::new());
    for (piece, label) in proposal.pieces() {
        match label {
            Some(label) => {
                text += &format!("{marked}{piece}{normal}");
                legend.insert(format!("  {}: {}\n", one_line(&piece, 50), one_line(label, 100)));
            }
            None => text += &piece,
        }
    }
    let mut card = format!(
        "{wipe}\nTo {}, this would go to {}:\n",
        one_line(&proposal.purpose, 200),
        harmless(&proposal.destination)
    );
    card.extend(text.trim_end().lines().map(|line| format!("│ {line}\n")).chain(legend));
    card.extend(
        proposal
            .reason
            .iter()
            .map(|reason| format!("You are asked because {}.\n", harmless(reason))),
    );
    card.extend(proposal.cost.iter().map(|cost| format!("Cost: {cost}.\n")));
    card
}
