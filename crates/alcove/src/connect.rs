//! From the person's choice to a model that answers.

use alcove_gate::Secret;
use alcove_model::{Server, Wanted};
use alcove_protocol::{Model, Problem, Result};
use alcove_runtime::{Catalogue, Supervised};
use alcove_sandbox::Grants;
use alcove_store::ModelChoice;

use crate::app::App;

#[derive(Clone, Copy)]
pub enum Asker<'a> {
    /// Its own prompt, whose cache is worth keeping.
    Conversation(&'a str),
    /// Other prompts, perhaps on a conversation's behalf.
    Aside(Option<&'a str>),
}

/// Also returns the choice with the model's name filled in, to be remembered.
pub fn model(
    app: &App,
    choice: ModelChoice,
    grants: Option<&Grants>,
    asker: Asker<'_>,
) -> Result<(Box<dyn Model>, ModelChoice)> {
    if let Some(key_file) = choice
        .key_file
        .as_ref()
        .filter(|key_file| grants.is_some_and(|grants| grants.exposes(key_file)))
    {
        return Err(Problem::new(format!("Tools could read the key file {}", key_file.display()))
            .hint("Move it out of the folders that the task uses."));
    }
    if let Some(url) = &choice.server {
        let conversation = match asker {
            Asker::Conversation(id) => Some(id),
            Asker::Aside(id) => id,
        };
        return Ok((Box::new(server(app, url, &choice, conversation)?), choice));
    }
    let runtime =
        grants.map_or_else(|| app.runtime(), |grants| app.runtime_beside(grants.writable()));
    let mut lease = runtime.serve(choice.model.as_deref(), choice.context)?;
    if let Asker::Conversation(id) = asker {
        runtime.cache_conversation(&mut lease, id);
    }
    let wanted =
        Wanted { model: Some(lease.model()), window: choice.context, vision: choice.vision };
    let model = Server::connect(lease.link()?, wanted, |name| {
        Catalogue::built_in().tuning(name, choice.effort)
    })?;
    let choice = ModelChoice { model: Some(lease.model().to_owned()), ..choice };
    Ok((Box::new(Supervised { lease, model }), choice))
}

pub fn server(
    app: &App,
    url: &str,
    choice: &ModelChoice,
    conversation: Option<&str>,
) -> Result<Server> {
    let key = choice.key_file.as_deref().map(Secret::read).transpose()?;
    let link = app.gate().model_server(url, key, conversation)?;
    let wanted =
        Wanted { model: choice.model.as_deref(), window: choice.context, vision: choice.vision };
    Server::connect(link, wanted, |name| Catalogue::built_in().tuning(name, choice.effort))
}
