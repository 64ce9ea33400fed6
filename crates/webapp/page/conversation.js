/** One conversation: its thread, what its run is doing now, and the composer. */

import { post, watch } from "./api.js";
import { approvalCard } from "./approval.js";
import { composer, keepDraft } from "./composer.js";
import { announce, attempt, button, byId, dialog, fill, make, problemText, prose } from "./dom.js";
import { refreshHistory } from "./history.js";
import { showWhatLeft } from "./ledger.js";
import { openFile } from "./panel.js";
import { Thread } from "./thread.js";

/** @typedef {import("./api.js").Json} Json */

/** So near the end, the view follows what is added. */
const NEAR_END_PX = 120;

/** @param {Json} live */
function status({ model, context }) {
  const remote = model?.remote && `runs at ${model.remote}`;
  return [model?.name, remote, context && `context ${Math.round((100 * context[0]) / context[1])}%`].filter(Boolean).join(" · ");
}

/** @param {string} id */
function askToForget(id) {
  async function forget() {
    await post("forget", { id });
    keepDraft(id, "");
    question.close();
    location.hash = "#/";
  }
  const words = "Its messages and its undo history are removed for good. The files in your folder stay as they are.";
  const question = dialog("Forget this conversation?", make("p", {}, words), make("div", { class: "row" }, button("Forget it", forget, "primary")));
}

/** The parts that change many times a second. Each is redrawn alone, so that none loses the focus. @param {string} id */
function liveView(id) {
  const [queued, reply, notices, asking, ending] = [1, 2, 3, 4, 5].map(() => make("div", { class: "stack" }));
  const [thoughts, activity, bar] = [make("pre"), make("div", { class: "activity" }), make("progress", { "aria-label": "Progress" })];
  const thinking = make("details", { class: "steps" }, make("summary", {}, "Reasoning"), thoughts);
  /** @type {Map<HTMLElement, string>} */
  const drawn = new Map();
  /** @param {HTMLElement} part @param {unknown} state @param {() => import("./dom.js").Child[]} contents */
  function redraw(part, state, contents) {
    if (drawn.get(part) !== JSON.stringify(state)) fill(part, ...contents());
    drawn.set(part, JSON.stringify(state));
    part.hidden = !part.firstChild;
  }
  /** @param {Json} update @param {boolean} canGoOn */
  function draw({ live, html }, canGoOn) {
    /** @type {string[]} */
    const unsent = live.is_running ? [live.opening, ...live.waiting].filter(Boolean) : [];
    const shown = live.question?.is_download ? [] : live.notices.slice(-3);
    redraw(queued, unsent, () => unsent.map((text) => make("div", { class: "said" }, make("p", {}, text))));
    redraw(reply, html, () => [html && prose(html)]);
    redraw(notices, shown, () => shown.map((/** @type {string} */ text) => make("p", { class: "faint" }, text)));
    redraw(asking, live.question?.number ?? null, () => [live.question && approvalCard(id, live.question)]);
    redraw(ending, [live.problem, canGoOn], () => [live.problem && make("p", { class: "problem" }, problemText(live.problem)),
      canGoOn && make("div", {}, button("Go on with it", () => post("send", { id })))]);
    [thoughts.textContent, thinking.hidden] = [live.reasoning, !live.reasoning];
    [activity.textContent, activity.hidden] = [live.activity, !live.is_running || Boolean(live.question)];
    [bar.value, bar.hidden] = [live.progress ?? 0, activity.hidden || live.progress == null];
  }
  return { element: make("div", { class: "stack" }, queued, thinking, reply, notices, asking, activity, bar, ending), draw };
}

/** @param {string} id @param {AbortSignal} signal */
export async function showConversation(id, signal) {
  /** @param {Json} item */
  async function branch({ index, text }) {
    const made = await post("branch", { id, index });
    keepDraft(made.id, text);
    location.hash = `#/c/${made.id}`;
  }
  let [folder, wasRunning, isFirst] = ["", false, true];
  /** @type {Json | null} */
  let latest = null;
  const [thread, now] = [new Thread(id, branch), liveView(id)];
  const scroller = make("div", { class: "scroller", tabindex: 0, role: "region", "aria-label": "Conversation" }, make("div", { class: "column" }, thread.element, now.element));
  const toEnd = () => void (scroller.scrollTop = scroller.scrollHeight);
  const writing = composer({ id, signal, folder: () => folder, send: (text) => post("send", { id, text }).then(toEnd), stop: () => post("stop", { id }) });
  scroller.onclick = ({ target }) => {
    const cited = target instanceof Element && target.closest(".cite");
    if (cited instanceof HTMLElement) attempt(() => openFile({ id, path: cited.dataset.path ?? "" }, Number(cited.dataset.page)));
  };
  fill(byId("view"), scroller, make("div", { class: "column" }, writing.element));
  writing.box.focus();

  /** Words that never reached the model come back, once, to be sent again. @param {Json} live */
  function restore({ opening, waiting, version }) {
    const lost = [opening, ...waiting].filter(Boolean);
    if (!lost.length || sessionStorage.getItem(`restored-${id}`) === `${version} ${lost}`) return;
    sessionStorage.setItem(`restored-${id}`, `${version} ${lost}`);
    writing.set([...lost, writing.box.value].join("\n").trimEnd());
  }

  /** @param {Json} update */
  function show(update) {
    const { live, log, left } = (latest = update);
    const follows = isFirst || scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END_PX;
    for (const item of log?.items ?? []) thread.add(item);
    if (log && !folder) fill(byId("place"), make("span", { title: (folder = log.folder) }, folder.split("/").pop()), " ", button("Forget", () => askToForget(id), "quiet"));
    if (left) showWhatLeft(left);
    thread.offerUndo(update.revertible ?? null);
    // A reply can reach the log a moment before it leaves the live view.
    const isLogged = update.html === thread.latestReply || log?.items.some((/** @type {Json} */ item) => item.kind === "reply");
    now.draw({ live, html: isLogged ? "" : update.html }, thread.isUnfinished && !live.is_running);
    writing.setState(live.is_running, status(live));
    if (!live.is_running && (wasRunning || isFirst)) restore(live);
    if (live.is_running && !live.question) announce(live.progress == null ? live.activity : "Working");
    if (wasRunning && !live.is_running) announce(`Finished. ${thread.turn.querySelector(":scope > .prose, .problem")?.textContent ?? ""}`);
    if (wasRunning !== live.is_running || log?.items.some((/** @type {Json} */ item) => item.kind === "said")) attempt(refreshHistory);
    document.title = live.question ? "Approval needed · Alcove" : live.is_running ? "Working · Alcove" : "Alcove";
    if (follows) toEnd();
    [wasRunning, isFirst] = [live.is_running, false];
  }

  await watch(id, signal, show).catch((error) => {
    if (signal.aborted || !latest) throw error;
    const problem = { cause: error.message.replace(/\.$/, ""), hint: "The conversation is saved. To go on, open the address that `alcove ui` prints." };
    show({ live: { ...latest.live, is_running: false, question: null, problem } });
  });
}
