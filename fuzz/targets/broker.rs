//! The input is a tool's request on real pipes. What follows a byte 0xff is a scrap left at the door.
#![no_main]

#[path = "../../crates/sandbox/src/broker/mod.rs"]
mod broker;

use std::fs::File;
use std::io::{BufRead, BufReader, Write};

use alcove_protocol::{Broker, BrokerJob, BrokerReply, BrokerRequest};
use broker::{Desk, Jobs};
use rustix::fs::{CWD, Mode, mkfifoat};
use rustix::io::ioctl_fionread as unread;

const ID: &str = "5ca1ab1e0ddba11f";

struct Echo;

impl Broker for Echo {
    fn serve(&self, request: &BrokerRequest, _: &dyn BrokerJob) -> BrokerReply {
        BrokerReply::success(format!("{request:?}\n"))
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut parts = bytes.splitn(2, |&byte| byte == 0xff);
    let (sent, scrap) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
    let line = sent.split(|&byte| byte == b'\n').next().unwrap_or_default();
    let reply = exchange(scrap, &[sent, b"\n"].concat(), bytes.len() % 61 + 1);
    match serde_json::from_slice::<BrokerRequest>(line) {
        Ok(request) => assert_eq!(reply, BrokerReply::success(format!("{request:?}\n"))),
        Err(_) => assert!(reply.status == 1 && reply.stderr.contains("malformed"), "{reply:?}"),
    }
});

/// Sends `step` bytes at a time, each lot once the last was read, until a line has ended. A request
/// that is never answered shows as a timeout.
fn exchange(scrap: &[u8], sent: &[u8], step: usize) -> BrokerReply {
    let (desk, jobs) = (Desk::open(&std::env::temp_dir()).unwrap(), Jobs::default());
    let [mut requests, replies] = ["request", "reply"].map(|end| {
        let path = desk.folder().join(format!("{ID}.{end}"));
        mkfifoat(CWD, &path, Mode::RUSR | Mode::WUSR).unwrap();
        File::options().read(true).write(true).open(path).unwrap()
    });
    desk.door().write_all(&[scrap, b"\n", ID.as_bytes(), b"\n"].concat()).unwrap();
    let mut line = String::new();
    std::thread::scope(|scope| {
        while unread(desk.door()).unwrap() > 0 {
            desk.admit(scope, &jobs, &Echo);
        }
        for chunk in sent.chunks(step) {
            requests.write_all(chunk).unwrap();
            if chunk.contains(&b'\n') {
                break;
            }
            while unread(&requests).unwrap() > 0 {
                std::thread::yield_now();
            }
        }
        BufReader::new(&replies).read_line(&mut line).unwrap();
    });
    assert_eq!(unread(&replies), Ok(0), "there is more than one reply");
    serde_json::from_str(&line).unwrap()
}
