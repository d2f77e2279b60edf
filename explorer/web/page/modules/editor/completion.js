// Suggestions at the caret, and help for the key that it is in.

import { ask } from "raftcheck/api.js";
import { fill, h } from "raftcheck/dom.js";

/** After these, suggestions come unasked. */
const INVITES = /([\w"'[.{-]|[=,{] |\w )$/;

/**
 * Adds the list of suggestions to the text box, and gives the element that shows the help.
 * @param {ReturnType<typeof import("raftcheck/editor/text.js").textView>} text
 */
export function complete({ root, box, type, cornerOf }) {
  const help = h("p", { class: "help" }, "Ctrl+Space suggests what can be written at the caret.");
  const list = h("ul", { id: "suggestions", role: "listbox", "aria-label": "Suggestions" });
  root.append(list);
  box.ariaAutoComplete = "list";
  box.setAttribute("aria-controls", list.id);
  /** @type {{ assistance: Assistance, chosen: number } | undefined} */
  let offer;
  let asked = 0;

  function draw() {
    const { assistance, chosen = -1 } = offer ?? {};
    const items = (assistance?.suggestions ?? []).map(({ label, about }, place) =>
      h(
        "li",
        {
          id: `suggestion-${place}`,
          role: "option",
          "aria-selected": String(place === chosen),
          onclick: () => accept(place),
        },
        h("code", {}, label),
        h("small", {}, about),
      ),
    );
    fill(list, items).hidden = items.length === 0;
    if (chosen < 0) return box.removeAttribute("aria-activedescendant");
    box.setAttribute("aria-activedescendant", items[chosen].id);
    items[chosen].scrollIntoView({ block: "nearest" });
  }

  function withdraw() {
    asked += 1;
    offer = undefined;
    draw();
  }

  /** @param {boolean} suggests */
  async function consult(suggests) {
    withdraw();
    const turn = asked;
    const caret = box.selectionStart;
    const split = { before: box.value.slice(0, caret), after: box.value.slice(caret) };
    /** @type {Assistance | undefined} The check of the text reports a server that is down. */
    const assistance = await ask("assist", split).catch(() => undefined);
    if (turn !== asked || !assistance) return;
    if (assistance.help) fill(help, h("code", {}, assistance.help.key), " ", assistance.help.words);
    if (!suggests || assistance.suggestions.length === 0) return;
    const [typed] = assistance.replaces;
    const { left, top } = cornerOf(caret - typed.length);
    list.style.setProperty("--left", `${left}px`);
    list.style.top = `${top}px`;
    // With nothing typed, nothing is chosen, so that Enter still starts a line.
    offer = { assistance, chosen: typed ? 0 : -1 };
    draw();
  }

  /** @param {number} place */
  function accept(place) {
    if (!offer) return;
    const [before, after] = offer.assistance.replaces;
    const caret = box.selectionStart;
    type(caret - before.length, caret + after.length, offer.assistance.suggestions[place].text);
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.ctrlKey && event.key === " ") {
      consult(true);
    } else if (offer && move) {
      const last = offer.assistance.suggestions.length - 1;
      offer.chosen = Math.max(0, Math.min(last, offer.chosen + move));
      draw();
    } else if (offer && offer.chosen >= 0 && ["Enter", "Tab"].includes(event.key)) {
      accept(offer.chosen);
    } else if (offer && event.key === "Escape") {
      withdraw();
    } else {
      return;
    }
    event.preventDefault();
  }

  draw();
  box.addEventListener("keydown", onKey);
  box.addEventListener("input", () =>
    consult(INVITES.test(box.value.slice(0, box.selectionStart))),
  );
  box.addEventListener("click", () => consult(false));
  box.addEventListener("blur", withdraw);
  box.addEventListener("keyup", ({ key }) => {
    const movesInList = offer && /Up|Down/.test(key);
    if (/^(Arrow|Home|End|Page)/.test(key) && !movesInList) consult(false);
  });
  // A click on a suggestion must leave the caret where it is.
  list.addEventListener("mousedown", (event) => event.preventDefault());
  return help;
}
