//! Has the vision model write down a page, for a reader inside the sandbox.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use alcove_agent::Watch;
use alcove_documents::Transcript;
use alcove_protocol::{
    BrokerJob, Delta, Event, Finish, Image, Message, Model, ModelError, Problem, Request, Result,
    Said, tokens,
};

use super::Desk;
use crate::connect;
use crate::reading::Sight;

const INSTRUCTIONS: &str = include_str!("../../prompts/transcribe.md");
const BRIEFLY: &str = "Read the text on this page.";
/// All in tokens. A page gets about 150 dots an inch.
const LARGEST_PICTURE: usize = 2200;
const LONGEST_TRANSCRIPT: usize = 12_000;
const USUAL_WINDOW: u32 = 32_768;
const MOST_TRIES: u32 = 3;

/// The connections that are not in use. Holding them keeps Alcove's own engine up between pages.
#[derive(Default)]
pub(super) struct Eyes(Mutex<Vec<Box<dyn Model>>>);

fn window(model: &dyn Model) -> usize {
    model.info().window.unwrap_or(USUAL_WINDOW) as usize
}

impl Desk {
    fn with_model<T>(&self, work: impl FnOnce(&mut dyn Model) -> Result<T>) -> Result<T> {
        let idle = || self.eyes.0.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut model = match spare {
            Some(model) => model,
            None => {
                connect::model(
                    &self.app,
                    self.model.clone(),
                    self.grants.as_ref(),
                    self.conversation.as_deref(),
                )?
                .0
            }
        };
        let result = work(&mut *model);
        idle().push(model);
        result
    }

    pub(super) fn sight(&self) -> Result<Sight> {
        self.with_model(|model| match model.info() {
            info if info.vision => Ok(Sight {
                slots: info.slots,
                picture_tokens: LARGEST_PICTURE.min(window(model) / 4),
            }),
            info => Err(Problem::new(format!("{} cannot see images", info.name))
                .hint("Choose a vision model with --model, or leave out --vision.")),
        })
    }

    /// `layer` is the page's own text, and `label` names the page.
    pub(super) fn transcribe(
        &self,
        label: &str,
        image: &Image,
        layer: &str,
        job: &dyn BrokerJob,
    ) -> Result<Transcript> {
        self.with_model(|model| {
            (self.app.events)(Event::notice(format!("{} is reading {}.", model.info().name, tokens::prefix(label, 40))));
            let text = match tokens::prefix(layer, window(model) / 4).trim() {
                "" => "Transcribe the page.".to_owned(),
                layer => format!("The page's own text follows. Its characters are exact, but its order and tables may be wrong.\n\n{layer}\n\nTranscribe the page."),
            };
            // A model too small for tools is too small for boxes and labels.
let (system, text) = if model.info().native_tools { (INSTRUCTIONS.trim_end(), text) } else { ("", BRIEFLY.to_owned()) };
let used = tokens::estimate(system) + tokens::estimate(&text) + image.tokens;
            let messages = [Message::User(Said { images: vec![image.clone()], ..Said::by_person(text) })];
            let max_output = LONGEST_TRANSCRIPT.min(window(model).saturating_sub(used) * 9 / 10) as u32;
            let request = Request { system, messages: &messages, tools: &[], may_call: false, may_think: false, max_output };
            let mut tries = 1;
            loop {
                let mut runaway = Watch::new(LONGEST_TRANSCRIPT / 4, LONGEST_TRANSCRIPT);
                let mut watch = |delta: Delta<'_>| if job.is_abandoned() { ControlFlow::Break(()) } else { runaway.see(delta) };
                match model.complete(&request, &mut watch, &self.app.cancel) {
                    Ok(done) => return Ok(Transcript { text: done.reply.text, is_cut_off: done.finish == Finish::CutOff }),
                    Err(ModelError::Transient(_)) if tries < MOST_TRIES => self.app.cancel.sleep(Duration::from_secs(tries.into()))?,
                    Err(error) => return Err(error.into_problem()),
                }
                tries += 1;
            }
        })
    }
}
