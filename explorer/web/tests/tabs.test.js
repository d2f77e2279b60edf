import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  SMALL,
  choose,
  click,
  counterexample,
  downloaded,
  downloads,
  explore,
  folder,
  open,
  raftcheck,
  see,
  stepThat,
} from "./support.js";

const desk = folder();
const figure8 = counterexample(desk, "commit-old-term-by-count");
const elected = figure8.steps.findIndex(({ says }) => says.includes("becomes leader")) + 1;
const crash = `${figure8.steps[elected - 1].says[0]} crashes`;

const at = async (t, step, options) =>
  open(t, `${await explore(t, desk)}#file=${figure8.file}&step=${step}`, options);
const tabs = (page) => page.locator(".tabs button:first-child").allTextContents();
const shows = (page, tab) => see(page, ".tabs [aria-current]", tab);

async function exported(page, label) {
  await page.getByText("Export", { exact: true }).click();
  return downloaded(() => click(page, label));
}

test("a branch is in the address, grows, does not repeat, and can be closed", async (t) => {
  const page = await at(t, elected);
  const branch = `Branch from step ${elected}`;
  await choose(page, crash);
  await shows(page, branch);
  await choose(page, "times out");
  await see(page, "output", `Step ${elected + 2} of ${elected + 2}`);

  const shared = await open(t, `${await explore(t, desk)}${new URL(page.url()).hash}`);
  await see(shared, "output", `Step ${elected + 2} of ${elected + 2}`);
  await see(shared, ".steps li", crash);

  await click(page, "Original");
  await see(page, "h1", "leader-completeness is broken");
  await page.locator(".steps button").nth(elected).click();
  await choose(page, crash);
  await see(page, "output", `Step ${elected + 1} of ${elected + 2}`);
  assert.deepEqual(await tabs(page), ["Original", branch]);

  await click(page, `Close ${branch}`);
  await see(page, "h1", "leader-completeness is broken");
  assert.equal(await page.locator(".tabs").isVisible(), false);
  await page.goBack();
  await shows(page, branch);
});

test("an address that no longer fits says so, and shows no other run", async (t) => {
  const url = `${await explore(t, desk)}#file=${figure8.file}&tab=1&tabs=`;
  for (const [tab, words] of [
    ["2.00000000", "Step 3 of this branch cannot happen"],
    ["999", "does not fit the run"],
    ["2*commit", "does not reach commit"],
    ["search-7", "There is no run 7"],
  ]) {
    const page = await open(t, url + tab);
    await see(page, ".answer.bad", words);
    assert.equal(await page.locator(".steps").isVisible(), false);
  }
});

test("a search's result is a tab beside its run, once", async (t) => {
  const page = await at(t, elected);
  await choose(page, crash);
  await shows(page, "Branch");
  await page.getByLabel("What to search for").selectOption("follower-commit");
  for (let round = 0; round < 2; round += 1) {
    await click(page, /^Branch from/);
    await click(page, "Search from here");
    await see(page, "h1", /Reached in \d+ steps: follower-commit/);
  }
  await page.reload();
  await see(page, "h1", /Reached in \d+ steps: follower-commit/);
  await click(page, /^Branch from/);
  await see(page, "h1", "This run breaks nothing");
  await click(page, "Search from here");
  await shows(page, "Violation");
  await see(page, "h1", "leader-completeness is broken");
  await see(page, `.steps li:nth-child(${elected + 2})`, crash);
  const names = ["Branch", "follower-commit", "Violation"].map(
    (name) => `${name} from step ${elected}`,
  );
  assert.deepEqual(await tabs(page), ["Original", ...names]);
});

test("a run to a milestone that passes through a violation is not shown as good", async (t) => {
  const page = await at(t, figure8.steps.length - 1);
  await page.getByLabel("What to search for").selectOption("entry-overwritten");
  await click(page, "Search from here");
  await see(page, ".answer.bad", /leader-completeness is broken at step.*also reaches entry-over/);
  await see(page, ".chip.bad", "leader-completeness, broken at step");
  await page.getByRole("link", { name: "raftcheck" }).click();
  await see(page, "li", /by a run that breaks leader-completeness.*Run 1/);
});

test("taking a choice keeps the scroll and the focus", async (t) => {
  const page = await at(t, stepThat(figure8, /commits index 1/), {
    viewport: { width: 1024, height: 700 },
  });
  const choice = page.locator(".choices[aria-busy=false] button", { hasText: "crashes" }).first();
  await choice.focus();
  await page.locator(".middle").evaluate((column) => (column.scrollTop = 60));
  await page.keyboard.press("Enter");
  await see(page, ".said", "crashes");
  await page.locator(".choices[aria-busy=false] button:focus").waitFor();
  assert.ok((await page.locator(".middle").evaluate((column) => column.scrollTop)) > 0);
});

test("the arrow keys step after an export, and download nothing", async (t) => {
  const page = await at(t, 1);
  const trace = JSON.parse(await exported(page, "Trace, to replay"));
  assert.deepEqual(trace.steps, figure8.steps);
  const earlier = downloads();
  for (const key of ["ArrowDown", "ArrowRight"]) await page.keyboard.press(key);
  await see(page, "output", "Step 3 of");
  assert.deepEqual(downloads(), earlier);
});

test("an exported spec has the branch as its script, with its goals and expectations", async (t) => {
  const asks =
    'expect.reaches = ["commit"]\nexpect.goals = [["commit"]]\ngoals.led = "A.term == 2"';
  const own = folder({ "a.toml": SMALL + asks });
  const page = await open(t, `${await explore(t, own)}#edit=a.toml`);
  await click(page, "Step through from the start");
  await choose(page, "B times out");
  await see(page, "output", "Step 1 of 1");
  writeFileSync(join(own, "b.toml"), await exported(page, "Spec with this run"));
  const { resolved_spec: spec, ok } = JSON.parse(
    raftcheck(own, "check", "b.toml", "--json").stdout,
  );
  assert.deepEqual(
    [spec.script, spec.expect.reaches, spec.expect.goals, spec.goals, ok],
    [
      ["B times out and stands for term 1."],
      ["commit"],
      [["commit"]],
      { led: "A.term == 2" },
      true,
    ],
  );
});
