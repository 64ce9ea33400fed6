use std::path::Path;
use std::time::Duration;

use alcove_protocol::{Context, ModelError, Problem, Result};
use reqwest::{ClientBuilder, Method, header};
use url::Url;

use crate::client::{self, Executor, Pulse};
use crate::ledger::{Earlier, Sent};
use crate::{Approval, Gate, Record, Response, Secret, address};

/// For questions about the server. A request for a reply has no deadline: prefill takes minutes.
const QUESTION_TIME: Duration = Duration::from_secs(20);

/// A way to one model server and no other: it follows no redirect.
pub struct Link {
    gate: Gate,
    client: reqwest::Client,
    executor: Executor,
    url: Url,
    name: String,
    key: Option<Secret>,
    /// The trusted host, if the model runs on another machine. Each request is then logged.
    remote: Option<String>,
    conversation: Option<String>,
    last_body: Option<Earlier>,
}

impl Link {
    pub(crate) fn to_socket(gate: Gate, socket: &Path) -> Result<Self> {
        let link = Self::new(gate, address::server_url("localhost")?, |builder| {
            builder.unix_socket(socket)
        })?;
        Ok(Self { name: "the engine".to_owned(), ..link })
    }

    pub(crate) fn to_server(
        gate: Gate,
        url: Url,
        key: Option<Secret>,
        conversation: Option<&str>,
    ) -> Result<Self> {
        let remote = (!address::is_this_machine(&url)).then(|| address::host_of(&url));
        remote.iter().try_for_each(|host| gate.check_trusted(host))?;
        let link = Self::new(gate, url, |builder| builder)?;
        Ok(Self { key, remote, conversation: conversation.map(str::to_owned), ..link })
    }

    fn new(
        gate: Gate,
        url: Url,
        route: impl FnOnce(ClientBuilder) -> ClientBuilder,
    ) -> Result<Self> {
        let builder = route(client::Route::to(&url).builder());
        let client = builder.build().context("Cannot start the HTTP client")?;
        let executor = Executor::new(1, gate.cancel.clone())?;
        let name = url.origin().ascii_serialization();
        Ok(Self {
            gate,
            client,
            executor,
            url,
            name,
            key: None,
            remote: None,
            conversation: None,
            last_body: None,
        })
    }

    /// The path in the address that the person gave.
    pub fn path(&self) -> &str {
        self.url.path()
    }

    /// The server, for messages.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn remote(&self) -> Option<&str> {
        self.remote.as_deref()
    }

    /// Declares that the server passes requests on to `destination`, which must then be trusted.
    pub fn forwards_to(&mut self, destination: &str) -> Result<()> {
        let host = address::host_name(destination)?;
        self.gate.check_trusted(&host)?;
        self.remote = Some(host);
        Ok(())
    }

    /// Names a path that the server answers however busy it is. A server on another machine is
    /// left to TCP's keep-alive, so that nothing is sent there unlogged.
    pub fn check_pulse_at(&mut self, path: &str) {
        let mut url = self.url.clone();
        url.set_path(path);
        self.executor = self
            .executor
            .watching(self.remote.is_none().then(|| Pulse { client: self.client.clone(), url }));
    }

    /// Asks the server about itself. `body` must hold nothing of the person's.
    pub fn ask(&mut self, path: &str, body: Option<String>) -> Result<Response, ModelError> {
        self.send(path, body, "ask the model server about itself", Some(QUESTION_TIME))
    }

    pub fn converse(&mut self, path: &str, body: String) -> Result<Response, ModelError> {
        self.send(path, Some(body), "send the conversation to a remote model", None)
    }

    /// Takes the key out of something that the server said.
    pub fn redact(&self, text: &str) -> String {
        self.key.as_ref().map_or_else(|| text.to_owned(), |key| key.redact(text))
    }

    fn send(
        &mut self,
        path: &str,
        body: Option<String>,
        purpose: &str,
        time: Option<Duration>,
    ) -> Result<Response, ModelError> {
        let mut url = self.url.clone();
        url.set_path(path);
        let method = if body.is_some() { Method::POST } else { Method::GET };
        if let Some(host) = &self.remote {
            let record = Record {
                request: Some(format!("{method} {path}")),
                conversation: self.conversation.clone(),
                ..Record::new(host, purpose, Approval::TrustedHost)
            };
            // Taken first: if the write fails, the next must not build on it.
            let earlier = self.last_body.take_if(|_| body.is_some());
            let (id, sent) =
                (record.id.clone(), body.as_deref().map(|body| Sent { body, ..Sent::default() }));
            self.gate.ledger.write_after(record, sent, earlier)?;
            self.last_body =
                body.clone().map(|body| Earlier { id, body }).or(self.last_body.take());
        }
        let mut request = self.client.request(method, url);
        if let Some(key) = &self.key {
            request = request.bearer_auth(key.expose());
        }
        if let Some(time) = time {
            request = request.timeout(time);
        }
        if let Some(body) = body {
            request = request.header(header::CONTENT_TYPE, "application/json").body(body);
        }
        match self.executor.run(async { request.send().await })? {
            Ok(response) => Ok(Response::new(response, self.executor.clone())),
            Err(error) => {
                let problem = Problem::new(format!(
                    "Cannot reach {}: {}",
                    self.name,
                    client::root_cause(&error)
                ));
                Err(ModelError::Transient(
                    problem.hint("Check that the server is running, and its address and port."),
                ))
            }
        }
    }
}
