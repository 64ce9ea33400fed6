//! Loads the model while the person types their first message.

use std::path::Path;
use std::sync::Arc;

use alcove_protocol::{Cancel, Result};

use crate::app::App;
use crate::cli::{CommonFlags, TurnFlags};
use crate::connect::{self, Asker};

/// In the background, and only on Alcove's own engine with a model that is installed.
pub fn begin(app: &App, flags: &TurnFlags, folder: &Path) {
    let has_advisor = app.advisor().is_some();
    let mut quiet = app.clone();
    (quiet.events, quiet.person, quiet.cancel) = (Arc::new(drop), None, Cancel::default());
    let (flags, folder) = (flags.clone(), folder.to_owned());
    std::thread::spawn(move || -> Result<()> {
        // Before going offline, which would change the list of skills.
        let skills = quiet.skills(&folder);
        quiet.flags = CommonFlags { offline: true, yes: false, ..quiet.flags };
        let choice = flags.model_over(&quiet.settings.model)?;
        if choice.server.is_none() && quiet.runtime().has_installed(choice.model.as_deref()) {
            let grants = quiet.grants(&folder, &flags.grants).ok();
            let (mut model, _) =
                connect::model(&quiet, choice, grants.as_ref(), Asker::Aside(None))?;
            alcove_agent::prefill(
                &mut *model,
                &skills,
                has_advisor,
                flags.without(),
                &quiet.cancel,
            );
        }
        Ok(())
    });
}
