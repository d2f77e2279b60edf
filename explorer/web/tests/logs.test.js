import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { explore, folder, follow, open, raftcheck, see } from "./support.js";

/** One server's log. Each starts in mid-run, far past the numbers that a search reaches. */
function log(server, ...events) {
  const start = {
    raftcheck: "start",
    term: 70000,
    last_index: 1000,
    last_term: 69999,
    commit: 1000,
  };
  const config = { raftcheck: "config", voters: ["east", "north", "west"] };
  return [start, config, ...events]
    .map((event) => `${JSON.stringify({ ...event, server })}\n`)
    .join("");
}

const term = 70001;
const desk = folder({
  "run/east.log": log(
    "east",
    { raftcheck: "stand", term },
    { raftcheck: "lead", term },
    { raftcheck: "append", index: 1001, term },
    { raftcheck: "commit", index: 1001 },
    { raftcheck: "truncate", index: 1001 },
  ),
  "run/north.log": log("north"),
  "run/west.log": log("west", { raftcheck: "vote", term, for: "east" }),
  "calm.jsonl": log(
    "north",
    { raftcheck: "append", index: 1001, term: 70000 },
    { raftcheck: "commit", index: 1001 },
  ),
  "build.log": "Compiling…\n",
});

async function showsTheTruncation(page) {
  await see(page, ".answer.bad", /is broken.*first to break a rule, at \S*east\.log:7/);
  await see(page, ".details", /Recorded at \S*east\.log:7/);
  await see(page, ".cluster thead", "1001");
  await see(page, "tr.leader", /east.*70001/);
  await see(page, ".reign", "leads 70001");
  // The commit is no part of the story, so no step that is may be drawn as making it.
  assert.equal(await page.locator(".commit").count(), 0);
  assert.doesNotMatch(await page.innerText("main"), /protocol|Edit the spec|can happen next/i);
}

test("a folder's logs open as one run, with their own names, numbers and lines", async (t) => {
  const page = await open(t, await explore(t, desk));
  await see(page, "li", "These 3 recorded logs, as one run");
  assert.equal(await page.getByText("build.log").count(), 0);
  await follow(page, "run/*.log");
  await showsTheTruncation(page);
});

test("so do logs that are picked in the browser", async (t) => {
  const page = await open(t, await explore(t, folder()));
  const picker = page.locator("[type=file]");
  await picker.setInputFiles(join(desk, "build.log"));
  await see(page, "[role=alert]", "build.log: it has no event");
  await picker.setInputFiles(
    ["east", "north", "west"].map((name) => join(desk, `run/${name}.log`)),
  );
  await showsTheTruncation(page);
});

test("and the result that conform has left", async (t) => {
  const logs = ["east", "north", "west"].map((name) => join(desk, `run/${name}.log`));
  const own = folder();
  assert.equal(raftcheck(own, "conform", ...logs).status, 1);
  const page = await open(t, await explore(t, own));
  await follow(page, "Counterexample");
  await showsTheTruncation(page);
});

test("a log that breaks no rule is not called a pass", async (t) => {
  const page = await open(t, await explore(t, desk, "calm.jsonl"));
  await see(page, ".answer.plain", /No recorded step breaks a rule.*too thin to judge/);
  await see(page, ".commit", "");
  await see(page, ".details .differs", /commit index\s*1000\s*1001/);
});
