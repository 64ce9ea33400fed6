//! From a command line or a file of `mcpServers` to a server that has answered.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use alcove_gate::ServerSecrets;
use alcove_protocol::{Context, Problem, Result};
use alcove_services::mcp::{self, Server};
use serde::Deserialize;

use crate::app::App;
use crate::cli::GrantFlags;
use crate::commands::credentials::secure_url;
use crate::outside::Services;
use crate::settings::Settings;
use crate::terminal::{self, say};

const OWN_WORDS: [&str; 7] = ["add", "allow", "help", "import", "list", "refresh", "remove"];

#[derive(Deserialize)]
struct Listed {
    #[serde(rename = "mcpServers", alias = "servers")]
    servers: BTreeMap<String, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Entry {
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, String>,
    #[serde(alias = "serverUrl", alias = "httpUrl")]
    url: Option<String>,
    headers: BTreeMap<String, String>,
    disabled: bool,
}

pub(super) fn describe(server: &Server) -> String {
    let paths = |verb: &str, paths: &[PathBuf]| {
        (!paths.is_empty()).then(|| {
            format!(
                "{verb} {}",
                Vec::from_iter(paths.iter().map(|path| path.display().to_string())).join(", ")
            )
        })
    };
    let mut parts = vec![server.url.as_ref().map_or(server.command.join(" "), ToString::to_string)];
    parts.extend(
        [paths("reads", &server.read), paths("writes", &server.write)].into_iter().flatten(),
    );
    parts.extend(
        server
            .url
            .is_none()
            .then(|| if server.network { "has the network" } else { "no network" }.to_owned()),
    );
    parts.push(match Vec::from_iter(server.allowed.iter().map(String::as_str)).join(", ") {
        none if none.is_empty() => "each call needs approval".to_owned(),
        allowed => format!("allowed: {allowed}"),
    });
    parts.join("; ")
}

/// Makes the program's path and those of the files among its arguments whole, and returns what must be
/// readable for it to start: those files, and the installation that each belongs to.
fn locate(command: &mut [String], folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let Some((program, arguments)) = command.split_first_mut() else { return Ok(BTreeSet::new()) };
    let found = which::which_in(&*program, std::env::var_os("PATH"), folder).map_err(|_| {
        Problem::new(format!("There is no program {program}"))
            .hint("Install it, or give its whole path.")
    })?;
    *program = found.display().to_string();
    let mut files = vec![found];
    for argument in arguments.iter_mut().filter(|argument| {
        folder.join(argument).is_file()
            || argument.starts_with('.') && folder.join(argument).is_dir()
    }) {
        *argument = folder.join(&*argument).display().to_string();
        files.extend(Some(PathBuf::from(&*argument)).filter(|path| path.is_file()));
    }
    let mut needed = BTreeSet::new();
    for file in
        files.iter().flat_map(|file| [Some(file.clone()), file.canonicalize().ok()]).flatten()
    {
        let prefix = file.parent().filter(|parent| parent.ends_with("bin")).and_then(Path::parent);
        needed.extend(
            prefix
                .into_iter()
                .flat_map(|prefix| {
                    ["bin", "lib", "ssl", "pyvenv.cfg"].map(|part| prefix.join(part))
                })
                .filter(|part| part.exists()),
        );
        needed.extend(
            file.ancestors()
                .filter(|folder| folder.ends_with("node_modules"))
                .last()
                .map(Path::to_owned)
                .or(prefix.is_none().then_some(file.clone())),
        );
    }
    needed.retain(|path| !["/usr", "/bin", "/lib"].iter().any(|system| path.starts_with(system)));
    Ok(needed)
}

pub(super) fn add(
    app: &App,
    name: &str,
    url: Option<&str>,
    mut command: Vec<String>,
    grants: &GrantFlags,
    secrets: &ServerSecrets,
) -> Result<()> {
    if grants.whole_container {
        return Err(Problem::new("An MCP server cannot be given the whole container")
            .hint("Use --read, --write and --network."));
    }
    let name = name.to_lowercase().replace([' ', '.'], "-");
    if !name.starts_with(|first: char| first.is_ascii_alphanumeric())
        || OWN_WORDS.contains(&&*name)
        || !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    {
        return Err(Problem::new(format!("A server cannot be called {name}"))
            .hint("Choose another name, of letters, digits and dashes."));
    }
    let folder = app.flags.workspace()?;
    let whole = |paths: &[PathBuf]| {
        paths
            .iter()
            .map(|path| {
                folder
                    .join(path)
                    .canonicalize()
                    .with_context(|| format!("Cannot open {}", path.display()))
            })
            .collect::<Result<Vec<_>>>()
    };
    let server = match url {
        Some(url) => Server { url: Some(secure_url(url, "http")?), ..Server::default() },
        None => {
            let read =
                locate(&mut command, &folder)?.into_iter().chain(whole(&grants.read)?).collect();
            Server {
                command,
                read,
                write: whole(&grants.write)?,
                network: grants.network,
                ..Server::default()
            }
        }
    };
    let tools = Services::new(app, None, None)?.mcp.learn(&name, &server, Some(secrets))?;
    app.keys().remove_all(&mcp::keys_start(&name))?;
    secrets.save(&app.keys(), &server.key_name(&name))?;
    say(&format!(
        "Added {name}, with {} tools: {}.\n`alcove mcp {name}` lists them, and `alcove mcp allow {name}` ends the asking.",
        tools.len(),
        describe(&server)
    ));
    Settings::update(&app.home, |settings| drop(settings.mcp.insert(name, server)))
}

/// One that fails does not keep the others out.
pub(super) fn import(app: &App, file: &Path, grants: &GrantFlags) -> Result<ExitCode> {
    let bytes = std::fs::read(app.flags.workspace()?.join(file))
        .with_context(|| format!("Cannot read {}", file.display()))?;
    let listed: Listed = serde_json::from_str(&alcove_documents::Text::decode(&bytes).content)
        .with_context(|| format!("{} has no list of mcpServers", file.display()))?;
    let mut status = ExitCode::SUCCESS;
    for (name, entry) in listed.servers.into_iter().filter(|(_, entry)| !entry.disabled) {
        let secrets =
            ServerSecrets::new(if entry.url.is_some() { entry.headers } else { entry.env });
        let added = match (&entry.command, &entry.url) {
            (None, None) => Err(Problem::new("It has neither a command nor an address")),
            _ => add(
                app,
                &name,
                entry.url.as_deref(),
                entry.command.into_iter().chain(entry.args).collect(),
                grants,
                &secrets,
            ),
        };
        if let Err(problem) = added {
            app.cancel.check()?;
            terminal::show_problem(&Problem {
                cause: format!("{name} was not added. {}", problem.cause),
                ..problem
            });
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
