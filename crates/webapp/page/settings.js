/** The settings. Each form is one of Alcove's own commands. */

import { get } from "./api.js";
import { attempt, button, byId, fill, make } from "./dom.js";
import { job } from "./job.js";

/** @typedef {import("./api.js").Json} Json */
/** @typedef {import("./dom.js").Child} Child */
/** @typedef {{flag: string, label: string, value?: string, choices?: Record<string, string>, type?: string, hint?: string, isRequired?: boolean}} Field */
/** @typedef {(words: string[], key?: string) => Promise<unknown>} Run */

const KEY = "--key-file";
const APPROVAL = { ask: "Ask me each time", auto: "Ask only if it may be private" };
/** @type {Field} */
const WRITE = { flag: "--write", label: "Allow drafts, and sending with my approval", type: "checkbox" };
const password = (/** @type {string} */ label) => ({ flag: KEY, label, type: "password" });
const needed = (/** @type {string} */ flag, /** @type {string} */ label, hint = "") => ({ flag, label, hint, isRequired: true });

/** @type {[string, string, Field[]][]} */
const SERVICES = [
  ["imap", "Mail, by IMAP", [needed("--user", "Address"), password("App password"), needed("--url", "Server", "imap.example.org"), { flag: "--smtp", label: "Server for sending", hint: "smtp.example.org" }]],
  ["google", "Gmail and Google Calendar", [needed("--client-id", "Client id of your own desktop application"), password("Its client secret")]],
  ["outlook", "Outlook", [needed("--client-id", "Client id of your own application")]],
  ["caldav", "A calendar, by CalDAV", [needed("--url", "Server"), needed("--user", "User"), password("App password")]],
  ["github", "GitHub", [password("Personal access token")]],
];

/** @param {Run} run @param {string} title @param {string[]} command @param {Field[]} fields @param {string} action */
function form(run, title, command, fields, action) {
  const inputs = fields.map(({ value, choices, type, hint, isRequired }) => (choices
    ? make("select", {}, ...Object.entries(choices).map(([name, label]) => make("option", { value: name, selected: name === value }, label)))
    : make("input", { type, value, placeholder: hint, required: isRequired, autocomplete: "off" })));
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const words = fields.flatMap(({ flag, type }, index) => {
      const input = /** @type {HTMLInputElement} */ (inputs[index]);
      if (type === "checkbox") return input.checked ? [flag] : [];
      return input.value.trim() ? [flag ? `${flag}=${flag === KEY ? "-" : input.value.trim()}` : input.value.trim()] : [];
    });
    return run([...command, ...words], inputs[fields.findIndex(({ flag }) => flag === KEY)]?.value);
  }
  const labels = fields.map(({ label, type }, index) => (type === "checkbox" ? make("label", { class: "row" }, inputs[index], label) : make("label", {}, label, inputs[index])));
  return make("details", {}, make("summary", {}, title), make("form", { submit }, ...labels, make("div", { class: "row" }, make("button", { class: "primary" }, action))));
}

/** @param {string} title @param {string} about @param {...Child} children */
function section(title, about, ...children) {
  return make("section", { class: "card stack", "aria-label": title }, make("h2", {}, title), make("p", { class: "faint" }, about), ...children);
}

/** @param {string} name @param {string} remark @param {...Child} controls */
function row(name, remark, ...controls) {
  return make("div", { class: "row" }, make("span", { class: "grow" }, `${name} `, make("span", { class: "faint" }, remark)), ...controls);
}

