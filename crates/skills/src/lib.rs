//! Skills in the Agent Skills format: a folder with a `SKILL.md`, and whatever that refers to.

mod format;

use std::collections::BTreeMap;
use std::io::Read;
use std::path::{Path, PathBuf};

static BUILT_IN: include_dir::Dir<'_> = include_dir::include_dir!("$CARGO_MANIFEST_DIR/library");

const CONNECTIONS: [&str; 4] = ["web", "mail", "calendar", "github"];
/// Where agents keep a project's skills.
const WORKSPACE_FOLDERS: &[&str] = &[".claude/skills", ".agents/skills", ".alcove/skills"];
/// Some collections sort their skills into groups.
const DEEPEST: usize = 3;
const LARGEST_FILE: u64 = 1 << 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Skill {
    pub name: String,
    pub description: String,
    pub instructions: String,
    pub origin: Origin,
    /// Free of links. A built-in skill has none.
    pub folder: Option<PathBuf>,
    /// False if its author meant it to be used only when asked for by name.
    pub advertised: bool,
}

impl Skill {
    /// Whether it teaches something outside, which the person must first turn on.
    pub fn is_connection(&self) -> bool {
        self.origin == Origin::Server
            || self.origin == Origin::BuiltIn && CONNECTIONS.contains(&&*self.name)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    BuiltIn,
    User,
    Workspace,
    /// Made from an MCP server's tools.
    Server,
}

#[derive(Debug, Default)]
pub struct Library {
    skills: BTreeMap<String, Skill>,
    /// The files that could not be used, each with the reason.
    pub problems: Vec<String>,
}

impl Library {
    /// Of two skills with one name, the workspace's wins over the user's, and that over Alcove's.
    pub fn load(users_folder: &Path, trusted_workspace: Option<&Path>) -> Self {
        let mut library = Self::default();
        for folder in BUILT_IN.dirs() {
            let text =
                folder.files().next().and_then(|file| file.contents_utf8()).unwrap_or_default();
            library.add(format::parse(text, &folder.path().to_string_lossy(), Origin::BuiltIn));
        }
        library.add_folder(users_folder, Origin::User, Path::new("/"), 0);
        if let Some(workspace) = trusted_workspace {
            for folder in WORKSPACE_FOLDERS {
                library.add_folder(&workspace.join(folder), Origin::Workspace, workspace, 0);
            }
        }
        library
    }

    /// Whether trusting `workspace` could add any skill. It opens no file.
    pub fn is_offered_by(workspace: &Path) -> bool {
        WORKSPACE_FOLDERS.iter().any(|folder| {
            workspace.join(folder).read_dir().is_ok_and(|mut entries| entries.next().is_some())
        })
    }

    /// It never hides another: where the name is taken, it gets a longer one.
    pub fn add_server(&mut self, name: &str, description: String, instructions: String) {
        let name = format::normal_name(&if self.find(name).is_some() {
            format!("mcp-{name}")
        } else {
            name.to_owned()
        });
        self.skills.entry(name.clone()).or_insert(Skill {
            name,
            description,
            instructions,
            origin: Origin::Server,
            folder: None,
            advertised: true,
        });
    }

    /// Keeps each connection that is not on from being offered to the model.
    pub fn offer_connections(&mut self, is_on: impl Fn(&Skill) -> bool) {
        self.skills
            .values_mut()
            .filter(|skill| skill.is_connection())
            .for_each(|skill| skill.advertised = is_on(skill));
    }

    /// By name.
    pub fn skills(&self) -> impl Iterator<Item = &Skill> {
        self.skills.values()
    }

    pub fn find(&self, name: &str) -> Option<&Skill> {
        self.skills.get(&format::normal_name(name))
    }

    /// The skills that share words with `query`, best first.
    pub fn search(&self, query: &str) -> Vec<&Skill> {
        let query = query.to_lowercase();
        let words: Vec<_> = query
            .split(|letter: char| !letter.is_alphanumeric())
            .filter(|word| word.len() > 1)
            .collect();
        let score = |skill: &Skill| {
            let description = skill.description.to_lowercase();
            let stems = words.iter().map(|word| word.strip_suffix('s').unwrap_or(word));
            stems
                .map(|stem| {
                    3 * usize::from(skill.name.contains(stem))
                        + usize::from(description.contains(stem))
                })
                .sum::<usize>()
        };
        let mut found: Vec<_> =
            self.skills().filter(|skill| skill.advertised && score(skill) > 0).collect();
        found.sort_by_cached_key(|skill| std::cmp::Reverse(score(skill)));
        found
    }

    fn add(&mut self, skill: Skill) {
        let origin = skill.origin;
        if let Some(Skill { name, folder: Some(folder), instructions, .. }) =
            self.skills.insert(skill.name.clone(), skill).filter(|hidden| hidden.origin == origin)
            && self.skills[&name].instructions != instructions
        {
            self.problems.push(format!("{}: another is called {name} too", folder.display()));
        }
    }

    /// No link is followed out of `boundary`: a workspace must not pass off other files as skills.
    fn add_folder(&mut self, folder: &Path, origin: Origin, boundary: &Path, depth: usize) {
        let inside =
            |path: &Path| path.canonicalize().ok().filter(|real| real.starts_with(boundary));
        let Some(real) = inside(folder) else { return };
        let Some(file) = ["SKILL.md", "skill.md"]
            .iter()
            .find_map(|name| inside(&real.join(name)).filter(|file| file.is_file()))
        else {
            let mut entries: Vec<_> =
                real.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
            entries.sort();
            let folders = entries
                .iter()
                .filter(|path| depth < DEEPEST && path.is_dir() && !path.ends_with(".git"));
            return folders.for_each(|inner| self.add_folder(inner, origin, boundary, depth + 1));
        };
        let mut bytes = Vec::new();
        match std::fs::File::open(&file)
            .and_then(|opened| opened.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        {
            Ok(size) if size as u64 > LARGEST_FILE => {
                self.problems.push(format!("{} is over 1 MB", file.display()))
            }
            Ok(_) => {
                let name = folder.file_name().unwrap_or_default().to_string_lossy();
                let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
                self.add(Skill { folder: Some(real), ..format::parse(&text, &name, origin) });
            }
            Err(error) => self.problems.push(format!("{}: {error}", file.display())),
        }
    }
}
