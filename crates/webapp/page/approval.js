/** The card that asks before something leaves the machine. */

import { post } from "./api.js";
import { announce, button, fill, make } from "./dom.js";

/** @param {string} id @param {import("./api.js").Json} question */
export function approvalCard(id, question) {
  /** @type {[string, string | null][]} */
  const pieces = question.pieces;
  const [draft, original] = [`edit-${id}`, pieces.map(([text]) => text).join("")];
  const title = question.is_download ? "Download this?" : `Send this to ${question.destination}?`;
  const why = question.is_download ? "Nothing of yours is sent." : `To ${question.purpose}. ${question.reason ? `You are asked because ${question.reason}.` : "This is all of yours that would leave."}`;
  const text = make("pre", { tabindex: 0 }, ...pieces.map(([words, label]) => (label ? make("mark", { title: label }, words) : words)));
  const legend = new Set(pieces.filter(([, label]) => label).map(([words, label]) => `${words.length > 40 ? `${words.slice(0, 40)}…` : words}: ${label}`));
  const editor = make("textarea", { "aria-label": "The text to send", rows: 10, hidden: true, input: () => sessionStorage.setItem(draft, JSON.stringify([question.number, editor.value])) });
  const choices = make("div", { class: "row" });

  /** @param {string} verdict */
  async function decide(verdict) {
    await post("verdict", { id, question: question.number, verdict, text: editor.value });
    sessionStorage.removeItem(draft);
  }
  /** @param {string | null} edit */
  function offer(edit) {
    [editor.value, editor.hidden, text.hidden] = [edit ?? "", edit === null, edit !== null];
    const yes = question.is_download ? "Download" : edit === null ? "Approve and send" : "Send my version";
    fill(choices, make("span", { class: "grow faint" }, question.cost && `Cost: ${question.cost}`), button("Refuse", () => decide("refused")),
      question.is_editable && edit === null && button("Edit", () => offer(original)), button(yes, () => decide(edit === null ? "approved" : "edited"), "primary"));
    if (edit !== null) editor.focus();
  }
  const [number, edit] = JSON.parse(sessionStorage.getItem(draft) ?? "[]");
  offer(number === question.number ? edit : null);
  announce(`Your approval is needed. ${title}`);
  return make("section", { class: "approval card stack", "aria-label": "Approval" }, make("h2", {}, title), make("p", { class: "faint" }, why), text, editor,
    legend.size > 0 && make("div", { class: "faint" }, ...[...legend].map((line) => make("div", {}, line))), choices);
}
