//! `alcove task`: a whole turn in a fresh context, with tools that can read and not write.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use alcove_agent::{Agent, Limits, Parts};
use alcove_protocol::{BrokerJob, BrokerReply, Cancel, Event, Outcome, Problem, Result, locked};
use alcove_store::Conversations;

use super::{Desk, Tools};
use crate::app::App;
use crate::session;

const MOST_STEPS: u32 = 40;
const BRIEF: &str = "This is a side task. The folder is read-only. Your answer goes to another agent, who has seen nothing of your work: give the findings in full, briefly, with their files and pages.";

impl Desk {
    pub(super) fn side_task(
        &self,
        tools: &Tools,
        task: &str,
        job: &dyn BrokerJob,
    ) -> Result<BrokerReply> {
        if tools.is_side_task {
            return Err(
                Problem::new("A side task cannot start another").hint("Do it with your own tools.")
            );
        }
        let tell = Arc::clone(&self.app.events);
        tell(Event::notice(format!("Side task: {}", crate::terminal::one_line(task, 200))));
        let events = Arc::new(move |event| {
            if let Event::ToolCall { name, arguments, .. } = event {
                tell(Event::notice(format!(
                    "Side task: {name} {}",
                    crate::terminal::one_line(&arguments.to_string(), 100)
                )));
            }
        });
        let mut app = self.app.clone();
        (app.events, app.cancel) = (events, Cancel::default());
        let mut agent = self.side_agent(&app, tools)?;
        let is_over = AtomicBool::new(false);
        let outcome = std::thread::scope(|scope| {
            scope.spawn(|| {
                while !is_over.load(Ordering::Relaxed) && !job.is_abandoned() {
                    if self.app.cancel.sleep(Cancel::POLL).is_err() {
                        break;
                    }
                }
                app.cancel.request();
            });
            let outcome = agent.run_turn(Some(format!("{task}\n\n{BRIEF}")));
            is_over.store(true, Ordering::Relaxed);
            outcome
        });
        match outcome {
            Outcome::Finished { answer } => Ok(BrokerReply::success(answer + "\n")),
            Outcome::Stopped { answer, .. } => {
                Ok(BrokerReply { status: 3, ..BrokerReply::success(answer + "\n") })
            }
            Outcome::Failed { error } => Err(error),
            Outcome::Interrupted => Err(Problem::new("The side task was interrupted")),
        }
    }

    /// Its log lies in the conversation's own folder, and is forgotten with that.
    fn side_agent(&self, app: &App, tools: &Tools) -> Result<Agent> {
        let grants = tools.grants.clone().into_read_only();
        let conversation =
            Conversations::new(tools.folder.join("side")).create(grants.workspace())?;
        let mut skills = app.skills(grants.workspace());
        skills.offer_connections(|_| false);
        let policy = app.policy(grants, conversation.folder(), &skills)?;
        let choice = locked(&self.model).clone();
        let mut desk =
            Desk::for_tools(app, choice, &policy, &tools.conversation, conversation.folder());
        desk.tools.iter_mut().for_each(|tools| tools.is_side_task = true);
        desk.main = self.main.clone();
        let workbench =
            session::start_tools(app, policy, desk.into(), &conversation, &tools.conversation)?;
        let limits = Limits { steps: MOST_STEPS, ..Limits::default() };
        Agent::new(Parts {
            model: self.connect()?,
            workbench,
            conversation,
            skills,
            limits,
            without: app.without,
            inbox: Box::new(|| None),
            advisor: None,
        })
    }
}
