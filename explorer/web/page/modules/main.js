// Shows what the address asks for.

import { address, go, link } from "raftcheck/address.js";
import { alertBox, ask, attempt } from "raftcheck/api.js";
import { fill, h } from "raftcheck/dom.js";
import { editor } from "raftcheck/editor.js";
import { home } from "raftcheck/home.js";
import { runScene } from "raftcheck/run.js";
import { openWalk, traceScene } from "raftcheck/trace.js";

/** @type {{ page?: Page, open?: Address }} An exported file has its page, and no server. */
const boot = JSON.parse(document.getElementById("boot")?.textContent ?? "{}");

const stage = h("div", { class: "stage" });
const brand = boot.page ? h("b", {}, "raftcheck") : h("a", { href: "#list=all" }, "raftcheck");
document.body.append(h("header", {}, brand, alertBox), stage);

/** @type {{ key: string, scene?: Scene } | undefined} */
let shown;

/**
 * @param {Address} at
 * @returns {Promise<Scene>}
 */
async function sceneFor({ file, run, trace, walk, edit }) {
  if (boot.page) return traceScene("", boot.page, { online: false });
  if (walk) return openWalk(walk);
  if (run && trace) {
    const page = await ask("run-trace", { id: Number(run), trace: Number(trace) - 1 });
    return traceScene(`run ${run}`, page);
  }
  if (run) return runScene(Number(run));
  if (edit) {
    const { name, spec } = await ask("run", { id: Number(edit) });
    return editor(name, spec);
  }
  if (!file) return home();
  const { page, spec } = await ask("open", { name: file });
  return page ? traceScene(file, page) : editor(file, spec);
}

async function show() {
  const key = link({ ...address(), step: undefined, branch: undefined, then: undefined });
  if (shown?.key !== key) {
    shown?.scene?.close?.();
    /** @type {typeof shown} */
    const next = (shown = { key });
    fill(stage);
    await attempt(async () => {
      const scene = await sceneFor(address());
      if (shown !== next) return scene.close?.();
      next.scene = scene;
      fill(stage, scene.root);
    });
  }
  shown?.scene?.update?.(address());
}

if (!location.hash && boot.open) go(boot.open, { replace: true });
addEventListener("popstate", show);
show();