/** @param {Json} settings @param {Run} run @param {(model: string) => unknown} install */
function sections({ model, models, has_toolbox, web, advisor, accounts, servers, skills, skills_folder, disk, home }, run, install) {
  const modelRow = (/** @type {Json} */ { name, size, fits, is_installed }) => {
    const isUsed = !model.server && model.model === name;
    return row(name, [size, isUsed && "in use", !fits && "too large for this machine"].filter(Boolean).join(" · "),
      is_installed && !isUsed && button("Remove", () => run(["models", "remove", name]), "quiet"), fits && !isUsed && button(is_installed ? "Use" : "Download", () => install(name)));
  };
  /** @param {string} feature @param {Json | null} on @param {string} name */
  const state = (feature, on, name) => on && row(name, on.approve === "ask" ? "asks each time" : "asks only if it may be private", button("Turn off", () => run(["disable", feature])));
  return [
    section("Model", "It does the work, for each new conversation.", ...models.map(modelRow), model.server && row(model.server, "in use"),
      form(run, "Use a server of your own", ["setup", "--default"], [needed("--server", "Address", "http://127.0.0.1:8000/v1"), { flag: "--model", label: "Model, if it has several" }], "Use it")),
    !has_toolbox && section("Toolbox", "Without it, the model cannot make workbooks, charts or documents.",
      row("Python and its libraries", "up to 2 GB", button("Install", () => run(["setup", "--toolbox", "--yes"])))),
    section("Web", `${web ? "On" : "Off"}. Queries go to a search provider, and pages come from their own servers.`, state("web", web, web?.provider),
      form(run, web ? "Change it" : "Turn it on", ["enable", "web"], [
        { flag: "--provider", label: "Provider", value: web?.provider, choices: { tavily: "Tavily (needs no account)", brave: "Brave", perplexity: "Perplexity", searxng: "SearXNG" } },
        { flag: "--approve", label: "Approval", value: web?.approve, choices: APPROVAL }, password("Key, if it needs one"), { flag: "--url", label: "Address, for SearXNG" }], "Save")),
    section("Advisor", `${advisor ? "On" : "Off"}. A stronger model elsewhere answers masked questions, at a price.`, state("advisor", advisor, advisor?.model),
      form(run, advisor ? "Change it" : "Turn it on", ["enable", "advisor", "--yes"], [
        { ...needed("--model", "Model", "claude-opus-5-5"), value: advisor?.model }, { flag: "--approve", label: "Approval", value: advisor?.approve, choices: APPROVAL },
        password("Key"), { flag: "--url", label: "Address, for another server" }], "Save, and download the masking model if need be (2.8 GB)")),
    section("Connectors", "Connecting lets Alcove read. What others would see needs your approval each time.",
      ...accounts.map((/** @type {Json} */ { name, write }) => row(name, write ? "can write" : "read-only", button("Disconnect", () => run(["disconnect", name])))),
      ...servers.map((/** @type {string} */ name) => row(name, "MCP server", button("Remove", () => run(["mcp", "remove", name])))),
      ...SERVICES.map(([name, title, fields]) => form(run, title, ["connect", name], [...fields, WRITE], "Connect")),
      form(run, "An MCP server", ["mcp", "add"], [needed("", "Name"), needed("--url", "Address"), password("Key, if it needs one")], "Add")),
    section("Skills", `Instructions that the model loads when it needs them. To add one, put its folder in ${skills_folder}.`,
      make("details", {}, make("summary", {}, `Show all ${skills.length}`), ...skills.map((/** @type {Json} */ { name, description, is_on }) => row(name, description.split(". ")[0] + (is_on ? "" : " (off)"))))),
    section("Disk use", `Alcove keeps its own files in ${home}. Forgetting a conversation frees its part.`, ...disk.map((/** @type {string[]} */ [name, size]) => row(name, "", size))),
  ];
}

/** @param {AbortSignal} signal */
export async function showSettings(signal) {
  const body = make("div", { class: "stack settings" });
  // After a failure the forms stay as they were filled in.
  const working = job(signal, (hasWorked) => hasWorked && attempt(draw));
  /** @type {Run} */
  const run = (words, key) => working.start("command", { arguments: words, key });
  async function draw() {
    fill(body, ...sections(await get("settings", {}, signal), run, (model) => working.start("install", { model })));
  }
  fill(byId("view"), make("div", { class: "scroller" }, make("div", { class: "column stack" }, make("h1", {}, "Settings"), working.element, body)));
  await draw();
}
