//! Signing in with OAuth and PKCE, and keeping the tokens fresh.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Mutex;
use std::time::Duration;

use alcove_protocol::{Cancel, Context, Problem, Result, locked};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

use crate::{Channel, Errand, Request, Secret};

/// In seconds. A token so near its end is replaced first.
const MARGIN: i64 = 60;

/// The person's own registration with a vendor.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OAuthApp {
    pub client_id: String,
    pub token_url: Url,
}

/// They are kept together as one key.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tokens {
    access: String,
    refresh: Option<String>,
    expires: i64,
    client_secret: Option<String>,
    /// As they were granted, which may be fewer than were asked for.
    pub scopes: Option<String>,
}

/// A sign-in that waits for the browser.
pub struct SignIn {
    app: OAuthApp,
    listener: TcpListener,
    redirect: String,
    state: String,
    verifier: String,
}

/// Gives an account's current token.
pub struct Login {
    app: OAuthApp,
    key_name: String,
    tokens: Mutex<Option<Tokens>>,
}

/// 256 bits that nobody can guess, fit for an address.
pub fn random_token() -> Result<String> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|error| Problem::new(format!("There is no randomness: {error}")))?;
    Ok(URL_SAFE_NO_PAD.encode(bytes))
}

impl Tokens {
    pub fn access(&self) -> Secret {
        Secret::unchecked(self.access.clone())
    }

    pub fn into_secret(self) -> Secret {
        Secret::unchecked(serde_json::to_string(&self).unwrap_or_default())
    }

    /// Asks for their successors. The old refresh token stays if no new one comes.
    fn exchange(self, channel: &Channel, app: &OAuthApp, grant: &[(&str, &str)]) -> Result<Self> {
        let mut form = url::form_urlencoded::Serializer::new(String::new());
        form.extend_pairs(grant).append_pair("client_id", &app.client_id);
        form.extend_pairs(self.client_secret.iter().map(|secret| ("client_secret", secret)));
        let request = Request::once("POST", app.token_url.clone())
            .body("application/x-www-form-urlencoded", form.finish());
        let errand = Errand { purpose: "sign in".into(), ..Errand::default() };
        let reply = channel
            .clear_one(errand, |_| Ok(Request { has_secret_body: true, ..request.clone() }))?
            .send()?;
        let body: serde_json::Value = reply.json().unwrap_or_default();
        let text = |name: &str| body[name].as_str().map(str::to_owned);
        let Some(access) = text("access_token") else {
            // Its description may quote what it was sent.
            let cause = format!(
                "The sign-in was refused ({}, {})",
                reply.status,
                text("error").unwrap_or("no reason".into())
            );
            let is_over = matches!(reply.status, 400 | 401);
            return Err(Problem::new(cause).hint(if is_over {
                "The user must sign in again, with `alcove connect`."
            } else {
                "Try again later."
            }));
        };
        let expires = Timestamp::now()
            .as_second()
            .saturating_add(body["expires_in"].as_i64().unwrap_or(3600));
        Ok(Self {
            access,
            refresh: text("refresh_token").or(self.refresh),
            expires,
            scopes: text("scope"),
            ..self
        })
    }
}

impl SignIn {
    /// `host` is the name for this machine that the vendor accepts.
    pub fn begin(app: OAuthApp, host: &str) -> Result<Self> {
        let listen = || -> std::io::Result<_> {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            listener.set_nonblocking(true)?;
            Ok((format!("http://{host}:{}", listener.local_addr()?.port()), listener))
        };
        let (redirect, listener) = listen().context("Cannot listen for the browser")?;
        Ok(Self { app, listener, redirect, state: random_token()?, verifier: random_token()? })
    }

    /// The vendor's `page`, with all that it must be told.
    pub fn address(&self, mut page: Url, more: &[(&str, &str)]) -> Url {
        let challenge = URL_SAFE_NO_PAD.encode(Sha256::digest(&self.verifier));
        let pairs = [
            ("response_type", "code"),
            ("client_id", &self.app.client_id),
            ("redirect_uri", &self.redirect),
            ("state", &self.state),
            ("code_challenge", &challenge),
            ("code_challenge_method", "S256"),
        ];
        page.query_pairs_mut().extend_pairs(pairs).extend_pairs(more);
        page
    }

