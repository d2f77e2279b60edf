import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  binary,
  click,
  counterexample,
  explore,
  folder,
  follow,
  open,
  raftcheck,
  root,
  see,
  stepThat,
} from "./support.js";

const desk = folder();
const faults = ["commit-old-term-by-count", "direct-config-switch", "read-without-quorum-check"];
const [figure8, directSwitch, staleRead] = faults.map((name) => counterexample(desk, name));

/** Presses → from the first step to the last, and checks that every view follows. */
async function stepThrough(page, { steps }) {
  await see(page, "output", `Step ${steps.length} of ${steps.length}`);
  await page.keyboard.press("Home");
  assert.equal(await page.locator(".blamed, .chips .bad").count(), 0);
  for (const [place, { says }] of steps.entries()) {
    await page.keyboard.press("ArrowRight");
    assert.equal(await page.textContent(".said"), `${place + 1}. ${says}`);
    assert.ok((await page.textContent("[aria-current=step]")).endsWith(says));
    assert.equal(await page.getAttribute(".diagram .row.now", "data-step"), String(place + 1));
    assert.equal(await page.inputValue("input[type=range]"), String(place + 1));
    assert.match(page.url(), new RegExp(`step=${place + 1}$`));
  }
}

test("Figure 8 opens on its answer, and can be stepped through", async (t) => {
  const page = await open(t, await explore(t, desk, figure8.file));
  await see(page, "h1", /was elected leader of term \d without the committed entry at index 1/);
  await see(page, ".entry.blamed", "");
  await see(page, ".chip.bad", "leader-completeness, broken at step");
  await stepThrough(page, figure8);

  await page.locator(".steps button", { hasText: "commits index 1" }).click();
  assert.match(await page.textContent(".entry.changed"), /✓✓$/);
  await page.locator('.diagram .row[data-step="3"] text').click();
  await see(page, ".said", /^3\. /);
  await page.goBack();
  await see(page, ".said", "commits index 1");
  await page.reload();
  await see(page, ".said", "commits index 1");
});

test("Play goes on until the reader clicks or presses a key", async (t) => {
  const page = await open(t, `${await explore(t, desk)}#file=${figure8.file}&step=1`);
  await click(page, "Play");
  await see(page, "output", "Step 3 of");
  await page.locator(".steps button").nth(1).click();
  assert.equal(await page.textContent(".play"), "Play");
  await click(page, "Play");
  await page.keyboard.press("Home");
  await page.waitForTimeout(1000);
  assert.match(await page.textContent("output"), /^Step 0 /);
});

test("a click on a leader's bar goes to the step beside it", async (t) => {
  const page = await open(t, await explore(t, desk, figure8.file));
  const bar = page.locator(".reign").first();
  const elected = Number(await bar.getAttribute("data-step"));
  await page.locator(".steps button").nth(elected).click();
  const { x, width } = await bar.locator("rect").boundingBox();
  const { y } = await page.locator(`.row[data-step="${elected + 1}"] rect`).boundingBox();
  await page.mouse.click(x + width / 2, y + 6);
  assert.match(await page.textContent("output"), new RegExp(`^Step ${elected + 1} `));
});

test("a step shows its whole message, and the server before and after", async (t) => {
  const step = stepThat(figure8, /commits index 1/);
  const page = await open(t, `${await explore(t, desk)}#file=${figure8.file}&step=${step}`);
  await see(page, ".message", /Gets .*acknowledgement.*accepted \{last 1\}, term \d/);
  const row = (name) => page.locator(`.details tr:has(th:text-is("${name}")) td`).allTextContents();
  assert.deepEqual(await row("commit index"), ["0", "1"]);
  assert.notEqual(...(await row("match index")));
  assert.notEqual(...(await row("next index")));
  assert.match((await row("log on disk"))[1], /^\[term \d\]$/);
  await page.locator(".message button").click();
  await see(page, ".message", /Gets .*entries \[term \d\], prev \{index 0, term 0\}/);
});

test("the direct switch shows each server's configuration", async (t) => {
  const page = await open(t, await explore(t, desk, directSwitch.file));
  await see(page, "h1", "were both elected");
  const leaders = await page.locator("tr.leader:has(.blamed) .notes").allTextContents();
  assert.equal(new Set(leaders).size, 2);
  for (const notes of leaders) assert.match(notes, /^voters [A-E]+$/);
  await stepThrough(page, directSwitch);
});

