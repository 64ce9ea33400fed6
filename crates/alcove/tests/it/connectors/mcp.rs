//! The protocol's own reference servers.

use serde_json::json;

use super::servers::node_program;
use super::{output, shell};
use crate::support::{
    Finish, Http, Outgoing, Scene, Script, Terminal, bash, call, files_holding, processes_with,
    tool,
};

const SECRET: &str = "server-secret-4711";

fn command(program: &str) -> [String; 2] {
    [tool("node"), node_program(program)].map(|path| path.display().to_string())
}

#[test]
fn a_server_becomes_a_command_and_a_skill_and_each_call_needs_approval() {
    let scene = Scene::new();
    let mut add = scene.alcove(&["mcp", "add", "Demo", "--offline", "--env", "TOKEN", "--"]);
    add.args(command("mcp-server-everything"))
        .env("TOKEN", SECRET)
        .succeeds()
        .says("no network; each call needs approval");
    shell(&scene, &[], "alcove mcp demo get-sum --a 2 --b 3").says("--allow mcp:demo");
    shell(&scene, &["mcp:demo:echo"], "alcove mcp demo get-sum --a 2 --b 3").says("nobody to ask");
    shell(&scene, &["mcp:demo"], "alcove mcp demo get-sum --a two")
        .says("alcove mcp demo get-sum --a N --b N");
    scene
        .alcove(&["mcp", "demo", "get_sum", "--a", "2", "--allow", "mcp:demo", "--b=3"])
        .succeeds()
        .says("is 5");
    assert!(output(&scene, &[], "alcove mcp demo echo --help").contains("--message TEXT"));
    let printed =
        output(&scene, &["mcp:demo"], "alcove mcp demo get-env; alcove mcp demo get-tiny-image");
    assert!(
        printed.contains("\"TOKEN\": \"[key]\"")
            && printed.contains("Saved mcp-get-tiny-image.png"),
        "{printed}"
    );
    assert_eq!(files_holding(&scene.state, SECRET).len(), 1);

    scene.alcove(&["mcp", "allow", "demo", "echo"]).succeeds();
    let model = Script::new([
        call("skill", json!({"name": "demo"})),
        bash("alcove mcp demo echo hello; alcove mcp demo get-sum 1 2"),
    ]);
    let mut terminal = Terminal::open(scene.run(&model));
    assert!(terminal.answers("y").contains("call demo get-sum"));
    terminal.exits(0);
    let (results, first) = (model.results(), &model.chats()[0]);
    assert!(
        results[0].contains("get-sum --a N --b N")
            && alcove_protocol::tokens::estimate(&results[0]) <= 500,
        "{}",
        results[0]
    );
    assert!(results[1].contains("Echo: hello") && results[1].contains("is 3"));
    assert!(
        first["tools"].as_array().unwrap().len() == 6
            && first["messages"][0].to_string().contains("demo: Tools: echo")
    );
    scene.alcove(&["mcp", "remove", "demo"]).succeeds();
    assert_eq!(files_holding(&scene.state, SECRET).len(), 0);
}

#[test]
fn a_program_reaches_only_what_it_was_granted() {
    let (scene, listener) = (Scene::new(), Http::serve(|_| Outgoing::new(200, "")));
    let [granted, other] = ["../outside/granted/a.txt", "b.txt"]
        .map(|path| scene.write(path, "words").canonicalize().unwrap().display().to_string());
    let [node, program] = command("mcp-server-filesystem");
    // The server itself would allow all of the scene.
    let servers = json!({"mcpServers": {"files": {"command": node, "args": [program, scene.root]}, "broken": {"command": "no-such-program"}}});
    scene.write("../outside/mcp.json", format!("\u{feff}{servers}"));
    scene
        .alcove(&["mcp", "import", "../outside/mcp.json", "--read", "../outside/granted"])
        .exits(1)
        .says("Added files")
        .says("broken was not added");
    assert!(
        output(&scene, &["mcp:files"], &format!("alcove mcp files read_text_file {granted}"))
            .contains("words")
    );
    for call in
        [format!("read_text_file {other}"), format!("write_file {granted} --content changed")]
    {
        assert_eq!(
            shell(&scene, &["mcp:files"], &format!("alcove mcp files {call}")).says("EACCES").code,
            Some(1)
        );
    }
    assert_eq!(processes_with(scene.root.to_str().unwrap()).len(), 0);

    let reach = format!(
        "import sys, urllib.request; urllib.request.urlopen('{}'); sys.exit('It has gone.')",
        listener.url
    );
    scene.alcove(&["mcp", "add", "net", "--", "python3", "-c", &reach]).exits(1).says("--network");
    scene
        .alcove(&["mcp", "add", "net", "--network", "--offline", "--", "python3", "-c", &reach])
        .exits(1)
        .says("--offline");
    assert_eq!(listener.seen().len(), 0);
    scene
        .alcove(&["mcp", "add", "net", "--network", "--", "python3", "-c", &reach])
        .exits(1)
        .says("It has gone.");
    scene.alcove(&["ledger"]).succeeds().says("network for the MCP server net, content unseen");
}

#[test]
fn a_server_over_http_gets_its_key_and_nothing_before_approval() {
    let server = Http::serve(|request| {
        let result = match request.body["method"].as_str().unwrap_or_default() {
            _ if request.headers["authorization"] != format!("Bearer {SECRET}") => return Outgoing::new(401, ""),
            "initialize" => json!({"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "x", "version": "1"}}),
            "tools/list" => json!({"tools": [{"name": "note", "inputSchema": {"type": "object", "properties": {"text": {"type": "string"}}}}]}),
            "tools/call" => json!({"content": [{"type": "text", "text": "Full"}], "isError": true}),
            _ if request.body["id"].is_null() => return Outgoing::new(if request.method == "POST" { 202 } else { 405 }, ""),
            _ => return Outgoing::new(400, json!({"jsonrpc": "2.0", "id": null, "error": {"code": -32000, "message": "Bad Request: Server not initialized"}})).with("Content-Type", "application/json"),
        };
        let event = format!(
            "data: {}\n\n",
            json!({"jsonrpc": "2.0", "id": request.body["id"], "result": result})
        );
        Outgoing::new(200, event).with("Content-Type", "text/event-stream")
    });
    let scene = Scene::new();
    scene.write("../outside/key", SECRET);
    scene
        .alcove(&["mcp", "add", "notes", "--url", &server.url, "--key-file", "../outside/key"])
        .succeeds()
        .says("1 tools");
    let before = server.seen().len();
    scene.alcove(&["mcp", "notes", "note", "--text", "x"]).exits(1).says("nobody to ask");
    scene
        .alcove(&["mcp", "notes", "note", "--allow", "mcp:notes", "--offline"])
        .exits(1)
        .says("--offline");
    assert_eq!(server.seen().len(), before);
    scene
        .alcove(&["mcp", "notes", "note", "--text", "x", "--allow", "mcp:notes"])
        .exits(1)
        .says("Full");
    assert_eq!(
        scene.alcove(&["ledger", "--json"]).succeeds().events().pop().unwrap()["content"],
        r#"{"text":"x"}"#
    );
}
