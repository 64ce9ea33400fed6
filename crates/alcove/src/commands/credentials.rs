//! How a key is given to a command, and the addresses that one may be sent to.

use std::path::PathBuf;

use alcove_gate::Secret;
use alcove_protocol::{Context, Problem, Result};
use url::Url;

use crate::app::App;
use crate::terminal;

#[derive(clap::Args)]
pub struct KeyFlag {
    /// A file that holds the key or password, or - for standard input. Alcove keeps a copy
    #[arg(long, value_name = "FILE", global = true)]
    key_file: Option<PathBuf>,
}

impl KeyFlag {
    pub fn is_given(&self) -> bool {
        self.key_file.is_some()
    }

    /// From the file, or else from the person, if a `question` is given and they are there.
    pub fn secret(
        &self,
        app: &App,
        question: Option<&str>,
        parse: fn(&str) -> Option<Secret>,
    ) -> Result<Option<Secret>> {
        let text = match (&self.key_file, question) {
            (Some(file), _) if file.as_os_str() != "-" => std::fs::read_to_string(file)
                .with_context(|| format!("Cannot read the key file {}", file.display()))?,
            (Some(_), _) if app.person.is_none() => terminal::read_message(&app.cancel)?,
            (None, None) => return Ok(None),
            _ if app.person.is_none() => return Ok(None),
            _ => terminal::ask_secret(question.unwrap_or("Key: "), &app.cancel)?,
        };
        parse(&text).map(Some).ok_or_else(|| {
            Problem::new("That is not a key").hint("Give the key alone, on one line.")
        })
    }
}

/// `plain` is the scheme without TLS. A password goes in the clear only within this machine.
pub fn secure_url(text: &str, plain: &str) -> Result<Url> {
    let starts_plain = [":143", ":587", ":25"].iter().any(|port| text.ends_with(port));
    let whole = if text.contains("://") {
        text.trim().to_owned()
    } else {
        format!("{plain}{}://{}", if starts_plain { "" } else { "s" }, text.trim())
    };
    let is_sound = |url: &Url| {
        url.scheme().trim_end_matches('s') == plain
            && url.has_host()
            && url.username().is_empty()
            && url.password().is_none()
    };
    match Url::parse(&whole).ok().filter(is_sound) {
        None => Err(Problem::new("That is not a server's address")
            .hint(format!("Write it like {plain}s://server.example.org, with no password in it."))),
        Some(url) if url.scheme() == "http" && !alcove_gate::is_on_this_machine(&url) => {
            Err(Problem::new(format!("{url} is not encrypted, so others could read what is sent"))
                .hint("Use its https address."))
        }
        Some(url) => Ok(url),
    }
}
