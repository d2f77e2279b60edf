// A spec's bounds, features and faults as a form.

import { go } from "raftcheck/address.js";
import { ask, attempt, start } from "raftcheck/api.js";
import { h, panel } from "raftcheck/dom.js";
import { choicesOf, resolve, specSchema } from "raftcheck/schema.js";
import { keepWalk } from "raftcheck/trace.js";

/** @typedef {import("raftcheck/schema.js").Schema} Schema */

/**
 * @param {string} name
 * @param {Spec} original
 * @returns {Promise<Scene>}
 */
export async function editor(name, original) {
  const root = await specSchema();
  const spec = structuredClone(original);
  const table = (/** @type {string} */ key) => resolve(root, root.properties[key]).properties;
  const fields = (/** @type {string} */ key, first = /** @type {string[]} */ ([])) =>
    [...new Set([...first, ...Object.keys(table(key))])]
      .filter((name) => name !== "faults")
      .map((name) => field(root, table(key)[name], spec[key], name));
  const checked = table("expect").violates;

  const run = async () => go(await start({ name, spec }));
  const walk = async () => go(keepWalk(name, await ask("walk", { spec })));
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    attempt(run);
  };

  document.title = `${spec.title ?? name} · raftcheck`;
  const heading = h(
    "div",
    { class: "bar" },
    h("div", {}, h("h1", {}, spec.title ?? name), h("p", { class: "dim" }, name)),
    h("button", { type: "button", onclick: () => attempt(walk) }, "Step through from the start"),
    h("button", { class: "primary" }, "Run the check"),
  );
  const form = h(
    "form",
    { onsubmit },
    heading,
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        {},
        panel("Cluster", serversField(spec.cluster), fields("cluster")),
        panel("Failures", fields("failures")),
        panel("Clients and effects", fields("clients"), fields("effects")),
        panel("Expectations", field(root, checked, spec.expect, "violates"), expectations(spec)),
      ),
      panel("Bounds", fields("bounds", ["terms", "entries", "writes", "reads"])),
      panel("Protocol", fields("protocol")),
    ),
    panel("Faults", faults(choicesOf(root.$defs.Fault), spec.protocol)),
  );
  return { root: h("main", { class: "sheet" }, form) };
}

/**
 * A box for each milestone and goal that the spec expects. Each is checked until its box is cleared.
 * @param {Spec} spec
 */
function expectations(spec) {
  /** @type {HTMLElement[]} */
  const boxes = [];
  /** @type {(words: string, onChange: (isKept: boolean) => void) => void} */
  const addBox = (words, onChange) => {
    const box = h("input", { type: "checkbox", checked: true });
    box.addEventListener("input", () => onChange(box.checked));
    boxes.push(h("label", {}, h("span", {}, words), box));
  };
  for (const key of ["reaches", "avoids", "goals"]) {
    /** @type {(string | string[])[]} */
    const all = spec.expect[key];
    const isKept = all.map(() => true);
    all.forEach((item, place) =>
      addBox(`${key === "goals" ? "goal" : key}: ${[item].flat().join(", then ")}`, (checked) => {
        isKept[place] = checked;
        spec.expect[key] = all.filter((_, other) => isKept[other]);
      }),
    );
  }
  for (const [name, expression] of Object.entries(spec.goals ?? {})) {
    addBox(`goal: ${name}`, (checked) => (spec.goals[name] = checked ? expression : undefined));
  }
  return boxes;
}

/** @param {Spec} cluster */
function serversField(cluster) {
  const names = cluster.servers;
  const input = h("input", { type: "number", min: 1, max: 7, required: true, value: names.length });
  input.addEventListener("input", () => {
    cluster.servers = input.valueAsNumber === names.length ? names : input.valueAsNumber;
  });
  return h("label", {}, h("span", {}, "servers"), input);
}

/**
 * A control that edits `table[key]`, or nothing if the value is no number, flag or choice.
 * @param {Schema} root
 * @param {Schema} schema
 * @param {Spec} table
 * @param {string} key
 */
function field(root, schema, table, key) {
  const kind = resolve(root, schema);
  const value = table[key];
  const choices = choicesOf(kind);
  /** @type {HTMLInputElement | HTMLSelectElement} */
  let control;
  /** @type {() => unknown} */
  let read;
  if (kind.type === "boolean") {
    const box = (control = h("input", { type: "checkbox", checked: value }));
    read = () => box.checked;
  } else if (choices.length > 0) {
    const names = [...(schema.anyOf ? [""] : []), ...choices.map(({ name }) => name)];
    const option = (/** @type {string} */ name) =>
      h("option", { value: name, selected: name === value }, name || "not set");
    control = h("select", {}, names.map(option));
    read = () => control.value || undefined;
  } else if (key === "terms" || [kind.type].flat().includes("integer")) {
    const type = key === "terms" ? "text" : "number";
    control = h("input", { type, min: 0, value, placeholder: "not set" });
    const text = () => control.value.trim().toLowerCase();
    read = () => (/^\d+$/.test(text()) ? Number(text()) : text() || undefined);
  } else {
    return null;
  }
  control.addEventListener("input", () => (table[key] = read()));
  return h("label", { title: schema.description ?? kind.description }, h("span", {}, key), control);
}

/**
 * @param {{ name: string, about?: string }[]} choices
 * @param {Spec} protocol
 */
function faults(choices, protocol) {
  const boxes = choices.map(({ name, about }) => {
    const box = h("input", { type: "checkbox", checked: protocol.faults.includes(name) });
    box.addEventListener("input", () => {
      const others = protocol.faults.filter((/** @type {string} */ fault) => fault !== name);
      protocol.faults = box.checked ? [...others, name] : others;
    });
    return h("label", {}, box, h("span", {}, name, h("small", { class: "dim" }, about)));
  });
  return h("div", { class: "faults" }, boxes);
}
