import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { SMALL, click, explore, folder, follow, open, raftcheck, see } from "./support.js";

const desk = folder({
  "specs/a.toml": `title = "<i>Small</i>"\n${SMALL}`,
  "specs/z.toml": `${SMALL}protocol.faults = ["vote-not-durable"]`,
  "Cargo.toml": '[dependencies]\nmy-cluster = "1"',
});
assert.equal(raftcheck(desk, "check", "specs").status, 1);
writeFileSync(join(desk, "typo.toml"), `${SMALL}bounds.entrys = 1`);
writeFileSync(join(desk, "script.toml"), `script = ["A appends an entry"]\n${SMALL}`);

const rows = (page, name) => page.getByRole("region", { name }).locator("li:visible");

test("it leads with the ways in, failures and the user's specs, on about one screen", async (t) => {
  const page = await open(t, await explore(t, desk));
  await see(page, "h2", "Known bugs");
  assert.deepEqual(await page.locator("h2:visible").allTextContents(), [
    ...["See a known bug", "Check a cluster", "Open a trace or log"],
    ...["Latest results", "Your specs", "Traces and logs", "Examples", "Known bugs"],
  ]);
  const results = await rows(page, "Latest results").allTextContents();
  assert.match(results.join("\n"), /^violated: election-safety.*z\.toml.*\nholds<i>Small/);
  const specs = await rows(page, "Your specs").allTextContents();
  assert.equal(specs.length, 4);
  assert.match(specs[0], /script\.toml:1: .*cannot happen here/);
  assert.match(specs[1], /typo\.toml:4: .*Did you mean `entries`\?/);
  assert.equal(await page.locator("li:visible").count(), 7);

  await follow(page, "Counterexample");
  await see(page, "h1", "election-safety is broken");
});

test("the filter covers runs, results, files and bugs, and survives Back", async (t) => {
  const page = await open(t, `${await explore(t, desk)}#edit=specs/z.toml`);
  await click(page, "Run the check");
  await see(page, "h1", "election-safety is broken");
  await follow(page, "raftcheck");
  await page.getByLabel("Filter").fill("z.toml ELECTION");
  assert.equal(await rows(page, "Latest results").count(), 2);
  await page.getByLabel("Filter").fill("fsync");
  assert.equal(await rows(page, "Latest results").count(), 0);
  await click(page, "Show ack-before-fsync");
  await see(page, "h1", "committed-on-quorum is broken");
  await page.goBack();
  await see(page, "li:visible", "ack-before-fsync");
  await page.getByLabel("Filter").fill("no such thing");
  await see(page, "[role=status]", "Nothing matches");
});

test("each way in leads to a result, from an empty folder", async (t) => {
  const url = await explore(t, folder());
  const page = await open(t, url);
  await click(page, "Figure 8");
  await see(page, "h1", "leader-completeness is broken");

  await follow(page, "raftcheck");
  await follow(page, "Write a spec");
  await click(page, "Run the check");
  await see(page, ".answer.good", "holds");

  await follow(page, "raftcheck");
  const upload = (name, text, encoding) => {
    writeFileSync(join(elsewhere, name), text, encoding);
    return page.locator("[type=file]").setInputFiles(join(elsewhere, name));
  };
  const elsewhere = folder();
  await upload("cut.trace.json", '{"format": 1');
  await see(page, "[role=alert]", "cut.trace.json: it is not a trace, or it is damaged");
  const trace = readFileSync(join(desk, "reports/latest/z.trace.json"), "utf8");
  await upload("z.trace.json", `\ufeff${trace}`, "utf16le");
  await see(page, "h1", "election-safety is broken");
  await page.reload();
  await see(page, "h1", "election-safety is broken");
});

test("a result says when its file has changed", async (t) => {
  const own = folder({ "a.toml": SMALL });
  assert.equal(raftcheck(own, "check", "a.toml").status, 0);
  const page = await open(t, await explore(t, own));
  await see(page, "li", "holds");
  assert.equal(await page.locator(".caution").count(), 0);
  writeFileSync(join(own, "a.toml"), `${SMALL}protocol.snapshots = true`);
  await page.reload();
  await see(page, ".caution", "differs from the spec that was checked");
});
