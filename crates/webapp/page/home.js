/** The first run, and the start of a conversation. */

import { get, post } from "./api.js";
import { composer } from "./composer.js";
import { button, byId, dialog, fill, lastPart, make, problemText } from "./dom.js";
import { job } from "./job.js";

/** @typedef {import("./api.js").Json} Json */

/** @type {[RegExp, string][]} */
const SUGGESTIONS = [
  [/\.(csv|xlsx?|ods)$/i, "Analyse NAME, and chart what stands out."],
  [/\.(pdf|docx?|odt)$/i, "Review NAME, and list the risks with their pages."],
  [/$^/, "Tell me what is in this folder, and what needs my attention."],
  [/$^/, "Write a one-page brief from these files, with citations."],
  [/$^/, "Suggest a tidier way to name and sort these files."],
];

/** @param {string[]} files */
function suggestions(files) {
  const texts = SUGGESTIONS.flatMap(([ending, text]) => {
    const name = files.find((file) => ending.test(file));
    return text.includes("NAME") ? (name ? [text.replace("NAME", () => name)] : []) : [text];
  });
  return texts.slice(0, 3);
}

/** @param {string} start @param {(folder: Json) => void} choose */
async function pickFolder(start, choose) {
  const [path, listing, foot] = [make("input", { "aria-label": "Path" }), make("div", { class: "listing" }), make("div", { class: "row" })];
  /** @param {string} wanted */
  async function enter(wanted) {
    const folder = await get("folders", { path: wanted }).catch((error) => fill(foot, make("p", { class: "problem grow" }, error.message)));
    if (!folder) return;
    path.value = folder.path;
    /** @type {string[]} */
    const names = ["..", ...folder.folders];
    fill(listing, ...names.map((name) => button(name === ".." ? "↑ Up one level" : `${name}/`, () => enter(`${folder.path}/${name}`), "quiet")));
    const use = button(`Work in ${lastPart(folder.path)}`, () => (picker.close(), choose(folder)), "primary");
    use.disabled = Boolean(folder.problem);
    fill(foot, make("span", { class: "grow faint" }, folder.problem ? "Go into the folder that holds the files for this task." : "Alcove can read and change this folder alone."), use);
    path.focus();
  }
  path.onkeydown = (event) => void (event.key === "Enter" && enter(path.value));
  const picker = dialog("Choose a folder", path, listing, foot);
  await enter(start);
}

/** @param {Json} offer @param {AbortSignal} signal */
function showFirstRun({ model, hardware }, signal) {
  const installing = job(signal, (hasWorked) => hasWorked && dispatchEvent(new Event("hashchange")));
  const install = () => installing.start("install", { model: model.name });
  const card = model
    ? [make("h2", {}, model.name), make("p", { class: "faint" }, `The best model that fits this machine: ${hardware}. It comes with an engine and tools for documents, which are up to 2 GB more.`),
      make("div", { class: "row" }, button(`Download (${model.size})`, install, "primary"))]
    : [make("p", {}, `No model in the catalogue fits this machine: ${hardware}.`)];
  fill(byId("view"), make("div", { class: "scroller" }, make("div", { class: "column stack welcome" },
    make("h1", {}, "Welcome to Alcove"),
    make("p", {}, "It works with your files, on your own machine. First it needs a model, which is downloaded once."),
    make("div", { class: "card stack" }, ...card), installing.element,
    make("a", { href: "#/settings" }, "Choose another model, or a server of your own"))));
}

/** @param {Json} state @param {AbortSignal} signal */
export async function showHome(state, signal) {
  if (state.offer) return showFirstRun(state.offer, signal);
  let folder = await get("folders", { path: sessionStorage.getItem("folder") ?? state.folder }, signal).catch(() => get("folders", { path: "~" }, signal));
  const [place, ideas] = [make("div", { class: "row" }), make("div", { class: "suggestions" })];
  /** @param {string} text */
  async function send(text) {
    if (folder.problem) throw new Error(`Choose a folder first. ${problemText({ cause: folder.problem.cause })}`);
    location.hash = `#/c/${(await post("send", { folder: folder.path, text })).id}`;
  }
  const writing = composer({ id: "", signal, folder: () => folder.path, send });
  /** @param {Json} chosen */
  function use(chosen) {
    folder = chosen;
    if (!folder.problem) sessionStorage.setItem("folder", folder.path);
    const words = folder.problem ? ["Choose the folder that holds your files."] : ["Working in ", make("strong", { title: folder.path }, lastPart(folder.path))];
    fill(place, make("span", {}, ...words), button(folder.problem ? "Choose a folder" : "Change folder", () => pickFolder(folder.path, use), folder.problem ? "primary" : "quiet"));
    fill(ideas, ...(folder.problem ? [] : suggestions(folder.files)).map((text) => button(text, () => writing.set(text))));
    writing.box.focus();
  }
  writing.setState(false, state.model);
  fill(byId("view"), make("div", { class: "scroller" }, make("div", { class: "column stack welcome" }, make("h1", {}, "What shall we work on?"), place, writing.element, ideas)));
  use(folder);
}
