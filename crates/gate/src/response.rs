use std::io::{self, BufRead, Read};

use bytes::{Buf, Bytes};
use serde::de::DeserializeOwned;

use crate::client::Executor;

/// More than any listing or error message; less than would hurt.
const LARGEST_DOCUMENT: u64 = 32 << 20;

/// A reply whose body is read as it arrives.
pub struct Response {
    inner: reqwest::Response,
    executor: Executor,
    chunk: Bytes,
}

impl Response {
    pub(crate) fn new(inner: reqwest::Response, executor: Executor) -> Self {
        Self { inner, executor, chunk: Bytes::new() }
    }

    pub fn status(&self) -> u16 {
        self.inner.status().as_u16()
    }

    pub fn is_success(&self) -> bool {
        self.inner.status().is_success()
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.inner.headers().get(name)?.to_str().ok()
    }

    /// The address that answered, after any redirects.
    pub fn url(&self) -> &url::Url {
        self.inner.url()
    }

    pub fn text(self) -> io::Result<String> {
        let mut bytes = Vec::new();
        self.take(LARGEST_DOCUMENT).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }

    pub fn json<T: DeserializeOwned>(self) -> io::Result<T> {
        Ok(serde_json::from_str(&self.text()?)?)
    }
}

impl BufRead for Response {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.chunk.is_empty() {
            match self.executor.run(self.inner.chunk()).map_err(io::Error::other)? {
                Ok(Some(chunk)) => self.chunk = chunk,
                Ok(None) => break,
                Err(error) => return Err(io::Error::other(error.without_url())),
            }
        }
        Ok(&self.chunk)
    }

    fn consume(&mut self, count: usize) {
        self.chunk.advance(count);
    }
}

impl Read for Response {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}
