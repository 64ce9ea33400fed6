//! Each kind of server, as its documentation describes it. `real_engine` has the real ones.

use serde_json::{Value, json};

use crate::support::{Finish, Http, Outgoing, Scene, bash, say};

/// Answers these paths, and any chat with "Done."
pub fn server(paths: Value) -> Http {
    Http::serve(move |request| match request.path.as_str() {
        "/v1/chat/completions" => say("Done.").stream(&request.body),
        "/api/chat" => Outgoing::new(
            200,
            json!({"message": {"content": "Done."}, "done": true, "done_reason": "stop"}),
        ),
        path => paths.get(path).map_or_else(Outgoing::missing, |body| Outgoing::new(200, body)),
    })
}

fn learned(server: &Http, flags: &[&str]) -> Value {
    let model =
        Scene::new().run(server).arg("--json").args(flags).succeeds().events().remove(0)["model"]
            .take();
    assert_eq!(server.chats().last().unwrap()["model"], model["name"]);
    json!([model["name"], model["window"], model["vision"]])
}

#[test]
fn llama_server_tells_its_window_in_its_properties() {
    let properties =
        json!({"default_generation_settings": {"n_ctx": 24576}, "modalities": {"vision": true}});
    let llama = server(
        json!({"/v1/models": {"data": [{"id": "Qwen3.8-27B.gguf", "owned_by": "llamacpp"}]}, "/props": properties}),
    );
    assert_eq!(learned(&llama, &[]), json!(["Qwen3.8-27B.gguf", 24576, true]));
    assert_eq!(learned(&llama, &["--context", "99999", "--effort", "off"])[1], 24576);
    let settings = |request: &Value| {
        json!([
            request["temperature"],
            request["top_k"],
            request["min_p"],
            request["chat_template_kwargs"]
        ])
    };
    assert_eq!(
        settings(&llama.chats()[0]),
        json!([1.0, 20, 0.0, {"preserve_thinking": true, "reasoning_effort": "medium"}])
    );
    assert_eq!(
        settings(&llama.chats()[1]),
        json!([0.7, 20, 0.0, {"preserve_thinking": true, "enable_thinking": false}])
    );
}

#[test]
fn vllm_and_sglang_list_theirs() {
    let listing = |owner| json!({"data": [{"id": "m", "owned_by": owner, "max_model_len": 65536}]});
    assert_eq!(
        learned(&server(json!({"/v1/models": listing("vllm")})), &[]),
        json!(["m", 65536, false])
    );
    let seeing = server(json!({"/v1/models": listing("vllm"), "/tokenize": {"count": 9}}));
    assert_eq!(learned(&seeing, &["--context", "16000"]), json!(["m", 16000, true]));
    let sglang = server(
        json!({"/v1/models": listing("sglang"), "/model_info": {"has_image_understanding": true}}),
    );
    assert_eq!(learned(&sglang, &[]), json!(["m", 65536, true]));
    Scene::new().run(&sglang).args(["--model", "other"]).exits(1).says("It has: m");
}

#[test]
fn lm_studio_gives_the_loaded_window_not_the_longest() {
    let model = |key, instances| json!({"type": "llm", "key": key, "max_context_length": 262144, "loaded_instances": instances, "capabilities": {"vision": true}});
    let library = json!({"models": [model("idle", json!([])), model("used", json!([{"id": "used", "config": {"context_length": 8192}}]))]});
    let studio = server(
        json!({"/v1/models": {"data": [{"id": "idle"}, {"id": "used"}]}, "/api/v1/models": library}),
    );
    assert_eq!(learned(&studio, &[]), json!(["used", 8192, true]));
    Scene::new().run(&studio).args(["--model", "idle"]).exits(1).says("lms load idle");
}

#[test]
fn ollama_is_spoken_to_natively_and_never_truncates() {
    let details = json!({"capabilities": ["tools", "vision", "thinking"], "model_info": {"qwen35.context_length": 262144}});
    let running = json!({"models": [{"name": "m:latest", "context_length": 4096}]});
    let ollama = Http::serve(move |request| {
        match (request.path.as_str(), request.body["messages"].as_array().map(Vec::len)) {
            ("/api/tags" | "/api/ps", _) => Outgoing::new(200, &running),
            ("/api/show", _) => Outgoing::new(200, &details),
            ("/api/chat", Some(2)) => {
                let calls = ["echo 1", "echo 2"].map(|command| json!({"function": {"name": "bash", "arguments": {"command": command}}}));
                Outgoing::new(
                    200,
                    format!(
                        "{}\n{}\n",
                        json!({"message": {"thinking": "hm", "tool_calls": calls}}),
                        json!({"done": true})
                    ),
                )
            }
            ("/api/chat", _) => {
                Outgoing::new(200, json!({"message": {"content": "Done."}, "done": true}))
            }
            _ => Outgoing::missing(),
        }
    });
    assert_eq!(learned(&ollama, &[]), json!(["m:latest", 32768, true]));
    let last = ollama.chats().pop().unwrap();
    assert_eq!(
        json!([last["options"]["num_ctx"], last["truncate"], last["think"]]),
        json!([32768, false, true])
    );
    let messages = &last["messages"];
    assert_eq!(
        json!([
            messages[2]["thinking"],
            messages[2]["tool_calls"][1]["function"]["arguments"],
            messages[4]["content"]
        ]),
        json!(["hm", {"command": "echo 2"}, "2\n"])
    );
}

