//! Puts the parts together for one turn.

use std::collections::BTreeSet;
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use alcove_agent::{Agent, Inbox, Limits, Parts, Workbench};
use alcove_protocol::{Event, EventSink, Outcome, Problem, Result};
use alcove_sandbox::{Grants, Policy, Sandbox};
use alcove_skills::Library;
use alcove_store::{Conversation, Entry, ModelChoice, Tracker, UndoReport};

use crate::app::App;
use crate::broker::Desk;
use crate::cli::TurnFlags;
use crate::connect::{self, Asker};
use crate::outside::{self, Material};
use crate::terminal;

/// Sees to it that the last event is `finished` even if the turn never began.
pub fn concluded(result: Result<Outcome>, events: &EventSink, is_interrupted: bool) -> Outcome {
    result.unwrap_or_else(|error| {
        let outcome = if is_interrupted { Outcome::Interrupted } else { Outcome::Failed { error } };
        events(Event::Finished {
            outcome: outcome.clone(),
            conversation: None,
            changes: Vec::new(),
        });
        outcome
    })
}

/// For a command that is one turn.
pub fn attend(
    flags: &TurnFlags,
    as_json: bool,
    turn: impl FnOnce(&App) -> Result<Outcome>,
) -> ExitCode {
    let events = terminal::events(as_json);
    let app = App::with_events(&flags.common, events.clone());
    let result = app.as_ref().map_err(Clone::clone).and_then(turn);
    let outcome = concluded(result, &events, app.is_ok_and(|app| app.cancel.is_requested()));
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
    if grants.is_whole_container() {
        (app.events)(Event::notice(
            "Tools can change this whole container, and leave programs running. Undo covers the workspace only.",
        ));
    }
    app.undo().recover(grants.writable())?;
    let mut policy = app.policy(grants, conversation.folder(), skills)?;
    policy.results = results.unwrap_or(policy.results);
    outside::equip(app, &mut policy)?;
    let desk =
        Arc::new(Desk::for_tools(app, model, &policy, conversation.id(), conversation.folder()));
    Ok((start_tools(app, policy, desk.clone(), conversation, conversation.id())?, desk))
}

/// Changes are filed under the conversation `owner`, which for a side task is the one that it serves.
pub fn start_tools(
    app: &App,
    policy: Policy,
    desk: Arc<Desk>,
    conversation: &Conversation,
    owner: &str,
) -> Result<Workbench> {
    Ok(Workbench {
        broker: desk,
        sandbox: Sandbox::start(policy)?,
        tracker: Tracker::new(app.undo(), conversation.workspace(), owner),
        output_folder: app.output_folder(conversation.id()),
        events: app.events.clone(),
        cancel: app.cancel.clone(),
    })
}

/// A new conversation, if `folder` is one that tools may work in.
pub fn begin(app: &App, flags: &TurnFlags, folder: &Path) -> Result<Conversation> {
    app.conversations().create(app.grants(folder, &flags.grants)?.workspace())
}

/// With no `message`, it goes on with a turn that was left unfinished.
pub fn turn(
    app: &App,
    flags: &TurnFlags,
    conversation: Conversation,
    message: Option<String>,
    inbox: Inbox,
) -> Result<Outcome> {
    Ok(agent(app, flags, conversation, inbox)?.run_turn(message))
}

/// Removes a conversation in which nothing was ever said.
pub fn drop_if_empty(app: &App, id: &str) {
    if app
        .conversations()
        .peek(id)
        .is_ok_and(|log| !log.entries().iter().any(|entry| matches!(entry, Entry::Message(_))))
    {
        let _ = app.conversations().remove(id, || app.ledger().forget(id));
    }
}

/// Takes back a conversation's last turn that changed files.
pub fn undo(app: &App, id: &str, only_turn: Option<&str>) -> Result<Option<UndoReport>> {
    let mut conversation = app.conversations().open(id)?;
    // Under the log's lock, so that asking twice cannot take back two turns.
    if only_turn.is_some() && app.undo().revertible_turn(id)?.as_deref() != only_turn {
        return Err(Problem::new("That is no longer the last turn that changed files")
            .hint("Reload the page."));
    }
    let Some(report) = app.undo().revert(id, conversation.workspace())? else { return Ok(None) };
    conversation.append(Entry::Undone {
        paths: report.reverted.iter().map(|change| change.path.clone()).collect(),
    })?;
    Ok(Some(report))
}

/// The sandbox comes first: without it there is no point in downloading a model.
pub fn agent(
    app: &App,
    flags: &TurnFlags,
    mut conversation: Conversation,
    inbox: Inbox,
) -> Result<Agent> {
    let app = &mut app.clone();
    app.without = flags.without();
    let grants = app.grants(conversation.workspace(), &flags.grants)?;
    let earlier = conversation
        .entries()
        .iter()
        .rev()
        .find_map(|entry| if let Entry::Model(choice) = entry { Some(choice) } else { None });
    let earlier = earlier.unwrap_or(&app.settings.model);
    let skills = app.skills(conversation.workspace());
    let choice = flags.model_over(earlier)?;
    let (workbench, desk) = workbench(app, grants, &conversation, &skills, choice.clone(), None)?;
    let (model, choice) = connect::model(
        app,
        choice,
        Some(&workbench.policy().grants),
        Asker::Conversation(conversation.id()),
    )?;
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
        without: app.without,
        inbox,
    })
}

/// Removes a conversation with all that was kept for it. Returns the other conversations that have
/// undo data for the same folders.
pub fn forget(app: &App, id: &str) -> Result<BTreeSet<String>> {
    app.conversations().remove(id, || {
        app.ledger().forget(id)?;
        app.runtime_beside(&[]).forget_conversation(id)?;
        app.answers().clear()?;
        app.web_cache().clear()?;
        app.undo().forget(id)
    })
}
