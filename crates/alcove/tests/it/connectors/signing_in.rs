//! OAuth, against a fake that insists on PKCE and takes each refresh token once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use serde_json::json;
use sha2::{Digest, Sha256};

use super::servers::ask;
use crate::support::{Ended, Finish, Http, Outgoing, Scene, Terminal, files_holding};

#[derive(Default)]
struct State {
    challenge: String,
    generation: u32,
    is_expired: bool,
}

fn vendor(state: Arc<Mutex<State>>) -> Http {
    Http::serve(move |request| {
        let (mut state, form) = (state.lock().unwrap(), request.parameters());
        if request.path != "/token" {
            let is_current = request.headers["authorization"]
                == format!("Bearer access-token-{}", state.generation)
                && !state.is_expired;
            return Outgoing::new(
                if is_current { 200 } else { 401 },
                json!({"emailAddress": "me@example.org"}),
            );
        }
        let is_entitled = match form.get("code_verifier") {
            Some(verifier) => {
                BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(verifier)) == state.challenge
                    && form["code"] == "the/code"
            }
            None => form["refresh_token"] == format!("refresh-token-{}", state.generation),
        };
        if !is_entitled || form["client_secret"] != "client-secret" {
            return Outgoing::new(400, json!({"error": "invalid_grant"}));
        }
        (state.generation, state.is_expired) = (state.generation + 1, false);
        let [access, refresh] =
            ["access", "refresh"].map(|kind| format!("{kind}-token-{}", state.generation));
        Outgoing::new(
            200,
            json!({"access_token": access, "refresh_token": refresh, "expires_in": 3600, "scope": "https://www.googleapis.com/auth/gmail.readonly"}),
        )
    })
}

#[test]
fn a_sign_in_ends_in_the_browser_or_by_a_paste_and_its_token_is_refreshed_once_for_all() {
    let (scene, state) = (Scene::new(), Arc::<Mutex<State>>::default());
    let vendor = vendor(state.clone());
    scene.write(
        "../outside/client.json",
        json!({"installed": {"client_id": "id", "client_secret": "client-secret"}}).to_string(),
    );
    for is_over_ssh in [false, true] {
        let mut connect = scene.alcove(&[
            "connect",
            "google",
            "--client-file=../outside/client.json",
            "--url",
            &vendor.url,
        ]);
        connect.args([
            format!("--login-url={}/login", vendor.url),
            format!("--token-url={}/token", vendor.url),
        ]);
        let mut terminal = Terminal::open(connect);
        let shown = terminal.shows("address here.");
        let address =
            url::Url::parse(shown.lines().find(|line| line.starts_with("http")).unwrap()).unwrap();
        let asked = HashMap::<_, _>::from_iter(address.query_pairs());
        assert!(asked["scope"].split(' ').all(|scope| scope.ends_with(".readonly")));
        state.lock().unwrap().challenge = asked["code_challenge"].to_string();
        let back = format!("{}/?code=the%2Fcode&state={}", asked["redirect_uri"], asked["state"]);
        if is_over_ssh {
            terminal.types(&format!("{back}\n"));
        } else {
            let mut stranger =
                std::net::TcpStream::connect(&asked["redirect_uri"]["http://".len()..]).unwrap();
            std::io::Write::write_all(
                &mut stranger,
                b"GET /?code=other&state=guess HTTP/1.1\r\n\r\n",
            )
            .unwrap();
            assert!(ask(&scene, "GET", &back, "", "").contains("close this tab"));
        }
        assert!(terminal.exits(0).contains("google:me@example.org (mail; read-only)"));
    }

    state.lock().unwrap().is_expired = true;
    let searches =
        Vec::from_iter((0..4).map(|_| scene.alcove(&["mail", "search"]).spawn().unwrap()));
    searches.into_iter().for_each(|search| drop(Ended::of(search).says("Nothing found")));
    assert_eq!(state.lock().unwrap().generation, 3);
    assert!(
        ["-token-", "client-secret"]
            .iter()
            .all(|secret| files_holding(&scene.state, secret).len() == 1)
    );
    state.lock().unwrap().generation = 99;
    scene.alcove(&["mail", "search"]).exits(1).says("invalid_grant").says("alcove connect");
}
