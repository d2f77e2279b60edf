// The sequence diagram. The server draws it; this shows where in it a step lies.

import { h, panel, reveal } from "raftcheck/dom.js";

/** The widths, in the picture's own units, of the step numbers, a lane and the right margin. */
const [GUTTER, LANE, MARGIN] = [28, 104, 44];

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
  lanes.style.gridTemplateColumns = `${GUTTER}fr repeat(${page.names.length}, minmax(0, ${LANE}fr)) ${MARGIN}fr`;
  const sheet = h("div", { class: "picture" }, lanes, picture);
  const width = GUTTER + LANE * page.names.length + MARGIN;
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
