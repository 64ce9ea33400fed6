//! Radicale holds the calendar. The person is in New York, where the clocks change on 14 March 2032.

use super::servers::{Server, ask, radicale};
use super::{connect, output, run_examples, shell};
use crate::support::Scene;

/// me:account-key-4711
const BASIC: &str = "Basic bWU6YWNjb3VudC1rZXktNDcxMQ==";
const WRITE: &[&str] = &["calendar:write"];

fn connected() -> (Scene, Server) {
    let scene = Scene::new();
    let server = radicale(&scene);
    let arguments = [
        "caldav",
        "--url",
        &server.url(),
        "--user",
        "me",
        "--address",
        "me@example.org",
        "--write",
    ];
    connect(&scene, &arguments).says("no calendar");
    ask(&scene, "MKCALENDAR", &format!("{}/me/work/", server.url()), BASIC, "");
    connect(&scene, &arguments).says("Connected");
    (scene, server)
}

fn lines(scene: &Scene, command: &str) -> Vec<String> {
    output(scene, &[], command)
        .lines()
        .filter(|line| !line.starts_with('['))
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_series_keeps_its_time_over_a_clock_change_and_one_occurrence_can_move_or_go() {
    let (scene, _server) = connected();
    let create = "alcove calendar create 'Stand-up; daily, short' --start '2032-03-08 9am' --length 30m --repeat weekly --until 2032-03-29";
    shell(&scene, &[], create).says("--allow calendar:write");
    output(&scene, WRITE, create);
    output(
        &scene,
        WRITE,
        "alcove calendar create Berlin --start '2032-03-08 18:00' --zone Europe/Berlin --repeat weekly --count 2",
    );
    output(&scene, WRITE, "alcove calendar create Leave --start 2032-03-13 --end 2032-03-14");
    let agenda = "alcove calendar agenda March 2032";
    let expected = [
        "e1 Mon 2032-03-08 09:00-09:30 Stand-up; daily, short (repeats)",
        "e2 Mon 2032-03-08 12:00-13:00 Berlin (repeats)",
        "e3 Sat 2032-03-13 to Sun 2032-03-14, all day Leave",
        "e4 Mon 2032-03-15 09:00-09:30 Stand-up; daily, short (repeats)",
        "e5 Mon 2032-03-15 13:00-14:00 Berlin (repeats)",
    ];
    assert_eq!(
        (lines(&scene, agenda)[..5].to_vec(), lines(&scene, agenda).len()),
        (expected.map(String::from).to_vec(), 7)
    );
    assert_eq!(
        (
            lines(&scene, "alcove calendar agenda 2032-03-12").len(),
            lines(&scene, "alcove calendar agenda 2032-03-14").len()
        ),
        (0, 1)
    );

    output(
        &scene,
        WRITE,
        "alcove calendar change e4 --start 2032-03-16; alcove calendar change e4 --title Moved; alcove calendar cancel e6; alcove calendar cancel e2 --series",
    );
    let expected = [
        "e1 Mon 2032-03-08 09:00-09:30 Stand-up; daily, short (repeats)",
        "e3 Sat 2032-03-13 to Sun 2032-03-14, all day Leave",
        "e4 Tue 2032-03-16 09:00-09:30 Moved (repeats)",
        "e7 Mon 2032-03-29 09:00-09:30 Stand-up; daily, short (repeats)",
    ];
    assert_eq!(lines(&scene, agenda), expected);
    assert_eq!(
        lines(&scene, "alcove calendar free 2032-03-13 to tuesday --hours 8-12 --length 90m"),
        ["Mon 2032-03-15 08:00-12:00", "Tue 2032-03-16 09:30-12:00"]
    );
    output(&scene, WRITE, "alcove calendar cancel e4");
    assert_eq!(lines(&scene, agenda).len(), 3);
    shell(&scene, WRITE, "alcove calendar change e1 --series --start 10:00")
        .says("cannot be moved");
}

#[test]
fn an_invitation_is_answered_with_all_else_in_it_kept() {
    let (scene, server) = connected();
    run_examples(&scene, "calendar", "calendar:write");
    let event = "BEGIN:VCALENDAR\nVERSION:2.0\nPRODID:x\nBEGIN:VEVENT\nUID:1\nDTSTAMP:20260101T000000Z\nDTSTART;TZID=Asia/Tokyo:20320302T000000\nDURATION:PT8H\nSUMMARY:Kick-off\n\
        ORGANIZER:mailto:bo@example.org\nATTENDEE;CN=Me;PARTSTAT=NEEDS-ACTION:mailto:ME@example.org\nX-KEPT:yes\nBEGIN:VALARM\nACTION:DISPLAY\nDESCRIPTION:x\nTRIGGER:-PT5M\nEND:VALARM\nEND:VEVENT\nEND:VCALENDAR\n";
    let url = format!("{}/me/work/1.ics", server.url());
    ask(&scene, "PUT", &url, BASIC, event);
    assert_eq!(
        lines(&scene, "alcove calendar search kick --during 2032; alcove calendar free 2032-03-01"),
        ["e2 Mon 2032-03-01 10:00-18:00 Kick-off (1 guests)", "Mon 2032-03-01 09:00-10:00"]
    );
    output(&scene, WRITE, "alcove calendar respond e2 decline");
    let kept = ask(&scene, "GET", &url, BASIC, "");
    assert!(
        ["PARTSTAT=DECLINED", "CN=Me", "X-KEPT:yes", "TRIGGER:-PT5M"]
            .iter()
            .all(|line| kept.contains(line)),
        "{kept}"
    );
    assert_eq!(lines(&scene, "alcove calendar free 2032-03-01"), ["Mon 2032-03-01 09:00-17:00"]);
}
