// Asking the server, and telling the reader when that fails.

import { fill, h } from "raftcheck/dom.js";

export const alertBox = h("div", { class: "alert", role: "alert" });

/**
 * @param {string} what
 * @param {object} question
 * @returns {Promise<any>}
 */
export async function ask(what, question = {}) {
  const response = await fetch(`/api/${what}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(question),
  }).catch(() => {
    throw new Error("The explorer does not answer. Is it still running?");
  });
  const answer = response.ok ? await response.json() : { error: await response.text() };
  if ("error" in answer) throw new Error(answer.error);
  return answer.ok;
}

/**
 * Runs `action`, and shows its failure if it has one.
 * @param {() => Promise<unknown>} action
 */
export async function attempt(action) {
  fill(alertBox);
  try {
    await action();
  } catch (error) {
    const dismiss = h("button", { onclick: () => fill(alertBox) }, "Dismiss");
    fill(alertBox, h("p", {}, error instanceof Error ? error.message : String(error)), dismiss);
  }
}

/**
 * Starts a search, and gives its address.
 * @param {{ name: string, spec: Spec, moves?: SavedAction[], goal?: string }} search
 * @returns {Promise<Address>}
 */
export async function start(search) {
  return { run: String(await ask("start", search)), then: "open" };
}
