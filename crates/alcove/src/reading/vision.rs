//! Has the vision model write down a page.

use alcove_documents::{Document, Page, Region, Transcript};
use alcove_protocol::{Answer, BrokerRequest, Capacity, Problem, Question, Result, tokens};
use alcove_sandbox::ask_harness;

const INSTRUCTIONS: &str = include_str!("../../prompts/transcribe.md");
/// A model too small for tools is too small for boxes and labels.
const BRIEFLY: &str = "Read the text on this page.";
/// All in tokens. A page gets about 150 dots an inch.
const LARGEST_PICTURE: usize = 2200;
const LONGEST_TRANSCRIPT: usize = 12_000;

pub(super) fn capacity() -> Result<Capacity> {
    match ask_harness::<Capacity>(&BrokerRequest::Capacity)? {
        capacity if capacity.model.vision => Ok(capacity),
        Capacity { model, .. } => Err(Problem::new(format!("{} cannot see images", model.name))
            .hint("Choose a vision model with --model, or leave out --vision.")),
    }
}

/// A page that is not a picture, as a sheet is not, stays as it was read.
pub(super) fn transcribed(
    document: &Document,
    number: usize,
    page: Page,
    capacity: &Capacity,
) -> Result<Page> {
    if !document.is_drawn(&page) {
        return Ok(page);
    }
    let image =
        match document.picture(number, Region::WHOLE, LARGEST_PICTURE.min(capacity.window / 4)) {
            Ok(image) => image,
            Err(problem) => return Ok(Page { unread: Some(problem), ..page }),
        };
    let (system, text) = match tokens::prefix(&page.text_layer(), capacity.window / 4).trim() {
        _ if !capacity.model.native_tools => ("", BRIEFLY.to_owned()),
        "" => (INSTRUCTIONS, "Transcribe the page.".to_owned()),
        layer => (
            INSTRUCTIONS,
            format!(
                "The page's own text follows. Its characters are exact, but its order and tables may be wrong.\n\n{layer}\n\nTranscribe the page."
            ),
        ),
    };
    let room = capacity
        .window
        .saturating_sub(tokens::estimate(system) + tokens::estimate(&text) + image.tokens);
    let question = Question {
        system: system.trim_end().to_owned(),
        text,
        images: vec![image],
        schema: None,
        max_output: LONGEST_TRANSCRIPT.min(room * 9 / 10) as u32,
    };
    let Answer { text, is_cut_off } = ask_harness(&BrokerRequest::Ask(question))?;
    Ok(Transcript { text, is_cut_off }.into_page(page))
}
