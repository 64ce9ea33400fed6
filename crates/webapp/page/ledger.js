/** Whether anything has left this machine, and what. */

import { get } from "./api.js";
import { byId, counted, dialog, make } from "./dom.js";

/** @param {{requests: number, downloads: number}} left */
export function showWhatLeft({ requests, downloads }) {
  const quiet = downloads ? "Only downloads so far" : "Nothing has left this machine";
  byId("left").textContent = requests ? `${counted(requests, "request")} ${requests === 1 ? "has" : "have"} left this machine` : quiet;
  byId("left").classList.toggle("sent", requests > 0);
}

/** @param {import("./api.js").Json} row */
function record(row) {
  const facts = [new Date(row.time).toLocaleString(), row.destination, row.approval, row.cost != null && `$${row.cost.toFixed(3)}`];
  const what = row.purpose[0].toUpperCase() + row.purpose.slice(1) + (row.gist ? `: ${row.gist}` : "");
  return make("details", { class: "record" },
    make("summary", {}, what, make("span", { class: "faint" }, facts.filter(Boolean).join(" · "))),
    make("pre", { tabindex: 0 }, row.content ?? "Nothing more is kept.", row.is_cut && "\n… alcove ledger --full has the rest."));
}

export async function openLedger() {
  const { rows, total } = await get("ledger");
  const lead = total ? "Each request is written here before it is sent." : "Nothing has left this machine. Whatever does is written here first.";
  const more = total > rows.length ? ` These are the latest ${rows.length} of ${total}.` : "";
  dialog("What has left this machine", make("p", { class: "faint" }, lead + more), make("div", {}, ...rows.map(record)));
}
