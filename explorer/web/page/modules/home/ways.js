// The three ways in.

import { go, link } from "raftcheck/address.js";
import { ask, attempt, button } from "raftcheck/api.js";
import { h } from "raftcheck/dom.js";
import { showBug } from "raftcheck/home/gallery.js";

/** A request may have 8 MiB, and a file grows by a third in one. */
const MAX_UPLOAD = 5 << 20;

/** @param {Exhibit[]} faults */
export function waysIn(faults) {
  const figure8 = faults.find(({ name }) => name === "commit-old-term-by-count");
  const picker = h("input", { type: "file", hidden: true });
  picker.addEventListener("change", () => attempt(() => upload(picker)));
  return h(
    "div",
    { class: "ways" },
    way("See a known bug", "Watch a classic mistake break Raft, step by step.", [
      figure8 && button("The paper's Figure 8", () => showBug(figure8)),
      h("a", { href: link({ list: "bugs" }) }, `All ${faults.length} bugs`),
    ]),
    way("Check a cluster", "Choose its servers, features and bounds, and search every run.", [
      h("a", { class: "button", href: link({ edit: "new:cluster.toml" }) }, "Write a spec"),
    ]),
    way("Open a trace or log", "A counterexample from CI, or what a real cluster recorded.", [
      button("Choose a file…", () => picker.click()),
      picker,
    ]),
  );
}

/**
 * @param {string} title
 * @param {string} words
 * @param {import("raftcheck/dom.js").Child} controls
 */
function way(title, words, controls) {
  const bar = h("div", { class: "bar" }, controls);
  return h("section", { class: "panel" }, h("h2", {}, title), h("p", {}, words), bar);
}

/** @param {HTMLInputElement} picker */
async function upload(picker) {
  const file = picker.files?.[0];
  if (!file) return;
  const bytes = file.size <= MAX_UPLOAD && new Uint8Array(await file.arrayBuffer());
  picker.value = "";
  if (!bytes)
    throw new Error(`${file.name} has over 5 MiB. Give it to \`raftcheck explore\` instead.`);
  // As base 64, so that the server decodes it as it does any file.
  const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  go({ file: await ask("upload", { name: file.name, content }) });
}
