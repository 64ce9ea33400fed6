use std::fs;
use std::path::Path;

use alcove_protocol::{Message, Outcome, Said};
use alcove_store::{Conversations, Entry};

fn said(text: &str) -> Entry {
    Entry::Message(Message::User(Said::by_person(text)))
}

#[test]
fn a_log_cut_at_any_byte_keeps_its_whole_lines_and_can_go_on() {
    let home = tempfile::tempdir().unwrap();
    let conversations = Conversations::new(home.path().into());
    let mut conversation = conversations.create(Path::new("/work")).unwrap();
    let entries = [said("één\n\"two\""), said("\u{1b}語"), said("last")];
    entries.iter().for_each(|entry| conversation.append(entry.clone()).unwrap());
    let (id, log) = (conversation.id().to_owned(), conversation.folder().join("log.jsonl"));
    drop(conversation);
    let whole = fs::read(&log).unwrap();
    let line_ends: Vec<_> = (0..whole.len()).filter(|&at| whole[at] == b'\n').collect();

    for cut in line_ends[0]..=whole.len() {
        fs::write(&log, &whole[..cut]).unwrap();
        conversations.open(&id).unwrap().append(said("after")).unwrap();
        let survivors = line_ends[1..].iter().filter(|&&end| end <= cut).count();
        let reopened = conversations.open(&id).unwrap();
        assert_eq!(
            reopened.entries(),
            [&entries[..survivors], &[said("after")]].concat(),
            "cut at {cut}"
        );
        assert!(fs::read(&log).unwrap().starts_with(&whole[..cut]));
        assert_eq!(conversations.list().unwrap().len(), 1);
    }
}

#[test]
fn a_newer_format_is_refused_and_left_as_it_is() {
    let home = tempfile::tempdir().unwrap();
    fs::create_dir(home.path().join("abcd")).unwrap();
    fs::write(
        home.path().join("abcd/log.jsonl"),
        r#"{"version":99,"created":"2030-01-01T00:00:00Z","workspace":"/w"}"#,
    )
    .unwrap();
    let problem = Conversations::new(home.path().into()).open("abcd").err().unwrap();
    assert!(problem.cause.contains("newer Alcove"));
}

#[test]
fn a_long_answer_is_listed_as_finished_whatever_follows_it() {
    let home = tempfile::tempdir().unwrap();
    let conversations = Conversations::new(home.path().into());
    let mut conversation = conversations.create(Path::new("/work")).unwrap();
    let outcome = Outcome::Finished { answer: "long ".repeat(2000) };
    let ended = Entry::TurnEnded { outcome: outcome.clone(), changes: Vec::new() };
    for entry in [said("task"), ended, Entry::Undone { paths: Vec::new() }] {
        conversation.append(entry).unwrap();
    }
    assert_eq!(conversations.list().unwrap()[0].outcome, Some(outcome));
}

#[test]
fn a_log_goes_on_after_a_line_with_the_highest_id() {
    let home = tempfile::tempdir().unwrap();
    let conversations = Conversations::new(home.path().into());
    let mut conversation = conversations.create(Path::new("/work")).unwrap();
    conversation.append(said("task")).unwrap();
    let (id, log) = (conversation.id().to_owned(), conversation.folder().join("log.jsonl"));
    drop(conversation);
    let text = fs::read_to_string(&log).unwrap();
    fs::write(&log, text.replace("\"id\":1", &format!("\"id\":{}", u64::MAX))).unwrap();
    conversations.open(&id).unwrap().append(said("after")).unwrap();
    assert_eq!(conversations.peek(&id).unwrap().entries(), [said("task"), said("after")]);
}

#[test]
fn a_log_that_is_followed_byte_by_byte_gives_each_entry_once() {
    let home = tempfile::tempdir().unwrap();
    let conversations = Conversations::new(home.path().into());
    let mut conversation = conversations.create(Path::new("/work")).unwrap();
    let (id, log) = (conversation.id().to_owned(), conversation.folder().join("log.jsonl"));
    let mut follower = conversations.peek_at_header(&id).unwrap();
    let header = conversations.size(&id) as usize;
    let entries = [said("één\n\"two\""), said("\u{1b}語"), said("last")];
    entries.iter().for_each(|entry| conversation.append(entry.clone()).unwrap());
    let whole = fs::read(&log).unwrap();
    for end in header..=whole.len() {
        fs::write(&log, &whole[..end]).unwrap();
        follower.catch_up().unwrap();
        assert_eq!(follower.entries(), conversations.peek(&id).unwrap().entries(), "at {end}");
    }
    assert_eq!((follower.entries(), follower.damaged_lines()), (&entries[..], 0));
}
