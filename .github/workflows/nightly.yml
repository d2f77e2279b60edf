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
      - uses: actions/checkout@v5
      - uses: Swatinem/rust-cache@v2
      - run: cargo run --release -- check specs/deep --timeout 15m
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: raftcheck-deep
          path: reports/latest

  gate-catches-edits:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: scripts/test-gate
      - run: scripts/test-variant
