//! Hands one mail to an SMTP server, once.

use std::time::Duration;

use alcove_protocol::{Context, Problem, Result};
use lettre::address::Envelope;
use lettre::transport::smtp::authentication::{Credentials, DEFAULT_MECHANISMS};
use lettre::transport::smtp::client::{AsyncSmtpConnection, TlsParameters};
use lettre::transport::smtp::extension::ClientId;

use crate::{Failure, MailServer, Parcel, Permit, Sent};

const TIME_TO_CONNECT: Duration = Duration::from_secs(30);
const TIME_TO_SEND: Duration = Duration::from_secs(300);

pub struct Submission {
    pub server: MailServer,
    pub from: String,
    pub recipients: Vec<String>,
    pub message: String,
    pub gist: String,
}

impl Parcel for Submission {
    fn destination(&self) -> String {
        self.server.destination()
    }
}

async fn connect(
    server: &MailServer,
) -> Result<AsyncSmtpConnection, lettre::transport::smtp::Error> {
    // The machine's own name would tell each recipient what it is called.
    let (name, tls) =
        (ClientId::Ipv4(std::net::Ipv4Addr::LOCALHOST), || TlsParameters::new(server.host()));
    let place = (
        server.host(),
        server.url.port().unwrap_or(if server.starts_with_tls() { 465 } else { 587 }),
    );
    let mut connection = AsyncSmtpConnection::connect_tokio1(
        place,
        None,
        &name,
        server.starts_with_tls().then(tls).transpose()?,
        None,
    )
    .await?;
    if server.needs_starttls() {
        connection.starttls(tls()?, &name).await?;
    }
    if connection.server_info().get_auth_mechanism(DEFAULT_MECHANISMS).is_some() {
        connection
            .auth(
                DEFAULT_MECHANISMS,
                &Credentials::new(server.user.clone(), server.password.expose().to_owned()),
            )
            .await?;
    }
    Ok(connection)
}

impl Permit<Submission> {
    pub fn send(self) -> Result<(), Failure> {
        let Submission { server, from, recipients, message, gist } = &self.parcel;
        let address =
            |text: &String| text.parse().with_context(|| format!("{text} is not a mail address"));
        let envelope = Envelope::new(
            Some(address(from)?),
            recipients.iter().map(address).collect::<Result<_>>()?,
        )
        .context("There is no recipient")?;
        let failed = |why: String| {
            Problem::new(format!(
                "The mail server {} failed: {}",
                server.destination(),
                server.password.redact(&why)
            ))
        };
        self.record(
            "SMTP",
            Sent { gist, url: &format!("mailto:{}", recipients.join(",")), body: message },
            None,
        )?;
        let executor = &self.channel.transport.executor;
        let connection =
            executor.run(async { tokio::time::timeout(TIME_TO_CONNECT, connect(server)).await })?;
        let mut connection = connection
            .map_err(|late| failed(late.to_string()))?
            .map_err(|error| failed(error.to_string()))?;
        let sending = async {
            tokio::time::timeout(TIME_TO_SEND, connection.send(&envelope, message.as_bytes())).await
        };
        match executor.run(sending).map_err(Failure::Unknown)? {
            Ok(Ok(_)) => Ok(()),
            Ok(Err(error)) if error.status().is_some() || error.is_client() => {
                Err(Failure::Unsent(failed(error.to_string())))
            }
            Ok(Err(error)) => Err(Failure::Unknown(failed(error.to_string()))),
            Err(late) => Err(Failure::Unknown(failed(late.to_string()))),
        }
    }
}
