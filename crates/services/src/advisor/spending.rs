//! The caps. The ledger is the only account, so they hold across runs.

use alcove_gate::{Channel, Record};
use alcove_protocol::{Problem, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Caps, PURPOSE};

/// What the advisor has been sent.
pub(super) struct Spending {
    conversation: Vec<Record>,
    day: Vec<Record>,
}

pub fn in_dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.1 { format!("${amount:.3}") } else { format!("${amount:.2}") }
}

pub(super) fn cost(price: [f64; 2], [input, output]: [usize; 2]) -> f64 {
    (price[0] * input as f64 + price[1] * output as f64) / 1e6
}

fn total(records: &[Record]) -> f64 {
    records.iter().filter_map(|record| record.cost).fold(0.0, |sum, cost| sum + cost)
}

impl Spending {
    pub(super) fn read(channel: &Channel) -> Result<Self> {
        let mut records = channel.ledger().records()?;
        records.retain(|record| record.purpose == PURPOSE);
        let date = |time: Timestamp| time.to_zoned_datetime(TimeZone::system()).date();
        let today = date(Timestamp::now());
        let day = records.iter().filter(|record| date(record.time) == today).cloned().collect();
        records.retain(|record| record.conversation.as_deref() == channel.conversation());
        Ok(Self { conversation: records, day })
    }

    /// `most` is the most that the next call can cost, if that is known.
    pub(super) fn check_room(&self, caps: Caps, most: Option<f64>) -> Result<()> {
        let spans = [
            ("conversation", &self.conversation, caps.conversation, caps.conversation_calls),
            ("day", &self.day, caps.day, caps.day_calls),
        ];
        for (span, records, dollars, calls) in spans {
            let cap = match most {
                Some(most) if total(records) + most > dollars => in_dollars(dollars),
                None if records.len() >= calls => format!("{calls} calls"),
                _ => continue,
            };
            return Err(Problem::new(format!(
                "Another call could pass the advisor's cap of {cap} a {span}"
            ))
            .hint("The caps are under [advisor.caps] in the settings."));
        }
        Ok(())
    }

    pub(super) fn in_words(&self, is_priced: bool) -> String {
        match is_priced {
            true => format!(
                "{} in this conversation, {} today",
                in_dollars(total(&self.conversation)),
                in_dollars(total(&self.day))
            ),
            false => format!(
                "call {} in this conversation, and {} today",
                self.conversation.len(),
                self.day.len()
            ),
        }
    }
}
