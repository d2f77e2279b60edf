// The steps in plain sentences, with the cause marked and those that led nowhere dimmed.

import { classes, fill, h, panel, refill, reveal } from "raftcheck/dom.js";

/** @param {OnStep} onStep */
export function stepsView(onStep) {
  const list = h("ol", { class: "steps scroll" });
  const key = h("span", { class: "corner dim" });
  /** @type {HTMLElement[]} */
  let items = [];

  /**
   * @param {number} step
   * @param {string | number} mark
   * @param {import("raftcheck/dom.js").Child} words
   */
  const line = (step, mark, words) =>
    h(
      "button",
      { onclick: () => onStep(step) },
      h("span", { class: "dim" }, mark),
      h("span", {}, words),
    );

  /** @param {Branch} branch */
  function draw({ page, contrast }) {
    const { trace, cause } = page;
    const first = trace.loops_from;
    const sentences = ["The run starts.", ...trace.steps.map(({ says }) => says)];
    items = sentences.map((says, step) => {
      const isCause = step === cause?.step;
      const kind = classes(
        step >= (first ?? Infinity) && "looping",
        step >= (contrast?.recovers_from ?? Infinity) && "recovering",
        page.steps[step - 1]?.is_aside && "aside",
        isCause && "culprit",
      );
      const words = [
        step === contrast?.recovers_from && h("span", { class: "chip good" }, "recovery"),
        isCause && h("span", { class: "chip bad" }, cause.mark),
        says,
      ];
      return h("li", { class: kind }, line(step, step, words));
    });
    const words = `And from step ${first} again, in ever higher terms, for ever.`;
    const again = first !== undefined && h("li", { class: "looping" }, line(first, "↺", words));
    refill(list, items, again);
    fill(key, page.steps.some((step) => step.is_aside) && h("i", {}, "dimmed: not needed"));
  }

  /** @param {number} now */
  function show(now) {
    items.forEach((item, step) => (item.ariaCurrent = step === now ? "step" : null));
    reveal(items[now]);
  }
  return { root: panel("Steps", key, list), draw, show };
}
