/** Starts the page, and shows the view that its address names. */

import { get } from "./api.js";
import { showConversation } from "./conversation.js";
import { attempt, byId, fill } from "./dom.js";
import { refreshHistory } from "./history.js";
import { showHome } from "./home.js";
import { openLedger, showWhatLeft } from "./ledger.js";
import { closePanel } from "./panel.js";
import { showSettings } from "./settings.js";

const GLANCE_EVERY_MS = 5000;

let current = new AbortController();

/** @param {boolean} isOpen */
function setMenu(isOpen) {
  document.body.classList.toggle("has-menu", isOpen);
  byId("menu").setAttribute("aria-expanded", String(isOpen));
}

async function route() {
  current.abort();
  const { signal } = (current = new AbortController());
  const [, view, id] = location.hash.split("/");
  setMenu(false);
  closePanel();
  fill(byId("place"));
  document.title = "Alcove";
  attempt(refreshHistory);
  if (view === "c") return showConversation(id, signal);
  const state = await get("state", {}, signal);
  showWhatLeft(state.left);
  return view === "settings" ? showSettings(signal) : showHome(state, signal);
}

// The cookie holds the token from here on.
history.replaceState(null, "", `/${location.hash}`);
addEventListener("hashchange", () => attempt(route));
addEventListener("keydown", (event) => {
  if (event.key !== "Escape" || document.querySelector("dialog")) return;
  setMenu(false);
  closePanel();
});
// A file that misses the composer must not replace the page.
for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault());
byId("menu").onclick = () => setMenu(!document.body.classList.contains("has-menu"));
byId("left").onclick = () => attempt(openLedger);
byId("search").oninput = () => attempt(refreshHistory);
// Runs in other conversations and other windows send things too.
setInterval(() => {
  if (!document.hidden) Promise.all([get("left").then(showWhatLeft), refreshHistory()]).catch(() => {});
}, GLANCE_EVERY_MS);
attempt(route);
