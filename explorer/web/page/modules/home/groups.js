// Rows in groups that fold, under one filter.

import { h } from "raftcheck/dom.js";

/** A group that starts open shows this many rows until it is asked for more. */
const FIRST_ROWS = 6;

/** @typedef {import("raftcheck/dom.js").Child} Child */
/** @typedef {{ root: HTMLElement, filter(words: string[]): number }} Filtered It says how many rows fit. */

/**
 * @param {Child} mark
 * @param {Child} body
 * @param {Child} links
 */
export function row(mark, body, links) {
  const parts = [mark && h("div", {}, mark), h("div", { class: "body" }, body)];
  return h("li", {}, parts, h("div", { class: "links" }, links));
}

/**
 * @param {string} title
 * @param {HTMLElement[]} rows
 * @param {"folded" | "first rows" | "whole"} start How it looks with no filter.
 * @returns {Filtered}
 */
export function group(title, rows, start) {
  const size = h("span", { class: "dim" });
  const texts = rows.map((row) => `${title} ${row.textContent}`.toLowerCase());
  let limit = start === "first rows" ? FIRST_ROWS : Infinity;
  const showAll = () => {
    limit = Infinity;
    filter([]);
    rows[FIRST_ROWS].querySelector("a")?.focus();
  };
  const more = h("button", { onclick: showAll }, `Show all ${rows.length}`);
  const list = h("ul", { class: "rows" }, rows);
  const root = h("details", { class: "group" }, h("summary", {}, title, " ", size), list, more);

  /** @param {string[]} words */
  function filter(words) {
    const fits = texts.map((text) => words.every((word) => text.includes(word)));
    const found = fits.filter(Boolean).length;
    const isFiltered = words.length > 0;
    rows.forEach((row, place) => (row.hidden = isFiltered ? !fits[place] : place >= limit));
    more.hidden = isFiltered || rows.length <= limit;
    size.textContent = String(found);
    root.hidden = found === 0;
    root.open = isFiltered || start !== "folded";
    return found;
  }
  return { root, filter };
}

/**
 * Groups in the order in which their titles first come up.
 * @template T
 * @param {T[]} items
 * @param {(item: T) => string} titleOf
 * @param {(item: T) => HTMLElement} rowOf
 * @param {Parameters<typeof group>[2]} start
 */
export function grouped(items, titleOf, rowOf, start) {
  const groups = [...Map.groupBy(items, titleOf)];
  return groups.map(([title, members]) => group(title, members.map(rowOf), start));
}

/**
 * @param {string} title
 * @param {Filtered[]} groups
 * @param {string} [ifEmpty] What it says with no rows and no filter. Without that, it is hidden then.
 * @returns {Filtered}
 */
export function section(title, groups, ifEmpty) {
  const hint = h("p", { class: "dim" }, ifEmpty);
  const root = h(
    "section",
    { class: "panel", "aria-label": title },
    h("h2", {}, title),
    groups.map((one) => one.root),
    hint,
  );
  const filter = (/** @type {string[]} */ words) => {
    const found = groups.reduce((sum, one) => sum + one.filter(words), 0);
    hint.hidden = found > 0;
    root.hidden = found === 0 && (words.length > 0 || !ifEmpty);
    return found;
  };
  return { root, filter };
}
