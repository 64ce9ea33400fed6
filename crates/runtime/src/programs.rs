//! Installs the programs that run inside the sandbox: Tesseract, and the Python toolbox.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use alcove_gate::{Downloader, Offer};
use alcove_protocol::{Context, Result};
use include_dir::{Dir, include_dir};

use crate::conda::{self, Environment, Forge};
use crate::{Runtime, download};

static KIT: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/data/kit");
const TOOLBOX: &str = include_str!("../data/toolbox.txt");
/// The packages that an environment was made for.
const WANTED: &str = ".wanted";

/// An environment, and what it is to hold.
#[derive(Clone)]
pub struct Program {
    folder: &'static str,
    name: &'static str,
    purpose: &'static str,
    packages: Vec<String>,
}

/// One that is solved, and waits for consent.
pub(crate) struct Planned<'a> {
    program: &'a Program,
    packages: Environment,
}

/// What the sandbox needs to use the toolbox.
pub struct Toolbox {
    pub programs: PathBuf,
    pub variables: Vec<(String, OsString)>,
}

impl Program {
    pub fn ocr() -> Self {
        Self {
            folder: "ocr",
            name: "Tesseract",
            purpose: "to read scans",
            packages: vec!["tesseract >=5,<6".to_owned()],
        }
    }

    /// With the person's own `extra` packages.
    pub fn toolbox(extra: &[String]) -> Self {
        let packages = TOOLBOX.lines().map(str::to_owned).chain(extra.iter().cloned()).collect();
        Self {
            folder: "toolbox",
            name: "the toolbox",
            purpose: "Python and fonts for tables, charts and documents",
            packages,
        }
    }
}

impl Planned<'_> {
    pub(crate) fn download(&self) -> (String, u64) {
        let name = self.program.name;
        (
            format!("{}{}, {}", name[..1].to_uppercase(), &name[1..], self.program.purpose),
            self.packages.download_bytes(),
        )
    }

    pub(crate) fn disk_bytes(&self) -> u64 {
        self.packages.disk_bytes()
    }

    pub(crate) fn install(self, runtime: &Runtime, downloader: &Downloader) -> Result<()> {
        let prefix = runtime.prefix(self.program);
        self.packages.install(runtime, downloader, self.program.name, &prefix)?;
        // Tools cannot write there, so they would compile each module again at each start. Without
        // this they are only slower.
        let mut compile = Command::new(prefix.join("bin/python"));
        compile
            .args(["-I", "-m", "compileall", "-qq", "-j0", "-x", "/tests?/"])
            .arg(prefix.join("lib"));
        let _ = compile.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
        fs::write(prefix.join(WANTED), self.program.packages.join("\n"))
            .context("Cannot finish the install")
    }
}

impl Runtime {
    /// Holds the programs that run inside the sandbox, and nothing else.
    pub fn programs_folder(&self) -> PathBuf {
        self.folder.join("programs")
    }

    fn prefix(&self, program: &Program) -> PathBuf {
        self.programs_folder().join(program.folder)
    }

    fn installed_programs(&self, program: &Program) -> Option<PathBuf> {
        Some(self.prefix(program))
            .filter(|prefix| conda::is_complete(prefix))
            .map(|prefix| prefix.join("bin"))
    }

    pub fn installed_tesseract(&self) -> Option<PathBuf> {
        Some(self.installed_programs(&Program::ocr())?.join("tesseract"))
    }

    /// `None` if it is there already, with the same packages.
    pub(crate) fn plan_program<'a>(&self, program: &'a Program) -> Result<Option<Planned<'a>>> {
        if fs::read_to_string(self.prefix(program).join(WANTED))
            .is_ok_and(|wanted| wanted == program.packages.join("\n"))
        {
            return Ok(None);
        }
        Ok(Some(Planned {
            program,
            packages: Forge::open(self, program.name)?.solve(&program.packages)??,
        }))
    }

    /// With consent, unless it is there.
    pub fn install_program(&self, program: &Program) -> Result<()> {
        let _turn = self.wait_for_turn()?;
        let Some(planned) = self.plan_program(program)? else { return Ok(()) };
        download::check_space(&self.folder, planned.disk_bytes())?;
        let downloader = self.gate.download(&Offer(vec![planned.download()]))?;
        planned.install(self, &downloader)
    }

    /// `None` if it is not installed.
    pub fn toolbox(&self) -> Result<Option<Toolbox>> {
        let Some(programs) = self.installed_programs(&Program::toolbox(&[])) else {
            return Ok(None);
        };
        let kit = self.unpacked_kit().context("Cannot unpack the toolbox's kit")?;
        let variables = [
            ("PYTHONPATH", kit.clone().into()),
            ("MATPLOTLIBRC", kit.join("matplotlibrc").into()),
            ("MPLBACKEND", "Agg".into()),
        ];
        Ok(Some(Toolbox {
            programs,
            variables: variables.map(|(name, value)| (name.to_owned(), value)).into(),
        }))
    }

    /// Named by its contents, so that each version of Alcove has its own.
    fn unpacked_kit(&self) -> std::io::Result<PathBuf> {
        fn digest(folder: &Dir<'_>, hasher: &mut blake3::Hasher) {
            folder.files().for_each(|file| {
                _ = hasher
                    .update(file.path().as_os_str().as_encoded_bytes())
                    .update(file.contents())
            });
            folder.dirs().for_each(|inner| digest(inner, hasher));
        }
        let mut hasher = blake3::Hasher::new();
        digest(&KIT, &mut hasher);
        let kit = self.programs_folder().join(format!("kit-{}", &hasher.finalize().to_hex()[..12]));
        if !Path::exists(&kit) {
            let staging = tempfile::tempdir_in(self.programs_folder())?;
            KIT.extract(staging.path())?;
            // Another run may have been quicker.
            fs::rename(staging.path(), &kit)
                .or_else(|error| if kit.exists() { Ok(()) } else { Err(error) })?;
        }
        Ok(kit)
    }
}
