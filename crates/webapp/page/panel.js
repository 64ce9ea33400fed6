/** A file, a source or a difference, beside the conversation. */

import { address, get, post } from "./api.js";
import { button, byId, fill, lastPart, make, prose } from "./dom.js";

/** @typedef {import("./api.js").Json} Json */
/** @typedef {{id: string, path: string}} Place */

/** The oldest Chromium in which a frame was seen to be kept from WebRTC. Elsewhere a script could send data that way. */
const FIRST_SEALED = 156;
/** @type {{brand: string, version: string}[]} */
const brands = Object(navigator).userAgentData?.brands ?? [];
const isSealed = brands.some(({ brand, version }) => brand === "Chromium" && Number(version) >= FIRST_SEALED);

/** @type {Element | null} */
let opener = null;
let latest = 0;

export function closePanel() {
  latest++;
  if (byId("panel").hidden) return;
  byId("panel").hidden = true;
  fill(byId("panel"));
  if (opener instanceof HTMLElement) opener.focus();
}

/** @param {string} title @param {import("./dom.js").Child[]} controls @param {HTMLElement} content */
function show(title, controls, content) {
  if (!byId("panel").contains(document.activeElement)) opener = document.activeElement;
  const close = button("Close", closePanel, "quiet");
  const body = content instanceof HTMLIFrameElement ? content : make("div", { class: "content", tabindex: 0 }, content);
  fill(byId("panel"), make("header", { class: "row" }, make("h2", { class: "grow" }, title), ...controls, close), body);
  byId("panel").hidden = false;
  close.focus();
}

/** @param {Place} place @param {Json} preview @param {boolean} mayRun Whether a page's scripts do. */
export function previewOf(place, preview, mayRun) {
  if (preview.kind === "frame") return make("iframe", { src: address("frame", place), sandbox: mayRun ? "allow-scripts" : "", title: preview.name });
  if (preview.kind === "image") return make("img", { src: address("file", place), alt: preview.name });
  return preview.picture ? make("img", { src: preview.picture, alt: prose(preview.html).textContent?.slice(0, 2000) }) : prose(preview.html);
}

/** @param {Place} place */
export function downloadLink(place) {
  return make("a", { class: "quiet", href: address("file", place), download: true, "aria-label": `Download ${lastPart(place.path)}` }, "Download");
}

/** @param {Place} place @param {number} [page] */
export async function openFile(place, page = 1) {
  const mine = ++latest;
  const preview = await get("preview", { ...place, page });
  if (mine !== latest) return;
  /** @param {string} sign @param {string} label @param {number} to */
  const turn = (sign, label, to) =>
    make("button", { class: "quiet", "aria-label": `${label} ${preview.unit}`, disabled: to < 1 || to > preview.count, click: () => openFile(place, to) }, sign);
  const where = `${preview.title ? `${preview.title}, ` : ""}${preview.unit} ${preview.page} of ${preview.count}`;
  const pager = preview.count > 1 ? [turn("←", "Previous", preview.page - 1), make("span", { class: "faint" }, where), turn("→", "Next", preview.page + 1)] : [];
  const actions = preview.kind === "web"
    ? [make("a", { class: "quiet", href: preview.url, title: preview.url, target: "_blank", rel: "noreferrer" }, "Visit the page")]
    : [preview.can_open && button("Open", () => post("open", place), "quiet"), downloadLink(place)];
  const inert = preview.kind === "frame" && !isSealed && make("span", { class: "faint" }, "Scripts are off in this browser");
  show(preview.name, [...pager, inert, ...actions], previewOf(place, preview, isSealed));
}

/** @param {Place} place @param {string} turn */
export async function openChanges(place, turn) {
  /** @type {[string, string][]} */
  const lines = (await get("changes", { ...place, turn })).lines;
  const shown = lines.slice(0, -1).map(([sign, text]) => make(sign === "+" ? "ins" : sign === "-" ? "del" : "span", {}, `${sign} ${text}`));
  const content = lines.length ? make("pre", { class: "lines" }, ...shown) : make("p", { class: "faint" }, "Its text is the same as before that turn.");
  show(lastPart(place.path), [make("span", { class: "faint" }, "before that turn → now")], content);
}
