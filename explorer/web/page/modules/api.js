// Asking the server, and telling the reader when that fails.

import { go, link } from "raftcheck/address.js";
import { fill, h } from "raftcheck/dom.js";

export const alertBox = h("div", { class: "alert", role: "alert" });

/** The server's own no, which asking again will not change. */
export class Refusal extends Error {
  /** @param {{ error: string, busy?: number | null }} answer */
  constructor({ error, busy }) {
    super(error);
    /** The run that is in the way. */
    this.busy = busy;
  }
}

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
  if (!response.ok) throw new Error(await response.text());
  const answer = await response.json();
  if ("error" in answer) throw new Refusal(answer);
  return answer.ok;
}

/** @param {unknown} error */
export function wordsOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Runs `action`, and shows its failure if it has one.
 * @param {() => unknown} action
 */
export async function attempt(action) {
  fill(alertBox);
  try {
    await action();
  } catch (error) {
    const id = error instanceof Refusal && error.busy;
    fill(
      alertBox,
      h("p", { class: "lines" }, wordsOf(error)),
      id && h("a", { href: link({ run: String(id) }) }, `Watch run ${id}`),
      id && button(`Cancel run ${id}`, () => ask("cancel", { id })),
      h("button", { onclick: () => fill(alertBox) }, "Dismiss"),
    );
  }
}

/**
 * A button whose `action` may fail.
 * @param {string} label
 * @param {() => unknown} action
 * @param {Record<string, unknown>} attributes
 */
export function button(label, action, attributes = {}) {
  return h("button", { type: "button", ...attributes, onclick: () => attempt(action) }, label);
}

/**
 * Starts a search, and goes to it. Its answer opens when it ends.
 * @param {"check" | "start"} what
 * @param {object} question
 */
export async function launch(what, question) {
  go({ run: String(await ask(what, question)), then: "open" });
}
