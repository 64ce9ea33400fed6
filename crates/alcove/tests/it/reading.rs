//! `alcove read`, and the `read` tool on documents.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::{
    Finish, Http, Outgoing, Scene, Script, Turn, bash, call, python, read, say, wait_until, write,
};

pub fn with_fixtures(names: &[&str]) -> Scene {
    let scene = Scene::new();
    for name in names {
        scene.write(
            name,
            std::fs::read(
                Path::new(env!("CARGO_MANIFEST_DIR"))
                    .join("../documents/tests/fixtures")
                    .join(name),
            )
            .unwrap(),
        );
    }
    scene
}

/// A llama-server with vision and two slots.
pub fn seeing(decide: impl Fn(&Value) -> Turn + Send + Sync + 'static) -> Http {
    Http::serve(move |request| match &*request.path {
        "/v1/models" => {
            Outgoing::new(200, json!({"data": [{"id": "eyes", "owned_by": "llamacpp"}]}))
        }
        "/props" => Outgoing::new(
            200,
            json!({"default_generation_settings": {"n_ctx": 8000}, "modalities": {"vision": true}, "total_slots": 2}),
        ),
        _ => decide(&request.body).stream(&request.body),
    })
}

fn images_in(request: &Value) -> usize {
    request.to_string().matches(";base64,").count()
}

#[test]
fn the_person_and_a_tool_read_a_document_alike() {
    let scene = with_fixtures(&["deck.pptx", "locked.pdf"]);
    let outside =
        scene.alcove(&["read", "deck.pptx", "--pages", "2"]).succeeds().says("| North | 41.5 |");
    assert!(!outside.stdout.contains("Slide 1"));
    assert_eq!(scene.shell("alcove read deck.pptx --pages 2").succeeds().stdout, outside.stdout);
    assert_eq!(
        scene.alcove(&["read", "deck.pptx", "--find", "THANK the"]).succeeds().stdout,
        "slide 1: [Speaker notes: Thank the team.]\n"
    );
    scene.alcove(&["read", "deck.pptx", "--pages", "7"]).exits(1).says("The slides are 1 to 2.");
    scene.alcove(&["read", "locked.pdf"]).exits(4).says("--password");
    let pages =
        scene.alcove(&["read", "locked.pdf", "--password", "sesame", "--json"]).succeeds().events();
    assert_eq!(
        (&pages[0]["blocks"][0]["label"], &pages[1]["needs_eyes"]),
        (&json!("title"), &json!("chart"))
    );
}

#[test]
fn the_reader_can_open_nothing_but_its_file() {
    let scene = with_fixtures(&["deck.pdf"]);
    let beside = scene.write("bills/secret.txt", "x");
    std::os::unix::fs::symlink(&scene.outside, beside.with_file_name("link")).unwrap();
    scene.write("../outside/private.pdf", std::fs::read(scene.work.join("deck.pdf")).unwrap());
    scene.shell("alcove read ../outside/private.pdf").exits(1).says("Permission denied");
    assert_eq!(scene.alcove(&["read", "bills"]).succeeds().stdout, "link\nsecret.txt (1 B)\n");

    // A reader that waits for the model can be looked at.
    let server = seeing(|_| Turn::stalling("<div>"));
    let mut reading =
        scene.alcove(&["read", "--vision", "deck.pdf", "--server", &server.url]).spawn().unwrap();
    wait_until("a page is sent", || !server.chats().is_empty());
    let is_ours = |process: &u32| {
        std::fs::read_link(format!("/proc/{process}/cwd")).is_ok_and(|folder| folder == scene.work)
    };
    let reader = crate::support::processes_with("__read").into_iter().find(is_ours).unwrap();
    let status = std::fs::read_to_string(format!("/proc/{reader}/status")).unwrap();
    crate::support::signal(reading.id(), rustix::process::Signal::INT);
    assert_eq!(reading.wait().unwrap().code(), Some(130));
    assert!(status.contains("Seccomp:\t2") && status.contains("NoNewPrivs:\t1"), "{status}");
}

#[test]
fn a_scan_that_cannot_be_read_is_reported_and_nothing_is_fetched_unasked() {
    let scene = with_fixtures(&["scan.pdf"]);
    let ended = scene.alcove(&["read", "scan.pdf"]).exits(3);
    assert!(
        ended.stdout.contains("[Not read: it is a scan")
            && ended.stderr.contains("alcove setup --ocr"),
        "{ended:?}"
    );
    assert!(scene.alcove(&["ledger", "--json"]).succeeds().events().is_empty());
}

#[test]
fn the_tool_teaches_what_each_file_needs() {
    let scene = with_fixtures(&["locked.docx", "budget.xlsx"]);
    scene.write("small.csv", "a;b\n1,5;x\n");
    let script = Script::new([
        read("locked.docx"),
        call("read", json!({"path": "locked.docx", "password": "sesame"})),
        call("read", json!({"path": "budget.xlsx", "sheet": "pay"})),
        read("small.csv"),
        write("budget.xlsx", "gone"),
        bash("true"),
        say("I could not write it."),
    ]);
    scene.run(&script).succeeds();
    let expected = [
        "do not guess",
        "# Supply agreement",
        "Bonus pool",
        "1,5;x\n\n[To load it:\ndf = pd.read_csv(\"small.csv\", sep=\";\", decimal=\",\")]",
        "Not written",
    ];
    for (result, expected) in script.results().iter().zip(expected) {
        assert!(result.contains(expected), "{result}");
    }
    assert!(!script.chats()[0]["tools"].to_string().contains("view"));
}

