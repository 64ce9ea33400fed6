use std::sync::Mutex;

use serde_json::{Value, json};

use super::servers::emulate;
use super::{KEY, assert_requests_fit, connect, output, run_examples, shell};
use crate::support::{Http, Incoming, Outgoing, Scene};

#[test]
fn gmail_on_an_emulator_works_and_fits_the_specification() {
    let (scene, me) = (Scene::new(), "me@example.org");
    let week_ago = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(7 * 24);
    let message = json!({"id": "one", "user_email": me, "from": "billing@supplier.example", "to": me, "subject": "Invoice 7", "body_text": "Please pay.", "label_ids": ["INBOX", "UNREAD"], "date": week_ago});
    let server = emulate(
        &scene,
        "google",
        &json!({"tokens": {KEY: {"login": me}}, "google": {"users": [{"email": me}], "messages": [message]}}),
    );
    // The emulator has no profile.
    let account = format!(
        "[[accounts]]\nservice = 'google'\nuser = '{me}'\nfeatures = ['mail']\nwrite = true\nurl = '{}'",
        server.url()
    );
    scene.settings(&account);
    scene.write(
        scene
            .state
            .join(format!("keys/account+google%3Ame%40example.org+127.0.0.1%3A{}", server.port)),
        json!({"version": 1, "key": KEY}).to_string(),
    );
    scene.write("totals.csv", "a,b");
    assert!(
        run_examples(&scene, "mail", "web")
            .contains("billing@supplier.example | Invoice 7 (unread)")
    );
    assert!(
        output(&scene, &["mail:send"], "alcove mail send m2")
            .contains("Sent: Re: Invoice 7 to billing@supplier.example")
    );
    let after = output(
        &scene,
        &[],
        "alcove mail thread m1; alcove mail search --folder drafts; alcove mail search --folder inbox; alcove mail save m3",
    );
    assert!(
        after.contains("We will pay on Friday")
            && !after.contains("| Re: Invoice")
            && after.contains("Nothing found")
            && after.contains("Saved totals.csv"),
        "{after}"
    );
    assert!(output(&scene, &[], "alcove mail search --label Paid").contains("m1 "));
    shell(&scene, &[], "alcove mail label trash m1").says("would delete");
    assert_requests_fit(&scene, "google");
}

fn faked(answer: impl Fn(&Incoming) -> Outgoing + Send + Sync + 'static) -> (Scene, Http) {
    let server = Http::serve(move |request| {
        if request.path.ends_with("/profile") {
            Outgoing::new(200, json!({"emailAddress": "me@example.org"}))
        } else {
            answer(request)
        }
    });
    let scene = Scene::new();
    connect(&scene, &["gmail", "--url", &server.url, "--write"]).says("google:me@example.org");
    (scene, server)
}

