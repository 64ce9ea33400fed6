//! The seccomp filters: they close what Landlock leaves open.

use std::collections::BTreeMap;
use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::c_long;
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
};

use super::filesystem::{ABI_WITH_SCOPES, ABI_WITH_TRUNCATE};
use super::job::Job;
use SeccompCmpOp::{Eq, MaskedEq, Ne};

/// The same on every architecture, and the newest call that these filters know.
pub(super) const SYS_FCHMODAT2: c_long = 452;

const ALWAYS_REFUSED: &[c_long] = &[
    // Other processes.
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_process_madvise,
    libc::SYS_pidfd_getfd,
    libc::SYS_kcmp,
    libc::SYS_migrate_pages,
    libc::SYS_move_pages,
    // Channels to them that are not files.
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    // Landlock does not see watches, which would name the files in any folder.
    libc::SYS_inotify_add_watch,
    libc::SYS_fanotify_init,
    // Mounts and namespaces.
    libc::SYS_mount,
    libc::SYS_umount2,
    libc::SYS_pivot_root,
    libc::SYS_chroot,
    libc::SYS_open_tree,
    libc::SYS_move_mount,
    libc::SYS_fsopen,
    libc::SYS_fsmount,
    libc::SYS_fspick,
    libc::SYS_mount_setattr,
    libc::SYS_unshare,
    libc::SYS_setns,
    // The kernel's wide doors. An io_uring makes calls that no filter sees.
    libc::SYS_io_uring_setup,
    libc::SYS_io_uring_enter,
    libc::SYS_io_uring_register,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_open_by_handle_at,
    libc::SYS_syslog,
];

/// What debuggers, databases and `sshd` need, where the whole container is granted. Landlock keeps
/// tracing within the call.
const ALLOWED_IN_A_CONTAINER: &[c_long] = &[
    libc::SYS_ptrace,
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_inotify_add_watch,
    libc::SYS_chroot,
    libc::SYS_socket,
    libc::SYS_socketpair,
    libc::SYS_fcntl,
];

const MAKE_FOLDER: &[c_long] = &[
    libc::SYS_mkdirat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_mkdir,
];

const F_SETOWN_EX: i32 = 15;

/// Programs fall back to the older call, whose arguments a filter can read.
const SAID_TO_BE_MISSING: &[c_long] =
    &[libc::SYS_clone3, libc::SYS_openat2, libc::SYS_pidfd_send_signal];

/// Undo could not restore extended attributes. Programs that copy them take this answer calmly.
const SAID_TO_BE_UNSUPPORTED: &[c_long] = &[
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
];

const METADATA: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchmodat,
    SYS_FCHMODAT2,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_utimensat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];

/// Each takes a process as its first argument.
pub(super) const SIGNALS: &[c_long] = &[
    libc::SYS_kill,
    libc::SYS_tkill,
    libc::SYS_tgkill,
    libc::SYS_rt_sigqueueinfo,
    libc::SYS_rt_tgsigqueueinfo,
];

/// Each takes a process as its first argument, where 0 is the caller.
pub(super) const PROCESS_SETTINGS: &[c_long] = &[
    libc::SYS_prlimit64,
    libc::SYS_sched_setaffinity,
    libc::SYS_sched_setattr,
    libc::SYS_sched_setparam,
    libc::SYS_sched_setscheduler,
];

/// Each takes a kind of target and then its id. The second number is the kind "one process".
pub(super) const PRIORITIES: &[(c_long, i64)] =
    &[(libc::SYS_setpriority, 0), (libc::SYS_ioprio_set, 1)];

/// The calls that open a file, with the position of their flags; the mode follows.
const OPENS: &[(c_long, u8)] = &[
    (libc::SYS_openat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_open, 1),
];

/// The other calls that create a file, with the position of their mode.
const CREATES: &[(c_long, u8)] = &[
    (libc::SYS_mknodat, 2),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_mknod, 1),
    #[cfg(target_arch = "x86_64")]
    (libc::SYS_creat, 1),
];