#[test]
fn a_vision_model_is_shown_what_needs_eyes_until_compaction_clears_it() {
    let scene = with_fixtures(&["deck.pdf"]);
    let step = AtomicUsize::new(0);
    let server = seeing(move |_| match step.fetch_add(1, Ordering::Relaxed) {
        0 => call("read", json!({"path": "deck.pdf", "pages": 1})),
        1 => read("deck.pdf"),
        step @ 2..12 => call(
            "read",
            json!({"path": "deck.pdf", "pages": "2", "view": format!("0,{step},50,60")}),
        ),
        _ => say("North sold most."),
    });
    scene.run(&server).succeeds();
    let counts = Vec::from_iter(server.chats().iter().map(images_in));
    assert_eq!(counts[..3], [0, 0, 1]);
    assert!(
        counts[2..].iter().all(|count| (1..10).contains(count))
            && server.chats().last().unwrap().to_string().contains("Its images are cleared"),
        "{counts:?}"
    );

    let blind = Script::new([say("Still North.")]);
    scene
        .alcove(&["resume", "--server", &blind.url, "--", &scene.conversations()[0], "And now?"])
        .succeeds();
    assert_eq!(images_in(&blind.chats()[0]), 0);
}

#[test]
fn vision_converts_pages_side_by_side_and_checks_their_numbers() {
    let scene = with_fixtures(&["deck.pdf"]);
    let both = std::sync::Barrier::new(2);
    let server = seeing(move |request| {
        both.wait();
        say(match request.to_string().contains("Quarter in review") {
            true => {
                "<div data-bbox=\"10 10 900 500\" data-label=\"text\">Quarter in review. Sales rose 12%. Costs fell</div>"
            }
            false => {
                "<div data-bbox=\"0 0 999 999\" data-label=\"picture\">Sales by region, Units<table><tr><th>North</th><td>41</td></tr><tr><th>South</th></tr></table></div>"
            }
        })
    });
    let pages = scene
        .alcove(&["read", "--vision", "--json", "deck.pdf", "--server", &server.url])
        .succeeds()
        .events();
    assert_eq!(pages[0]["blocks"][0]["box"], json!([0.01, 0.01, 0.9, 0.5]));
    assert!(pages[0]["markdown"].as_str().unwrap().ends_with("perhaps misread: 12.]"));
    assert!(pages[1]["markdown"].as_str().unwrap().ends_with("[Estimated from the chart: 41.]"));
    let blind = Http::serve(|_| {
        Outgoing::new(
            200,
            json!({"data": [{"id": "m", "owned_by": "llamacpp"}], "default_generation_settings": {}}),
        )
    });
    scene
        .alcove(&["read", "--vision", "deck.pdf", "--server", &blind.url])
        .exits(1)
        .says("cannot see images");
}

#[test]
fn pandas_loads_each_table_rightly_with_the_code_of_its_profile() {
    let scene = Scene::new();
    let table = |top: &str, row: fn(usize, usize) -> String, bottom: &str| {
        format!(
            "{top}{}{bottom}",
            (0..400).map(|index| row(index % 28 + 1, 1000 + index)).collect::<String>()
        )
    };
    let german = table(
        "Konto;123\r\n\r\nDay;Amount;Account;Für\r\n",
        |day, n| format!("{day:02}.03.2026;{}.{:03},50;007;Größe\r\n", n / 1000, n % 1000),
        ";;;\r\nSumme;1;;\r\n",
    );
    let files = [
        table("Day,Amount,Account\n", |day, n| format!("2026-03-{day:02},{n}.5,007\n"), "")
            .into_bytes(),
        german.chars().map(|letter| letter as u8).collect(),
        table(
            "\"A \"\"long\"\"\ntitle\"\nDay,Amount,Account\n,USD,\n",
            |day, n| format!("3/{day}/2026,\"${},{:03}.50\",007\n,,\n", n / 1000, n % 1000),
            "",
        )
        .into_bytes(),
        table(
            "Day\tAmount\tAccount\n",
            |day, n| {
                format!(
                    "{day} Mar 2026\t{n},5\t007\n{}",
                    if n == 1200 { "Day\tAmount\tAccount\n" } else { "" }
                )
            },
            "",
        )
        .into_bytes(),
    ];
    let code = |(index, bytes)| {
        let name = format!("{index}.csv");
        scene.write(&name, bytes);
        let profile =
            scene.alcove(&["read", &name]).succeeds().says("400 rows").says("sum 480000").stdout;
        profile.split("```").nth(1).unwrap().to_owned()
    };
    let codes = Vec::from_iter(files.iter().enumerate().map(code));
    let loaded = python(&scene, "load.py", &json!({"folder": scene.work, "codes": codes}));
    assert_eq!(loaded, json!(vec![json!([400, "2026-03-28", 480000.0, "007"]); 4]), "{codes:#?}");
}
