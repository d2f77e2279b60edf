// The runs, traces and specs that can be opened.

import { link } from "raftcheck/address.js";
import { ask } from "raftcheck/api.js";
import { fill, h, panel } from "raftcheck/dom.js";
import { gallery } from "raftcheck/gallery.js";

/** @returns {Promise<Scene>} */
export async function home() {
  /** @type {{ files: Listing[], runs: Pick<Run, "id" | "name" | "outcome">[], faults: Exhibit[] }} */
  const { files, runs, faults } = await ask("library");
  const lists = h("div");
  const filter = h("input", { type: "search", placeholder: "Filter", "aria-label": "Filter" });

  function draw() {
    const wanted = filter.value.toLowerCase();
    const shown = files.filter(({ name, title, about }) =>
      `${name} ${title} ${about}`.toLowerCase().includes(wanted),
    );
    const exhibits = faults.filter(({ name, breaks, mistake }) =>
      `${name} ${breaks} ${mistake}`.toLowerCase().includes(wanted),
    );
    const runRows = runs.map(({ id, name, outcome }) =>
      row({ run: String(id) }, `Run ${id}`, name, outcome ?? "searching…"),
    );
    fill(
      lists,
      list("Runs", runRows),
      list("Traces", shown.filter((file) => file.is_trace).map(fileRow)),
      list("Specs", shown.filter((file) => !file.is_trace).map(fileRow)),
      gallery(exhibits),
      shown.length + exhibits.length === 0 && h("p", { class: "dim" }, "Nothing matches."),
    );
  }

  filter.addEventListener("input", draw);
  draw();
  document.title = "raftcheck";
  const heading = h("div", { class: "bar" }, h("h1", {}, "Runs and specs"), filter);
  return { root: h("main", { class: "sheet" }, heading, lists) };
}

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 */
function list(title, rows) {
  return rows.length > 0 && panel(title, h("table", { class: "listing" }, h("tbody", {}, rows)));
}

/** @param {Listing} file */
function fileRow({ name, title, about, is_bad }) {
  const words = is_bad ? h("span", { class: "problem" }, `✗ ${about}`) : about;
  return row({ file: name }, title ?? name, title && name, words);
}

/**
 * @param {Address} to
 * @param {string} title
 * @param {string | null} name
 * @param {Node | string} about
 */
function row(to, title, name, about) {
  const what = h("td", {}, h("a", { href: link(to) }, title), h("div", { class: "dim" }, name));
  return h("tr", {}, what, h("td", {}, about));
}
