//! Any mailbox, by IMAP and SMTP. A message's id is its folder's validity, its number and its folder.

use alcove_gate::{Channel, Failure, MailServer, Permit, Secret, Submission, Word};
use alcove_protocol::{Problem, Result};
use jiff::{SignedDuration, Timestamp};

use super::imap_session::{Fetched, Session, atom, literal};
use super::letter::{self, Letter};
use super::mailbox::{Mailbox, Search, Summary};
use super::message;
use crate::connectors::Account;

const HEADER: &str = "HEADER.FIELDS (FROM TO SUBJECT CONTENT-TYPE)";
const LONGEST_THREAD: usize = 200;

pub(super) struct Imap {
    session: Session,
    smtp: Option<MailServer>,
}

/// IMAP's own labels are single words.
fn keyword(label: &str) -> Result<Word> {
    match label.chars().all(|sign| sign.is_ascii_alphanumeric() || " _-./$".contains(sign))
        && !label.is_empty()
    {
        true => Ok(atom(label.replace(' ', "_"))),
        false => Err(Problem::new(
            "On IMAP, a label can have only letters from A to Z, digits and dashes",
        )),
    }
}

impl Imap {
    pub(super) fn open(account: &Account, channel: &Channel, password: Secret) -> Result<Self> {
        let server = |url: &url::Url| MailServer {
            url: url.clone(),
            user: account.user.clone(),
            password: password.clone(),
        };
        let url = account.url.as_ref().ok_or_else(|| {
            Problem::new("The account has no server").hint("The user must connect it again.")
        })?;
        Ok(Self {
            session: Session::open(channel, server(url))?,
            smtp: account.smtp.as_ref().map(server),
        })
    }

    /// Enters its folder, and returns its number there.
    fn locate(&self, command: &str, id: &str) -> Result<u32> {
        let parts = || {
            let (validity, (uid, folder)) = id.split_once(' ').and_then(|(validity, rest)| {
                Some((validity.parse::<u32>().ok()?, rest.split_once(' ')?))
            })?;
            Some((validity, uid.parse::<u32>().ok()?, folder))
        };
        let (validity, uid, folder) = parts().ok_or_else(gone)?;
        let is_there = self.session.enter(command, folder)? == validity
            && !self.session.search(&[atom(format!("UID {uid}"))])?.is_empty();
        if is_there { Ok(uid) } else { Err(gone()) }
    }

    fn fetch(&self, id: &str, section: &str) -> Result<Fetched> {
        self.session.fetch(&[self.locate("EXAMINE", id)?], section)?.pop().ok_or_else(gone)
    }

    /// The latest `count` of each folder that `search` admits.
    fn find(
        &self,
        folders: Vec<String>,
        conditions: &[Word],
        search: &Search,
        count: usize,
    ) -> Result<Vec<Summary>> {
        let mut found = Vec::new();
        for folder in folders {
            let (validity, enough) = (self.session.enter("EXAMINE", &folder)?, found.len() + count);
            for uids in self.session.search(conditions)?.chunks(count.clamp(20, 500)) {
                let summaries = self.session.fetch(uids, HEADER)?.into_iter().map(
                    |Fetched { uid, time, flags, bytes }| Summary {
                        id: format!("{validity} {uid} {folder}"),
                        time,
                        is_unread: !flags.iter().any(|flag| flag == "\\seen"),
                        ..message::summary(&bytes)
                    },
                );
                found.extend(summaries.filter(|summary| search.admits(summary)));
                if found.len() >= enough {
                    break;
                }
            }
        }
        found.sort_by_key(|summary| std::cmp::Reverse(summary.time));
        found.truncate(count);
        Ok(found)
    }

    fn with_id(&self, folder: &str, mime: &str) -> Result<Option<Summary>> {
        let id = message::parse(mime.as_bytes())?
            .message_id()
            .map(|id| format!("<{id}>"))
            .ok_or_else(gone)?;
        Ok(self
            .find(
                vec![folder.to_owned()],
                &[atom("HEADER Message-ID"), literal(&id)],
                &Search::default(),
                1,
            )?
            .pop())
    }

    /// Without UIDPLUS, an expunge would also destroy what the person has only marked.
    fn remove(&self, uid: u32) -> Result<()> {
        self.session.run(&[atom(format!("UID STORE {uid} +FLAGS.SILENT (\\Deleted)"))])?;
        if self.session.can("UIDPLUS") {
            self.session.run(&[atom(format!("UID EXPUNGE {uid}"))]).map(drop)
        } else {
            Ok(())
        }
    }
}

fn gone() -> Problem {
    Problem::new("The message has been moved or deleted").hint("Search for it again.")
}

impl Mailbox for Imap {
    type Outgoing = Submission;

