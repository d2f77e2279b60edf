import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { click, explore, folder, open, raftcheck, root, see } from "./support.js";

const desk = folder();
const faults = ["commit-old-term-by-count", "direct-config-switch", "read-without-quorum-check"];
const specs = faults.map((name) => join(root, `specs/faults/${name}.toml`));
assert.equal(raftcheck(desk, "check", ...specs, "--out", ".").status, 0);
const [figure8, directSwitch, staleRead] = faults.map((name) => `${name}.trace.json`);

/** Presses → from the first step to the last, and checks that every view follows. */
async function stepThrough(page, name) {
  const { steps } = JSON.parse(readFileSync(join(desk, name), "utf8"));
  await see(page, "output", `Step ${steps.length} of ${steps.length}`);
  await page.keyboard.press("Home");
  assert.equal(await page.locator(".blamed, .chip.bad:not(.choices *)").count(), 0);
  for (const [place, { says }] of steps.entries()) {
    await page.keyboard.press("ArrowRight");
    assert.equal(await page.textContent(".said"), `${place + 1}. ${says}`);
    assert.equal(await page.textContent("[aria-current=step]"), `${place + 1}${says}`);
    assert.equal(await page.getAttribute(".diagram .row.now", "data-step"), String(place + 1));
    assert.equal(await page.inputValue("input[type=range]"), String(place + 1));
    assert.match(page.url(), new RegExp(`step=${place + 1}$`));
  }
}

test("Figure 8 opens on its answer, and can be stepped through", async (t) => {
  const page = await open(t, await explore(t, desk, figure8));
  await see(page, "h1", "was elected leader of term 4 without the committed entry at index 1");
  assert.equal(await page.textContent(".entry.blamed b"), "2");
  await see(page, ".chip.bad", "leader-completeness, broken at step");
  await stepThrough(page, figure8);

  await page.locator(".steps button", { hasText: "commits index 1" }).click();
  assert.equal(await page.textContent(".entry.changed"), "1✓✓");
  await page.locator('.diagram .row[data-step="3"] text').click();
  await see(page, ".acts", "leader");
  await page.goBack();
  await see(page, ".said", "commits index 1");
  await page.reload();
  await see(page, ".said", "commits index 1");

  await page.locator("input[type=range]").fill("1");
  await click(page, "Play");
  await see(page, "output", "Step 3 of");
  await click(page, "Pause");
});

test("the direct switch shows each server's configuration", async (t) => {
  const page = await open(t, await explore(t, desk, directSwitch));
  await see(page, "h1", "were both elected leader of term 2");
  const leaders = await page.locator("tr.leader:has(.blamed) .notes").allTextContents();
  assert.deepEqual(leaders.sort(), ["voters ABC", "voters CDE"]);
  await stepThrough(page, directSwitch);
});

test("each name stands above its lane", async (t) => {
  const page = await open(t, await explore(t, desk, directSwitch));
  await see(page, ".lanes", "ABCDE");
  const middles = (selector) =>
    page.$$eval(selector, (elements) =>
      elements
        .map((element) => element.getBoundingClientRect())
        .map((box) => box.x + box.width / 2),
    );
  const names = await middles(".lanes b");
  const lanes = await middles(".diagram .lane");
  assert.equal(names.length, lanes.length);
  for (const [place, name] of names.entries()) assert.ok(Math.abs(name - lanes[place]) < 2);
});

test("the stale read shows the operations, and undelivered messages on request", async (t) => {
  const page = await open(t, await explore(t, desk, staleRead));
  await see(page, "h1", "get x returned 1");
  assert.equal(await page.locator(".diagram .operation").count(), 2);
  const lost = page.locator(".arrow.lost").first();
  assert.equal(await lost.isVisible(), false);
  await page.getByLabel("undelivered too").check();
  assert.equal(await lost.isVisible(), true);
  await stepThrough(page, staleRead);
});

