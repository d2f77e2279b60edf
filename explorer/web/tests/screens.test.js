// Every screen, at three widths.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  SMALL,
  counterexample,
  explore,
  folder,
  isFirefox,
  open,
  raftcheck,
  see,
} from "./support.js";

const AXE = readFileSync(new URL(import.meta.resolve("axe-core/axe.min.js")), "utf8");

const desk = folder({
  "a.toml": `${SMALL}protocol.faults = ["vote-not-durable"]`,
  "b.toml": `${SMALL}cluster.zones = { east = ["A", "B"], west = ["C"] }`,
  "c.toml": SMALL,
  "script.toml": `script = ["A appends an entry"]\n${SMALL}`,
});
assert.equal(raftcheck(desk, "check", ".", "--fail-fast").status, 2);
const index = pathToFileURL(join(desk, "reports/latest/index.html")).href;
const faults = ["commit-old-term-by-count", "read-without-quorum-check"];
const [figure8, staleRead] = faults.map((name) => counterexample(desk, name).file);

/** Each screen's address, and something that shows that it is ready. */
async function screens(t) {
  const url = await explore(t, desk);
  return [
    [url, ".rows"],
    [`${url}#list=bugs`, ".rows"],
    [`${url}#edit=script.toml`, ".wrong"],
    [await explore(t, desk, "b.toml"), ".answer.good"],
    [`${url}#file=${figure8}&step=9`, ".choices[aria-busy=false]"],
    [`${url}#file=${staleRead}&tabs=correct&tab=1`, ".choices[aria-busy=false]"],
    [pathToFileURL(join(desk, staleRead.replace(/json$/, "html"))).href, ".said"],
    [index, ".rows"],
  ];
}

/** What sticks out of the window, and the smallest text, in pixels as drawn. */
function measure() {
  const texts = [...document.querySelectorAll("main *")].filter(
    (element) =>
      element.getClientRects().length > 0 &&
      [...element.childNodes].some((node) => node.nodeType === Node.TEXT_NODE && node.data.trim()),
  );
  const size = (element) =>
    parseFloat(getComputedStyle(element).fontSize) * (element.getScreenCTM?.().a ?? 1);
  const frames = [document.documentElement, ...document.querySelectorAll(".stage")];
  return {
    excess: Math.max(...frames.map((frame) => frame.scrollWidth - frame.clientWidth)),
    smallest: Math.min(...texts.map(size)),
    layout: document.querySelector("meta[name=viewport]")?.content,
  };
}

test("no screen is wider than the window, or has text under 11 px", async (t) => {
  const page = await open(t, "about:blank");
  for (const [url, ready] of await screens(t)) {
    for (const width of [390, 1024, 1600]) {
      await page.setViewportSize({ width, height: 768 });
      await page.goto("about:blank");
      await page.goto(url);
      await page.locator(`${ready}:visible`).first().waitFor();
      const { excess, smallest, layout } = await page.evaluate(measure);
      assert.ok(
        excess <= 0 && smallest >= 10.95,
        `${url} at ${width}: ${excess} over, ${smallest} px`,
      );
      assert.match(layout, /width=device-width/);
    }
  }
});

test("at 1024 px the choices are above the fold", async (t) => {
  const url = await explore(t, desk);
  for (const file of [figure8, staleRead]) {
    const page = await open(t, `${url}#file=${file}&step=9`, {
      viewport: { width: 1024, height: 700 },
    });
    const { y, height } = await page.locator(".choices button").nth(1).boundingBox();
    assert.ok(y + height <= 700, file);
  }
});

test("index.html counts skipped specs, and has the whole of a script's error", async (t) => {
  const page = await open(t, index);
  await see(page, "h1", "0 of 4 specs did what they expect. --fail-fast skipped 2.");
  assert.equal(await page.locator(".chip", { hasText: "skipped" }).count(), 2);
  await see(page, ".answer.bad", /What can happen next:.*C times out/s);
});

// Firefox cannot be told which colour scheme to prefer.
for (const colorScheme of isFirefox ? ["light"] : ["light", "dark"]) {
  test(`axe finds nothing serious on any screen, in ${colorScheme} colours`, async (t) => {
    const width = colorScheme === "light" ? 1280 : 390;
    const page = await open(t, "about:blank", { colorScheme, viewport: { width, height: 800 } });
    for (const [url, ready] of await screens(t)) {
      await page.goto("about:blank");
      await page.goto(url);
      await page.locator(`${ready}:visible`).first().waitFor();
      await page.addScriptTag({ content: AXE });
      const found = await page.evaluate(async () => {
        const { violations } = await window.axe.run({ resultTypes: ["violations"] });
        const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
        return serious.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
      });
      assert.deepEqual(found, [], url);
    }
  });
}