    fn search(&self, search: &Search, count: usize) -> Result<Vec<Summary>> {
        let day = |time: Timestamp, days: i64| {
            (time + SignedDuration::from_hours(24 * days)).strftime("%d-%b-%Y")
        };
        let mut conditions =
            Vec::from_iter(search.after.map(|start| atom(format!("SINCE {}", day(start, -1)))));
        conditions.extend(search.before.map(|end| atom(format!("BEFORE {}", day(end, 2)))));
        conditions.extend(search.is_unread.then(|| atom("UNSEEN")));
        conditions.extend(search.has_attachments.then(|| {
            atom("OR HEADER Content-Type multipart/mixed HEADER Content-Type application/")
        }));
        conditions.extend(
            search
                .label
                .as_deref()
                .map(keyword)
                .transpose()?
                .into_iter()
                .flat_map(|label| [atom("KEYWORD"), label]),
        );
        let fields = [("FROM", &search.from), ("TO", &search.to), ("SUBJECT", &search.subject)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value.as_ref()?)));
        conditions.extend(
            fields
                .chain(search.words.iter().map(|word| ("TEXT", word)))
                .flat_map(|(name, value)| [atom(name), literal(value)]),
        );
        let folders = match &search.folder {
            // These are made when they are first needed.
            Some(role) if ["sent", "drafts", "archive"].contains(&&**role) => {
                Vec::from_iter(self.session.folder(role))
            }
            Some(name) => {
                vec![self.session.folder(name).ok_or_else(|| self.session.no_folder(name))?]
            }
            None => self.session.usual_folders(),
        };
        self.find(folders, &conditions, search, count)
    }

    fn raw(&self, id: &str) -> Result<Vec<u8>> {
        Ok(self.fetch(id, "")?.bytes)
    }

    fn is_draft(&self, id: &str) -> Result<bool> {
        Ok(self.fetch(id, HEADER)?.flags.iter().any(|flag| flag == "\\draft"))
    }

    fn thread(&self, id: &str) -> Result<Vec<String>> {
        let header = self.fetch(id, "HEADER")?.bytes;
        let mail = message::parse(&header)?;
        let Some(root) =
            letter::ancestors(&mail).into_iter().next().or(mail.message_id().map(str::to_owned))
        else {
            return Ok(vec![id.to_owned()]);
        };
        let conditions = ["OR OR HEADER Message-ID", "HEADER References", "HEADER In-Reply-To"]
            .map(|field| [atom(field), literal(&format!("<{root}>"))])
            .concat();
        let mut ids = Vec::from_iter(
            self.find(
                self.session.usual_folders(),
                &conditions,
                &Search::default(),
                LONGEST_THREAD,
            )?
            .into_iter()
            .rev()
            .map(|summary| summary.id),
        );
        ids.extend((!ids.iter().any(|known| known == id)).then(|| id.to_owned()));
        Ok(ids)
    }

    fn save_draft(&self, letter: &Letter, _: Option<&str>) -> Result<String> {
        let (folder, mime) = (self.session.folder_or_new("drafts", "Drafts")?, letter.mime(true)?);
        self.session.run(&[
            atom("APPEND"),
            literal(&folder),
            atom("(\\Draft \\Seen)"),
            literal(&mime),
        ])?;
        self.with_id(&folder, &mime)?
            .map(|draft| draft.id)
            .ok_or_else(|| Problem::new("The draft is saved, but the server does not list it yet"))
    }

    fn discard_draft(&self, id: &str) -> Result<()> {
        self.remove(self.locate("SELECT", id)?)
    }

    fn outgoing(&self, letter: &Letter, _: Option<&str>) -> Result<Submission> {
        let server = self.smtp.clone().ok_or_else(|| {
            Problem::new("The account has no server for sending")
                .hint("The user can connect it again with --smtp.")
        })?;
        Ok(Submission {
            server,
            from: letter.from.clone(),
            recipients: letter.recipients(),
            message: letter.mime(false)?,
            gist: letter.gist(),
        })
    }

    /// Some servers file a copy themselves. If ours fails, the mail has gone all the same.
    fn deliver(&self, permit: Permit<Submission>) -> Result<(), Failure> {
        let mime = permit.parcel().message.clone();
        permit.send()?;
        let _ = self.session.folder_or_new("sent", "Sent").and_then(|folder| {
            match self.with_id(&folder, &mime)? {
                Some(_) => Ok(()),
                None => self
                    .session
                    .run(&[atom("APPEND"), literal(&folder), atom("(\\Seen)"), literal(&mime)])
                    .map(drop),
            }
        });
        Ok(())
    }

    fn label(&self, id: &str, label: &str, is_on: bool) -> Result<()> {
        let change = format!(
            "UID STORE {} {}FLAGS.SILENT",
            self.locate("SELECT", id)?,
            if is_on { '+' } else { '-' }
        );
        self.session.run(&[atom(change), keyword(label)?]).map(drop)
    }

    fn archive(&self, id: &str) -> Result<()> {
        let folder = self
            .session
            .folder("all")
            .map_or_else(|| self.session.folder_or_new("archive", "Archive"), Ok)?;
        // Where one folder shows all mail, as Gmail's does, it is the inbox's copy that must go.
        let copy = match id.splitn(3, ' ').nth(2) == Some(&folder) {
            true => self
                .with_id("INBOX", &String::from_utf8_lossy(&self.fetch(id, "HEADER")?.bytes))?
                .map(|copy| copy.id),
            false => Some(id.to_owned()),
        };
        let Some(copy) = copy else { return Ok(()) };
        let (uid, can_move) = (self.locate("SELECT", &copy)?, self.session.can("MOVE"));
        self.session.run(&[
            atom(format!("UID {} {uid}", if can_move { "MOVE" } else { "COPY" })),
            literal(&folder),
        ])?;
        if can_move { Ok(()) } else { self.remove(uid) }
    }
}
