//! A connection to an IMAP server. It frames commands and replies, and knows nothing of mail.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use alcove_protocol::{Context, Result};
use rustls_platform_verifier::ConfigVerifierExt;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::rustls::ClientConfig;
use url::Url;

use crate::{Parcel, Permit, Secret, Sent, address};

const TIME: Duration = Duration::from_secs(90);
const LARGEST_REPLY: usize = 80_000_000;
const TAG: &str = "a ";

/// For IMAP or SMTP. Without an `s` in its scheme it must offer STARTTLS, unless it is on this machine.
#[derive(Clone)]
pub struct MailServer {
    pub url: Url,
    pub user: String,
    pub password: Secret,
}

/// A piece of a command.
#[derive(Clone)]
pub enum Word {
    /// Alcove's own syntax.
    Atom(String),
    /// Sent by its length, so that nothing in it can be taken for syntax.
    Text(String),
}

trait Stream: AsyncRead + AsyncWrite + Unpin + Send {}
impl<T: AsyncRead + AsyncWrite + Unpin + Send> Stream for T {}

struct Wire(BufReader<Box<dyn Stream>>);

pub struct Imap {
    permit: Permit<MailServer>,
    wire: Wire,
}

impl MailServer {
    pub(crate) fn host(&self) -> String {
        address::host_of(&self.url).trim_matches(['[', ']']).to_owned()
    }

    pub(crate) fn starts_with_tls(&self) -> bool {
        self.url.scheme().ends_with('s')
    }

    pub(crate) fn needs_starttls(&self) -> bool {
        !self.starts_with_tls() && !crate::is_on_this_machine(&self.url)
    }
}

impl Parcel for MailServer {
    fn destination(&self) -> String {
        address::host_and_port(&self.url)
    }
}

impl Wire {
    async fn open(server: &MailServer) -> io::Result<Self> {
        let port = server.url.port().unwrap_or(if server.starts_with_tls() { 993 } else { 143 });
        let stream = TcpStream::connect((server.host(), port)).await?;
        stream.set_nodelay(true)?;
        let mut wire = Self(BufReader::new(Box::new(stream)));
        if server.starts_with_tls() {
            wire = wire.secured(server).await?;
        }
        wire.read_line(&mut Vec::new()).await?;
        if server.needs_starttls() {
            wire.exchange(&[Word::Atom("STARTTLS".into())]).await?;
            wire = wire.secured(server).await?;
        }
        Ok(wire)
    }

    /// Whatever was read ahead in the clear is dropped.
    async fn secured(self, server: &MailServer) -> io::Result<Self> {
        let connector = TlsConnector::from(Arc::new(
            ClientConfig::with_platform_verifier().map_err(io::Error::other)?,
        ));
        let stream = connector
            .connect(server.host().try_into().map_err(io::Error::other)?, self.0.into_inner())
            .await?;
        Ok(Self(BufReader::new(Box::new(stream))))
    }

    /// Appends one line, with the literals that it announces.
    async fn read_line(&mut self, reply: &mut Vec<u8>) -> io::Result<()> {
        let too_long = || io::Error::other("the reply is cut short, or over 80 MB");
        loop {
            let start = reply.len();
            (&mut self.0)
                .take(LARGEST_REPLY.saturating_sub(start) as u64)
                .read_until(b'\n', reply)
                .await?;
            let line = reply[start..].strip_suffix(b"\r\n").ok_or_else(too_long)?;
            let announced =
                line.strip_suffix(b"}").and_then(|line| line.rsplit(|&byte| byte == b'{').next());
            let Some(length) =
                announced.and_then(|digits| str::from_utf8(digits).ok()?.parse::<usize>().ok())
            else {
                return Ok(());
            };
            (&mut self.0)
                .take(length.min(LARGEST_REPLY.saturating_sub(reply.len())) as u64)
                .read_to_end(reply)
                .await?;
        }
    }

    /// Reads up to the line that ends the command, or that asks for more of it.
    async fn read_turn(&mut self, reply: &mut Vec<u8>) -> io::Result<()> {
        self.0.flush().await?;
        loop {
            let start = reply.len();
            self.read_line(reply).await?;
            match reply[start..].strip_prefix(TAG.as_bytes()) {
                Some(verdict) if verdict.to_ascii_uppercase().starts_with(b"OK") => return Ok(()),
                Some(verdict) => {
                    return Err(io::Error::other(
                        String::from_utf8_lossy(verdict).trim().to_owned(),
                    ));
                }
                None if reply[start] == b'+' => {
                    reply.truncate(start);
                    return Ok(());
                }
                None => {}
            }
        }
    }

    async fn exchange(&mut self, words: &[Word]) -> io::Result<Vec<u8>> {
        let (mut reply, mut line) = (Vec::new(), TAG.trim().to_owned());
        for word in words {
            match word {
                Word::Atom(atom) if atom.contains(char::is_control) => {
                    return Err(io::ErrorKind::InvalidInput.into());
                }
                Word::Atom(atom) => line += &format!(" {atom}"),
                Word::Text(text) => {
                    self.0.write_all(format!("{line} {{{}}}\r\n", text.len()).as_bytes()).await?;
                    self.read_turn(&mut reply).await?;
                    line.clone_from(text);
                }
            }
        }
        self.0.write_all(format!("{line}\r\n").as_bytes()).await?;
        self.read_turn(&mut reply).await.map(|()| reply)
    }
}

impl Permit<MailServer> {
    pub fn log_in(self) -> Result<Imap> {
        let server = &self.parcel;
        self.record(
            "LOGIN",
            Sent { gist: &server.user, url: server.url.as_str(), body: "" },
            None,
        )?;
        let wire = self.wait(async {
            let mut wire = Wire::open(server).await?;
            let login = [
                Word::Atom("LOGIN".into()),
                Word::Text(server.user.clone()),
                Word::Text(server.password.expose().to_owned()),
            ];
            wire.exchange(&login)
                .await
                .map(|_| wire)
                .map_err(|error| io::Error::other(server.password.redact(&error.to_string())))
        });
        let wire = wire.map_err(|problem| {
            problem.hint(
                "Check the server, the user and the password. Most providers need an app password.",
            )
        })?;
        Ok(Imap { permit: self, wire })
    }

    fn wait<T>(&self, work: impl Future<Output = io::Result<T>>) -> Result<T> {
        let outcome = self
            .channel
            .transport
            .executor
            .run(async { tokio::time::timeout(TIME, work).await? })?;
        outcome.with_context(|| format!("The mail server {} failed", self.parcel.destination()))
    }
}

impl Imap {
    /// Returns all that the server said. Anything but OK is an error.
    pub fn command(&mut self, words: &[Word]) -> Result<Vec<u8>> {
        let text =
            Vec::from_iter(words.iter().map(|(Word::Atom(text) | Word::Text(text))| &**text))
                .join(" ");
        self.permit.record(
            "IMAP",
            Sent { gist: &self.permit.parcel.user, url: "", body: &text },
            None,
        )?;
        self.permit.wait(self.wire.exchange(words))
    }
}
