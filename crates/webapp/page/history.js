/** The list of conversations. */

import { get } from "./api.js";
import { byId, fill, lastPart, make, shortTime } from "./dom.js";

let [latest, shown] = [0, ""];

export async function refreshHistory() {
  const [words, mine] = [/** @type {HTMLInputElement} */ (byId("search")).value, ++latest];
  /** @type {import("./api.js").Json[]} */
  const rows = await get("history", { words });
  // Drawing it again would take the focus away.
  const state = JSON.stringify([rows, location.hash, words]);
  if (mine !== latest || state === shown) return;
  shown = state;
  const items = rows.map((row) => {
    const facts = [lastPart(row.folder), shortTime(row.updated), row.status !== "finished" && row.status];
    const link = { href: `#/c/${row.id}`, "aria-current": location.hash === `#/c/${row.id}` && "page" };
    return make("li", {}, make("a", link, make("span", {}, row.task), make("span", { class: "faint" }, facts.filter(Boolean).join(" · "))));
  });
  fill(byId("history"), ...items, !rows.length && words && make("li", { class: "faint" }, "No conversation has those words."));
}
