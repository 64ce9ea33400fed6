use super::everywhere;
use crate::support::{Finish, Scene, tool};

#[test]
fn everyday_commands_work() {
    everywhere(|scene, abi| {
        let line = r#"set -e
            mkdir -p a/b; echo one > a/b/f; mv a/b/f a/f; ln a/f hard; ln -s a/f soft; : > empty
            printf '#!/bin/sh\necho ran' > run; chmod +x run; ./run
            touch -d 2001-02-03 a/f; touch -h soft; cp -a a copy; sed -i s/one/two/ copy/f
            tar cf "$SCRATCH/t.tar" a run soft; mkdir out; tar xf "$SCRATCH/t.tar" -C out; date -r out/a/f +%F
            timeout 0.1 sleep 30 || echo "timeout $?"
            sleep 30 & kill $!; wait $! || echo "killed $?"
            if chmod 644 . 2>/dev/null; then echo locked out; fi
            nice -n 1 cat <(echo piped) > /dev/stdout; mktemp > /dev/null"#;
        let ended = scene.shell(line).env("ALCOVE_LANDLOCK_ABI", abi).succeeds();
        assert_eq!(ended.stdout, "ran\n2001-02-03\ntimeout 124\nkilled 143\npiped\n");
        assert_eq!(
            (scene.read("copy/f").unwrap().as_str(), scene.mode("out/run") & 0o100),
            ("two\n", 0o100)
        );
    });
}

#[test]
fn python_runs_with_asyncio_threads_and_the_broker() {
    let scene = Scene::new();
    let python = tool("python3");
    let program = "import asyncio, shutil, subprocess
print(asyncio.run(asyncio.to_thread(sum, [1, 2])))
shutil.copy2('a', 'b')
subprocess.run(['alcove', 'doctor'], close_fds=True, check=True)";
    scene.write("a", "x");
    let mut command = scene.alcove(&[
        "sandbox",
        "--read",
        python.ancestors().nth(2).unwrap().to_str().unwrap(),
        "--",
    ]);
    command.arg(&python).args(["-c", program]).succeeds().says("3\n").says("Network: off");
    assert_eq!(scene.read("b").unwrap(), "x");
}

#[test]
fn input_output_and_status_pass_through_pipes() {
    let scene = Scene::new();
    let input = std::fs::File::open(scene.write("../outside/in", "from outside")).unwrap();
    let ended =
        scene.shell("[ -p /dev/stdin ] && cat; echo aside >&2; exit 7").stdin(input).exits(7);
    assert_eq!((ended.stdout.as_str(), ended.stderr.as_str()), ("from outside", "aside\n"));
    scene.alcove(&["sandbox", "--", "no-such-program"]).exits(127).says("no-such-program");
    assert_eq!(scene.conversations(), [""; 0]);
}

#[test]
fn flags_widen_the_sandbox_and_undo_follows() {
    let scene = Scene::new();
    scene.write("../outside/source/f", "text");
    scene.write("../outside/target/old", "old");
    let line = "cp ../outside/source/f ../outside/target/old; chmod 600 ../outside/target/old; echo x > here";
    scene
        .alcove(&[
            "sandbox",
            "--read",
            "../outside/source",
            "--write",
            "../outside/target",
            "--",
            "bash",
            "-c",
            line,
        ])
        .succeeds()
        .says("/outside/target/old");
    assert_eq!(scene.read("../outside/target/old").unwrap(), "text");
    scene.alcove(&["undo"]).succeeds();
    assert_eq!(
        (scene.read("../outside/target/old").unwrap().as_str(), scene.read("here")),
        ("old", None)
    );
}
