// Building elements. Every string becomes a text node, so no text from a spec is ever markup.

/** @typedef {Node | string | number | null | undefined | false | Child[]} Child */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Record<string, unknown>} attributes A function listens for the event of its name.
 * @param {Child[]} children
 */
function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") {
      element.addEventListener(name.slice(2), /** @type {EventListener} */ (value));
    } else if (value !== false && value != null) {
      element.setAttribute(name, value === true ? "" : String(value));
    }
  }
  return fill(element, children);
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
  return element;
}

/**
 * As `fill`. If a button inside had the focus, the one that takes its place gets it.
 * @param {HTMLElement} element
 * @param {Child[]} children
 */
export function refill(element, ...children) {
  const buttons = () => [...element.querySelectorAll("button")];
  const place = buttons().findIndex((button) => button === document.activeElement);
  fill(element, children);
  if (place >= 0) (buttons()[place] ?? buttons().at(-1) ?? element).focus({ preventScroll: true });
}

/**
 * @param {Child} child
 * @returns {(Node | string)[]}
 */
function nodes(child) {
  if (Array.isArray(child)) return child.flatMap(nodes);
  if (child === false || child == null) return [];
  return [child instanceof Node ? child : String(child)];
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Record<string, unknown>} attributes
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return build(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Record<string, unknown>} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {(string | false | null | undefined)[]} names */
export function classes(...names) {
  return names.filter(Boolean).join(" ");
}

/**
 * @param {string} title
 * @param {Child[]} children
 */
export function panel(title, ...children) {
  return h("section", { class: "panel", "aria-label": title }, h("h2", {}, title), children);
}

/**
 * A button that drops a box down, until Escape or a click elsewhere.
 * @param {string} label
 * @param {Child[]} children
 */
export function menu(label, ...children) {
  const summary = h("summary", { class: "button" }, label);
  const root = h("details", { class: "menu" }, summary, h("div", {}, children));
  const close = () => {
    root.open = false;
    summary.focus();
  };
  const onClick = (/** @type {Event} */ event) => {
    if (!event.composedPath().includes(root)) root.open = false;
  };
  root.addEventListener("keydown", ({ key }) => key === "Escape" && close());
  root.addEventListener("toggle", () =>
    root.open ? addEventListener("click", onClick) : removeEventListener("click", onClick),
  );
  return { root, close };
}

/**
 * @param {string[]} titles
 * @param {Child} rows
 */
export function table(titles, rows) {
  const head = titles.map((title) => h("th", { scope: "col" }, title));
  return h("table", { class: "facts" }, h("thead", {}, h("tr", {}, head)), h("tbody", {}, rows));
}

/**
 * Hands `text` to the reader as a file.
 * @param {string} name The name of a spec or trace, which gives the file's stem.
 * @param {string} ending
 * @param {string} text
 */
export function download(name, ending, text) {
  const href = URL.createObjectURL(new Blob([text]));
  h("a", { href, download: `${stemOf(name)}.${ending}` }).click();
  URL.revokeObjectURL(href);
}

/** @param {string} name */
export function stemOf(name) {
  const file = name.replace(/^.*[/:]/, "");
  return file.replace(/(\.trace)?\.\w+$/, "").replace(/[^\p{L}\p{N}._-]+/gu, "-") || "run";
}

/**
 * Scrolls the nearest scrolling box, and not the window, until `element` is well inside it.
 * @param {Element | null | undefined} element
 */
export function reveal(element) {
  const box = element?.closest(".scroll, .wide");
  if (!element || !box) return;
  const inner = element.getBoundingClientRect();
  const outer = box.getBoundingClientRect();
  const margin = Math.min(90, outer.height / 4);
  const side = 12;
  box.scrollTop += Math.max(0, inner.bottom + margin - outer.bottom);
  box.scrollTop -= Math.max(0, outer.top + margin - inner.top);
  box.scrollLeft += Math.max(0, inner.right + side - outer.right);
  box.scrollLeft -= Math.max(0, outer.left + side - inner.left);
}

/** @param {number} number */
export function count(number) {
  return Math.round(number).toLocaleString("en-US");
}
