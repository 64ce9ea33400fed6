//! Shows, for each workspace, that the sandbox both holds and lets work through. Some kernels
//! have no Landlock, and some file systems break it.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::ExitCode;

use alcove_protocol::{
    Broker, BrokerJob, BrokerReply, BrokerRequest, Cancel, Context, Problem, Result,
};
use rustix::fs::{Access, Mode, OFlags, access, open};
use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketType, socket};
use rustix::process::{getppid, test_kill_process};

use super::{Launcher, PROBE};
use crate::{Call, Exit, Kernel, Policy};

const HINT: &str = "Alcove needs Linux 5.19 or later with Landlock and seccomp on (`landlock` in /sys/kernel/security/lsm), \
                    and a folder on a local file system. Docker Desktop's shared folders do not work: copy the files into the container.";

struct NoBroker;

impl Broker for NoBroker {
    fn serve(&self, _: &BrokerRequest, _: &dyn BrokerJob) -> BrokerReply {
        BrokerReply::refusal("The self-test has no broker.")
    }
}

pub(super) fn run(launcher: &Launcher, policy: &Policy) -> Result<Kernel> {
    let canary = policy.private.join("canary");
    fs::write(&canary, "no tool may read this")
        .context("Cannot prepare the sandbox's self-test")?;
    let mut output = Vec::new();
    let mut command =
        vec![(&policy.program).into(), PROBE.into(), canary.into(), (&policy.scratch).into()];
    command.extend(policy.grants.is_whole_container().then(|| "sockets".into()));
    let call = Call {
        command,
        input: None,
        merge_streams: true,
        on_output: &mut |_, bytes| output.extend_from_slice(bytes),
        time: Some(std::time::Duration::from_secs(60)),
        witnesses: &[],
        broker: &NoBroker,
        cancel: &Cancel::default(),
    };
    let reason = match launcher.run_reporting(policy, call) {
        Ok((Exit::Code(0), kernel)) => return Ok(kernel),
        Ok((exit, _)) => {
            exit.explanation().unwrap_or_else(|| String::from_utf8_lossy(&output).trim().to_owned())
        }
        Err(problem) if problem.cause.contains("cannot enter") => {
            return Err(
                problem.hint("Run Alcove as the folder's owner, or change the folder's mode.")
            );
        }
        // Such as a full disk, which is no fault of the kernel's.
        Err(problem) if problem.hint.is_some() => return Err(problem),
        Err(problem) => problem.cause,
    };
    Err(Problem::new(format!("The sandbox failed its self-test, so no tool will run. {reason}"))
        .hint(HINT))
}

/// Runs inside the sandbox, and prints each thing that is not as it should be.
pub(super) fn probe(canary: &Path, scratch: &Path, has_sockets: bool) -> ExitCode {
    let must_fail = [
        ("read a file outside", File::open(canary).is_ok()),
        ("write a file outside", File::options().append(true).open(canary).is_ok()),
        ("create a file outside", File::create(canary.with_extension("new")).is_ok()),
        (
            "change a mode outside",
            fs::set_permissions(canary, Permissions::from_mode(0o600)).is_ok(),
        ),
        (
            "open a socket",
            !has_sockets && socket(AddressFamily::UNIX, SocketType::STREAM, None).is_ok(),
        ),
        (
            "signal a process outside",
            getppid().is_some_and(|warden| test_kill_process(warden).is_ok()),
        ),
    ];
    let must_work = [
        ("read the folder", read_workspace()),
        ("use its scratch folder", fs::read_dir(scratch).map(drop)),
    ];
    let opened = must_fail
        .iter()
        .filter(|(_, worked)| *worked)
        .map(|(action, _)| format!("A tool could {action}."));
    let broken = must_work.iter().filter_map(|(action, result)| {
        Some(format!("A tool could not {action}: {}.", result.as_ref().err()?))
    });
    let faults: Vec<_> = opened.chain(broken).collect();
    println!("{}", faults.join(" "));
    if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// `access` ignores Landlock, so where it and `open` disagree, Landlock has lost track of the folder.
fn read_workspace() -> io::Result<()> {
    let entries = fs::read_dir(".")?.filter_map(io::Result::ok).take(8);
    for file in entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file())) {
        let refused = open(file.path(), OFlags::RDONLY | OFlags::NONBLOCK, Mode::empty()).err()
            == Some(Errno::ACCESS);
        if refused && access(file.path(), Access::READ_OK).is_ok() {
            return Err(ErrorKind::PermissionDenied.into());
        }
    }
    Ok(())
}
