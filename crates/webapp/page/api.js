/** The server's commands and events. */

import { problemText } from "./dom.js";

/** @typedef {Record<string, any>} Json */

/** @param {string} name @param {Json} [query] */
export function address(name, query = {}) {
  return `/api/${name}?${new URLSearchParams(query)}`;
}

/** @param {string} url @param {RequestInit} options @returns {Promise<any>} */
async function request(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new TypeError("Alcove is not running. Start it again with: alcove ui");
  });
  if (response.status === 400) throw new Error(problemText(await response.json()));
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @param {string} name @param {Json} [query] @param {AbortSignal} [signal] */
export function get(name, query, signal) {
  return request(address(name, query), { signal });
}

/** @param {string} name @param {Json} body */
export function post(name, body) {
  return request(address(name), { method: "POST", body: JSON.stringify(body) });
}

/** @param {string} folder @param {File} file @returns {Promise<string>} Its name in the folder. */
export async function upload(folder, file) {
  return (await request(address("upload", { folder, name: file.name }), { method: "POST", body: file })).name;
}

/**
 * Gives `show` each new state of a conversation, or of the settings' job, until `signal` or a true result ends it.
 * @param {string} id @param {AbortSignal} signal @param {(update: Json) => unknown} show
 */
export async function watch(id, signal, show) {
  let [seen, count] = ["", 0];
  while (!signal.aborted) {
    const update = await get("watch", { id, seen, count }, signal);
    [seen, count] = [update.seen, update.log?.count ?? count];
    if (show(update) === true) return;
  }
}
