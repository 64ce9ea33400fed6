/** A download, or a change to the settings, as it goes on. It outlasts the page. */

import { post, watch } from "./api.js";
import { attempt, button, make, problemText } from "./dom.js";
import { showWhatLeft } from "./ledger.js";

/** A sign-in prints the address to go to. @param {string} line */
function shown(line) {
  return line.startsWith("https://") ? make("a", { href: line, target: "_blank", rel: "noreferrer" }, "Open the sign-in page\n") : `${line}\n`;
}

/** @param {AbortSignal} signal @param {(hasWorked: boolean) => unknown} ended */
export function job(signal, ended) {
  const [activity, bar, output] = [make("span", { class: "activity grow" }), make("progress", { "aria-label": "Progress" }), make("pre", { role: "status" })];
  const working = make("div", { class: "stack" }, make("div", { class: "row" }, activity, button("Stop", () => post("stop", { id: "job" }))), bar);
  const close = button("Close", () => (element.hidden = true), "quiet");
  const element = make("div", { class: "card stack job", hidden: true }, working, make("div", { class: "row" }, output, close));
  output.classList.add("grow");

  /** @param {boolean} isOurs Otherwise only one that is still under way is of interest. */
  function follow(isOurs) {
    return watch("job", signal, ({ live, left }) => {
      if (left) showWhatLeft(left);
      isOurs ||= live.is_running;
      if (!isOurs) return true;
      const lines = [...live.notices, ...(live.problem ? [problemText(live.problem)] : [])];
      [element.hidden, working.hidden, output.hidden] = [!live.is_running && !lines.length, !live.is_running, !lines.length];
      [activity.textContent, close.hidden] = [live.activity, live.is_running];
      if (live.progress == null) bar.removeAttribute("value");
      else bar.value = live.progress;
      output.replaceChildren(...lines.map(shown));
      output.classList.toggle("problem", Boolean(live.problem));
      if (!live.is_running) ended(!live.problem);
      return !live.is_running;
    });
  }
  attempt(() => follow(false));
  /** @param {string} name @param {import("./api.js").Json} body */
  const start = (name, body) => post(name, body).then(() => follow(true));
  return { element, start };
}
