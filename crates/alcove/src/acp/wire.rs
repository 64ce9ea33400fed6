//! JSON-RPC, one message a line, with requests going both ways.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::mpsc::{self, Sender};

use alcove_protocol::{Cancel, Result, locked};
use serde_json::{Value, json};

use crate::terminal;

pub(super) const NOT_JSON: i32 = -32700;
pub(super) const NO_METHOD: i32 = -32601;
pub(super) const FAILED: i32 = -32603;

#[derive(Default)]
pub(super) struct Wire {
    count: AtomicU64,
    waiting: Mutex<HashMap<u64, Sender<Value>>>,
}

fn send(mut message: Value) {
    message["jsonrpc"] = json!("2.0");
    terminal::print(&format!("{message}\n"));
}

pub(super) fn refuse(id: &Value, code: i32, message: &str) {
    send(json!({"id": id, "error": {"code": code, "message": message}}));
}

pub(super) fn respond(id: &Value, result: Result<Value>) {
    match result {
        Ok(result) => send(json!({"id": id, "result": result})),
        Err(problem) => refuse(id, FAILED, &problem.to_string()),
    }
}

pub(super) fn update(session: &str, update: Value) {
    send(json!({"method": "session/update", "params": {"sessionId": session, "update": update}}));
}

impl Wire {
    /// An error from the client comes back as null.
    pub(super) fn request(
        &self,
        method: &str,
        parameters: Value,
        cancel: &Cancel,
    ) -> Result<Value> {
        let (id, (sender, receiver)) =
            (self.count.fetch_add(1, Ordering::Relaxed), mpsc::channel());
        locked(&self.waiting).insert(id, sender);
        send(json!({"id": id, "method": method, "params": parameters}));
        loop {
            cancel.check()?;
            if let Ok(result) = receiver.recv_timeout(Cancel::POLL) {
                return Ok(result);
            }
        }
    }

    pub(super) fn take_response(&self, mut message: Value) {
        let waiting = message["id"].as_u64().and_then(|id| locked(&self.waiting).remove(&id));
        waiting.map(|sender| sender.send(message["result"].take()));
    }
}
