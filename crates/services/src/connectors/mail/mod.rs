//! `alcove mail`: one command over Gmail, Outlook and IMAP.

mod command;
mod gmail;
mod imap;
mod imap_session;
mod letter;
mod mailbox;
mod message;
mod outlook;
mod sending;

use alcove_gate::{Channel, Secret};
use alcove_protocol::{Problem, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;

use super::listing::{Listing, Paging, clip};
use super::{Account, Call, Service};
use crate::scope::brief;
pub use command::Action;
use letter::Letter;
pub(super) use letter::address_list;
use mailbox::{Mailbox, Search};

pub(super) const GRANT: &str = "mail:send";
/// In tokens, for all the messages that one command prints.
const BODIES: usize = 1500;
const SHORTEST_BODY: usize = 150;

/// Evaluates `$work` with `$mailbox` as the account's, whatever its kind.
macro_rules! with_mailbox {
    ($call:expr, $account:expr, |$mailbox:ident| $work:expr) => {
        match $account.service {
            Service::Google => {
                let $mailbox = &gmail::Gmail($call.api($account)?);
                $work
            }
            Service::Outlook => {
                let $mailbox = &outlook::Outlook($call.api($account)?);
                $work
            }
            _ => {
                let $mailbox = &imap::Imap::open(
                    $account,
                    &$call.channel()?,
                    $account.key(&$call.all.scope.gate.keys)?,
                )?;
                $work
            }
        }
    };
}

pub(super) fn check_login(account: &Account, channel: &Channel, password: Secret) -> Result<()> {
    imap::Imap::open(account, channel, password).map(drop)
}

fn local(time: Timestamp) -> String {
    time.to_zoned_datetime(TimeZone::system()).strftime("%a %Y-%m-%d %H:%M").to_string()
}

/// One account's mailbox, for one command.
struct Visit<'a, M> {
    call: &'a Call<'a>,
    account: &'a Account,
    mailbox: &'a M,
}

impl Action {
    pub(super) fn run(&self, call: &Call<'_>) -> Result<Listing> {
        let shorts = match self {
            Self::Search { words, filters, paging } => {
                return search(call, &Search::of(words, filters)?, paging);
            }
            Self::Read { ids, .. }
            | Self::Save { ids, .. }
            | Self::Label { ids, .. }
            | Self::Archive { ids } => &ids[..],
            Self::Thread { id, .. }
            | Self::Reply { id, .. }
            | Self::Send { draft: Some(id), .. } => std::slice::from_ref(id),
            Self::Draft(_) | Self::Send { .. } => &[],
        };
        let messages =
            shorts.iter().map(|short| call.resolve(short)).collect::<Result<Vec<_>>>()?;
        let mut groups = Vec::from_iter(
            messages
                .chunk_by(|one, next| one.0 == next.0)
                .map(|run| (run[0].0, Vec::from_iter(run.iter().map(|(_, id)| id.clone())))),
        );
        if groups.is_empty() {
            groups.push((call.only_account()?, Vec::new()));
        }
        let mut listing = Listing::default();
        for (account, ids) in groups {
            if !matches!(self, Self::Read { .. } | Self::Thread { .. } | Self::Save { .. }) {
                account.check_writable()?;
            }
            with_mailbox!(call, account, |mailbox| Visit { call, account, mailbox }.run(
                self,
                &ids,
                &mut listing
            )?);
        }
        Ok(listing)
    }
}

fn search(call: &Call<'_>, search: &Search, paging: &Paging) -> Result<Listing> {
    let (end, mut found) = (usize::from(paging.limit) * usize::from(paging.page), Vec::new());
    // Several accounts' messages are merged by their times, so none can be passed over.
    let is_alone = call.accounts.len() == 1;
    let search = &Search {
        passed_over: if is_alone { end - usize::from(paging.limit) } else { 0 },
        ..search.clone()
    };
    for &account in &call.accounts {
        found.extend(
            with_mailbox!(call, account, |mailbox| mailbox.search(search, end + 1)?)
                .into_iter()
                .map(|summary| (account, summary)),
        );
    }
    if !is_alone {
        found.sort_by_key(|(_, summary)| std::cmp::Reverse(summary.time));
    }
    let (mut listing, mut ids) = (Listing::default(), call.ids()?);
    for (account, mail) in found.iter().take(end).skip(end - usize::from(paging.limit)) {
        let id = ids.shorten(&account.name(), &mail.id)?;
        let is_own = mail.from.to_lowercase().trim_end_matches('>').rsplit('<').next()
            == Some(&account.address().to_lowercase());
        let person = if is_own { format!("to {}", mail.to) } else { mail.from.clone() };
        let marks = String::from_iter(
            [(mail.is_unread, " (unread)"), (mail.has_attachments, " (attachments)")]
                .iter()
                .filter(|mark| mark.0)
                .map(|mark| mark.1),
        );
        let row = json!({"id": id, "account": account.name(), "time": mail.time, "from": mail.from, "to": mail.to, "subject": mail.subject,
            "unread": mail.is_unread, "attachments": mail.has_attachments});
        listing.item(
            &format!(
                "{id} {} {} | {}{marks}",
                &local(mail.time)[..14],
                brief(&person, 30),
                brief(&mail.subject, 30)
            ),
            row,
        );
    }
    listing.end_page(paging, found.len() > end);
    Ok(listing)
}

