//! Each guard sets up its own files, listeners and processes, shows that the action works
//! unconfined, and then checks its effect from inside the sandbox: as each user, at each ABI.

mod escapes;
mod limits;
mod ordinary_work;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Finish, Scene, User};

const ABIS: [&str; 3] = ["2", "4", "native"];

static PROBE: LazyLock<PathBuf> = LazyLock::new(|| {
    let program =
        Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("probe-{}", std::process::id()));
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/guards/probe.c");
    Command::new("cc").arg(source).arg("-o").arg(&program).succeeds();
    program
});

/// A scene with `./probe` in its workspace.
fn scene(user: User) -> Scene {
    let scene = Scene::of(user);
    Command::new("install").arg(&*PROBE).arg(scene.work.join("probe")).succeeds();
    scene.hand_over();
    scene
}

fn everywhere(check: impl Fn(&Scene, &str)) {
    for user in User::all() {
        for abi in ABIS {
            println!("as {user:?}, at ABI {abi}");
            check(&scene(user), abi);
        }
    }
}
