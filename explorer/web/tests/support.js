// A real explorer and a real browser: Chromium, or Firefox with TEST_BROWSER=firefox.
// Build the binaries first: cargo build --release --bins --examples

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { chromium, firefox } from "playwright-core";

export const root = resolve(import.meta.dirname, "../../..");
export const binary = process.env.RAFTCHECK ?? join(root, "target/release/raftcheck");

// The checks that these tests run must leave nothing in a CI job's summary.
delete process.env.GITHUB_ACTIONS;

export const SMALL = "cluster.servers = 3\nbounds.terms = 2\nbounds.entries = 1\n";

/** A folder with these files, which goes when the tests end. */
export function folder(files = {}) {
  const path = mkdtempSync(join(tmpdir(), "raftcheck-"));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(path, name)), { recursive: true });
    writeFileSync(join(path, name), text);
  }
  process.on("exit", () => rmSync(path, { recursive: true }));
  return path;
}

export function raftcheck(cwd, ...args) {
  return spawnSync(binary, args, { cwd, encoding: "utf8", timeout: 120_000 });
}

/** Checks a built-in spec, leaves its trace in `desk`, and gives that with the name of its file. */
export function counterexample(desk, spec) {
  assert.equal(raftcheck(desk, "check", spec, "--out", spec).status, 0);
  const file = `${spec}/${spec}.trace.json`;
  return { file, ...JSON.parse(readFileSync(join(desk, file), "utf8")) };
}

/** The number of the last step whose sentence matches. */
export function stepThat({ steps }, pattern) {
  const step = steps.findLastIndex(({ says }) => pattern.test(says)) + 1;
  assert.ok(step > 0, `no step says ${pattern}`);
  return step;
}

/** Starts an explorer that ends with the test, and gives its address. */
export async function explore(t, cwd, ...args) {
  const stdio = ["ignore", "pipe", "inherit"];
  const child = spawn(binary, ["explore", "--no-open", ...args], { cwd, stdio });
  t.after(async () => {
    // Its pages close first, or a request still under way would fail and log an error.
    for (const context of (await browser)?.contexts() ?? []) await context.close();
    child.kill();
  });
  const [line] = await once(createInterface({ input: child.stdout }), "line");
  return line.match(/http:\S+/)[0];
}

const PATIENCE_MS = 20_000;
const downloadsPath = folder();

let browser;
after(async () => (await browser)?.close());

export const isFirefox = process.env.TEST_BROWSER === "firefox";

function program(...names) {
  const folders = process.env.PATH.split(delimiter);
  const path = names.flatMap((name) => folders.map((path) => join(path, name))).find(existsSync);
  assert.ok(path, `Install ${names.join(" or ")}.`);
  return path;
}

function launch() {
  return isFirefox
    ? firefox.launch({
        downloadsPath,
        channel: "moz-firefox",
        executablePath: program("firefox-esr", "firefox"),
      })
    : chromium.launch({
        downloadsPath,
        executablePath: process.env.CHROMIUM ?? program("chromium", "google-chrome"),
      });
}

/** A page on which any console error fails the test. */
export async function open(t, url, { expectsErrors = false, ...options } = {}) {
  const context = await (await (browser ??= launch())).newContext(options);
  const page = await context.newPage();
  const errors = [];
  page.setDefaultTimeout(PATIENCE_MS);
  page.on(
    "console",
    (message) => message.type() === "error" && !expectsErrors && errors.push(message.text()),
  );
  page.on("pageerror", (error) => errors.push(error.message));
  t.after(async () => {
    await context.close();
    assert.deepEqual(errors, []);
  });
  await page.goto(url);
  return page;
}

export function see(page, selector, hasText) {
  return page.locator(selector, { hasText }).first().waitFor();
}

export function click(page, name) {
  return page.getByRole("button", { name }).first().click();
}

export function follow(page, name) {
  return page.getByRole("link", { name }).first().click();
}

/** Takes the next step whose sentence has this text, once the choices are those of the step shown. */
export function choose(page, hasText) {
  return page.locator(".choices[aria-busy=false] button", { hasText }).first().click();
}

/** The files that the browser has downloaded whole. Firefox tells of no download, so the folder must. */
export function downloads() {
  const isWhole = (name) =>
    !/\.(part|crdownload)$/.test(name) &&
    statSync(join(downloadsPath, name), { throwIfNoEntry: false })?.size > 0;
  return readdirSync(downloadsPath).filter(isWhole);
}

/** The text of the file that `action` downloads. */
export async function downloaded(action) {
  const earlier = downloads();
  await action();
  for (let waited = 0; waited < PATIENCE_MS; waited += 50) {
    const name = downloads().find((name) => !earlier.includes(name));
    if (name) return readFileSync(join(downloadsPath, name), "utf8");
    await setTimeout(50);
  }
  assert.fail("nothing was downloaded");
}
