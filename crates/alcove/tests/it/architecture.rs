//! The rules of ARCHITECTURE.md that the dependency graph can keep.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// What each crate may use of the others, besides `protocol`.
const ALLOWED: &[(&str, &[&str])] = &[
    ("protocol", &[]),
    ("sandbox", &[]),
    ("store", &[]),
    ("pii", &[]),
    ("gate", &[]),
    ("model", &["gate"]),
    ("runtime", &["gate"]),
    ("skills", &[]),
    ("documents", &[]),
    ("passages", &["documents"]),
    ("services", &["documents", "gate", "passages", "pii", "store"]),
    ("webapp", &[]),
    ("agent", &["documents", "sandbox", "skills", "store"]),
];

const NETWORK: &[&str] =
    &["reqwest", "astral-reqwest-middleware", "hyper", "ureq", "curl", "socket2", "tokio"];

fn graph() -> BTreeMap<String, BTreeSet<String>> {
    let lock =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../Cargo.lock"))
            .unwrap();
    let lock: serde_json::Value = toml::from_str(&lock).unwrap();
    let mut graph = BTreeMap::<_, BTreeSet<_>>::new();
    for package in lock["package"].as_array().unwrap() {
        let names = package["dependencies"]
            .as_array()
            .into_iter()
            .flatten()
            .map(|name| name.as_str().unwrap().split(' ').next().unwrap().to_owned());
        graph.entry(package["name"].as_str().unwrap().to_owned()).or_default().extend(names);
    }
    graph
}

#[test]
fn each_crate_uses_only_what_it_may_and_only_the_gate_has_a_client() {
    for (name, dependencies) in graph().iter().filter(|(name, _)| name.starts_with("alcove")) {
        assert!(
            name == "alcove-gate"
                || !NETWORK.iter().any(|client| dependencies.contains(*client)
                    && (&**name, *client) != ("alcove-webapp", "tokio")),
            "{name}"
        );
        let Some(name) = name.strip_prefix("alcove-") else { continue };
        let (_, allowed) = ALLOWED
            .iter()
            .find(|(known, _)| *known == name)
            .unwrap_or_else(|| panic!("{name} has no rule"));
        for used in dependencies.iter().filter_map(|dependency| dependency.strip_prefix("alcove-"))
        {
            assert!(used == "protocol" || allowed.contains(&used), "{name} uses {used}");
        }
    }
}

#[test]
fn the_agent_has_no_path_to_the_network() {
    let mut tree = std::process::Command::new(env!("CARGO"));
    let tree = tree
        .args(["tree", "--offline", "--package=alcove-agent", "--edges=normal", "--prefix=none"])
        .output()
        .unwrap();
    let tree = String::from_utf8(tree.stdout).unwrap();
    let reached: BTreeSet<_> = tree.lines().filter_map(|line| line.split(' ').next()).collect();
    assert!(reached.contains("landlock") && !NETWORK.iter().any(|client| reached.contains(client)));
}