test("a branch can be taken, left, searched from and saved", async (t) => {
  const page = await open(t, `${await explore(t, desk, figure8)}#file=${figure8}&step=4`);
  await page.locator(".choices button", { hasText: "A crashes" }).click();
  await see(page, "[role=tab][aria-selected=true]", "Branch 1 at step 4");
  await page.locator(".choices button", { hasText: "A times out" }).click();
  await see(page, "output", "Step 6 of 6");
  await page.getByRole("tab", { name: "Original" }).click();
  await see(page, "h1", "leader-completeness is broken");
  await page.getByRole("tab", { name: "Branch 1" }).click();
  await see(page, ".said", "6. A times out");

  const download = page.waitForEvent("download");
  await page.getByLabel("Export").selectOption("spec");
  await (await download).saveAs(join(desk, "branch.toml"));
  assert.match(raftcheck(desk, "check", "branch.toml").stdout, /5\. A crashes and restarts\./);

  await page.getByLabel("What to search for").selectOption("follower-commit");
  await click(page, "Search from here");
  await see(page, "h1", /Reached in \d+ steps: follower-commit/);
  await see(page, ".steps li:nth-child(6)", "A crashes");
  await page.goBack();
  await click(page, "Search from here");
  await see(page, "h1", "leader-completeness is broken");
  await see(page, ".steps li:nth-child(6)", "A crashes");
});

test("a run to a milestone that passes through a violation is not shown as good", async (t) => {
  const { steps } = JSON.parse(readFileSync(join(desk, figure8), "utf8"));
  const url = await explore(t, desk, figure8);
  const page = await open(t, `${url}#file=${figure8}&step=${steps.length - 1}`);
  await page.getByLabel("What to search for").selectOption("entry-overwritten");
  await click(page, "Search from here");
  await see(page, ".answer.bad", /leader-completeness is broken at step.*also reaches entry-over/);
  await see(page, ".chip.bad", "leader-completeness, broken at step");
  await page.getByRole("link", { name: "raftcheck" }).click();
  await see(page, "tr", /Run 1.*by a run that breaks leader-completeness/);
});

test("a run that breaks a property which its spec does not check says so", async (t) => {
  const own = folder();
  assert.equal(raftcheck(own, "check", "vote-not-durable", "--out", ".").status, 0);
  const trace = JSON.parse(readFileSync(join(own, "vote-not-durable.trace.json"), "utf8"));
  trace.spec.expect.violates = "log-matching";
  trace.violation = null;
  writeFileSync(join(own, "early.trace.json"), JSON.stringify(trace));
  const page = await open(t, await explore(t, own, "early.trace.json"));
  await see(page, ".answer.bad", /election-safety is broken.*does not check this property/);
});

test("without the fault, the run parts at the commit", async (t) => {
  const page = await open(t, await explore(t, desk, figure8));
  await click(page, "Try without the fault");
  await see(page, ".answer", /now goes differently\. It was: .* and commits index 1/);
  assert.match(await page.textContent(".said"), /has its log up to index 1\.$/);
});

test("an export opens from disk with no network, and its title stays text", async (t) => {
  const title = '</script><img src=x onerror="console.error(1)"><!--';
  const trace = JSON.parse(readFileSync(join(desk, figure8), "utf8"));
  trace.spec.title = trace.steps[0].says = title;
  writeFileSync(join(desk, "odd.json"), JSON.stringify(trace));
  assert.equal(raftcheck(desk, "export", "odd.json", "--out", "odd.html").status, 0);
  const page = await open(t, pathToFileURL(join(desk, "odd.html")).href, { offline: true });
  await see(page, ".answer", title);
  await stepThrough(page, "odd.json");
  assert.equal(await page.locator("img").count(), 0);

  await page.goto(pathToFileURL(join(desk, "index.html")).href);
  await page.getByRole("link", { name: "Counterexample" }).first().click();
  await see(page, "h1", "leader-completeness is broken");
});
