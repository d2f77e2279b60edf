// The known mistakes, each a click away from its counterexample.

import { link } from "raftcheck/address.js";
import { ask, button, launch } from "raftcheck/api.js";
import { h } from "raftcheck/dom.js";
import { grouped, row, section } from "raftcheck/home/groups.js";

/** @param {Exhibit} fault */
const fileOf = ({ spec }) => `built-in:${spec}`;

/** @param {Exhibit} fault */
export async function showBug(fault) {
  const name = fileOf(fault);
  await launch("check", { name, text: (await ask("open", { name })).spec.text });
}

/**
 * @param {Exhibit[]} faults
 * @param {boolean} isOpen
 */
export function gallery(faults, isOpen) {
  const harm = (/** @type {Exhibit} */ { breaks }) => (breaks ? `Breaks ${breaks}` : "Harmless");
  return section("Known bugs", grouped(faults, harm, exhibit, isOpen ? "whole" : "folded"));
}

/** @param {Exhibit} fault */
function exhibit(fault) {
  const { name, rule, mistake, harm, source } = fault;
  return row(
    null,
    [h("b", {}, name), h("p", {}, mistake, " ", harm), h("p", { class: "dim" }, rule)],
    [
      button("Show", () => showBug(fault), { "aria-label": `Show ${name}` }),
      h("a", { href: link({ edit: fileOf(fault) }) }, "Spec"),
      h("a", { href: source, target: "_blank", rel: "noreferrer" }, "Source"),
    ],
  );
}
