//! The web. Every page and provider is a listener of the test's own, on loopback.

mod privacy;
mod providers;
mod research;

use serde_json::json;

use crate::support::{Finish, Http, Outgoing, Scene};

pub fn page(title: &str, body: &str) -> Outgoing {
    let markup = format!(
        "<html><head><title>{title}</title></head><body><nav><a href=/about>Menu of the site</a></nav><main>{body}</main><footer>Cookie notice</footer></body></html>"
    );
    Outgoing::new(200, markup).with("Content-Type", "text/html; charset=utf-8")
}

/// A SearXNG that gives these addresses for any query.
pub fn provider(urls: Vec<String>) -> Http {
    let results = Vec::from_iter(
        urls.iter()
            .map(|url| json!({"url": url, "title": "A page", "content": "What it is about."})),
    );
    Http::serve(move |_| Outgoing::new(200, json!({"results": results})))
}

pub fn scene(provider: &str, mode: &str) -> Scene {
    let scene = Scene::new();
    scene.settings("trusted = ['127.0.0.1']\nconfidential = ['Project Heron']");
    scene
        .alcove(&["enable", "web", "--provider", "searxng", "--url", provider, "--approve", mode])
        .succeeds();
    scene
}

fn queries(provider: &Http) -> Vec<String> {
    let mut queries =
        Vec::from_iter(provider.seen().iter().map(|request| request.parameters()["q"].clone()));
    queries.sort();
    queries
}
