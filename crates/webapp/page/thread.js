/** A conversation's log, drawn as it grows. */

import { button, counted, fill, make, prose } from "./dom.js";
import { ending } from "./ending.js";

/** @typedef {import("./api.js").Json} Json */

const GROUP_ROWS = 100;

/** Its contents are made only once it is opened. @param {HTMLElement} summary @param {string} style @param {() => import("./dom.js").Child[]} contents */
function folded(summary, style, contents) {
  const body = make("div");
  const element = make("details", { class: style, toggle: () => draw() }, summary, body);
  const draw = () => void (element.open && fill(body, ...contents()));
  return { element, draw, body };
}

/** @param {string} text */
function block(text) {
  return text.trim() && make("pre", { tabindex: 0 }, text.trim());
}

/** The steps between two messages. */
class Steps {
  /** @type {Json[]} */
  rows = [];
  count = 0;
  summary = make("summary");
  fold = folded(this.summary, "steps", () => this.draw());
  /** @type {HTMLElement[]} */
  groups = [];
  drawn = 0;

  /** In groups, so that the browser passes over those out of sight quickly. */
  draw() {
    for (; this.drawn < this.rows.length; this.drawn += 1) {
      const [row, group] = [this.rows[this.drawn], (this.groups[Math.floor(this.drawn / GROUP_ROWS)] ??= make("div", { class: "step-group" }))];
      group.append((row.element = Steps.drawRow(row)));
    }
    return this.groups;
  }

  /** @param {Json} row */
  static drawRow(row) {
    if (row.html) return prose(row.html);
    row.fold = folded(make("summary", {}, row.title), row.failed ? "step failed" : "step", () => [block(row.detail), block(row.result ?? "")]);
    return row.fold.element;
  }

  /** @param {Json} row */
  add(row) {
    this.rows.push(row);
    this.count += row.id ? 1 : 0;
    this.summary.textContent = this.count ? `${counted(this.count, "step")} · ${row.title ?? "Write"}` : "Reasoning";
    if (this.fold.element.open) this.fold.body.append(...this.draw().filter((group) => !group.isConnected));
  }

  /** @param {Json} result */
  complete({ id, text, failed }) {
    const row = this.rows.findLast((row) => row.id === id) ?? {};
    Object.assign(row, { result: text, failed });
    row.element?.classList.toggle("failed", failed);
    row.fold?.draw();
  }
}

export class Thread {
  element = make("div");
  /** @type {HTMLElement} */
  turn = this.element;
  /** @type {Steps | null} */
  steps = null;
  /** A reply with no calls, which the turn's end repeats with its sources. @type {HTMLElement | null} */
  answer = null;
  latestReply = "";
  isUnfinished = false;

  /** @param {string} id @param {(item: Json) => unknown} branch */
  constructor(id, branch) {
    this.id = id;
    this.branch = branch;
  }

  /** @param {Json} row */
  addStep(row) {
    if (!this.steps) this.turn.append((this.steps = new Steps()).fold.element);
    this.steps.add(row);
  }

  /** @param {Json} item */
  add(item) {
    if (item.kind === "said") {
      const said = make("div", { class: "said" }, make("p", {}, item.text), button("Branch from here", () => this.branch(item), "quiet"));
      this.element.append((this.turn = make("article", { class: "turn stack" }, said)));
      [this.steps, this.answer, this.isUnfinished] = [null, null, true];
    } else if (item.kind === "reply") {
      this.latestReply = item.html;
      if (item.reasoning) this.addStep({ title: "Think", detail: item.reasoning });
      if (item.html && item.steps.length) this.addStep({ html: item.html });
      for (const step of item.steps) this.addStep(step);
      if (!item.steps.length) this.turn.append((this.answer = prose(item.html)));
    } else if (item.kind === "result") {
      this.steps?.complete(item);
    } else if (item.kind === "end") {
      if (item.html) this.answer?.remove();
      this.turn.append(...ending(this.id, item));
      [this.steps, this.answer, this.isUnfinished] = [null, null, Boolean(item.problem || item.is_interrupted)];
    } else {
      this.turn.append(make("p", { class: "faint" }, item.text));
    }
  }

  /** Only the latest turn that changed files can be taken back. @param {string | null} revertible */
  offerUndo(revertible) {
    for (const undo of this.element.querySelectorAll("button[data-turn]")) undo.toggleAttribute("hidden", undo.getAttribute("data-turn") !== revertible);
  }
}
