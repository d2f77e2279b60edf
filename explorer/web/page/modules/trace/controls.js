// The buttons, the slider and the keys that move through a run.

import { fill, h } from "raftcheck/dom.js";

const PLAY_MS = 700;

/** @param {OnStep} onStep */
export function controlsView(onStep) {
  let now = 0;
  let last = 0;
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
  const slider = h("input", { type: "range", min: 0, "aria-label": "Step" });
  slider.addEventListener("input", () => {
    pause();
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
    const isModified = event.altKey || event.ctrlKey || event.metaKey;
    if (to === undefined || isTaken || isModified || !root.checkVisibility()) return;
    event.preventDefault();
    pause();
    move(to, event.repeat);
  }

  // Whatever else the reader does takes over from Play. Only the browser's own Back is trusted.
  const listeners = new AbortController();
  const { signal } = listeners;
  addEventListener("keydown", onKey, { signal });
  addEventListener("click", ({ target }) => target !== play && pause(), { signal, capture: true });
  addEventListener("popstate", ({ isTrusted }) => isTrusted && pause(), { signal });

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
  const show = (/** @type {number} */ step, /** @type {number} */ steps) => {
    last = steps;
    slider.max = String(last);
    slider.valueAsNumber = now = step;
    fill(position, `Step ${step} of ${last}`);
  };
  const close = () => {
    pause();
    listeners.abort();
  };
  return { root, show, pause, close };
}
