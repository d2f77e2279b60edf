// The short form. The server reads its values from the text, and writes each change into the text.

import { fill, h } from "raftcheck/dom.js";

/** @param {(key: string, value: string) => void} onSet */
export function formView(onSet) {
  const root = h("div", { class: "form" });
  /** @type {Map<string, HTMLInputElement | HTMLSelectElement>} */
  const controls = new Map();

  /** @param {Field} field */
  function labelled({ key, help, is_flag, choices, default: fallback }) {
    const options = choices.map((name) => h("option", {}, name));
    const control =
      options.length > 0
        ? h("select", {}, options)
        : h("input", { type: is_flag ? "checkbox" : "text", placeholder: fallback || "not set" });
    control.addEventListener("input", () =>
      onSet(key, is_flag && "checked" in control ? String(control.checked) : control.value),
    );
    controls.set(key, control);
    return h("label", { title: help }, h("span", {}, key.split(".")[1]), control);
  }

  /** @param {Field[] | null} fields There are none while the text is not TOML. */
  function show(fields) {
    if (fields && controls.size === 0) {
      const groups = [...Map.groupBy(fields, ({ group }) => group)].map(([title, members]) =>
        h("fieldset", { class: "panel" }, h("legend", {}, title), members.map(labelled)),
      );
      fill(root, groups);
    }
    for (const group of root.querySelectorAll("fieldset")) group.disabled = !fields;
    for (const { key, value, is_flag, choices, default: fallback } of fields ?? []) {
      const control = controls.get(key);
      if (!control) continue;
      if (is_flag && "checked" in control) control.checked = (value || fallback) === "true";
      else if (choices.length > 0) control.value = value || fallback;
      else if (control !== document.activeElement) control.value = value;
    }
  }
  return { root, show };
}
