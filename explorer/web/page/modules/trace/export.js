// Keeping a run as a file.

import { ask, button } from "raftcheck/api.js";
import { download, menu } from "raftcheck/dom.js";

const FORMATS = [
  ["html", "Offline page", "trace.html"],
  ["svg", "Diagram as SVG", "svg"],
  ["mermaid", "Diagram as Mermaid", "mmd"],
  ["itf", "ITF for TLA+ tools", "itf.json"],
  ["spec", "Spec with this run as its script", "toml"],
  ["log", "Log of what each server did", "jsonl"],
];

/** A run that was itself recorded has neither of these. */
const OF_MODELS = ["spec", "log"];

/**
 * @param {string} name
 * @param {() => Trace} shown
 */
export function exportMenu(name, shown) {
  /** @type {(label: string, ending: string, text: () => Promise<string>) => HTMLElement} */
  const item = (label, ending, text) =>
    button(label, async () => {
      close();
      download(name, ending, await text());
    });
  const { root, close } = menu(
    "Export",
    item("Trace, to replay or to check", "trace.json", async () =>
      JSON.stringify(shown(), null, 2),
    ),
    FORMATS.filter(([format]) => !(shown().recording && OF_MODELS.includes(format))).map(
      ([format, label, ending]) =>
        item(label, ending, () => ask("export", { trace: shown(), format })),
    ),
  );
  return root;
}
