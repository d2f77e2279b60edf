// A run, and the tabs of what the reader has tried from it. Each action only changes the address.

import { address, go, link } from "raftcheck/address.js";
import { ask, attempt, button, wordsOf } from "raftcheck/api.js";
import { fill, h, refill } from "raftcheck/dom.js";
import { hasAnswer, runView } from "raftcheck/run/run.js";
import { milestones } from "raftcheck/schema.js";
import { Branches, idsOf, movesOf } from "raftcheck/trace/branches.js";
import { exportMenu } from "raftcheck/trace/export.js";
import * as tabs from "raftcheck/trace/tabs.js";
import { branchView } from "raftcheck/trace/view.js";

/**
 * @param {Page} original
 * @param {{ name: string, run?: string } | undefined} origin An exported page has none, and no server.
 * @returns {Scene}
 */
export function traceScene(original, origin) {
  const name = origin?.name ?? "";
  const branches = new Branches(original);
  /** What the view shows, which is what a click in it means. It lags while another tab loads. */
  let seen = { tab: "", page: original, step: 0 };
  /** @type {{ tab: string, close(): void } | undefined} A search or a failure, in place of the view. */
  let standIn;

  const withoutFault = button("Try without the fault", () =>
    go(tabs.showing(tabs.correctTab(seen.tab), undefined)),
  );
  const tools = origin && [
    withoutFault,
    !original.trace.recording &&
      h("a", { class: "button", href: link({ edit: name }) }, "Edit the spec"),
    origin.run && h("a", { class: "button", href: link({ run: origin.run }) }, `Run ${origin.run}`),
    exportMenu(name, () => seen.page.trace),
  ];
  const view = branchView(name, tools, {
    onStep: (step, options) => go(tabs.showing(seen.tab, step), options),
    next: origin && original.stale === null ? { onTake: take, onSearch: search } : undefined,
  });
  const strip = h("nav", { class: "tabs", "aria-label": "Tabs", tabindex: -1 });
  const other = h("div", { class: "sheet" });

  /**
   * The open tab, of the same root, whose run passes `test`.
   * @param {string} root
   * @param {(ids: string[]) => boolean} test
   * @param {string[]} rootIds
   */
  function findTab(root, rootIds, test) {
    return [seen.tab, ...tabs.tabsIn(address()).open].find((tab) => {
      const recipe = tabs.recipeOf(tab);
      if (recipe.kind !== "branch") return tab === root && test(rootIds);
      return recipe.root === root && test([...rootIds.slice(0, recipe.keep), ...recipe.ids]);
    });
  }

  /**
   * Follows a tab that has this step, grows a branch at its end, and opens a new one otherwise.
   * @param {string} id
   */
  async function take(id) {
    const { tab, page, step } = seen;
    const root = tabs.rootOf(tab);
    const rootIds = idsOf((await branches.load(root)).page);
    const ids = [...idsOf(page).slice(0, step), id];
    const known = findTab(root, rootIds, (own) => ids.every((one, place) => one === own[place]));
    const recipe = tabs.recipeOf(tab);
    const grows = !known && recipe.kind === "branch" && !recipe.found && step === page.steps.length;
    const next = known ?? tabs.branchTab(root, rootIds, ids);
    go(tabs.showing(next, step + 1, grows ? tab : undefined));
  }

  /** @param {string | undefined} goal */
  async function search(goal) {
    const { tab, page, step } = seen;
    const id = await ask("start", {
      name,
      spec: page.trace.spec,
      moves: movesOf(page.trace, step),
      goal,
    });
    go(tabs.showing(tabs.searchTab(tabs.rootOf(tab), id), step));
  }

  /**
   * Turns a search's tab into that of the run which it found.
   * @param {string} tab
   * @param {number} id
   */
  async function adopt(tab, id) {
    const root = tabs.rootOf(tab);
    /** @type {Page} */
    const found = await ask("run-trace", { id });
    const rootIds = idsOf((await branches.load(root)).page);
    const ids = idsOf(found);
    const goal = found.trace.goal?.[0];
    const known = goal ? undefined : findTab(root, rootIds, (own) => `${own}` === `${ids}`);
    const next = known ?? tabs.branchTab(root, rootIds, ids, goal ?? tabs.VIOLATION);
    if (standIn?.tab === tab) go(tabs.showing(next, undefined, tab), { replace: true });
  }

  /**
   * @param {string} tab
   * @param {import("raftcheck/dom.js").Child} parts
   * @param {() => void} close
   */
  function standInFor(tab, parts, close = () => {}) {
    standIn?.close();
    standIn = { tab, close };
    view.hide();
    fill(other, parts).hidden = false;
  }

  /** @param {string} tab */
  async function open(tab) {
    const isWanted = () => root.isConnected && tabs.tabsIn(address()).shown === tab;
    const recipe = tabs.recipeOf(tab);
    try {
      if (recipe.kind !== "search") {
        await branches.load(tab);
        return isWanted() && update(address());
      }
      const { id } = recipe;
      const [first, known] = await Promise.all([ask("run", { id }), milestones()]);
      if (!isWanted()) return;
      const search = runView(
        first,
        known,
        (run) => hasAnswer(run) && attempt(() => adopt(tab, id)),
      );
      standInFor(tab, search.parts, search.close);
    } catch (error) {
      const heading = h("h1", {}, "This tab cannot be shown");
      if (isWanted()) standInFor(tab, [heading, h("p", { class: "answer bad" }, wordsOf(error))]);
    }
  }

  /** @param {Address} at */
  function update(at) {
    const { open: all, shown: tab } = tabs.tabsIn(origin ? at : {});
    refill(strip, tabButtons(all, tab));
    strip.hidden = all.length === 1;
    const branch = branches.known.get(tab);
    if (!branch) return void (standIn?.tab === tab || open(tab));
    standIn?.close();
    standIn = undefined;
    fill(other).hidden = true;
    const { page, contrast } = branch;
    const last = page.steps.length;
    const end = page.trace.violation ? (page.ends_at ?? last) : last;
    const step = /^\d+$/.test(at.step ?? "") ? Number(at.step) : (contrast?.step ?? end);
    seen = { tab, page, step: Math.min(last, step) };
    withoutFault.hidden = page.trace.spec.protocol.faults.length === 0 || page.stale !== null;
    view.show(branch, seen.step);
  }

  const root = h("main", { class: "trace" }, strip, view.root, other);
  const close = () => {
    standIn?.close();
    view.close();
  };
  return { root, update, close, title: original.trace.spec.title ?? (name || "A run") };
}

/**
 * @param {string[]} open
 * @param {string} shown
 */
function tabButtons(open, shown) {
  const names = open.map(tabs.nameOf);
  const show = (/** @type {string} */ tab, /** @type {string | undefined} */ closed) => {
    const { step } = address();
    go(tabs.showing(tab, step === undefined ? undefined : Number(step), closed));
  };
  return open.map((tab, place) => {
    const namesakes = names.slice(0, place).filter((name) => name === names[place]).length;
    const name = namesakes > 0 ? `${names[place]} (${namesakes + 1})` : names[place];
    const onclick = () => show(tab === shown ? open[place - 1] : shown, tab);
    return h(
      "span",
      {},
      h(
        "button",
        { "aria-current": tab === shown && "page", onclick: () => show(tab, undefined) },
        name,
      ),
      tab && h("button", { "aria-label": `Close ${name}`, onclick }, "×"),
    );
  });
}