#[test]
fn an_unknown_server_gets_the_conversation_and_no_field_of_ours() {
    let unknown = server(json!({"/v1/models": {"data": [{"id": "a"}, {"id": "b"}]}}));
    Scene::new().run(&unknown).exits(1).says("--model: a, b");
    assert_eq!(learned(&unknown, &["--model", "b"]), json!(["b", null, false]));
    let requests = unknown.chats();
    let fields: Vec<_> = requests[0].as_object().unwrap().keys().collect();
    assert_eq!(
        (requests.len(), fields.len()),
        (1, ["model", "stream", "stream_options", "tools", "messages", "max_tokens"].len())
    );
}

#[test]
fn a_template_without_tools_gets_the_action_format() {
    let scene = Scene::new();
    let tiny = Http::serve(|request| match request.path.as_str() {
        "/props" => Outgoing::new(
            200,
            json!({"default_generation_settings": {"n_ctx": 8192}, "chat_template_caps": {"supports_tools": false}}),
        ),
        "/v1/chat/completions" if request.body.to_string().contains("xyzzy") => {
            say(r#"{"answer": "Said it."}"#).stream(&request.body)
        }
        "/v1/chat/completions" => {
            say(r#"{"tool": "bash", "command": "echo xyzzy"}"#).stream(&request.body)
        }
        _ => Outgoing::missing(),
    });
    assert_eq!(scene.run(&tiny).succeeds().says("> bash echo xyzzy").stdout, "Said it.\n");
    let last = tiny.chats().pop().unwrap();
    assert!(last["tools"].is_null() && last["response_format"]["type"] == "json_schema");
    let messages = last["messages"].as_array().unwrap();
    assert!(
        messages[1..]
            .iter()
            .zip(["user", "assistant"].iter().cycle())
            .all(|(message, role)| message["role"] == *role)
    );
}

#[test]
fn a_trained_model_gets_the_format_that_it_was_trained_on() {
    let request = |template: &'static str, has_tools: bool| {
        let trained = Http::serve(move |request| match request.path.as_str() {
            "/props" => Outgoing::new(
                200,
                json!({"default_generation_settings": {}, "chat_template": template, "chat_template_caps": {"supports_tools": has_tools}}),
            ),
            "/v1/chat/completions" => say(r#"{"answer": "No."}"#).stream(&request.body),
            _ => Outgoing::missing(),
        });
        Scene::new().run(&trained).succeeds();
        trained.chats().remove(0)
    };
    let turns = |template| request(template, false)["messages"].as_array().unwrap().len();
    assert_eq!(turns("{#- alcove: trained on actions -#}{{ messages }}"), 2);
    assert!(turns("{{ messages }}") > 2);
    assert_eq!(request("{#- alcove: based on Qwen/Qwen3.8-27B -#}", true)["top_k"], 20);
    assert!(request("", true)["top_k"].is_null());
}

#[test]
fn a_saved_server_is_the_default_and_its_key_goes_nowhere_else() {
    let scene = Scene::new();
    let key = scene.write("../outside/key", "sk-hunter2\r\n");
    let guarded =
        Http::serve(|request| match request.headers.get("authorization").map(String::as_str) {
            Some("Bearer sk-hunter2") if request.method == "GET" => Outgoing::missing(),
            Some("Bearer sk-hunter2") if request.body["messages"][2].is_null() => {
                bash("env; cat ../outside/key").stream(&request.body)
            }
            Some(header) => Outgoing::new(400, format!("no good: {header}")),
            None => Outgoing::new(401, "who are you?"),
        });
    scene.alcove(&["setup", "--default", "--server", &guarded.url]).exits(1).says("--key-file");
    scene
        .alcove(&["setup", "--default", "--server", &guarded.url, "--key-file", "../outside/key"])
        .succeeds();
    let ended = scene.alcove(&["run", "task"]).exits(1).says("no good");
    assert!(
        !ended.stderr.contains("hunter2") && !guarded.chats()[1].to_string().contains("hunter2")
    );
    assert_eq!(crate::support::files_holding(&scene.state, "hunter2").len(), 0);

    let other = server(json!({}));
    scene.run(&other).env("OPENAI_API_KEY", "sk-other").succeeds();
    assert!(other.seen().iter().all(|request| !request.headers.contains_key("authorization")));
    scene
        .alcove(&["run", "task", "--read", key.parent().unwrap().to_str().unwrap()])
        .exits(1)
        .says("could read the key file");
}
