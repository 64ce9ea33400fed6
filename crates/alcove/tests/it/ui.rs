//! The web app: its guard over plain sockets, and its page in Chromium, by `tests/python/browser.py`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpStream, UdpSocket};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{
    Finish, Http, Outgoing, Running, Scene, Script, Turn, bash, python, read, say, write,
};
use crate::web;

fn ui(scene: &Scene, flags: &[&str]) -> (Running, String) {
    let (mut running, mut url) =
        (Running::start(scene.alcove(&["ui", "--no-open"]).args(flags)), String::new());
    BufReader::new(running.stdout.take().unwrap()).read_line(&mut url).unwrap();
    (running, url.trim().to_owned())
}

/// Screenshots go to `target/screenshots`.
fn browse(scene: &Scene, part: &str, url: &str) -> Value {
    python(
        scene,
        "browser.py",
        &json!([part, url, Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("screenshots")]),
    )
}

#[test]
fn only_the_holder_of_the_token_gets_in_and_only_from_the_apps_own_page() {
    let scene = Scene::new();
    std::os::unix::fs::symlink(
        scene.write("../outside/secret.txt", "hunter2"),
        scene.work.join("link.txt"),
    )
    .unwrap();
    scene.write("page.html", "<p>Mine</p>");
    scene.run(&Script::new([])).succeeds();
    let ((_ui, url), id) = (ui(&scene, &[]), scene.conversations().remove(0));
    let (host, token) = url["http://".len()..].split_once("/?token=").unwrap();
    let ask = |line: &str, headers: &str| {
        let (mut stream, mut reply) = (TcpStream::connect(host).unwrap(), String::new());
        let own =
            if headers.contains("Host") { String::new() } else { format!("Host: {host}\r\n") };
        write!(stream, "{line} HTTP/1.1\r\n{own}{headers}Connection: close\r\n\r\n").unwrap();
        stream.read_to_string(&mut reply).unwrap();
        (reply[9..12].to_owned(), reply)
    };
    for line in [
        "GET /",
        "GET /app.js",
        "GET /api/state",
        "POST /api/send",
        "GET /nothing",
        "GET /?token=guess",
        "OPTIONS /",
    ] {
        assert_eq!(ask(line, "Cookie: a=b\r\n").0, "401", "{line}");
    }
    let first = ask(&format!("GET /?token={token}"), "").1;
    assert!(
        host.starts_with("127.0.0.1:")
            && first.contains("HttpOnly; SameSite=Strict")
            && first.contains("default-src 'none'; script-src 'self';")
    );
    let cookie = format!(
        "Cookie: {}\r\n",
        first.split("set-cookie: ").nth(1).unwrap().split(';').next().unwrap()
    );
    for (header, status) in [
        ("", "200"),
        ("Host: evil.example\r\n", "403"),
        ("Origin: http://127.0.0.1:1\r\n", "403"),
        ("Origin: null\r\n", "403"),
        ("Sec-Fetch-Site: same-site\r\n", "403"),
    ] {
        assert_eq!(ask("GET /api/history", &format!("{cookie}{header}")).0, status, "{header}");
    }
    let file =
        |name: &str, path: &str| ask(&format!("GET /api/{name}?id={id}&path={path}"), &cookie);
    for path in [
        "link.txt",
        "../outside/secret.txt",
        "../state/conversations",
        &format!("{}/secret.txt", scene.outside.display()),
    ] {
        assert!(
            ["file", "preview", "changes"]
                .iter()
                .all(|name| !file(name, path).1.contains("hunter2")),
            "{path}"
        );
    }
    assert!(
        file("file", "page.html").1.contains("content-disposition: attachment")
            && file("frame", "page.html").0 == "403"
    );
    assert_eq!(ask(&format!("GET /api/forget?id={id}"), &cookie).0, "400");
}

#[test]
fn an_undo_that_is_asked_for_many_times_at_once_takes_back_one_turn() {
    let (scene, model) =
        (Scene::new(), Script::new([write("a.txt", "1"), say("Done."), write("b.txt", "2")]));
    scene.run(&model).succeeds();
    scene.alcove(&["resume", "More"]).succeeds();
    let (_ui, url) = ui(&scene, &[]);
    browse(&scene, "undo", &url);
    assert_eq!((scene.read("a.txt"), scene.read("b.txt")), (Some("1".into()), None));
}

