// The sequence diagram. The server draws it; this shows where in it a step lies.

import { fill, h, panel, reveal, svg } from "raftcheck/dom.js";

/** @param {OnStep} onStep */
export function diagramView(onStep) {
  const lost = h("input", { type: "checkbox" });
  const sheet = h("div", { class: "picture" });
  lost.addEventListener("input", () => sheet.classList.toggle("with-lost", lost.checked));
  // Only the rows take clicks, so a bar or an arrow never hides the step that lies under it.
  sheet.addEventListener("click", ({ target }) => {
    const row = target instanceof Element && target.closest(".row");
    if (row) onStep(Number(row.getAttribute("data-step")));
  });
  const root = panel(
    "Messages",
    h("label", { class: "corner" }, lost, "undelivered too"),
    h("div", { class: "scroll", tabindex: 0 }, sheet),
  );
  /** @type {{ element: Element, step: number }[]} */
  let parts = [];

  /** @param {Page} page */
  function draw(page) {
    const picture = new DOMParser().parseFromString(page.svg, "image/svg+xml").documentElement;
    parts = [...picture.querySelectorAll("[data-step]")].map((element) => ({
      element,
      step: Number(element.getAttribute("data-step")),
    }));
    const names = picture.querySelector(".names");
    const [width, height] = ["width", "height"].map((side) =>
      names?.firstElementChild?.getAttribute(side),
    );
    const viewBox = `0 0 ${width} ${height}`;
    sheet.style.setProperty("--width", `${width}px`);
    fill(
      sheet,
      svg("svg", { class: "diagram lanes", viewBox, "aria-hidden": "true" }, names),
      picture,
    );
  }

  /** @param {number} now */
  function show(now) {
    for (const { element, step } of parts) {
      element.classList.toggle("now", step === now);
      element.classList.toggle("later", step > now);
    }
    reveal(sheet.querySelector(`.event[data-step="${Math.max(1, now)}"]`));
  }
  return { root, draw, show };
}
