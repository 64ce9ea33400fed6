//! Each vendor's contract, kept by a fake that knows only what the vendor's own client sends.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::{Ended, Finish, Http, Incoming, Outgoing, Scene, files_holding};

const KEY: &str = "search-key-4711";

fn search(provider: &str, has_key: bool, server: &Http, arguments: &[&str]) -> Ended {
    let scene = Scene::new();
    scene.write("../outside/key", KEY);
    let mut enable = scene.alcove(&[
        "enable",
        "web",
        "--provider",
        provider,
        "--url",
        &server.url,
        "--approve",
        "auto",
    ]);
    enable.args(has_key.then_some("--key-file=../outside/key")).succeeds();
    let ended = scene.alcove(&["web", "search"]).args(arguments).ends();
    assert!(
        !ended.stdout.contains(KEY)
            && files_holding(&scene.state, KEY).len() == usize::from(has_key)
    );
    ended
}

/// The one request for a query with every filter. The reply's results are filtered once more.
fn request(
    provider: &str,
    has_key: bool,
    wrap: fn(Value) -> Value,
    [snippet, date]: [&str; 2],
) -> Incoming {
    let result = |host: &str, day: &str| json!({"url": format!("https://{host}/"), "title": "T", snippet: "Rates rose", date: day, "new": 1});
    let results = json!([result("other.example", "2026-03-05"), result("a.bank.example", "2026-03-05T10:00:00"), result("bank.example", "2020-01-01"), {"url": null}]);
    let server = Http::serve(move |_| Outgoing::new(200, wrap(results.clone())));
    let filters = [
        "!g rates",
        "--json",
        "--site",
        "bank.example",
        "--exclude",
        "old.bank.example",
        "--after",
        "1 March 2026",
        "--before",
        "2026-04",
    ];
    let rows = search(provider, has_key, &server, &filters).events();
    assert_eq!(
        json!([rows.len(), rows[0]["url"], rows[0]["snippet"], rows[0]["date"]]),
        json!([1, "https://a.bank.example/", "Rates rose", "2026-03-05"])
    );
    server.seen().remove(0)
}

#[test]
fn each_provider_gets_its_own_form_of_the_filters() {
    let plain = |results| json!({"results": results});
    let perplexity = request("perplexity", true, plain, ["snippet", "date"]);
    assert_eq!(
        (&*perplexity.path, &perplexity.headers["authorization"]),
        ("/search", &format!("Bearer {KEY}"))
    );
    let expected = json!({"query": "!g rates", "max_results": 10, "search_context_size": "low", "search_domain_filter": ["bank.example"],
        "search_after_date_filter": "03/01/2026", "search_before_date_filter": "04/01/2026"});
    assert_eq!(perplexity.body, expected);

    let tavily = request("tavily", false, plain, ["content", "published_date"]);
    assert_eq!(
        (&*tavily.headers["x-tavily-access-mode"], tavily.headers.get("authorization")),
        ("keyless", None)
    );
    let expected = json!({"query": "!g rates", "max_results": 10, "include_domains": ["bank.example"], "exclude_domains": ["old.bank.example"],
        "start_date": "2026-03-01", "end_date": "2026-03-31"});
    assert_eq!(tavily.body, expected);
    assert!(
        !request("tavily", true, plain, ["content", "published_date"])
            .headers
            .contains_key("x-tavily-access-mode")
    );

    let brave = request(
        "brave",
        true,
        |results| json!({"web": {"results": results}}),
        ["description", "page_age"],
    );
    assert_eq!(
        (brave.route(), &*brave.headers["x-subscription-token"]),
        ("/res/v1/web/search", KEY)
    );
    let expected = json!({"q": "!g rates site:bank.example -site:old.bank.example", "count": "10", "text_decorations": "false", "freshness": "2026-03-01to2026-03-31"});
    assert_eq!(json!(brave.parameters()), expected);

    let searxng = request("searxng", false, plain, ["content", "publishedDate"]).parameters();
    assert_eq!(
        (&*searxng["q"], &*searxng["format"]),
        ("g rates site:bank.example -site:old.bank.example", "json")
    );
}

#[test]
fn an_outage_is_not_no_results_and_only_what_may_pass_is_waited_for() {
    let reply = |status, body: Value| Outgoing::new(status, body);
    let brave_limit = |remaining| {
        reply(429, json!({}))
            .with("X-RateLimit-Remaining", remaining)
            .with("X-RateLimit-Reset", "0, 900000")
    };
    for (provider, first, requests, told) in [
        (
            "searxng",
            reply(200, json!({"results": [], "unresponsive_engines": [["google", "timeout"]]})),
            1,
            "engines are down",
        ),
        ("searxng", Outgoing::new(403, "<html>"), 1, "search.formats"),
        ("searxng", Outgoing::new(200, "<html>"), 1, "cannot be read"),
        ("searxng", Outgoing::new(503, ""), 2, "No results"),
        ("brave", reply(200, json!({"type": "search"})), 1, "No results"),
        (
            "brave",
            reply(
                422,
                json!({"error": {"code": "SUBSCRIPTION_TOKEN_INVALID", "detail": format!("Bad {KEY}")}}),
            ),
            1,
            "Bad [key]",
        ),
        ("brave", brave_limit("0, 12"), 2, "No results"),
        ("brave", brave_limit("0, 0"), 1, "429"),
        (
            "tavily",
            reply(429, json!({"error": {"message": "At the cap", "retry_after_seconds": 3600}})),
            1,
            "At the cap",
        ),
        ("tavily", reply(432, json!({"detail": {"error": "Plan limit"}})), 1, "Plan limit"),
        (
            "perplexity",
            Outgoing::new(429, "").with("Retry-After", "Thu, 01 Jan 2026 00:00:00 GMT"),
            2,
            "No results",
        ),
        ("perplexity", Outgoing { cut_at: Some(1), ..reply(200, json!({})) }, 2, "No results"),
    ] {
        let count = AtomicUsize::new(0);
        let server = Http::serve(move |_| {
            if count.fetch_add(1, Ordering::SeqCst) == 0 {
                first.clone()
            } else {
                Outgoing::new(204, "")
            }
        });
        let ended = search(provider, provider != "searxng", &server, &["rates"]).says(told);
        assert_eq!(
            (server.seen().len(), ended.code),
            (requests, Some(i32::from(told != "No results"))),
            "{provider} {told}"
        );
    }
    let server = Http::serve(|request| {
        Outgoing::new(
            if request.path.contains("bad") { 400 } else { 200 },
            json!({"results": [{"url": "https://a.example"}]}),
        )
    });
    let rows = search("searxng", false, &server, &["good", "bad", "--json"]).events();
    assert!(rows[0]["id"] == "w1" && rows[1]["query"] == "bad" && rows[1]["error"].is_string());
}
