// A tab is a recipe that makes a run from the original one, short enough for an address to hold.
//
//   ""                     the original
//   4.9f3a01bc.77d0e2aa    its first 4 steps, and then the steps with these ids
//   4.9f3a01bc*commit      the same, found by a search for a milestone or for a `violation`
//   search-12              a search that has found no run, or not yet
//   TAB.correct            correct Raft's run in place of TAB's. The other forms may follow it

import { address } from "raftcheck/address.js";

export const VIOLATION = "violation";
const CORRECT = "correct";

/**
 * @typedef {{ kind: "original" }
 *   | { kind: "correct", of: string }
 *   | { kind: "search", root: string, id: number }
 *   | { kind: "branch", root: string, keep: number, ids: string[], found?: string }} Recipe
 */

/**
 * @param {string} tab
 * @returns {Recipe}
 */
export function recipeOf(tab) {
  if (!tab) return { kind: "original" };
  const parts = tab.split(".");
  if (parts.at(-1) === CORRECT) return { kind: "correct", of: parts.slice(0, -1).join(".") };
  const root = parts.splice(0, parts.lastIndexOf(CORRECT) + 1).join(".");
  if (/^search-\d+$/.test(parts[0])) return { kind: "search", root, id: Number(parts[0].slice(7)) };
  const [steps, found] = parts.join(".").split("*");
  const [keep, ...ids] = steps.split(".");
  return { kind: "branch", root, keep: /^\d+$/.test(keep) ? Number(keep) : NaN, ids, found };
}

/**
 * The run from which a tab's branches are told: the original, or a run without the fault.
 * @param {string} tab
 */
export function rootOf(tab) {
  const recipe = recipeOf(tab);
  return "root" in recipe ? recipe.root : tab;
}

/** @type {(tab: string, part: string) => string} */
const followed = (tab, part) => (tab ? `${tab}.${part}` : part);

/** @param {string} tab */
export const correctTab = (tab) => followed(tab, CORRECT);

/** @type {(root: string, id: number) => string} */
export const searchTab = (root, id) => followed(root, `search-${id}`);

/**
 * The one recipe for the run with these `ids`, so that no run gets two tabs.
 * @param {string} root
 * @param {string[]} rootIds
 * @param {string[]} ids
 * @param {string} [found]
 */
export function branchTab(root, rootIds, ids, found) {
  const parts = ids.findIndex((id, place) => id !== rootIds[place]);
  const keep = parts < 0 ? ids.length : parts;
  return followed(root, [keep, ...ids.slice(keep)].join(".")) + (found ? `*${found}` : "");
}

/** @param {string} tab */
export function nameOf(tab) {
  const recipe = recipeOf(tab);
  if (recipe.kind === "original") return "Original";
  if (recipe.kind === "correct")
    return recipe.of ? "Branch without the fault" : "Without the fault";
  const aside = recipe.root && ", without the fault";
  if (recipe.kind === "search") return `Search ${recipe.id}${aside}`;
  const what = recipe.found === VIOLATION ? "Violation" : (recipe.found ?? "Branch");
  return `${what} from step ${recipe.keep}${aside}`;
}

/**
 * The open tabs, with the original first, and the one that is shown.
 * @param {Address} at
 */
export function tabsIn({ tabs = "", tab }) {
  const open = [...new Set(["", ...tabs.split("_")])];
  return { open, shown: open[Number(tab ?? 0)] ?? "" };
}

/**
 * The address that shows `tab`. It is opened unless it is open already.
 * @param {string} tab
 * @param {number | undefined} step Without one, the tab starts where there is most to see.
 * @param {string} [replaced] A tab that closes, and gives its place to a new one.
 * @returns {Address}
 */
export function showing(tab, step, replaced) {
  const at = address();
  const { open } = tabsIn(at);
  const wanted = open.includes(tab)
    ? open.filter((other) => other === tab || other !== replaced)
    : [...new Set([...open.map((other) => (other === replaced ? tab : other)), tab])];
  const place = wanted.indexOf(tab);
  const tabs = wanted.slice(1).join("_");
  return { ...at, tabs, tab: place > 0 ? String(place) : undefined, step: step?.toString() };
}
