//! Turn markers such as `<|im_end|>` in a file would become real control tokens. A zero-width
//! space after the first character makes them plain text, and is taken out of whatever the model
//! sends back, so an edit works whether or not the model copies it.

use std::borrow::Cow;
use std::sync::LazyLock;

use alcove_protocol::Message;
use regex::Regex;

const SPACER: char = '\u{200b}';

/// What follows the bracket and any spacers.
const ANGLED: &str = r"[|｜][^\s<>]{1,64}>|[a-z_]{1,32}\|>|/?(?:think|tool_call|tool_response|s|SYS)>|(?:start|end)_of_(?:turn|image)>|(?:seed:)?[bes]o[spt]>|/?(?:seed|minimax):\w{1,16}>|(?:SPECIAL|extra_id)_\d+>";
const SQUARE: &str =
    r"/?(?:INST|ARGS|gMASK|SYSTEM_PROMPT|THINK|TOOL_CALLS|TOOL_RESULTS|AVAILABLE_TOOLS)\]";

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(&format!(r"<{SPACER}*(?:{ANGLED})|\[{SPACER}*(?:{SQUARE})"))
        .expect("it is a valid pattern")
});

pub(crate) fn neutralise(text: &str) -> Cow<'_, str> {
    // Most text is spared the pattern, which takes a while to build.
    if !text.contains('<')
        && ![
            "INST]", "ARGS]", "gMASK]", "_PROMPT]", "THINK]", "[TOOL_", "/TOOL_", "_TOOLS]",
            "\u{200b}",
        ]
        .iter()
        .any(|part| text.contains(part))
    {
        return Cow::Borrowed(text);
    }
    MARKER.replace_all(text, |found: &regex::Captures<'_>| {
        format!("{}{SPACER}{}", &found[0][..1], &found[0][1..])
    })
}

pub(crate) fn restore(text: &str) -> Cow<'_, str> {
    if !text.contains(SPACER) {
        return Cow::Borrowed(text);
    }
    MARKER.replace_all(text, |found: &regex::Captures<'_>| found[0].replacen(SPACER, "", 1))
}

/// The model's own words too: a call that edits such a file holds the marker itself.
pub(crate) fn neutralised(mut message: Message) -> Message {
    let texts: Vec<&mut String> = match &mut message {
        Message::User(said) => vec![&mut said.text, &mut said.note],
        Message::Tool(result) => vec![&mut result.text],
        Message::Assistant(reply) => {
            let calls =
                reply.calls.iter_mut().flat_map(|call| [&mut call.name, &mut call.arguments]);
            [&mut reply.text, &mut reply.reasoning].into_iter().chain(calls).collect()
        }
    };
    for text in texts {
        if let Cow::Owned(safe) = neutralise(text) {
            *text = safe;
        }
    }
    message
}

#[cfg(test)]
mod tests {
    use super::*;

    const MARKERS: [&str; 8] = [
        "<|im_end|>",
        "<|im_start|>",
        "</think>",
        "</tool_response>",
        "<start_of_turn>",
        "[/INST]",
        "<｜end▁of▁sentence｜>",
        "[TOOL_CALLS]",
    ];

    #[test]
    fn no_marker_survives_and_any_text_comes_back_exactly() {
        let mut random = fastrand::Rng::with_seed(13);
        let pieces =
            [&MARKERS[..], &["<", "|", ">", "[", "\u{200b}", "|im_end|>", "a", " ", "<b>"]]
                .concat();
        for _ in 0..5000 {
            let text: String =
                (0..random.usize(..9)).map(|_| *random.choice(&pieces).unwrap()).collect();
            let safe = neutralise(&text);
            assert!(MARKERS.iter().all(|marker| !safe.contains(marker)), "{text}");
            assert_eq!(restore(&safe), text);
        }
        assert_eq!(neutralise("if a <b || c> d: x[0] <div>"), "if a <b || c> d: x[0] <div>");
    }
}
