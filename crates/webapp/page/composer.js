/** The box for a message, with its files. */

import { upload } from "./api.js";
import { attempt, button, fill, make } from "./dom.js";

/** What is typed and not yet sent outlasts a reload. @param {string} id @param {string} text */
export function keepDraft(id, text) {
  if (text) sessionStorage.setItem(`draft-${id}`, text);
  else sessionStorage.removeItem(`draft-${id}`);
}

/**
 * @param {{id: string, signal: AbortSignal, folder: () => string, send: (text: string) => Promise<unknown>, stop?: () => unknown}} owner
 */
export function composer({ id, signal, folder, send, stop = () => {} }) {
  const box = make("textarea", { "aria-label": "Message", rows: 1 });
  const [facts, stopper] = [make("span", { class: "grow faint" }), button("Stop", stop)];
  const picker = make("input", { type: "file", multiple: true, hidden: true, change: () => attach(picker.files) });
  const chips = make("div", { class: "row chips", role: "group", "aria-label": "Attached files; press one to remove it", hidden: true });
  /** @type {File[]} */
  const unsaved = [];

  /** @param {string} text */
  function set(text) {
    box.value = text;
    keepDraft(id, text);
    box.focus();
  }

  /** Saves the files in the folder, and names them in the message. */
  async function save() {
    for (const file of unsaved.splice(0)) {
      const name = await upload(folder(), file);
      set(`${box.value.trimEnd()}${box.value ? "\n" : ""}Attached: ${name}\n`);
    }
  }

  function listUnsaved() {
    fill(chips, ...unsaved.map((file, index) => button(`${file.name} ×`, () => [unsaved.splice(index, 1), listUnsaved()])));
    chips.hidden = !unsaved.length;
  }

  /** Until the first message the folder may change, so the files wait. @param {FileList | null | undefined} files */
  async function attach(files) {
    unsaved.push(...(files ?? []));
    picker.value = "";
    if (id) await save();
    listUnsaved();
  }

  async function submit() {
    await save().finally(listUnsaved);
    const text = box.value.trim();
    if (!text) return;
    set("");
    await send(text).catch((error) => {
      set(text);
      throw error;
    });
  }

  const element = make("div", { class: "composer card" }, box, chips,
    make("div", { class: "row" }, button("Attach files", () => picker.click(), "quiet"), facts, stopper, button("Send", submit, "primary")), picker);
  box.value = sessionStorage.getItem(`draft-${id}`) ?? "";
  box.oninput = () => keepDraft(id, box.value);
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    attempt(submit);
  };
  box.onpaste = (event) => {
    // Cells from a spreadsheet come as a picture too, and are wanted as text.
    if (!event.clipboardData?.types.includes("text/plain")) attempt(() => attach(event.clipboardData?.files));
  };
  addEventListener("dragover", () => element.classList.add("is-target"), { signal });
  for (const name of ["dragleave", "drop"]) addEventListener(name, () => element.classList.remove("is-target"), { signal });
  addEventListener("drop", (event) => attempt(() => attach(event.dataTransfer?.files)), { signal });

  /** @param {boolean} isRunning @param {string} [status] */
  function setState(isRunning, status = "") {
    stopper.hidden = !isRunning;
    box.placeholder = isRunning ? "Add something, and it will steer the work" : id ? "Ask for more, or for a change" : "Say what you want done";
    if (facts.textContent !== status) fill(facts, status);
  }
  setState(false);
  return { element, box, set, setState };
}
