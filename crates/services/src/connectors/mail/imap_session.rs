//! IMAP's commands and replies, as folders and numbered messages.

use std::cell::RefCell;
use std::collections::BTreeSet;

use alcove_gate::{Channel, Errand, Imap, MailServer, Word};
use alcove_protocol::{Problem, Result};
use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use imap_proto::{AttributeValue, Capability, MailboxDatum, NameAttribute, Response, ResponseCode};
use jiff::Timestamp;

pub(super) struct Session {
    imap: RefCell<Imap>,
    capabilities: Vec<String>,
    /// Each with its role, such as `sent`, if it has one.
    folders: Vec<(String, Option<&'static str>)>,
    /// The roles of those that have been made since.
    made: RefCell<BTreeSet<String>>,
}

#[derive(Default)]
pub(super) struct Fetched {
    pub uid: u32,
    pub time: Timestamp,
    pub flags: Vec<String>,
    pub bytes: Vec<u8>,
}

pub(super) fn atom(text: impl Into<String>) -> Word {
    Word::Atom(text.into())
}

pub(super) fn literal(text: &str) -> Word {
    Word::Text(text.to_owned())
}

/// A line that the parser does not know is passed over.
fn responses(mut rest: &[u8]) -> Vec<Response<'static>> {
    let mut all = Vec::new();
    while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
        let (after, response) = Response::parse(rest)
            .map_or((&rest[end + 1..], None), |(after, response)| {
                (after, Some(response.into_owned()))
            });
        all.extend(response);
        rest = after;
    }
    all
}

/// As IMAP spells a folder's name, in lower case, since that is how names are compared.
fn spelled(name: &str) -> String {
    const UTF_7: GeneralPurpose = GeneralPurpose::new(&base64::alphabet::IMAP_MUTF7, NO_PAD);
    let letters = Vec::from_iter(name.chars());
    let spell = |run: &[char]| match String::from_iter(run) {
        text if text.is_ascii() => text.replace('&', "&-"),
        text => format!(
            "&{}-",
            UTF_7.encode(Vec::from_iter(text.encode_utf16().flat_map(u16::to_be_bytes)))
        ),
    };
    letters
        .chunk_by(|one, next| one.is_ascii() == next.is_ascii())
        .map(spell)
        .collect::<String>()
        .to_lowercase()
}

