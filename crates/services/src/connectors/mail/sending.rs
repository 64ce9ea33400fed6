//! Drafts, and mail that goes out.

use std::cell::RefCell;

use alcove_protocol::Result;
use alcove_store::Dealing;
use serde_json::json;

use super::letter::Letter;
use super::mailbox::{Mailbox, Search};
use super::{GRANT, Visit, message};
use crate::connectors::listing::Listing;
use crate::connectors::outward;

impl<M: Mailbox> Visit<'_, M> {
    pub(super) fn draft(&self, letter: &Letter, parent: Option<&str>) -> Result<Listing> {
        let id = self.short(&self.mailbox.save_draft(letter, parent)?)?;
        let row = json!({"id": id, "to": letter.recipients(), "subject": letter.subject});
        Ok(Listing::done(
            Dealing::Drafted(format!(
                "Saved in the drafts as {id}, and not sent: {}",
                letter.gist()
            )),
            row,
        ))
    }

    pub(super) fn send(&self, letter: Letter, parent: Option<&str>) -> Result<Listing> {
        let (errand, last) =
            (outward("send mail", GRANT, letter.shown(), true), RefCell::new(letter.clone()));
        let compose = |text: &str| {
            last.replace(letter.as_in(text)?);
            self.mailbox.outgoing(&last.borrow(), parent)
        };
        // Gmail may replace a message's id, so it is known by its words.
        let is_in_sent = |since| {
            let (search, letter) = (
                Search { folder: Some("sent".into()), after: Some(since), ..Search::default() },
                last.borrow(),
            );
            for sent in self
                .mailbox
                .search(&search, 20)?
                .iter()
                .filter(|sent| sent.subject == letter.subject)
            {
                let sent =
                    Letter::of_draft(&letter.from, &message::parse(&self.mailbox.raw(&sent.id)?)?)?;
                if letter.is_same_as(&sent) {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        let done = self.call.act(
            self.account,
            errand,
            compose,
            |permit| self.mailbox.deliver(permit),
            is_in_sent,
        )?;
        let sent = last.borrow();
        let remark = if sent.shown() == letter.shown() { "" } else { " The user edited it first." };
        Ok(done.report(
            Dealing::Mailed,
            &format!("Sent: {}.{remark}", sent.gist()),
            json!({"sent": true, "to": sent.recipients(), "subject": sent.subject}),
        ))
    }
}
