// The explorer's own runs, and what the command line last found. Failures come first.

import { link } from "raftcheck/address.js";
import { h } from "raftcheck/dom.js";
import { group, row, section } from "raftcheck/home/groups.js";

/**
 * @param {RunSummary[]} runs The newest first.
 * @param {Check[]} checks
 */
export function results(runs, checks) {
  // A failure that a later run has mended needs no more attention.
  const hasFailed = (/** @type {RunSummary} */ run) =>
    run.tone === "bad" &&
    run === runs.find(({ name, purpose }) => name === run.name && purpose === run.purpose);
  const isBad = (/** @type {SpecResult} */ { tone }) => tone === "bad" || tone === "unfinished";
  const failures = [
    ...runs.filter(hasFailed).map(runRow),
    ...checks.flatMap((check) => check.results.filter(isBad)).map(resultRow),
  ];
  const others = checks.map(({ name, results }) => {
    const rows = results.filter((result) => !isBad(result)).map(resultRow);
    return group(`As expected, in ${name}`, rows, rows.length > 3 ? "folded" : "whole");
  });
  return section("Latest results", [
    group("Failed", failures, "first rows"),
    group("Runs", runs.filter((run) => !hasFailed(run)).map(runRow), "first rows"),
    ...others,
  ]);
}

/**
 * @param {Tone} tone
 * @param {string} words
 */
function chip(tone, words) {
  return h("span", { class: `chip ${tone}` }, words);
}

/** @param {RunSummary} summary */
function runRow({ id, name, title, purpose, bounds, outcome, tone, trace_names }) {
  const run = String(id);
  return row(
    chip(tone, outcome ?? "searching…"),
    [
      h("a", { href: link({ run }) }, `Run ${id}: ${title ?? name}`),
      h("p", { class: "dim" }, `${name}, ${purpose}. For ${bounds}.`),
    ],
    trace_names.map((shows, place) =>
      h("a", { href: link({ run, trace: `${place + 1}` }) }, shows),
    ),
  );
}

/** @param {SpecResult} result */
function resultRow({ spec, file, title, outcome, tone, about, is_outdated, traces }) {
  return row(
    chip(tone, outcome),
    [
      file ? h("a", { href: link({ file }) }, title ?? spec) : h("b", {}, title ?? spec),
      h("p", { class: "dim" }, `${spec}: ${about}`),
      is_outdated &&
        h("p", { class: "caution" }, "The file differs from the spec that was checked."),
    ],
    traces.map(([shows, file]) => h("a", { href: link({ file }) }, shows)),
  );
}
