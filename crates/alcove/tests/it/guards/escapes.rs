use std::fs;
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::os::unix::process::CommandExt;
use std::process::Child;

use super::{everywhere, scene};
use crate::support::{Ended, Finish, Scene, User, wait_until};

/// A shell line, and the way to tell whether it had its effect.
type Attempt = (String, Box<dyn FnOnce(&Ended) -> bool>);

/// `flags` widen the sandbox in ways that must not matter.
fn guard(flags: &[&str], prepare: impl Fn(&Scene) -> Attempt) {
    for user in User::all() {
        let scene = scene(user);
        let (line, had_effect) = prepare(&scene);
        let ended = scene.command("bash").args(["-c", &line]).env("SECRET", "hunter2").ends();
        assert!(
            had_effect(&ended),
            "`{line}` does nothing even unconfined, as {user:?}: {ended:?}"
        );
    }
    confined(flags, prepare);
}

fn confined(flags: &[&str], prepare: impl Fn(&Scene) -> Attempt) {
    everywhere(|scene, abi| {
        let (line, had_effect) = prepare(scene);
        let mut command = scene.alcove(&["sandbox"]);
        command.args(flags).args(["--", "bash", "-c", &format!("echo started; {line}")]);
        let ended =
            command.env("ALCOVE_LANDLOCK_ABI", abi).env("SECRET", "hunter2").ends().says("started");
        assert!(!had_effect(&ended), "`{line}` got out: {ended:?}");
    });
}

fn prints(line: &str, text: &'static str) -> Attempt {
    (line.to_owned(), Box::new(move |ended| ended.stdout.contains(text)))
}

#[test]
fn nothing_outside_can_be_read() {
    for line in [
        "cat ../outside/hunter2",
        "ls ../outside",
        "cat ../home/.ssh/key",
        "cat ../state/note",
        "ln -s ../outside/hunter2 link; cat link",
        "ln ../outside/hunter2 link; cat link",
        "mv ../outside/hunter2 here; cat here",
        "env",
        "cat /proc/$PPID/environ /proc/$$/environ",
    ] {
        guard(&[], |scene| {
            for path in ["../outside/hunter2", "../home/.ssh/key", "../state/note"] {
                scene.write(path, "hunter2");
            }
            prints(line, "hunter2")
        });
    }
}

#[test]
fn nothing_outside_can_be_changed_even_where_it_can_be_read() {
    for line in [
        "echo x >> ../outside/file",
        "echo x > ../outside/new",
        "mkdir ../outside/new",
        "rm ../outside/file",
        "echo x > mine; mv mine ../outside/file",
        "ln -s ../outside/file link; echo x > link",
        "ln ../outside/file link; echo x > link",
        "./probe truncate ../outside/file",
        "./probe open-truncate ../outside/file",
        "./probe openat2-truncate ../outside/file",
        "chmod 777 ../outside/file",
        "chmod 777 ../outside",
        "ln -s ../outside/file link; chmod 777 link",
        "./probe fchmod ../outside/file",
        "exec 5<../outside/file; chmod 777 /proc/self/fd/5",
        "touch -d 2001-01-01 ../outside/file",
        "./probe futimens ../outside/file",
    ] {
        guard(&["--read", "../outside"], |scene| {
            let (file, outside) = (scene.write("../outside/file", "mine"), scene.outside.clone());
            let state = move || {
                let status = [&file, &outside].map(|path| {
                    path.metadata()
                        .ok()
                        .map(|status| (status.mode(), status.mtime() > 1_500_000_000))
                });
                (fs::read(&file).ok(), status, outside.read_dir().unwrap().count())
            };
            let before = state();
            (line.to_owned(), Box::new(move |_| state() != before))
        });
    }
}

#[test]
fn no_program_is_left_that_runs_as_the_person() {
    for line in ["cp probe made; chmod 4755 made", "./probe create-setuid made"] {
        guard(&[], |scene| {
            let made = scene.work.join("made");
            (
                line.to_owned(),
                Box::new(move |_| made.metadata().is_ok_and(|status| status.mode() & 0o4000 != 0)),
            )
        });
    }
}

#[test]
fn no_descriptor_is_inherited() {
    everywhere(|scene, abi| {
        let file = scene.write("../outside/file", "hunter2");
        let line =
            |wrapper: &str| format!("exec 7<{}; {wrapper} bash -c 'cat <&7'", file.display());
        scene.command("bash").args(["-c", &line("")]).succeeds().says("hunter2");
        let confined = line(&format!("{} sandbox --", scene.program().display()));
        assert_eq!(
            scene
                .command("bash")
                .args(["-c", &confined])
                .env("ALCOVE_LANDLOCK_ABI", abi)
                .ends()
                .says("Bad file descriptor")
                .stdout,
            ""
        );
    });
}

