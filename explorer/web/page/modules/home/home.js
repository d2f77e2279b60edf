// The first page: the ways in, the latest results, and all that can be opened.

import { address, go, link } from "raftcheck/address.js";
import { ask } from "raftcheck/api.js";
import { h } from "raftcheck/dom.js";
import { gallery } from "raftcheck/home/gallery.js";
import { group, grouped, row, section } from "raftcheck/home/groups.js";
import { results } from "raftcheck/home/results.js";
import { waysIn } from "raftcheck/home/ways.js";

/** A section with more files than this starts with its folders folded. */
const FEW_FILES = 10;

/**
 * @param {boolean} onlyBugs
 * @returns {Promise<Scene>}
 */
export async function home(onlyBugs) {
  /** @type {{ files: Listing[], runs: RunSummary[], checks: Check[], faults: Exhibit[] }} */
  const { files, runs, checks, faults } = await ask("library");
  const own = files.filter((file) => !file.is_built_in);
  const sections = onlyBugs
    ? [gallery(faults, true)]
    : [
        results(runs, checks),
        section(
          "Your specs",
          byFolder(own.filter((file) => !file.is_trace)),
          "There is none here yet. Write one, or start from an example below.",
        ),
        section("Traces and logs", byFolder(own.filter((file) => file.is_trace))),
        section("Examples", byFolder(files.filter((file) => file.is_built_in))),
        gallery(faults, false),
      ];

  const filter = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter" });
  filter.addEventListener("input", () =>
    go({ ...address(), find: filter.value }, { replace: true }),
  );
  const nothing = h("p", { class: "dim", role: "status" });
  const ways = waysIn(faults);
  const root = h(
    "main",
    { class: "sheet" },
    h("div", { class: "bar" }, h("h1", {}, onlyBugs ? "Known bugs" : "Check Raft"), filter),
    ways,
    sections.map((one) => one.root),
    nothing,
  );

  /** @param {Address} at */
  function update({ find = "" }) {
    if (filter.value !== find) filter.value = find;
    const words = find.toLowerCase().split(/\s+/).filter(Boolean);
    const found = sections.reduce((sum, one) => sum + one.filter(words), 0);
    ways.hidden = onlyBugs || words.length > 0;
    nothing.textContent = found === 0 ? "Nothing matches." : "";
  }
  return { root, update, title: onlyBugs ? "Known bugs" : "" };
}

/**
 * The broken files, and then the others by their folders.
 * @param {Listing[]} files
 */
function byFolder(files) {
  const folder = (/** @type {Listing} */ { name }) =>
    name.startsWith("opened:")
      ? "Opened from elsewhere"
      : name.replace(/^built-in:specs\//, "").replace(/\/?[^/]*$/, "") || "This folder";
  const good = files.filter((file) => !file.is_bad);
  return [
    group("Broken", files.filter((file) => file.is_bad).map(fileRow), "first rows"),
    ...grouped(good, folder, fileRow, good.length > FEW_FILES ? "folded" : "whole"),
  ];
}

/** @param {Listing} file */
function fileRow({ name, title, about, is_bad, is_trace }) {
  const href = link({ file: name });
  const words = is_bad
    ? h("p", { class: "problem lines" }, about)
    : h("p", { class: "dim" }, title && `${name.replace(/^built-in:/, "")}: `, about);
  const mend = is_bad && !is_trace && h("a", { href, "aria-label": `Mend ${name}` }, "Mend");
  return row(null, [h("a", { href }, title ?? name), words], mend);
}
