//! What every command starts from: the home folder, the settings, and the parts built on them.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use alcove_agent::Without;
use alcove_gate::{Approval, Gate, Keys, Ledger, Offer};
use alcove_protocol::{Cancel, Context, Event, EventSink, Person, Problem, Result};
use alcove_runtime::{Program, Runtime, size};
use alcove_sandbox::{Booth, Grants, Limits, Policy};
use alcove_skills::{Library, Origin};
use alcove_store::{Answers, Conversations, Undo};
use rustix::fs::Mode;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::cli::{CommonFlags, GrantFlags};
use crate::settings::Settings;
use crate::{home, terminal};

/// Variables inside the sandbox: the further paths that were granted, and the toolbox's Python.
pub const GRANTED: &str = "ALCOVE_GRANTED";
pub const TOOLBOX_PYTHON: &str = "ALCOVE_PYTHON";
const DAY: Duration = Duration::from_hours(24);
pub const READERS_MEMORY: u64 = 6 * bytesize::GIB;

#[derive(Clone)]
pub struct App {
    /// Free of links. It may not exist yet.
    pub home: PathBuf,
    pub settings: Settings,
    pub flags: CommonFlags,
    pub events: EventSink,
    pub cancel: Cancel,
    /// `None` when there is nobody to ask.
    pub person: Option<Arc<dyn Person>>,
    /// Here so that a side task goes without the same parts.
    pub without: Without,
    program: PathBuf,
    persons_umask: u32,
}

impl App {
    pub fn new(flags: &CommonFlags) -> Result<Self> {
        Self::with_events(flags, terminal::events(false))
    }

    pub fn with_events(flags: &CommonFlags, events: EventSink) -> Result<Self> {
        Self::at(find_home()?, flags, events)
    }

