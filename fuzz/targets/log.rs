//! The input is a message to be logged, and then what lies at the end of a log.
#![no_main]

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use alcove_protocol::{Message, Said};
use alcove_store::{Conversations, Entry};

fn said(text: &str) -> Entry {
    Entry::Message(Message::User(Said::by_person(text)))
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let home = tempfile::tempdir().unwrap();
    let conversations = Conversations::new(home.path().into());
    let workspace = Path::new(OsStr::from_bytes(&bytes[..bytes.len().min(20)]));
    let mut conversation = conversations.create(workspace).unwrap();
    let (id, log) = (conversation.id().to_owned(), conversation.folder().join("log.jsonl"));
    let written = [said("task"), said(&String::from_utf8_lossy(bytes))];
    conversation.append(written[0].clone()).unwrap();
    let last_start = conversations.size(&id) as usize;
    conversation.append(written[1].clone()).unwrap();
    drop(conversation);
    let whole = fs::read(&log).unwrap();

    let cut = last_start + bytes.len() * 7 % (whole.len() - last_start - 1);
    // The first tilde stands for a long text, since `history` reads only the end of a log.
    let tail = Vec::from_iter(bytes.splitn(2, |&byte| byte == b'~')).join(&[b'x'; 9000][..]);
    for (content, kept) in [(whole[..cut].to_vec(), 1), ([whole, tail].concat(), 2)] {
        fs::write(&log, &content).unwrap();
        let mut conversation = conversations.open(&id).unwrap();
        let found = conversation.entries().to_vec();
        assert_eq!((conversation.workspace(), &found[..kept]), (workspace, &written[..kept]));
        assert!(kept == 2 || (found.len(), conversation.damaged_lines()) == (1, 0));

        let outcome = found.iter().fold(None, |last, entry| match entry {
            Entry::TurnEnded { outcome, .. } => Some(outcome),
            Entry::Message(_) => None,
            _ => last,
        });
        let [summary] = &conversations.list().unwrap()[..] else { panic!("it is not listed") };
        assert_eq!((&*summary.task, summary.outcome.as_ref()), ("task", outcome));

        conversation.append(said("after")).unwrap();
        let entries = [found, vec![said("after")]].concat();
        assert_eq!(conversations.peek(&id).unwrap().entries(), entries);
        assert!(fs::read(&log).unwrap().starts_with(&content));
    }
});
