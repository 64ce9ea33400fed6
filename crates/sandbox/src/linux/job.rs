use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::broker::FOLDER_VARIABLE;
use crate::grants::SYSTEM_FOLDERS;
use crate::{Exit, Kernel, Limits, Policy};

/// Named one by one, because the rest of `/etc` holds credentials.
const SYSTEM_FILES: &[&str] = &[
    "/etc/alternatives",
    "/etc/fonts",
    "/etc/group",
    "/etc/ld.so.cache",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/etc/libreoffice",
    "/etc/locale.alias",
    "/etc/localtime",
    "/etc/magic",
    "/etc/mime.types",
    "/etc/nsswitch.conf",
    "/etc/os-release",
    "/etc/passwd",
    "/etc/perl",
    "/etc/ssl/openssl.cnf",
    "/etc/timezone",
    "/sys/devices/system/cpu",
    "/var/lib/libreoffice",
    "/var/spool/libreoffice",
    "/dev/random",
    "/dev/urandom",
];

const NETWORK_FILES: &[&str] = &[
    "/etc/ca-certificates",
    "/etc/gai.conf",
    "/etc/host.conf",
    "/etc/hosts",
    "/etc/pki/ca-trust",
    "/etc/pki/tls/certs",
    "/etc/protocols",
    "/etc/resolv.conf",
    "/etc/services",
    "/etc/ssl/certs",
];

const FIXED_ENVIRONMENT: &[(&str, &str)] = &[
    ("LANG", "C.UTF-8"),
    ("TERM", "dumb"),
    ("NO_COLOR", "1"),
    ("PAGER", "cat"),
    ("GIT_CONFIG_NOSYSTEM", "1"),
    // Keeps `__pycache__` out of the person's folder.
    ("PYTHONDONTWRITEBYTECODE", "1"),
    // Root in the sandbox cannot give files away.
    ("TAR_OPTIONS", "--no-same-owner"),
];

/// Where the whole container is granted, these are its own to set.
const NOT_IN_A_CONTAINER: &[&str] =
    &["HOME", "TMPDIR", "LANG", "GIT_CONFIG_NOSYSTEM", "TAR_OPTIONS"];

/// All that the warden is told. Paths are `OsString`s because JSON can carry any of those.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Job {
    pub command: Vec<OsString>,
    pub environment: Vec<(String, OsString)>,
    pub directory: OsString,
    pub readable: Vec<OsString>,
    pub writable: Vec<OsString>,
    pub broker: OsString,
    pub witnesses: Vec<OsString>,
    pub aftermath: Vec<OsString>,
    pub network: bool,
    /// With the whole container granted: Alcove's state.
    pub all_but: Option<OsString>,
    pub umask: u32,
    pub limits: Limits,
    pub landlock_cap: Option<u8>,
}

/// The warden's last word. An error means that the command never ran.
pub(super) type Report = Result<(Exit, Kernel), String>;

impl Job {
    /// `programs` is the folder that puts `alcove` on the tool's `PATH`.
    pub(super) fn new(
        policy: &Policy,
        command: Vec<OsString>,
        programs: &Path,
        broker: &Path,
        witnesses: &[PathBuf],
    ) -> Self {
        let grants = &policy.grants;
        let network_files = if grants.network() { NETWORK_FILES } else { &[] };
        let system =
            SYSTEM_FOLDERS.iter().chain(SYSTEM_FILES).chain(network_files).map(OsString::from);
        let granted = grants
            .readable()
            .iter()
            .chain(&policy.installed)
            .chain([&policy.program, &policy.results])
            .map(OsString::from);

        let mut path = OsString::from(programs);
        // The container's own Python, with what was installed for it, comes before the toolbox's.
        let inherited = std::env::var_os("PATH").filter(|_| grants.is_whole_container());
        path.extend(inherited.iter().flat_map(|folders| [":".as_ref(), folders.as_os_str()]));
        path.extend(policy.toolbox.iter().flat_map(|folder| [":".as_ref(), folder.as_os_str()]));
        path.push(":/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin");
        let mut environment: Vec<_> =
            FIXED_ENVIRONMENT.iter().map(|&(name, value)| (name, value.into())).collect();
        environment.extend([
            ("PATH", path),
            (FOLDER_VARIABLE, broker.into()),
            ("RESULTS", (&policy.results).into()),
        ]);
        environment
            .extend(["HOME", "TMPDIR", "SCRATCH"].map(|name| (name, (&policy.scratch).into())));
        environment.extend(std::env::var_os("TZ").map(|zone| ("TZ", zone)));
        let mut inherited = Vec::new();
        if grants.is_whole_container() {
            environment.retain(|(name, _)| !NOT_IN_A_CONTAINER.contains(name));
            inherited.extend(
                std::env::vars_os()
                    .filter_map(|(name, value)| Some((name.into_string().ok()?, value))),
            );
        }

        Self {
            command,
            environment: inherited
                .into_iter()
                .chain(environment.into_iter().map(|(name, value)| (name.to_owned(), value)))
                .chain(policy.variables.iter().cloned())
                .collect(),
            directory: grants.workspace().into(),
            readable: system.chain(granted).collect(),
            writable: grants
                .writable()
                .iter()
                .chain([&policy.scratch])
                .map(OsString::from)
                .collect(),
            broker: broker.into(),
            witnesses: witnesses.iter().map(OsString::from).collect(),
            aftermath: if witnesses.is_empty() { Vec::new() } else { policy.aftermath.clone() },
            network: grants.network(),
            all_but: grants.all_but().map(OsString::from),
            umask: policy.umask,
            limits: policy.limits,
            landlock_cap: policy.landlock_cap,
        }
    }
}
