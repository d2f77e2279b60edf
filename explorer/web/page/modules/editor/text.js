// The text box, with line numbers and a mark on a wrong line.
//
// A copy of the text lies under the box, and wraps as the box does. The copy carries the numbers and
// the mark, gives the box its height, and tells where the caret is.

import { fill, h } from "raftcheck/dom.js";

/** @param {(text: string) => void} onEdit */
export function textView(onEdit) {
  const box = h("textarea", {
    "aria-label": "The spec as TOML",
    "aria-describedby": "spec-status",
    spellcheck: "false",
    autocapitalize: "off",
    autocomplete: "off",
  });
  const copy = h("div", { class: "copy", "aria-hidden": "true" });
  const root = h("div", { class: "source" }, copy, box);
  /** @type {number | null} */
  let wrongLine = null;

  function draw() {
    const lines = box.value.split("\n");
    fill(
      copy,
      lines.map((line, place) =>
        h("div", { class: place + 1 === wrongLine && "wrong" }, line, " "),
      ),
    );
  }
  box.addEventListener("input", () => {
    draw();
    onEdit(box.value);
  });

  return {
    root,
    box,
    /** @param {string} text */
    show(text) {
      if (box.value !== text) box.value = text;
      draw();
    },
    /** @param {number | null} line It counts from 1. */
    mark(line) {
      wrongLine = line;
      box.ariaInvalid = String(line !== null);
      draw();
    },
    /** @param {number} line */
    goTo(line) {
      const end = box.value.split("\n", line).join("\n").length;
      box.focus({ preventScroll: true });
      box.setSelectionRange(end, end);
      copy.children[line - 1]?.scrollIntoView({ block: "center" });
    },
    /**
     * Replaces a stretch of the text as typing would, so that Undo takes it back.
     * @param {number} start
     * @param {number} end
     * @param {string} text
     */
    type(start, end, text) {
      box.focus({ preventScroll: true });
      box.setSelectionRange(start, end);
      document.execCommand("insertText", false, text);
    },
    /**
     * The bottom left corner of the letter at `offset`, within the root.
     * @param {number} offset
     */
    cornerOf(offset) {
      const lines = box.value.slice(0, offset).split("\n");
      const column = lines.at(-1)?.length ?? 0;
      const [words, space] = copy.children[lines.length - 1].childNodes;
      const range = new Range();
      if (column < (words.nodeValue?.length ?? 0)) range.setStart(words, column);
      else range.setStart(space, 0);
      range.setEnd(range.startContainer, range.startOffset + 1);
      const letter = range.getBoundingClientRect();
      const frame = root.getBoundingClientRect();
      return { left: letter.left - frame.left, top: letter.bottom - frame.top };
    },
  };
}
