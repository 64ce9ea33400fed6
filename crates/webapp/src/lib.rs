//! Serves the web app on loopback. It knows the page and who may see it, and nothing of what it shows.

mod guard;

use std::collections::HashMap;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use alcove_protocol::{Cancel, Context, Problem, Result};
use axum::body::{Body, to_bytes};
use axum::extract::Request;
use axum::http::{Method, Response, StatusCode};
use serde_json::{Value, json};

use guard::Guard;

static PAGE: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/page");

const LARGEST_UPLOAD: usize = 200_000_000;
const APP_POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; frame-src 'self'; \
    base-uri 'none'; form-action 'none'; frame-ancestors 'none'";
/// For what a model made: an origin of its own, and no way to fetch anything.
const FRAME_POLICY: &str = "sandbox allow-scripts; default-src 'none'; script-src 'unsafe-inline' 'unsafe-eval'; style-src 'unsafe-inline'; \
    img-src data: blob:; font-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'self'; webrtc 'block'";
const FILE_POLICY: &str = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:";

/// A request to `/api/NAME` that has passed the guard.
pub struct Call {
    pub name: String,
    /// Only a POST may change anything.
    pub is_post: bool,
    pub query: HashMap<String, String>,
    pub body: Vec<u8>,
}

pub enum Answer {
    Json(Value),
    /// To be shown as an image, or saved.
    File {
        name: String,
        bytes: Vec<u8>,
    },
    /// HTML that nobody has vouched for.
    Frame(Vec<u8>),
}

/// It may block.
pub type Api = Arc<dyn Fn(Call) -> Result<Answer> + Send + Sync>;

pub struct Server {
    listener: TcpListener,
    guard: Arc<Guard>,
    /// With the token.
    pub url: String,
}

impl Server {
    /// Port 0 is any that is free.
    pub fn bind(port: u16, token: &str) -> Result<Self> {
        let bind = || {
            let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
            listener.set_nonblocking(true)?;
            listener.local_addr().map(|address| (listener, address))
        };
        let (listener, address) =
            bind()
                .with_context(|| format!("Cannot listen on port {port}"))
                .map_err(|problem| problem.hint("Choose another, or leave out --port."))?;
        Ok(Self {
            listener,
            guard: Guard::new(token, address.port()).into(),
            url: format!("http://{address}/?token={token}"),
        })
    }

    /// Until `cancel` is requested.
    pub fn serve(self, api: Api, cancel: &Cancel) -> Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .context("Cannot start the server")?;
        let routes = axum::Router::new()
            .fallback(move |request| respond(self.guard.clone(), api.clone(), request));
        let served = runtime.block_on(async {
            tokio::spawn(
                axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes)
                    .into_future(),
            );
            while !cancel.is_requested() {
                tokio::time::sleep(Cancel::POLL).await;
            }
            Ok::<_, std::io::Error>(())
        });
        runtime.shutdown_background();
        served.context("Cannot start the server")
    }
}

fn reply(
    status: StatusCode,
    media_type: &str,
    policy: &str,
    more: &[(&str, &str)],
    body: impl Into<Body>,
) -> Response<Body> {
    let fixed = [
        ("content-type", media_type),
        ("content-security-policy", policy),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "same-origin"),
        ("cache-control", "no-store"),
        ("cross-origin-resource-policy", "same-origin"),
        ("x-dns-prefetch-control", "off"),
    ];
    let head = fixed
        .iter()
        .chain(more)
        .fold(Response::builder().status(status), |head, (name, value)| head.header(*name, *value));
    head.body(body.into()).unwrap_or_default()
}

fn refusal(status: StatusCode) -> Response<Body> {
    let words = if status == StatusCode::NOT_FOUND {
        "There is no such page."
    } else {
        "Open the address that `alcove ui` printed."
    };
    reply(status, "text/plain", APP_POLICY, &[], words)
}

async fn respond(guard: Arc<Guard>, api: Api, request: Request) -> Response<Body> {
    let (head, body) = request.into_parts();
    let query = HashMap::<_, _>::from_iter(
        url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()).into_owned(),
    );
    let has_token = query.get("token").is_some_and(|token| guard.is_token(token));
    if let Err(status) = guard.check(&head.headers, has_token) {
        return refusal(status);
    }
    let Some(name) = head.uri.path().strip_prefix("/api/") else {
        let path = Some(head.uri.path().trim_start_matches('/'))
            .filter(|path| !path.is_empty())
            .unwrap_or("index.html");
        let cookie = format!("{}; Path=/; HttpOnly; SameSite=Strict", guard.cookie);
        let file = |file: &'static include_dir::File<'_>| {
            let media_type =
                format!("{}; charset=utf-8", mime_guess::from_path(path).first_or_text_plain());
            reply(
                StatusCode::OK,
                &media_type,
                APP_POLICY,
                has_token.then_some(("set-cookie", &*cookie)).as_slice(),
                file.contents(),
            )
        };
        return PAGE.get_file(path).map_or_else(|| refusal(StatusCode::NOT_FOUND), file);
    };
    let answer = match to_bytes(body, LARGEST_UPLOAD).await {
        Err(_) => Err(Problem::new("The file is over the limit of 200 MB")
            .hint("Copy it into the folder instead.")),
        Ok(body) => {
            let call = Call {
                name: name.to_owned(),
                is_post: head.method == Method::POST,
                query,
                body: body.into(),
            };
            tokio::task::spawn_blocking(move || api(call))
                .await
                .context("The request failed")
                .flatten()
        }
    };
    match answer {
        Ok(Answer::Json(value)) => {
            reply(StatusCode::OK, "application/json", FILE_POLICY, &[], value.to_string())
        }
        Err(problem) => reply(
            StatusCode::BAD_REQUEST,
            "application/json",
            FILE_POLICY,
            &[],
            json!(problem).to_string(),
        ),
        Ok(Answer::File { name, bytes }) => {
            let disposition = format!(
                "attachment; filename*=UTF-8''{}",
                percent_encoding::utf8_percent_encode(&name, percent_encoding::NON_ALPHANUMERIC)
            );
            let image =
                mime_guess::from_path(&name).first_raw().filter(|kind| kind.starts_with("image/"));
            reply(
                StatusCode::OK,
                image.unwrap_or("application/octet-stream"),
                FILE_POLICY,
                &[("content-disposition", &disposition)],
                bytes,
            )
        }
        // In a tab of its own it could lead the browser anywhere. In a frame, the app's policy holds it.
        Ok(Answer::Frame(_))
            if head.headers.get("sec-fetch-dest").is_none_or(|place| place != "iframe") =>
        {
            refusal(StatusCode::FORBIDDEN)
        }
        Ok(Answer::Frame(markup)) => reply(
            StatusCode::OK,
            "text/html; charset=utf-8",
            FRAME_POLICY,
            &[("connection-allowlist", "()")],
            markup,
        ),
    }
}
