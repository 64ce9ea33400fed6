//! The real servers, each on loopback with its files in a folder of its own.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::KEY;
use crate::support::{Finish, Running, Scene, free_port, tool, wait_for_port, walk};

pub struct Server {
    _running: Running,
    pub port: u16,
}

impl Server {
    fn start(command: &mut Command, port: u16) -> Self {
        let running = Running::start(command.stdout(Stdio::null()).stderr(Stdio::null()));
        wait_for_port(port);
        Self { _running: running, port }
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }
}

pub fn node_program(name: &str) -> PathBuf {
    tool("node")
        .parent()
        .unwrap()
        .join("../../node/node_modules/.bin")
        .join(name)
        .canonicalize()
        .unwrap()
}

/// Asks a server of the test's own, with a client that is not ours.
pub fn ask(scene: &Scene, method: &str, url: &str, authorization: &str, body: &str) -> String {
    let script = "import sys, urllib.request as u; m, url, a, b = sys.argv[1:]; t = 'text/calendar' if b[:1] == 'B' else 'application/json'; \
        sys.stdout.buffer.write(u.urlopen(u.Request(url, b.encode() or None, {'Authorization': a, 'Content-Type': t}, method=m)).read())";
    scene
        .command(tool("python"))
        .args(["-c", script, method, url, authorization, body])
        .succeeds()
        .stdout
}

/// With TLS, by a certificate for localhost that is then in `outside/cert.pem`. Each mail is in the inbox, as of so many days ago.
pub fn dovecot(scene: &Scene, mails: &[(u64, Vec<u8>)]) -> Server {
    let (folder, port) = (scene.outside.join("dovecot"), free_port());
    for ((days, mail), number) in mails.iter().zip(1000..) {
        let file = fs::File::options()
            .write(true)
            .open(scene.write(folder.join(format!("mail/new/{number}.test")), mail))
            .unwrap();
        file.set_modified(
            std::time::SystemTime::now() - std::time::Duration::from_hours(24 * days),
        )
        .unwrap();
    }
    ["cur", "new", "tmp"]
        .iter()
        .for_each(|part| fs::create_dir_all(folder.join("mail").join(part)).unwrap());
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -addext subjectAltName=DNS:localhost \
        -addext basicConstraints=critical,CA:FALSE -keyout tls.pem -out cert.pem";
    scene.command("openssl").args(request.split(' ')).current_dir(&scene.outside).succeeds();
    let id = |flag| {
        scene
            .command("id")
            .args([flag, "-n"])
            .args(rustix::process::geteuid().is_root().then_some("nobody"))
            .succeeds()
            .stdout
            .trim()
            .to_owned()
    };
    let (user, group, at, outside) =
        (id("-u"), id("-g"), folder.display(), scene.outside.display());
    let settings = format!(
        "base_dir = {at}/run\nstate_dir = {at}/run\nlog_path = {at}/log\nprotocols = imap\nlisten = 127.0.0.1\nssl_cert = <{outside}/cert.pem\nssl_key = <{outside}/tls.pem
        default_login_user = {user}\ndefault_internal_user = {user}\ndefault_internal_group = {group}\nmail_location = maildir:{at}/mail\nauth_failure_delay = 0\nfirst_valid_uid = 1
        passdb {{\n driver = static\n args = password={KEY}\n}}\nuserdb {{\n driver = static\n args = uid={user} gid={group}\n}}\nservice anvil {{\n chroot =\n}}
        service imap-login {{\n chroot =\n inet_listener imap {{\n port = 0\n }}\n inet_listener imaps {{\n port = {port}\n }}\n}}\n"
    );
    let settings = scene.write(folder.join("dovecot.conf"), settings);
    for path in
        walk(&folder.join("mail")).into_iter().chain([folder.join("mail"), scene.root.clone()])
    {
        fs::set_permissions(path, Permissions::from_mode(0o777)).unwrap();
    }
    Server::start(scene.command("/usr/sbin/dovecot").arg("-Fc").arg(settings), port)
}

/// Its own port has its API, and the other takes mail.
pub fn mailpit(scene: &Scene) -> (Server, u16) {
    let (port, smtp) = (free_port(), free_port());
    let mut command = scene.command(tool("mailpit"));
    command
        .args([
            "--disable-version-check",
            "--smtp-disable-rdns",
            "--smtp-auth-accept-any",
            "--smtp-auth-allow-insecure",
        ])
        .env("TMPDIR", &scene.outside);
    let server = Server::start(
        command.args([format!("--listen=127.0.0.1:{port}"), format!("--smtp=127.0.0.1:{smtp}")]),
        port,
    );
    wait_for_port(smtp);
    (server, smtp)
}

pub fn radicale(scene: &Scene) -> Server {
    let (port, users) = (free_port(), scene.write("../outside/users", format!("me:{KEY}")));
    let mut command = scene.command(tool("radicale"));
    command
        .args([
            "--config",
            "",
            "--auth-type=htpasswd",
            "--auth-htpasswd-encryption=plain",
            "--auth-delay=0.01",
            "--auth-htpasswd-filename",
        ])
        .arg(users);
    Server::start(
        command
            .arg("--storage-filesystem-folder")
            .arg(scene.outside.join("dav"))
            .arg(format!("--server-hosts=127.0.0.1:{port}")),
        port,
    )
}

pub fn emulate(scene: &Scene, service: &str, seed: &Value) -> Server {
    let (port, seed) = (free_port(), scene.write("../outside/seed.json", seed.to_string()));
    let mut command = scene.command(tool("node"));
    command
        .arg(node_program("emulate"))
        .args(["start", "--service", service, "--port", &port.to_string(), "--seed"])
        .arg(seed);
    Server::start(command.current_dir(&scene.outside), port)
}
