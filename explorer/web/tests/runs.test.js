import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { click, explore, folder, open, see } from "./support.js";

const desk = folder();
const small = "cluster.servers = 3\nbounds.terms = 2\nbounds.entries = 1\n";
writeFileSync(join(desk, "small.toml"), `title = "<i>Small</i>"\n${small}`);
writeFileSync(join(desk, "broken.toml"), `${small}protocol.faults = ["vote-not-durable"]`);
writeFileSync(join(desk, "typo.toml"), `${small}bounds.entrys = 1`);

test("a spec is checked, and opens on its result", async (t) => {
  await see(await open(t, await explore(t, desk, "broken.toml")), "h1", "were both elected");
  await see(await open(t, await explore(t, desk, "small.toml")), ".answer.good", "holds");
});

test("a spec can be edited, run and cancelled", async (t) => {
  const page = await open(t, await explore(t, desk));
  await see(page, ".problem", "Did you mean `entries`?");
  await page.getByRole("link", { name: "<i>Small</i>" }).click();
  await page.getByLabel("entries", { exact: true }).fill("99");
  await click(page, "Run the check");
  await see(page, "[role=alert]", "bounds.entries: it must be from 0 to 20");

  await page.getByLabel("entries", { exact: true }).fill("5");
  await page.getByLabel("terms", { exact: true }).fill("unbounded");
  await click(page, "Run the check");
  await see(page, ".answer", /Searching….*\d,\d{3} states/);
  await page.waitForFunction(() => document.querySelector("polyline.queue").points.length > 5);
  await click(page, "Cancel");
  await see(page, ".answer", /incomplete.*Stopped on request/);

  await page.getByRole("link", { name: "Edit the spec" }).click();
  await page.getByLabel("entries", { exact: true }).fill("1");
  await page.getByLabel("commit-old-term-by-count").check();
  await click(page, "Run the check");
  await see(page, "h1", "leader-completeness is broken");
  await page.getByRole("link", { name: "raftcheck" }).click();
  await see(page, "tr", /Run 1.*incomplete/);
});

test("each milestone of the coverage has a run", async (t) => {
  const page = await open(t, await explore(t, desk, "small.toml"));
  await click(page, "Show a run to entry-overwritten");
  await see(page, "h1", "entry-overwritten");
  assert.match(await page.textContent(".said"), /drops its own index 1/);
});

test("a run can be made by hand from the first state", async (t) => {
  const page = await open(t, `${await explore(t, desk)}#file=small.toml`);
  await click(page, "Step through from the start");
  for (const hasText of ["C times out", "A grants C", "C counts A's vote"]) {
    await page.locator(".choices button", { hasText }).click();
  }
  await see(page, "tr.leader th", "C");
});

test("a wide run keeps the changed entry, its server and its lane in view", async (t) => {
  const script = ["G wins an election with A, B, C", ...Array(19).fill("G appends an entry")];
  writeFileSync(
    join(desk, "wide.toml"),
    `script = ${JSON.stringify(script)}
cluster.servers = 7
bounds = { terms = 1, entries = 20 }
invariants.short = "G.last_index < 20"`,
  );
  const viewport = { width: 1280, height: 800 };
  const page = await open(t, await explore(t, desk, "wide.toml"), { viewport });
  await see(page, ".said", "G appends index 20");
  for (const selector of [".entry.changed", ".acts th", ".event.now"]) {
    const isInView = await page.locator(selector).evaluate((element) => {
      const inner = element.getBoundingClientRect();
      const outer = element.closest(".scroll, .wide").getBoundingClientRect();
      return inner.left >= outer.left && inner.right <= outer.right;
    });
    assert.ok(isInView, selector);
  }
});

test("the gallery leads to a fault's counterexample, and a loop is marked", async (t) => {
  const url = await explore(t, folder());
  const page = await open(t, url);
  await page.getByLabel("Filter").fill("vote-not-durable");
  await page.getByRole("article", { name: "vote-not-durable" }).getByRole("button").click();
  await see(page, ".steps li", "has forgotten its vote");

  const loop = await open(t, await explore(t, folder(), "split-votes"));
  await see(loop, ".steps .looping", "And from step 4 again");
  assert.equal(await loop.locator(".steps .looping").count(), 4);
});

test("an edit keeps the spec's expectations, until their own boxes are cleared", async (t) => {
  const url = await explore(t, folder());
  const page = await open(t, `${url}#file=built-in:specs/quick/removed-server-ignored.toml`);
  await page.getByLabel("pre-vote", { exact: true }).uncheck();
  await page.getByLabel("sticky-leader", { exact: true }).uncheck();
  await click(page, "Run the check");
  await see(page, ".answer.bad", /not as expected.*forbids removed-server-deposes-leader/);

  await page.getByRole("link", { name: "Edit the spec" }).click();
  await page.getByLabel("reaches: pre-vote-won").uncheck();
  await page.getByLabel("avoids: removed-server-deposes-leader").uncheck();
  await click(page, "Run the check");
  await see(page, ".answer.good", "holds");
});

test("a run that is cancelled while it seeks a goal does not hold", async (t) => {
  const list = `[${Array(90).fill(1)}]`;
  const endless = [..."vwxyz"].reduce((inner, name) => `${list}.all(${name}, ${inner})`, "true");
  const own = folder();
  const goal = `goals.slow = "servers.exists(s, s.term > 0) && ${endless}"`;
  writeFileSync(join(own, "slow.toml"), small.replace("terms = 2", "terms = 1") + goal);
  const page = await open(t, await explore(t, own, "slow.toml", "--threads", "1"));
  await see(page, ".answer", /Searching….* in [2-9]\.\d+ s/);
  await click(page, "Cancel");
  await see(page, ".answer.unfinished", /incomplete.*the search for a goal did not finish/);
  await page.getByRole("link", { name: "raftcheck" }).click();
  await see(page, "tr", /Run 1.*incomplete/);
});
