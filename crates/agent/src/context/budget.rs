//! How the window is shared out.

use alcove_protocol::ModelInfo;
/// These models degrade past this, whatever they can take.
const LARGEST_WORKING_WINDOW: usize = 100_000;
const SMALLEST_WINDOW: usize = 2_048;
/// One refusal with no size in it is not enough to believe in less than this.
const SMALLEST_USUAL_WINDOW: usize = 8_000;
const LARGEST_RESERVE: usize = 12_000;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Budget {
    real: usize,
}

/// The most that one result can take in a window of this size.
pub fn page_tokens(window: Option<u32>) -> usize {
    Budget::new(window).results(1).1
}

impl Budget {
    pub(crate) fn new(window: Option<u32>) -> Self {
        Self { real: window.unwrap_or(ModelInfo::USUAL_WINDOW) as usize }
    }

    pub(crate) fn working(self) -> usize {
        self.real.min(LARGEST_WORKING_WINDOW)
    }

    /// The largest prompt that leaves room for a reply. Past it, the context is compacted.
    pub(crate) fn limit(self) -> usize {
        (self.real - (self.real / 5).min(LARGEST_RESERVE)).min(self.working() / 20 * 19)
    }

    /// What a reply can take after a prompt of `used` tokens. Some servers refuse to be asked for more.
    pub(crate) fn room_after(self, used: usize) -> usize {
        self.real.saturating_sub(used + self.real / 40).max(self.real / 16)
    }

    /// For one of a step's `calls`: a command's output, and a page of a file.
    pub(crate) fn results(self, calls: usize) -> (usize, usize) {
        let share = (self.working() / 4 / calls.max(1)).max(150);
        ((self.working() / 10).min(1_500).min(share), (self.working() / 6).min(8_000).min(share))
    }

    /// The server refused a prompt that we took for `used` tokens, and may have told its `window`.
    pub(crate) fn learn_from_overflow(&mut self, used: usize, window: Option<u32>) {
        let told = window.map(|tokens| tokens as usize).filter(|&tokens| tokens < self.real);
        self.real = told.unwrap_or(self.real);
        // A short prompt under a window that is news to us was refused for the reply's length.
        if used <= self.limit() && told.is_none_or(|tokens| used > tokens / 2) {
            self.real = used.max(SMALLEST_USUAL_WINDOW.min(self.real / 4 * 3));
        }
        self.real = self.real.max(SMALLEST_WINDOW);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prompt_at_the_limit_and_its_reply_fit_any_window() {
        for window in (2_048..1_100_000).step_by(997) {
            let budget = Budget::new(Some(window));
            let (limit, window) = (budget.limit(), window as usize);
            assert!(limit < 100_000 && limit + budget.room_after(limit) <= window);
            assert!(budget.room_after(limit) >= (window / 6).min(9_000));
        }
    }

    #[test]
    fn an_overflow_always_brings_the_limit_under_what_was_refused() {
        for told in [None, Some(8_192), Some(32_768), Some(900_000)] {
            let mut budget = Budget::new(None);
            budget.learn_from_overflow(9_000, told);
            assert!(budget.limit() < 9_000 && budget.limit() > 6_000);
        }
    }
}
