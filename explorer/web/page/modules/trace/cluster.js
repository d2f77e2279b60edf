// The servers and clients at one step, with the logs aligned as in the Raft paper's figures.

import { classes, h } from "raftcheck/dom.js";

/** A longer log is drawn in narrower cells. */
const LONG_LOG = 4;

/** @type {Record<string, string>} */
const ROLE_MARKS = { leader: "★", candidate: "◆", "pre-candidate": "◇", follower: "○" };

/**
 * Each actor after `step` steps.
 * @param {Page} page
 * @param {number} step
 */
export function cardsAfter(page, step) {
  const cards = [...page.start];
  page.steps.slice(0, step).forEach(({ card }, place) => {
    cards[page.trace.steps[place].server] = card;
  });
  return cards;
}

/** @param {unknown} a @param {unknown} b */
const differ = (a, b) => JSON.stringify(a) !== JSON.stringify(b);

/** @param {Page} page */
function everyServerCard({ start, steps }) {
  return [...start, ...steps.map(({ card }) => card)].flatMap(({ server }) => server ?? []);
}

/** @param {Page} page */
export function hasLongLog({ indexes }) {
  return indexes.length > LONG_LOG;
}

/**
 * Gives a function that draws any step. Columns stay put from step to step.
 * @param {Page} page
 */
export function clusterDrawer(page) {
  const { violation, steps, recording } = page.trace;
  const all = everyServerCard(page);
  const { length } = page.indexes;
  const indexes = Array.from({ length }, (_, place) => place + 1);
  const everyone = page.trace.spec.cluster.voters === undefined;
  const varies = all.some(({ config }) => config !== all[0].config || config.includes("learners"));
  // A recorded configuration has only the servers that are shown.
  const showsConfig = !recording && (!everyone || varies);
  const cells = all.flatMap((card) => card.cells);
  const legend = [
    "number: the entry's term",
    cells.some((cell) => cell.term === 0) && "? not recorded",
    "✓ committed",
    "✓✓ applied too",
    cells.some((cell) => cell.term === null) && "▦ in a snapshot",
    cells.some((cell) => !cell.flushed) && "~ not flushed",
    "▸ outlined: changed by this step",
    violation && "! what broke",
  ];
  const titles = [
    h("td"),
    ["role", "term", "vote"].map((title) => h("th", {}, title)),
    page.indexes.map((index) => h("th", { class: "slot" }, length <= LONG_LOG && "index ", index)),
  ];
  const notesOf = (/** @type {Card} */ { server, notes }) =>
    server && showsConfig ? [server.config, ...notes] : notes;

  return (/** @type {number} */ step) => {
    const earlier = cardsAfter(page, Math.max(0, step - 1));
    const blame = step === page.ends_at ? (violation?.blame ?? []) : [];
    const rows = cardsAfter(page, step).map((card, actor) => {
      const old = earlier[actor];
      const isBlamed = (/** @type {number | null} */ index) =>
        blame.some((one) => one.server === actor && one.index === index);
      const notes = notesOf(card).map((text) => fact(text, !notesOf(old).includes(text)));
      const name = page.names[actor];
      const acts = steps[step - 1]?.server === actor;
      return h(
        "tr",
        { class: classes(card.server?.role ?? "outsider", acts && "acts"), "data-actor": name },
        h(
          "th",
          { scope: "row" },
          h("span", { class: classes("fact", isBlamed(null) && "blamed") }, name),
        ),
        card.server && old.server
          ? serverCells(card.server, old.server, notes, indexes, isBlamed)
          : h("td", { colspan: 3 + length }, notes.length > 0 ? notes : fact("nothing yet", false)),
      );
    });
    return {
      table: h(
        "table",
        { class: "cluster" },
        h("thead", {}, h("tr", {}, titles)),
        h("tbody", {}, rows),
      ),
      legend: legend.map((text) => text && h("span", {}, text)),
    };
  };
}

/**
 * @param {string} text
 * @param {boolean} isChanged
 */
function fact(text, isChanged) {
  return h("span", { class: classes("fact", isChanged && "changed") }, text);
}

/**
 * @param {ServerCard} card
 * @param {ServerCard} old
 * @param {HTMLElement[]} notes
 * @param {number[]} indexes
 * @param {(index: number) => boolean} isBlamed
 */
function serverCells(card, old, notes, indexes, isBlamed) {
  return [
    h(
      "td",
      {},
      fact(`${ROLE_MARKS[card.role]} ${card.role}`, card.role !== old.role),
      h("div", { class: "notes" }, notes),
    ),
    h("td", {}, fact(String(card.term), card.term !== old.term)),
    h("td", {}, fact(card.vote ?? "–", card.vote !== old.vote)),
    indexes.map((index) => h("td", { class: "slot" }, entry(card, old, index, isBlamed(index)))),
  ];
}

/**
 * @param {ServerCard} card
 * @param {number} index
 */
function marks({ cells, commit, applied }, index) {
  const progress = index <= applied ? "✓✓" : index <= commit ? "✓" : "";
  return progress + (cells[index - 1]?.flushed === false ? "~" : "");
}

/**
 * @param {ServerCard} card
 * @param {ServerCard} old
 * @param {number} index
 * @param {boolean} isBlamed
 */
function entry(card, old, index, isBlamed) {
  const cell = card.cells[index - 1];
  const changed = differ(cell, old.cells[index - 1]) || marks(card, index) !== marks(old, index);
  const kind = !cell ? "empty" : cell.term === null ? "compacted" : `term-${cell.term % 8}`;
  return h(
    "div",
    {
      class: classes(
        "entry",
        kind,
        cell?.flushed === false && "unflushed",
        changed && "changed",
        isBlamed && "blamed",
      ),
    },
    h("b", {}, cell && (cell.term === 0 ? "?" : (cell.term ?? "▦"))),
    h("span", { class: "marks" }, marks(card, index)),
    cell?.content && h("small", {}, cell.content),
  );
}
