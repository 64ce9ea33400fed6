//! A question to a stronger model: chosen, masked, shown, sent, and unmasked again.

mod brief;
mod file_names;
mod settings;
mod spending;
mod wire;

use std::sync::Arc;

use alcove_gate::{Channel, Errand, Keys, Need, Request};
use alcove_pii::{Placeholders, Scanner};
use alcove_protocol::{Advisor, Consultation, Event, EventSink, Mark, Problem, Result, tokens};

use crate::Local;
use brief::Brief;
pub use settings::{Caps, Provider, Settings};
use spending::Spending;
pub use spending::in_dollars;

pub const FEATURE: &str = "advisor";
const PURPOSE: &str = "ask the advisor";
const OPENING: &str = include_str!("../../prompts/advisor.md");
const MOST_TOKENS: usize = 6_000;
/// For the estimate: 400 words, and some thinking.
const USUAL_OUTPUT: usize = 2_000;

pub struct CloudAdvisor {
    pub settings: Settings,
    pub channel: Channel,
    pub keys: Keys,
    pub local: Arc<dyn Local>,
    pub open_scanner: Box<dyn Fn() -> Result<Scanner> + Send>,
    pub events: EventSink,
    pub memory: Memory,
}

/// What lasts from one call to the next.
#[derive(Default)]
pub struct Memory {
    scanner: Option<Scanner>,
    placeholders: Placeholders,
}

impl Advisor for CloudAdvisor {
    fn consult(&mut self, consultation: &Consultation<'_>) -> Result<String> {
        self.ask(consultation).inspect_err(|problem| {
            if !problem.cause.starts_with("Nothing was sent") {
                (self.events)(Event::notice(format!("No advice: {problem}")));
            }
        })
    }
}

impl CloudAdvisor {
    fn ask(&mut self, consultation: &Consultation<'_>) -> Result<String> {
        self.channel.check_clearable(&Need::Routine)?;
        let (price, spending) = (self.settings.known_price(), Spending::read(&self.channel)?);
        let cost = |text: &str, output| {
            price.map(|price| spending::cost(price, [tokens::estimate(text), output]))
        };
        spending.check_room(self.settings.caps, cost("", wire::MOST_OUTPUT))?;

        let mut brief = Brief::of(consultation)?;
        let (chosen, need) = self.choose(&mut brief)?;
        let masked = self.mask(&chosen, &brief.evidence)?;
        let text = tokens::prefix(&format!("{OPENING}{masked}"), MOST_TOKENS).to_owned();
        let marks = self.memory.placeholders.within(&text);
        let marks = marks.map(|(place, value)| Mark {
            place,
            label: format!("stands for {value}, which stays here"),
        });
        let estimate = match cost(&text, USUAL_OUTPUT).zip(cost(&text, wire::MOST_OUTPUT)) {
            Some((usual, most)) => {
                format!("about {}, at most {}", in_dollars(usual), in_dollars(most))
            }
            None => format!("an unknown price for {} tokens", tokens::estimate(&text)),
        };
        (self.events)(Event::notice(format!(
            "A question for {}: {estimate}.",
            self.settings.model
        )));
        let errand = Errand {
            purpose: PURPOSE.into(),
            marks: marks.collect(),
            text,
            need,
            cost: Some(estimate),
            is_editable: true,
        };

        let key = self.keys.load(&self.settings.key_name())?;
        let permit = self.channel.clear_one(errand, |text| {
            let cost = cost(text, wire::MOST_OUTPUT);
            spending.check_room(self.settings.caps, cost)?;
            let gist = text
                .split_once("# The question\n")
                .map_or(text, |(_, rest)| rest)
                .lines()
                .next()
                .unwrap_or_default();
            Ok(Request {
                cost,
                gist: gist.to_owned(),
                ..wire::request(&self.settings, key.clone(), text)
            })
        })?;
        let reply = permit.send()?.successful()?;
        let advice = wire::advice(self.settings.provider, &reply)?;
        let paid = price.zip(advice.tokens).map(|(price, tokens)| spending::cost(price, tokens));
        paid.map(|paid| reply.settle(paid)).transpose()?;
        let (paid, so_far) = (
            paid.map_or("an unknown amount".to_owned(), in_dollars),
            Spending::read(&self.channel)?,
        );
        (self.events)(Event::notice(format!(
            "The advice cost {paid}: {}.",
            so_far.in_words(price.is_some())
        )));
        match (self.memory.placeholders.restore(advice.text.trim()), advice.is_cut_off) {
            (text, _) if text.is_empty() => {
                Err(Problem::new("The advisor declined, or said nothing"))
            }
            (text, true) => Ok(text + "\n[The advisor did not finish.]"),
            (text, false) => Ok(text),
        }
    }

    /// Masking cannot see a business secret, so the person's own text goes only if they read it first.
    fn choose(&self, brief: &mut Brief) -> Result<(String, Need)> {
        if self.channel.always_asks() {
            return Ok((brief.with(&brief.evidence), Need::Routine));
        }
        let copies = self.local.copies_in(&[&brief.question, &brief.errors])?;
        let need = if copies[0].is_empty() || !self.channel.is_attended() {
            brief.question = brief::without(&brief.question, &copies[0]);
            Need::Routine
        } else {
            Need::Doubtful("the question quotes your files or mail".into())
        };
        Ok((
            brief
                .with(&brief::section("Latest errors", &brief::without(&brief.errors, &copies[1]))),
            need,
        ))
    }

    /// A name may be known for one only by the `evidence`, so that is read along even if it stays here.
    fn mask(&mut self, text: &str, evidence: &str) -> Result<String> {
        let scanner = match &mut self.memory.scanner {
            Some(scanner) => scanner,
            empty => empty.insert((self.open_scanner)()?),
        };
        let read = format!("{}{evidence}", text.strip_suffix(evidence).unwrap_or(text));
        let mut findings = scanner.scan(&[&read], self.channel.cancel())?.concat();
        findings.retain(|finding| finding.place.start < text.len());
        findings
            .iter_mut()
            .for_each(|finding| finding.place.end = finding.place.end.min(text.len()));
        findings.extend(file_names::findings(text, &self.local.paths()));
        Ok(self.memory.placeholders.mask(text, &alcove_pii::merged(findings)))
    }
}
