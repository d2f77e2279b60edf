// Going on from a step: what can happen next, searching from there, and exporting the run.

import { go } from "raftcheck/address.js";
import { ask, attempt, start } from "raftcheck/api.js";
import { fill, h, panel } from "raftcheck/dom.js";
import { milestones } from "raftcheck/schema.js";

/** How long a step must be shown before its choices are fetched. */
const SETTLE_MS = 60;

const EXPORTS = [
  ["html", "Offline page", "trace.html"],
  ["svg", "Diagram as SVG", "svg"],
  ["mermaid", "Diagram as Mermaid", "mmd"],
  ["itf", "ITF for TLA+ tools", "itf.json"],
  ["spec", "Spec with this run as its script", "toml"],
];

/**
 * @param {Trace} trace
 * @param {number} steps
 * @returns {SavedAction[]}
 */
export function movesOf(trace, steps) {
  return trace.steps.slice(0, steps).map(({ server, input }) => ({ server, input }));
}

/**
 * @param {string} name
 * @param {Page} page
 * @param {(step: number, move: SavedAction) => Promise<void>} onTake
 */
export function nextView(name, { trace, stale, ends_at }, onTake) {
  if (stale) return { root: panel("What can happen next", h("p", {}, stale)), show() {} };
  const { spec } = trace;
  const list = h("ul", { class: "choices" });
  const target = h(
    "select",
    { "aria-label": "What to search for" },
    h("option", { value: "" }, "a violation"),
  );
  milestones().then(
    (all) => target.append(...all.map(({ name, about }) => h("option", { title: about }, name))),
    () => {},
  );
  let now = 0;
  /** @type {number | undefined} */
  let timer;

  async function search() {
    go(await start({ name, spec, moves: movesOf(trace, now), goal: target.value || undefined }));
  }

  /** @param {number} step */
  async function load(step) {
    /** @type {Choice[]} */
    const choices = await ask("choices", { spec, moves: movesOf(trace, step) });
    if (step !== now) return;
    const next = JSON.stringify(movesOf(trace, step + 1)[step]);
    const items = choices.map(({ says, server, input, breaks }) =>
      h(
        "li",
        {},
        h(
          "button",
          { onclick: () => attempt(() => onTake(step, { server, input })) },
          says,
          JSON.stringify({ server, input }) === next && h("span", { class: "chip" }, "this run"),
          breaks && h("span", { class: "chip bad" }, `✗ ${breaks}`),
        ),
      ),
    );
    const end = "A run ends at its violation. Go back before that to try something else.";
    const none =
      ends_at !== null && step >= ends_at ? end : "Nothing more can happen within the bounds.";
    fill(list, items.length > 0 ? items : h("li", { class: "dim" }, none)).inert = false;
  }

  const searchButton = h("button", { onclick: () => attempt(search) }, "Search from here");
  const root = panel(
    "What can happen next",
    h("div", { class: "bar" }, searchButton, "for", target),
    list,
  );
  const show = (/** @type {number} */ step) => {
    now = step;
    list.inert = true;
    clearTimeout(timer);
    timer = setTimeout(
      () => load(step).catch((error) => fill(list, h("li", {}, error.message))),
      SETTLE_MS,
    );
  };
  return { root, show };
}

/**
 * @param {string} name
 * @param {Trace} trace
 */
export function exportMenu(name, trace) {
  const stem =
    name
      .replace(/^.*[/:]/, "")
      .replace(/\..*$/, "")
      .replace(/[^\w-]+/g, "-") || "run";
  const menu = h(
    "select",
    { "aria-label": "Export" },
    h("option", { value: "" }, "Export…"),
    EXPORTS.map(([format, label]) => h("option", { value: format }, label)),
  );
  menu.addEventListener("change", () =>
    attempt(async () => {
      const [format, , ending] = EXPORTS[menu.selectedIndex - 1];
      menu.value = "";
      const href = URL.createObjectURL(new Blob([await ask("export", { trace, format })]));
      h("a", { href, download: `${stem}.${ending}` }).click();
      URL.revokeObjectURL(href);
    }),
  );
  return menu;
}
