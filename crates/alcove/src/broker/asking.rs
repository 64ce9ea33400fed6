//! Puts one question to the model, in a fresh context, for a command inside the sandbox.

use std::ops::ControlFlow;
use std::sync::Mutex;
use std::time::Duration;

use alcove_agent::Watch;
use alcove_protocol::{
    Answer, BrokerJob, Capacity, Delta, Finish, Message, Model, ModelError, ModelInfo, Problem,
    Question, Request, Result, Said, locked, tokens,
};

use super::Desk;
use crate::connect;

const MOST_TRIES: u32 = 3;

/// The connections that are not in use. Holding them keeps Alcove's own engine up between questions.
#[derive(Default)]
pub(super) struct Connections(Mutex<Vec<Box<dyn Model>>>);

impl Desk {
    pub(super) fn connect(&self) -> Result<Box<dyn Model>> {
        let choice = locked(&self.model).clone();
        let conversation = self.tools.as_ref().map(|tools| &*tools.conversation);
        Ok(connect::model(
            &self.app,
            choice,
            self.tools.as_ref().map(|tools| &tools.grants),
            connect::Asker::Aside(conversation),
        )?
        .0)
    }

    fn with_model<T>(&self, work: impl FnOnce(&mut dyn Model) -> Result<T>) -> Result<T> {
        let idle = || locked(&self.connections.0);
        let spare = idle().pop();
        let mut model = spare.map_or_else(|| self.connect(), Ok)?;
        let result = work(&mut *model);
        idle().push(model);
        result
    }

    /// Each job begins by asking this.
    pub(super) fn capacity(&self) -> Result<Capacity> {
        self.app.answers().drop_old();
        self.with_model(|model| {
            let info = model.info().clone();
            Ok(Capacity {
                window: info.window.unwrap_or(ModelInfo::USUAL_WINDOW) as usize,
                model: info,
            })
        })
    }

    /// An answer that must fit a schema is kept, so that a job that was stopped need not ask again.
    pub(super) fn ask(&self, question: &Question, job: &dyn BrokerJob) -> Result<Answer> {
        self.with_model(|model| {
            let key = question.schema.is_some().then(|| {
                serde_json::to_string(&(&model.info().name, question)).unwrap_or_default()
            });
            if let Some(text) = key.as_ref().and_then(|key| self.app.answers().recall(key)) {
                return Ok(Answer { text, is_cut_off: false });
            }
            let answer = self.generate(model, question, job)?;
            if let Some(key) =
                key.filter(|_| serde_json::from_str::<serde_json::Map<_, _>>(&answer.text).is_ok())
            {
                self.app.answers().keep(&key, &answer.text)?;
            }
            self.main.keep_cached(model, tokens::estimate(&question.text), &self.app.cancel);
            Ok(answer)
        })
    }

    fn generate(
        &self,
        model: &mut dyn Model,
        question: &Question,
        job: &dyn BrokerJob,
    ) -> Result<Answer> {
        let messages = [Message::User(Said {
            images: question.images.clone(),
            ..Said::by_person(&question.text)
        })];
        let request = Request {
            system: &question.system,
            messages: &messages,
            tools: &[],
            may_call: false,
            may_think: false,
            max_output: question.max_output,
            schema: question.schema.as_ref(),
        };
        for tries in 1.. {
            let mut runaway =
                Watch::new(question.max_output as usize, question.max_output as usize);
            let mut watch = |delta: Delta<'_>| {
                if job.is_abandoned() { ControlFlow::Break(()) } else { runaway.see(delta) }
            };
            match model.complete(&request, &mut watch, &self.app.cancel) {
                Ok(done) => {
                    return Ok(Answer {
                        text: done.reply.text,
                        is_cut_off: done.finish == Finish::CutOff,
                    });
                }
                Err(ModelError::Transient(_)) if tries < MOST_TRIES && !job.is_abandoned() => {
                    self.app.cancel.sleep(Duration::from_secs(tries.into()))?
                }
                Err(error) => return Err(error.into_problem()),
            }
        }
        Err(Problem::new("The model did not answer"))
    }
}
