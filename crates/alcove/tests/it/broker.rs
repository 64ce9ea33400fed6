use std::time::Duration;

use alcove_protocol::{Broker, BrokerJob, BrokerReply, BrokerRequest, Cancel};
use alcove_sandbox::{Call, Exit, Grants, Limits, Policy, Sandbox};

use crate::support::{Finish, Scene};

const LIMIT: Duration = Duration::from_millis(1500);

/// Takes twice the time limit, in the manner that the first argument names.
struct Slow;

impl Broker for Slow {
    fn serve(&self, request: &BrokerRequest, job: &dyn BrokerJob) -> BrokerReply {
        let BrokerRequest::Arguments(arguments) = request else { panic!("{request:?}") };
        let manner = arguments[0].as_str();
        job.set_waiting(manner == "approval");
        for tick in (0..if manner == "echo" { 0 } else { 60 }).take_while(|_| !job.is_abandoned()) {
            if manner == "progress" || (manner == "stall" && tick == 0) {
                job.made_progress();
            }
            std::thread::sleep(LIMIT / 30);
        }
        BrokerReply::success(arguments.join(" ") + "\n")
    }
}

fn run(line: &str, time: Duration) -> (Exit, String) {
    let scene = Scene::new();
    let policy = Policy {
        grants: Grants::new(&scene.work, &[], &[], false, &scene.state).unwrap(),
        scratch: scene.state.join("scratch"),
        results: scene.state.join("results"),
        private: scene.state.join("private"),
        program: scene.program().into(),
        aftermath: Vec::new(),
        toolbox: None,
        variables: Vec::new(),
        installed: Vec::new(),
        umask: 0o22,
        limits: Limits { time, stall: LIMIT / 3, ..Limits::default() },
        landlock_cap: None,
    };
    let mut output = Vec::new();
    let exit = Sandbox::start(policy).unwrap().run(Call {
        command: ["bash", "-c", line].map(Into::into).into(),
        input: None,
        merge_streams: true,
        on_output: &mut |_, bytes| output.extend_from_slice(bytes),
        time: None,
        witnesses: &[],
        broker: &Slow,
        cancel: &Cancel::default(),
    });
    (exit.unwrap(), String::from_utf8(output).unwrap())
}

#[test]
fn the_clock_pauses_for_an_approval_and_for_progress() {
    assert_eq!(run("alcove approval", LIMIT), (Exit::Code(0), "approval\n".into()));
    assert_eq!(run("alcove progress", LIMIT), (Exit::Code(0), "progress\n".into()));
}

#[test]
fn the_clock_runs_for_a_job_that_is_stuck() {
    assert_eq!(run("alcove silent", LIMIT).0, Exit::OutOfTime(LIMIT));
    assert_eq!(run("alcove stall", LIMIT).0, Exit::OutOfTime(LIMIT));
}

#[test]
fn many_and_large_requests_each_get_their_own_reply_despite_garbage() {
    let line = r#"cd "$ALCOVE_BROKER"
        printf '%s\n' ../../../../etc/x aaaaaaaaaaaaaaaa zzzzzzzzzzzzzzzz | cut -c1-16 > door
        mkfifo bbbbbbbbbbbbbbbb.{request,reply}; exec 5<>bbbbbbbbbbbbbbbb.reply; echo bbbbbbbbbbbbbbbb > door
        echo '{nonsense' > bbbbbbbbbbbbbbbb.request; head -1 <&5 | grep -o malformed
        for n in $(seq 50); do ([ "$(alcove echo $n)" = "echo $n" ] || echo mixed up) & done; wait
        long=$(printf %0100000d 0); alcove echo $long $long $long | wc -c"#;
    assert_eq!(run(line, Duration::from_secs(100)), (Exit::Code(0), "malformed\n300008\n".into()));
}

#[test]
fn a_tool_cannot_change_settings_with_or_without_the_broker() {
    let scene = Scene::new();
    for command in [
        "trust example.com",
        "setup --default",
        "undo",
        "forget abcd",
        "sandbox --network -- true",
        "run x",
        "history",
    ] {
        scene.shell(&format!("alcove {command}")).exits(1).says("refused inside the sandbox");
    }
    let line = format!(
        "env -u ALCOVE_BROKER ALCOVE_HOME={} alcove trust example.com",
        scene.state.display()
    );
    scene.shell(&line).exits(1).says("Permission denied");
    scene.alcove(&["trust"]).succeeds().says("No host");
}
