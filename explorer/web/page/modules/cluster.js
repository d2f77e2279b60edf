// The servers at one step, with their logs aligned as in the Raft paper's figures.

import { classes, h } from "raftcheck/dom.js";

/** A longer log is drawn in narrower cells. */
const LONG_LOG = 4;

/** @type {Record<string, string>} */
const ROLE_MARKS = { leader: "★", candidate: "◆", "pre-candidate": "◇", follower: "○" };

/**
 * @param {Page} page
 * @param {number} step
 */
function cardsAfter(page, step) {
  const cards = [...page.start];
  page.cards.slice(0, step).forEach((card, place) => {
    if (card) cards[page.trace.steps[place].server] = card;
  });
  return cards;
}

/** @param {unknown} a @param {unknown} b */
const differ = (a, b) => JSON.stringify(a) !== JSON.stringify(b);

/** @param {Page} page */
export function hasLongLog({ cards }) {
  return cards.some((card) => card && card.cells.length > LONG_LOG);
}

/**
 * Gives a function that draws any step. Columns stay put from step to step.
 * @param {Page} page
 */
export function clusterView(page) {
  const { violation, steps } = page.trace;
  const all = [...page.start, ...page.cards].filter((card) => card !== null);
  const blamed = (violation?.blame ?? []).map(({ index }) => index ?? 0);
  const length = Math.max(1, ...blamed, ...all.map((card) => card.cells.length));
  const indexes = Array.from({ length }, (_, place) => place + 1);
  const everyone = page.trace.spec.cluster.voters === undefined;
  const showsConfig =
    !everyone ||
    all.some((card) => card.config !== all[0].config || card.config.includes("learners"));
  const cells = all.flatMap((card) => card.cells);
  const legend = [
    "number: the entry's term",
    "✓ committed",
    "✓✓ applied too",
    cells.some((cell) => cell.term === null) && "▦ in a snapshot",
    cells.some((cell) => !cell.flushed) && "~ not flushed",
    "▸ outlined: changed by this step",
    violation && "! what broke",
  ];

  return (/** @type {number} */ step) => {
    const cards = cardsAfter(page, step);
    const earlier = cardsAfter(page, Math.max(0, step - 1));
    const blame = step === steps.length ? (violation?.blame ?? []) : [];
    const rows = cards.map((card, server) => {
      const old = earlier[server];
      const isBlamed = (/** @type {number | null} */ index) =>
        blame.some((one) => one.server === server && one.index === index);
      const fact = (/** @type {"role" | "term" | "vote"} */ key, /** @type {string} */ text) =>
        h("span", { class: classes("fact", card[key] !== old[key] && "changed") }, text);
      const notes = showsConfig ? [card.config, ...card.notes] : card.notes;
      const note = (/** @type {string} */ text) =>
        h(
          "span",
          { class: classes("fact", ![old.config, ...old.notes].includes(text) && "changed") },
          text,
        );
      const acts = steps[step - 1]?.server === server;
      return h(
        "tr",
        { class: classes(card.role, acts && "acts"), "data-server": page.names[server] },
        h(
          "th",
          { scope: "row" },
          h("span", { class: classes("fact", isBlamed(null) && "blamed") }, page.names[server]),
        ),
        h(
          "td",
          {},
          fact("role", `${ROLE_MARKS[card.role]} ${card.role}`),
          h("div", { class: "notes" }, notes.map(note)),
        ),
        h("td", {}, fact("term", String(card.term))),
        h("td", {}, fact("vote", card.vote ?? "–")),
        indexes.map((index) =>
          h("td", { class: "slot" }, entry(card, old, index, isBlamed(index))),
        ),
      );
    });
    const head = ["", "role", "term", "vote"].map((title) => h("th", {}, title));
    const numbers = indexes.map((index) =>
      h("th", { class: "slot" }, length <= LONG_LOG ? `index ${index}` : index),
    );
    return [
      h(
        "div",
        { class: "wide" },
        h(
          "table",
          { class: "cluster" },
          h("thead", {}, h("tr", {}, head, numbers)),
          h("tbody", {}, rows),
        ),
      ),
      h(
        "p",
        { class: "legend dim" },
        legend.map((text) => text && h("span", {}, text)),
      ),
    ];
  };
}

/**
 * @param {Card} card
 * @param {number} index
 */
function marks({ cells, commit, applied }, index) {
  const progress = index <= applied ? "✓✓" : index <= commit ? "✓" : "";
  return progress + (cells[index - 1]?.flushed === false ? "~" : "");
}

/**
 * @param {Card} card
 * @param {Card} old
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
    h("b", {}, cell && (cell.term ?? "▦")),
    h("span", { class: "marks" }, marks(card, index)),
    cell?.content && h("small", {}, cell.content),
  );
}
