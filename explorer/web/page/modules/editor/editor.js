// A spec as text, beside a short form, with the ways to check it and to keep it.

import { go } from "raftcheck/address.js";
import { ask, attempt, button, launch, wordsOf } from "raftcheck/api.js";
import { download, fill, h, menu, stemOf } from "raftcheck/dom.js";
import { complete } from "raftcheck/editor/completion.js";
import { Draft } from "raftcheck/editor/draft.js";
import { formView } from "raftcheck/editor/form.js";
import { textView } from "raftcheck/editor/text.js";

/** How long typing must pause before the text is checked for errors. */
const PAUSE_MS = 200;

/**
 * @param {string} name
 * @param {SpecFile} file
 * @returns {Scene}
 */
export function editor(name, file) {
  const draft = new Draft(file);
  const text = textView(edit);
  const form = formView((key, value) => {
    settings = settings.then(() => attempt(() => set(key, value)));
    pending += 1;
    settings.then(() => (pending -= 1));
  });
  const title = h("h1", {}, name);
  const standing = h("span", { role: "status" });
  const verdict = h("div", { id: "spec-status", "aria-live": "polite" });
  /** The form's changes, which are written into the text one after the other. */
  let settings = Promise.resolve();
  let pending = 0;
  /** @type {number | undefined} */
  let timer;

  /** @param {string} edited */
  function edit(edited) {
    draft.write(edited);
    showStanding();
    clearTimeout(timer);
    timer = setTimeout(lint, PAUSE_MS);
  }

  /** @type {(key: string, value: string) => Promise<void>} */
  async function set(key, value) {
    const old = draft.text;
    const edited = await ask("set", { text: old, key, value });
    if (draft.text !== old) return set(key, value);
    text.show(edited);
    edit(edited);
  }

  /** The spec, once every change in the form is in it. */
  async function source() {
    await settings;
    return { name, text: draft.text };
  }

  async function lint() {
    const checked = draft.text;
    /** @type {Lint | undefined} */
    const found = await ask("lint", { name, text: checked }).catch((error) => {
      fill(verdict, h("p", { class: "problem" }, wordsOf(error)));
    });
    if (!found || checked !== draft.text) return;
    const { problem, bounds, fields } = found;
    const line = problem?.line ?? null;
    text.mark(line);
    if (pending === 0) form.show(fields);
    if (!problem) fill(title, found.title ?? name);
    fill(
      verdict,
      line && h("button", { onclick: () => text.goTo(line) }, `Line ${line}`),
      problem
        ? h("p", { class: "problem lines" }, problem.words)
        : h("p", { class: "dim" }, `A check will cover ${bounds}.`),
    );
  }

  /** @param {string} [news] */
  function showStanding(news) {
    const behind = draft.isBehind && " The file has changed since you began.";
    fill(standing, news ?? (draft.isEdited && ["Edited, and not saved.", behind]));
    discard.hidden = !draft.isEdited;
    save.disabled = !draft.isEdited;
  }

  const save = button("Save", async () => {
    const saved = await source();
    const version = await ask("save", { ...saved, replaces: draft.version });
    draft.rebase({ text: saved.text, version });
    showStanding("Saved.");
  });
  const discard = button("Discard edits", async () => {
    draft.rebase((await ask("open", { name, as_spec: true })).spec);
    text.type(0, draft.text.length, draft.file.text);
  });

  /** @param {string} newName */
  async function saveAs(newName) {
    await ask("save", { ...(await source()), name: newName });
    draft.write(draft.file.text);
    go({ edit: newName });
  }

  async function copyCommand() {
    await navigator.clipboard.writeText((await ask("lint", await source())).command);
    showStanding("The command is copied.");
  }

  const tools = [
    button("Run the check", async () => launch("check", await source()), { class: "primary" }),
    button("Step through from the start", async () =>
      go({ walk: name, text: (await source()).text }),
    ),
    file.is_file && save,
    file.has_folder && saveAsMenu(name, saveAs),
    button("Download", async () => download(name, "toml", (await source()).text)),
    button("Copy the command", copyCommand),
    discard,
  ];
  const root = h(
    "main",
    { class: "sheet editor" },
    title,
    h("p", { class: "dim" }, name, " ", standing),
    h("div", { class: "bar" }, tools),
    h(
      "div",
      { class: "desk" },
      h(
        "div",
        { class: "paper" },
        text.root,
        h("div", { class: "status" }, verdict, complete(text)),
      ),
      form.root,
    ),
  );
  text.show(draft.text);
  showStanding();
  lint();
  return { root, title: name, close: () => clearTimeout(timer) };
}

/**
 * @param {string} name
 * @param {(newName: string) => Promise<void>} onSave
 */
function saveAsMenu(name, onSave) {
  const input = h("input", { type: "text", value: `${stemOf(name)}.toml`, required: true });
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    attempt(() => onSave(input.value.trim()));
  };
  const label = h("label", {}, "A new file in the opened folder", input);
  return menu("Save as…", h("form", { onsubmit }, label, h("button", {}, "Create it"))).root;
}
