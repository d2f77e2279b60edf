import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SMALL, click, explore, folder, follow, open, see } from "./support.js";

const desk = folder({
  "small.toml": SMALL,
  "broken.toml": `${SMALL}protocol.faults = ["vote-not-durable"]`,
  "huge.toml": "cluster.servers = 5\nbounds = { terms = 9, entries = 4 }",
  "walks.toml": `${SMALL}bounds.walks = 128`,
  "zones.toml": `${SMALL}cluster.zones = { east = ["A", "B"], west = ["C"] }`,
  "tiny.toml": "cluster.servers = 1\nbounds = { terms = 1, entries = 0 }",
});

test("a spec is checked, and opens on its result", async (t) => {
  await see(await open(t, await explore(t, desk, "broken.toml")), "h1", "were both elected");
  await see(await open(t, await explore(t, desk, "small.toml")), ".answer.good", "holds");
});

test("a pass says what never happened, and which faults it would catch", async (t) => {
  const page = await open(t, await explore(t, desk, "small.toml"));
  await see(page, ".answer.good", "In these runs, no ");
  await click(page, "Which bugs would this catch?");
  await see(
    page,
    ".answer.good",
    /It catches \d+ of the \d+ faults.*misses.*commit-old-term-by-count/,
  );
});

test("a run shows its bounds and its zones, and a simulation its walks", async (t) => {
  const page = await open(t, await explore(t, desk, "zones.toml"));
  await see(page, ".answer.good", "For 3 servers, up to 2 terms");
  const row = page.getByRole("region", { name: "Zones" }).locator("tbody tr > *");
  assert.deepEqual(await row.allTextContents(), ["voters ABC", "west", "east"]);
  await see(await open(t, await explore(t, desk, "walks.toml")), ".answer", "128 random walks");
});

test("a run outlasts a failed poll, and can be cancelled", async (t) => {
  const page = await open(t, await explore(t, desk, "huge.toml", "--threads", "1"));
  await see(page, ".answer", /Searching….*\d,\d{3} states.*For 5 servers/);
  await page.waitForFunction(() => document.querySelector("polyline.queue").points.length > 5);
  await page.evaluate(() => {
    const working = window.fetch;
    window.fetch = () => ((window.fetch = working), Promise.reject(new TypeError()));
  });
  await see(page, "[role=status]", "Trying again");
  await click(page, "Cancel");
  await see(page, ".answer", /incomplete.*Stopped on request/);
  assert.equal(await page.textContent("[role=status]"), "");
});

test("a run that is in the way has a link and a Cancel", async (t) => {
  const url = await explore(t, desk, "--threads", "1");
  const page = await open(t, `${url}#edit=huge.toml`);
  await click(page, "Run the check");
  await see(page, ".answer", "Searching…");
  await page.goto(`${url}#edit=small.toml`);
  await click(page, "Run the check");
  await follow(page, "Watch run 1");
  await see(page, "h1", "huge.toml");
  await page.goBack();
  await click(page, "Run the check");
  await click(page, "Cancel run 1");
  await page.goto(`${url}#run=1`);
  await see(page, ".answer", "Stopped on request");
});

test("no run is forgotten while the explorer lasts", async (t) => {
  const url = await explore(t, desk, "tiny.toml");
  const page = await open(t, url);
  await page.evaluate(async () => {
    const { ask } = await import("raftcheck/api.js");
    const { text } = (await ask("open", { name: "tiny.toml" })).spec;
    for (let id = 1; id < 60;) id = await ask("check", { name: "tiny.toml", text }).catch(() => id);
  });
  await page.goto(`${url}#list=all`);
  await click(page, "Show all 60");
  await follow(page, "Run 1: ");
  await see(page, ".answer.good", "holds");
});

test("each milestone of the coverage has a run, whose search counts its states", async (t) => {
  const page = await open(t, await explore(t, desk, "small.toml"));
  await click(page, "Show a run to entry-overwritten");
  await see(page, "h1", "entry-overwritten");
  assert.match(await page.textContent(".said"), /drops its own index 1/);
  await follow(page, "Run 2");
  await see(page, ".answer", /reached entry-overwritten\s*[1-9][\d,]+ states/);
});

test("so has a milestone that only the script reaches", async (t) => {
  const page = await open(t, await explore(t, folder(), "figure-8-overwritten"));
  await click(page, "Show a run to entry-overwritten");
  await see(page, "h1", /Reached in \d+ steps: entry-overwritten/);
  assert.match(await page.textContent(".said"), /drops its own index 1/);
});

test("an edit is held to the spec's expectations", async (t) => {
  const own = folder({ "a.toml": `${SMALL}expect.reaches = ["commit"]` });
  const page = await open(t, `${await explore(t, own)}#file=a.toml`);
  await page.getByLabel("entries").fill("0");
  await click(page, "Run the check");
  await see(page, ".answer.bad", /not as expected.*requires commit/);
});

test("a run that is cancelled while it seeks a goal does not hold", async (t) => {
  const list = `[${Array(90).fill(1)}]`;
  const endless = [..."vwxyz"].reduce((inner, name) => `${list}.all(${name}, ${inner})`, "true");
  const own = folder();
  const goal = `goals.slow = "servers.exists(s, s.term > 0) && ${endless}"`;
  writeFileSync(join(own, "slow.toml"), SMALL.replace("terms = 2", "terms = 1") + goal);
  const page = await open(t, await explore(t, own, "slow.toml", "--threads", "1"));
  await see(page, ".answer", /Searching….* in [2-9]\.\d+ s/);
  await click(page, "Cancel");
  await see(page, ".answer.unfinished", /incomplete.*the search for a goal did not finish/);
  await page.getByRole("link", { name: "raftcheck" }).click();
  await see(page, "li", /incomplete.*Run 1/);
});
