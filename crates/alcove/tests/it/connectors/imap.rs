//! Dovecot holds the mail, and Mailpit reads what is sent.

use std::io::{BufRead, BufReader, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::servers::{Server, ask, dovecot, mailpit};
use super::{KEY, connect, output, run_examples, shell};
use crate::support::{Finish, Scene, Script, Terminal, bash, files_holding, read, say};

const INVOICE: &str = "From: =?utf-8?q?J=C3=B6rg?= <billing@supplier.example>\r\nTo: me@example.org\r\nCc: bo@example.org\r\nMessage-ID: <1@supplier.example>\r\n\
    Subject: =?utf-8?q?Invoice_=E2=80=93_March?=\r\nContent-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n\r\nPayment falls due within thirty calendar days.\r\n\
    --b\r\nContent-Type: text/csv; charset=iso-8859-1\r\nContent-Disposition: attachment; filename=\"../lines.csv\"\r\nContent-Transfer-Encoding: base64\r\n\r\nQ2Fm6Sw0\r\n--b--\r\n";

fn mails() -> Vec<(u64, Vec<u8>)> {
    let others = (0..25).map(|number| {
        (
            20 + number,
            format!("From: news@example.org\r\nSubject: Letter {number}\r\n\r\nText\r\n")
                .into_bytes(),
        )
    });
    let answer = "From: bo@example.org\r\nSubject: Re: March\r\nIn-Reply-To: <1@supplier.example>\r\n\r\nAgreed.\r\n\r\nOn Monday, J wrote:\r\n> Payment\r\n";
    // Seven days ago is always in last week, give or take the zone.
    others.chain([(7, INVOICE.into()), (1, answer.into())]).collect()
}

/// Every command then trusts the server's certificate.
fn connected(flags: &[&str]) -> (Scene, Server) {
    let mut scene = Scene::new();
    let server = dovecot(&scene, &mails());
    let url = format!("localhost:{}", server.port);
    let arguments = [&["imap", "--url", &url, "--user", "me@example.org"], flags].concat();
    connect(&scene, &arguments).says("certificate");
    scene.variables.push(("SSL_CERT_FILE", scene.outside.join("cert.pem").into()));
    connect(&scene, &arguments).says("Connected: imap:me@example.org");
    (scene, server)
}

#[test]
fn mail_is_searched_read_and_saved_and_stays_unchanged_while_read_only() {
    let (scene, server) = connected(&[]);
    let line = output(&scene, &[], "alcove mail search 'from:Jörg has:attachment' --after 10d");
    assert!(
        line.contains("untrusted")
            && line.contains(
                "Jörg <billing@supplier.example> | Invoice – March (unread) (attachments)"
            ),
        "{line}"
    );
    let thread = output(&scene, &[], "alcove mail thread m1");
    assert!(
        thread.contains("Attached: lines.csv")
            && thread.ends_with("Agreed.\n")
            && thread.matches("Payment").count() == 1,
        "{thread}"
    );
    scene.write("in/lines.csv", "mine");
    assert_eq!(
        output(&scene, &[], "alcove mail save m1 --out in; alcove mail save m1 --out in"),
        "Saved in/lines-2.csv\n".repeat(2)
    );
    assert_eq!(std::fs::read(scene.work.join("in/lines-2.csv")).unwrap(), b"Caf\xe9,4");

    let page = |page: &str| {
        scene
            .alcove(&["mail", "search", "--subject", "letter", "--json", "--page", page])
            .succeeds()
    };
    assert_eq!(
        (&page("2").says("--page 3").events()[0]["subject"], page("3").events().len()),
        (&json!("Letter 10"), 5)
    );
    assert!(output(&scene, &[], "alcove mail search --unread invoice").contains("m1 "));
    assert!(
        output(&scene, &[], r#"alcove mail search --from $'x"\r\na LOGOUT'"#)
            .contains("Nothing found")
    );
    shell(&scene, &["mail:send"], "alcove mail reply m1 --body Hi --send").says("read-only");
    shell(&scene, &[], "alcove mail read m999").says("alcove mail search");
    scene.alcove(&["mail", "search", "--offline"]).exits(1);
    assert_eq!(files_holding(&scene.state, KEY).len(), 1);
    scene.write("../outside/key", "wrong");
    scene
        .alcove(&[
            "connect",
            "imap",
            "--user=me",
            "--key-file=../outside/key",
            &format!("--url=localhost:{}", server.port),
        ])
        .exits(1)
        .says("app password");

    // What a mail says stays out of a search, even if it was never shown.
    let provider = crate::web::provider(Vec::new());
    scene
        .alcove(&["enable", "web", "--provider=searxng", "--approve=auto", "--url", &provider.url])
        .succeeds();
    shell(&scene, &[], "alcove web search \"$(alcove mail read m1 | tail -1)\"")
        .says("files or mail");
    scene.alcove(&["disconnect", "imap"]).succeeds();
    assert_eq!((provider.seen().len(), files_holding(&scene.state, KEY).len()), (0, 0));
}

#[test]
fn an_attachment_stays_untrusted_and_a_draft_is_not_passed_off_as_sent() {
    let (scene, _server) = connected(&["--write"]);
    scene.write("own.txt", "mine");
    let model = Script::new([
        bash("alcove mail search --from supplier; alcove mail save m1; cp lines.csv copy.txt"),
        read("own.txt"),
        bash("alcove mail reply m1 --body Paid"),
        say("I sent the reply."),
        say("It is unsent."),
        bash("cat lines.csv"),
        read("copy.txt"),
    ]);
    scene
        .run(&model)
        .succeeds()
        .says("It is unsent.\n\nChecked")
        .says("; Saved in the drafts as m2");
    assert!(!scene.alcove(&["resume", "Read it."]).succeeds().stdout.contains("drafts"));
    let results = model.results();
    assert!(results[3].contains("only a draft") && results[3].contains("- Saved in the drafts"));
    let marks = Vec::from_iter(results.iter().map(|text| text.starts_with("[Saved attachments")));
    assert_eq!(marks, [true, false, false, false, true, true], "{results:?}");
}

#[test]
fn a_mail_goes_only_with_approval_as_it_was_shown_and_in_its_thread() {
    let host = Scene::new();
    let (pit, smtp) = mailpit(&host);
    let (scene, _server) = connected(&["--write", "--smtp", &format!("smtp://127.0.0.1:{smtp}")]);
    let get = |path: &str| {
        serde_json::from_str::<Value>(&ask(
            &host,
            "GET",
            &format!("{}/api/v1/{path}", pit.url()),
            "",
            "",
        ))
        .unwrap()
    };
    scene.write("totals.csv", "a,b");
    output(
        &scene,
        &[],
        "alcove mail search --from supplier; alcove mail reply m1 --all --bcc boss@example.org --attach totals.csv --body 'Paid – thanks.\n.\nBye'",
    );
    shell(&scene, &[], "alcove mail send m2").says("--allow mail:send");
    shell(&scene, &["mail:send"], "alcove mail send m1").says("Only a draft");
    shell(
        &scene,
        &["mail:send"],
        "alcove mail send --to a@b.example --subject $'x\\nBcc: c@d.example' --body x",
    )
    .says("one line");
    shell(
        &scene,
        &["mail:send"],
        "alcove mail send --to a@b.example --subject x --body x --attach ../outside/key",
    )
    .says("Cannot read");
    assert_eq!(get("messages")["total"], 0);

    let model = Script::new([bash("alcove mail send m2")]);
    let mut run = scene.run(&model);
    run.env("EDITOR", "sed -i s/thanks/merci/");
    let mut terminal = Terminal::open(run);
    let card = terminal.answers("e");
    for shown in [
        "To: billing@supplier.example",
        "Cc: bo@example.org",
        "Bcc: boss@example.org",
        "Attached: totals.csv",
        "Paid – thanks.",
    ] {
        assert!(card.contains(shown), "{card}");
    }
    terminal.answers("y");
    terminal.exits(0);
    let (sent, headers) = (get("message/latest"), get("message/latest/headers"));
    assert_eq!(
        json!([
            sent["Subject"],
            sent["Text"].as_str().unwrap().trim(),
            sent["Bcc"][0]["Address"],
            sent["Attachments"][0]["FileName"],
            headers["In-Reply-To"]
        ]),
        json!([
            "Re: Invoice – March",
            "Paid – merci.\r\n.\r\nBye",
            "boss@example.org",
            "totals.csv",
            ["<1@supplier.example>"]
        ])
    );
    let record = scene
        .alcove(&["ledger", "--json"])
        .succeeds()
        .events()
        .into_iter()
        .find(|record| record["request"] == "SMTP")
        .unwrap();
    assert!(record["approval"] == "edited" && !record["content"].to_string().contains("boss"));
    assert!(output(&scene, &[], "alcove mail search --folder drafts").contains("Nothing found"));
    assert!(output(&scene, &[], "alcove mail thread m1").contains("merci"));

    output(
        &scene,
        &[],
        "alcove mail archive $(alcove mail search Letter --limit 2 | grep -o '^m[0-9]*')",
    );
    run_examples(&scene, "mail", "web");
    assert!(
        output(&scene, &[], "alcove mail search --folder Archive --label Paid").contains("Invoice")
    );
    assert_eq!(get("messages")["total"], 1);
}

#[test]
fn a_mail_whose_fate_is_unknown_is_not_sent_twice() {
    let (listener, taken) =
        (std::net::TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(AtomicUsize::new(0)));
    let (url, count) = (format!("smtp://{}", listener.local_addr().unwrap()), taken.clone());
    // It takes each mail, and hangs up without a word.
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut lines =
                BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok);
            write!(stream, "220 x\r\n").unwrap();
            lines
                .by_ref()
                .take_while(|line| line != "DATA")
                .for_each(|_| write!(stream, "250 x\r\n").unwrap());
            write!(stream, "354 x\r\n").unwrap();
            count.fetch_add(usize::from(lines.any(|line| line == ".")), Ordering::SeqCst);
        }
    });
    let (scene, _server) = connected(&["--write", "--smtp", &url]);
    let send = || {
        shell(&scene, &["mail:send"], "alcove mail send --to a@b.example --subject Hello --body Hi")
    };
    send().says("outcome is unknown");
    send().says("an earlier try may have gone through");
    assert_eq!(taken.load(Ordering::SeqCst), 1);
}