impl<M: Mailbox> Visit<'_, M> {
    fn run(&self, action: &Action, ids: &[String], listing: &mut Listing) -> Result<()> {
        let (from, files, first) =
            (self.account.address(), self.call.files, ids.first().map(String::as_str));
        match (action, first) {
            (Action::Read { all, .. }, _) => self.read(ids, *all, listing)?,
            (Action::Thread { all, .. }, Some(id)) => {
                self.read(&self.mailbox.thread(id)?, *all, listing)?
            }
            (Action::Save { out, .. }, _) => {
                ids.iter().try_for_each(|id| self.save(id, out, listing))?
            }
            (Action::Draft(writing), _) => {
                *listing = self.draft(&Letter::new(from).with(writing, files)?, None)?
            }
            (Action::Reply { writing, all, send, .. }, Some(id)) => {
                let letter = Letter::reply(from, &message::parse(&self.mailbox.raw(id)?)?, *all)?
                    .with(writing, files)?;
                *listing =
                    if *send { self.send(letter, first)? } else { self.draft(&letter, first)? };
            }
            (Action::Send { writing, .. }, None) => {
                *listing = self.send(Letter::new(from).with(writing, files)?, None)?
            }
            (Action::Send { writing, .. }, Some(id)) => {
                if !writing.is_empty() || !self.mailbox.is_draft(id)? {
                    return Err(Problem::new(
                        "Only a draft can be sent by its id, and only as it is",
                    )
                    .hint("To answer a message: alcove mail reply ID --body \"...\" --send"));
                }
                *listing = self.send(
                    Letter::of_draft(from, &message::parse(&self.mailbox.raw(id)?)?)?,
                    first,
                )?;
                self.mailbox.discard_draft(id).unwrap_or_else(|_| {
                    listing.note("Its draft could not be removed. Do not send that again.")
                });
            }
            (Action::Label { label, remove, .. }, _) => {
                ids.iter().try_for_each(|id| self.mailbox.label(id, label, !remove))?;
                listing.note(&format!(
                    "{} {label} on {}.",
                    if *remove { "Removed" } else { "Put" },
                    ids.len()
                ));
            }
            (Action::Archive { .. }, _) => {
                ids.iter().try_for_each(|id| self.mailbox.archive(id))?;
                listing.note(&format!("Archived {}.", ids.len()));
            }
            (Action::Search { .. } | Action::Thread { .. } | Action::Reply { .. }, _) => {}
        }
        Ok(())
    }

    fn short(&self, id: &str) -> Result<String> {
        self.call.ids()?.shorten(&self.account.name(), id)
    }

    fn read(&self, ids: &[String], is_whole: bool, listing: &mut Listing) -> Result<()> {
        for id in ids {
            let (raw, id) = (self.mailbox.raw(id)?, self.short(id)?);
            let mail = message::parse(&raw)?;
            let [from, to, cc] = [mail.from(), mail.to(), mail.cc()].map(message::people);
            let time =
                mail.date().and_then(|date| Timestamp::from_second(date.to_timestamp()).ok());
            let (subject, text) =
                (brief(mail.subject().unwrap_or_default(), 100), message::text(&mail, is_whole));
            let files = Vec::from_iter(
                message::attachments(&mail, false).into_iter().map(|file| file.name),
            );
            let attached = if files.is_empty() {
                String::new()
            } else {
                format!("{} (alcove mail save {id})", files.join(", "))
            };
            let fields = [
                ("From", &from),
                ("To", &to),
                ("Cc", &cc),
                ("Subject", &subject),
                ("Attached", &attached),
            ];
            let header = String::from_iter(
                fields
                    .iter()
                    .filter(|field| !field.1.is_empty())
                    .map(|(name, value)| format!("{name}: {value}\n")),
            );
            let body = clip(&text, (BODIES / ids.len()).max(SHORTEST_BODY), is_whole);
            let row = json!({"id": id, "time": time, "from": from, "to": to, "cc": cc, "subject": subject, "attachments": files, "text": text});
            listing.item(
                &format!("## {id} {}\n{header}\n{body}", time.map(local).unwrap_or_default()),
                row,
            );
        }
        Ok(())
    }

    fn save(&self, id: &str, folder: &str, listing: &mut Listing) -> Result<()> {
        let files = message::attachments(&message::parse(&self.mailbox.raw(id)?)?, false);
        if files.is_empty() {
            listing.note(&format!("{} has no attachments.", self.short(id)?));
        }
        files.iter().for_each(|file| {
            listing.attach(format!("{}/{}", folder.trim_end_matches('/'), file.name), &file.bytes)
        });
        Ok(())
    }
}
