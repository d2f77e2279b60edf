// Going on from a step: what can happen next, and searching from there.

import { ask, attempt, button, wordsOf } from "raftcheck/api.js";
import { h, panel, refill } from "raftcheck/dom.js";
import { milestones } from "raftcheck/schema.js";
import { movesOf } from "raftcheck/trace/branches.js";

/** How long a step must be shown before its choices are fetched. */
const SETTLE_MS = 60;

/** @param {{ onTake(id: string): Promise<void>, onSearch(goal?: string): Promise<void> }} actions */
export function choicesView({ onTake, onSearch }) {
  const list = h("ul", { class: "choices scroll", tabindex: -1 });
  const target = h(
    "select",
    { "aria-label": "What to search for" },
    h("option", { value: "" }, "a violation"),
  );
  milestones().then(
    (all) => target.append(...all.map(({ name, about }) => h("option", { title: about }, name))),
    () => {},
  );
  const search = button("Search from here", () => onSearch(target.value || undefined));
  const bar = h("div", { class: "bar" }, search, "for", target);
  /** @type {number | undefined} */
  let timer;
  let asked = 0;

  /** @param {string} words */
  const note = (words) => h("li", { class: "dim" }, words);

  /**
   * @param {Page} page
   * @param {number} step
   */
  async function items({ trace, steps, ends_at }, step) {
    if (ends_at !== null && step >= ends_at) {
      return note("A run ends at its violation. Go back before that to try something else.");
    }
    /** @type {Choice[]} */
    const choices = await ask("choices", { spec: trace.spec, moves: movesOf(trace, step) });
    if (choices.length === 0) return note("Nothing more can happen within the bounds.");
    return choices.map(({ says, id, breaks }) =>
      h(
        "li",
        {},
        h(
          "button",
          { onclick: () => list.ariaBusy === "false" && attempt(() => onTake(id)) },
          says,
          id === steps[step]?.id && h("span", { class: "chip" }, "this run"),
          breaks && h("span", { class: "chip bad" }, `✗ ${breaks}`),
        ),
      ),
    );
  }

  /**
   * @param {Page} page
   * @param {number} step
   */
  function show(page, step) {
    const turn = (asked += 1);
    list.ariaBusy = "true";
    clearTimeout(timer);
    timer = setTimeout(async () => {
      const found = await items(page, step).catch((error) => note(wordsOf(error)));
      if (turn !== asked) return;
      refill(list, found);
      list.ariaBusy = "false";
    }, SETTLE_MS);
  }
  return { root: panel("What can happen next", bar, list), show };
}
