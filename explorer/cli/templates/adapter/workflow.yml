name: raftcheck

on:
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      # SETUP
      - name: Install raftcheck
        env:
          RAFTCHECK_GIT: ADDRESS
        run: cargo install --locked --git "$RAFTCHECK_GIT" raftcheck
      - run: raftcheck check specs --allow-adapter
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: raftcheck
          path: reports/latest
