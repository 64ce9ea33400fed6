/** Building the page. Text only ever goes in as text; `prose` alone takes the server's own HTML. */

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, any>} [attributes] A function is a listener, and false or null is left out.
 * @param {...Child} children
 */
export function make(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, (event) => attempt(() => value(event)));
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  fill(element, ...children);
  return element;
}

/** @param {Element} element @param {...Child} children */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** A double click acts once. @param {string} label @param {() => unknown} act @param {string} [style] */
export function button(label, act, style) {
  /** @type {Promise<unknown> | null} */
  let pending = null;
  const click = () => void (pending ??= attempt(act).finally(() => (pending = null)));
  return make("button", { type: "button", class: style, click }, label);
}

/** @param {string} html As the server rendered it from Markdown. */
export function prose(html) {
  const element = make("div", { class: "prose" });
  element.innerHTML = html;
  for (const table of element.querySelectorAll("table")) {
    const [head, ...rows] = [...table.rows];
    [...(head?.cells ?? [])].forEach((heading, column) => {
      const cells = rows.map((row) => row.cells[column]).filter((cell) => cell?.textContent);
      if (cells.every((cell) => /^[-+−(]?[$€£¥]?[\d\s.,]+[%)]?$/.test(cell.textContent ?? ""))) {
        [heading, ...cells].forEach((cell) => cell.classList.add("number"));
      }
    });
  }
  return element;
}

/** @param {{cause: string, hint?: string}} problem */
export function problemText(problem) {
  return [problem.cause.replace(/\.?$/, "."), problem.hint].filter(Boolean).join("\n");
}

/** @type {number | undefined} */
let toastTimer;

/** @param {string} text */
export function toast(text) {
  byId("toast").textContent = text;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), 8000);
}

/** For a screen reader. @param {string} text */
export function announce(text) {
  if (byId("announcer").textContent !== text) byId("announcer").textContent = text;
}

/** Shows the person whatever goes wrong. @param {() => unknown} work */
export async function attempt(work) {
  try {
    await work();
  } catch (error) {
    if (error instanceof Error && error.name !== "AbortError") toast(error.message);
  }
}

/** @param {string} title @param {...Child} children */
export function dialog(title, ...children) {
  const element = make("dialog", { "aria-label": title, close: () => element.remove() });
  const head = make("div", { class: "row" }, make("h2", { class: "grow" }, title), button("Close", () => element.close(), "quiet"));
  element.append(make("div", { class: "stack" }, head, ...children));
  document.body.append(element);
  element.showModal();
  return element;
}

/** @param {string} path */
export function lastPart(path) {
  return path.split("/").filter(Boolean).pop() ?? path;
}

/** @param {number} count @param {string} noun */
export function counted(count, noun) {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} time */
export function shortTime(time) {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  return new Date(time).toLocaleString([], isToday ? { timeStyle: "short" } : { dateStyle: "medium" });
}
