// A search: its live plot, and then its verdict and coverage.

import { address, go, link } from "raftcheck/address.js";
import { ask, attempt, start } from "raftcheck/api.js";
import { classes, count, fill, h, panel } from "raftcheck/dom.js";
import { plot } from "raftcheck/plot.js";
import { milestones } from "raftcheck/schema.js";

const POLL_MS = 150;

/**
 * @param {number} id
 * @returns {Promise<Scene>}
 */
export async function runScene(id) {
  /** @type {Run} */
  let run = await ask("run", { id });
  const known = await milestones();
  const verdict = h("div");
  const chart = h("div");
  const coverage = h("div");
  const cancel = h("button", { onclick: () => attempt(() => ask("cancel", { id })) }, "Cancel");
  let isOpen = true;

  function draw() {
    cancel.hidden = run.outcome !== null;
    fill(verdict, summary(run));
    fill(chart, plot(run.samples));
    fill(coverage, run.report && reached(run, run.report, known));
  }

  async function follow() {
    while (isOpen && run.outcome === null) {
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
      run = await ask("run", { id });
      draw();
    }
    if (isOpen && address().then === "open") {
      const isAnswer = run.report ? run.report.verdict === "violated" : run.trace_names.length > 0;
      go({ run: String(id), trace: isAnswer ? "1" : undefined }, { replace: true });
    }
  }

  draw();
  setTimeout(() => attempt(follow));
  document.title = `Run ${id} · raftcheck`;
  const from = run.opening.length > 0 && `, from step ${run.opening.length}`;
  const heading = h(
    "div",
    { class: "bar" },
    h(
      "div",
      {},
      h("h1", {}, run.spec.title ?? run.name),
      h("p", { class: "dim" }, `Run ${id} of `, run.name, from),
    ),
    h("a", { class: "button", href: link({ edit: String(id) }) }, "Edit the spec"),
    cancel,
  );
  const root = h("main", { class: "sheet" }, heading, verdict, panel("Progress", chart), coverage);
  return { root, close: () => (isOpen = false) };
}

/** @param {Run} run */
function summary({ id, outcome, tone, report, remarks, samples, trace_names }) {
  const [seconds, states, queue] = samples.at(-1) ?? [0, 0, 0];
  const size = `${count(states)} states in ${seconds.toFixed(2)} s`;
  const traces = trace_names.map((name, place) =>
    h("a", { class: "button", href: link({ run: String(id), trace: String(place + 1) }) }, name),
  );
  return h(
    "section",
    { class: classes("answer", tone), "aria-label": "Verdict" },
    h(
      "p",
      { class: "sentence" },
      h("b", {}, outcome ?? "Searching…"),
      " ",
      report?.violation?.detail,
    ),
    h("p", {}, size, outcome === null && `, with ${count(queue)} waiting`, "."),
    report &&
      h("p", { class: "dim" }, `For ${report.bounds}. Checked: ${report.properties.join(", ")}.`),
    remarks.map((remark) => h("p", {}, remark)),
    traces.length > 0 && h("p", { class: "chips" }, traces),
  );
}

/**
 * @param {Run} run
 * @param {NonNullable<Run["report"]>} report
 * @param {{ name: string, about?: string }[]} known
 */
function reached({ name, spec, opening }, { coverage }, known) {
  const seek = (/** @type {string} */ goal) => async () =>
    go(await start({ name, spec, moves: opening, goal }));
  const rows = known
    .filter((milestone) => coverage.milestones.includes(milestone.name))
    .map(({ name, about }) => {
      const show = { onclick: () => attempt(seek(name)), "aria-label": `Show a run to ${name}` };
      const cells = [`✓ ${name}`, about, h("button", show, "Show a run")];
      return h(
        "tr",
        {},
        cells.map((cell) => h("td", {}, cell)),
      );
    });
  return panel(
    "Coverage",
    h("table", { class: "listing" }, h("tbody", {}, rows)),
    h("p", { class: "dim" }, `Kinds of step taken: ${coverage.steps.join(", ")}.`),
  );
}
