//! A turn as a person follows it: the answer on standard output, all else on standard error.

use std::io::IsTerminal;

use alcove_protocol::{Compaction, Event, FileChange, ModelInfo, Outcome, ToolResult, Usage};
use serde_json::Value;

use super::progress::{Progress, width};
use super::{harmless, one_line, print, print_aside, say, show_changes, show_problem};

const RESULT_LINES: usize = 3;

pub struct View {
    progress: Progress,
    /// Text streams to a terminal as it comes. A pipe gets only what turns out to be the answer.
    streams: bool,
    dims: bool,
    /// The reply so far.
    text: String,
    reasoning_words: usize,
    meter: Meter,
}

/// Context use and cache hits, over the turn.
#[derive(Default)]
struct Meter {
    context: Option<(u64, usize)>,
    total: Usage,
}

impl Meter {
    fn add(&mut self, usage: Usage, window: usize) {
        self.context = Some((usage.prompt_tokens + usage.output_tokens, window));
        self.total += usage;
    }

    /// Says nothing of a cache that the server does not report.
    fn reading(&self) -> Option<String> {
        let (used, window) = self.context?;
        let share = (self.total.cached_tokens * 100)
            .checked_div(self.total.prompt_tokens)
            .filter(|&share| share > 0);
        let cache = share
            .map(|share| format!(", {share}% of prompts read from the cache"))
            .unwrap_or_default();
        Some(format!("Context: {used} of {window} tokens{cache}."))
    }
}

impl View {
    pub fn new() -> Self {
        Self {
            progress: Progress::new(),
            dims: super::has_colour(),
            streams: std::io::stdout().is_terminal(),
            text: String::new(),
            reasoning_words: 0,
            meter: Meter::default(),
        }
    }

    pub fn draw(&mut self, event: Event) {
        match event {
            Event::Notice { text } => self.aside(&text),
            Event::Counted { done, total } if self.progress.live && done < total => {
                self.progress.show(&format!("{done} of {total} done"))
            }
            Event::Counted { done, total } => {
                self.progress.wipe();
                // A log gets a line for each tenth.
                if total >= 20
                    && done.saturating_mul(10) / total
                        > done.saturating_sub(1).saturating_mul(10) / total
                {
                    print_aside(&format!("{done} of {total} done\n"));
                }
            }
            Event::Progress { label, done, total } => self.progress.advance(label, done, total),
            Event::Started { model, .. } => self.quietly(&describe(&model)),
            Event::Prefill { done, total } => {
                self.progress.show(&format!("Reading {done} of {total} tokens"))
            }
            Event::Reasoning { text } if self.text.is_empty() => {
                self.reasoning_words += text.matches([' ', '\n']).count();
                self.progress.show(&format!(
                    "Thinking: {} words. {}",
                    self.reasoning_words,
                    self.meter.reading().unwrap_or_default()
                ));
            }
            Event::Text { text } => self.stream(&text),
            Event::Retry { reason } => self.aside(&format!("{reason}. Trying again.")),
            Event::Reasoning { .. } => {}
            Event::Waiting { seconds } if self.progress.live && self.text.is_empty() => {
                self.progress.show(&format!("The model is working: {seconds} s"))
            }
            Event::Waiting { seconds } if seconds % 60 == 0 => {
                self.aside(&format!("The model is still working, after {seconds} s."))
            }
            Event::Waiting { .. } => {}
            Event::Usage { usage, window } => self.meter.add(usage, window),
            Event::Compacted { method, before, after } => {
                let how = match method {
                    Compaction::Masked => "old results were cleared",
                    Compaction::Summarised => "old steps were summarised",
                    Compaction::Listed => "old steps were cut down to a list",
                };
                self.quietly(&format!("Context compacted from {before} to {after} tokens: {how}."));
            }
            Event::Steered { .. } => self.quietly("Your message has reached the model."),
            Event::ToolCall { name, arguments, .. } => {
                self.aside(&one_line(&format!("> {name} {}", subject(&arguments)), width() - 1))
            }
            Event::ToolResult(result) => self.result(&result),
            Event::Sending { destination, purpose } => {
                self.aside(&format!("Leaving this machine, to {purpose}: {destination}"))
            }
            Event::Finished { outcome, conversation, changes } => {
                self.finish(&outcome, conversation.as_deref(), &changes)
            }
        }
    }