const REFUSED_IOCTLS: &[i64] = &[
    // These change a file through a descriptor that is open only for reading.
    0x4008_6602, // FS_IOC_SETFLAGS
    0x4008_7602, // FS_IOC_SETVERSION
    0x401c_5820, // FS_IOC_FSSETXATTR
    0x4080_6685, // FS_IOC_ENABLE_VERITY
    0x800c_6613, // FS_IOC_SET_ENCRYPTION_POLICY
    // These have the kernel signal another process.
    0x8901, // FIOSETOWN
    0x8902, // SIOCSPGRP
];

const NEW_NAMESPACES: &[i32] = &[
    libc::CLONE_NEWNS,
    libc::CLONE_NEWUSER,
    libc::CLONE_NEWNET,
    libc::CLONE_NEWPID,
    libc::CLONE_NEWIPC,
    libc::CLONE_NEWUTS,
    libc::CLONE_NEWCGROUP,
];

/// An argument's position, a comparison and a value.
type Test = (u8, SeccompCmpOp, i64);

/// System calls to match. One listed with tests matches when all the tests of any listing hold.
#[derive(Default)]
struct Matcher(BTreeMap<c_long, Vec<Vec<Test>>>);

impl Matcher {
    fn always(mut self, calls: &[c_long]) -> Self {
        self.0.extend(calls.iter().map(|&call| (call, Vec::new())));
        self
    }

    fn when(&mut self, call: c_long, tests: &[Test]) {
        self.0.entry(call).or_default().push(tests.to_vec());
    }

    /// The program also kills a process that calls through a foreign architecture.
    fn compile(&self, action: SeccompAction) -> io::Result<BpfProgram> {
        let build = || -> Result<BpfProgram, seccompiler::BackendError> {
            let condition = |(position, comparison, value): &Test| {
                SeccompCondition::new(
                    *position,
                    SeccompCmpArgLen::Dword,
                    comparison.clone(),
                    *value as u64,
                )
            };
            let rule = |tests: &Vec<Test>| {
                SeccompRule::new(tests.iter().map(condition).collect::<Result<_, _>>()?)
            };
            let mut rules = BTreeMap::new();
            for (call, listings) in &self.0 {
                rules.insert(*call, listings.iter().map(rule).collect::<Result<_, _>>()?);
            }
            SeccompFilter::new(
                rules,
                SeccompAction::Allow,
                action,
                std::env::consts::ARCH.try_into()?,
            )?
            .try_into()
        };
        build().map_err(io::Error::other)
    }

    fn fail_with(&self, errno: i32) -> io::Result<BpfProgram> {
        self.compile(SeccompAction::Errno(errno as u32))
    }
}

/// Returns the descriptor on which supervised calls arrive. Without one, they are refused.
pub(super) fn restrict(job: &Job, landlock_abi: u8) -> io::Result<Option<OwnedFd>> {
    let (mut supervised, mut refused) =
        (supervised(landlock_abi), refused(job.network, landlock_abi));
    if job.all_but.is_some() {
        refused.0.retain(|call, _| !ALLOWED_IN_A_CONTAINER.contains(call));
        refused.when(libc::SYS_fcntl, &[(1, Eq, F_SETOWN_EX.into())]);
        supervised = supervised.always(SIGNALS).always(MAKE_FOLDER);
        supervised.when(libc::SYS_fcntl, &[(1, Eq, libc::F_SETOWN.into())]);
    }
    // `seccompiler` has no action for notifying, so another is compiled and then replaced.
    let mut notifying = supervised.compile(SeccompAction::Trace(0))?;
    for instruction in
        notifying.iter_mut().filter(|instruction| instruction.k == libc::SECCOMP_RET_TRACE)
    {
        if u32::from(instruction.code) == libc::BPF_RET {
            instruction.k = libc::SECCOMP_RET_USER_NOTIF;
        }
    }
    let listener = match install(&notifying, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER) {
        // SAFETY: with that flag, the result is a new descriptor.
        Ok(descriptor) => Some(unsafe { OwnedFd::from_raw_fd(descriptor) }),
        Err(_) if job.all_but.is_some() => {
            return Err(io::Error::other("--whole-container needs seccomp notifications"));
        }
        Err(_) => install(&supervised.fail_with(libc::EPERM)?, 0).map(|_| None)?,
    };
    install(&refused.fail_with(libc::EPERM)?, 0)?;
    install(&Matcher::default().always(SAID_TO_BE_UNSUPPORTED).fail_with(libc::EOPNOTSUPP)?, 0)?;
    let missing = Matcher::default().always(SAID_TO_BE_MISSING).fail_with(libc::ENOSYS)?;
    install(&[&unknown_calls_are_missing()[..], &missing].concat(), 0)?;
    Ok(listener)
}

