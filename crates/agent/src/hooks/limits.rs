//! A turn's budget of steps, tokens and time.

use std::time::Duration;

use alcove_protocol::{Effort, Problem};

use super::Spent;

#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// Requests to the model.
    pub steps: u32,
    /// Prompt and output tokens, summed over the requests.
    pub tokens: Option<u64>,
    pub time: Option<Duration>,
    /// Sets how long one reply may think.
    pub effort: Effort,
}

impl Default for Limits {
    fn default() -> Self {
        Self { steps: 300, tokens: None, time: None, effort: Effort::default() }
    }
}

impl Limits {
    pub(crate) fn thinking(&self) -> usize {
        match self.effort {
            Effort::Off | Effort::Low => 4_096,
            Effort::Medium => 10_240,
            Effort::High => 32_768,
        }
    }

    pub(crate) fn reached(&self, spent: Spent) -> Option<Problem> {
        let (limit, flag) = if spent.requests >= self.steps {
            (format!("{} step(s)", self.steps), "--max-steps")
        } else if let Some(tokens) = self.tokens.filter(|&tokens| spent.tokens >= tokens) {
            (format!("{tokens} tokens"), "--max-tokens")
        } else {
            (
                format!("{} s", self.time.filter(|&time| spent.time >= time)?.as_secs_f64()),
                "--max-time",
            )
        };
        Some(
            Problem::new(format!("The turn reached its limit of {limit}"))
                .hint(format!("{flag} allows more.")),
        )
    }

    /// Comes when a tenth is left, or three steps at the rate so far.
    pub(super) fn warning(&self, spent: Spent) -> Option<String> {
        let requests = f64::from(spent.requests);
        let shares = [
            Some(requests / f64::from(self.steps)),
            self.tokens.map(|tokens| spent.tokens as f64 / tokens as f64),
            self.time.map(|time| spent.time.div_duration_f64(time)),
        ];
        let share = shares.into_iter().flatten().fold(0.0, f64::max);
        let steps_left = (requests * (1.0 - share) / share).round().max(1.0);
        (share >= 0.9 || (share >= 0.5 && steps_left <= 3.0))
            .then(|| format!("Your budget ends in about {steps_left} step(s). Save what you have, then answer with what is done and what is not."))
    }
}
