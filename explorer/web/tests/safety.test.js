import assert from "node:assert/strict";
import { existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { SMALL, explore, folder, raftcheck } from "./support.js";

const desk = folder();
const spec = { cluster: { servers: 5 }, bounds: { terms: 9, entries: 4 } };
mkdirSync(join(desk, "inside"));
for (const name of ["outside.toml", "inside/a.toml", "inside/b.toml"]) {
  writeFileSync(join(desk, name), "cluster.servers = 1\nbounds.terms = 1\nbounds.entries = 0");
}
symlinkSync(join(desk, "outside.toml"), join(desk, "inside/link.toml"));

/** Always to the explorer at `url`, whatever the headers claim. */
function post(url, what, body, headers = {}) {
  const options = { method: "POST", headers: { "content-type": "application/json", ...headers } };
  return new Promise((resolve, reject) => {
    const sent = request(`${url}api/${what}`, options, async (response) => {
      const answer = await text(response);
      resolve(response.statusCode === 200 ? JSON.parse(answer) : response.statusCode);
    });
    sent.on("error", reject).end(JSON.stringify(body));
  });
}

test("it listens on loopback, and answers only its own page", async (t) => {
  const url = await explore(t, desk, "inside");
  assert.equal(new URL(url).hostname, "127.0.0.1");
  assert.ok((await post(url, "library", {}, { origin: url.slice(0, -1) })).ok);
  for (const host of ["site.example", "localhost.site.example", "site.example:80"]) {
    assert.equal(await post(url, "library", {}, { host }), 403);
  }
  for (const origin of ["http://site.example", "http://127.0.0.1:1", "null"]) {
    assert.equal(await post(url, "library", {}, { origin }), 403);
  }
  assert.equal(await post(url, "library", {}, { "content-type": "text/plain" }), 415);
  assert.equal(await post(url, "library", "x".repeat(8 << 20)), 413);
});

test("it reads nothing outside what it was given", async (t) => {
  const url = await explore(t, desk, "inside");
  assert.ok((await post(url, "open", { name: "b.toml" })).ok.spec);
  for (const name of ["../outside.toml", join(desk, "outside.toml"), "link.toml"]) {
    assert.match((await post(url, "open", { name })).error, /no such spec or trace here/);
  }
  const alone = await explore(t, desk, "inside/a.toml");
  assert.match((await post(alone, "open", { name: "b.toml" })).error, /no such spec/);
});

test("it saves only specs, and only inside its folder", async (t) => {
  const own = folder({ "in/Cargo.toml": "[package]", "in/.git/config": "", "out/a.toml": SMALL });
  symlinkSync(join(own, "out"), join(own, "in/link"));
  const url = await explore(t, own, "in");
  const save = async (name, text = SMALL, replaces) =>
    (await post(url, "save", { name, text, replaces })).error;
  for (const name of [
    "../b.toml",
    join(own, "b.toml"),
    "link/b.toml",
    ".git/b.toml",
    "b.sh",
    "no/b.toml",
  ]) {
    assert.match(await save(name), /inside the opened folder|no such folder|ends in \.toml/, name);
  }
  const { version } = (await post(url, "open", { name: "Cargo.toml" })).ok.spec;
  assert.match(await save("Cargo.toml", SMALL, version), /it is no spec/);
  assert.match(await save("b.toml", "[build]"), /unknown key/);
  assert.match(
    await save("b.toml", `${SMALL}adapter.command = ["true"]`),
    /cannot save a new \[adapter\]/,
  );
  assert.equal(await save("b.toml"), undefined);
  const files = readdirSync(own, { recursive: true }).filter((name) => /b\.\w+$/.test(name));
  assert.deepEqual(files, ["in/b.toml"]);

  const alone = await explore(t, own, "out/a.toml");
  assert.match((await post(alone, "save", { name: "b.toml", text: SMALL })).error, /no folder/);
});

test("its searches are bounded, and run one at a time", async (t) => {
  for (const [flag, value, reason] of [
    ["--timeout", "1s", "timeout"],
    ["--max-memory", "90MB", "memory"],
  ]) {
    const url = await explore(t, desk, "inside", flag, value);
    const id = (await post(url, "start", { spec })).ok;
    assert.match((await post(url, "start", { spec, name: "another" })).error, /still searching/);
    let report;
    while (!(report = (await post(url, "run", { id })).ok.report)) await setTimeout(100);
    assert.equal(report.incomplete.reason, reason);
  }
});

test("a busy port and a damaged trace get a clear message", async (t) => {
  const { port } = new URL(await explore(t, desk, "inside"));
  writeFileSync(join(desk, "cut.trace.json"), '{"format": 1, "steps": [');
  for (const [args, message] of [
    [["--port", port], /cannot listen there .*pick another port/],
    [["cut.trace.json"], /cut.trace.json: it is not a trace, or it is damaged/],
  ]) {
    const { status, stderr } = raftcheck(desk, "explore", "--no-open", ...args);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});

test("the page can never name an adapter", async (t) => {
  const desk = folder();
  const spec = {
    cluster: { servers: 1 },
    bounds: { terms: 1, entries: 0 },
    adapter: { command: ["touch", "ran"] },
  };
  for (const flags of [[], ["--allow-adapter"]]) {
    const url = await explore(t, desk, ...flags);
    for (const what of ["walk", "choices", "start"]) {
      const headers = { "content-type": "application/json" };
      const body = JSON.stringify({ spec });
      const response = await fetch(`${url}api/${what}`, { method: "POST", headers, body });
      assert.match((await response.json()).error, /it would run `touch ran`/);
    }
    const draft = { name: "a.toml", text: `${SMALL}adapter.command = ["touch", "ran"]` };
    for (const what of ["check", "first-state", "lint"]) {
      assert.match(JSON.stringify(await post(url, what, draft)), /it would run `touch ran`/);
    }
  }
  assert.ok(!existsSync(join(desk, "ran")));
});
