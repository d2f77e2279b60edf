// The runs behind the tabs. Each is asked of the server once, from its recipe.

import { ask } from "raftcheck/api.js";
import { VIOLATION, recipeOf } from "raftcheck/trace/tabs.js";

/**
 * @param {Trace} trace
 * @param {number} steps
 * @returns {SavedAction[]}
 */
export function movesOf(trace, steps) {
  return trace.steps.slice(0, steps).map(({ server, input }) => ({ server, input }));
}

/** @param {Page} page */
export function idsOf({ steps }) {
  return steps.map(({ id }) => id);
}

export class Branches {
  /** @param {Page} original */
  constructor(original) {
    /** @type {Map<string, Branch>} */
    this.known = new Map([["", { page: original }]]);
  }

  /**
   * @param {string} tab
   * @returns {Promise<Branch>}
   */
  async load(tab) {
    const branch = this.known.get(tab) ?? (await this.make(recipeOf(tab)));
    this.known.set(tab, branch);
    return branch;
  }

  /**
   * @param {import("raftcheck/trace/tabs.js").Recipe} recipe
   * @returns {Promise<Branch>}
   */
  async make(recipe) {
    if (recipe.kind === "correct") {
      return ask("without-faults", { trace: (await this.load(recipe.of)).page.trace });
    }
    const trace = recipe.kind === "branch" && (await this.load(recipe.root)).page.trace;
    if (!trace || !(recipe.keep <= trace.steps.length)) {
      throw new Error(
        "This tab's address does not fit the run. It is damaged, or the run has changed.",
      );
    }
    const moves = movesOf(trace, recipe.keep);
    const goal = recipe.found === VIOLATION ? undefined : recipe.found;
    return { page: await ask("walk", { spec: trace.spec, moves, then: recipe.ids, goal }) };
  }
}
