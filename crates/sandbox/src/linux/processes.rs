//! The warden's view of the processes beneath it. As a subreaper it inherits every orphan, so
//! being its descendant is the same as being in the sandbox.

use std::collections::HashMap;
use std::time::Duration;

use procfs::process::{Process, Stat, all_processes};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, kill_process_group, wait};

use super::job::Job;
use crate::Exit;

fn descendants() -> Vec<Stat> {
    let mut children: HashMap<i32, Vec<Stat>> = HashMap::new();
    for status in
        all_processes().into_iter().flatten().filter_map(|process| process.ok()?.stat().ok())
    {
        children.entry(status.ppid).or_default().push(status);
    }
    let mut found = children.remove(&getpid().as_raw_pid()).unwrap_or_default();
    let mut next = 0;
    while let Some(parent) = found.get(next) {
        found.extend(children.remove(&parent.pid).unwrap_or_default());
        next += 1;
    }
    found
}

pub(super) fn are_any_left() -> bool {
    !matches!(wait(WaitOptions::NOHANG), Err(Errno::CHILD))
}

pub(super) fn check_inside(process: i32) -> Result<(), Errno> {
    let parent_of = |process| {
        Process::new(process).and_then(|process| process.stat()).map(|status| status.ppid)
    };
    let parent = parent_of(process).map_err(|_| Errno::SRCH)?;
    let mut ancestors = std::iter::successors(Some(parent), |&process| parent_of(process).ok());
    if ancestors.any(|ancestor| ancestor == getpid().as_raw_pid()) {
        Ok(())
    } else {
        Err(Errno::PERM)
    }
}

/// A group cannot span sessions, so one member inside means that all are.
pub(super) fn check_group_inside(group: i32) -> Result<(), Errno> {
    if descendants().iter().any(|process| process.pgrp == group) {
        Ok(())
    } else {
        Err(Errno::SRCH)
    }
}

/// The limit that the command's processes have passed together, if any.
pub(super) fn excess(job: &Job) -> Option<Exit> {
    let processes = descendants();
    if processes.iter().map(|process| process.num_threads.unsigned_abs()).sum::<u64>()
        > job.limits.processes
    {
        return Some(Exit::TooManyProcesses(job.limits.processes));
    }
    let limit = job.limits.memory();
    let resident = |process: &Stat| process.rss * procfs::page_size();
    // Resident sizes count shared pages many times; the exact share is slower to ask for.
    let share =
        |process: &Stat| proportional_size(process.pid).unwrap_or_else(|| resident(process));
    (processes.iter().map(resident).sum::<u64>() > limit
        && processes.iter().map(share).sum::<u64>() > limit)
        .then_some(Exit::OutOfMemory(limit))
}

fn proportional_size(process: i32) -> Option<u64> {
    let rollup = Process::new(process).ok()?.smaps_rollup().ok()?;
    rollup.memory_map_rollup.0.first()?.extension.map.get("Pss").copied()
}

/// Returns when no descendant is left. `first` is the process that the warden forked.
pub(super) fn kill_all(first: Pid) {
    let mut rounds = 0;
    loop {
        match wait(WaitOptions::NOHANG) {
            Ok(Some(_)) => continue,
            Ok(None) | Err(Errno::INTR) => {}
            Err(_) => return,
        }
        // By group as well, which also takes those that were forked since the list was made.
        if rounds == 0 {
            let _ = kill_process_group(first, Signal::KILL);
        }
        for process in descendants() {
            let group = Pid::from_raw(process.pgrp).filter(|&group| group != getpid());
            let _ = group.map(|group| kill_process_group(group, Signal::KILL));
            let _ = Pid::from_raw(process.pid).map(|process| kill_process(process, Signal::KILL));
        }
        rounds += 1;
        std::thread::sleep(Duration::from_millis(rounds.min(50)));
    }
}