fn refused(network: bool, landlock_abi: u8) -> Matcher {
    let bits = |position, bits: i32| (position, MaskedEq(bits as u64), i64::from(bits));
    let mut refused = Matcher::default().always(ALWAYS_REFUSED);
    for &namespace in NEW_NAMESPACES {
        refused.when(libc::SYS_clone, &[bits(0, namespace)]);
    }
    // Unix sockets stay shut even with the network: they lead to Docker, tmux and the desktop bus.
    if network {
        refused.when(
            libc::SYS_socket,
            &[(0, Ne, libc::AF_INET.into()), (0, Ne, libc::AF_INET6.into())],
        );
    } else {
        refused = refused.always(&[libc::SYS_socket, libc::SYS_bind, libc::SYS_connect]);
    }
    // Only the connected kinds: one of a datagram pair can send to any address.
    refused.when(libc::SYS_socketpair, &[(0, Ne, libc::AF_UNIX.into())]);
    for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
        refused.when(libc::SYS_socketpair, &[(1, MaskedEq(0xf), kind.into())]);
    }
    for &request in REFUSED_IOCTLS {
        refused.when(libc::SYS_ioctl, &[(1, Eq, request)]);
    }
    for command in [libc::F_SETOWN, F_SETOWN_EX, libc::F_NOTIFY, libc::F_SETLEASE] {
        refused.when(libc::SYS_fcntl, &[(1, Eq, command.into())]);
    }
    for set_id in [libc::S_ISUID as i32, libc::S_ISGID as i32] {
        for &(call, flags) in OPENS {
            refused.when(call, &[bits(flags, libc::O_CREAT), bits(flags + 1, set_id)]);
            refused.when(call, &[bits(flags, libc::O_TMPFILE), bits(flags + 1, set_id)]);
        }
        for &(call, mode) in CREATES {
            refused.when(call, &[bits(mode, set_id)]);
        }
    }
    if landlock_abi < ABI_WITH_TRUNCATE {
        refused = refused.always(&[libc::SYS_truncate]);
        // These two access modes truncate without asking Landlock for the right to write.
        let mask = MaskedEq((libc::O_ACCMODE | libc::O_TRUNC) as u64);
        for &(call, flags) in OPENS {
            for access in [libc::O_RDONLY, libc::O_ACCMODE] {
                refused.when(call, &[(flags, mask.clone(), (access | libc::O_TRUNC).into())]);
            }
        }
    }
    refused
}

fn supervised(landlock_abi: u8) -> Matcher {
    let mut supervised = Matcher::default().always(METADATA);
    if landlock_abi < ABI_WITH_SCOPES {
        supervised = supervised.always(SIGNALS);
    }
    for &call in PROCESS_SETTINGS {
        supervised.when(call, &[(0, Ne, 0)]);
    }
    for &(call, one_process) in PRIORITIES {
        supervised.when(call, &[(0, Ne, one_process)]);
        supervised.when(call, &[(1, Ne, 0)]);
    }
    supervised
}

/// Calls newer than these filters could do anything. The x32 calls have high numbers too.
fn unknown_calls_are_missing() -> [sock_filter; 3] {
    let instruction = |code: u32, jf, k| sock_filter { code: code as u16, jt: 0, jf, k };
    [
        instruction(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        instruction(libc::BPF_JMP | libc::BPF_JGT | libc::BPF_K, 1, SYS_FCHMODAT2 as u32),
        instruction(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
    ]
}

fn install(program: &[sock_filter], flags: libc::c_ulong) -> io::Result<i32> {
    let program =
        libc::sock_fprog { len: program.len() as u16, filter: program.as_ptr().cast_mut().cast() };
    // SAFETY: both crates' `sock_filter` have the kernel's layout, and the kernel only reads them.
    match unsafe {
        libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
    } {
        -1 => Err(io::Error::last_os_error()),
        result => Ok(result as i32),
    }
}
