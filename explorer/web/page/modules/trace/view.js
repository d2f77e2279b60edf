// One run at one step. Its panels last from run to run, so that scrolling and focus stay put.

import { classes, fill, h, panel, reveal } from "raftcheck/dom.js";
import { choicesView } from "raftcheck/trace/choices.js";
import { clusterDrawer, hasLongLog } from "raftcheck/trace/cluster.js";
import { controlsView } from "raftcheck/trace/controls.js";
import { differencesTable, stepDetails } from "raftcheck/trace/details.js";
import { diagramView } from "raftcheck/trace/diagram.js";
import { stepsView } from "raftcheck/trace/steps.js";

/** More lanes than this need a wider diagram. */
const FEW_LANES = 3;

/**
 * @param {string} name
 * @param {import("raftcheck/dom.js").Child} tools
 * @param {{ onStep: OnStep, next?: Parameters<typeof choicesView>[0] }} actions
 */
export function branchView(name, tools, { onStep, next }) {
  const controls = controlsView(onStep);
  const steps = stepsView(onStep);
  const diagram = diagramView(onStep);
  const choices = next && choicesView(next);
  const answer = h("section", { "aria-label": "Answer" });
  const sentence = h("p", { class: "said", "aria-live": "polite" });
  const cluster = h("div", { class: "wide", tabindex: 0 });
  const legend = h("p", { class: "legend dim" });
  const differences = h("div");
  const contrast = panel("What the fault changes", differences);
  const details = h("div", { class: "details" });
  const properties = h("ul", { class: "chips" });
  const judged = panel("Properties", properties);
  const views = h(
    "div",
    {},
    h("div", { class: "story" }, steps.root, choices?.root),
    h(
      "div",
      { class: "middle scroll", tabindex: 0 },
      contrast,
      panel("Cluster", sentence, cluster, legend),
      panel("This step", details),
      judged,
    ),
    diagram.root,
  );
  const toolbar = [controls.root, tools && h("div", { class: "bar tools" }, tools)];
  const root = h("div", { class: "branch" }, answer, toolbar, views);
  /** @type {{ branch: Branch, drawCluster: ReturnType<typeof clusterDrawer> } | undefined} */
  let drawn;

  /** @param {Branch} branch */
  function draw(branch) {
    const { page } = branch;
    answer.className = classes("answer", page.headline.tone);
    fill(answer, answerParts(name, branch, onStep));
    const changes = branch.contrast?.differences ?? [];
    contrast.hidden = changes.length === 0;
    fill(differences, differencesTable(changes));
    views.className = classes(
      "views",
      page.names.length > FEW_LANES && "many",
      hasLongLog(page) && "long",
    );
    judged.hidden = page.properties.length === 0;
    steps.draw(branch);
    diagram.draw(page);
    return { branch, drawCluster: clusterDrawer(page) };
  }

  /**
   * @param {Branch} branch
   * @param {number} step
   */
  function show(branch, step) {
    const { page } = branch;
    root.hidden = false;
    if (drawn?.branch !== branch) drawn = draw(branch);
    fill(sentence, step > 0 ? `${step}. ${page.trace.steps[step - 1].says}` : "The run starts.");
    const picture = drawn.drawCluster(step);
    fill(cluster, picture.table);
    fill(legend, picture.legend);
    fill(details, stepDetails(page, step, onStep));
    fill(properties, statuses(page, step));
    reveal(
      cluster.querySelector(".entry.blamed") ??
        [...cluster.querySelectorAll(".entry.changed")].at(-1),
    );
    controls.show(step, page.steps.length);
    steps.show(step);
    diagram.show(step);
    choices?.show(page, step);
  }

  const hide = () => {
    controls.pause();
    root.hidden = true;
  };
  hide();
  return { root, show, hide, close: controls.close };
}

/**
 * @param {string} name
 * @param {Branch} branch
 * @param {OnStep} onStep
 */
function answerParts(name, { page, contrast }, onStep) {
  const { trace, headline, bounds, stale, cause } = page;
  const title = trace.spec.title ?? name;
  return [
    h("h1", { class: "sentence" }, h("b", {}, headline.words), " ", headline.detail),
    cause &&
      h(
        "p",
        { class: "cause" },
        h("button", { class: "link", onclick: () => onStep(cause.step) }, `Step ${cause.step}`),
        ` ${cause.words}`,
      ),
    contrast?.remarks.map((remark) => h("p", {}, remark)),
    stale && h("p", {}, stale),
    h("p", { class: "dim" }, title && [h("span", {}, title), ". "], `For ${bounds}.`),
  ];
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
