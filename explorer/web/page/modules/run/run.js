// A search: its live plot, and then its verdict and coverage.

import { address, go, link } from "raftcheck/address.js";
import { Refusal, ask, button, launch, wordsOf } from "raftcheck/api.js";
import { classes, count, fill, h, panel, table } from "raftcheck/dom.js";
import { plot } from "raftcheck/run/plot.js";
import { milestones } from "raftcheck/schema.js";

const POLL_MS = 150;
const RETRY_MS = 1000;

/**
 * @param {number} id
 * @returns {Promise<Scene>}
 */
export async function runScene(id) {
  /** @type {Run} */
  const first = await ask("run", { id });
  const view = runView(first, await milestones(), (run) => {
    if (address().then !== "open") return;
    go({ run: String(id), trace: hasAnswer(run) ? "1" : undefined }, { replace: true });
  });
  const root = h("main", { class: "sheet" }, view.parts);
  return { root, title: `Run ${id}`, close: view.close };
}

/**
 * Whether the first of a run's traces is what it searched for.
 * @param {Run} run
 */
export function hasAnswer({ report, trace_names }) {
  return report ? report.verdict === "violated" : trace_names.length > 0;
}

/**
 * Follows a run until it ends or the view is closed.
 * @param {Run} first
 * @param {Awaited<ReturnType<typeof milestones>>} known
 * @param {(run: Run) => void} onEnd
 */
export function runView(first, known, onEnd) {
  const { id, name, spec, purpose } = first;
  const verdict = h("div");
  const trouble = h("p", { class: "problem", role: "status" });
  const chart = h("div");
  const progress = panel("Progress", chart);
  const coverage = h("div");
  const cancel = button("Cancel", () => ask("cancel", { id }));
  /** @type {number | undefined} */
  let timer;
  let isOpen = true;

  /** @param {Run} run */
  function show(run) {
    cancel.hidden = run.outcome !== null;
    progress.hidden = run.outcome !== null && run.samples.length < 3;
    fill(trouble);
    fill(verdict, summary(run));
    fill(coverage, run.report && reached(run, run.report, known));
    fill(chart, plot(run.samples, chart.clientWidth));
    timer = run.outcome === null ? setTimeout(poll, POLL_MS) : setTimeout(() => onEnd(run));
  }

  async function poll() {
    try {
      const run = await ask("run", { id });
      if (isOpen) show(run);
    } catch (error) {
      const triesAgain = isOpen && !(error instanceof Refusal);
      fill(trouble, wordsOf(error), triesAgain && " Trying again…");
      if (triesAgain) timer = setTimeout(poll, RETRY_MS);
    }
  }

  timer = setTimeout(() => show(first));
  const heading = h(
    "div",
    { class: "bar" },
    h(
      "div",
      {},
      h("h1", {}, spec.title ?? name),
      h("p", { class: "dim" }, `Run ${id} of ${name}: ${purpose}`),
    ),
    h("a", { class: "button", href: link({ edit: name }) }, "Edit the spec"),
    cancel,
  );
  const close = () => {
    isOpen = false;
    clearTimeout(timer);
  };
  return { parts: [heading, trouble, verdict, zones(first), coverage, progress], close };
}

/** @param {Run} run */
function summary(run) {
  const { id, outcome, tone, report, remarks, bounds, trace_names } = run;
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
    h("p", {}, effort(run)),
    h("p", {}, `For ${bounds}.`),
    report && h("p", { class: "dim" }, `Checked: ${report.properties.join(", ")}.`),
    remarks.map((remark) => h("p", {}, remark)),
    traces.length > 0 && h("p", { class: "bar" }, traces),
    run.may_test_strength && h("p", { class: "bar" }, strengthButton(run)),
  );
}

/** @param {Run} run */
function strengthButton({ name, spec, opening }) {
  const request = { name, spec, moves: opening, strength: true };
  return button("Which bugs would this catch?", () => launch("start", request));
}

/** @param {Run} run */
function effort({ outcome, samples, walks }) {
  const last = samples.at(-1);
  if (!last) return null;
  const [seconds, states, queue] = last;
  const size = `${count(states)} ${states === 1 ? "state" : "states"} in ${seconds.toFixed(2)} s`;
  if (walks !== null) return `${count(walks)} random walks met at least ${size}.`;
  return outcome === null && queue > 0 ? `${size}, with ${count(queue)} waiting.` : `${size}.`;
}

/** @param {Run} run */
function zones({ zones }) {
  const rows = zones.map(({ stage, survives, needs }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, stage),
      h("td", {}, survives.join(", ") || "none"),
      h("td", { class: needs.length > 0 && "problem" }, needs.join(", ") || "none"),
    ),
  );
  const titles = ["Configuration", "Zones that it can lose", "Zones whose loss leaves no quorum"];
  return rows.length > 0 && panel("Zones", table(titles, rows));
}

/**
 * @param {Run} run
 * @param {NonNullable<Run["report"]>} report
 * @param {{ name: string, about: string }[]} known
 */
function reached({ name, spec, opening }, { coverage }, known) {
  const seek = (/** @type {string} */ goal) =>
    launch("start", { name, spec, moves: opening, goal, whole_run: true });
  const rows = known
    .filter((milestone) => coverage.milestones.includes(milestone.name))
    .map(({ name, about }) =>
      h(
        "li",
        {},
        h("b", {}, `✓ ${name}`),
        h("div", { class: "body" }, about),
        button("Show a run", () => seek(name), { "aria-label": `Show a run to ${name}` }),
      ),
    );
  return panel(
    "Coverage",
    h("ul", { class: "rows" }, rows),
    h("p", { class: "dim" }, `Kinds of step taken: ${coverage.steps.join(", ") || "none"}.`),
  );
}
