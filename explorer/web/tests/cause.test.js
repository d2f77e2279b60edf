import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  SMALL,
  click,
  counterexample,
  explore,
  folder,
  open,
  raftcheck,
  see,
  stepThat,
} from "./support.js";

const desk = folder();
const figure8 = counterexample(desk, "commit-old-term-by-count");

const offline = (file) => pathToFileURL(join(desk, file.replace(/json$/, "html"))).href;
const stepsOf = (page, selector) =>
  page.$$eval(selector, (parts) => parts.map((part) => Number(part.dataset.step)));

async function withoutFault(t, fault) {
  const page = await open(t, await explore(t, desk, counterexample(desk, fault).file));
  await click(page, "Try without the fault");
  await see(page, "h1", "This run breaks nothing");
  return page;
}

test("the step that broke a rule is marked in the answer, the steps and the diagram, offline too", async (t) => {
  const step = stepThat(figure8, /commits index 1/);
  const page = await open(t, offline(figure8.file));
  await see(page, ".cause", `Step ${step} is the first to break a rule, commit-in-own-term`);
  assert.match(await page.textContent(".steps .culprit"), new RegExp(`^${step}breaks a rule`));
  assert.deepEqual(await stepsOf(page, ".event.culprit"), [step]);
  await click(page, `Step ${step}`);
  await see(page, ".said", "commits index 1");
});

test("where no rule is broken, the step at which the fault acts is marked", async (t) => {
  const page = await open(t, offline(counterexample(desk, "read-without-quorum-check").file));
  await see(page, ".steps .culprit", /the fault acts.*receives Client's get x and may serve/);
});

test("the diagram shows commits, offline too", async (t) => {
  const page = await open(t, offline(figure8.file));
  await see(page, ".commit", "commits 1");
  assert.deepEqual(await stepsOf(page, ".commit.by-leader"), [
    stepThat(figure8, /commits index 1/),
  ]);
});

test("steps that did not lead to the violation are dimmed, offline too", async (t) => {
  const script = [
    "C times out",
    "A wins an election with B",
    "A appends an entry",
    "A replicates to B",
  ];
  const spec = `script = ${JSON.stringify(script)}\n${SMALL}invariants.empty = "B.last_index == 0"`;
  writeFileSync(join(desk, "aside.toml"), spec);
  assert.equal(raftcheck(desk, "check", "aside.toml", "--out", "aside").status, 1);
  const page = await open(t, offline("aside/aside.trace.json"));
  await see(page, "h1", "An invariant is broken");
  const dimmed = await page.locator(".steps .aside").allTextContents();
  assert.deepEqual(dimmed, ["1C times out and stands for term 1."]);
  assert.deepEqual(await stepsOf(page, ".event.aside"), [1]);
});

test("an arrow starts at the step that sent its very message", async (t) => {
  const trace = counterexample(desk, "compacted-prev-term-zero-matches");
  // The step that delivers the faulty append, whose summary an earlier append shares.
  const isFaulty = ({ input }) => /"prev":\{"index":[1-9],"term":0\}/.test(JSON.stringify(input));
  const delivered = trace.steps.findIndex(isFaulty) + 1;
  const compacted = stepThat({ steps: trace.steps.slice(0, delivered) }, /compacts/);
  // A trace of another protocol cannot be replayed, and must not be drawn wrongly either.
  const foreign = { ...trace, spec: { ...trace.spec, variant: { other: true } } };
  writeFileSync(join(desk, "foreign.trace.json"), JSON.stringify(foreign));
  for (const file of [trace.file, "foreign.trace.json"]) {
    assert.equal(
      raftcheck(desk, "export", file, "--format", "svg", "--out", "arrow.svg").status,
      0,
    );
    const svg = readFileSync(join(desk, "arrow.svg"), "utf8");
    const [, tail] = svg.match(
      new RegExp(`class="arrow" data-step="${delivered}" x1="\\d+" y1="(\\d+)"`),
    );
    assert.match(
      svg,
      new RegExp(`class="event[^"]*" data-step="${compacted}"><circle cx="\\d+" cy="${tail}"`),
    );
    const page = await open(t, `${await explore(t, desk)}#file=${file}&step=${delivered}`);
    await see(page, ".message", `sent at step ${compacted}`);
  }
});

test("without the fault, Figure 8 parts at the commit, also after a reload", async (t) => {
  const page = await withoutFault(t, "commit-old-term-by-count");
  await page.reload();
  await see(page, ".answer", /goes differently\. With the fault: .* and commits index 1/);
  assert.match(await page.textContent(".said"), /has its log up to index 1\.$/);
  await click(page, "Original");
  await click(page, "Try without the fault");
  await see(page, "h1", "This run breaks nothing");
  assert.equal(await page.locator(".tabs > *").count(), 2);
});

test("a step that reads the same shows what differs, and a search from there holds", async (t) => {
  const page = await withoutFault(t, "ack-before-fsync");
  await see(page, ".facts tr", /held until flushed\s*nothing\s*acknowledgement of index 1/);
  await see(page, ".facts tr", /sends to .\s*accepted \{last 1\}, term 1\s*nothing/);
  await click(page, "Search from here");
  await see(page, ".answer.good", "holds");
  await see(page, ".tabs [aria-current]", "Search 1, without the fault");
});

test("a stuck cluster shows how correct Raft recovers", async (t) => {
  const page = await withoutFault(t, "learner-refuses-to-vote");
  await see(page, ".answer", "Correct Raft is not stuck");
  const recovery = await page.locator(".steps .recovering").allTextContents();
  assert.match(recovery.join("\n"), /grants . its vote.*becomes leader.*commits/s);
});

test("a crash that correct Raft survives is not called impossible", async (t) => {
  const page = await withoutFault(t, "restart-forgets-lease-promise");
  await see(page, ".answer", /changes nothing in correct Raft.*crashes and restarts/);
  await see(page, ".facts tr", /promised not to vote\s*nothing\s*lease 1/);
});
