import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import {
  SMALL,
  choose,
  click,
  downloaded,
  explore,
  folder,
  follow,
  open,
  raftcheck,
  see,
} from "./support.js";

const COMMENTED = `# Ours.
[cluster]
servers = 3 # three zones

[bounds]
# Keep it quick.
terms = 2
entries = 1
`;

async function edit(t, text, name = "a.toml") {
  const desk = folder({ [name]: text });
  const page = await open(t, `${await explore(t, desk)}#edit=${encodeURIComponent(name)}`);
  const stored = (file = name) => readFileSync(join(desk, file), "utf8");
  return { desk, page, box: page.locator("textarea"), stored };
}

const hasText = (page, text) =>
  page.waitForFunction((text) => document.querySelector("textarea")?.value.includes(text), text);

test("a broken spec opens with the command line's error at its line, and can be mended", async (t) => {
  const desk = folder({ "a.toml": COMMENTED.replace("entries = 1", "entries = 999") });
  const page = await open(t, await explore(t, desk, "a.toml"));
  await see(page, ".copy .wrong", "entries = 999");
  const words = await page.textContent(".status .problem");
  assert.ok(raftcheck(desk, "check", "a.toml").stderr.includes(`a.toml:8: ${words}`), words);
  assert.doesNotMatch(words, /u8/);

  await click(page, "Line 8");
  for (const key of ["Backspace", "Backspace", "Backspace", "1"]) await page.keyboard.press(key);
  await see(page, ".status", "A check will cover 3 servers");
  assert.equal(await page.locator(".wrong").count(), 0);
  await click(page, "Save");
  await see(page, "[role=status]", "Saved.");
  assert.equal(readFileSync(join(desk, "a.toml"), "utf8"), COMMENTED);
});

test("keys, values and a script's steps are completed, with help", async (t) => {
  const { page, box } = await edit(t, COMMENTED);
  const accept = async (typed, label) => {
    await page.keyboard.type(typed);
    await see(page, "[role=option][aria-selected=true]", label);
    await page.keyboard.press("Enter");
  };
  await box.focus();
  await page.keyboard.press("Control+End");
  await accept("[prot", "protocol");
  await page.keyboard.press("Enter");
  await accept("dis", /disk.*Whether a write is on disk/);
  await accept('"q', "queued");
  await see(page, ".help", /protocol\.disk .*One of instant, queued/);

  await page.keyboard.press("Control+Home");
  await page.keyboard.press("Enter");
  await page.keyboard.press("ArrowUp");
  await accept('script = ["B times out", "B compl', "B completes a write to disk.");
  await page.keyboard.type("]");
  await see(page, ".status", "the script's 2 lines");
  const script = 'script = ["B times out", "B completes a write to disk."]';
  assert.equal(await box.inputValue(), `${script}\n${COMMENTED}[protocol]\ndisk = "queued"`);
});

test("the form changes the text and keeps its comments, and follows the text", async (t) => {
  const { page, box } = await edit(t, COMMENTED);
  await page.getByLabel("servers").fill("x, y, z");
  await page.getByLabel("terms").fill("1");
  await page.getByLabel("pre-vote").check();
  await page.getByLabel("disk").selectOption("queued");
  const changed = COMMENTED.replace("3 #", '["x", "y", "z"] #').replace("terms = 2", "terms = 1");
  const expected = `${changed}\n[protocol]\npre-vote = true\ndisk = "queued"\n`;
  assert.equal(await downloaded(() => click(page, "Download")), expected);

  await box.fill(`${SMALL}protocol.snapshots = true`);
  await page.locator("label:has(:checked)", { hasText: "snapshots" }).waitFor();
  assert.equal(await page.getByLabel("pre-vote").isChecked(), false);
  assert.equal(await page.getByLabel("servers").inputValue(), "3");
});

test("an edit survives a reload, a run, its counterexample and Back", async (t) => {
  const { page, box, stored } = await edit(t, SMALL);
  const edited = `${SMALL}protocol.faults = ["vote-not-durable"] # mine\n`;
  await box.fill(edited);
  await page.reload();
  await hasText(page, edited);
  await click(page, "Run the check");
  await see(page, "h1", "election-safety is broken");
  await page.goBack();
  await hasText(page, edited);
  await page.goForward();
  await follow(page, "Edit the spec");
  await hasText(page, edited);
  assert.equal(stored(), SMALL);

  await click(page, "Discard edits");
  await see(page, "button:disabled", "Save");
  await page.reload();
  assert.equal(await box.inputValue(), SMALL);
});

test("saving keeps a file's line endings, and never overwrites a changed file", async (t) => {
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  const { desk, page, box, stored } = await edit(t, crlf(SMALL));
  await box.fill(`${SMALL}# one\n`);
  await click(page, "Save");
  await see(page, "[role=status]", "Saved.");
  assert.equal(stored(), crlf(`${SMALL}# one\n`));

  await box.fill(`${SMALL}# two\n`);
  writeFileSync(join(desk, "a.toml"), `${SMALL}# theirs\n`);
  await page.reload();
  await see(page, "[role=status]", "The file has changed since you began");
  await click(page, "Save");
  await see(page, "[role=alert]", "it has changed since you began to edit");
  await click(page, "Dismiss");

  await page.getByText("Save as").click();
  await click(page, "Create it");
  await see(page, "[role=alert]", "it already exists");
  assert.equal(stored(), `${SMALL}# theirs\n`);
  await page.getByLabel("A new file").fill("b.toml");
  await page.keyboard.press("Enter");
  await see(page, "h1", "b.toml");
  assert.equal(stored("b.toml"), `${SMALL}# two\n`);
});

test("the copied command checks the text in the editor, saved or not", async (t) => {
  const { desk, page, box } = await edit(t, SMALL, "it's $mine.toml");
  const runCopied = async () => {
    await page.evaluate(() => {
      window.copied = new Promise((resolve) => (navigator.clipboard.writeText = resolve));
    });
    await click(page, "Copy the command");
    const command = await page.evaluate(() => window.copied);
    return spawnSync("sh", ["-c", command], { cwd: desk, encoding: "utf8" }).stdout;
  };
  assert.match(await runCopied(), /^holds .*it's \$mine\.toml/);
  await box.fill(`title = '''\nSPEC\n$HOME'''\n${SMALL}protocol.faults = ["vote-not-durable"]`);
  assert.match(await runCopied(), /^violated: election-safety .*\$HOME/);
});

test("a run can be made by hand from the first state, and its address shared", async (t) => {
  const { page, box } = await edit(t, SMALL);
  await box.fill(SMALL.replace("3", '["A", "B", "Z"]'));
  await click(page, "Step through from the start");
  for (const step of ["Z times out", "A grants Z", "Z counts A's vote"]) await choose(page, step);
  await see(page, "tr.leader th", "Z");
  await see(await open(t, page.url()), "tr.leader th", "Z");
});
