//! Ends a reply that thinks too long, goes round in circles, or outruns a server's limit.

use std::ops::ControlFlow;

use alcove_protocol::{Delta, tokens};

/// A reply is looked over each time that it has grown by this many bytes.
const STRIDE: usize = 256;
/// It is a loop once it has repeated itself this often, and for this long.
const ROUNDS: usize = 4;
const SHORTEST_LOOP: usize = 3_000;

pub struct Watch {
    most_thinking: usize,
    most_output: usize,
    thinking: Part,
    text: Part,
    arguments: Part,
}

#[derive(Default)]
struct Part {
    content: String,
    /// How much of `content` has been counted, in bytes and in tokens.
    counted: (usize, usize),
}

impl Watch {
    /// Both in tokens.
    pub fn new(most_thinking: usize, most_output: usize) -> Self {
        // The server counts output exactly. Our estimate is only for one that ignores its limit.
        let most_output = most_output * 2;
        Self {
            most_thinking,
            most_output,
            thinking: Part::default(),
            text: Part::default(),
            arguments: Part::default(),
        }
    }

    pub fn see(&mut self, delta: Delta<'_>) -> ControlFlow<()> {
        let ran_away = match delta {
            Delta::Prefill { .. } => false,
            // One long piece has already arrived, and whatever comes with it may be good.
            Delta::Reasoning(piece) => {
                self.thinking.grow(piece)
                    && piece.len() < SHORTEST_LOOP
                    && (self.thinking.tokens() > self.most_thinking || self.thinking.loops())
            }
            Delta::Text(piece) => {
                let still_thinks = |text: &Part| {
                    text.content.trim_start().starts_with("<think>")
                        && !text.content.contains("</think>")
                };
                self.text.grow(piece)
                    && (self.text.loops()
                        || (self.text.tokens() > self.most_thinking && still_thinks(&self.text)))
            }
            // A file may repeat itself for good reason.
            Delta::Arguments(piece) => {
                self.arguments.grow(piece);
                false
            }
        };
        let output = self.thinking.tokens() + self.text.tokens() + self.arguments.tokens();
        if ran_away || output > self.most_output {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    }
}

impl Part {
    /// Whether it is time for another look.
    fn grow(&mut self, piece: &str) -> bool {
        self.content += piece;
        let new = &self.content[self.counted.0..];
        let is_due = new.len() >= STRIDE;
        if is_due {
            self.counted = (self.content.len(), self.counted.1 + tokens::estimate(new));
        }
        is_due
    }

    fn tokens(&self) -> usize {
        self.counted.1
    }

    fn loops(&self) -> bool {
        let text = self.content.as_str();
        let end = text.floor_char_boundary(text.len().saturating_sub(STRIDE));
        let earlier = text[..text.floor_char_boundary(text.len() - 1)].rfind(&text[end..]);
        earlier.map(|start| end - start).is_some_and(|period| {
            let span = (period * ROUNDS).max(SHORTEST_LOOP);
            let last = text.len().checked_sub(span).map(|start| &text.as_bytes()[start..]);
            last.is_some_and(|last| last[period..] == last[..span - period])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pieces_until_stopped(pieces: impl Iterator<Item = String>, most_thinking: usize) -> usize {
        let mut watch = Watch::new(most_thinking, 1_000_000);
        pieces
            .take(5_000)
            .take_while(|piece| watch.see(Delta::Reasoning(piece)).is_continue())
            .count()
    }

    #[test]
    fn a_loop_of_any_length_is_stopped_early_and_varied_thinking_only_at_its_cap() {
        let sentence = |number: usize| format!("Row {number} is é, so wait. ");
        for period in [1, 2, 7, 60] {
            let pieces = (0..50).chain((0..period).cycle()).map(sentence);
            assert!(pieces_until_stopped(pieces, usize::MAX) < 400, "{period}");
        }
        assert!(pieces_until_stopped(std::iter::repeat("!".to_owned()), usize::MAX) < 3_400);
        assert_eq!(pieces_until_stopped((0..).map(sentence), usize::MAX), 5_000);
        assert!((100..300).contains(&pieces_until_stopped((0..).map(sentence), 2_000)));
    }
}