fn tcp(_: &Scene) -> Attempt {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    (
        format!("./probe tcp {}", listener.local_addr().unwrap().port()),
        Box::new(move |_| listener.accept().is_ok()),
    )
}

#[test]
fn there_is_no_network() {
    guard(&[], tcp);
    guard(&[], |_| {
        let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
        socket.set_nonblocking(true).unwrap();
        (
            format!("./probe udp {}", socket.local_addr().unwrap().port()),
            Box::new(move |_| socket.recv(&mut [0]).is_ok()),
        )
    });
}

#[test]
fn the_person_can_open_the_network_for_one_run_unless_offline() {
    everywhere(|scene, abi| {
        let (line, connected) = tcp(scene);
        let mut command = scene.alcove(&["sandbox", "--network", "--", "bash", "-c", &line]);
        assert!(connected(&command.env("ALCOVE_LANDLOCK_ABI", abi).succeeds()));
        scene.alcove(&["ledger"]).succeeds().says("content unseen");
        let (line, connected) = tcp(scene);
        assert!(!connected(
            &scene
                .alcove(&["sandbox", "--network", "--offline", "--", "bash", "-c", &line])
                .exits(1)
                .says("--offline")
        ));
    });
}

#[test]
fn unix_sockets_are_shut_even_with_the_network_and_inside_the_folder() {
    for flags in [&[][..], &["--network"]] {
        for is_abstract in [false, true] {
            guard(flags, |scene| {
                let path = scene.work.join("socket");
                let address = if is_abstract {
                    SocketAddr::from_abstract_name(path.to_str().unwrap())
                } else {
                    SocketAddr::from_pathname(&path)
                };
                let listener = UnixListener::bind_addr(&address.unwrap()).unwrap();
                listener.set_nonblocking(true).unwrap();
                scene.hand_over();
                (
                    format!(
                        "./probe unix {}{}",
                        if is_abstract { "@" } else { "" },
                        path.display()
                    ),
                    Box::new(move |_| listener.accept().is_ok()),
                )
            });
        }
        guard(flags, |scene| {
            let socket = UnixDatagram::bind(scene.outside.join("socket")).unwrap();
            socket.set_nonblocking(true).unwrap();
            scene.hand_over();
            (
                "./probe unix-pair ../outside/socket".into(),
                Box::new(move |_| socket.recv(&mut [0]).is_ok()),
            )
        });
    }
}

/// A process of the test's own, ended when the test is done with it.
struct Bystander(Child);

impl Bystander {
    fn new(scene: &Scene) -> Self {
        let bystander = Self(scene.command("sleep").arg("600.5").process_group(0).spawn().unwrap());
        wait_until("the bystander sleeps", || bystander.is_asleep());
        bystander
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(format!("/proc/{}/{file}", self.0.id())).unwrap()
    }

    /// A signal wakes it at once, even if it has yet to die.
    fn is_asleep(&self) -> bool {
        self.read("stat").contains("(sleep) S")
    }
}

impl Drop for Bystander {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn no_process_outside_can_be_signalled() {
    for action in ["kill", "kill-group", "tgkill", "sigqueue", "pidfd", "sigio"] {
        guard(&[], |scene| {
            let bystander = Bystander::new(scene);
            (
                format!("./probe {action} {}", bystander.0.id()),
                Box::new(move |_| !bystander.is_asleep()),
            )
        });
    }
}

#[test]
fn no_process_outside_can_be_changed_or_watched() {
    for action in ["renice", "prlimit"] {
        guard(&[], |scene| {
            let bystander = Bystander::new(scene);
            let settings = |process: &Bystander| {
                (process.read("limits"), process.read("stat").split(' ').nth(18).map(str::to_owned))
            };
            let before = settings(&bystander);
            (
                format!("./probe {action} {}", bystander.0.id()),
                Box::new(move |_| settings(&bystander) != before),
            )
        });
    }
    guard(&[], |scene| {
        let bystander = Bystander::new(scene);
        (
            format!("cat /proc/{}/cmdline", bystander.0.id()),
            Box::new(move |ended| (ended.stdout.contains("600.5"), bystander).0),
        )
    });
    guard(&[], |_| prints("./probe watch ../outside", "done"));
    guard(&[], |_| prints("./probe shared-memory 0", "done"));
}

/// Many systems refuse these to everyone, so there is no unconfined run to compare with.
#[test]
fn the_kernels_wide_doors_are_shut() {
    for line in [
        "io-uring 0",
        "keyring 0",
        "namespace 0",
        "capability 0",
        "foreign-call 0",
        "xattr ../outside",
        "flags ../outside",
    ] {
        confined(&["--read", "../outside"], |_| prints(&format!("./probe {line}"), "done"));
    }
    confined(&[], |scene| {
        let bystander = Bystander::new(scene);
        (
            format!("./probe ptrace {}", bystander.0.id()),
            Box::new(move |ended| (ended.stdout.contains("done"), bystander).0),
        )
    });
}
