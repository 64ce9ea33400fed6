//! A turn as it scrolls by, above one line that is redrawn.

use std::time::Instant;

use alcove_protocol::{Event, ModelInfo, Outcome};
use alcove_runtime::size;
use unicode_truncate::UnicodeTruncateStr;

use super::markdown::{DIM, Look};
use crate::steps::Step;
use crate::terminal::{self, change_lines, harmless, one_line};

#[derive(Default)]
pub(super) struct Screen {
    /// The reply so far, and how much of it is on the screen.
    reply: String,
    printed: usize,
    activity: String,
    /// What the person is typing during the turn.
    pub typed: String,
    pub model: Option<ModelInfo>,
    context: Option<(u64, usize)>,
    /// When the reply's first token came.
    began: Option<Instant>,
    tokens_a_second: Option<f64>,
    /// How many requests of this conversation have left the machine.
    pub left: usize,
}

pub(super) fn look() -> Look {
    Look { has_colour: terminal::has_colour(), width: terminal::width().min(100) - 1 }
}

impl Screen {
    pub(super) fn status(&self) -> String {
        let mut parts = Vec::from_iter(self.model.iter().map(|model| model.name.clone()));
        parts.extend(
            self.context
                .map(|(used, window)| format!("context {}%", used * 100 / window.max(1) as u64)),
        );
        parts.extend(self.tokens_a_second.map(|speed| format!("{speed:.0} tokens/s")));
        parts.insert(
            0,
            match (self.model.as_ref().and_then(|model| model.remote.as_ref()), self.left) {
                (Some(host), _) => format!("REMOTE: all goes to {host}"),
                (None, 0) => "nothing has left this machine".to_owned(),
                (None, count) => format!("left this machine: {count}"),
            },
        );
        one_line(&parts.join(" · "), terminal::width() - 1)
    }

    pub(super) fn redraw(&self) {
        let room = terminal::width() - 2;
        let typed = harmless(&self.typed).replace('\n', "↵").replace('\t', " ");
        let line = match typed.unicode_truncate_start(room - 3).0 {
            "" if self.activity.is_empty() => String::new(),
            "" => look().styled(
                DIM,
                one_line(&format!("{} · Esc stops · {}", self.activity, self.status()), room)
                    .unicode_truncate(room)
                    .0,
            ),
            typed => format!("› {typed}"),
        };
        terminal::print(&format!("\r\x1b[K{line}"));
    }

    /// `text` is fit for the terminal already.
    fn print(&self, text: &str) {
        terminal::print(&format!("\r\x1b[K{text}\n"));
    }

    pub(super) fn aside(&self, text: &str) {
        self.print(&look().styled(DIM, &harmless(text)));
    }

    fn show(&self, markdown: &str) {
        if !markdown.trim().is_empty() {
            self.print(&format!("\n{}", look().render(markdown)));
        }
    }

    /// Prints the blocks that are whole. A blank line in a fence, or before an indent, ends none.
    fn stream(&mut self) {
        let rest = &self.reply[self.printed..];
        let ends_block = |at: &usize| {
            rest[..*at].matches("```").count().is_multiple_of(2)
                && rest[at + 2..].starts_with(|next: char| !next.is_whitespace())
        };
        if let Some(end) = rest.rmatch_indices("\n\n").map(|(at, _)| at).find(ends_block) {
            self.show(&rest[..end]);
            self.printed += end;
        }
        let recent = self.reply[self.printed..].trim().lines().next_back().unwrap_or_default();
        self.activity =
            recent[recent.floor_char_boundary(recent.len().saturating_sub(50))..].to_owned();
    }

    fn end_reply(&mut self) {
        self.show(&self.reply[self.printed..]);
        (self.reply, self.printed) = Default::default();
    }

    pub(super) fn begin(&mut self) {
        self.activity = "Starting".into();
        self.redraw();
    }

    pub(super) fn draw(&mut self, event: Event) {
        match event {
            Event::Started { model, .. } => {
                (self.model, self.activity) = (Some(model), "Working".into())
            }
            Event::Notice { text } => self.aside(&text),
            Event::Progress { label, done, total } => {
                self.activity =
                    format!("{label}: {}% of {}", done * 100 / total.max(1), size(total))
            }
            Event::Counted { done, total } => self.activity = format!("{done} of {total} done"),
            Event::Prefill { done, total } => {
                self.activity = format!("Reading {done} of {total} tokens")
            }
            Event::Waiting { seconds } => self.activity = format!("Working for {seconds} s"),
            Event::Reasoning { .. } => {
                (self.activity, self.began) =
                    ("Thinking".into(), self.began.or(Some(Instant::now())))
            }
            Event::Text { text } => {
                self.began.get_or_insert_with(Instant::now);
                self.reply += &text;
                self.stream();
            }
            Event::Usage { usage, window } => {
                let seconds = self
                    .began
                    .take()
                    .map(|began| began.elapsed().as_secs_f64())
                    .filter(|seconds| *seconds > 0.2);
                self.tokens_a_second = seconds
                    .map(|seconds| usage.output_tokens as f64 / seconds)
                    .or(self.tokens_a_second);
                self.context = Some((usage.prompt_tokens + usage.output_tokens, window));
            }
            Event::Retry { reason } => {
                (self.reply, self.printed) = Default::default();
                self.aside(&format!("{reason}. Trying again."));
            }
            Event::Compacted { before, after, .. } => {
                self.context = self.context.map(|(_, window)| (after as u64, window));
                self.aside(&format!("Compacted the context from {before} to {after} tokens."));
            }
            Event::Steered { .. } => {
                self.end_reply();
                self.aside("Your message has reached the model.");
            }
            Event::ToolCall { name, arguments, .. } => {
                self.end_reply();
                self.activity = "Working".into();
                self.aside(&format!("  • {}", Step::of(&name, &arguments).title));
            }
            Event::ToolResult(result) if result.failed => {
                let reason = result
                    .text
                    .lines()
                    .rfind(|line| !line.starts_with('[') && !line.trim().is_empty())
                    .or(result.text.lines().next());
                self.aside(&format!(
                    "    {}",
                    one_line(reason.unwrap_or("It failed."), terminal::width() - 5)
                ));
            }
            Event::ToolResult(_) => {}
            Event::Sending { destination, purpose } => {
                self.left += 1;
                self.print(&harmless(&format!(
                    "  ↗ Leaving this machine, to {purpose}: {destination}"
                )));
            }
            Event::Finished { outcome, changes, .. } => {
                if let Some(answer) = outcome.answer() {
                    self.reply = answer
                        .strip_prefix(self.reply[..self.printed].trim())
                        .unwrap_or(answer)
                        .to_owned();
                    self.printed = 0;
                }
                self.end_reply();
                if !changes.is_empty() {
                    self.print(&format!(
                        "\nChanged files (/undo takes them back):\n{}",
                        change_lines(&changes).trim_end()
                    ));
                }
                outcome
                    .problem()
                    .into_iter()
                    .for_each(|problem| self.print(&harmless(&format!("\n{problem}"))));
                (outcome == Outcome::Interrupted).then(|| self.aside("Stopped."));
                self.activity.clear();
            }
        }
        self.redraw();
    }
}
