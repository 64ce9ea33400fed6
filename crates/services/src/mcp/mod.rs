//! Any MCP server as a command. Its tools are read once, when the person adds it, so it cannot later
//! change what the model is told.

mod catalogue;
mod result;
mod tool;

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use alcove_gate::{
    Approval, Channel, Errand, Failure, Gate, McpCall, McpSession, Mode, Need, Permit,
    ServerSecrets,
};
use alcove_protocol::{BrokerReply, Context, Problem, Result, locked};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::Url;

use crate::Scope;
pub use catalogue::{skill, tools};
pub use tool::Tool;

pub const FEATURE: &str = "mcp";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Server {
    pub url: Option<Url>,
    pub command: Vec<String>,
    /// All that a program may reach.
    pub read: Vec<PathBuf>,
    pub write: Vec<PathBuf>,
    pub network: bool,
    /// The tools that need no approval, or `*`.
    pub allowed: BTreeSet<String>,
}

/// A program that runs until this is dropped.
pub trait Program: Send + Sync {
    /// The end of what it has written to standard error.
    fn complaint(&self) -> String;
}

/// Starts a server's program in a sandbox of its own, with the stream as its input and output.
pub type Launcher = Box<
    dyn Fn(&str, &Server, &ServerSecrets, UnixStream) -> Result<Box<dyn Program>> + Send + Sync,
>;

struct Running {
    session: McpSession,
    _program: Option<Box<dyn Program>>,
}

/// A server that has been started stays up for the turn, since it may keep a state.
pub struct Mcp {
    scope: Arc<Scope>,
    servers: BTreeMap<String, Server>,
    folder: PathBuf,
    launch: Launcher,
    running: Mutex<HashMap<String, Arc<Running>>>,
}

pub fn keys_start(name: &str) -> String {
    format!("{FEATURE} {name} ")
}

impl Server {
    /// It holds the address, so that a key never follows to another.
    pub fn key_name(&self, name: &str) -> String {
        keys_start(name) + self.url.as_ref().map_or("", Url::authority)
    }

    pub fn stays_here(&self) -> bool {
        self.url.is_none() && !self.network
    }
}

impl Mcp {
    pub fn new(
        scope: Arc<Scope>,
        servers: BTreeMap<String, Server>,
        folder: PathBuf,
        launch: Launcher,
    ) -> Self {
        Self { scope, servers, folder, launch, running: Mutex::default() }
    }

    /// `words` are the server, the tool and its flags.
    pub fn run(&self, words: &[String]) -> Result<BrokerReply> {
        let known = || Vec::from_iter(self.servers.keys().map(String::as_str)).join(", ");
        let Some((name, server)) =
            words.first().and_then(|name| self.servers.get_key_value(&name.to_lowercase()))
        else {
            return Err(Problem::new("There is no such MCP server").hint(format!(
                "Only the user can add or change one. There are: {}",
                Some(known()).filter(|all| !all.is_empty()).unwrap_or("none".into())
            )));
        };
        let tools = tools(&self.folder, name)?;
        let Some(wanted) = words.get(1).filter(|word| !word.starts_with('-')) else {
            return Ok(BrokerReply::success(String::from_iter(
                tools.iter().map(|tool| format!("{}: {}\n", tool.usage(false), tool.purpose(20))),
            )));
        };
        let tool = tools
            .iter()
            .find(|tool| tool.name == *wanted)
            .or_else(|| tools.iter().find(|tool| tool::folded(&tool.name) == tool::folded(wanted)));
        let tool = tool.ok_or_else(|| {
            Problem::new(format!("{name} has no tool {wanted}"))
                .hint(format!("To list them: alcove mcp {name}"))
        })?;
        let mut flags = words[2..].to_vec();
        let mut take = |flag: &str| {
            !tool.has_field(flag) && flags.extract_if(.., |word| word == flag).count() > 0
        };
        if take("--help") {
            return Ok(BrokerReply::success(tool.help(name)));
        }
        let as_json = take("--json");
        let is_allowed = server.allowed.contains("*") || server.allowed.contains(&tool.name);
        let errand = Errand {
            purpose: format!("call {name} {}", tool.name),
            text: format!("{:#}", Value::from(tool.arguments(name, &flags)?)),
            need: if is_allowed {
                Need::Routine
            } else {
                Need::Grant(vec![
                    format!("{FEATURE}:{name}"),
                    format!("{FEATURE}:{name}:{}", tool.name.to_lowercase()),
                ])
            },
            is_editable: true,
            ..Errand::default()
        };
        let permit = self.channel(name, server)?.clear_one(errand, |text| {
            let arguments =
                serde_json::from_str(text).context("The arguments are not a JSON object")?;
            Ok(McpCall {
                server: name.clone(),
                url: server.url.clone(),
                tool: Some((tool.name.clone(), arguments)),
            })
        })?;
        let result = self.send(name, server, permit)?;
        Ok(BrokerReply {
            status: u8::from(result["isError"] == true),
            ..result::listing(&tool.name, &result).finish(as_json, &self.scope)?
        })
    }

