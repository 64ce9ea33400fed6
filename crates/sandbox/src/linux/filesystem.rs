//! The Landlock rules: which files a tool may read and write.

use std::io;

use landlock::{
    ABI, Access, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreatedAttr,
    RulesetError, Scope, path_beneath_rules,
};

use super::container;
use super::job::Job;

/// ABI 1 cannot allow a move between folders.
const OLDEST_ABI: u8 = 2;
/// The newest whose rights these rules were written for. Seccomp covers what later ones add.
const NEWEST_ABI: u8 = 6;
pub(super) const ABI_WITH_TRUNCATE: u8 = 3;
pub(super) const ABI_WITH_SCOPES: u8 = 6;

pub(super) fn usable_abi(cap: Option<u8>) -> io::Result<u8> {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory and creates nothing.
    let version = unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0, 0, ASK_VERSION) };
    match u8::try_from(version).unwrap_or(0).min(cap.unwrap_or(u8::MAX)) {
        0 => Err(io::Error::other("This kernel has no Landlock, or it is switched off")),
        abi if abi < OLDEST_ABI => Err(io::Error::other("This kernel's Landlock is too old")),
        abi => Ok(abi),
    }
}

pub(super) fn restrict(job: &Job, landlock_abi: u8) -> Result<(), RulesetError> {
    let abi = ABI::from(i32::from(landlock_abi.min(NEWEST_ABI)));
    let everything = AccessFs::from_all(abi);
    let write = everything & !(AccessFs::MakeBlock | AccessFs::MakeChar | AccessFs::IoctlDev);
    let pipes =
        AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::MakeFifo | AccessFs::RemoveFile;
    let sinks = AccessFs::ReadFile | AccessFs::WriteFile;

    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(everything)?;
    // Scopes would part a call from the servers that earlier ones started.
    if landlock_abi >= ABI_WITH_SCOPES && job.all_but.is_none() {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    let mut ruleset = ruleset.create()?;
    if let Some(state) = &job.all_but {
        let devices = write | (everything & AccessFs::IoctlDev);
        ruleset = ruleset
            .add_rules(path_beneath_rules(["/"], AccessFs::ReadDir))?
            .add_rules(path_beneath_rules(container::READ_ONLY, AccessFs::from_read(abi)))?
            .add_rules(path_beneath_rules(container::DEVICES, devices))?
            .add_rules(path_beneath_rules(container::writable(state.as_ref()), write))?;
    }
    // A path that this system lacks is skipped, which only grants less.
    ruleset
        .add_rules(path_beneath_rules(&job.readable, AccessFs::from_read(abi)))?
        .add_rules(path_beneath_rules(&job.writable, write))?
        .add_rules(path_beneath_rules([&job.broker], pipes))?
        .add_rules(path_beneath_rules(["/dev/null", "/dev/zero", "/dev/full"], sinks))?
        .restrict_self()?;
    Ok(())
}
