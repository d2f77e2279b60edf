// The sequence diagram. The server draws it; this shows where in it a step lies.

import { h, panel, reveal } from "raftcheck/dom.js";

/**
 * @param {Page} page
 * @param {(step: number) => void} onStep
 */
export function diagramView(page, onStep) {
  const picture = new DOMParser().parseFromString(page.svg, "image/svg+xml").documentElement;
  const parts = [...picture.querySelectorAll("[data-step]")].map((element) => ({
    element,
    step: Number(element.getAttribute("data-step")),
  }));
  picture.addEventListener("click", ({ target }) => {
    const step =
      target instanceof Element && target.closest("[data-step]")?.getAttribute("data-step");
    if (step) onStep(Number(step));
  });

  const lost = h("input", { type: "checkbox" });
  lost.addEventListener("input", () => picture.classList.toggle("with-lost", lost.checked));
  const lanes = h(
    "div",
    { class: "lanes" },
    h("span"),
    page.names.map((name) => h("b", {}, name)),
  );
  const [gutter, lane, margin] = String(picture.getAttribute("data-columns")).split(" ");
  lanes.style.gridTemplateColumns = `${gutter}fr repeat(${page.names.length}, minmax(0, ${lane}fr)) ${margin}fr`;
  const sheet = h("div", { class: "picture" }, lanes, picture);
  const width = Number(picture.getAttribute("width"));
  Object.assign(sheet.style, { minWidth: `${width * 0.62}px`, maxWidth: `${width * 1.3}px` });

  const root = panel(
    "Messages",
    h("label", { class: "corner" }, lost, "undelivered too"),
    h("div", { class: "scroll", tabindex: 0 }, sheet),
  );
  const show = (/** @type {number} */ now) => {
    for (const { element, step } of parts) {
      element.classList.toggle("now", step === now);
      element.classList.toggle("later", step > now);
    }
    reveal(picture.querySelector(`.event[data-step="${Math.max(1, now)}"]`));
  };
  return { root, show };
}
