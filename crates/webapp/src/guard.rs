//! Who may come in: the holder of the token, by this server's own name, from this server's own page.

use axum::http::{HeaderMap, StatusCode};

pub(crate) struct Guard {
    /// Hashes are compared in constant time.
    token: blake3::Hash,
    pub cookie: String,
    port: u16,
}

impl Guard {
    pub(crate) fn new(token: &str, port: u16) -> Self {
        // A browser shares cookies between ports.
        Self {
            token: blake3::hash(token.as_bytes()),
            cookie: format!("alcove-{port}={token}"),
            port,
        }
    }

    pub(crate) fn is_token(&self, given: &str) -> bool {
        blake3::hash(given.as_bytes()) == self.token
    }

    pub(crate) fn check(
        &self,
        headers: &HeaderMap,
        has_token_in_query: bool,
    ) -> Result<(), StatusCode> {
        let header = |name: &str| headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let cookies = header("cookie").unwrap_or_default().split(';');
        let mut own = cookies
            .filter_map(|cookie| cookie.trim().strip_prefix(&format!("alcove-{}=", self.port)));
        if !has_token_in_query && !own.any(|token| self.is_token(token)) {
            return Err(StatusCode::UNAUTHORIZED);
        }
        let host = header("host").unwrap_or_default();
        let is_own_name =
            ["127.0.0.1", "localhost"].iter().any(|name| host == format!("{name}:{}", self.port));
        let is_own_origin =
            header("origin").is_none_or(|origin| origin.strip_prefix("http://") == Some(host));
        // A page on another port of this machine gets the cookie sent too.
        let is_own_page = has_token_in_query
            || header("sec-fetch-site").is_none_or(|site| ["same-origin", "none"].contains(&site));
        if is_own_name && is_own_origin && is_own_page {
            Ok(())
        } else {
            Err(StatusCode::FORBIDDEN)
        }
    }
}
