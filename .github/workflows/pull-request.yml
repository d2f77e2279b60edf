name: pull request

on:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - run: rustup update stable
      - uses: actions/setup-go@v6
        with:
          go-version-file: adapters/etcd/go.mod
      - uses: actions/setup-python@v6
        with:
          python-version: "3.15"
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - uses: Swatinem/rust-cache@v2
      - name: Gate, lint and test
        run: |
          if git show "origin/$GITHUB_BASE_REF:reports/baseline.json" > "$RUNNER_TEMP/target.json"; then
            export TARGET_BASELINE="$RUNNER_TEMP/target.json"
          fi
          .ci/run
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: raftcheck
          path: reports/latest
