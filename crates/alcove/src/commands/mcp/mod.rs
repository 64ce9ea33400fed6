mod adding;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::ExitCode;

use alcove_gate::{Secret, ServerSecrets};
use alcove_protocol::{Context, Problem, Result};
use alcove_services::mcp::{self, Server};
use clap::Parser;

use super::credentials::KeyFlag;
use crate::app::App;
use crate::cli::{CommonFlags, GrantFlags};
use crate::outside::{Services, files};
use crate::settings::Settings;
use crate::terminal::{self, say};

#[derive(clap::Args)]
#[command(
    after_help = "To call a tool: alcove mcp NAME TOOL --flag value. `alcove mcp NAME` lists a server's tools."
)]
pub struct Mcp {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    flags: CommonFlags,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the servers (the default)
    List,
    /// Add a server: NAME -- COMMAND, or NAME --url URL
    Add {
        name: String,
        #[arg(last = true, required_unless_present = "url")]
        command: Vec<String>,
        #[arg(long, conflicts_with_all = ["command", "env", "read", "write", "network"])]
        url: Option<String>,
        /// A variable for the program. A name alone takes its value from here, now
        #[arg(long, value_name = "NAME[=VALUE]")]
        env: Vec<String>,
        #[arg(long, value_name = "'NAME: VALUE'", requires = "url")]
        header: Vec<String>,
        #[command(flatten)]
        key: KeyFlag,
        #[command(flatten)]
        grants: GrantFlags,
    },
    /// Add the servers in a file with the usual mcpServers. The flags are for each program in it
    Import {
        file: PathBuf,
        #[command(flatten)]
        grants: GrantFlags,
    },
    /// Let tools be called without approval; with none named, all of the server's
    Allow {
        name: String,
        tools: Vec<String>,
        /// Ask again from now on
        #[arg(long)]
        remove: bool,
    },
    /// Read a server's tools again
    Refresh { name: String },
    /// Remove a server, with its keys and its own files
    Remove { name: String },
    #[command(external_subcommand)]
    Call(Vec<String>),
}

/// Those among a tool's flags that are Alcove's.
#[derive(Parser)]
#[command(no_binary_name = true)]
struct Trailing {
    #[command(flatten)]
    flags: CommonFlags,
}

fn server<'a>(app: &'a App, name: &str) -> Result<&'a Server> {
    app.settings.mcp.get(name).ok_or_else(|| {
        Problem::new(format!("There is no MCP server {name}")).hint("`alcove mcp` lists them.")
    })
}

impl Mcp {
    pub fn run(self) -> Result<ExitCode> {
        let action = self.action.unwrap_or(Action::List);
        if let Action::Call(words) = action {
            return call(self.flags, words);
        }
        let app = App::new(&self.flags)?;
        match action {
            Action::Call(_) | Action::List => {
                terminal::print(&terminal::table(
                    app.settings
                        .mcp
                        .iter()
                        .map(|(name, server)| vec![name.clone(), adding::describe(server)]),
                ));
                say(
                    "To add a server: alcove mcp add NAME -- COMMAND, or alcove mcp add NAME --url URL",
                );
            }
            Action::Add { name, command, url, env, header, key, grants } => {
                let variable = |text: &String| match text.split_once('=') {
                    Some((name, value)) => Ok((name.to_owned(), value.to_owned())),
                    None => Ok((
                        text.clone(),
                        std::env::var(text).with_context(|| format!("Cannot read {text}"))?,
                    )),
                };
                let header = header.iter().map(|text| {
                    text.split_once(':')
                        .map(|(name, value)| (name.trim().to_owned(), value.trim().to_owned()))
                });
                let header = header.map(|pair| {
                    pair.ok_or_else(|| {
                        Problem::new("A header has no colon")
                            .hint("Write it like --header 'X-Key: value'.")
                    })
                });
                let secrets = ServerSecrets::new(
                    env.iter().map(variable).chain(header).collect::<Result<BTreeMap<_, _>>>()?,
                );
                let secrets = key
                    .secret(&app, None, Secret::new)?
                    .iter()
                    .fold(secrets, ServerSecrets::with_bearer);
                adding::add(&app, &name, url.as_deref(), command, &grants, &secrets)?;
            }
            Action::Import { file, grants } => return adding::import(&app, &file, &grants),
            Action::Allow { name, mut tools, remove } => {
                let known =
                    server(&app, &name).and_then(|_| mcp::tools(&app.mcp_folder(), &name))?;
                if let Some(unknown) =
                    tools.iter().find(|tool| !known.iter().any(|known| known.name == **tool))
                {
                    return Err(Problem::new(format!("{name} has no tool {unknown}"))
                        .hint(format!("To list them: alcove mcp {name}")));
                }
                let mut server = server(&app, &name)?.clone();
                if remove {
                    // Where all were allowed, the others stay so.
                    let all =
                        server.allowed.remove("*").then(|| known.into_iter().map(|tool| tool.name));
                    server.allowed.extend(all.into_iter().flatten());
                    server.allowed.retain(|tool| !tools.is_empty() && !tools.contains(tool));
                } else {
                    tools.extend(tools.is_empty().then(|| "*".to_owned()));
                    server.allowed.extend(tools);
                }
                say(&format!("{name}: {}", adding::describe(&server)));
                Settings::update(&app.home, |settings| drop(settings.mcp.insert(name, server)))?;
            }
            Action::Refresh { name } => say(&format!(
                "{name} has {} tools.",
                Services::new(&app, None, None)?
                    .mcp
                    .learn(&name, server(&app, &name)?, None)?
                    .len()
            )),
            Action::Remove { name } => {
                server(&app, &name)?;
                Settings::update(&app.home, |settings| drop(settings.mcp.remove(&name)))?;
                app.keys().remove_all(&mcp::keys_start(&name))?;
                let _ = std::fs::remove_dir_all(app.mcp_folder().join(&name));
                say(&format!("{name} is removed, with its keys and its own files."));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}

fn call(mut flags: CommonFlags, mut words: Vec<String>) -> Result<ExitCode> {
    let mut is_value = false;
    let own = words.extract_if(.., |word| {
        let takes_value = !is_value && ["--allow", "-C"].contains(&&**word);
        std::mem::replace(&mut is_value, takes_value)
            || takes_value
            || word.starts_with("--allow=")
            || word == "--offline"
    });
    let trailing = Trailing::parse_from(Vec::from_iter(own)).flags;
    flags.allow.extend(trailing.allow);
    (flags.offline, flags.folder) =
        (flags.offline || trailing.offline, trailing.folder.or(flags.folder));
    let (app, folder) = (App::new(&flags)?, flags.workspace()?);
    let reply = Services::new(&app, None, None)?.mcp.run(&words)?;
    app.as_the_person(|| files::deliver(&folder, &reply, words.iter().any(|word| word == "--json")))
}
