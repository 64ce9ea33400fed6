//! A strict fake of Graph: it refuses what Graph is known to refuse, and gives ten items a page.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{assert_requests_fit, connect, output, run_examples, shell};
use crate::support::{Http, Incoming, Outgoing, Scene};

fn paged(request: &Incoming, all: Vec<Value>) -> Outgoing {
    let skip = request.parameters().get("$skip").map_or(0, |skip| skip.parse().unwrap());
    let next = format!(
        "http://{}{}&$skip={}",
        request.headers["host"],
        request.path.split("&$skip").next().unwrap(),
        skip + 10
    );
    Outgoing::new(
        200,
        json!({"value": all[skip..all.len().min(skip + 10)], "@odata.nextLink": (skip + 10 < all.len()).then_some(next)}),
    )
}

fn event(number: usize) -> Value {
    let at = |time: &str, zone: &str| json!({"dateTime": format!("{time}:00:00.0000000"), "timeZone": zone});
    match number {
        0 => {
            json!({"id": "E/0=", "subject": "Leave", "isAllDay": true, "start": at("2032-03-15T00", "UTC"), "end": at("2032-03-16T00", "UTC")})
        }
        1 => {
            json!({"id": "E1", "subject": "Call", "start": at("2032-03-15T06", "Pacific Standard Time"), "end": at("2032-03-15T07", "Pacific Standard Time")})
        }
        _ => {
            json!({"id": format!("E{number}"), "subject": "Later", "start": at("2032-03-15T20", "UTC"), "end": at("2032-03-15T21", "UTC")})
        }
    }
}

fn graph(request: &Incoming) -> Outgoing {
    let (query, path) = (
        request.parameters(),
        Vec::from_iter(request.route().trim_start_matches("/v1.0/me").split('/').skip(1)),
    );
    let is_sorted_badly = query.get("$orderby").is_some_and(|order| {
        !query
            .get("$filter")
            .is_none_or(|filter| filter.starts_with(order.split(' ').next().unwrap()))
    });
    if !request.headers["prefer"].contains("ImmutableId")
        || is_sorted_badly
        || query.contains_key("$search")
            && (query.contains_key("$filter") || query.contains_key("$orderby"))
    {
        return Outgoing::new(400, json!({"error": {"message": "Not allowed"}}));
    }
    let week_ago = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(7 * 24);
    let mail = |number: usize| json!({"id": format!("M{number}"), "subject": format!("Invoice {number}"), "receivedDateTime": week_ago - jiff::SignedDuration::from_secs(number as i64), "parentFolderId": if number == 0 { "deleteditems" } else { "inbox" }});
    match (&*request.method, &path[..]) {
        ("GET", []) => {
            Outgoing::new(200, json!({"mail": null, "userPrincipalName": "me@example.org"}))
        }
        ("GET", ["mailFolders", name]) => Outgoing::new(200, json!({"id": name})),
        ("GET", ["messages"]) => paged(
            request,
            (0..if query.get("$filter").is_some_and(|filter| filter.starts_with("conv")) {
                2
            } else {
                14
            })
                .map(mail)
                .collect(),
        ),
        ("GET", ["messages", _, "$value"]) => Outgoing::new(
            200,
            "From: billing@supplier.example\r\nMessage-ID: <1@a>\r\nSubject: Invoice\r\n\r\nPlease pay.",
        ),
        ("GET", ["messages", _]) => {
            Outgoing::new(200, json!({"conversationId": "C'1", "categories": ["Red"]}))
        }
        ("POST", ["messages"] | ["messages", _, "createReply"] | ["sendMail"])
            if request.headers["content-type"] == "text/plain" =>
        {
            Outgoing::new(201, json!({"id": "D"}))
        }
        ("GET", ["calendarView"]) if query["startDateTime"].ends_with('Z') => {
            paged(request, (0..12).map(event).collect())
        }
        ("GET", ["events", id]) => Outgoing::new(200, event(usize::from(*id != "E%2F0="))),
        ("PATCH", ["messages" | "events", _])
        | ("POST", ["messages", _, "move"] | ["events"] | ["events", _, "accept"])
        | ("DELETE", ["events", _]) => Outgoing::new(204, ""),
        _ => Outgoing::missing(),
    }
}

fn connected() -> (Scene, Http) {
    let (scene, server) = (Scene::new(), Http::serve(graph));
    connect(&scene, &["outlook", "--url", &server.url, "--write"]).says("outlook:me@example.org");
    (scene, server)
}

#[test]
fn mail_is_searched_past_the_first_page_without_deleted_mail_and_answered_in_its_thread() {
    let (scene, server) = connected();
    scene.write("totals.csv", "a,b");
    assert!(!run_examples(&scene, "mail", "web").contains("Invoice 0"));
    assert!(output(&scene, &[], "alcove mail search --after 30d --page 2").contains("Invoice 13"));
    output(&scene, &["mail:send"], "alcove mail reply m1 --body Paid --send");
    let body = |ending: &str, method: &str| {
        server
            .seen()
            .into_iter()
            .find(|request| request.path.ends_with(ending) && request.method == method)
            .unwrap()
    };
    assert!(
        String::from_utf8(BASE64_STANDARD.decode(body("sendMail", "POST").text).unwrap())
            .unwrap()
            .contains("In-Reply-To: <1@a>")
    );
    assert_eq!(body("M1", "PATCH").body, json!({"categories": ["Red", "Paid"]}));
    assert_requests_fit(&scene, "outlook");

    // With a second account, a new mail must say whose it is.
    let other = Http::serve(|_| Outgoing::new(200, json!({"emailAddress": "me@home.example"})));
    connect(&scene, &["google", "--url", &other.url]).says("Connected");
    shell(&scene, &[], "alcove mail draft --to a@b.example --subject x --body x")
        .says("--account: outlook:me@example.org, google:me@home.example");
    output(
        &scene,
        &[],
        "alcove mail draft --to a@b.example --subject x --body x --account outlook; alcove mail search",
    );
    assert_eq!(other.seen().len(), 2);
}

#[test]
fn the_calendar_has_every_event_in_the_right_zone_and_on_the_right_day() {
    let (scene, server) = connected();
    let agenda = output(&scene, &[], "alcove calendar agenda 2032-03-15");
    assert!(
        agenda.contains("e1 Mon 2032-03-15 all day Leave\ne2 Mon 2032-03-15 09:00-10:00 Call\n")
            && agenda.contains("e12 Mon 2032-03-15 16:00-17:00"),
        "{agenda}"
    );
    let changes = "alcove calendar create Sync --start '2032-03-08 9:00' --repeat weekly --count 3 --invite bo@example.org --notes Hi --place Hall
        alcove calendar change e1 --start 2032-03-20; alcove calendar respond e2 yes; alcove calendar cancel e2";
    output(&scene, &["calendar:write"], changes);
    let writes = Vec::from_iter(
        server
            .seen()
            .into_iter()
            .filter(|request| request.method != "GET")
            .map(|request| request.body),
    );
    assert_eq!(
        json!([writes[0]["start"], writes[0]["recurrence"]["pattern"]["daysOfWeek"]]),
        json!([{"dateTime": "2032-03-08T09:00:00", "timeZone": "America/New_York"}, ["monday"]])
    );
    assert_eq!(
        json!([writes.len(), writes[1]["isAllDay"], writes[1]["end"]["dateTime"]]),
        json!([4, true, "2032-03-21T00:00:00"])
    );
    assert_requests_fit(&scene, "outlook");
}
