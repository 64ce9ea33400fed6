//! Joins the outside features to the person's settings and files.

pub mod files;
mod material;
mod mcp_program;
mod page_reader;

use std::fs;
use std::sync::Arc;

use alcove_pii::{Scanner, Screen};
use alcove_protocol::{Advisor, Context, Problem, Result};
use alcove_sandbox::Policy;
use alcove_services::Scope;
use alcove_services::advisor::{self, CloudAdvisor};
use alcove_services::connectors::Connectors;
use alcove_services::mcp::{self, Mcp};
use alcove_services::web::{self, Web};
use alcove_skills::{Library, Origin};

use crate::app::App;
use crate::home;
pub use material::Material;
pub use page_reader::run_helper;

/// In tokens, for a command that the person gave.
const PERSONS_ROOM: usize = 30_000;

/// The outside features' commands, for one turn or one command.
pub struct Services {
    pub web: Web,
    pub connectors: Connectors,
    pub mcp: Mcp,
}

impl Services {
    /// `material` is `None` for a command that the person gave.
    pub fn new(app: &App, material: Option<Material>, room: Option<usize>) -> Result<Self> {
        let results = material
            .as_ref()
            .map_or_else(|| app.commands_results(), |material| material.results.clone());
        // The record of `alcove sandbox` is mostly not kept, so what it sends is filed as a command's.
        let conversation = material
            .as_ref()
            .filter(|_| results != app.commands_results())
            .map(|material| material.conversation.clone());
        let (screen, local) = (
            Screen::new(&app.settings.confidential)?,
            material.map(|material| Arc::new(material) as _),
        );
        let scope = Arc::new(Scope::new(
            app.gate(),
            conversation,
            screen,
            local,
            room.unwrap_or(PERSONS_ROOM),
        ));
        Ok(Self {
            connectors: Connectors {
                scope: scope.clone(),
                accounts: app.settings.accounts.clone(),
                folder: home::CONNECTORS.within(&app.home),
            },
            mcp: Mcp::new(
                scope.clone(),
                app.settings.mcp.clone(),
                app.mcp_folder(),
                mcp_program::launcher(app),
            ),
            web: Web::new(
                scope,
                app.settings.web.clone(),
                results,
                app.web_cache(),
                page_reader::page_reader(app),
            ),
        })
    }
}

pub fn add_skills(app: &App, library: &mut Library) {
    for (name, _) in
        app.settings.mcp.iter().filter(|(_, server)| server.stays_here() || !app.flags.offline)
    {
        let (description, instructions) =
            mcp::skill(name, &mcp::tools(&app.mcp_folder(), name).unwrap_or_default());
        library.add_server(name, description, instructions);
    }
    library.offer_connections(|skill| {
        skill.origin == Origin::Server
            || !app.flags.offline && app.settings.features().contains_key(&skill.name)
    });
}

/// Puts what tools need of the features that are on into their results folder.
pub fn equip(app: &App, policy: &mut Policy) -> Result<()> {
    if app.settings.web.is_none() {
        return Ok(());
    }
    web::prepare(&policy.results)?;
    let modules = policy.results.join("python");
    let write = |name: &str, text: &str| {
        fs::create_dir_all(modules.join("alcove"))
            .and_then(|()| fs::write(modules.join("alcove").join(name), text))
    };
    if fs::read_to_string(modules.join("alcove/web.py")).ok().as_deref() != Some(web::PYTHON) {
        write("__init__.py", "")
            .and_then(|()| write("web.py", web::PYTHON))
            .context("Cannot write the Python module")?;
    }
    match policy.variables.iter_mut().find(|(name, _)| name == "PYTHONPATH") {
        Some((_, paths)) => paths.extend([":".as_ref(), modules.as_os_str()]),
        None => policy.variables.push(("PYTHONPATH".to_owned(), modules.into())),
    }
    Ok(())
}

/// `None` while it is off.
pub fn advisor(app: &App, material: Material) -> Result<Option<Box<dyn Advisor>>> {
    let Some(settings) = app.advisor().cloned() else {
        return Ok(None);
    };
    let terms = app.settings.confidential.clone();
    let open_scanner = move || {
        let missing = || {
            Problem::new("The classifier that masks personal data is not installed")
                .hint("`alcove pii --yes` installs it.")
        };
        Scanner::open(&alcove_runtime::installed_classifier()?.ok_or_else(missing)?, &terms)
    };
    Ok(Some(Box::new(CloudAdvisor {
        settings,
        channel: app.gate().channel(advisor::FEATURE, Some(&material.conversation))?,
        keys: app.keys(),
        local: Arc::new(material),
        open_scanner: Box::new(open_scanner),
        events: app.events.clone(),
        memory: Default::default(),
    })))
}