    /// Asks the server for its tools, and keeps them. `secrets` are tried in place of those that are kept.
    pub fn learn(
        &self,
        name: &str,
        server: &Server,
        secrets: Option<&ServerSecrets>,
    ) -> Result<Vec<Tool>> {
        let errand = Errand { purpose: format!("list the tools of {name}"), ..Errand::default() };
        let permit = self.channel(name, server)?.clear_one(errand, |_| {
            Ok(McpCall { server: name.to_owned(), url: server.url.clone(), tool: None })
        })?;
        let running = self.start(name, server, &permit, secrets)?;
        let tools: Vec<Tool> = serde_json::from_value(permit.send(&running.session)?)
            .context("Its tools cannot be read")?;
        catalogue::keep(&self.folder, name, &tools)?;
        Ok(tools)
    }

    /// A program with no network sends nothing anywhere, so it works offline too.
    fn channel(&self, name: &str, server: &Server) -> Result<Channel> {
        let (gate, feature) = (&self.scope.gate, format!("{FEATURE}:{name}"));
        let gate = Gate {
            offline: gate.offline && !server.stays_here(),
            features: [(feature.clone(), Mode::Auto)].into(),
            ..gate.clone()
        };
        self.scope.channel_through(&gate, &feature)
    }

    fn send(&self, name: &str, server: &Server, permit: Permit<McpCall>) -> Result<Value> {
        let all = || locked(&self.running);
        let running = match all().entry(name.to_owned()) {
            Entry::Occupied(known) => known.get().clone(),
            Entry::Vacant(place) => {
                place.insert(self.start(name, server, &permit, None)?.into()).clone()
            }
        };
        permit.send(&running.session).map_err(|failure| match failure {
            Failure::Unsent(problem) => problem,
            Failure::Unknown(problem) => {
                all().remove(name);
                problem.hint("The call may have taken effect. Check before you repeat it.")
            }
        })
    }

    fn start(
        &self,
        name: &str,
        server: &Server,
        permit: &Permit<McpCall>,
        secrets: Option<&ServerSecrets>,
    ) -> Result<Running> {
        let secrets = secrets.cloned().map_or_else(
            || ServerSecrets::load(&self.scope.gate.keys, &server.key_name(name)),
            Ok,
        )?;
        if server.url.is_some() {
            return Ok(Running { session: permit.connect(None, secrets)?, _program: None });
        }
        if server.network {
            self.scope.gate.open_network_to(
                &format!("the MCP server {name}"),
                Approval::Setting,
                self.scope.conversation.as_deref(),
            )?;
        }
        let (ours, theirs) = UnixStream::pair().context("Cannot open a pipe")?;
        let program = (self.launch)(name, server, &secrets, theirs)?;
        let session = permit.connect(Some(ours), secrets.clone()).map_err(|problem| {
            Problem::new(format!("{}\n{}", problem.cause, secrets.redact(&program.complaint())).trim_end())
                .hint("It runs in a sandbox. The user can add it again with --read PATH, --write DIR or --network.")
        })?;
        Ok(Running { session, _program: Some(program) })
    }
}