#[test]
fn a_person_works_approves_reloads_previews_undoes_and_branches() {
    let site = Http::serve(|_| {
        web::page("Late payment rules", "<p>Interest is due after thirty days.</p>")
    });
    let provider = web::provider(vec![site.url.clone()]);
    let scene = web::scene(&provider.url, "auto");
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../example");
    for name in ["bank.csv", "notes.txt", "invoices/BR-2600.pdf"] {
        scene.write(name, std::fs::read(example.join(name)).unwrap());
    }
    let chart = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 420 130' width='420' font-family='sans-serif' font-size='13'><g fill='#2f6a5a'><rect x='110' y='15' width='159' height='24'/>\
        <rect x='110' y='53' width='280' height='24'/><rect x='110' y='91' width='99' height='24'/></g><text x='10' y='32'>Brightwater</text><text x='10' y='70'>Copperleaf</text><text x='10' y='108'>Dunlin</text></svg>";
    let answer = "One invoice is overdue (invoices/BR-2600.pdf, p. 1), and \"interest is due after thirty days\" [w1].\n\n| Supplier | Invoice | Open |\n|---|---|--:|\n| Brightwater | BR-2600 | 428.04 |\n\
        | Copperleaf | CO-2607 | 752.50 |\n| Dunlin | DU-2614 | 265.00 |\n\n![Open amounts](open.svg)\n\nI listed them in `open.csv`, and added a line to your notes.";
    let model = Script::new([
        read("invoices/BR-2600.pdf").thinking("The invoices first."),
        bash("alcove web research 'late payment interest zoe@example.org'"),
        bash(
            "until [ -e .go ]; do sleep 0.05; done; rm .go; echo 'Chase Brightwater.' >> notes.txt; cp invoices/BR-2600.pdf overdue.pdf",
        ),
        write(
            "open.csv",
            "Supplier,Invoice,Open\nBrightwater,BR-2600,428.04\nCopperleaf,CO-2607,752.50\nDunlin,DU-2614,265.00\n",
        ),
        write("open.svg", chart),
        crate::support::call("verify", json!({})),
        say(answer),
        Turn::stalling("Drafting the **reminder**"),
    ]);
    let (_ui, url) = ui(&scene, &["--server", &model.url]);
    browse(&scene, "work", &url);
    assert_eq!(provider.seen()[0].parameters()["q"], "late payment interest");
    assert!(
        model.chats().iter().any(|chat| chat.to_string().contains("Add a chart, please"))
            && !model.context().contains("Now a reminder")
    );
    assert_eq!(
        (
            scene.read("open.csv"),
            scene.read("dropped.txt").unwrap(),
            scene.mode("dropped.txt") & 0o044 != 0
        ),
        (None, "Dropped".into(), true)
    );
}

#[test]
fn nothing_that_a_model_writes_runs_in_the_app_or_reaches_the_network() {
    let (scene, elsewhere, datagrams) = (
        Scene::new(),
        Http::serve(|_| Outgoing::missing()),
        UdpSocket::bind("127.0.0.1:0").unwrap(),
    );
    let (url, stun) = (&elsewhere.url, datagrams.local_addr().unwrap());
    let dashboard = format!(
        "<link rel=stylesheet href={url}/css><img src={url}/img><h1>Static</h1><script>document.querySelector('h1').textContent = 'Ran'; fetch('{url}/fetch'); navigator.sendBeacon('{url}/beacon');
        fetch('/api/history').then(() => document.body.append('Reached the API')); try {{ top.document.title = 'Taken' }} catch {{}} try {{ open('{url}/open') }} catch {{}}
        try {{ const call = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{stun}'}}]}}); call.createDataChannel('x'); call.setLocalDescription() }} catch {{}}
        setTimeout(() => location = '{url}/away', 1500)</script>"
    );
    let answer = format!(
        "<script>document.title = 'Taken'</script> <img src=x onerror=\"document.title = 'Taken'\">\n\n![a]({url}/image) [b](javascript:document.title='Taken') ![c](picture.svg)"
    );
    let picture = format!(
        "<svg xmlns='http://www.w3.org/2000/svg'><script>top.document.title = 'Taken'</script><image href='{url}/svg'/></svg>"
    );
    let model = Script::new([
        write("board.html", &dashboard),
        write("picture.svg", &picture),
        say(&answer),
        say(&answer),
        say(&answer),
    ]);
    let (_ui, app) = ui(&scene, &["--server", &model.url]);
    browse(&scene, "hostile", &app);
    datagrams.set_nonblocking(true).unwrap();
    assert_eq!((elsewhere.seen().len(), datagrams.recv(&mut [0; 100]).ok()), (0, None));
}

#[test]
fn a_first_run_offers_a_model_and_the_settings_run_the_real_commands() {
    let (scene, model) = (Scene::new(), Script::new([]));
    scene.write("../outside/server", &model.url);
    let (_ui, url) = ui(&scene, &["--offline"]);
    browse(&scene, "first_run", &url);
    let settings = scene.read(scene.state.join("settings.toml")).unwrap();
    assert!(
        settings.contains(&model.url)
            && settings.contains("provider = \"brave\"")
            && model.context().contains("Hello\nAttached: first.txt")
            && scene.read("first.txt").is_some(),
        "{settings}"
    );
    assert_eq!(crate::support::files_holding(&scene.state, "typed-key-4711").len(), 1);
}
