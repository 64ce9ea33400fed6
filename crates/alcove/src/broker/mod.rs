//! The harness's side of the `alcove` commands that run inside the sandbox.

mod asking;
mod helper;
mod inside;
mod main_thread;
mod side_task;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock};

use alcove_protocol::{
    Broker, BrokerJob, BrokerReply, BrokerRequest, Event, FileCopy, Model, Problem, Result, locked,
};
use alcove_runtime::Program;
use alcove_sandbox::{Grants, Policy};
use alcove_store::ModelChoice;
use clap::Parser;

use crate::app::App;
use crate::commands::doctor;
use crate::outside::{Material, Services};
pub use helper::ask_helper;
use inside::{Inside, TOKENS_IN_A_SHELL};
pub use inside::{Kit, kit, run as run_inside};
use main_thread::MainThread;

const REFUSED: &str = "That command is refused inside the sandbox: only the user can run it. `alcove --help` lists what you can run.";

pub struct Desk {
    app: App,
    model: Mutex<ModelChoice>,
    /// `None` where the person has a file read, and no tool runs.
    tools: Option<Tools>,
    /// A refusal stands, so that the person is asked once.
    tesseract: OnceLock<Result<PathBuf>>,
    connections: asking::Connections,
    main: MainThread,
    /// The conversation's, in tokens.
    window: OnceLock<u32>,
    services: OnceLock<Result<Services>>,
}

struct Tools {
    grants: Grants,
    conversation: String,
    /// The conversation's own.
    folder: PathBuf,
    allowances: String,
    material: Material,
    is_side_task: bool,
}

impl Desk {
    pub fn for_reading(app: &App, model: ModelChoice) -> Self {
        Self {
            app: app.clone(),
            model: Mutex::new(model),
            tools: None,
            tesseract: OnceLock::new(),
            connections: Default::default(),
            main: MainThread::default(),
            window: OnceLock::new(),
            services: OnceLock::new(),
        }
    }

    pub fn for_tools(
        app: &App,
        model: ModelChoice,
        policy: &Policy,
        conversation: &str,
        folder: &Path,
    ) -> Self {
        let (grants, allowances) = (policy.grants.clone(), doctor::allowances(policy));
        let tools = Tools {
            grants,
            conversation: conversation.to_owned(),
            folder: folder.to_owned(),
            allowances,
            material: Material::new(app, policy, conversation),
            is_side_task: false,
        };
        Self { tools: Some(tools), ..Self::for_reading(app, model) }
    }

    /// Takes note of the conversation's own model, which `choice` now names.
    pub fn attend(&self, model: Box<dyn Model>, choice: &ModelChoice) -> Box<dyn Model> {
        locked(&self.model).clone_from(choice);
        model.info().window.inspect(|&window| _ = self.window.set(window));
        self.main.observe(model)
    }

    /// The clock stands still from here on: the person may be asked, and each request has a limit of its own.
    fn services(&self, tools: &Tools, job: &dyn BrokerJob) -> Result<&Services> {
        if tools.is_side_task {
            return Err(Problem::new("A side task cannot reach outside this machine")
                .hint("Work with the files."));
        }
        job.set_waiting(true);
        let room = alcove_agent::page_tokens(self.window.get().copied()) * 4 / 5;
        self.services
            .get_or_init(|| Services::new(&self.app, Some(tools.material.clone()), Some(room)))
            .as_ref()
            .map_err(Problem::clone)
    }

    fn tesseract(&self) -> Result<PathBuf> {
        let install = || {
            let runtime = self.app.runtime_beside(&[]);
            if runtime.installed_tesseract().is_none()
                && self.app.can_consent()
                && let Err(problem) = runtime.install_program(&Program::ocr())
            {
                (self.app.events)(Event::notice(format!("{}.", problem.cause)));
            }
            runtime.installed_tesseract().ok_or_else(|| {
                Problem::new("it is a scan or a picture, and OCR is not installed")
                    .hint("The user can install it with `alcove setup --ocr`.")
            })
        };
        self.tesseract.get_or_init(install).clone()
    }

    fn command(
        &self,
        arguments: &[String],
        files: &[FileCopy],
        job: &dyn BrokerJob,
    ) -> Result<BrokerReply> {
        match (Inside::try_parse_from(arguments), &self.tools) {
            (Ok(Inside::Doctor), Some(tools)) => Ok(BrokerReply::success(&tools.allowances)),
            (Ok(Inside::Find(finding)), Some(Tools { grants, .. })) => finding.run(
                &self.app,
                grants.workspace(),
                &[grants.readable(), grants.writable()].concat(),
                TOKENS_IN_A_SHELL,
                Some(job),
            ),
            (Ok(Inside::Web(command)), Some(tools)) => self.services(tools, job)?.web.run(&command),
            (Ok(Inside::Connector(command)), Some(tools)) => {
                let reply = self.services(tools, job)?.connectors.run(&command, files)?;
                tools.material.remember(&reply.stdout).map(|()| reply)
            }
            (Ok(Inside::Mcp { words }), Some(tools)) => {
                let reply = self.services(tools, job)?.mcp.run(&words)?;
                tools.material.remember(&reply.stdout).map(|()| reply)
            }
            (Ok(Inside::Task { task }), Some(tools)) => {
                job.set_waiting(true);
                self.side_task(tools, &task.join(" "), job)
            }
            (Err(error), _) if error.kind() != clap::error::ErrorKind::InvalidSubcommand => {
                Ok(match error.use_stderr() {
                    true => BrokerReply::refusal(error.to_string().trim_end()),
                    false => BrokerReply::success(error.to_string()),
                })
            }
            // The harness opens no file for a tool.
            _ => Err(Problem::new(REFUSED)),
        }
    }
}

impl Broker for Desk {
    fn serve(&self, request: &BrokerRequest, job: &dyn BrokerJob) -> BrokerReply {
        job.set_waiting(matches!(
            request,
            BrokerRequest::Ocr | BrokerRequest::Capacity | BrokerRequest::Ask(_)
        ));
        match request {
            BrokerRequest::Arguments(arguments) => {
                self.command(arguments, &[], job).unwrap_or_else(BrokerReply::refusal)
            }
            BrokerRequest::WithFiles(arguments, files) => {
                self.command(arguments, files, job).unwrap_or_else(BrokerReply::refusal)
            }
            BrokerRequest::Ocr => BrokerReply::of(&self.tesseract()),
            BrokerRequest::Capacity => BrokerReply::of(&self.capacity()),
            BrokerRequest::Ask(question) => BrokerReply::of(&self.ask(question, job)),
            BrokerRequest::Figures(except) => BrokerReply::of(&Ok(self.main.figures(except))),
            BrokerRequest::Progress { done, total } => {
                (self.app.events)(Event::Counted { done: *done, total: *total });
                BrokerReply::of(&Ok(()))
            }
        }
    }
}