    pub fn at(home: PathBuf, flags: &CommonFlags, events: EventSink) -> Result<Self> {
        // Whatever Alcove itself creates is its owner's alone.
        let persons_umask = rustix::process::umask(Mode::RWXG | Mode::RWXO).bits() as _;

        // A folder with other things in it is not ours to close.
        if home.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
            let _ = fs::set_permissions(&home, fs::Permissions::from_mode(0o700));
        }
        let cancel = Cancel::default();
        for signal in [SIGINT, SIGTERM, SIGHUP] {
            signal_hook::flag::register(signal, cancel.flag())
                .context("Cannot listen for Ctrl-C")?;
        }
        let program = std::env::current_exe().context("Cannot find Alcove's own program")?;
        Ok(Self {
            settings: Settings::load(&home)?,
            person: terminal::person(&home),
            home,
            flags: flags.clone(),
            events,
            cancel,
            without: Without::default(),
            program,
            persons_umask,
        })
    }

    /// For one turn of an interface that outlasts it: with the settings as they are now, and a stop of its own.
    pub fn for_turn(
        &self,
        events: EventSink,
        person: Arc<dyn Person>,
        cancel: Cancel,
    ) -> Result<Self> {
        Ok(Self { events, person: Some(person), cancel, ..self.refreshed()? })
    }

    pub fn refreshed(&self) -> Result<Self> {
        Ok(Self { settings: Settings::load(&self.home)?, ..self.clone() })
    }

    /// The permissions that the person's new files usually have.
    pub fn usual_permissions(&self) -> fs::Permissions {
        fs::Permissions::from_mode(0o666 & !self.persons_umask)
    }

    /// What `work` creates gets the permissions that the person's files usually have.
    pub fn as_the_person<T>(&self, work: impl FnOnce() -> T) -> T {
        let ours = rustix::process::umask(Mode::from_bits_truncate(self.persons_umask));
        let result = work();
        rustix::process::umask(ours);
        result
    }

    /// The `alcove` binary.
    pub fn program(&self) -> &Path {
        &self.program
    }

    /// Whether a download could be agreed to. If not, there is no call to look it up.
    pub fn can_consent(&self) -> bool {
        !self.flags.offline && (self.flags.yes || self.person.is_some())
    }

    /// Its settings, if it can be asked in this run.
    pub fn advisor(&self) -> Option<&alcove_services::advisor::Settings> {
        self.settings.advisor.as_ref().filter(|_| !self.flags.offline)
    }

    /// It is made at once, since the sandbox can only be opened to a folder that exists.
    pub fn programs_folder(&self) -> PathBuf {
        let folder = self.runtime_beside(&[]).programs_folder();
        let _ = fs::create_dir_all(&folder);
        folder
    }

    /// Where Alcove's own parsers can read `readable`, and nothing else of the person's.
    pub fn booth(&self, directory: &Path, mut readable: Vec<PathBuf>) -> Result<Booth> {
        readable.push(self.programs_folder());
        let limits = Limits {
            time: Duration::MAX,
            memory_bytes: Some(READERS_MEMORY),
            output_bytes: u64::MAX,
            ..Limits::default()
        };
        Booth::open(directory, readable, &self.program, limits)
    }

    pub fn conversations(&self) -> Conversations {
        Conversations::new(home::CONVERSATIONS.within(&self.home))
    }

    pub fn undo(&self) -> Undo {
        Undo::new(
            home::UNDO.within(&self.home),
            self.settings.undo,
            self.events.clone(),
            self.cancel.clone(),
        )
    }

    pub fn answers(&self) -> Answers {
        Answers { folder: home::ANSWERS.within(&self.home), kept_for: 7 * DAY }
    }

    pub fn mcp_folder(&self) -> PathBuf {
        home::MCP.within(&self.home)
    }

    pub fn web_cache(&self) -> Answers {
        Answers { folder: home::WEB_CACHE.within(&self.home), kept_for: DAY }
    }

    /// Shared by the person's own commands, so that an id from one holds in the next.
    pub fn commands_results(&self) -> PathBuf {
        home::COMMANDS.within(&self.home)
    }

    pub fn toolbox(&self) -> Program {
        Program::toolbox(&self.settings.toolbox.packages)
    }

    pub fn ledger(&self) -> Ledger {
        Ledger::new(home::LEDGER.within(&self.home))
    }

    /// Outside the conversation's folder: what is in it is the person's work, and outlasts `forget`.
    pub fn output_folder(&self, conversation: &str) -> PathBuf {
        home::OUTPUT.within(&self.home).join(conversation)
    }

    pub fn keys(&self) -> Keys {
        Keys::new(home::KEYS.within(&self.home))
    }

    pub fn gate(&self) -> Gate {
        let app = self.clone();
        Gate {
            ledger: self.ledger(),
            offline: self.flags.offline,
            trusted: self.settings.trusted.clone(),
            features: self.settings.features(),
            allowed: self.flags.allow.iter().cloned().collect(),
            person: self.person.clone(),
            keys: self.keys(),
            events: self.events.clone(),
            ask_to_download: Arc::new(move |offer| app.ask_to_download(offer)),
            cancel: self.cancel.clone(),
        }
    }

    fn ask_to_download(&self, offer: &Offer) -> Result<Approval> {
        let rows =
            offer.0.iter().map(|(name, bytes)| vec![format!("  {name}"), size(*bytes).to_string()]);
        let listing = format!(
            "Alcove needs to download {}:\n{}",
            size(offer.bytes()),
            terminal::table(rows).trim_end()
        );
        (self.events)(Event::notice(&listing));
        match &self.person {
            _ if self.flags.yes => Ok(Approval::Flag),
            None => Err(Problem::new("Nothing was downloaded, as there is nobody to ask").hint("Add --yes to agree.")),
            Some(person) if person.agrees_to_download(&listing, &self.cancel)? => Ok(Approval::Prompt),
            Some(_) => Err(Problem::new("Nothing was downloaded").hint("For a model, `alcove models` lists smaller ones, and --server uses a server of your own.")),
        }
    }

    /// For commands that run no tool. Tools may have worked in this folder before, all the same.
    pub fn runtime(&self) -> Runtime {
        let here =
            self.flags.workspace().and_then(|folder| self.grants(&folder, &GrantFlags::default()));
        self.runtime_beside(here.as_ref().map_or(&[], Grants::writable))
    }

    /// `untrusted` are the folders that tools can write to.
    pub fn runtime_beside(&self, untrusted: &[PathBuf]) -> Runtime {
        Runtime {
            folder: home::RUNTIME.within(&self.home),
            program: self.program.clone(),
            keep_warm: self.settings.keep_warm(),
            untrusted: untrusted.to_vec(),
            toolbox: self.settings.toolbox.offer.then(|| self.toolbox()),
            gate: self.gate(),
            events: self.events.clone(),
        }
    }

    pub fn grants(&self, workspace: &Path, flags: &GrantFlags) -> Result<Grants> {
        if flags.whole_container {
            return Grants::whole_container(workspace, &self.home);
        }
        Grants::new(workspace, &flags.read, &flags.write, flags.network, &self.home)
    }

    pub fn skills_folder(&self) -> PathBuf {
        home::SKILLS.within(&self.home)
    }

    pub fn skills(&self, workspace: &Path) -> Library {
        let trusted = self.settings.trusted_folders.contains(workspace);
        let mut library = Library::load(&self.skills_folder(), trusted.then_some(workspace));
        crate::outside::add_skills(self, &mut library);
        library.problems.iter().for_each(|problem| {
            (self.events)(Event::notice(format!("A skill was passed over: {problem}.")))
        });
        if !trusted && Library::is_offered_by(workspace) {
            (self.events)(Event::notice(
                "This folder has skills of its own. To use them, run `alcove skills trust` in it.",
            ));
        }
        library
    }

    /// `folder` is the conversation's own.
    pub fn policy(&self, grants: Grants, folder: &Path, skills: &Library) -> Result<Policy> {
        // A skill may be a link to a folder elsewhere, which must be one that could be granted.
        let own = self.skills_folder();
        let linked = skills
            .skills()
            .filter(|skill| skill.origin == Origin::User)
            .filter_map(|skill| skill.folder.clone());
        let linked = linked.filter(|folder| {
            !folder.starts_with(&own) && self.grants(folder, &GrantFlags::default()).is_ok()
        });
        let toolbox = self.runtime_beside(&[]).toolbox()?;
        let others = grants
            .readable()
            .iter()
            .chain(grants.writable())
            .filter(|path| !path.starts_with(grants.workspace()));
        let mut variables =
            vec![(GRANTED.to_owned(), std::env::join_paths(others).unwrap_or_default())];
        if let Some(toolbox) = &toolbox {
            variables.push((TOOLBOX_PYTHON.to_owned(), toolbox.programs.join("python").into()));
            variables.extend_from_slice(&toolbox.variables);
            // DuckDB crashes if it cannot read /proc, unless these tell it what it may use.
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let megabytes = self.settings.tool_limits().memory() / 1_000_000;
            variables.push(("SLURM_CPUS_ON_NODE".to_owned(), cores.to_string().into()));
            variables.push(("SLURM_MEM_PER_NODE".to_owned(), megabytes.to_string().into()));
        }
        Ok(Policy {
            toolbox: toolbox.map(|toolbox| toolbox.programs),
            variables,
            installed: linked
                .chain((!own.is_symlink()).then(|| own.clone()))
                .chain([self.programs_folder()])
                .collect(),
            aftermath: crate::aftermath::arguments(&self.home, grants.writable()),
            grants,
            scratch: folder.join("scratch"),
            results: folder.join("results"),
            private: folder.join("sandbox"),
            program: self.program.clone(),
            umask: self.persons_umask,
            limits: self.settings.tool_limits(),
            landlock_cap: std::env::var("ALCOVE_LANDLOCK_ABI")
                .ok()
                .and_then(|abi| abi.parse().ok()),
        })
    }
}

fn find_home() -> Result<PathBuf> {
    let chosen = std::env::var_os("ALCOVE_HOME").filter(|path| !path.is_empty()).map(PathBuf::from);
    let home = chosen.or_else(|| Some(dirs::data_dir()?.join("alcove")));
    let home = home.ok_or_else(|| {
        Problem::new("There is no home folder to keep Alcove's state in").hint("Set ALCOVE_HOME.")
    })?;
    let home =
        std::path::absolute(&home).with_context(|| format!("Cannot find {}", home.display()))?;
    let resolved = home.ancestors().find_map(|existing| {
        let rest = home
            .strip_prefix(existing)
            .ok()
            .filter(|rest| !rest.iter().any(|part| part == ".."))?;
        Some(existing.canonicalize().ok()?.components().chain(rest.components()).collect())
    });
    resolved.ok_or_else(|| {
        Problem::new(format!("Cannot find {}", home.display()))
            .hint("Set ALCOVE_HOME to a plain path.")
    })
}