fn role(attributes: &[NameAttribute<'_>], name: &str) -> Option<&'static str> {
    let marked = attributes.iter().find_map(|attribute| match attribute {
        NameAttribute::All => Some("all"),
        NameAttribute::Archive => Some("archive"),
        NameAttribute::Drafts => Some("drafts"),
        NameAttribute::Junk => Some("spam"),
        NameAttribute::Sent => Some("sent"),
        NameAttribute::Trash => Some("trash"),
        _ => None,
    });
    let usual = [
        ("inbox", "inbox"),
        ("archive", "archive"),
        ("drafts", "drafts"),
        ("sent", "sent"),
        ("sent items", "sent"),
        ("sent messages", "sent"),
        ("junk", "spam"),
        ("spam", "spam"),
        ("trash", "trash"),
        ("deleted items", "trash"),
        ("deleted messages", "trash"),
    ];
    let name = name.to_lowercase();
    marked.or(usual
        .into_iter()
        .find(|usual| usual.0 == name.trim_start_matches("inbox."))
        .map(|usual| usual.1))
}

impl Session {
    pub(super) fn open(channel: &Channel, server: MailServer) -> Result<Self> {
        let imap = channel
            .clear_one(Errand { purpose: "use mail".into(), ..Errand::default() }, |_| {
                Ok(server.clone())
            })?
            .log_in()?;
        let mut session = Self {
            imap: imap.into(),
            capabilities: Vec::new(),
            folders: Vec::new(),
            made: RefCell::default(),
        };
        for response in
            [session.run(&[atom("CAPABILITY")])?, session.run(&[atom(r#"LIST "" "*""#)])?]
                .into_iter()
                .flatten()
        {
            match response {
                Response::Capabilities(all) => {
                    session.capabilities.extend(all.iter().filter_map(|one| {
                        if let Capability::Atom(name) = one {
                            Some(name.to_uppercase())
                        } else {
                            None
                        }
                    }))
                }
                Response::MailboxData(MailboxDatum::List(folder))
                    if !folder.name_attributes.contains(&NameAttribute::NoSelect) =>
                {
                    session.folders.push((
                        folder.name.to_string(),
                        role(&folder.name_attributes, &folder.name),
                    ))
                }
                _ => {}
            }
        }
        Ok(session)
    }

    pub(super) fn run(&self, words: &[Word]) -> Result<Vec<Response<'static>>> {
        Ok(responses(&self.imap.borrow_mut().command(words)?))
    }

    pub(super) fn can(&self, capability: &str) -> bool {
        self.capabilities.iter().any(|has| has == capability)
    }

    /// By its role, or by its name.
    pub(super) fn folder(&self, wanted: &str) -> Option<String> {
        let by_name =
            || self.folders.iter().find(|(name, _)| name.to_lowercase() == spelled(wanted));
        self.folders
            .iter()
            .find(|(_, role)| *role == Some(wanted))
            .or_else(by_name)
            .map(|(name, _)| name.clone())
    }

    /// The folder with this role, which is made as `name` if there is none.
    pub(super) fn folder_or_new(&self, role: &str, name: &str) -> Result<String> {
        if self.folder(role).is_none() && !self.made.borrow().contains(role) {
            self.run(&[atom("CREATE"), literal(name)])?;
            self.made.borrow_mut().insert(role.to_owned());
        }
        Ok(self.folder(role).unwrap_or(name.to_owned()))
    }

    /// Those that a search looks in, unless it names one.
    pub(super) fn usual_folders(&self) -> Vec<String> {
        let usual = self
            .folders
            .iter()
            .filter(|(_, role)| !matches!(role, Some("drafts" | "spam" | "trash")));
        self.folder("all")
            .map_or_else(|| usual.map(|(name, _)| name.clone()).collect(), |all| vec![all])
    }

    /// Returns the number under which the folder's message numbers hold. Only `SELECT` can change it.
    pub(super) fn enter(&self, command: &str, folder: &str) -> Result<u32> {
        let validity = |response: Response<'_>| match response {
            Response::Data { outcome, .. } => outcome.code.and_then(|code| {
                if let ResponseCode::UidValidity(number) = code { Some(number) } else { None }
            }),
            _ => None,
        };
        Ok(self
            .run(&[atom(command), literal(folder)])?
            .into_iter()
            .find_map(validity)
            .unwrap_or_default())
    }

    /// Latest first.
    pub(super) fn search(&self, conditions: &[Word]) -> Result<Vec<u32>> {
        let command = atom(if self.can("SORT") {
            "UID SORT (REVERSE ARRIVAL) UTF-8 UNDELETED"
        } else {
            "UID SEARCH CHARSET UTF-8 UNDELETED"
        });
        let numbers = |response| match response {
            Response::MailboxData(MailboxDatum::Sort(uids)) => uids,
            Response::MailboxData(MailboxDatum::Search(mut uids)) => {
                uids.sort_by_key(|&uid| std::cmp::Reverse(uid));
                uids
            }
            _ => Vec::new(),
        };
        Ok(self.run(&[&[command], conditions].concat())?.into_iter().flat_map(numbers).collect())
    }

    /// It marks none as read.
    pub(super) fn fetch(&self, uids: &[u32], section: &str) -> Result<Vec<Fetched>> {
        let (list, mut all) =
            (Vec::from_iter(uids.iter().map(u32::to_string)).join(","), Vec::new());
        for response in self.run(&[atom(format!(
            "UID FETCH {list} (UID INTERNALDATE FLAGS BODY.PEEK[{section}])"
        ))])? {
            let (Response::Fetch(_, attributes), mut fetched) = (response, Fetched::default())
            else {
                continue;
            };
            for attribute in attributes {
                match attribute {
                    AttributeValue::Uid(uid) => fetched.uid = uid,
                    AttributeValue::InternalDate(time) => {
                        fetched.time = Timestamp::strptime("%d-%b-%Y %H:%M:%S %z", time.trim())
                            .unwrap_or_default()
                    }
                    AttributeValue::Flags(flags) => {
                        fetched.flags = flags.iter().map(|flag| flag.to_lowercase()).collect()
                    }
                    AttributeValue::BodySection { data: Some(bytes), .. } => {
                        fetched.bytes = bytes.into_owned()
                    }
                    _ => {}
                }
            }
            // A server also tells of other messages' flags unasked.
            all.extend((!fetched.bytes.is_empty()).then_some(fetched));
        }
        Ok(all)
    }

    pub(super) fn no_folder(&self, name: &str) -> Problem {
        let names = Vec::from_iter(self.folders.iter().take(30).map(|(name, _)| &**name));
        Problem::new(format!("There is no folder {name}"))
            .hint(format!("There are: {}", names.join(", ")))
    }
}
