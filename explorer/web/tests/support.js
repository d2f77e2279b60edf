// A real explorer and a real Chromium. Build the binary first: cargo build --release

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { after } from "node:test";
import { chromium } from "playwright-core";

export const root = resolve(import.meta.dirname, "../../..");
const binary = process.env.RAFTCHECK ?? join(root, "target/release/raftcheck");

// The checks that these tests run must leave nothing in a CI job's summary.
delete process.env.GITHUB_ACTIONS;

export function folder() {
  const path = mkdtempSync(join(tmpdir(), "raftcheck-"));
  process.on("exit", () => rmSync(path, { recursive: true }));
  return path;
}

export function raftcheck(cwd, ...args) {
  return spawnSync(binary, args, { cwd, encoding: "utf8", timeout: 120_000 });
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

let browser;
after(async () => (await browser)?.close());

function launch() {
  const places = ["chromium", "google-chrome"].flatMap((name) =>
    process.env.PATH.split(delimiter).map((path) => join(path, name)),
  );
  return chromium.launch({ executablePath: process.env.CHROMIUM ?? places.find(existsSync) });
}

/** A page on which any console error fails the test. */
export async function open(t, url, options = {}) {
  const context = await (await (browser ??= launch())).newContext(options);
  const page = await context.newPage();
  const errors = [];
  page.setDefaultTimeout(20_000);
  page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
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
