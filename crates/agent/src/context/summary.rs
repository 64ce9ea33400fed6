//! The second stage of compaction: old steps give way to one message. Plain code carries over the
//! person's words, the changed files and the loaded skills, so no summary can lose them.

use alcove_protocol::{Message, Said, tokens};

use super::{markers, step_starts, total_cost};
use crate::tools::skill;

/// For the labels in the new first message.
const LABELS: usize = 120;
/// Between two of the person's messages.
const SEPARATOR: usize = 5;
const SHORTEST_CUT: usize = 100;
const CHANGED_FILES: usize = 200;

/// What must outlast the steps.
pub(crate) struct Keepsakes<'a> {
    /// Oldest first.
    pub persons_words: Vec<&'a str>,
    pub changed_files: Vec<&'a str>,
    pub situation: String,
}

/// The share of `room` that a summary may take.
pub(crate) fn allowance(room: usize) -> usize {
    (room / 5).min(2_000)
}

/// A context that costs at most about `room`. `save` keeps what has to be cut where the model can
/// find it, and returns that place.
pub(crate) fn rebuild(
    messages: &[Message],
    summary: &str,
    keepsakes: &Keepsakes<'_>,
    room: usize,
    mut save: impl FnMut(&str) -> Option<String>,
) -> Vec<Message> {
    let mut cut = |text: &str, budget: usize| {
        tokens::ends(text, budget, || {
            format!(
                "\n[Cut to fit.{}]\n",
                save(text).map(|place| format!(" The whole is in {place}")).unwrap_or_default()
            )
        })
    };
    let mut notes = vec![keepsakes.situation.clone()];
    if !summary.is_empty() {
        notes.push(format!(
            "Earlier steps were removed to save space. Go on from these notes on them:\n{}",
            cut(summary, allowance(room))
        ));
    }
    if !keepsakes.changed_files.is_empty() {
        notes.push(format!(
            "Files changed so far: {}",
            cut(&keepsakes.changed_files.join(", "), CHANGED_FILES.min(room / 10))
        ));
    }
    let mut left = room.saturating_sub(LABELS + tokens::estimate(&notes.concat()));

    let wanted: usize =
        keepsakes.persons_words.iter().map(|words| tokens::estimate(words) + SEPARATOR).sum();
    // The last step comes before the person's older words: the model has yet to see its result.
    let for_last_step = (left / 2).max(left.saturating_sub(wanted));
    let last_step = step_starts(messages).next().filter(|&(_, cost)| cost <= for_last_step);
    let spare = left.saturating_sub(wanted).min(room / 4);
    let tail = step_starts(messages).take_while(|&(_, cost)| cost <= spare).last().or(last_step);
    let (older, tail) = messages.split_at(tail.map_or(messages.len(), |(start, _)| start));
    left -= total_cost(tail);

    let in_tail = tail
        .iter()
        .filter(|message| matches!(message, Message::User(said) if !said.text.is_empty()))
        .count();
    let words = &keepsakes.persons_words[..keepsakes.persons_words.len().saturating_sub(in_tail)];
    // Long messages are cut alike, so that one pasted document pushes out no short instruction.
    let longest =
        fair_share(words.iter().map(|words| tokens::estimate(words) + SEPARATOR).collect(), left)
            .max(SHORTEST_CUT.min(left))
            .saturating_sub(SEPARATOR);
    let mut words: Vec<_> = words.iter().map(|words| cut(words, longest)).collect();
    let text = words.pop().unwrap_or_default();
    let earlier = words.join("\n---\n");
    left = left.saturating_sub(tokens::estimate(&text));
    if !earlier.is_empty() {
        let earlier = cut(&earlier, left);
        left = left.saturating_sub(tokens::estimate(&earlier));
        notes.insert(1, format!("The user's earlier messages, oldest first:\n{earlier}"));
    }

    let mut head = vec![markers::neutralised(Message::User(Said {
        images: Vec::new(),
        text,
        note: notes.join("\n\n").trim().to_owned(),
    }))];
    for (name, result) in skill::loaded(messages) {
        let step = skill::as_step(&name, result);
        if older.contains(&step[1]) && total_cost(&step) <= left {
            left -= total_cost(&step);
            head.extend(step);
        }
    }
    [&head, tail].concat()
}

