name: nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  deep:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v6
      - run: rustup update stable
      - uses: actions/setup-go@v6
        with:
          go-version-file: adapters/etcd/go.mod
      - uses: Swatinem/rust-cache@v2
      - run: cargo run --release -- check specs/deep --timeout 15m
      - run: cargo run --release -- check specs/production specs/upgrades --out reports/latest/production
      - run: cargo run --release -- check $(ls specs/adapters/*.toml | grep -v stale-read) --timeout 10m --allow-adapter --out reports/latest/adapters
      - run: cargo run --release -- check specs/adapters/*stale-read.toml --no-reduce --allow-adapter --out reports/latest/stale-reads
      - run: cargo test --release -- --ignored
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: npm ci && TEST_BROWSER=firefox npm test
        working-directory: explorer/web
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: raftcheck-deep
          path: reports/latest

  gate-catches-edits:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: scripts/test-gate
      - run: scripts/test-variant
      - run: scripts/test-install

  mutants:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v6
      - run: cargo install --locked cargo-mutants@27.1.0
      - run: python3 scripts/mutants --shard ${{ matrix.shard }}/2
