use std::borrow::Cow;

use alcove_gate::Link;
use alcove_protocol::{
    Cancel, Completion, Delta, Effort, Model, ModelError, ModelInfo, OnDelta, Request, Result,
    Tuning,
};

use crate::discover::{self, Dialect, Profile, Wanted};
use crate::stream::Prompt;
use crate::{actions, errors, ollama, openai};

/// A model on a server, behind the same interface whether or not its template knows tools.
pub struct Server {
    link: Link,
    profile: Profile,
    tuning: Tuning,
}

impl Server {
    /// `tune` is given the model's name once that is known.
    pub fn connect(
        mut link: Link,
        wanted: Wanted<'_>,
        tune: impl FnOnce(&str) -> Tuning,
    ) -> Result<Self> {
        let profile = discover::profile(&mut link, wanted).map_err(ModelError::into_problem)?;
        if let Some(path) = profile.pulse.clone() {
            link.check_pulse_at(&path);
        }
        let mut tuning = tune(profile.base.as_ref().unwrap_or(&profile.info.name));
        if !profile.info.native_tools {
            tuning.sampling.get_or_insert(actions::SAMPLING);
        }
        Ok(Self { link, profile, tuning })
    }

    /// The kind of server, for messages.
    pub fn kind(&self) -> &'static str {
        match self.profile.dialect {
            Dialect::LlamaServer => "llama-server",
            Dialect::Vllm => "vLLM",
            Dialect::Sglang => "SGLang",
            Dialect::LmStudio => "LM Studio",
            Dialect::Ollama { .. } => "Ollama",
            Dialect::Unknown => "an OpenAI-compatible server",
        }
    }

    fn tuning_for(&self, request: &Request<'_>) -> Cow<'_, Tuning> {
        let usual = &self.tuning;
        // Other efforts are written at the top of the prompt, and a summary is not worth the cache.
        let would_lose_cache = !request.may_call
            && !request.tools.is_empty()
            && usual.effort.is_some_and(|effort| effort != Effort::Medium);
        if request.may_think || would_lose_cache {
            return Cow::Borrowed(usual);
        }
        let mut plain =
            Tuning { sampling: usual.plain_sampling.or(usual.sampling), ..usual.clone() };
        plain.template_arguments.insert("enable_thinking".into(), false.into());
        // What is copied from a text must not vary, nor be penalised for repeating that text.
        if request.tools.is_empty() {
            plain.sampling = Some(actions::SAMPLING);
        }
        // A server that we know nothing of may refuse to be told.
        if self.profile.dialect != Dialect::Unknown {
            plain.effort = Some(Effort::Off);
        }
        Cow::Owned(plain)
    }

    fn generate(
        &mut self,
        prompt: &Prompt<'_>,
        on_delta: OnDelta<'_>,
    ) -> Result<Completion, ModelError> {
        let is_ollama = matches!(self.profile.dialect, Dialect::Ollama { .. });
        let body = if is_ollama { ollama::body } else { openai::body }(
            prompt,
            &self.profile,
            &self.tuning_for(&prompt.request),
        );
        let response = self.link.converse(&self.profile.chat_path, body)?;
        if !response.is_success() {
            return Err(errors::from_response(&self.link, response));
        }
        let read = if is_ollama { ollama::read_reply } else { openai::read_reply };
        read(&mut { response }, on_delta).map_err(|error| errors::redacted(&self.link, error))
    }
}

impl Model for Server {
    fn info(&self) -> &ModelInfo {
        &self.profile.info
    }

    /// The link watches for Ctrl-C itself.
    fn complete(
        &mut self,
        request: &Request<'_>,
        on_delta: OnDelta<'_>,
        _: &Cancel,
    ) -> Result<Completion, ModelError> {
        if self.profile.info.native_tools || request.tools.is_empty() {
            return self.generate(
                &Prompt { request: *request, schema: request.schema.cloned() },
                on_delta,
            );
        }
        let messages = actions::as_plain_turns(request.messages);
        let prompt = Prompt {
            request: Request { messages: &messages, tools: &[], ..*request },
            schema: request.may_call.then(|| actions::schema(request.tools)),
        };
        // The text is JSON, which means nothing to a person until it is whole.
        let mut completion = self.generate(&prompt, &mut |delta| {
            on_delta(if let Delta::Text(text) = delta { Delta::Arguments(text) } else { delta })
        })?;
        actions::interpret(&mut completion);
        if !completion.reply.text.is_empty() {
            let _ = on_delta(Delta::Text(&completion.reply.text));
        }
        Ok(completion)
    }
}