/// The most that any one of `costs` may be, for all to fit in `room`.
fn fair_share(mut costs: Vec<usize>, mut room: usize) -> usize {
    costs.sort_unstable();
    for (position, &cost) in costs.iter().enumerate() {
        let share = room / (costs.len() - position);
        if cost > share {
            return share;
        }
        room -= cost;
    }
    usize::MAX
}

/// Stands in for a summary when the model gives none: the last one, what the model said that it
/// would do, and its latest calls.
pub(crate) fn listing(messages: &[Message], last_summary: &str, budget: usize) -> String {
    let line =
        |text: &str, budget| markers::restore(tokens::prefix(text.trim(), budget)).into_owned();
    let mut remarks = messages.iter().filter_map(|message| match message {
        Message::Assistant(reply) if !reply.text.trim().is_empty() => Some(&reply.text),
        _ => None,
    });
    let (first, last) = (remarks.next(), remarks.next_back());
    let mut parts =
        Vec::from_iter((!last_summary.is_empty()).then(|| line(last_summary, budget / 3)));
    parts.extend(
        first
            .into_iter()
            .chain(last)
            .map(|remark| format!("You said: {}", line(remark, budget / 6))),
    );

    let mut left = budget.saturating_sub(tokens::estimate(&parts.concat()) + 20);
    let mut calls = Vec::new();
    let mut results = Vec::new();
    'steps: for message in messages.iter().rev() {
        match message {
            Message::Tool(result) => results.push(result),
            Message::Assistant(reply) => {
                for (call, result) in reply.calls.iter().rev().zip(results.drain(..)) {
                    let outcome = if result.failed {
                        "failed".to_owned()
                    } else {
                        line(result.text.lines().next().unwrap_or_default(), 16)
                    };
                    let entry = format!("{} {} -> {outcome}", call.name, line(&call.arguments, 40));
                    let Some(rest) = left.checked_sub(tokens::estimate(&entry) + 1) else {
                        break 'steps;
                    };
                    left = rest;
                    calls.push(entry);
                }
            }
            Message::User(_) => {}
        }
    }
    calls.extend((!calls.is_empty()).then(|| "Your latest calls:".to_owned()));
    parts.extend(calls.into_iter().rev());
    parts.join("\n")
}

#[cfg(test)]
mod tests {
    use alcove_protocol::{Reply, ToolCall, ToolResult};

    use super::*;

    #[test]
    fn any_conversation_comes_out_valid_within_its_room_and_with_the_persons_words() {
        let mut random = fastrand::Rng::with_seed(14);
        for round in 0..400 {
            let mut text = |mark: String| {
                let longest = [5, 60, 3000][random.usize(..3)];
                format!("{mark} {}", "word ".repeat(random.usize(..longest)))
            };
            let (mut messages, mut words) = (Vec::new(), Vec::new());
            for step in 0..round % 17 + 1 {
                if step % 5 == 0 {
                    words.push(text(format!("said{step}x")));
                    messages.push(Message::User(Said::by_person(&words[step / 5])));
                }
                let calls = vec![ToolCall::new("bash", text("{}".into())); 1];
                let result = ToolResult {
                    id: calls[0].id.clone(),
                    name: "bash".into(),
                    text: text("out".into()),
                    ..ToolResult::default()
                };
                messages.extend([
                    Message::Assistant(Reply {
                        text: text("plan".into()),
                        calls,
                        ..Reply::default()
                    }),
                    Message::Tool(result),
                ]);
            }
            let room = 1_000 + round * 37;
            let keepsakes = Keepsakes {
                persons_words: words.iter().map(String::as_str).collect(),
                changed_files: vec!["a.txt"],
                situation: String::new(),
            };
            let mut saved = String::new();
            let summary = listing(&messages, "", allowance(room));
            let rebuilt = rebuild(&messages, &summary, &keepsakes, room, |text| {
                saved += text;
                Some("FILE".into())
            });

            assert!(total_cost(&rebuilt) <= room, "round {round}");
            assert!(matches!(&rebuilt[0], Message::User(said) if said.note.contains("a.txt")));
            assert!(
                messages.ends_with(&rebuilt[1..])
                    && !matches!(rebuilt.get(1), Some(Message::Tool(_)))
            );
            let kept = format!("{rebuilt:?}");
            let all_fit = tokens::estimate(&words.concat()) < room / 4;
            assert!(
                words.iter().all(|said| kept.contains(said)
                    || (!all_fit && said.len() > 300 && saved.contains(said))),
                "round {round}"
            );
        }
    }
}
