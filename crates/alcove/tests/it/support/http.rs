use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Incoming {
    pub method: String,
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
    pub text: String,
}

#[derive(Clone, Default)]
pub struct Outgoing {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: Vec<u8>,
    /// Hangs up after this many bytes of the body.
    pub cut_at: Option<usize>,
    /// Keeps the reply open after the body, until the client leaves.
    pub hang: bool,
}

impl Incoming {
    pub fn route(&self) -> &str {
        self.path.split('?').next().unwrap()
    }

    /// Of the query, or else of a form.
    pub fn parameters(&self) -> HashMap<String, String> {
        let pairs = self
            .path
            .split_once('?')
            .map_or(if self.body.is_null() { &*self.text } else { "" }, |(_, query)| query);
        url::form_urlencoded::parse(pairs.as_bytes()).into_owned().collect()
    }
}

impl Outgoing {
    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, body: body.to_string().into_bytes(), ..Self::default() }
    }

    pub fn missing() -> Self {
        Self::new(404, r#"{"error": "not found"}"#)
    }
}

/// A server on loopback that remembers what it was sent.
pub struct Http {
    pub url: String,
    seen: Arc<Mutex<Vec<Incoming>>>,
}

impl Http {
    pub fn serve(answer: impl Fn(&Incoming) -> Outgoing + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            seen: Arc::default(),
        };
        let (answer, seen) = (Arc::new(answer), server.seen.clone());
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (answer, seen) = (answer.clone(), seen.clone());
                std::thread::spawn(move || {
                    let request = read(&stream)?;
                    seen.lock().unwrap().push(request.clone());
                    write(&mut stream, &answer(&request)).ok()
                });
            }
        });
        server
    }

    pub fn seen(&self) -> Vec<Incoming> {
        self.seen.lock().unwrap().clone()
    }

    pub fn chats(&self) -> Vec<Value> {
        self.seen()
            .into_iter()
            .filter(|request| request.path.contains("/chat"))
            .map(|request| request.body)
            .collect()
    }
}

fn read(stream: &TcpStream) -> Option<Incoming> {
    let mut reader = BufReader::new(stream);
    let mut lines = (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty());
    let first = lines.next()?;
    let headers: HashMap<_, _> = lines
        .filter_map(|line| {
            line.split_once(": ").map(|(name, value)| (name.to_lowercase(), value.to_owned()))
        })
        .collect();
    let mut body =
        vec![0; headers.get("content-length").map_or(0, |length| length.parse().unwrap())];
    reader.read_exact(&mut body).ok()?;
    let mut words = first.split(' ').map(str::to_owned);
    Some(Incoming {
        method: words.next()?,
        path: words.next()?,
        headers,
        body: serde_json::from_slice(&body).unwrap_or_default(),
        text: String::from_utf8_lossy(&body).into_owned(),
    })
}

fn write(stream: &mut TcpStream, reply: &Outgoing) -> std::io::Result<()> {
    let mut head = format!("HTTP/1.1 {} X\r\nConnection: close\r\n", reply.status);
    head.extend((!reply.hang).then(|| format!("Content-Length: {}\r\n", reply.body.len())));
    head.extend(reply.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
    let end = reply.cut_at.unwrap_or(usize::MAX).min(reply.body.len());
    stream.write_all(&[head.as_bytes(), b"\r\n", &reply.body[..end]].concat())?;
    if reply.hang {
        stream.read_to_end(&mut Vec::new())?;
    }
    Ok(())
}