    /// Waits for the browser, or for the address that it ended at to be `pasted`, as over SSH.
    pub fn finish(
        self,
        channel: &Channel,
        client_secret: Option<Secret>,
        mut pasted: impl FnMut() -> Option<String>,
    ) -> Result<Tokens> {
        let answer = loop {
            if let Some(text) = pasted() {
                let foreign = || {
                    Problem::new("That address is not from this sign-in")
                        .hint("Start again, and paste the whole address.")
                };
                break self.answer_in(&text).ok_or_else(foreign)?;
            }
            if let Some(answer) = self.visit() {
                break answer;
            }
            channel.cancel().sleep(Cancel::POLL)?;
        };
        let why = || {
            answer
                .get("error_description")
                .or(answer.get("error"))
                .map_or("no reason", String::as_str)
        };
        let code = answer
            .get("code")
            .ok_or_else(|| Problem::new(format!("The sign-in was refused: {}", why())))?;
        let grant = [
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", &self.redirect),
            ("code_verifier", &self.verifier),
        ];
        Tokens {
            client_secret: client_secret.map(|secret| secret.expose().to_owned()),
            ..Tokens::default()
        }
        .exchange(channel, &self.app, &grant)
    }

    fn answer_in(&self, address: &str) -> Option<HashMap<String, String>> {
        let query = address.split_once('?')?.1.split([' ', '#']).next()?;
        let answer =
            HashMap::<_, _>::from_iter(url::form_urlencoded::parse(query.as_bytes()).into_owned());
        (answer.get("state") == Some(&self.state)).then_some(answer)
    }

    /// Any program on this machine can come here, so only a visit with the state counts.
    fn visit(&self) -> Option<HashMap<String, String>> {
        let (mut stream, _) = self.listener.accept().ok()?;
        stream.set_read_timeout(Some(Duration::from_secs(2))).ok()?;
        let lines = BufReader::new((&stream).take(1 << 16))
            .lines()
            .map_while(Result::ok)
            .take_while(|line| !line.is_empty());
        let answer = self.answer_in(Vec::from_iter(lines).first()?);
        let (status, words) = if answer.is_some() {
            ("200 OK", "You can close this tab, and go back to Alcove.")
        } else {
            ("400 Bad Request", "")
        };
        let _ = write!(
            stream,
            "HTTP/1.1 {status}\r\nContent-Type: text/plain\r\nConnection: close\r\n\r\n{words}"
        );
        answer
    }
}

impl Login {
    pub fn new(app: OAuthApp, key_name: String) -> Self {
        Self { app, key_name, tokens: Mutex::default() }
    }

    /// `refused` is a token that the service would not take.
    pub(crate) fn access(&self, channel: &Channel, refused: Option<&Secret>) -> Result<Secret> {
        let is_good = |tokens: &Tokens| {
            tokens.expires > Timestamp::now().as_second() + MARGIN
                && refused.is_none_or(|bad| bad.expose() != tokens.access)
        };
        let mut known = locked(&self.tokens);
        if let Some(tokens) = known.as_ref().filter(|tokens| is_good(tokens)) {
            return Ok(tokens.access());
        }
        let (keys, lapsed) = (&channel.gate.keys, || {
            Problem::new("The sign-in has lapsed")
                .hint("The user must sign in again, with `alcove connect`.")
        });
        // Another run may have replaced them in the meantime.
        let _turn = keys.lock()?;
        let mut tokens: Tokens = keys
            .load(&self.key_name)?
            .and_then(|kept| serde_json::from_str(kept.expose()).ok())
            .ok_or_else(lapsed)?;
        if !is_good(&tokens) {
            let refresh = tokens.refresh.clone().ok_or_else(lapsed)?;
            tokens = tokens.exchange(
                channel,
                &self.app,
                &[("grant_type", "refresh_token"), ("refresh_token", &refresh)],
            )?;
            keys.save(&self.key_name, &tokens.clone().into_secret())?;
        }
        Ok(known.insert(tokens).access())
    }
}
