// A run and the branches that the reader has tried from it. All views follow the address.

import { address, go } from "raftcheck/address.js";
import { ask, attempt } from "raftcheck/api.js";
import { clusterView, hasLongLog } from "raftcheck/cluster.js";
import { diagramView } from "raftcheck/diagram.js";
import { classes, fill, h, panel, reveal } from "raftcheck/dom.js";
import { exportMenu, movesOf, nextView } from "raftcheck/explore.js";
import { controlsView, stepsView } from "raftcheck/steps.js";

/** @type {Map<string, Branch[]>} By the address of the run that they began from. */
const branchesByRun = new Map();

/** @type {{ name: string, page: Page }[]} Runs that began at a spec's first state. */
const walks = [];

/**
 * @param {string} name
 * @param {Page} page
 * @returns {Address}
 */
export function keepWalk(name, page) {
  return { walk: String(walks.push({ name, page })) };
}

/** @param {string} number */
export function openWalk(number) {
  const walk = walks[Number(number) - 1];
  if (!walk)
    throw new Error("Steps taken by hand are forgotten on reload. Export them to keep them.");
  return traceScene(walk.name, walk.page);
}

/**
 * @param {string} name
 * @param {Page} page
 * @returns {Scene}
 */
export function traceScene(name, page, { online = true } = {}) {
  const { file, run, trace, walk } = address();
  const key = JSON.stringify([file, run, trace, walk]);
  const known = branchesByRun.get(key);
  const isSame = JSON.stringify(known?.[0].page.trace) === JSON.stringify(page.trace);
  const branches = known && isSame ? known : [{ name: walk ? "Start" : "Original", page }];
  branchesByRun.set(key, branches);

  const root = h("main", { class: "trace" });
  /** @type {{ page: Page, view: ReturnType<typeof branchView> } | undefined} */
  let shown;

  /** @param {Address} at */
  function update(at) {
    const place = branches[Number(at.branch ?? 0)] ? Number(at.branch ?? 0) : 0;
    const { page } = branches[place];
    if (shown?.page !== page) {
      shown?.view.close();
      shown = { page, view: branchView(name, branches, place, online) };
      fill(root, shown.view.parts);
    }
    const step = Number(at.step);
    const last = page.trace.steps.length;
    shown.view.show(Number.isInteger(step) ? Math.max(0, Math.min(last, step)) : last);
  }

  document.title = `${page.trace.spec.title ?? (name || "A run")} · raftcheck`;
  return { root, update, close: () => shown?.view.close() };
}

/**
 * @param {number} branch
 * @param {number} step
 */
function at(branch, step) {
  return { ...address(), branch: branch ? String(branch) : undefined, step: String(step) };
}

/**
 * @param {string} name
 * @param {Branch[]} branches
 * @param {number} place
 * @param {boolean} online
 */
function branchView(name, branches, place, online) {
  const { page, remark } = branches[place];
  const { trace } = page;
  let now = 0;
  /** @type {import("raftcheck/steps.js").OnStep} */
  const onStep = (step, options) => go(at(place, step), options);

  /**
   * Follows this run if the move is its next, grows it at its end, and branches otherwise.
   * @param {number} step
   * @param {SavedAction} move
   */
  async function take(step, move) {
    const moves = [...movesOf(trace, step), move];
    if (JSON.stringify(moves) === JSON.stringify(movesOf(trace, step + 1))) return onStep(step + 1);
    const grown = await ask("walk", { spec: trace.spec, moves });
    if (step === trace.steps.length && (place > 0 || address().walk)) {
      branches[place] = { ...branches[place], page: grown };
      return onStep(step + 1);
    }
    go(
      at(
        branches.push({ name: `Branch ${branches.length} at step ${step}`, page: grown }) - 1,
        step + 1,
      ),
    );
  }

  async function withoutFaults() {
    const { page, step, how } = await ask("without-faults", { trace });
    go(at(branches.push({ name: "Without the fault", page, remark: how }) - 1, step));
  }

  const tabs = branches.map((branch, other) =>
    h(
      "button",
      { role: "tab", "aria-selected": String(other === place), onclick: () => go(at(other, now)) },
      branch.name,
    ),
  );
  const hasFault = trace.spec.protocol.faults.length > 0 && !page.stale;
  const tools = online && [
    hasFault && h("button", { onclick: () => attempt(withoutFaults) }, "Try without the fault"),
    exportMenu(name, trace),
  ];

  const controls = controlsView(page, onStep);
  const steps = stepsView(page, onStep);
  const diagram = diagramView(page, onStep);
  const next = online ? nextView(name, page, take) : undefined;
  const drawCluster = clusterView(page);
  const cluster = h("div");
  const properties = h("ul", { class: "chips" });
  const sentence = h("p", { class: "said", "aria-live": "polite" });
  const parts = [
    answer(name, page, remark),
    h("div", { class: "bar" }, controls.root, tools),
    tabs.length > 1 && h("div", { class: "tabs", role: "tablist", "aria-label": "Branches" }, tabs),
    h(
      "div",
      { class: classes("views", page.names.length > 4 && "many", hasLongLog(page) && "long") },
      steps.root,
      h(
        "div",
        { class: "middle scroll" },
        panel("Cluster", sentence, cluster),
        panel("Properties", properties),
        next?.root,
      ),
      diagram.root,
    ),
  ];

  /** @param {number} step */
  function show(step) {
    now = step;
    fill(sentence, step > 0 ? `${step}. ${trace.steps[step - 1].says}` : "The run starts.");
    fill(cluster, drawCluster(step));
    reveal(
      cluster.querySelector(".entry.blamed") ??
        [...cluster.querySelectorAll(".entry.changed")].at(-1),
    );
    fill(properties, statuses(page, step));
    for (const view of [controls, steps, diagram, next]) view?.show(step);
  }
  return { parts, show, close: controls.close };
}

/**
 * @param {string} name
 * @param {Page} page
 * @param {string | undefined} remark
 */
function answer(name, { trace, headline, bounds, stale }, remark) {
  const { spec } = trace;
  return h(
    "section",
    { class: classes("answer", headline.tone), "aria-label": "Answer" },
    h("h1", { class: "sentence" }, h("b", {}, headline.words), " ", headline.detail),
    remark && h("p", {}, remark),
    stale && h("p", {}, stale),
    h(
      "p",
      { class: "dim" },
      (spec.title ?? name) && [h("span", {}, spec.title ?? name), ". "],
      `For ${bounds}.`,
    ),
  );
}

/**
 * @param {Page} page
 * @param {number} step
 */
function statuses({ properties }, step) {
  return properties.map(({ name, broken_at }) => {
    const isBroken = broken_at !== null && broken_at <= step;
    const words = isBroken ? `✗ ${name}, broken at step ${broken_at}` : `✓ ${name}`;
    return h("li", { class: classes("chip", isBroken && "bad") }, words);
  });
}