#[test]
fn the_calendar_is_right_on_empty_pages_all_day_events_and_guests() {
    let is_first = Mutex::new(true);
    let meeting = json!({"id": "m_1", "recurringEventId": "m", "etag": "\"1\"", "summary": "Review", "start": {"dateTime": "2032-03-15T14:00:00+01:00"}, "end": {"dateTime": "2032-03-15T15:00:00+01:00"},
        "attendees": [{"email": "bo@example.org", "responseStatus": "accepted"}, {"email": "me@example.org", "self": true}]});
    let (scene, server) = faked(move |request| {
        match (&*request.method, request.route().trim_start_matches("/calendar/v3/")) {
            _ if std::mem::take(&mut *is_first.lock().unwrap()) => {
                Outgoing::new(403, json!({"error": {"errors": [{"reason": "rateLimitExceeded"}]}}))
            }
            ("GET", "calendars/primary/events") if !request.path.contains("pageToken") => {
                Outgoing::new(200, json!({"nextPageToken": "2"}))
            }
            ("GET", "calendars/primary/events") => Outgoing::new(
                200,
                json!({"items": [meeting, {"id": "d", "summary": "Leave", "start": {"date": "2032-03-16"}, "end": {"date": "2032-03-17"}}]}),
            ),
            ("GET", path) if path.starts_with("calendars") => {
                let mut event = meeting.clone();
                event["id"] = json!(path.rsplit('/').next());
                Outgoing::new(200, event)
            }
            ("POST", "freeBusy") => Outgoing::new(
                200,
                json!({"calendars": {"bo@example.org": {"busy": [{"start": "2032-03-15T16:00:00Z", "end": "2032-03-15T23:00:00Z"}]}, "x@example.org": {"errors": [{}]}}}),
            ),
            _ => Outgoing::new(204, ""),
        }
    });
    let agenda = output(&scene, &[], "alcove calendar agenda 2032-03-15 to 2032-03-16");
    assert!(
        agenda.contains("e1 Mon 2032-03-15 09:00-10:00 Review")
            && agenda.contains("e2 Tue 2032-03-16 all day Leave"),
        "{agenda}"
    );
    assert!(
        !output(&scene, &[], "alcove calendar agenda 2032-03-15; alcove mail search")
            .contains("Leave")
    );
    assert!(
        output(&scene, &[], "alcove calendar free 2032-03-15 to 2032-03-16 --with bo@example.org")
            .starts_with("Mon 2032-03-15 10:00-12:00\n[")
    );
    shell(&scene, &[], "alcove calendar free 2032-03-15 --with x@example.org")
        .says("cannot be seen");

    let changes = "alcove calendar create Sync --start '2032-03-08 9:00' --repeat weekdays --until 2032-03-19 --invite bo@example.org
        alcove calendar change e1 --invite cy@example.org; alcove calendar respond e1 maybe; alcove calendar cancel e1 --series";
    output(&scene, &["calendar:write"], changes);
    let writes = Vec::from_iter(
        server.seen().into_iter().filter(|request| request.path.contains("sendUpdates=all")),
    );
    let created = &writes[0].body;
    assert_eq!(
        json!([created["start"]["timeZone"], created["recurrence"]]),
        json!([
            "America/New_York",
            ["RRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR;UNTIL=20320320T035959Z"]
        ])
    );
    let guests = |write: usize, field: &str| {
        Value::from_iter(
            writes[write].body["attendees"]
                .as_array()
                .unwrap()
                .iter()
                .map(|guest| guest[field].clone()),
        )
    };
    assert_eq!(
        (guests(1, "email"), guests(2, "responseStatus")),
        (
            json!(["bo@example.org", "me@example.org", "cy@example.org"]),
            json!(["accepted", "tentative"])
        )
    );
    assert_eq!(
        (&*writes[3].method, writes[3].route(), &*writes[3].headers["if-match"]),
        ("DELETE", "/calendar/v3/calendars/primary/events/m", "\"1\"")
    );
    assert_requests_fit(&scene, "google");
}

#[test]
fn a_mail_that_was_taken_before_the_connection_dropped_is_found_in_sent() {
    let sent = Mutex::new(Value::Null);
    let (scene, server) = faked(move |request| match request.route().rsplit('/').next().unwrap() {
        "send" => {
            *sent.lock().unwrap() = request.body["raw"].clone();
            Outgoing { cut_at: Some(0), ..Outgoing::new(200, "{}") }
        }
        "messages" => Outgoing::new(200, json!({"messages": [{"id": "1"}]})),
        _ => Outgoing::new(
            200,
            json!({"raw": *sent.lock().unwrap(), "payload": {"headers": [{"name": "Subject", "value": "Hello"}]}}),
        ),
    });
    assert!(
        output(
            &scene,
            &["mail:send"],
            "alcove mail send --to a@b.example --subject Hello --body Hi"
        )
        .contains("not repeated")
    );
    assert_eq!(server.seen().iter().filter(|request| request.method == "POST").count(), 1);
}