test("each name stands above its lane", async (t) => {
  const page = await open(t, await explore(t, desk, directSwitch.file));
  await see(page, ".lanes", "ABCDE");
  const middles = (selector) =>
    page.$$eval(selector, (elements) =>
      elements
        .map((element) => element.getBoundingClientRect())
        .map((box) => box.x + box.width / 2),
    );
  const names = await middles(".lanes .name");
  const lanes = await middles(".diagram .lane");
  assert.equal(names.length, lanes.length);
  for (const [place, name] of names.entries()) assert.ok(Math.abs(name - lanes[place]) < 2);
});

test("the stale read shows the client's row and operations, and undelivered messages on request", async (t) => {
  const page = await open(t, await explore(t, desk, staleRead.file));
  await see(page, "h1", "get x returned 1");
  assert.equal(await page.locator(".diagram .operation").count(), 2);
  await see(page, "tr.outsider", /Client.*put x=2 → ok.*get x → 1/);
  const lost = page.locator(".arrow.lost").first();
  assert.equal(await lost.isVisible(), false);
  await page.getByLabel("undelivered too").check();
  assert.equal(await lost.isVisible(), true);
  await stepThrough(page, staleRead);
  await page.keyboard.press("ArrowLeft");
  await see(page, "tr.outsider", "get x → waiting");
});

test("a loop is marked, and its line reads as a sentence", async (t) => {
  const loop = counterexample(desk, "split-votes");
  const page = await open(t, await explore(t, desk, loop.file));
  const line = page.getByText(`And from step ${loop.loops_from} again`).first();
  assert.ok((await line.boundingBox()).height < 70);
  assert.equal(
    await page.locator(".steps .looping").count(),
    loop.steps.length - loop.loops_from + 2,
  );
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

test("a run that breaks a property which its spec does not check says so", async (t) => {
  const own = folder();
  const trace = counterexample(own, "vote-not-durable");
  trace.spec.expect.violates = "log-matching";
  trace.violation = null;
  writeFileSync(join(own, "early.trace.json"), JSON.stringify(trace));
  const page = await open(t, await explore(t, own, "early.trace.json"));
  await see(page, ".answer.bad", /election-safety is broken.*does not check this property/);
});

test("an adapter's trace reads well, though its program is not run", async (t) => {
  const file = join(root, "adapters/raft-rs/traces/raft-rs-stale-read.trace.json");
  const page = await open(t, await explore(t, desk, file));
  await see(page, ".answer", /linearizability is broken.*--allow-adapter/);
  await stepThrough(page, JSON.parse(readFileSync(file, "utf8")));
  await page.locator(".steps button", { hasText: "grants" }).first().click();
  await see(page, ".message", /vote request for term 1, sent at step 1.*indexes \[/);
  await see(page, ".details tr", "log on disk");
});

test("a variant's trace shows its own state, and opens without the variant too", async (t) => {
  const variant = join(dirname(binary), "examples/priorities");
  const spec = join(root, "explorer/cli/templates/specs/priorities.toml");
  const args = ["check", spec, "--fault", "vote-not-durable", "--out", "variant"];
  assert.equal(spawnSync(variant, args, { cwd: desk }).status, 1);
  const file = join(desk, "variant/priorities.trace.json");
  const offline = await open(t, pathToFileURL(file.replace(/json$/, "html")).href);
  await see(offline, ".details tr", "own state");

  const page = await open(t, await explore(t, desk, file));
  await see(page, ".answer", /election-safety is broken.*first to break a rule.*another protocol/);
  await stepThrough(page, JSON.parse(readFileSync(file, "utf8")));
});

test("an export opens from disk with no network, and its title stays text", async (t) => {
  const title = '</script><img src=x onerror="console.error(1)"><!--';
  const trace = structuredClone(figure8);
  trace.spec.title = trace.steps[0].says = title;
  writeFileSync(join(desk, "odd.json"), JSON.stringify(trace));
  assert.equal(raftcheck(desk, "export", "odd.json", "--out", "odd.html").status, 0);
  const page = await open(t, pathToFileURL(join(desk, "odd.html")).href, { offline: true });
  await see(page, ".answer", title);
  await stepThrough(page, trace);
  assert.equal(await page.locator("img").count(), 0);

  await page.goto(pathToFileURL(join(desk, faults[0], "index.html")).href);
  await follow(page, "Counterexample");
  await see(page, "h1", "leader-completeness is broken");
});
