//! A session with an MCP server. The client offers it nothing: no roots, no model, no questions.

use std::collections::BTreeMap;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use alcove_protocol::{Context, Problem, Result};
use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{CallToolRequestParams, ProtocolVersion};
use rmcp::service::{ClientLifecycleMode, RoleClient, RunningService, serve_client_with_lifecycle};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClientTransport, StreamableHttpClientTransportConfig,
};
use serde_json::{Map, Value};
use url::Url;

use crate::client::{Executor, Route};
use crate::{Failure, Keys, Parcel, Permit, Secret, Sent, address};

/// The first start may install the server.
const TIME_TO_START: Duration = Duration::from_secs(120);
const TIME_TO_CALL: Duration = Duration::from_secs(300);
/// A shorter value is a setting such as `true`, and would be found everywhere.
const SHORTEST_SECRET: usize = 8;

/// A server's own variables, or its headers. They are kept together as one key.
#[derive(Clone, Default)]
pub struct ServerSecrets(BTreeMap<String, String>);

/// `tool` is `None` to list the tools.
pub struct McpCall {
    pub server: String,
    /// `None` for a program on this machine.
    pub url: Option<Url>,
    pub tool: Option<(String, Map<String, Value>)>,
}

pub struct McpSession {
    service: RunningService<RoleClient, ()>,
    secrets: ServerSecrets,
    /// Its tasks run there, for as long as it lasts.
    executor: Executor,
}

impl ServerSecrets {
    pub fn new(values: BTreeMap<String, String>) -> Self {
        Self(values)
    }

    pub fn with_bearer(mut self, key: &Secret) -> Self {
        self.0.insert("Authorization".into(), format!("Bearer {}", key.expose()));
        self
    }

    pub fn save(&self, keys: &Keys, name: &str) -> Result<()> {
        let secret = Secret::unchecked(serde_json::to_string(&self.0).unwrap_or_default());
        if self.0.is_empty() { Ok(()) } else { keys.save(name, &secret).map(drop) }
    }

    pub fn load(keys: &Keys, name: &str) -> Result<Self> {
        Ok(Self(
            keys.load(name)?
                .and_then(|kept| serde_json::from_str(kept.expose()).ok())
                .unwrap_or_default(),
        ))
    }

    /// For the server's own sandbox alone, which the model's tools cannot look into.
    pub fn as_variables(&self) -> Vec<(String, std::ffi::OsString)> {
        self.0.iter().map(|(name, value)| (name.clone(), value.into())).collect()
    }

    pub fn redact(&self, text: &str) -> String {
        let secrets = self
            .0
            .values()
            .map(|value| value.trim_start_matches("Bearer "))
            .filter(|value| value.len() >= SHORTEST_SECRET);
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "[key]"))
    }

    fn redact_all(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.redact(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_all(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.redact_all(field)),
            _ => {}
        }
    }
}

impl McpCall {
    /// Many servers' addresses hold a key.
    fn without_address(&self, text: &str) -> String {
        self.url
            .as_ref()
            .map_or(text.to_owned(), |url| text.replace(url.as_str(), &self.destination()))
    }
}

impl Parcel for McpCall {
    fn destination(&self) -> String {
        self.url
            .as_ref()
            .map_or_else(|| format!("the program {}", self.server), address::host_and_port)
    }
}

impl Permit<McpCall> {
    /// `pipe` leads to a program's standard input and output. Without it, the call's address is used.
    pub fn connect(&self, pipe: Option<UnixStream>, secrets: ServerSecrets) -> Result<McpSession> {
        let what = || format!("The MCP server {} did not start", self.parcel.server);
        if self.parcel.url.is_some() {
            self.record("MCP", Sent { gist: "connect", ..Sent::default() }, None)?;
        }
        let start = async |mode| match (pipe, &self.parcel.url) {
            (Some(pipe), _) => {
                let pipe = pipe
                    .set_nonblocking(true)
                    .and_then(|()| tokio::net::UnixStream::from_std(pipe))
                    .with_context(what)?;
                serve_client_with_lifecycle((), pipe, mode).await.with_context(what)
            }
            (None, Some(url)) => {
                let header = |(name, value): (&String, &String)| {
                    Some((HeaderName::try_from(name).ok()?, HeaderValue::try_from(value).ok()?))
                };
                let headers = secrets
                    .0
                    .iter()
                    .map(header)
                    .collect::<Option<_>>()
                    .ok_or_else(|| Problem::new("A header cannot be sent"))?;
                let config = StreamableHttpClientTransportConfig::with_uri(url.as_str())
                    .custom_headers(headers);
                let client = Route::to(url).builder().build().with_context(what)?;
                serve_client_with_lifecycle(
                    (),
                    StreamableHttpClientTransport::with_client(client, config),
                    mode,
                )
                .await
                .with_context(what)
            }
            (None, None) => Err(Problem::new(what())),
        };
        let mode = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::LATEST],
            legacy_version: None,
        };
        let started = self
            .channel
            .transport
            .executor
            .run(async { tokio::time::timeout(TIME_TO_START, start(mode)).await })?;
        let service = started.with_context(what)?.map_err(|problem| {
            Problem::new(secrets.redact(&self.parcel.without_address(&problem.cause)))
        })?;
        Ok(McpSession { service, secrets, executor: self.channel.transport.executor.clone() })
    }

    /// Returns the tool's result, or the list of tools.
    pub fn send(self, session: &McpSession) -> Result<Value, Failure> {
        let (gist, body) = self
            .parcel
            .tool
            .as_ref()
            .map_or(("list the tools", String::new()), |(name, arguments)| {
                (name, Value::from(arguments.clone()).to_string())
            });
        self.record("MCP", Sent { gist, url: "", body: &body }, None)?;
        let call = async {
            match self.parcel.tool.clone() {
                Some((name, arguments)) => session
                    .service
                    .call_tool(CallToolRequestParams::new(name).with_arguments(arguments))
                    .await
                    .map(serde_json::to_value),
                None => session.service.list_all_tools().await.map(serde_json::to_value),
            }
        };
        let failed = |why: String| {
            Problem::new(format!(
                "The MCP server {} failed: {}",
                self.parcel.server,
                session.secrets.redact(&self.parcel.without_address(&why))
            ))
        };
        match session
            .executor
            .run(async { tokio::time::timeout(TIME_TO_CALL, call).await })
            .map_err(Failure::Unknown)?
        {
            Ok(Ok(result)) => {
                let mut result = result.context("The result cannot be read")?;
                session.secrets.redact_all(&mut result);
                Ok(result)
            }
            Ok(Err(rmcp::ServiceError::McpError(refusal))) => {
                Err(Failure::Unsent(failed(refusal.message.into())))
            }
            Ok(Err(error)) => Err(Failure::Unknown(failed(error.to_string()))),
            Err(late) => Err(Failure::Unknown(failed(late.to_string()))),
        }
    }
}
