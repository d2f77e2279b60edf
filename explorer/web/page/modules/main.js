// Shows what the address asks for.

import { address, go, link, sceneKey } from "raftcheck/address.js";
import { alertBox, ask, wordsOf } from "raftcheck/api.js";
import { fill, h } from "raftcheck/dom.js";
import { editor } from "raftcheck/editor/editor.js";
import { home } from "raftcheck/home/home.js";
import { runScene } from "raftcheck/run/run.js";
import { traceScene } from "raftcheck/trace/scene.js";

/** @type {{ page?: Page, open?: Address }} An exported file has its page, and no server. */
const boot = JSON.parse(document.getElementById("boot")?.textContent ?? "{}");

const FIRST_PAGE = link({ list: "all" });

const stage = h("div", { class: "stage" });
const brand = boot.page ? h("b", {}, "raftcheck") : h("a", { href: FIRST_PAGE }, "raftcheck");
document.body.append(h("header", {}, brand, alertBox), stage);

/** @type {{ key: string, scene?: Scene } | undefined} */
let shown;

/**
 * @param {Address} at
 * @returns {Promise<Scene>}
 */
async function sceneFor({ file, run, trace, walk, text, edit, list }) {
  if (boot.page) return traceScene(boot.page, undefined);
  if (walk) return traceScene(await ask("first-state", { name: walk, text }), { name: walk });
  if (run && trace) {
    const id = Number(run);
    const page = await ask("run-trace", { id, trace: Number(trace) - 1 });
    return traceScene(page, { name: (await ask("run", { id })).name, run });
  }
  if (run) return runScene(Number(run));
  const name = edit ?? file;
  if (!name) return home(list === "bugs");
  const { page, spec } = await ask("open", { name, as_spec: edit !== undefined });
  return page ? traceScene(page, { name }) : editor(name, spec);
}

/**
 * @param {unknown} error
 * @returns {Scene}
 */
function failure(error) {
  const root = h(
    "main",
    { class: "sheet" },
    h("h1", {}, "This cannot be shown"),
    h("p", { class: "answer bad lines" }, wordsOf(error)),
    h("a", { href: FIRST_PAGE }, "Go to the first page"),
  );
  return { root, title: "Not shown" };
}

async function show() {
  const key = sceneKey(address());
  if (shown?.key !== key) {
    shown?.scene?.close?.();
    /** @type {typeof shown} */
    const next = (shown = { key });
    fill(stage);
    fill(alertBox);
    const scene = await sceneFor(address()).catch(failure);
    if (shown !== next) return scene.close?.();
    next.scene = scene;
    document.title = scene.title ? `${scene.title} · raftcheck` : "raftcheck";
    fill(stage, scene.root);
  }
  shown?.scene?.update?.(address());
}

if (!location.hash && boot.open) go(boot.open, { replace: true });
addEventListener("popstate", show);
show();
