//! Learns which server this is, and the model's real window and abilities, without sending
//! anything to the chat endpoint.

use alcove_gate::Link;
use alcove_protocol::{ModelError, ModelInfo, Problem};
use serde_json::{Value, json};

use crate::errors;

/// Asked of Ollama when the person names no window. Its own default is too small for an agent.
const OLLAMA_WINDOW: u32 = 32_768;
const SMALLEST_GOOD_WINDOW: u32 = 16_384;
/// `lab/run train` begins a model's chat template with these two comments.
const MARKS: &str = include_str!("../data/template_marks.txt");
/// A 32 x 32 white PNG. A text-only vLLM refuses to tokenise it.
const BLANK_IMAGE: &str = "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAACAAAAAgAQAAAABbAUdZAAAAD0lEQVR42mP4DwQMg5cAANrpf4Em8vpjAAAAAElFTkSuQmCC";

#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted<'a> {
    /// The server's name for the model. Needed only if it has several.
    pub model: Option<&'a str>,
    pub window: Option<u32>,
    /// Holds for a server that says nothing either way.
    pub vision: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Dialect {
    LlamaServer,
    Vllm,
    Sglang,
    LmStudio,
    Ollama { thinks: bool },
    Unknown,
}

pub(crate) struct Profile {
    pub dialect: Dialect,
    pub chat_path: String,
    /// A path that the server answers however busy it is, if we know of one.
    pub pulse: Option<String>,
    pub info: ModelInfo,
    /// The model that this one was trained from, whose settings it takes.
    pub base: Option<String>,
}

type Result<T> = std::result::Result<T, ModelError>;

struct Inquiry<'a> {
    link: &'a mut Link,
    wanted: Wanted<'a>,
    /// The path that the server's own endpoints hang from: empty, unless a proxy adds one.
    root: String,
    /// The path of the OpenAI-style endpoints.
    api: String,
}

pub(crate) fn profile(link: &mut Link, wanted: Wanted<'_>) -> Result<Profile> {
    let given = link
        .path()
        .trim_end_matches('/')
        .trim_end_matches("/chat/completions")
        .trim_end_matches("/api/chat");
    let root = given.strip_suffix("/v1").or(given.strip_suffix("/api")).unwrap_or(given).to_owned();
    let api = if given.is_empty() || given.ends_with("/api") {
        format!("{root}/v1")
    } else {
        given.to_owned()
    };
    let mut profile = Inquiry { link, wanted, root, api }.profile()?;
    profile.info.remote = link.remote().map(str::to_owned);
    profile.info.window = [profile.info.window, wanted.window].into_iter().flatten().min();
    Ok(profile)
}

