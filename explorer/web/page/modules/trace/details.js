// All of one step: its whole messages, and its actor's state before and after, with what
// changed first.

import { h, table } from "raftcheck/dom.js";
import { cardsAfter } from "raftcheck/trace/cluster.js";

/**
 * @param {Page} page
 * @param {number} step
 * @param {OnStep} onStep
 */
export function stepDetails(page, step, onStep) {
  if (step === 0)
    return h("p", { class: "dim" }, "Pick a step to see its messages and what it changed.");
  const actor = page.trace.steps[step - 1].server;
  const { card, received, sent, sent_at, is_aside, place } = page.steps[step - 1];
  const before = new Map(cardsAfter(page, step - 1)[actor].state);
  const parts = card.state
    .map(([name, after]) => ({ name, old: before.get(name) ?? "", after }))
    .filter(({ old, after }) => old || after)
    .toSorted((a, b) => Number(a.old === a.after) - Number(b.old === b.after));
  const rows = parts.map(({ name, old, after }) => {
    const cells = [h("td", {}, old || "–"), h("td", {}, after || "–")];
    return h("tr", { class: old !== after && "differs" }, h("th", { scope: "row" }, name), cells);
  });
  // A log's story leaves steps out, and its judge stops short of the step that breaks a rule.
  const isLast = step === page.ends_at;
  const titles = place ? ["as last shown", isLast ? "just before" : "after"] : ["before", "after"];
  const origin = sent_at !== null && [
    ", sent at ",
    h("button", { class: "link", onclick: () => onStep(sent_at) }, `step ${sent_at}`),
  ];
  return [
    place && h("p", { class: "dim" }, "Recorded at ", h("code", {}, place)),
    is_aside && h("p", { class: "dim" }, "The violation happens without this step too."),
    received && message([h("b", {}, "Gets "), received.summary, origin], received.fields),
    [...Map.groupBy(sent, ({ summary, fields }) => `${summary} ${fields}`).values()].map(
      (copies) => {
        const recipients = copies.map(({ to }) => to).join(", ");
        return message(
          [h("b", {}, `Sends to ${recipients} `), copies[0].summary],
          copies[0].fields,
        );
      },
    ),
    table([page.names[actor], ...titles], rows),
  ];
}

/**
 * @param {import("raftcheck/dom.js").Child} heading
 * @param {string | null} fields
 */
function message(heading, fields) {
  return h("p", { class: "message" }, heading, fields && h("code", {}, fields));
}

/** @param {Contrast["differences"]} differences */
export function differencesTable(differences) {
  const rows = differences.map(({ name, faulty, correct }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, name),
      h("td", { class: "problem" }, faulty || "nothing"),
      h("td", {}, correct || "nothing"),
    ),
  );
  return table(["after the step", "with the fault", "without it"], rows);
}
