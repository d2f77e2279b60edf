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
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
      - uses: Swatinem/rust-cache@v2
      - run: cargo run --release -- check specs/deep --timeout 15m
      - run: cargo run --release -- check specs/adapters --allow-adapter --out reports/latest/adapters
      - run: cargo test --release -- --ignored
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