impl Inquiry<'_> {
    fn profile(&mut self) -> Result<Profile> {
        let response = self.link.ask(&format!("{}/models", self.api), None)?;
        if matches!(response.status(), 300..=399 | 401 | 403 | 503) {
            return Err(errors::from_response(self.link, response));
        }
        let listing: Value = response.json().unwrap_or_default();
        let models = items(&listing["data"]);
        let owner = models.first().and_then(|model| model["owned_by"].as_str()).unwrap_or_default();
        if !matches!(owner, "vllm" | "sglang") {
            if let Some(properties) = self
                .ask("/props", None)?
                .filter(|reply| reply.get("default_generation_settings").is_some())
            {
                return self.llama_server(models, &properties);
            }
            if let Some(tags) =
                self.ask("/api/tags", None)?.filter(|reply| reply["models"].is_array())
            {
                return self.ollama(items(&tags["models"]));
            }
            let library = self.ask("/api/v1/models", None)?.unwrap_or_default();
            if items(&library["models"]).iter().any(|model| model.get("loaded_instances").is_some())
            {
                return self.lm_studio(items(&library["models"]));
            }
        }
        let name = self.choose(names(models, "id"), matches!(owner, "vllm" | "sglang"))?;
        let entry = models.iter().find(|model| model["id"] == name).unwrap_or(&Value::Null);
        let window = ["max_model_len", "context_length", "context_window"]
            .iter()
            .find_map(|key| tokens(&entry[key]));
        let (dialect, vision) = match owner {
            "vllm" => (Dialect::Vllm, self.vllm_takes_images(&name)?),
            "sglang" => {
                let details = self
                    .ask("/model_info", None)?
                    .map_or_else(|| self.ask("/get_model_info", None), |found| Ok(Some(found)))?;
                (
                    Dialect::Sglang,
                    details.is_some_and(|details| details["has_image_understanding"] == true),
                )
            }
            _ => (Dialect::Unknown, self.wanted.vision),
        };
        Ok(self.found(dialect, name, window, vision, true))
    }

    fn llama_server(&mut self, models: &[Value], properties: &Value) -> Result<Profile> {
        let name = self.choose(names(models, "id"), false)?;
        let window = tokens(&properties["default_generation_settings"]["n_ctx"]);
        let tools = properties["chat_template_caps"]["supports_tools"] != false;
        let vision = properties["modalities"]["vision"] == true;
        let mut profile = self.found(Dialect::LlamaServer, name, window, vision, tools);
        profile.info.slots = properties["total_slots"].as_u64().unwrap_or(1).clamp(1, 16) as usize;
        let template = properties["chat_template"].as_str().unwrap_or_default();
        let (trained, based) = MARKS.trim_end().split_once('\n').expect("it is tested");
        let (before, after) = based.split_once("MODEL").expect("it is tested");
        profile.info.knows_actions = template.starts_with(trained);
        profile.base = template
            .split_once(before)
            .and_then(|(_, rest)| Some(rest.split_once(after)?.0.to_owned()));
        Ok(profile)
    }

    fn vllm_takes_images(&mut self, name: &str) -> Result<bool> {
        let content = json!([{"type": "image_url", "image_url": {"url": BLANK_IMAGE}}]);
        let question = json!({"model": name, "messages": [{"role": "user", "content": content}]});
        Ok(self.ask("/tokenize", Some(question))?.is_some())
    }

    fn lm_studio(&mut self, library: &[Value]) -> Result<Profile> {
        let chat_models = || library.iter().filter(|model| model["type"] != "embedding");
        let instances = || {
            chat_models().flat_map(|model| {
                items(&model["loaded_instances"]).iter().map(move |instance| (model, instance))
            })
        };
        let matches = |(model, instance): &(&Value, &Value)| {
            self.wanted.model.is_none_or(|name| instance["id"] == name || model["key"] == name)
        };
        // One that is not loaded would be loaded with a small window, which we could not learn.
        let candidates: Vec<_> = instances().filter(matches).collect();
        let (model, instance) = match candidates[..] {
            [] => {
                let wanted = self
                    .wanted
                    .model
                    .or_else(|| chat_models().next()?["key"].as_str())
                    .unwrap_or("MODEL");
                let problem = Problem::new(format!(
                    "LM Studio has not loaded {}",
                    self.wanted.model.unwrap_or("a model")
                ));
                return Err(problem
                    .hint(format!(
                        "Load it with room to work: lms load {wanted} --context-length 32768"
                    ))
                    .into());
            }
            [_, _, ..] if self.wanted.model.is_none() => {
                return Err(several(
                    candidates.iter().filter_map(|(_, instance)| instance["id"].as_str()).collect(),
                ));
            }
            [first, ..] => first,
        };
        let name = instance["id"].as_str().unwrap_or_default().to_owned();
        let abilities = &model["capabilities"];
        let window = tokens(&instance["config"]["context_length"]);
        Ok(self.found(
            Dialect::LmStudio,
            name,
            window,
            abilities["vision"] == true,
            abilities["trained_for_tool_use"] != false,
        ))
    }

    fn ollama(&mut self, installed: &[Value]) -> Result<Profile> {
        let running = self.ask("/api/ps", None)?.unwrap_or_default();
        let running = items(&running["models"]);
        let name = self
            .choose(names(if running.len() == 1 { running } else { installed }, "name"), false)?;
        let is_it =
            |model: &&Value| model["name"] == name || model["name"] == format!("{name}:latest");
        // Before asking about it: Ollama passes even that question on for these names.
        let listed_host =
            installed.iter().find(is_it).and_then(|model| model["remote_host"].as_str());
        let in_cloud = name
            .to_lowercase()
            .rsplit_once(':')
            .is_some_and(|(_, tag)| tag == "cloud" || tag.ends_with("-cloud"));
        if let Some(host) = listed_host.or(in_cloud.then_some("ollama.com")) {
            self.link.forwards_to(host)?;
        }
        let details = self.ask("/api/show", Some(json!({"model": name})))?.ok_or_else(|| {
            Problem::new(format!("Ollama has no model called {name}"))
                .hint(format!("Get it with `ollama pull {name}`, or name one from `ollama list`."))
        })?;
        if let Some(host) = details["remote_host"].as_str().filter(|host| !host.is_empty()) {
            self.link.forwards_to(host)?;
        }
        let mut facts = details["model_info"].as_object().into_iter().flatten();
        let longest = facts
            .find(|(key, _)| key.ends_with(".context_length"))
            .and_then(|(_, value)| tokens(value));
        // Asking for another window than the loaded one makes Ollama load the model again.
        let loaded = running.iter().find(is_it).and_then(|model| tokens(&model["context_length"]));
        let asked = self
            .wanted
            .window
            .or(loaded.filter(|&window| window >= SMALLEST_GOOD_WINDOW))
            .unwrap_or(OLLAMA_WINDOW);
        let window = asked.min(longest.unwrap_or(u32::MAX));
        let can =
            |ability: &str| items(&details["capabilities"]).iter().any(|listed| listed == ability);
        let tools = can("tools") || !details["capabilities"].is_array();
        let profile = self.found(
            Dialect::Ollama { thinks: can("thinking") },
            name,
            Some(window),
            can("vision"),
            tools,
        );
        Ok(Profile { chat_path: format!("{}/api/chat", self.root), ..profile })
    }

    /// `None` if the server has no such endpoint.
    fn ask(&mut self, path: &str, body: Option<Value>) -> Result<Option<Value>> {
        let response =
            self.link.ask(&format!("{}{path}", self.root), body.map(|body| body.to_string()))?;
        Ok(if response.is_success() { response.json().ok() } else { None })
    }

    /// `strict` is for servers that serve only what they list.
    fn choose(&self, offered: Vec<&str>, strict: bool) -> Result<String> {
        match (self.wanted.model, &offered[..]) {
            (Some(name), _) if strict && !offered.contains(&name) => {
                let problem =
                    Problem::new(format!("{} has no model called {name}", self.link.name()));
                Err(problem.hint(format!("It has: {}", offered.join(", "))).into())
            }
            (Some(name), _) | (None, &[name]) => Ok(name.to_owned()),
            (None, []) => Ok("default".to_owned()),
            (None, _) => Err(several(offered)),
        }
    }

    fn found(
        &self,
        dialect: Dialect,
        name: String,
        window: Option<u32>,
        vision: bool,
        native_tools: bool,
    ) -> Profile {
        // These two batch as many requests as they are sent.
        let slots = if matches!(dialect, Dialect::Vllm | Dialect::Sglang) { 8 } else { 1 };
        let caches_prompts = dialect != Dialect::Unknown;
        let info = ModelInfo {
            name,
            window,
            vision,
            slots,
            native_tools,
            knows_actions: false,
            caches_prompts,
            remote: None,
        };
        let pulse = (dialect != Dialect::Unknown).then(|| format!("{}/models", self.api));
        Profile {
            dialect,
            pulse,
            chat_path: format!("{}/chat/completions", self.api),
            info,
            base: None,
        }
    }
}

fn several(names: Vec<&str>) -> ModelError {
    let shown = names[..names.len().min(20)].join(", ");
    Problem::new(format!("The server has {} models", names.len()))
        .hint(format!("Choose one with --model: {shown}"))
        .into()
}

fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn names<'a>(models: &'a [Value], key: &str) -> Vec<&'a str> {
    models.iter().filter_map(|model| model[key].as_str()).collect()
}

fn tokens(value: &Value) -> Option<u32> {
    value.as_u64()?.try_into().ok().filter(|&tokens| tokens > 0)
}
