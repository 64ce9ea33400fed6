/** What a turn leaves: its answer, its files, and what was checked. */

import { get, post } from "./api.js";
import { button, counted, fill, lastPart, make, problemText, prose, toast } from "./dom.js";
import { downloadLink, openChanges, openFile, previewOf } from "./panel.js";

/** @typedef {import("./api.js").Json} Json */

const DELIVERABLE = /\.(pdf|docx|xlsx|pptx|od[tsp]|html?|md|csv|png|jpe?g|svg)$/i;
const MOST_CARDS = 6;
const MOST_CHANGES = 200;

/** A preview is made only once its card comes into view. @param {import("./panel.js").Place} place */
function card(place) {
  const [open, inner] = [() => openFile(place), make("div", { class: "thumbnail", "aria-hidden": "true" })];
  inner.onclick = () => void open().catch((error) => toast(error.message));
  const observer = new IntersectionObserver(async (sightings) => {
    if (!sightings.some((sighting) => sighting.isIntersecting)) return;
    observer.disconnect();
    const gone = (/** @type {Error} */ error) => make("p", { class: "prose faint" }, error.message);
    const shown = await get("preview", place).then((preview) => previewOf(place, preview, false), gone);
    shown.inert = true;
    fill(inner, shown);
  });
  observer.observe(inner);
  return make("div", { class: "deliverable card" }, inner, make("div", { class: "row" }, button(lastPart(place.path), open, "quiet name"), downloadLink(place)));
}

/** @param {string} id @param {Json} end */
function changes(id, { changes, turn }) {
  const undo = button("Undo these changes", async () => toast((await post("undo", { id, turn })).left.join("\n") || "The files are as they were."));
  Object.assign(undo.dataset, { turn });
  const row = (/** @type {Json} */ { path, change, from }) => make("div", { class: "row" },
    make("span", { class: "faint verb" }, change), make("span", { class: "grow" }, from ? `${from} → ${path}` : path),
    !from && !path.endsWith("/") && button("Differences", () => openChanges({ id, path }, turn), "quiet"));
  return make("div", { class: "changes card stack" },
    make("div", { class: "row" }, make("strong", { class: "grow" }, `${counted(changes.length, "file")} changed`), undo), ...changes.slice(0, MOST_CHANGES).map(row));
}

/** @param {string} id @param {Json} end */
export function ending(id, end) {
  /** @type {Json[]} */
  const made = end.changes.filter((/** @type {Json} */ file) => ["created", "modified"].includes(file.change) && DELIVERABLE.test(file.path));
  return [
    end.html && prose(end.html),
    end.problem && make("p", { class: "problem" }, problemText(end.problem)),
    end.is_interrupted && make("p", { class: "faint" }, "Stopped."),
    made.length > 0 && make("div", { class: "deliverables" }, ...made.slice(0, MOST_CARDS).map(({ path }) => card({ id, path }))),
    end.changes.length > 0 && changes(id, end),
    end.checked && make("p", { class: "faint" }, `Checked against the request: ${end.checked}`),
  ].filter(Boolean);
}
