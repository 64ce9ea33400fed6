//! Joins the outside features to the person's settings and files.

mod material;

use std::sync::Arc;

use alcove_pii::Scanner;
use alcove_protocol::{Advisor, Problem, Result};
use alcove_services::advisor::{self, CloudAdvisor};

use crate::app::App;
pub use material::Material;

/// `None` while it is off.
pub fn advisor(app: &App, material: Material) -> Result<Option<Box<dyn Advisor>>> {
    let Some(settings) = app.settings.advisor.clone().filter(|_| !app.flags.offline) else {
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
