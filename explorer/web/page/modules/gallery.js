// The known mistakes, each a click away from its counterexample.

import { go, link } from "raftcheck/address.js";
import { ask, attempt, start } from "raftcheck/api.js";
import { h, panel } from "raftcheck/dom.js";

/** @param {Exhibit[]} faults */
export function gallery(faults) {
  return faults.length > 0 && panel("Faults", h("div", { class: "gallery" }, faults.map(card)));
}

/** @param {Exhibit} fault */
function card({ name, breaks, spec, rule, mistake, harm, source }) {
  const file = `built-in:${spec}`;
  const show = async () => {
    const opened = await ask("open", { name: file });
    go(await start({ name: file, spec: opened.spec }));
  };
  return h(
    "article",
    { "aria-label": name },
    h("h3", {}, name),
    h("p", { class: "dim" }, rule),
    h("p", {}, mistake, " ", harm),
    h(
      "div",
      { class: "bar" },
      h("button", { onclick: () => attempt(show) }, breaks ? `Break ${breaks}` : "Check it"),
      h("a", { href: link({ file }) }, "Spec"),
      h("a", { href: source, target: "_blank", rel: "noreferrer" }, "Source"),
    ),
  );
}
