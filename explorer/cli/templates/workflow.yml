name: raftcheck

on:
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
      - name: Check every spec against the baseline
        run: |
          git show "origin/$GITHUB_BASE_REF:reports/baseline.json" > "$RUNNER_TEMP/target.json" ||
            cp reports/baseline.json "$RUNNER_TEMP/target.json"
          cargo run --release -- check specs \
            --baseline reports/baseline.json --compare "$RUNNER_TEMP/target.json"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: raftcheck
          path: reports/latest
