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
  const picker = h("input", { type: "file", multiple: true, hidden: true });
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
    way(
      "Open a trace or log",
      "A counterexample from CI, or the logs that a real cluster recorded.",
      [button("Choose files…", () => picker.click()), picker],
    ),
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
  const files = [...(picker.files ?? [])];
  picker.value = "";
  if (files.length === 0) return;
  if (files.reduce((sum, { size }) => sum + size, 0) > MAX_UPLOAD) {
    throw new Error(
      "That is over 5 MiB. Give the file or its folder to `raftcheck explore` instead.",
    );
  }
  go({ file: await ask("upload", await Promise.all(files.map(encoded))) });
}

/**
 * A file's bytes in base 64, so that the server decodes them as it does any file's.
 * @param {File} file
 */
async function encoded(file) {
  const bytes = new Uint8Array(await file.arrayBuffer());
  const content = btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
  return { name: file.name, content };
}
