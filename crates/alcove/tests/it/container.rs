//! `--whole-container`, in a bubblewrap container whose root is thrown away, and which has its own
//! network and processes. Of this machine it sees only programs, read-only.

use crate::support::{Ended, Finish, Scene, tool};

/// Runs `script` in `/app`. There, `tool LINE` runs a shell line as a tool.
fn in_container(script: &str) -> Ended {
    let scene = Scene::new();
    let python = tool("python");
    let tools = python.ancestors().nth(2).unwrap();
    let mut bwrap = scene.command("bwrap");
    bwrap.env("PATH", format!("{}/bin:/usr/bin:/bin", tools.display()));
    bwrap.args(["--unshare-net", "--unshare-pid", "--unshare-ipc", "--die-with-parent"]);
    if !rustix::process::geteuid().is_root() {
        bwrap.args(["--unshare-user", "--uid", "0", "--gid", "0"]);
    }
    for folder in ["/usr", "/bin", "/lib", "/lib64", "/etc/alternatives"] {
        bwrap.args(["--ro-bind-try", folder, folder]);
    }
    bwrap.arg("--ro-bind").arg(tools).arg("/opt/tools");
    bwrap.arg("--ro-bind").arg(scene.program()).arg("/opt/bin/alcove");
    bwrap.args(["--proc", "/proc", "--dev", "/dev", "--dir", "/tmp", "--dir", "/root"]);
    bwrap.args(["--dir", "/app", "--chdir", "/app", "--", "bash", "-euc"]);
    bwrap.arg(format!(
        "export PATH=/opt/bin:/opt/tools/bin:/usr/bin:/bin HOME=/root ALCOVE_HOME=/alcove-home
         tool() {{ alcove sandbox --whole-container -- bash -euc \"$1\"; }}
         touch /.dockerenv
         {script}"
    ));
    bwrap.succeeds()
}

#[test]
fn it_is_refused_outside_a_container_offline_and_around_the_state() {
    in_container("rm /.dockerenv; ! tool 'echo ran'").says("does not look like one");
    in_container("rm /.dockerenv; container=podman tool 'echo it ran'").says("it ran");
    in_container("! alcove sandbox --whole-container --offline true").says("--offline forbids");
    in_container("! ALCOVE_HOME=/root/state tool true").says("a folder directly in /");
    in_container("cd /; ! tool true").says("would expose Alcove's own state");
    in_container("! alcove mcp add --whole-container x -- true").says("An MCP server cannot");
    in_container("! alcove sandbox touch /etc/made").says("Permission denied");
}

#[test]
fn tools_change_all_of_it_and_undo_covers_the_workspace() {
    let ended = in_container(
        r#"cd /root; export GREETING=hello
        tool 'echo $GREETING | tee /etc/made /tmp/made /dev/shm/made ~/made; chmod 4755 /etc/made
              mkdir -p /srv/www; mv /tmp/made /srv/www; (cd /; mkdir data/; touch data/made); ls /
              grep -E "^(Seccomp|NoNewPrivs):" /proc/self/status
              python -c "import multiprocessing, os; os.openpty(); multiprocessing.Pool(1).map(abs, [1])"'
        alcove undo; test ! -e ~/made
        echo $(cat /etc/made /srv/www/made /dev/shm/made) $(stat -c %a /etc/made /srv /data/made)
        alcove ledger"#,
    );
    let ended = ended.says("hello hello hello 4755 755 644").says("Seccomp:\t2");
    ended.says("Undo covers the workspace only").says("network for tools, content unseen");
}

#[test]
fn root_can_give_files_away_and_become_another_user() {
    if rustix::process::geteuid().is_root() {
        in_container(
            "tool 'mkdir /tmp/theirs; chown 7:7 /tmp/theirs; cd /tmp/theirs
                   setpriv --reuid 7 --regid 7 --clear-groups sh -c \"mkdir a; touch a; chmod 700 a\"
                   stat -c \"%u %a\" a'",
        )
        .says("7 700");
    }
}

#[test]
fn the_state_and_the_harness_stay_out_of_reach() {
    let attempts = [
        "cat /alcove-home/mine",
        "cat /link/mine",
        "echo more >> /alcove-home/mine",
        "touch /alcove-home/new",
        "mkdir /alcove-home/folder",
        "chmod 666 /alcove-home/mine",
        "ln /alcove-home/mine /tmp/twin",
        "cat /proc/$harness/root/alcove-home/mine",
        "cat /proc/$harness/environ",
        "kill -0 $harness",
        "kill -0 $PPID",
        "kill -0 -- -$PPID",
        "prlimit --pid $harness --core=0",
        "rm /alcove-home/mine",
    ];
    let tries = attempts.map(|line| format!("({line}) >/dev/null 2>&1 && printf y || printf n\n"));
    let tries = tries.concat();
    for abi in ["2", "native"] {
        let ended = in_container(&format!(
            "mkdir /alcove-home; echo secret > /alcove-home/mine; ln -s /alcove-home /link
             ALCOVE_LANDLOCK_ABI={abi} tool 'harness=$(cut -d\" \" -f4 /proc/$PPID/stat); {tries}'
             harness=$$ setsid bash -c 'bash -c \"$0\"; true' '{tries}'"
        ));
        // Unconfined, each of them works.
        assert_eq!(ended.stdout, "n".repeat(attempts.len()) + &"y".repeat(attempts.len()));
    }
}

#[test]
fn a_server_outlives_its_call_and_a_later_call_can_stop_it() {
    let ended = in_container(
        r#"fetch() { python -c "import urllib.request as r; print(r.urlopen('http://127.0.0.1:8000/www/page').read())"; }
        tool 'python -m http.server -b 127.0.0.1 -d / 8000 & echo $! > /tmp/server
              (until test -e /tmp/go; do sleep 0.05; done; seq 99999; touch /tmp/gone) & seq 20000' | tail -1
        tool 'mkdir /www; printf served > /www/page; touch /tmp/go
              python -c "import socket; socket.socket(socket.AF_UNIX).bind(\"/tmp/socket\")"'
        for try in $(seq 200); do test -e /tmp/gone && fetch && break; sleep 0.1; done
        tool 'kill $(cat /tmp/server)'
        for try in $(seq 200); do grep -qsxz '__warde[n]' /proc/[0-9]*/cmdline || break; sleep 0.1; done
        test $try -lt 200 && ! fetch"#,
    );
    assert_eq!(ended.stdout, "20000\nb'served'\n");
}