    fn stream(&mut self, piece: &str) {
        let piece = if self.text.is_empty() { piece.trim_start() } else { piece };
        self.text += piece;
        if self.streams {
            self.progress.wipe();
            print(&harmless(piece));
        } else {
            let recent =
                &self.text[self.text.floor_char_boundary(self.text.len().saturating_sub(60))..];
            self.progress.show(&format!("Writing: {recent}"));
        }
    }

    /// Ends the reply on the screen, which turned out not to be the answer.
    fn settle(&mut self) {
        self.progress.wipe();
        self.reasoning_words = 0;
        match std::mem::take(&mut self.text) {
            text if text.is_empty() || (self.streams && text.ends_with('\n')) => {}
            _ if self.streams => print("\n"),
            text => print_aside(&format!("{}\n", harmless(text.trim_end()))),
        }
    }

    fn aside(&mut self, text: &str) {
        self.settle();
        print_aside(&format!("{}\n", harmless(text)));
    }

    fn quietly(&mut self, text: &str) {
        self.settle();
        let (dim, normal) = if self.dims { ("\x1b[2m", "\x1b[0m") } else { ("", "") };
        print_aside(&format!("{dim}{}{normal}\n", harmless(text)));
    }

    /// The start of a result, or the end of a failure, which is where the reason is.
    fn result(&mut self, result: &ToolResult) {
        let lines: Vec<_> = result.text.lines().filter(|line| !line.trim().is_empty()).collect();
        let hidden = lines.len().saturating_sub(RESULT_LINES);
        let shown = if result.failed { &lines[hidden..] } else { &lines[..lines.len() - hidden] };
        for line in shown {
            self.quietly(&format!("  {}", one_line(line, width() - 3)));
        }
        if hidden > 0 {
            self.quietly(&format!("  ({hidden} more)"));
        }
    }

    fn finish(&mut self, outcome: &Outcome, conversation: Option<&str>, changes: &[FileChange]) {
        if let Some(answer) = outcome.answer() {
            // What has streamed to the screen is not printed again.
            let streamed = if self.streams { self.text.trim() } else { "" };
            let rest =
                answer.strip_prefix(streamed).unwrap_or(answer).trim_start_matches('\n').to_owned();
            self.text.retain(|_| self.streams);
            self.settle();
            if !rest.is_empty() {
                say(&rest);
            }
        }
        self.settle();
        if !changes.is_empty() {
            print_aside("\n");
            show_changes(changes);
        }
        match outcome.problem() {
            Some(problem) => show_problem(problem),
            None if *outcome == Outcome::Interrupted => self.aside("Stopped."),
            None => {}
        }
        self.meter.reading().into_iter().for_each(|reading| self.quietly(&reading));
        if let Some(id) = conversation {
            let unchanged = if changes.is_empty() { "No file changed. " } else { "" };
            self.quietly(&format!("{unchanged}To go on: alcove resume {id}"));
        }
    }
}

fn describe(model: &ModelInfo) -> String {
    let place = model.remote.as_ref().map_or("on this machine".to_owned(), |host| {
        format!("REMOTE: the conversation goes to {host}")
    });
    let window = model.window.map(|tokens| format!(", {tokens} tokens")).unwrap_or_default();
    format!("{}{window}, {place}", model.name)
}

/// The argument that says most about a call.
fn subject(arguments: &Value) -> String {
    let main = ["command", "path", "name", "question"]
        .iter()
        .find_map(|key| arguments[key].as_str())
        .or(arguments.as_str());
    main.unwrap_or_default().to_owned()
}
