// The steps in plain sentences, and the controls that move through them.

import { fill, h, panel, reveal } from "raftcheck/dom.js";

const PLAY_MS = 700;

/** @typedef {(step: number, options?: { replace?: boolean }) => void} OnStep */

/**
 * @param {Page} page
 * @param {OnStep} onStep
 */
export function stepsView({ trace }, onStep) {
  const sentences = ["The run starts.", ...trace.steps.map(({ says }) => says)];
  const items = sentences.map((says, step) =>
    h(
      "li",
      { class: step >= (trace.loops_from ?? Infinity) && "looping" },
      h("button", { onclick: () => onStep(step) }, h("span", { class: "dim" }, step), says),
    ),
  );
  const show = (/** @type {number} */ now) => {
    items.forEach((item, step) => {
      item.ariaCurrent = step === now ? "step" : null;
      item.classList.toggle("later", step > now);
    });
    reveal(items[now]);
  };
  const first = trace.loops_from;
  const words = `And from step ${first} again, in ever higher terms, for ever.`;
  const again =
    first !== undefined &&
    h(
      "li",
      { class: "looping" },
      h("button", { onclick: () => onStep(first) }, h("span", {}, "↺"), words),
    );
  return { root: panel("Steps", h("ol", { class: "steps scroll" }, items, again)), show };
}

/**
 * @param {Page} page
 * @param {OnStep} onStep
 */
export function controlsView({ trace }, onStep) {
  const last = trace.steps.length;
  let now = 0;
  /** @type {number | undefined} */
  let timer;
  const move = (/** @type {number} */ step, replace = false) =>
    onStep(Math.max(0, Math.min(last, step)), { replace });
  const button = (
    /** @type {string} */ label,
    /** @type {string} */ text,
    /** @type {() => number} */ to,
  ) => h("button", { "aria-label": label, title: label, onclick: () => move(to()) }, text);

  const play = h("button", { class: "play", onclick: () => (timer ? pause() : resume()) }, "Play");
  function pause() {
    clearInterval(timer);
    timer = undefined;
    fill(play, "Play");
  }
  function resume() {
    move(now === last ? 0 : now + 1);
    timer = setInterval(() => (now === last ? pause() : move(now + 1, true)), PLAY_MS);
    fill(play, "Pause");
  }

  // One drag is one place in the history.
  let isDragging = false;
  const slider = h("input", { type: "range", min: 0, max: last, "aria-label": "Step" });
  slider.addEventListener("input", () => {
    move(slider.valueAsNumber, isDragging);
    isDragging = true;
  });
  slider.addEventListener("change", () => (isDragging = false));

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const to = {
      ArrowLeft: now - 1,
      ArrowUp: now - 1,
      ArrowRight: now + 1,
      ArrowDown: now + 1,
      Home: 0,
      End: last,
    }[event.key];
    const isTaken = event.target === slider || event.target instanceof HTMLSelectElement;
    if (to === undefined || isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    move(to, event.repeat);
  }
  addEventListener("keydown", onKey);

  const position = h("output");
  const root = h(
    "div",
    { class: "controls" },
    button("First step", "«", () => 0),
    button("Previous step", "‹", () => now - 1),
    play,
    button("Next step", "›", () => now + 1),
    button("Last step", "»", () => last),
    slider,
    position,
  );
  const show = (/** @type {number} */ step) => {
    slider.valueAsNumber = now = step;
    fill(position, `Step ${step} of ${last}`);
  };
  const close = () => {
    pause();
    removeEventListener("keydown", onKey);
  };
  return { root, show, close };
}
