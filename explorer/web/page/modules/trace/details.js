// All of one step: its whole messages, and its actor's state before and after.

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
  const { card, received, sent, sent_at, is_aside } = page.steps[step - 1];
  const before = new Map(cardsAfter(page, step - 1)[actor].state);
  const rows = card.state.flatMap(([name, after]) => {
    const old = before.get(name) ?? "";
    if (!old && !after) return [];
    const isChanged = old !== after;
    const cells = [h("td", {}, old || "–"), h("td", {}, after || "–")];
    return h("tr", { class: isChanged && "differs" }, h("th", { scope: "row" }, name), cells);
  });
  const origin = sent_at !== null && [
    ", sent at ",
    h("button", { class: "link", onclick: () => onStep(sent_at) }, `step ${sent_at}`),
  ];
  return [
    page.cause?.step === step && h("p", { class: "problem" }, `This step ${page.cause.words}`),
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
    table([page.names[actor], "before", "after"], rows),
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
