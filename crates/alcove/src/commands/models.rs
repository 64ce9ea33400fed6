use alcove_protocol::Result;
use alcove_runtime::{Catalogue, Room, Runtime, rank, size};

use crate::app::App;
use crate::cli::CommonFlags;
use crate::terminal::{self, say};

#[derive(clap::Args)]
pub struct Models {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    flags: CommonFlags,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the catalogue and what is installed (the default)
    List,
    /// Stop the engines that no run is using, and free their memory
    Stop,
    /// Remove an installed model
    Remove { name: String },
}

impl Models {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        let runtime = app.runtime();
        match self.action.unwrap_or(Action::List) {
            Action::List => list(&app, &runtime)?,
            Action::Stop => {
                runtime.stop_idle_engines()?;
                match &runtime.running_engines()[..] {
                    [] => say("No engine is running."),
                    busy => busy
                        .iter()
                        .for_each(|engine| say(&format!("{} is in use, and stays.", engine.model))),
                }
            }
            Action::Remove { name } => {
                let elsewhere = runtime.remove_model(&name)?;
                say(&format!(
                    "Removed {name} from Alcove. Downloads stay in the Hugging Face cache, which other programs share."
                ));
                elsewhere.iter().for_each(|file| say(&format!("  {}", file.display())));
            }
        }
        Ok(())
    }
}

fn list(app: &App, runtime: &Runtime) -> Result<()> {
    let hardware = runtime.hardware()?;
    let (room, ranked) = (Room::of(&hardware), rank(&hardware, None));
    let (installed, running) = (runtime.installed_models(), runtime.running_engines());
    let state = |name: &str| {
        let marks = [
            ("best fit", ranked.first().is_some_and(|model| model.name == name)),
            ("installed", installed.iter().any(|model| model.name == name)),
            ("running", running.iter().any(|engine| engine.model == name)),
            (
                "default",
                app.settings.model.server.is_none()
                    && app.settings.model.model.as_deref() == Some(name),
            ),
        ];
        marks
            .iter()
            .filter(|(_, holds)| *holds)
            .map(|(mark, _)| *mark)
            .collect::<Vec<_>>()
            .join(", ")
    };
    let catalogue = Catalogue::built_in();
    let mut rows = vec![
        ["MODEL", "SIZE", "VISION", "ENGINE", "ON THIS MACHINE", ""].map(String::from).to_vec(),
    ];
    for model in &catalogue.models {
        let fit = match room.window_for_model(model) {
            Some(window) if ranked.iter().any(|suited| suited.name == model.name) => {
                format!("{window} tokens")
            }
            Some(window) if window > 4096 => "slow: wants more GPU".to_owned(),
            _ => "too large".to_owned(),
        };
        let vision = if model.has_vision() { "yes" } else { "no" };
        rows.push(vec![
            model.name.clone(),
            size(model.download_bytes()).to_string(),
            vision.into(),
            format!("b{}+", model.minimum_build),
            fit,
            state(&model.name),
        ]);
    }
    for model in installed.iter().filter(|model| catalogue.find(&model.name).is_none()) {
        rows.push(vec![
            model.name.clone(),
            size(model.bytes()).to_string(),
            String::new(),
            String::new(),
            String::new(),
            state(&model.name),
        ]);
    }
    terminal::print(&terminal::table(rows));
    say(&format!("\nThis machine: {}.", super::doctor::describe_hardware(&hardware)));
    app.settings
        .model
        .server
        .iter()
        .for_each(|url| say(&format!("The default is the server at {url}")));
    say("To install one and make it the default: alcove setup --default --model NAME");
    Ok(())
}
