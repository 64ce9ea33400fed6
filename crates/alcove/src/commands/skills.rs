use alcove_protocol::{Problem, Result};
use alcove_skills::{Library, Origin, Skill};

use crate::app::App;
use crate::cli::{CommonFlags, GrantFlags};
use crate::settings::Settings;
use crate::terminal::{self, one_line, say};

#[derive(clap::Args)]
pub struct Skills {
    #[command(subcommand)]
    action: Option<Action>,
    #[command(flatten)]
    flags: CommonFlags,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the skills that a run in this folder would have (the default)
    List,
    /// Print a skill's instructions
    Show { name: String },
    /// Load this folder's own skills from now on
    Trust {
        /// Stop loading them
        #[arg(long)]
        remove: bool,
    },
}

impl Skills {
    pub fn run(self) -> Result<()> {
        let app = App::new(&self.flags)?;
        let workspace = self.flags.workspace()?;
        match self.action.unwrap_or(Action::List) {
            Action::List => {
                terminal::print(&terminal::table(app.skills(&workspace).skills().map(row)));
                terminal::print_aside(&terminal::harmless(&format!(
                    "\nTo add one, put its folder in {}\n",
                    app.skills_folder().display()
                )));
            }
            Action::Show { name } => {
                let library = app.skills(&workspace);
                say(&library
                    .find(&name)
                    .ok_or_else(|| {
                        Problem::new(format!("No skill is called {name}"))
                            .hint("`alcove skills` lists them.")
                    })?
                    .instructions);
            }
            Action::Trust { remove: true } => {
                Settings::update(&app.home, |settings| {
                    _ = settings.trusted_folders.remove(&workspace)
                })?;
                say(&format!("The skills in {} are not loaded.", workspace.display()));
            }
            Action::Trust { remove: false } => {
                app.grants(&workspace, &GrantFlags::default())?;
                Settings::update(&app.home, |settings| {
                    _ = settings.trusted_folders.insert(workspace.clone())
                })?;
                say(&format!("Runs in {} load its own skills:", workspace.display()));
                let library = Library::load(&app.skills_folder(), Some(&workspace));
                terminal::print(&terminal::table(
                    library.skills().filter(|skill| skill.origin == Origin::Workspace).map(row),
                ));
            }
        }
        Ok(())
    }
}

pub fn row(skill: &Skill) -> Vec<String> {
    let origin = match skill.origin {
        Origin::BuiltIn => "built in",
        Origin::User => "yours",
        Origin::Workspace => "this folder",
        Origin::Server => "MCP server",
    };
    vec![skill.name.clone(), origin.into(), one_line(&skill.description, 80)]
}
