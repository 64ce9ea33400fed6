//! Puts the parts together for one turn.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use alcove_agent::{Agent, Limits, Parts, Workbench};
use alcove_protocol::{Event, Outcome, Result};
use alcove_sandbox::{Grants, Sandbox};
use alcove_skills::Library;
use alcove_store::{Conversation, Entry, ModelChoice, Tracker};

use crate::app::App;
use crate::broker::Desk;
use crate::cli::TurnFlags;
use crate::outside::{self, Material};
use crate::{connect, terminal};

/// Runs `turn`, and sees to it that the last event is `finished` even if it never begins.
pub fn attend(flags: &TurnFlags, turn: impl FnOnce(&App) -> Result<Outcome>) -> ExitCode {
    let events = terminal::events(flags.json);
    let mut interrupted = false;
    let result = App::with_events(&flags.common, events.clone())
        .and_then(|app| turn(&app).inspect_err(|_| interrupted = app.cancel.is_requested()));
    let outcome = result.unwrap_or_else(|error| {
        let outcome = if interrupted { Outcome::Interrupted } else { Outcome::Failed { error } };
        events(Event::Finished {
            outcome: outcome.clone(),
            conversation: None,
            changes: Vec::new(),
        });
        outcome
    });
    ExitCode::from(match outcome {
        Outcome::Finished { .. } => 0,
        Outcome::Failed { .. } => 1,
        Outcome::Stopped { .. } => 3,
        Outcome::Interrupted => 130,
    })
}

/// `results` replaces the conversation's own folder for them.
pub fn workbench(
    app: &App,
    grants: Grants,
    conversation: &Conversation,
    skills: &Library,
    model: ModelChoice,
    results: Option<PathBuf>,
) -> Result<(Workbench, Arc<Desk>)> {
    if grants.network() {
        app.gate().open_network_to(
            "tools",
            alcove_gate::Approval::Flag,
            Some(conversation.id()),
        )?;
        (app.events)(Event::notice(
            "Tools can use the network in this run. Alcove cannot see or log what they send.",
        ));
    }
    let undo = app.undo();
    undo.recover(grants.writable())?;
    let mut policy = app.policy(grants, conversation.folder(), skills)?;
    policy.results = results.unwrap_or(policy.results);
    outside::equip(app, &mut policy)?;
    let desk =
        Arc::new(Desk::for_tools(app, model, &policy, conversation.id(), conversation.folder()));
    let workbench = Workbench {
        broker: desk.clone(),
        sandbox: Sandbox::start(policy)?,
        tracker: Tracker::new(undo, conversation.workspace(), conversation.id()),
        output_folder: app.output_folder(conversation.id()),
        events: app.events.clone(),
        cancel: app.cancel.clone(),
    };
    Ok((workbench, desk))
}

/// The sandbox comes first: without it there is no point in downloading a model.
pub fn agent(
    app: &App,
    flags: &TurnFlags,
    grants: Grants,
    mut conversation: Conversation,
    earlier: &ModelChoice,
) -> Result<Agent> {
    let skills = app.skills(conversation.workspace());
    let mut choice = flags.model.over(earlier)?;
    choice.vision |= flags.vision;
    let (workbench, desk) = workbench(app, grants, &conversation, &skills, choice.clone(), None)?;
    let (model, choice) =
        connect::model(app, choice, Some(&workbench.policy().grants), Some(conversation.id()))?;
    let model = desk.attend(model, &choice);
    if workbench.policy().toolbox.is_none()
        && app.settings.toolbox.offer
        && std::io::stderr().is_terminal()
    {
        (app.events)(Event::notice(
            "The toolbox for tables, charts and documents is not installed. `alcove setup --toolbox` installs it.",
        ));
    }
    let limits = Limits {
        steps: flags.max_steps,
        tokens: flags.max_tokens,
        time: flags.max_time,
        effort: choice.effort.unwrap_or_default(),
    };
    conversation.append(Entry::Model(choice))?;
    if let Some(flags) = flags.grants.as_typed() {
        conversation.append(Entry::Widened { flags })?;
    }
    let material = Material::new(app, workbench.policy(), conversation.id());
    Agent::new(Parts {
        advisor: outside::advisor(app, material)?,
        model,
        workbench,
        conversation,
        skills,
        limits,
        inbox: terminal::inbox(flags.json),
    })
}

/// Removes a conversation with all that was kept for it. Returns the other conversations that have
/// undo data for the same folders.
pub fn forget(app: &App, id: &str) -> Result<BTreeSet<String>> {
    app.conversations().remove(id, || {
        app.ledger().forget(id)?;
        app.answers().clear()?;
        app.web_cache().clear()?;
        app.undo().forget(id)
    })
}
